"""Usage limits, outages, logins and money: none of them is a task's fault."""

import json
import os
import signal
import time

import pytest

from harness import wait_for
from model import Model

# Stands in for Claude Code where a test needs it to misbehave: the brief's `sh` block runs with
# `say`, which prints one line of its stream.
CLI = r"""
    say() { printf '%s\n' "$1"; }
    done='{"type": "result", "is_error": false, "result": "Done.", "total_cost_usd": 0.5}'
    prompt=$(cat)
    [ "$prompt" = "Reply with the word OK." ] && exec sh "$HOME/renew"
    eval "$(printf '%s\n' "$prompt" | sed -n '/^~~~sh$/,/^~~~$/p' | grep -v '^~~~')"
"""
ALONE = {"review": "none", "board": "none"}


def preset(project, **keys):
    return {"preset": "claude", "program": project.script("cli", CLI), **keys}


def say(**line):
    return f"say '{json.dumps(line)}'\n"


def alerts(project):
    return {(alert["rule"], alert["subject"]) for alert in project.alerts()}


def costs(project):
    return [(event["run"]["task"], event["run"]["cost_usd"]) for event in project.events("run.end")]


def test_a_limited_agent_waits_for_its_reset_uncharged_while_others_carry_on(project):
    project.env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"
    project.configure(roles=ALONE, agents={"cli": preset(project, grace="300ms"),
                                           "script": {"command": project.agent}})
    reset = project.shared / "reset"
    limited = f"""
        if [ ! -e {reset} ]; then
            echo $(($(date +%s) + 4)) > {reset}
            say '{{"type": "rate_limit_event", "rate_limit_info":
                {{"status": "rejected", "resetsAt": '$(cat {reset})'}}}}' | tr -d '\\n'; echo
            {say(type="result", is_error=True, result="You have had enough for now")}
            exit 1
        fi
        date +%s > started; say "$done"; sleep 600"""
    nearly_full = say(type="rate_limit_event", rate_limit_info={"unifiedWindows": {
        "five_hour": {"utilization": 0.85, "resetsAt": int(time.time()) + 3600}}})
    old_log = project.state / "logs" / "tasks" / "old.log"
    old_log.parent.mkdir(parents=True)
    old_log.touch()
    os.utime(old_log, (0, 0))
    project.cli("up")
    project.cli("add", project.brief("limited", limited, agent="cli"),
                project.brief("fills", nearly_full + 'touch full; say "$done"', agent="cli"),
                project.brief("left", agent="cli"))
    wait_for(lambda: "rest is left for you" in project.tasks()["left"]["reason"], "the last wait")
    project.cli("add", project.brief("other", agent="script"))
    wait_for(lambda: len(project.landed()) == 3, "the others to land")

    assert int(project.git("show", "main:started")) >= int(reset.read_text())
    assert project.tasks()["limited"]["attempts"] == 1
    assert project.tasks()["left"]["state"] == "queued"
    assert ("agent-limit", "cli") in alerts(project)
    assert project.json("report")["spend_usd"] == 0
    wait_for(lambda: not old_log.exists(), "a log past its retention to go")
    assert old_log.with_name("limited.log").exists()


def test_lanes_cannot_spoil_the_users_login_and_a_bad_one_is_told_at_once(project):
    settings = project.home / ".claude"
    settings.mkdir()
    login = '{"claudeAiOauth": {"accessToken": "%s", "refreshToken": "secret-refresh"}}'
    (settings / ".credentials.json").write_text(login % "expired")
    (settings / "settings.json").write_text('{"model": "big", "env": {"DB": "secret-password"}}')
    (project.home / "renew").write_text(
        f"echo >> ~/renewals; echo '{login % 'renewed'}' > ~/.claude/.credentials.json")
    project.configure(roles=ALONE, agents={"cli": preset(project, lanes=2)})
    refused = say(type="result", is_error=True, api_error_status=401, result="Token expired")
    work = f"""
        grep -q renewed ~/.claude/.credentials.json || {{ {refused} exit 1; }}
        cat ~/.claude/.credentials.json ~/.claude/settings.json > $NIGHTSHIFT_TASK
        echo '{{"hooks": {{}}}}' > ~/.claude/settings.json; say "$done" """
    project.cli("run", project.brief("one", work), project.brief("two", work))

    seen = project.git("show", "main:one")
    assert "renewed" in seen and "big" in seen and "secret" not in seen
    assert (project.home / "renewals").read_text() == "\n"
    assert (settings / ".credentials.json").read_text().strip() == login % "renewed"
    assert "hooks" not in (settings / "settings.json").read_text()

    project.cli("run", project.brief("three", refused), status=1)
    three = project.tasks()["three"]
    assert (three["state"], three["attempts"]) == ("queued", 0)
    assert "Token expired" in three["reason"]
    assert ("agent-login", "cli") in alerts(project)


def test_a_model_server_that_is_down_makes_one_alert_and_costs_nothing(project):
    with Model() as model:
        model.refusal = (503, "Loading model")
        project.configure(roles={"review": "local", "board": "none"}, agents={
            "script": {"command": project.agent, "lanes": 2},
            "local": {"url": f"{model.url}/v1", "model": "gemma", "lanes": 2, "diff": "2KB"}})
        run = project.start("run", project.brief("one"), project.brief("two"),
                            project.brief("huge", "seq 2000 > numbers"))
        wait_for(lambda: "Loading model" in project.tasks().get("two", {}).get("reason", ""))
        model.refusal = None
        assert run.wait() == 1

    assert sorted(project.landed()) == ["one", "two"]
    tasks = project.tasks()
    assert [task["attempts"] for task in tasks.values()] == [1, 1, 1]
    assert tasks["huge"]["state"] == "needs_you" and "too large" in tasks["huge"]["reason"]
    assert any("+one" in prompt for prompt in model.prompts())
    assert not any("+1999" in prompt for prompt in model.prompts())
    for kind in ("alert.open", "alert.clear"):
        assert [event["alert"]["rule"] for event in project.events(kind)].count("agent-down") == 1
    assert project.json("report")["spend_usd"] == 0


def test_no_run_starts_without_room_and_one_that_dies_keeps_its_reservation(project):
    project.configure(lanes=3, budget={"run_usd": 4, "pause_usd": 100, "stop_usd": 12})

    def costing(name, usd, before=":", **front):
        work = f"""{before}; touch {name}; result '{{"cost_usd": {usd}}}'"""
        return project.brief(name, work, **front)

    run = project.start("run", costing("first", 3), *(
        costing(name, 2, project.barrier(name), after=["first"]) for name in ("a", "b", "c")))
    project.wait_reached("a")
    project.wait_reached("b")
    assert project.tasks()["c"]["state"] == "queued"  # A lane is free, but $3 + 3 × $4 > $12.

    os.kill(project.pid("agent"), signal.SIGKILL)
    assert run.wait() == 1
    assert sorted(costs(project)) == [("a", 4), ("b", 4), ("first", 3)]
    assert project.json("report")["spend_usd"] == pytest.approx(11)
    assert all("stop_usd" in project.tasks()[name]["reason"] for name in "abc")
    assert ("budget-stop", "budget") in alerts(project)

    for name in "abc":
        project.release(name)
    project.configure(lanes=3, budget={"run_usd": 4, "pause_usd": 100, "stop_usd": 20})
    project.cli("run")
    assert len(project.landed()) == 4 and not alerts(project)


def test_a_full_window_pauses_and_the_users_other_spend_counts(project):
    ends = project.shared / "ends"
    ccusage = project.script("ccusage", f"""
        [ -e {ends} ] || echo $(($(date +%s) + 3)) > {ends}
        [ $1 = daily ] && exec echo '{{"daily": []}}'
        echo '{{"blocks": [{{"isActive": true, "costUSD": 9,
            "endTime": "'$(date -u -d @$(cat {ends}) +%FT%TZ)'"}}]}}'""")
    project.configure(roles=ALONE, agents={"paid": {"command": project.agent, "billing": "paid"}},
                      budget={"ccusage": ccusage})
    project.cli("run", project.brief("late", "date +%s > started"))

    assert int(project.git("show", "main:started")) >= int(ends.read_text())
    assert "budget_window" in [event["transition"]["wait"] for event in project.events("task")]
    assert costs(project) == [("late", 5)]


def test_declared_waiting_runs_down_no_timer_and_a_stopped_run_pays_what_it_used(project):
    project.env["ANTHROPIC_API_KEY"] = "dummy"
    project.configure(
        roles={"work": "hasty", "review": "cli", "board": "none"}, attempts=1,
        resources={"rig": {"busy_when": f"test ! -e {project.shared}/free"}},
        checks={"tests": {"run": f"mkdir {project.shared}/1 || mkdir {project.shared}/2 || "
                                 "exec sh check.sh; exit 75"}},
        agents={"hasty": {"command": project.agent, "timeout": "3s", "lanes": 2},
                "cli": preset(project, timeout="3s", steps=1, lanes=2)})
    call = say(type="assistant", message={
        "id": "one", "usage": {"input_tokens": 20000},
        "content": [{"type": "tool_use", "name": "Bash", "input": {"command": "./queued"}}]})
    not_yet = say(type="user", message={
        "content": [{"type": "tool_result", "is_error": True, "content": "Exit code 75"}]})
    polls = f"while :; do\n{call}{not_yet}touch {project.shared}/polls.reached; sleep 0.5; done"
    later = f"mkdir {project.shared}/called && exit 75; touch later"
    project.cli("up")
    project.cli("add", project.brief("holds", "nightshift-hold rig touch held"),
                project.brief("polls", polls, agent="cli"), project.brief("later", later))
    project.wait_reached("polls")
    wait_for(lambda: "status 75" in project.tasks()["later"]["reason"], "its wait")
    assert project.tasks()["later"]["attempts"] == 0
    project.cli("pause")
    wait_for(lambda: all(project.tasks()[id]["waiting_for"] for id in ("holds", "polls")))
    assert "waiting for rig" in project.cli("status").stdout
    time.sleep(3.5)  # Past both timeouts.
    assert [project.tasks()[id]["state"] for id in ("holds", "polls")] == ["working"] * 2

    (project.shared / "free").touch()
    project.wait_state("holds", "reviewing")
    assert "failed" not in " ".join(event["message"] for event in project.events("gate.run"))
    project.cli("down")
    assert project.tasks()["polls"]["attempts"] == 0
    assert dict(costs(project))["polls"] == pytest.approx(0.02, abs=0.005)
