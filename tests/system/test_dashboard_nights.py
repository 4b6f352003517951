"""The page across nights, and what it says when work is not moving."""

import os
import re
import signal
import time

import pytest
from selenium.webdriver.support.select import Select

from browser import find, press, sees, text_of, tunnel_to
from harness import wait_for
from test_board_turns import PARTIAL, with_board
from test_lanes_limits import preset, say


def costs(usd):
    return f"""result '{{"cost_usd": {usd}}}'; echo "$NIGHTSHIFT_TASK" > "$NIGHTSHIFT_TASK.txt" """


def results(page):
    return page.execute_script(
        "return [...document.querySelectorAll('#landed a.name')].map((a) => a.innerText)")


def says_everywhere(project, page, label, *parts):
    """The page, `status` and the report have the same state, in the same words."""
    sees(page, "#phase", label)
    for part in parts:
        sees(page, "#state", part.replace("`", ""))
    for verb in ("status", "report"):
        said = project.cli(verb).stdout
        assert [part for part in (f"{label}. ", *parts) if part not in said] == []


@pytest.mark.slow
def test_one_link_serves_every_night_and_each_can_be_picked(project, page):
    project.configure(lanes=1, review=True, agents={"coder": {"command": project.agent},
                                                    "script": {"command": project.agent}},
                      roles={"work": "coder", "review": "script", "board": "none"})
    link = project.json("web")["url"]
    page.get(link)
    sees(page, "#welcome", "nightshift run")
    server = project.pid("web")

    review = """result '{"verdict": "pass", "cost_usd": 0.0243}'"""
    project.cli("run", project.brief("first", costs('"0.0317"'), review=review))
    sees(page, "#night", "1 of 1 task landed, for $0.06")
    sees(page, "#phase", "Stopped")
    rows = re.findall(r"(?m)^ *(coder|script|All) +\d.*(\$\S+)$", project.cli("report").stdout)
    assert re.findall(r"(coder|script|All)\n.*(\$\S+)", text_of(page, "#spend")) == rows
    assert [usd for _, usd in rows] == ["$0.03", "$0.03", "$0.06"]

    # What the user does afterwards is noticed, with no night on.
    sees(page, "#gate", "main was green")
    project.commit({"broken.txt": "x"})
    sees(page, "#gate", "main has changed since it was last checked")
    project.configure(lanes=1, budget={"stop_usd": 77})
    sees(page, "#spend", "of $77.00")

    risky = project.brief("risky", r"printf 'def tax(net):\n    return net * 2\n' > tax.py")
    project.cli("run", project.brief("zeta"), project.brief("alpha"), risky)
    project.cli("run")
    page.refresh()
    wait_for(lambda: results(page) == ["risky", "zeta", "alpha"], "the least known, then git's")
    assert re.search(r"zeta Do zeta\n.* repo · \d\d:\d\d", text_of(page, "#landed"))
    assert project.pid("web") == server and project.json("web")["url"] == link

    press(page, "Start the review")
    for id in ("risky", "zeta"):
        sees(page, "#task h1", f"Do {id}")
        press(page, "Seen, next →")
    sees(page, "#task h1", "Do alpha")
    page.get(link)
    sees(page, "#review", "2 of 3 seen")

    Select(find(page, "#nights")).select_by_index(1)
    wait_for(lambda: results(page) == ["first"], "the night before")
    press(page, "Report")
    sees(page, "h1", "1 of 1 task landed")
    press(page, "Every run, by name")
    sees(page, ".runs", "first")
    press(page, "Spend by agent")
    assert page.execute_script("return document.querySelector(':target').id") == "spend-by-agent"
    press(page, "← Dashboard")
    sees(page, "#night", "3 of 3 tasks landed")

    assert [[row["task"] for row in project.json("report", *words)["landed"]] for words in (
        [], ["--night", 1], ["--night", 2])] == [["risky", "zeta", "alpha"]] * 2 + [["first"]]
    assert "from 1 to 2" in project.cli("report", "--night", 3, status=2).stderr
    assert re.search(r"first\n.*\d+ \w{3} \d\d:\d\d", project.cli("report", "--since", "1h").stdout)


@pytest.mark.slow
def test_the_page_tells_working_from_stalled_cut_off_and_out_of_touch(project, page):
    project.configure(lanes=1)
    night = project.start("run", project.brief("busy", project.barrier("busy")),
                          *(project.brief(f"later-{n}") for n in range(22)))
    project.wait_reached("busy")
    with tunnel_to(project.json("web")["url"]) as tunnel:
        page.get(tunnel.link)
        says_everywhere(project, page, "Working", "1 agent at work")
        assert find(page, "#next .more a").text == "and 2 more"

        # Frozen with their supervisor, the services are not replaced.
        frozen = [night.pid, project.pid("agent"), project.pid("gate")]
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        tunnel.state = "hung"
        sees(page, "#phase", "Out of touch")
        sees(page, "#trouble", "hangs")
        assert "at work" not in text_of(page, "#state")
        timer = find(page, "#lanes .age").text
        tunnel.state = "dropped"
        sees(page, "#trouble", "does not answer")
        assert find(page, "#lanes .age").text == timer
        tunnel.state = "open"
        says_everywhere(project, page, "Stalled", "The agent service does not answer")

        night.kill()
        says_everywhere(project, page, "Stopped", "The night was cut off",
                        "`nightshift run` carries on with 23 unfinished tasks")
        sees(page, "#next", "busy Do busy\nwas cut off")
        assert project.json("report")["ended_because"] == "it was cut off"


@pytest.mark.slow
def test_a_wait_says_why_until_when_and_what_ends_it(project, page):
    project.env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"
    keys = {"agents": {"script": {"command": project.agent}, "cli": preset(project)},
            "roles": {"work": ["script", "cli"], "review": "none", "board": "none"},
            "budget": {"stop_usd": 6, "run_usd": 5}}
    project.configure(**keys)
    project.cli("up")
    page.get(project.json("web")["url"])
    says_everywhere(project, page, "Waiting", "There is nothing to do")

    limited = say(type="rate_limit_event", rate_limit_info={
        "status": "rejected", "resetsAt": int(time.time()) + 3600})
    limited += say(type="result", is_error=True, result="You have had enough for now") + "exit 1"
    project.cli("add", project.brief("limited", limited, agent="cli"))
    says_everywhere(project, page, "Waiting", "It lasts until", "when the limit resets")
    project.cli("cancel", "limited")

    # A figure that is no number is charged as an estimate, and is called one.
    project.cli("add", project.brief("dear", costs(2), agent="script"))
    project.wait_state("dear", "landed")
    project.cli("add", project.brief("next", costs('"a lot"'), agent="script"))
    says_everywhere(project, page, "Waiting", "(stop_usd)", "It lasts until", "Raising `stop_usd`")
    sees(page, "#needs-card .count", "1 alert")
    assert 23 < (project.status()["phase"]["until_at"] - project.task("dear")["moved_at"]) / 3.6e6

    project.commit({"target.bad": ""})
    project.configure(**{**keys, "budget": {"run_usd": 5}})
    says_everywhere(project, page, "Waiting", "red", "A fix on the target")
    project.commit({"target.bad": None})
    sees(page, "#night", "for an estimated $7.00")
    assert "$5.00 of it is an estimate" in text_of(page, "#spend")


def test_a_cancelled_runs_charge_is_called_an_estimate(project, page):
    project.configure(agents={"script": {"command": project.agent, "billing": "paid"}},
                      budget={"run_usd": 5})
    project.cli("up")
    project.cli("add", project.brief("dropped", project.barrier("dropped")))
    project.wait_reached("dropped")
    project.cli("cancel", "dropped")
    page.get(project.json("web")["url"])

    sees(page, "#spend", "$5.00 of it is an estimate")
    assert "an estimated $5.00" in text_of(page, "#night")
    assert "An estimated $5.00" in project.cli("report").stdout


def test_a_brief_that_the_board_proposes_is_shown_as_written(project, page):
    unseen = "[note]: x (Markdown draws none of this line)"
    with_board(project, f'decide(items[0], "rebrief", brief="# Part\\n\\n{unseen}")',
               board={"mode": "attended"})
    project.cli("run", project.brief("whole", review=PARTIAL % ("too wide", "false")), status=1)
    page.get(project.json("web")["url"] + "#task/whole")

    find(page, "[aria-label='Approve whole']")
    assert f"# Part\n\n{unseen}" in text_of(page, "#task .grounds")
