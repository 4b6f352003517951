"""The user of a chaos night, who works in the checkout all night and remembers what they wrote."""

import contextlib
import os
import random
import subprocess
import threading
import time

from harness import wait_for

# In the environment of the user's own git, which no fault may touch.
MARK = "CHAOS_USER"


class User(threading.Thread):
    """`written` has each line that they wrote, by file. They only ever add lines."""

    def __init__(self, project, seed, files):
        super().__init__(daemon=True)
        self.project, self.repo = project, project.repo
        self.chance = random.Random(seed)
        self.written, self.swept_up, self.done = {}, set(), []
        self.colleague = project.folder / "colleague"
        self.sleepy = threading.Event()
        self.hands = threading.Lock()  # They do one thing at a time.
        self.failure = None
        project.git("clone", "-q", ".", self.colleague)
        self.tracked = [f"big/{number:04}" for number in range(files)]
        project.write({name: f"first\n\n\n\n{name}\n" for name in [*self.tracked, "notes"]})
        project.git("add", ".")
        project.git("commit", "-qm", "Many files")

    def git(self, *words, cwd=None):
        """Whether it worked. It often does not, as Nightshift has the index locked."""
        return subprocess.run(["git", *words], cwd=cwd or self.repo, capture_output=True,
                              env={**self.project.env, MARK: "1"}).returncode == 0

    def read(self, *words):
        return subprocess.check_output(["git", *words], cwd=self.repo, text=True,
                                       env={**self.project.env, MARK: "1"}).split()

    def insist(self, *words):
        wait_for(lambda: self.git(*words), f"git {' '.join(words)} to work")

    def new_line(self, name):
        line = f"user-{self.chance.getrandbits(64):x}\n"
        self.written.setdefault(name, []).append(line)
        return line

    def pick_file(self):
        return self.chance.choice([self.chance.choice(self.tracked), "notes"])

    # What they do

    def append(self):
        name = self.pick_file()
        with (self.repo / name).open("a") as file:
            file.write(self.new_line(name))

    def save(self):
        """As an editor does: a whole new file takes the place of the old."""
        name, draft = self.pick_file(), self.project.folder / "draft"
        draft.write_text((self.repo / name).read_text() + self.new_line(name))
        draft.rename(self.repo / name)

    def commit(self):
        """All that is changed, so that it would sweep up half a landing."""
        message = f"user-{self.chance.getrandbits(64):x}"
        if not self.git("commit", "-qam", message):
            return False
        self.swept_up |= set(self.read("log", "-1", "--format=", "--name-only",
                                       f"--grep={message}")) - set(self.written)
        return True

    def stash(self):
        self.append()
        if self.git("stash"):
            time.sleep(self.chance.uniform(0, 0.3))
            self.git("stash", "pop")

    def finish_rebase(self):
        wait_for(lambda: not (self.repo / ".git/rebase-merge").exists()
                 or self.git("rebase", "--abort"), "the rebase to end")

    def rebase(self):
        """Their own latest commits on the target, and never what has landed."""
        base = self.read("rev-list", "-1", "--first-parent", "--merges", "HEAD") or ["HEAD"]
        self.append()
        self.commit()
        self.git("rebase", "--force-rebase", "--rebase-merges", *base)
        self.finish_rebase()

    def visit_a_branch(self):
        """They leave the target with nothing uncommitted, so that git lets them come back."""
        self.append()
        if self.commit() and self.git("switch", "-C", "topic"):
            time.sleep(self.chance.uniform(0, 1))
            self.git("rebase", "main")
            self.finish_rebase()
            self.insist("switch", "main")

    def pull(self):
        (self.colleague / "theirs").write_text(f"{self.chance.getrandbits(64)}\n")
        self.git("add", "theirs", cwd=self.colleague)
        self.git("commit", "-m", "Theirs", cwd=self.colleague)
        self.written.setdefault("theirs", [])
        if not self.git("pull", "--no-rebase", "--no-edit", str(self.colleague), "main"):
            wait_for(lambda: not (self.repo / ".git/MERGE_HEAD").exists()
                     or self.git("merge", "--abort"), "the merge to end")

    def collect_garbage(self):
        self.git("gc", "--prune=now")

    HABITS = {"append": 25, "save": 25, "commit": 14, "collect_garbage": 12, "stash": 9,
              "rebase": 5, "pull": 5, "visit_a_branch": 5}

    def wait_for_the_worst_moment(self, most_s):
        """Returns during the next write to the checkout, if one comes in time."""
        deadline = time.monotonic() + most_s
        while time.monotonic() < deadline and not self.sleepy.wait(0.005):
            if os.path.exists(self.repo / ".git/index.lock"):
                self.sleepy.wait(self.chance.choice([0.02, 0.2, 1]) * self.chance.random())
                return

    def type_through_a_write(self):
        """Saves file after file, some that are already written and some that are not."""
        for _ in range(20):
            if os.path.exists(self.repo / ".git/index.lock"):
                self.append()
                time.sleep(0.005)

    def watch_for_large_writes(self):
        """The first two that change the many files, as soon as the first of those has changed."""
        first, seen = self.repo / self.tracked[0], {"first"}
        while len(seen) < 3 and not self.sleepy.wait(0.002):
            with contextlib.suppress(OSError):
                line = first.read_text().partition("\n")[0]
                if line.startswith("big") and line not in seen and self.hands.acquire(False):
                    seen.add(line)
                    try:
                        self.type_through_a_write()
                    finally:
                        self.hands.release()

    def run(self):
        threading.Thread(target=self.watch_for_large_writes, daemon=True).start()
        habits = self.chance.sample(list(self.HABITS), len(self.HABITS))
        try:
            while habits or not self.sleepy.is_set():
                self.wait_for_the_worst_moment(self.chance.uniform(0.2, 2))
                habit = habits.pop() if habits else self.chance.choices(
                    list(self.HABITS), self.HABITS.values())[0]
                with self.hands:
                    getattr(self, habit)()
                self.done.append(habit)
                self.sleepy.wait(self.chance.uniform(0, 0.4))
        except Exception as failure:
            self.failure = failure

    def commits(self):
        """The tips that the user gave the target."""
        entries = self.read("log", "-g", "--format=%H,%ce,%gs", "main")
        return {entry[:40] for entry in entries if ",test@example.com," in entry}
