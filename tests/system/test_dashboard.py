"""The dashboard, through Chromium and through plain HTTP."""

import http.client
import json
import os
import signal
import socket
from urllib.parse import urlsplit

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from browser import DESKTOP, PHONE, chromium, emulate, overflows, press, sees
from harness import wait_for

QUESTION = "Which greeting? <img src=x onerror=document.title=1> " + "long" * 40
ASKS_THEN_WORKS = f"""
    echo "thinking <b>hard</b>"
    if grep -q "Use bonjour" "$NIGHTSHIFT_BATON"; then echo bonjour > greeting.txt
    else result '{json.dumps({"question": QUESTION, "cost_usd": 0.25})}'; fi
"""
PASSES = """result '{"verdict": "pass", "reason": "The brief is met."}'"""


def fetch(link, path="", body=None, **headers):
    """(status, text) for a path under the link, or under the root if it starts with a slash."""
    url = urlsplit(link)
    connection = http.client.HTTPConnection(url.hostname, url.port, timeout=60)
    try:
        connection.request("GET" if body is None else "POST",
                           path if path.startswith("/") else url.path + path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


@pytest.mark.slow
def test_a_question_is_answered_on_the_page_and_the_task_goes_on_to_land(project):
    project.configure(review=True, attempts=1, protect=["guarded.txt"], checks={
        "tests": f"if [ -e slow.txt ]; then {project.barrier('gate')}; fi; sh check.sh"})
    project.cli("up")
    link = project.cli("web").stdout.strip()
    with chromium() as page:
        emulate(page, DESKTOP)
        page.get(link)
        sees(page, "#night", "No tasks")

        # This one has work to show only if its agent can read the link.
        empty = project.brief("empty", f"cp {project.state}/web.link . || true")
        project.cli("add", project.brief("greet", ASKS_THEN_WORKS, review=PASSES),
                    project.brief("guarded"), empty,
                    project.brief("slow", f"echo Busy; {project.barrier('slow')}; touch slow.txt"))
        sees(page, "#needs", QUESTION)
        sees(page, "#lanes .doing", "Busy")

        # What is being typed survives the news that arrives meanwhile.
        page.find_element(By.CSS_SELECTOR, "[aria-label='Your answer for greet']").send_keys("Use")
        project.release("slow")
        sees(page, "#gate", "in the batch")
        project.release("gate")
        sees(page, "#landed", "slow")
        sees(page, "#needs-card h2", "3")
        assert page.title == "(3) Nightshift"
        page.switch_to.active_element.send_keys(" bonjour", Keys.TAB, Keys.ENTER)
        sees(page, "#landed", "greet")
        assert project.git("show", "main:greeting.txt") == "bonjour"

        unseen = json.dumps({"verb": "approve", "task": "guarded", "shown": "0" * 64})
        assert fetch(link, "command", unseen)[0] == 409
        press(page, "Approve guarded")
        sees(page, "#landed", "guarded")
        press(page, "Retry empty")
        sees(page, "#needs", "2 attempts failed")
        press(page, "Cancel empty")
        page.switch_to.alert.accept()
        sees(page, "#night", "1\ncancelled")
        assert project.landed() == ["slow", "greet", "guarded"]
        sees(page, "#spend", "$0.25")

        (project.repo / "nightshift.yml").write_text("atempts: 1\n")
        sees(page, "#needs", "atempts")
        page.find_element(By.ID, "pause").click()
        sees(page, "#phase", "Paused")

        page.find_element(By.LINK_TEXT, "greet").send_keys(Keys.ENTER)
        for part in ("Do greet", "The brief is met.", "+bonjour", "Use bonjour", QUESTION):
            sees(page, "#task", part)
        sees(page, ".log", "thinking <b>hard</b>")
        assert not page.find_elements(By.CSS_SELECTOR, "img, .log b")

        project.git("revert", "--no-edit", "-m1", "main^")
        page.refresh()
        sees(page, "#task .pill", "reverted")

        backgrounds = set()
        for url, scheme in [(page.current_url, "light"), (link, "dark"), (link + "report", "dark")]:
            emulate(page, PHONE, scheme)
            page.get(url)
            sees(page, "body", "greet")
            assert not overflows(page)
            backgrounds.add(page.find_element(By.TAG_NAME, "body").value_of_css_property(
                "background-color"))
            loaded = page.execute_script("return performance.getEntriesByType('resource')")
            assert all(entry["name"].startswith(link) for entry in loaded)
        assert len(backgrounds) == 2
        assert page.find_elements(By.CSS_SELECTOR, ".timeline .track i.is-work")
        assert page.get_log("browser") == []


def test_only_the_whole_link_opens_the_dashboard_and_only_until_a_new_one_is_made(project):
    project.cli("add", project.brief("idle"))
    link = project.json("web")["url"]
    cancel = json.dumps({"verb": "cancel", "task": "idle"})

    assert urlsplit(link).hostname == "127.0.0.1"
    assert (project.state / "web.link").stat().st_mode & 0o077 == 0
    for path in ("", "app.js", "events", "report", "task?id=idle", "log?id=idle", "diff?id=idle"):
        assert fetch(link, f"/{path}")[0] == fetch(link, f"/{'0' * 32}/{path}")[0] == 403
    assert fetch(link, "/command", cancel)[0] == 403
    assert fetch(link, "command", cancel, Host="other.example")[0] == 403
    assert fetch(link, "command", cancel, Origin="http://other.example")[0] == 403
    for body, status in [("{", 400), ('{"verb": "configure"}', 400),
                         (" " * (1 << 20) + cancel, 413),
                         ('{"verb": "cancel", "task": "other"}', 404),
                         ('{"verb": "answer", "task": "idle"}', 400),
                         ('{"verb": "retry", "task": "idle"}', 409)]:
        assert fetch(link, "command", body)[0] == status
    assert project.tasks()["idle"]["state"] in ("waiting", "queued")

    # A crash keeps the link, so that open pages carry on; and it works with no night on.
    pid = project.pid("web")
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: project.pid("web") != pid and "serving" in project.cli(
        "logs", "web").stdout.partition("serving")[2], "the dashboard to come back")
    assert project.json("web")["url"] == link
    assert fetch(link, "command", cancel)[0] == 200
    assert project.tasks()["idle"]["state"] == "cancelled"

    url = urlsplit(link)
    stream = http.client.HTTPConnection(url.hostname, url.port, timeout=60)
    stream.request("GET", url.path + "events")
    assert b"event: night\n" in iter(stream.getresponse().readline, b"")
    project.cli("down")
    stream.close()

    # The bookmark works again, unless something else has its port.
    with socket.create_server((url.hostname, url.port)):
        assert "--new-link" in project.cli("web", status=1).stderr
    wait_for(lambda: project.cli("web", status=None).stdout.strip() == link, "the same link")
    new = project.json("web", "--new-link")["url"]
    assert (fetch(new, url.path)[0], fetch(new)[0]) == (403, 200)
    assert url.path not in fetch(new, "/open")[1] + fetch(new, "/open.js")[1]


def test_a_port_that_is_taken_is_named(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        project.env["NIGHTSHIFT_WEB_LISTEN"] = address
        done = project.cli("web", status=1)
        assert f"cannot listen on {address}: Address already in use" in done.stderr
    wait_for(lambda: address in project.cli("web", status=None).stdout, "it to take the port")
