"""Any process may die at any moment: nothing is lost, landed twice or left running."""

import os
import signal
import subprocess

import pytest

from harness import is_running, wait_for


@pytest.mark.parametrize("victim", ["redis", "bus", "board", "agent", "gate", "heartbeat"])
def test_a_killed_process_loses_no_task(project, victim):
    check = f"if [ -e tested.txt ]; then {project.barrier('check')}; fi"
    project.configure(checks={"tests": {"run": check}})
    run = project.start("run", project.brief("tested"),
                        project.brief("working", f"{project.barrier('work')}; touch working"),
                        project.brief("waiting", after=["tested"]))
    project.wait_reached("check")
    project.wait_reached("work")

    os.kill(project.pid(victim), signal.SIGKILL)
    project.release("check")
    project.release("work")

    assert run.wait(90) == 0
    assert sorted(project.landed()) == ["tested", "waiting", "working"]
    assert {task["attempts"] for task in project.tasks().values()} == {1}
    assert project.processes() == {}


def test_a_killed_run_leaves_no_process_and_the_next_picks_up_its_work(project):
    stray = f"setsid sleep {os.getpid()}.5 &"
    run = project.start("run", project.brief("a", f"{stray} {project.barrier('a')}; touch a"))
    project.wait_reached("a")
    strays = subprocess.check_output(["pgrep", "-xf", f"sleep {os.getpid()}.5"]).split()

    run.kill()

    wait_for(lambda: not project.processes() and not any(is_running(int(p)) for p in strays))
    project.release("a")
    project.cli("run")
    assert project.landed() == ["a"]
    starts = [e["at"] for e in project.events("task") if e["transition"]["input"] == "start"]
    assert len(starts) == 2


def test_what_landed_is_still_known_when_the_store_is_lost(project):
    brief = project.brief("kept")
    project.cli("run", brief)
    subprocess.run(["rm", "-r", project.state / "redis"], check=True)

    assert [entry["task"] for entry in project.json("report")["landed"]] == ["kept"]
    assert "already done" in project.cli("run", brief, project.brief("new", after=["kept"])).stdout
    assert project.landed() == ["kept", "new"]


@pytest.mark.slow
def test_a_run_whose_store_cannot_be_restarted_still_ends(project):
    run = project.start("run", "--until", "10s", project.brief("a", project.barrier("a")))
    project.wait_reached("a")
    redis = project.pid("redis")
    next(project.state.glob("redis/**/*.manifest")).write_text("damaged\n")
    os.kill(redis, signal.SIGKILL)

    assert run.wait(90) == 1
    assert "cannot reach Redis" in run.output.read_text()
    wait_for(lambda: not project.processes())
