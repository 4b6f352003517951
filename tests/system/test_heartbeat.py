"""Silence is noticed, and the user hears of it."""

import contextlib
import json
import os
import signal
import time
from pathlib import Path

import pytest

from harness import wait_for
from listening import Phone, alert_story, open_alert, web_server

QUICK = {"interval": "1s"}


@contextlib.contextmanager
def frozen(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


def wait_for_passes(dead_man, count):
    target = len(dead_man.requests) + count
    wait_for(lambda: len(dead_man.requests) >= target, f"{count} passes of the heartbeat")


def freeze_until_told_and_restarted(project, phone, *names):
    pids = [project.pid(name) for name in names]
    with frozen(*pids):
        for name in names:
            phone.wait("service-down", name)
        wait_for(lambda: not set(pids) & set(project.processes()), "a restart")


@pytest.mark.slow
def test_any_frozen_service_is_notified_and_the_night_finishes(project):
    phone = Phone(project)
    work = f"{project.barrier('work')}; touch done"
    with web_server() as dead_man:
        project.configure(notify=[phone.channel], heartbeat={"dead_man_url": dead_man.url})
        night = project.start("run", project.brief("patient", work))
        project.wait_reached("work")
        freeze_until_told_and_restarted(project, phone, "agent", "board", "gate", "bus")
        wait_for(lambda: "bus" in [e["subject"] for e in project.events("service.lost")],
                 "the supervisor's word of the bus")

        heartbeat = project.pid("heartbeat")
        with frozen(parent_of(heartbeat)):  # Nothing restarts it, so only the board can tell.
            os.kill(heartbeat, signal.SIGSTOP)
            pings = len(dead_man.requests)
            news = phone.wait("service-down", "heartbeat")
            assert "stopped beating" in news["message"]
            assert len(dead_man.requests) - pings in (0, 1)
            pings = len(dead_man.requests)
        wait_for(lambda: len(dead_man.requests) > pings, "its successor's ping")

    freeze_until_told_and_restarted(project, phone, "redis")
    project.release("work")

    assert night.wait(60) == 0
    assert project.landed() == ["patient"]
    assert project.alerts() == []
    assert sorted(news["subject"] for news in phone.heard("service-down")) == [
        "agent", "board", "bus", "gate", "heartbeat", "redis"]


def test_a_night_that_ends_while_the_heartbeat_hangs_still_tells_of_both(project):
    phone = Phone(project)
    project.configure(notify=[phone.channel])
    night = project.start("run", project.brief("last", f"{project.barrier('work')}; touch done"))
    project.wait_reached("work")
    with frozen(project.pid("heartbeat")):
        project.release("work")
        assert night.wait(60) == 0
    assert phone.heard("service-down", "heartbeat") and phone.heard("night-end")


def test_any_killed_service_is_told_once_however_quick_its_restart(project):
    phone = Phone(project)
    project.configure(notify=[phone.channel])
    project.cli("up")
    story = []
    for name in ("heartbeat", "board", "agent", "gate", "bus", "redis"):
        os.kill(project.pid(name), signal.SIGKILL)
        phone.wait("service-down", name)
        story += [("open", name), ("clear", name)]
        wait_for(lambda: alert_story(project) == story, "each alert to open and clear once")
    assert len(phone.heard("service-down")) == 6


def test_a_suspended_machine_raises_nothing_and_loses_no_lease(project):
    with web_server() as dead_man:
        project.configure(heartbeat={**QUICK, "dead_man_url": dead_man.url},
                          mode="branch", checks={})
        night = project.start("run", project.brief("a", f"{project.barrier('a')}; touch a"))
        project.wait_reached("a")
        with frozen(*project.processes()):
            time.sleep(10)  # The suspend itself: longer than it takes to give up on a service.
        wait_for_passes(dead_man, 2)
        project.release("a")
        assert night.wait(60) == 0
    assert alert_story(project) == [] and project.events("service.lost") == []
    assert len(project.events("run.end")) == 1


def test_a_gate_without_verdicts_is_stalled_however_its_log_grows(project):
    phone = Phone(project)
    check = f"[ ! -e slow.txt ] || {{ {project.barrier('check')}; }}"
    project.configure(checks={"tests": {"run": check, "timeout": "3s"}}, notify=[phone.channel],
                      heartbeat={**QUICK, "gate_stall": "1s"})
    project.cli("up")
    project.cli("add", project.brief("slow"))
    project.wait_reached("check")
    gate = project.pid("gate")

    def log_grows_until_told():
        with (project.state / "logs" / "gate.log").open("a") as log:
            log.write("Aborting\n")
        return phone.heard("gate-stalled")

    with frozen(*(pid for pid, words in project.processes().items()
                  if "nightshift-gate --worker" in words and parent_of(pid) == gate)):
        assert "slow waits" in wait_for(log_grows_until_told, "news of the stall")[0]["message"]
        project.release("check")
    project.wait_state("slow", "landed")
    wait_for(lambda: not project.alerts(), "the alert to clear")


def test_a_model_server_that_is_down_is_one_alert_and_costs_no_attempt(project):
    verdict = {"choices": [{"message": {"content": '{"verdict": "pass", "reason": "fine"}'}}]}
    with web_server(503, json.dumps(verdict)) as server:
        project.configure(agents={"script": {"command": project.agent, "lanes": 2},
                                  "local": {"url": server.url, "model": "m", "lanes": 2}},
                          roles={"review": "local", "board": "none"}, heartbeat=QUICK)
        night = project.start("run", project.brief("a"), project.brief("b"))
        wait_for(lambda: [t.get("wait") for t in project.tasks().values()] == ["agent_down"] * 2,
                 "both lanes to wait")
        assert open_alert(project, "agent-down")["subject"] == "local"
        server.status = 200
        assert night.wait(90) == 0
    assert alert_story(project) == [("open", "local"), ("clear", "local")]
    assert [task["attempts"] for task in project.tasks().values()] == [1, 1]


def test_a_lane_that_waits_is_not_stuck_but_the_script_that_holds_it_up_is(project):
    with web_server() as dead_man, web_server(503) as unused:
        project.configure(agents={"script": {"command": project.agent, "lanes": 3},
                                  "unused": {"url": unused.url, "model": "m"}},
                          resources={"rig": {}, "bench": {"deadline": "1s"}},
                          mode="branch", checks={},
                          heartbeat={**QUICK, "child": "2s", "lane_silence": "1s",
                                     "dead_man_url": dead_man.url})
        project.cli("up")
        stray = project.script("stray", f"touch {project.shared}/held; exec sleep 600")
        os.rename(stray, project.shared / "stray")
        project.cli("add", project.brief("holder", f"nightshift-hold rig {project.shared}/stray"))
        wait_for((project.shared / "held").exists, "the hold")
        project.cli("add", project.brief("waiter", "nightshift-hold rig touch tested"),
                    project.brief("late", f"nightshift-hold bench sleep 9; {project.barrier('x')}"))
        project.wait_state("waiter", "working")

        assert "sleep 600" in open_alert(project, "child-overdue", "holder")["message"]
        wait_for_passes(dead_man, 4)
        assert "late held bench" in open_alert(project, "hold-overdue")["message"]
        assert "status 503" in open_alert(project, "agent-down")["message"]
        assert [step for step in sorted(alert_story(project)) if step[1] != "late"] == [
            ("open", "holder"), ("open", "unused")]
        project.cli("cancel", "holder")
        project.wait_state("waiter", "delivered")


def test_its_one_action_is_to_refill_an_idle_lane_and_that_is_an_event(project):
    project.configure(lanes=1)
    project.cli("add", "--reserve", project.brief("spare"), project.brief("last"))
    night = project.start("run", project.brief("busy", f"{project.barrier('busy')}; touch busy"))
    project.wait_reached("busy")
    assert project.tasks()["spare"]["state"] == "reserve"
    project.release("busy")

    assert night.wait(60) == 0
    assert project.landed() == ["busy", "spare", "last"]
    steps = [(e["transition"]["input"], e["subject"], e["by"]) for e in project.events("task")]
    moves = [step[:2] for step in steps if step[0] in ("refill", "worked")]
    assert moves == [("worked", "busy"), ("refill", "spare"), ("worked", "spare"),
                     ("refill", "last"), ("worked", "last")]
    assert not any(by.startswith("heartbeat") for _, _, by in steps)


def test_notifications_wait_in_the_outbox_and_their_addresses_stay_secret(project):
    with web_server(500) as server:
        project.env["NTFY_TOKEN"] = "SECRET-token"
        project.configure(attempts=1, notify=[
            {"webhook": f"{server.url}/SECRET-hook"},
            {"ntfy": f"{server.url}/SECRET-ntfy", "token": "$NTFY_TOKEN"},
            {"slack": f"{server.url}/SECRET-slack"}])
        night = project.cli("run", project.brief("lazy", "true"), status=1)
        waiting = project.status()["undelivered"]
        assert len(waiting) == 6 and all("status 500" in n["last_error"] for n in waiting)

        server.status = 200
        project.cli("up")
        wait_for(lambda: not project.status()["undelivered"], "the outbox to empty")

    assert len(server.requests) == 6
    first = {path: (headers, body) for path, headers, body in server.requests if "lazy" in body}
    assert json.loads(first["/SECRET-hook"][1])["rule"] == "needs_you"
    assert first["/SECRET-ntfy"][0]["Authorization"] == "Bearer SECRET-token"
    assert "nightshift retry lazy" in json.loads(first["/SECRET-slack"][1])["text"]
    assert "SECRET" not in night.stdout + night.stderr
    for path in project.state.rglob("*"):
        if path.is_file() and b"SECRET" in path.read_bytes():
            assert path.parent.name == "secrets" and path.stat().st_mode & 0o077 == 0, path


def test_an_alert_is_told_once_across_restarts_and_triage_only_advises(project):
    phone = Phone(project)
    triage = project.script("triage", f"""
        {project.barrier('triage')}
        echo '{{"cause": "dead_server", "next": "restart",
               "tests": [{{"test": "tests", "cause": "change"}}]}}' > "$NIGHTSHIFT_RESULT"
    """)
    probes = {"database": {"run": "! ls database-is-down", "every": "1s"}}
    with web_server() as dead_man:
        project.configure(agents={"script": {"command": project.agent},
                                  "nurse": {"command": triage}},
                          roles={"work": "script", "review": "none", "board": "none",
                                 "triage": "nurse"},
                          attempts=1, notify=[phone.channel],
                          heartbeat={**QUICK, "probes": probes, "dead_man_url": dead_man.url})
        project.cli("up")
        project.write({"database-is-down": ""})
        assert "exit status 1" in phone.wait("probe-failing", "database")["message"]
        project.release("triage")
        advice = wait_for(lambda: open_alert(project, "probe-failing")["advice"], "advice")
        assert advice == "likely cause: dead_server; next step: restart"

        os.kill(project.pid("heartbeat"), signal.SIGKILL)
        phone.wait("service-down", "heartbeat")
        wait_for_passes(dead_man, 3)
        project.write({"database-is-down": None})
        wait_for(lambda: not project.alerts(), "the alert to clear")
        assert alert_story(project, "probe-failing") == [("open", "database"),
                                                         ("clear", "database")]
        assert len(phone.heard("probe-failing")) == 1

        project.cli("add", project.brief("red", "touch red.bad"))
        wait_for(lambda: "tests: change" in project.cli("show", "red").stdout, "the red's triage")
        assert project.tasks()["red"]["state"] == "needs_you"


def test_a_repeating_error_and_a_full_disk_reach_the_user_without_a_board_agent(project):
    phone = Phone(project)
    project.configure(notify=[phone.channel], board={"escalate_after": "1s"},
                      heartbeat={**QUICK, "same_errors": 2, "disk_free": "900TB"})
    project.cli("up")
    project.cli("add", *(project.brief(id, f"{project.barrier(id)}; touch {id}") for id in "ab"))
    for id in "ab":
        project.wait_reached(id)
    agent = project.pid("agent")
    for pid, words in project.processes().items():
        if "nightshift-agent --worker" in words and parent_of(pid) == agent:
            os.kill(pid, signal.SIGKILL)

    assert "2 times" in phone.wait("error-repeating")["message"]
    assert "is free on the disk" in phone.wait("disk-low")["message"]
