"""The checker of chaos nights fails on each broken promise, and on nothing else."""

import fcntl

import pytest

import checker


class Night:
    """One task that landed, in a real repository, with its events made up."""

    def __init__(self, project):
        self.project, self.git, self.landed = project, project.git, project.landed
        self.accepted, self.tested, self.outside = ["a"], set(), {project.tip()}
        self.stream = []
        self.step("a", "new", "gating")
        self.step("a", "gating", "landed")
        self.land("a")

    def emit(self, kind, subject, by="gate-1", **more):
        self.stream.append({"sequence": len(self.stream) + 1, "kind": kind, "subject": subject,
                            "by": by, **more})

    def step(self, task, start, end):
        self.emit("task", task, transition={"from": start, "to": end})

    def land(self, task):
        self.project.commit({"work": self.project.tip()}, f"Work\n\nNightshift-Task: {task}")
        self.tested.add(self.project.tip("HEAD^{tree}"))

    def drop_a_commit_of_the_users(self):
        self.outside.add(self.project.commit({"theirs": ""}))
        self.git("reset", "-q", "--hard", "HEAD~")

    def visit_an_untested_tip(self):
        self.project.commit({"untested": ""})
        self.git("reset", "-q", "--hard", "HEAD~")

    def events(self):
        return self.stream

    def problems(self):
        return checker.judge(self, self.accepted, self.tested, self.outside)


BREACHES = {
    "was accepted and ended as None": lambda night: night.accepted.append("b"),
    "ended as working": lambda night: (night.accepted.append("b"),
                                       night.step("b", "new", "working")),
    "git disagrees": lambda night: (night.accepted.append("b"), night.step("b", "new", "landed")),
    "where it never was": lambda night: night.step("a", "working", "landed"),
    "landed 2 times": lambda night: night.land("a"),
    "never passed": Night.visit_an_untested_tip,
    "is gone": Night.drop_a_commit_of_the_users,
    "acted after": lambda night: (night.emit("service.lost", "gate-1", by="board-1"),
                                  night.emit("line", "repo")),
    "has a gap": lambda night: night.stream[-1].update(sequence=3),
}


@pytest.mark.parametrize("words", BREACHES)
def test_the_checker_names_a_broken_promise(project, words):
    night = Night(project)
    assert night.problems() == []
    BREACHES[words](night)
    [problem] = night.problems()
    assert words in problem


def lose_an_object(project):
    blob = project.tip("HEAD:README")
    (project.repo / ".git/objects" / blob[:2] / blob[2:]).unlink()


HARMS = {
    "no longer in mine": lambda project: project.write({"mine": "one\n"}),
    "fsck complains": lose_an_object,
    "not by the user": lambda project: project.write({"README": "half a landing\n"}),
    "index.lock was left": lambda project: project.write({".git/index.lock": ""}),
}


@pytest.mark.parametrize("words", HARMS)
def test_the_checker_names_harm_to_the_checkout(project, words):
    written = {"mine": ["one\n", "stashed\n", "two\n"]}
    project.commit({"mine": "one\n"})
    project.write({"mine": "one\nstashed\n"})
    project.git("stash")
    project.write({"mine": "one\ntwo\n"})
    assert checker.judge_checkout(project, written) == []
    HARMS[words](project)
    [problem] = checker.judge_checkout(project, written)
    assert words in problem


def test_the_checker_names_what_leaked(tmp_path):
    services = ["/bin/nightshift serve gate", "/bin/nightshift-gate", "/bin/redis-server -"]
    strays = ["/bin/nightshift-gate --worker", "/bin/nightshift-init 3", "bwrap --", "sleep 9"]
    assert len(list(checker.leaked_processes(services + strays))) == len(strays)
    assert not list(checker.leaked_processes(services))

    (tmp_path / "slots/app.repo/lane-0/tree").mkdir(parents=True)
    with (tmp_path / "slots/app.repo/lane-0.lock").open("w") as lock:
        assert not list(checker.leaked_slots(tmp_path, 1))
        assert "1 slots" in next(checker.leaked_slots(tmp_path, 0))
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "still held" in next(checker.leaked_slots(tmp_path, 1))
