"""Whose fault a red is."""

import os
import re
import shutil
import subprocess

import pytest
import suite
from harness import BIN, wait_for

LINT = """#!/bin/sh
list=${1:-$NIGHTSHIFT_CHANGED}
while read -r path; do grep -Hn ^TODO "$path"; done < "$list" | sed 's/:TODO/: TODO/'
exit 0
"""


def test_trunk_debt_is_listed_and_excused_but_a_new_failure_is_not(project):
    suite.install(project, suite.RERUN)
    project.commit({"a.bad": ""})
    project.cli("submit", *suite.branches(project, innocent={}, worse={"b.bad": ""}, also={}))

    project.cli("run", status=1)

    assert project.landed() == ["innocent", "also"]
    assert [(red["cause"], red["tests"]) for red in suite.reds(project)] == [
        ("debt", ["a"]), ("task", ["b"])]
    assert "red on the target too" in project.task("innocent")["baton"]
    assert project.json("report")["known_red"][0]["test"] == "a"

    project.cli("cancel", "worse")
    project.cli("red", "--fix")
    project.configure(checks={"tests": suite.RERUN}, agents={"script": {"command": project.script(
        "fixer", f"grep -qx -- '- a' && {{ {project.barrier('fixing')}; }} && rm a.bad")}})
    night = project.start("run")
    project.wait_reached("fixing")
    assert suite.known_red(project)["a"]["fix_task"] in project.tasks()
    project.release("fixing")

    assert night.wait(90) == 0
    assert suite.known_red(project) == {}


@pytest.mark.parametrize("argument", ['"$NIGHTSHIFT_CHANGED"', ""], ids=["named", "in-the-script"])
def test_lint_debt_fails_no_lane_that_adds_none(project, argument):
    project.commit({"lint.sh": LINT, **{f"old{i}.c": "TODO old\n" for i in range(18)}})
    project.configure(checks={"lint": {
        "run": f'sh lint.sh {argument} > "$NIGHTSHIFT_REPORT"', "format": "lint"}})
    project.cli("submit", *suite.branches(
        project, apart={}, near={"old1.c": "int x;\nTODO old\n"},
        sloppy={"old2.c": "TODO old\nTODO old\n"}, tidy={"old3.c": "int y;\n"}))

    project.cli("run", status=1)

    assert project.landed() == ["apart", "near", "tidy"]
    assert project.task("sloppy")["failure"]["cause"] == "red"
    assert len(suite.known_red(project)) == 17


def test_a_fixture_that_ages_out_is_the_targets_and_a_future_clock_finds_the_next(project):
    expired = project.shared / "expired"
    soon = int(subprocess.check_output(["date", "+%s"])) + 10 * 86400
    suite.install(project, {**suite.RERUN, "future": "30d"},
                  {"dates": f"[ ! -e {expired} ]", "bomb": f"[ $(date +%s) -lt {soon} ]"})
    project.cli("up")
    assert wait_for(lambda: suite.known_red(project))["bomb"]["kind"] == "time_bomb"
    expired.touch()

    project.cli("submit", *suite.branches(project, one={}, two={}))

    project.wait_state("two", "landed")
    assert [(red["cause"], red["tests"]) for red in suite.reds(project)] == [
        ("environment", ["dates"])]
    assert suite.known_red(project)["dates"]["kind"] == "debt"


def test_a_flake_is_recorded_and_a_race_that_a_task_brings_is_its_own(project):
    once, count = project.shared / "once", project.shared / "count"
    suite.install(project, suite.RERUN, {
        "flake": f"[ ! -e lucky.txt ] || ! mkdir {once}",
        "race": f"[ ! -e racy.txt ] || {{ echo >> {count}; "
                f"[ $(($(wc -l < {count}) % 3)) != 1 ]; }}",
    })
    names = suite.branches(project, lucky={}, racy={})
    project.cli("up")

    for name, state in zip(names, ("landed", "needs_you")):
        project.cli("submit", name)
        project.wait_state(name, state)

    assert [red["cause"] for red in suite.reds(project)] == ["flaky", "task"]
    assert suite.full_runs_with_work(project)[:2] == [["lucky"], ["lucky"]]
    assert "is flaky: flake" in project.cli("show", "lucky").stdout
    assert suite.known_red(project)["flake"]["kind"] == "flaky"


def test_a_test_that_is_gone_or_skipped_needs_approval_unless_it_was_renamed(project):
    suite.install(project, suite.RERUN, {"d": "true"})
    project.cli("submit", *suite.branches(
        project, removes={"cases/a": None}, adds={"cases/e": "true\n:"},
        skips={"cases/b": "exit 77"}, renames={"cases/d": None, "cases/f": "true\n"}))

    project.cli("run", project.brief("may", "rm cases/c", may_remove_tests=True), status=1)

    assert sorted(project.landed()) == ["adds", "may", "renames"]
    assert {project.task(id)["wait"] for id in ("removes", "skips")} == {"approval"}
    project.cli("approve", "removes")
    project.cli("run", status=1)
    assert project.landed()[-1] == "removes"


def target_timed_out(project):
    return any(re.search(r"\((target|witness)\): timed out", event["message"])
               for event in project.events("gate.run"))


def test_a_timeout_is_attributed_like_any_red_and_nothing_is_queued_twice(project):
    suite.install(project, suite.EXIT, {"hang": "[ ! -e hangs.txt ] || sleep 600"})
    suite.branches(project, hangs={})
    # The target must pass within the timeout. On a machine too busy for that, start afresh.
    for timeout in ("3s", "10s", "30s"):
        project.configure(checks={"tests": {**suite.EXIT, "timeout": timeout}})
        project.cli("up")
        project.cli("submit", "hangs")
        project.cli("submit", "hangs")
        wait_for(lambda: project.task("hangs")["state"] == "needs_you" or target_timed_out(project))
        if not target_timed_out(project):
            break
        project.cli("down")
        shutil.rmtree(project.state)
        (project.shared / "runs").unlink(missing_ok=True)

    project.wait_state("hangs", "needs_you")

    assert "timed out" in project.task("hangs")["failure"]["evidence"]
    assert suite.full_runs_with_work(project) == [["hangs"]] * 2
    assert [red["cause"] for red in suite.reds(project)] == ["task"]


def test_waiting_for_a_resource_is_shown_and_blames_nobody(project):
    busy = project.shared / "busy"
    busy.touch()
    project.configure(resources={"gpu": {"busy_when": f"test -e {busy}"}}, checks={"tests": {
        "run": "sh check.sh", "holds": ["gpu"], "canary": f"touch a.bad {busy}"}})
    night = project.start("run", project.brief("one"))

    for purpose in ("target", "canary"):
        wait_for(lambda: f"({purpose}); waiting for gpu" in project.cli("status").stdout, purpose)
        busy.unlink()

    assert night.wait(90) == 0 and suite.reds(project) == []


def test_a_runner_that_never_ran_excuses_nothing_and_tasks_land_once_it_is_repaired(project):
    tool = project.shared / "tool"
    suite.install(project, suite.NAMED)
    project.commit({"helper": "#!/bin/sh\n"})
    project.configure(checks={"tests": {
        **suite.NAMED, "run": f'{tool} && "$(echo ./hel)per" && {suite.NAMED["run"]}'}})
    names = suite.branches(project, waits={}, saboteur={"helper": None})
    project.cli("up")
    project.cli("submit", *names)

    wait_for(lambda: {project.task(name)["wait"] for name in names} == {"broken_check"}, "holds")
    assert "exit 127" in suite.alerts(project)["broken-check"] and project.landed() == []
    tool.symlink_to("/bin/true")

    project.wait_state("saboteur", "needs_you")
    project.wait_state("waits", "landed")
    assert project.task("saboteur")["failure"]["cause"] == "red"
    assert suite.alerts(project) == {}


def test_a_check_that_cannot_fail_is_not_trusted(project):
    canary = "touch canary.bad"
    project.configure(checks={"format": {"run": "true", "canary": canary}, "idle": {"run": ":"}})

    project.cli("run", project.brief("one"), status=1)

    assert project.task("one")["wait"] == "broken_check" and project.landed() == []
    assert "canary" in suite.alerts(project)["broken-check"]

    project.configure(checks={"format": {"run": "sh check.sh", "canary": canary},
                              "idle": {"run": ":"}})
    project.cli("run")

    assert project.landed() == ["one"]
    assert [proof["check"] for proof in project.json("report")["unproved"]] == ["idle"]
    canaries = [event["gate_run"]["check"] for event in project.events("gate.run")
                if event["gate_run"]["purpose"] == "canary"]
    assert canaries == ["format", "idle", "format"]


def test_a_killed_canary_run_neither_condemns_its_check_nor_vouches_for_it(project):
    def dies_once(name):
        return f"! mkdir {project.shared}/{name} 2>/dev/null || kill -9 $$"
    project.configure(checks={
        "tests": {"run": "sh check.sh", "canary": f"{dies_once('canary')}; touch x.bad"},
        "idle": {"run": f"git diff --quiet || {{ {dies_once('check')}; }}"}})

    project.cli("run", project.brief("one"))

    assert {"canary", "check"} <= {path.name for path in project.shared.iterdir()}
    assert project.landed() == ["one"]
    assert [proof["check"] for proof in project.json("report")["unproved"]] == ["idle"]


def start_with_small_disk(project, folder, prepare=":"):
    """The stack runs in a mount namespace of its own, with `folder` on a small tmpfs."""
    private = ["unshare", "--mount"] + (["--map-root-user"] if os.geteuid() else [])
    if subprocess.run([*private, "mount", "-t", "tmpfs", "small", folder]).returncode != 0:
        pytest.skip("this machine lets us mount no file system")
    script = f'mount -t tmpfs -o size=8m small "$1" && {prepare} && "$2" up'
    subprocess.run([*private, "sh", "-c", script, "-", folder, BIN / "nightshift"],
                   cwd=project.repo, env=project.env, check=True)


def fill(project, folder, leaving):
    """Returns the file that takes up the room."""
    ballast = f"/proc/{project.pid('gate')}/root{folder}/ballast"
    room = os.statvfs(os.path.dirname(ballast))
    with open(ballast, "wb") as file:
        file.write(bytes(room.f_bavail * room.f_frsize - leaving))
    return ballast


def test_a_full_disk_charges_nobody_and_landing_resumes_when_there_is_room(project):
    suite.install(project, suite.EXIT, heartbeat={"disk_free": "1MB"})
    slots = project.home / ".cache/nightshift/slots/small"
    slots.mkdir(parents=True)
    project.write({".git/nightshift/slots.path": str(slots)})
    names = suite.branches(project, big={"big": "data\n" * 300_000}, small={})
    start_with_small_disk(project, slots, f'chmod 700 "$1" && printf {project.state} > "$1/owner"')
    wait_for(lambda: len(suite.runs(project)) >= 1, "the opening check")
    ballast = fill(project, slots, leaving=700_000)

    project.cli("submit", *names)

    wait_for(lambda: {project.task(name)["wait"] for name in names} == {"disk"}, "the holds")
    assert "gate-fault" in suite.alerts(project) and project.landed() == []
    os.unlink(ballast)
    project.wait_state("small", "landed")
    assert project.landed() == names and suite.reds(project) == []
    assert all("failure" not in project.task(name) for name in names)
    wait_for(lambda: not suite.alerts(project), "the alert to clear")


def test_a_full_mirror_is_named_as_the_cause_and_sets_nobody_back(project):
    suite.install(project, suite.EXIT,
                  {"slow": f"[ ! -e first.txt ] || {{ {project.barrier('testing')}; }}"})
    objects = project.mirror / "objects"
    project.cli("up")
    wait_for(lambda: suite.runs(project), "the opening check")
    project.cli("down")
    copy = project.folder / "objects"
    shutil.copytree(objects, copy)
    start_with_small_disk(project, objects, f'cp -a {copy}/. "$1"')
    project.cli("submit", *suite.branches(project, first={}))
    project.wait_reached("testing")
    project.cli("add", project.brief("second"))
    project.wait_state("second", "gating")
    ballast = fill(project, objects, leaving=0)
    project.release("testing")

    wait_for(lambda: project.task("second")["wait"] == "disk", "the hold")
    assert "No space left on device" in project.task("second")["reason"]
    os.unlink(ballast)

    project.wait_state("second", "landed")
    assert "failure" not in project.task("second")
