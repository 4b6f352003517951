"""A GitHub on loopback. Every REST request and reply is checked against GitHub's description.

The description leaves out GraphQL, and the replies that any request can get (304, limits, outages).
"""

import hashlib
import json
import threading
import time
import traceback
import urllib.parse
from http.server import BaseHTTPRequestHandler, HTTPServer

from openapi import Operation

TOKEN = "test-token-0123456789abcdef"
REPO = "acme/app"
PAGE = 2  # GitHub may give fewer than were asked for; this makes most lists paged.
ACCESS = {"maintainer": "write", "bot": "write", "triager": "read", "stranger": "read"}


class Server(HTTPServer):
    """`answer(request)` returns a status, headers and a body."""

    def __init__(self, answer):
        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, headers, body = answer(self)
                self.send_response(status)
                for name, value in {**headers, "content-length": len(body)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = do_PATCH = serve

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()


def association(login):
    return "NONE" if login == "stranger" else "COLLABORATOR"


def job(name, conclusion, **more):
    """A check run of GitHub Actions."""
    status = "completed" if conclusion else "in_progress"
    return {"id": 7, "name": name, "status": status, "conclusion": conclusion,
            "check_suite": {"id": 1}, "app": {"slug": "github-actions"}, **more}


class GitHub:
    """Served under /api/v3, as Enterprise is. `elsewhere` is another origin, which holds the logs.

    `ci(sha)` gives a commit's check runs. `intercept(operation, reply)` may return another reply,
    after the request has taken effect.
    """

    def __init__(self):
        self.issues, self.comments, self.events, self.edits = {}, {}, {}, {}
        self.pulls, self.requests, self.faults, self.seen_elsewhere = [], [], [], []
        self.ci = lambda sha: []
        self.intercept = lambda operation, reply: None
        self.log = ""
        self.lacks = ()  # the ends of paths that it does not serve
        self.seconds = 1_700_000_000
        self.lock = threading.RLock()
        self.server, self.elsewhere = Server(self.answer), Server(self.answer_elsewhere)
        self.api = f"{self.server.url}/api/v3"

    def close(self):
        for server in (self.server, self.elsewhere):
            server.shutdown()
            server.server_close()
        assert not self.faults, self.faults[0]

    # What people do

    def change(self, number, **fields):
        with self.lock:
            self.seconds += 1
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.seconds))
            self.issues[number].update(fields, updated_at=now)
            return now

    def open(self, number, title, body, by="maintainer", labelled_by="maintainer", **more):
        with self.lock:
            self.comments[number], self.events[number] = [], []
            self.issues[number] = {
                "number": number, "title": title, "body": body, "state": "open", "labels": [],
                "user": {"login": by}, "author_association": association(by),
                "html_url": f"https://example.com/{REPO}/issues/{number}"}
            self.change(number, **more)
            if labelled_by:
                self.label(number, labelled_by)

    def label(self, number, by="maintainer"):
        with self.lock:
            at = self.change(number, labels=[{"name": "Nightshift"}])
            self.events[number].append({"event": "labeled", "actor": {"login": by},
                                        "created_at": at, "label": {"name": "Nightshift"}})

    def edit(self, number, body, by):
        with self.lock:
            at = self.change(number, body=body)
            self.edits[number] = {"lastEditedAt": at, "editor": {"login": by}}

    def comment(self, number, body, by):
        with self.lock:
            self.comments[number].append({"body": body, "user": {"login": by},
                                          "author_association": association(by)})
            self.change(number)
            return self.comments[number][-1]

    def told(self, number):
        return [c["body"] for c in self.comments[number] if c["user"]["login"] == "bot"]

    def count(self, operation):
        return sum(called == operation for called, _, _ in self.requests)

    def state(self, number):
        return self.issues[number]["state"]

    # The API

    def list_issues(self, query):
        return [issue for _, issue in sorted(self.issues.items(), reverse=True)
                if issue["state"] == query["state"]
                and query["labels"] in (label["name"].lower() for label in issue["labels"])]

    def operate(self, id, key, query, body):
        """The status and the body; a list is yet to be paged."""
        match id:
            case "issues/list-for-repo":
                return 200, self.list_issues(query)
            case "issues/get":
                return 200, self.issues[int(key)]
            case "issues/update":
                self.change(int(key), **body)
                return 200, self.issues[int(key)]
            case "issues/list-comments":
                return 200, self.comments[int(key)]
            case "issues/create-comment":
                return 201, self.comment(int(key), body["body"], "bot")
            case "issues/list-events":
                return 200, self.events[int(key)]
            case "repos/get-collaborator-permission-level":
                return 200, {"permission": ACCESS[key]}
            case "checks/list-for-ref":
                runs = [{"head_sha": key, **run} for run in self.ci(key)]
                return 200, {"total_count": len(runs), "check_runs": runs}
            case "repos/get-combined-status-for-ref":
                return 200, {"state": "pending", "sha": key, "statuses": []}
            case "actions/list-workflow-runs-for-repo":
                run = {"id": 1, "event": "push", "check_suite_id": 1, **query}
                return 200, {"workflow_runs": [{k: v for k, v in run.items() if k != "per_page"}]}
            case "actions/download-job-logs-for-workflow-run":
                return 302, None
            case "pulls/list":
                return 200, [{"number": number} for number, pull in enumerate(self.pulls, 1)
                             if query["head"] == f"acme:{pull['head']}"]
            case "pulls/create":
                self.pulls.append(body)
            case "pulls/update":
                self.pulls[int(key) - 1].update(body)
        return 201 if id == "pulls/create" else 200, {"html_url": "https://example.com/pull/1"}

    def answer_rest(self, operation, request, query, body):
        operation.check_request(query, body)
        status, value = self.operate(operation.id, "".join(operation.arguments), query, body)
        headers = {"location": f"{self.elsewhere.url}/log"} if status == 302 else {}
        if isinstance(value, list):
            page = int(query.get("page", 1))
            if len(value) > page * PAGE:
                rest = urllib.parse.urlencode({**query, "page": page + 1})
                url = f"{self.server.url}{request.path.partition('?')[0]}?{rest}"
                headers["link"] = f'<{url}>; rel="next"'
            value = value[(page - 1) * PAGE:page * PAGE]
        if request.command == "GET" and status == 200:
            headers["etag"] = f'"{hashlib.sha1(repr((value, headers)).encode()).hexdigest()}"'
            if request.headers["if-none-match"] == headers["etag"]:
                return 304, {}, b""
        return status, headers, json.dumps(operation.reply(status, value)).encode()

    def answer_checked(self, request):
        url = urllib.parse.urlsplit(request.path)
        body = json.loads(request.body) if request.body else None
        assert request.headers["user-agent"] and request.headers["x-github-api-version"]
        if request.headers["authorization"] != f"Bearer {TOKEN}":
            return 401, {}, b'{"message": "Bad credentials"}'
        if url.path.endswith(self.lacks):
            return 404, {}, b'{"message": "Not Found"}'
        if url.path == "/api/graphql":
            edit = self.edits.get(body["variables"]["number"], {"lastEditedAt": None})
            return 200, {}, json.dumps({"data": {"repository": {"issue": edit}}}).encode()
        assert url.path.startswith(f"/api/v3/repos/{REPO}/")
        operation = Operation(request.command, url.path.removeprefix("/api/v3"))
        reply = self.answer_rest(operation, request, dict(urllib.parse.parse_qsl(url.query)), body)
        reply = self.intercept(operation.id, reply) or reply
        self.requests.append((operation.id, reply[0], time.time()))
        return reply

    def answer(self, request):
        with self.lock:
            try:
                return self.answer_checked(request)
            except Exception:
                self.faults.append(f"{request.path}\n{traceback.format_exc()[-3000:]}")
                return 400, {}, b"{}"

    def answer_elsewhere(self, request):
        self.seen_elsewhere.append(str(request.headers))
        return 200, {}, self.log.encode()
