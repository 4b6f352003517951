"""What a check gets in its sandbox. tests/unit/check has the formats, and each preset's tool."""

from harness import wait_for

SUITE = """\
import datetime
import threading
import time

import pytest

from sums import add


@pytest.mark.parametrize("a", [1, 2], ids=["it's $(one)", "two"])
def test_add(a):
    assert add(a, 1) == a + 1


def test_debt():
    assert False


def test_waits():
    time.sleep(0.01)
    threading.Event().wait(0.01)


def test_bomb():
    assert datetime.datetime.now().timestamp() < {now} + 86400
"""


def test_a_preset_names_debt_culprits_and_time_bombs_in_a_real_sandbox(project):
    now = int(project.git("log", "-1", "--format=%ct"))
    project.commit({"sums.py": "def add(a, b):\n    return a + b\n",
                    "test_sums.py": SUITE.format(now=now)})
    project.configure(attempts=1, checks={
        "tests": {"preset": "pytest", "runner": "/usr/bin/python3 -m pytest", "future": "30d"}})
    project.branch("good", {"notes": "Fine.\n"})
    project.branch("bad", {"sums.py": "def add(a, b):\n    return 3\n"})
    project.cli("submit", "good", "bad")
    project.cli("up")

    assert "test_add[it's $(one)]" in project.wait_state("bad", "needs_you")["reason"]
    project.wait_state("good", "landed")
    wait_for(lambda: "test_bomb" in project.cli("red").stdout, "the future-clock run")
    red = project.cli("red").stdout
    assert "test_debt" in red and "test_waits" not in red
    assert not project.json("report")["unproved"]


def test_a_check_sees_only_changed_files_that_exist_and_only_the_targets_build(project):
    seen = project.shared / "seen"
    project.commit({"old.txt": "old\n", "source": "main\n", ".gitignore": "/out/\n"})
    project.configure(checks={
        "files": {"run": f'echo "files: $(cat "$NIGHTSHIFT_CHANGED")" >> {seen}'},
        "build": {"run": f'mkdir -p out; echo "build: $(cat out/built)" >> {seen}; '
                         "cp source out/built; test ! -e broken",
                  "cache": ["out"], "canary": "echo canary > source; touch broken"}})
    project.cli("up")
    wait_for(lambda: sum(event["gate_run"]["purpose"] == "canary"
                         for event in project.events("gate.run")) == 2, "both canaries")
    seen.write_text("")

    for name, files, state in [
        ("red", {"source": "red\n", "broken": ""}, "needs_you"),
        ("removal", {"old.txt": None}, "landed"),
        ("odd", {"it's a $(file) é": "", "README": None}, "landed"),
    ]:
        project.branch(name, files)
        project.cli("submit", name)
        project.wait_state(name, state)

    lines = seen.read_text().splitlines()
    assert {line for line in lines if line.startswith("build")} == {"build: main"}
    assert "files: it's a $(file) é" in lines
    assert "files: " not in lines and "old.txt" not in str(lines) and "README" not in str(lines)
