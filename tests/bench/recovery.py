"""How soon a frozen service is reported, and how soon a killed night's work starts again."""

import time

from harness import wait_for
from listening import Phone
from measure import project_with, seconds, show, steps
from test_heartbeat import frozen, parent_of


def time_to_notify(name):
    with project_with() as project:
        phone = Phone(project)
        start_working(project, notify=[phone.channel])
        pid = project.pid(name)
        # The heartbeat's supervisor is frozen too, so that only the board can tell.
        with frozen(*([parent_of(pid)] if name == "heartbeat" else []), pid):
            return seconds(lambda: phone.wait("service-down", name))


def start_working(project, **config):
    project.configure(**config)
    project.script("agent", f"{project.barrier('work')}; touch done")
    run = project.start("run", project.brief("a"))
    project.wait_reached("work")
    return run


def time_to_restart():
    with project_with() as project:
        start_working(project).kill()
        wait_for(lambda: not project.processes())
        project.release("work")
        restarted_at = time.time()
        project.cli("run")
        return steps(project.events("task"), "start")["a"] / 1000 - restarted_at


def recovery(_scaled):
    for name in ("agent", "board", "gate", "bus", "heartbeat", "redis"):
        show(f"frozen {name} to notification", time_to_notify(name), "s", most=20)
    show("`run` after a kill to the work's restart", time_to_restart(), "s", most=15)
