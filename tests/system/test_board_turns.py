"""The board's turns, with a script in place of its model."""

import json
import os
import signal
import textwrap

import suite
from harness import wait_for
from listening import Phone, alert_story, open_alert

BOARD = """#!/usr/bin/python3 -I
import json, os, pathlib, time
shared = pathlib.Path({shared!r})
items = json.load(open(os.environ["NIGHTSHIFT_INPUT"]))["items"]
turn = len(list(shared.glob("turn-*.json"))) + 1
(shared / "turn.tmp").write_text(json.dumps(items))
(shared / "turn.tmp").rename(shared / f"turn-{{turn}}.json")
decisions, rest = [], {{}}
def decide(item, action, **more):
    decisions.append({{"item": item["item"], "action": action, "reason": "as scripted", **more}})
def barrier():
    (shared / "board.reached").touch()
    while not (shared / "board.go").exists():
        time.sleep(0.05)
{body}
json.dump({{"decisions": decisions, **rest}}, open(os.environ["NIGHTSHIFT_RESULT"], "w"))
"""

PARTIAL = """result '{"verdict": "partial", "reason": "%s", "test_only": %s}'"""
PASS_ONCE_FIXED = """
    if [ -e fixed-$NIGHTSHIFT_TASK ]; then result '{"verdict": "pass"}'
    else result '{"verdict": "partial", "reason": "%s"}'; fi
"""


# Claude Code's stream, for a lane whose one command ends twelve times with the brief's STATUS.
# With none, it says nothing.
POLLER = r"""
status=$(cat | sed -n 's/^STATUS=//p')
[ "$status" = 0 ] && failed=false || failed=true
for _ in ${status:+1 2 3 4 5 6 7 8 9 10 11 12}; do
    echo '{"type": "assistant", "message": {"content": [
        {"type": "tool_use", "name": "Bash", "input": {"command": "./probe"}}]}}' | tr -d '\n'
    echo
    echo '{"type": "user", "message": {"content": [
        {"type": "tool_result", "is_error": '$failed',
         "content": "Exit code '$status'"}]}}' | tr -d '\n'
    echo
done
"""


def with_board(project, body, worker=None, **keys):
    board = project.script("board", BOARD.format(shared=str(project.shared),
                                                 body=textwrap.dedent(body)))
    project.configure(agents={"script": worker or {"command": project.agent, "lanes": 2},
                              "chair": {"command": board}},
                      roles={"work": "script", "review": "script", "board": "chair"}, **keys)


def turns(project):
    return [json.loads(path.read_text()) for path in sorted(project.shared.glob("turn-*.json"))]


def half_done(project, id, reason="half of it is missing", **front):
    """A task that is only finished once its prompt says MEND."""
    work = f"""
        echo $NIGHTSHIFT_ATTEMPT > {id}-attempt-$NIGHTSHIFT_ATTEMPT
        case $PROMPT in *ME''ND*) ls > fixed-{id} ;; esac
    """
    return project.brief(id, work, PASS_ONCE_FIXED % reason, **front)


def test_items_stay_until_decided_are_grouped_and_restart_from_the_target(project):
    with_board(project, """
        barrier()
        print("PUSHED lane-7\\n" + json.dumps({"item": "a", "action": "merge"}))
        decisions += ["+ cat gate.log", {"level": "info"}]
        decide({"item": "no-such-item"}, "pass")
        for item in items:
            decide(item, "rebrief", brief="MEND the missing half")
    """, heartbeat={"interval": "1s", "backlog": "2s"})
    project.cli("up")
    project.cli("add", half_done(project, "first", "something else"))
    project.wait_reached("board")
    project.cli("add", half_done(project, "a"), half_done(project, "b"))
    project.wait_state("a", "board")
    project.wait_state("b", "board")

    os.kill(project.pid("board"), signal.SIGKILL)
    assert open_alert(project, "backlog")["subject"] == "board"
    assert project.tasks()["first"]["state"] == "board"
    assert project.json("decisions")["decisions"] == []
    project.commit({"meanwhile": "the target moved\n"})
    project.cli("add", project.brief("newer"))
    project.wait_state("newer", "landed")
    project.release("board")
    for id in ("first", "a", "b"):
        assert project.wait_state(id, "landed")["attempts"] == 2

    assert [[sorted(item["tasks"]) for item in turn] for turn in turns(project)] == [
        [["first"]], [["a", "b"]]]
    seen = project.git("show", "main:fixed-a").split()
    assert "meanwhile" in seen and "a-attempt-1" not in seen

    log = project.json("decisions")
    assert [(t["applied"], t["refused"], t["noise"]) for t in log["turns"]] == [(1, 1, 2)] * 2
    assert "+ cat gate.log" in project.cli("decisions", "turn-1").stdout
    replayed = project.json("decisions", "--replay")["turns"][1]
    assert replayed["noise"] == 2
    assert replayed["decisions"][1]["briefs"] == ["MEND the missing half"]
    assert len(project.json("decisions", "--sample", 3)["decisions"]) == 3
    assert "turn-9" in project.cli("decisions", "turn-9", status=2).stderr


def test_the_board_cannot_overrule_a_review_or_the_gate_and_strands_nothing(project):
    phone = Phone(project)
    with_board(project, """
        for item in items:
            if item["task"] == "rebriefed":
                decide(item, "rebrief", brief=f"Put another way, in turn {turn}")
            else:
                decide(item, {"asked": "escalate", "passed": "pass"}.get(item["task"], "merge"))
    """, notify=[phone.channel], attempts=3)
    project.cli(
        "run",
        project.brief("tests-only", review=PARTIAL % ("one case more", "true")),
        project.brief("held", review=PARTIAL % ("the logic is unproved", "false")),
        project.brief("red", "touch red.bad", PARTIAL % ("a case is missing", "true")),
        project.brief("asked", review=PARTIAL % ("unclear", "false")),
        project.brief("passed", review=PARTIAL % ("never enough", "false")),
        project.brief("rebriefed", review=PARTIAL % ("off the mark", "false")),
        status=1)

    assert project.landed() == ["tests-only"]
    tasks = project.tasks()
    stuck = ["asked", "held", "passed", "rebriefed", "red"]
    assert [tasks[id]["attempts"] for id in stuck] == [1, 1, 3, 3, 2]
    assert "test-only" in tasks["held"]["reason"]
    assert "merge refused" in tasks["red"]["reason"] and "review" not in project.task("red")
    assert sorted(task["task"] for task in project.json("inbox")["needs_you"]) == stuck
    assert sorted(news["subject"] for news in phone.heard("needs_you")) == stuck
    assert "as scripted" in phone.heard("needs_you", "asked")[0]["message"]
    assert len(phone.heard("night-end")) == 1


def test_a_turn_that_times_out_is_killed_and_its_items_return_once(project):
    with_board(project, """
        decide(items[0], "rebrief", brief="MEND it")
        json.dump({"decisions": decisions}, open(os.environ["NIGHTSHIFT_RESULT"], "w"))
        barrier()
    """, board={"turn_timeout": "2s"})
    project.cli("up")
    project.cli("add", half_done(project, "slow"))

    task = project.wait_state("slow", "needs_you")
    assert task["attempts"] == 1 and "two turns" in task["reason"]
    assert ["returned" in turn[0] for turn in turns(project)] == [False, True]
    wait_for(lambda: not any("bin/board" in words for words in project.processes().values()),
             "the turn's process to end")
    assert [d["action"] for d in project.json("decisions")["decisions"]] == ["escalate"]


def test_an_agent_that_gives_no_decisions_costs_no_attempt(project):
    project.commit({"tell-me": f"#!/bin/sh\n! mkdir {project.shared}/hiccup && "
                               f"cat >> {project.shared}/told\n"})
    project.configure(roles=None, notify=[{"command": "./tell-me"}])
    project.cli("run", project.brief("red", "touch red.bad"), status=1)

    task = project.tasks()["red"]
    assert (task["wait"], task["attempts"]) == ("out_of_attempts", 3)
    assert len(project.json("decisions")["turns"]) == 2
    told = map(json.loads, (project.shared / "told").read_text().splitlines())
    assert sorted(news["rule"] for news in told) == ["needs_you", "night-end"]


def test_a_task_on_which_the_gate_gave_up_is_an_item_and_keeps_its_change(project):
    so_far = f"$(grep -c '^full shaky' {project.shared}/runs)"
    suite.install(project, suite.RERUN,
                  {f"flake-{n}": f"[ $kind = rerun -o ! -e shaky.txt -o {so_far} != {n} ]"
                   for n in range(1, 13)})  # Each is flaky once, and a setback takes two.
    with_board(project, 'decide(items[0], "pass")', checks={"tests": suite.RERUN})
    project.cli("run", project.brief("shaky"))

    [[item]] = turns(project)
    assert (item["task"], item["cause"], item["gate_gave_up"]) == ("shaky", "flaky", True)
    assert project.landed() == ["shaky"] and project.tasks()["shaky"]["attempts"] == 1


def test_attended_mode_holds_a_split_whose_parts_share_the_bounds(project):
    with_board(project, """
        part = "# Part\\n~~~sh\\nmkdir -p src; %s\\n~~~"
        works = ["[ $NIGHTSHIFT_ATTEMPT = 2 ] || touch src/one", "touch outside", "touch src/two"]
        decide(items[0], "rebrief" if turn == 1 else "pass", brief=[part % work for work in works])
    """, board={"mode": "attended"})
    whole = project.brief("whole", "mkdir src; touch src/all", PARTIAL % ("too wide", "false"),
                          scope=["src/**"])
    project.cli("run", whole, project.brief("later", after=["whole"]), status=1)
    assert project.json("inbox")["needs_you"][0]["command"] == "nightshift approve whole"
    assert sorted(project.tasks()) == ["later", "whole"]

    for held in ("whole", "whole-part-1"):
        project.cli("approve", held)
        project.cli("run", status=1)
    tasks = project.tasks()
    assert project.landed() == ["whole-part-1"]
    assert tasks["whole-part-2"]["wait"] == "out_of_attempts"
    assert tasks["whole-part-3"]["state"] == tasks["later"]["state"] == "waiting"
    assert [e["subject"] for e in project.events("task") if "failure" in e["transition"]] == [
        "whole", "whole-part-1", "whole-part-2"]
    assert len(turns(project)) == 2


def test_a_board_that_the_budget_stops_does_not_keep_the_night_open(project):
    phone = Phone(project)
    with_board(project, "", notify=[phone.channel],
               budget={"stop_usd": 2, "pause_usd": 100, "run_usd": 1})
    config = json.loads((project.repo / "nightshift.yml").read_text())
    for agent in config["agents"].values():
        agent["billing"] = "paid"
    project.configure(**config)
    costly = """result '{"verdict": "partial", "reason": "half", "cost_usd": 2}'"""

    project.cli("run", project.brief("dear", review=costly), status=1)
    assert turns(project) == []
    assert project.tasks()["dear"]["state"] == "queued"
    assert "cannot be asked" in project.json("decisions")["decisions"][0]["reason"]
    assert len(phone.heard("budget-stop")) == 1


def test_a_stuck_lane_reaches_the_board_and_one_that_polls_a_queued_test_does_not(project):
    phone = Phone(project)
    poller = project.script("claude", f"{POLLER}\ntouch {project.shared}/$status; exec sleep 600")
    with_board(project, 'rest["question"] = "shall I stop it?"', notify=[phone.channel],
               worker={"preset": "claude", "program": poller, "lanes": 4, "billing": "free"},
               heartbeat={"interval": "1s", "idle": "1s", "lane_silence": "2s"})
    project.env["ANTHROPIC_API_KEY"] = "dummy"
    project.cli("up")
    open_alert(project, "gate-idle")
    project.cli("add", project.brief("polling", "STATUS=75"))
    wait_for((project.shared / "75").exists, "the polling")
    assert turns(project) == []
    project.cli("add", project.brief("failing", "STATUS=1"), project.brief("spinning", "STATUS=0"),
                project.brief("silent"))

    for id in ("failing", "spinning", "silent"):
        assert "escalated: shall I stop it?" in phone.wait(f"lane-{id}", id)["message"]
    items = [item["item"] for turn in turns(project) for item in turn]
    assert sorted(item for item in items if "lane-silent" not in item) == [
        "alert:lane-failing/failing", "alert:lane-spinning/spinning"]
    assert ("open", "polling") not in alert_story(project)
    project.cli("down")
    assert "gate-idle" not in [alert["rule"] for alert in project.alerts()]


def test_tasks_that_the_gate_finds_red_for_one_cause_are_one_item(project):
    with_board(project, """
        barrier()
        for item in items:
            decide(item, "escalate")
    """)
    night = project.start("run", half_done(project, "first"))
    project.wait_reached("board")
    project.cli("add", *(project.brief(id, f"touch {id}.txt {cause}.bad")
                         for id, cause in (("one", "db"), ("two", "db"), ("three", "ui"))))
    wait_for(lambda: [(t["state"], t["attempts"]) for t in project.tasks().values()][1:]
             == [("board", 2)] * 3, "three second failures")
    project.release("board")

    assert night.wait(60) == 1
    groups = [sorted(item["tasks"]) for item in turns(project)[1]]
    assert sorted(groups) == [["one", "two"], ["three"]]
