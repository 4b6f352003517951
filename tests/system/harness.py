"""Drives the real binaries on a throwaway repository, as a user would."""

import contextlib
import json
import os
import signal
import subprocess
import textwrap
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BIN = SOURCE / os.environ.get("NIGHTSHIFT_BUILD", "build") / "bin"
PATIENCE = float(os.environ.get("NIGHTSHIFT_PATIENCE", 90))

# The stand-in for a model. As a worker it runs its brief's `sh` block; a reviewer passes the work
# unless the brief has a `review` block, which it runs instead.
AGENT = r"""#!/bin/sh
case $NIGHTSHIFT_ROLE in work) fence=sh ;; *) fence=$NIGHTSHIFT_ROLE ;; esac
PROMPT=$(cat)
script=$(printf '%s\n' "$PROMPT" | awk -v start="~~~$fence" '
    $0 == start { inside = 1; next }
    inside && $0 == "~~~" { exit }
    inside')
result() { printf '%s' "$1" > "$NIGHTSHIFT_RESULT"; }
[ "$NIGHTSHIFT_ROLE" = review ] && [ -z "$script" ] && result '{"verdict": "pass"}'
eval "$script"
"""

# Red while any file in the tree is named *.bad.
CHECK = '#!/bin/sh\n! find . -name "*.bad" | grep .\n'


def wait_for(condition, what="the condition", timeout=PATIENCE):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


def slots_of(state):
    """Where a state folder has its slots, once it has any."""
    named = state / "slots.path"
    return Path(named.read_text()) if named.exists() else state / "slots"


class Project:
    """A repository with one commit on main, a scripted agent and a check.

    `repo` is the user's checkout and `state` its state folder. `shared` is a folder that sandboxes
    can write to, for tests and their agents to signal each other.
    """

    def __init__(self, folder, name="repo"):
        self.folder = Path(folder)
        self.repo = self.folder / name
        self.state = self.repo / ".git" / "nightshift"
        self.mirror = self.state / "mirrors" / f"{name}.git"
        self.home = self.folder / "home"
        self.shared = self.folder / "shared"
        self.started = []
        self.launcher = []
        for path in (self.repo, self.home, self.shared):
            path.mkdir(parents=True, exist_ok=True)
        reports = f"log_path={self.folder}/sanitizer"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "G_DEBUG": "fatal-criticals",
            "G_SLICE": "always-malloc",
            "ASAN_OPTIONS": f"{reports}:quarantine_size_mb=8:malloc_context_size=12",
            "UBSAN_OPTIONS": f"{reports}:print_stacktrace=1",
        }
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )
        self.agent = self.script("agent", AGENT)
        self.git("init", "-q")
        self.commit({"README": "A project.\n", "check.sh": CHECK})
        (self.repo / ".git" / "info" / "exclude").write_text("/nightshift.yml\n")
        self.configure()

    @property
    def slots(self):
        return slots_of(self.state)

    # Setting up

    def script(self, name, text):
        """An executable outside the repository; `text` without a #! line is shell."""
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        text = textwrap.dedent(text).lstrip("\n")
        path.write_text(text if text.startswith("#!") else f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return str(path)

    def configure(self, lanes=2, review=False, **keys):
        """Writes nightshift.yml. `keys` replace the defaults, and None removes one."""
        config = {
            "target": "main",
            "checks": {"tests": {"run": "sh check.sh"}},
            "agents": {"script": {"command": self.agent, "lanes": lanes}},
            "roles": {"review": "script" if review else "none", "board": "none"},
            "sandbox": {"write": [str(self.shared)]},
            **keys,
        }
        config = {key: value for key, value in config.items() if value is not None}
        (self.repo / "nightshift.yml").write_text(json.dumps(config, indent=1))

    def write(self, files):
        """Writes files in the checkout; None removes one."""
        for name, text in files.items():
            path = self.repo / name
            if text is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            if text.startswith("#!"):
                path.chmod(0o755)

    def commit(self, files, message="A change by the user"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-qm", message)
        return self.tip("HEAD")

    def branch(self, name, files, start="main"):
        """A branch of one commit, leaving main checked out."""
        self.git("checkout", "-qb", name, start)
        commit = self.commit(files, name)
        self.git("checkout", "-q", "main")
        return commit

    def brief(self, id, work=None, review=None, research=None, **front):
        """A brief whose roles run these shell scripts; `result JSON` writes their result.

        The default work is to create the file ID.txt. Returns the brief's path.
        """
        work = f"echo {id} > {id}.txt" if work is None else work
        text = "".join(f"{key}: {json.dumps(value)}\n" for key, value in front.items())
        text = (f"---\n{text}---\n" if text else "") + f"# Do {id}\n"
        for fence, script in (("sh", work), ("review", review), ("research", research)):
            if script is not None:
                text += f"\n~~~{fence}\n{textwrap.dedent(script).strip()}\n~~~\n"
        path = self.folder / "briefs" / f"{id}.md"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return str(path)

    def barrier(self, name):
        """Shell that signals `name` as reached, and then waits for release(name)."""
        path = self.shared / name
        return f"touch {path}.reached; until [ -e {path}.go ]; do sleep 0.05; done"

    def wait_reached(self, name):
        wait_for((self.shared / f"{name}.reached").exists, f"the barrier {name}")

    def release(self, name):
        (self.shared / f"{name}.go").touch()

    # Git

    def git(self, *words, cwd=None):
        done = subprocess.run(["git", *map(str, words)], cwd=cwd or self.repo, env=self.env,
                              text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def tip(self, ref="main"):
        return self.git("rev-parse", ref)

    def landed(self, ref="main", cwd=None):
        """The tasks on `ref`, oldest first, from git alone."""
        trailers = "--format=%(trailers:key=Nightshift-Task,valueonly)"
        return self.git("log", "--first-parent", "--reverse", trailers, ref, cwd=cwd).split()

    # Nightshift

    def command_line(self, words):
        return [*self.launcher, BIN / "nightshift", *map(str, words)]

    def cli(self, *words, status=0, timeout=PATIENCE, **options):
        """Runs a verb, and checks its exit status unless `status` is None."""
        options = {"cwd": self.repo, "env": self.env, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(self.command_line(words), text=True, capture_output=True,
                              timeout=timeout, **options)
        assert status in (None, done.returncode), (
            f"{words} exited with {done.returncode}\n{done.stdout}\n{done.stderr}")
        return done

    def json(self, verb, *words, **options):
        return json.loads(self.cli(verb, "--json", *words, **options).stdout)

    def start(self, *words, **options):
        """Starts a verb in the background. Its output goes to the file `.output`."""
        output = self.folder / f"output-{len(self.started)}.txt"
        with output.open("w") as file:
            options = {"cwd": self.repo, "env": self.env, "stdin": subprocess.DEVNULL,
                       "stdout": file, "stderr": subprocess.STDOUT, **options}
            process = subprocess.Popen(self.command_line(words), start_new_session=True, **options)
        process.output = output
        self.started.append(process)
        return process

    def status(self):
        return self.json("status")

    def tasks(self):
        return {task["id"]: task for task in self.status()["tasks"]}

    def task(self, id):
        """Everything about one task, as `show --json` has it."""
        return self.json("show", id)

    def alerts(self, rule=None):
        return [alert for alert in self.status()["alerts"] if rule in (None, alert["rule"])]

    def events(self, kind=None):
        events = map(json.loads, self.cli("events", "--json").stdout.splitlines())
        return [event for event in events if kind in (None, event["kind"])]

    def wait_state(self, id, *states, timeout=PATIENCE):
        def reached():
            task = self.tasks().get(id)
            return task if task and task["state"] in states else None
        return wait_for(reached, f"{id} to be {' or '.join(states)}", timeout)

    def pid(self, name):
        """The pid of a live service, of "redis" or of "bus", once there is one."""
        def find():
            services = self.status()["services"]
            return next((s["pid"] for s in services if s["name"] == name and s["alive"]), None)
        return wait_for(find, f"a live {name}")

    def processes(self):
        """Every process of this project's stack and sandboxes: {pid: command line}."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"{self.folder}/".encode() in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "cmdline").read_text().replace("\0", " ")
        return {pid: words for pid, words in found.items() if is_running(pid)}

    # Finishing

    def logs(self):
        paths = sorted([*self.state.glob("logs/**/*.log"), *self.folder.glob("output-*.txt")])
        return "\n".join(f"== {path.name}\n{path.read_text(errors='replace')[-3000:]}"
                         for path in paths if path.name != "redis.log")

    def close(self):
        """Stops what the test started, and fails if anything leaked or a sanitizer spoke."""
        if self.processes() and self.repo.exists():
            self.cli("down", status=None)
        for process in self.started:
            process.kill()
            process.wait()
        try:
            wait_for(lambda: not self.processes(), "every process to end", 20)
        finally:
            for pid, words in self.processes().items():
                print(f"left running: {pid} {words}")
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        reports = "".join(path.read_text() for path in self.folder.glob("sanitizer.*"))
        assert "ERROR: " not in reports and "runtime error" not in reports, reports
        for path in self.state.glob("logs/*.log"):
            assert "] BUG: " not in path.read_text(errors="replace"), path.read_text()
