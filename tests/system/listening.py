"""The user's end of notifications: a command that keeps them, and a web server on loopback."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import PATIENCE, wait_for


class Phone:
    """`channel` is an entry for `notify`."""

    def __init__(self, project):
        self.path = project.folder / "notifications.jsonl"
        self.path.touch()
        self.channel = {"command": f"cat >> {self.path}"}

    def heard(self, rule, subject=None):
        news = map(json.loads, self.path.read_text().split("\n")[:-1])
        return [n for n in news if n["rule"] == rule and subject in (None, n["subject"])]

    def wait(self, rule, subject=None, timeout=PATIENCE):
        return wait_for(lambda: self.heard(rule, subject), f"news of {rule} {subject}", timeout)[0]


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status, reply = self.server.status, self.server.reply.encode()
        if status == 200:
            self.server.requests.append((self.path, self.headers, body))
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def web_server(status=200, reply=""):
    """Answers everything with its `status`, and keeps the `requests` that it took."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.status, server.reply, server.requests = status, reply, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def open_alert(project, rule, subject=None):
    return wait_for(lambda: [a for a in project.alerts(rule) if subject in (None, a["subject"])],
                    f"the alert {rule}")[0]


def alert_story(project, rule=None):
    """Every opening and clearing so far, as ("open" or "clear", subject)."""
    return [(event["kind"].removeprefix("alert."), event["subject"]) for event in project.events()
            if event["kind"] in ("alert.open", "alert.clear")
            and rule in (None, event["alert"]["rule"])]
