"""A pause of the whole machine costs nothing."""

import contextlib
import json
import os
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from harness import PATIENCE, wait_for
from listening import alert_story

PAUSE_S = 16  # Longer than a job waits for its service's tick.
LIMIT = "15s"


def stop_tree(pid):
    """Stops a process and its descendants, sandboxes included. Returns their pids."""
    stopped = []
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGSTOP)
        stopped.append(pid)
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                stopped += stop_tree(int(child))
    return stopped


class SlowReviewer(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls += 1
        self.server.may_answer.wait(PATIENCE)
        verdict = '{"verdict": "pass", "reason": "fine"}'
        self.do_GET(json.dumps({"choices": [{"message": {"content": verdict}}]}))

    def do_GET(self, body="{}"):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture
def reviewer():
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowReviewer) as server:
        server.calls, server.may_answer = 0, threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.mark.slow
def test_a_pause_longer_than_every_limit_ends_no_run_and_charges_nothing(project, reviewer):
    check = f"[ ! -e checked.txt ] || {{ {project.barrier('check')}; }}"
    project.configure(
        agents={"script": {"command": project.agent, "lanes": 2, "billing": "paid",
                           "timeout": LIMIT, "idle": LIMIT},
                "local": {"url": f"http://127.0.0.1:{reviewer.server_port}", "model": "m",
                          "timeout": LIMIT}},
        roles={"work": "script", "review": "local", "board": "none"},
        checks={"tests": {"run": check, "timeout": LIMIT}},
        resources={"gpu": {"deadline": LIMIT}}, heartbeat={"interval": "1s"})
    paid = """result '{"cost_usd": 0.25}'"""
    hold = f"nightshift-hold gpu sh -c '{project.barrier('work')}' && touch working.txt; {paid}"
    night = project.start("run", project.brief("reviewed", f"touch reviewed.txt; {paid}"))
    wait_for(lambda: reviewer.calls, "the review")
    project.cli("add", project.brief("checked", f"touch checked.txt; {paid}"),
                project.brief("working", hold))
    project.wait_reached("check")
    project.wait_reached("work")

    stopped = stop_tree(night.pid)
    time.sleep(PAUSE_S)
    for pid in reversed(stopped):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)
    time.sleep(1.5)  # The runs go on past the next look at each of their limits.
    project.release("check")
    project.release("work")
    reviewer.may_answer.set()

    assert night.wait(PATIENCE) == 0
    assert sorted(project.landed()) == ["checked", "reviewed", "working"]
    assert reviewer.calls == 3 and len(project.events("run.end")) == 6
    assert project.json("report")["spend_usd"] == 0.75
    assert "timed out" not in project.logs() and "died" not in project.logs()
    assert alert_story(project) == [] and project.events("service.lost") == []
