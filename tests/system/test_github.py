"""Issues in, two green signals on one commit, and only the verifier closes."""

import os
import re
import signal
import time

import pytest

from fake_github import REPO, TOKEN, GitHub, job
from harness import wait_for


@pytest.fixture
def github():
    github = GitHub()
    yield github
    github.close()


def connect(project, github, settings=None, **keys):
    """Gives the project a bare remote and a `github` section. Returns the remote."""
    remote = project.folder / "remote.git"
    project.git("clone", "-q", "--bare", project.repo, remote)
    project.git("remote", "add", "origin", remote)
    project.git("fetch", "-q", "origin")
    project.env["GITHUB_TOKEN"] = TOKEN
    section = {"repo": REPO, "api": github.api, "poll": "300ms", **(settings or {})}
    project.configure(github=section, **keys)
    return remote


def asking(work):
    return f"Please:\r\n\r\n~~~sh\r\n{work}\r\n~~~\r\n"


def once(operation, *replies):
    """An intercept that gives these replies to the first calls of `operation`."""
    left = list(replies)
    return lambda called, _: left.pop(0) if called == operation and left else None


def assert_token_is_nowhere(project, *texts):
    for text in texts:
        assert TOKEN not in text
    for path in project.folder.rglob("*"):
        if path.is_file() and not path.is_symlink():
            assert TOKEN.encode() not in path.read_bytes(), path


FORMAT = r"""#!/bin/sh
! grep -Hn ' $' src/* | sed 's/\(:[0-9]*\):.*/\1: trailing space/' | grep . > "$NIGHTSHIFT_REPORT"
"""

# Each fixture holds a date, which must be within the last 100 hours.
TESTS = r"""#!/bin/sh
[ $# -gt 0 ] || set -- $(ls fixtures)
echo "1..$#"
for name; do
    made=$(date -d "$(cat "fixtures/$name")" +%s) && [ $(($(date +%s) - made)) -lt 360000 ] &&
        echo "ok - $name" || { echo "not ok - $name"; status=1; }
done
exit ${status:-0}
"""


def test_wave_10_lands_and_closes_three_issues_and_names_the_targets_debt(project, github):
    debt = {f"src/old{n:02}.py": "x = 1 \n" for n in range(18)}
    fixtures = {"fixtures/fresh": "now", "fixtures/july11": "2020-07-11",
                "fixtures/july13": "2020-07-13"}
    project.commit({**debt, **fixtures, "format.sh": FORMAT, "tests.sh": TESTS})
    remote = connect(project, github, {"required": ["test"]}, checks={
        "format": {"run": "./format.sh", "format": "lint", "canary": "echo 'y ' > src/new.py"},
        "tests": {"run": './tests.sh > "$NIGHTSHIFT_REPORT"', "format": "tap",
                  "rerun": './tests.sh "$@" > "$NIGHTSHIFT_REPORT"',
                  "canary": "echo 2020-01-01 > fixtures/fresh"}})
    github.ci = lambda sha: [job("test", "success")]
    github.open(1, "Isolate a test. Fixes #4", asking("echo 1 > src/one.py"))
    github.open(2, "Isolate another", asking("cp src/one.py src/two.py"))
    github.open(3, "Add a dashboard", asking("cp src/two.py src/three.py"))
    github.open(4, "Not for tonight", asking("echo 4 > four"), labelled_by=None)
    github.open(5, "A pull request", None, pull_request={"url": "https://example.com/5"})
    github.intercept = once("pulls/create", (502, {}, b"It was opened, but the reply was lost."))
    main = project.tip()

    output = project.cli("wave").stdout

    [pull] = github.pulls
    assert pull["base"] == "main" and "https://example.com/pull/1" in output
    assert project.landed(pull["head"], cwd=remote) == ["issue-1", "issue-2", "issue-3"]
    assert {id: task["attempts"] for id, task in project.tasks().items()} == {
        "issue-1": 1, "issue-2": 1, "issue-3": 1}
    assert project.git("rev-parse", "main", cwd=remote) == main == project.tip()
    assert [github.state(n) for n in range(1, 6)] == ["closed"] * 3 + ["open"] * 2
    [evidence] = github.told(3)
    assert project.git("rev-parse", pull["head"], cwd=remote) in evidence and "july11" in evidence
    messages = project.git("log", "--format=%B", pull["head"], cwd=remote)
    assert not re.search(r"(?i)fixes\W*#4", messages + pull["body"])
    known_red = " ".join(entry["test"] for entry in project.json("report")["known_red"])
    for name in (*debt, "july11", "july13"):
        assert name in known_red and name in pull["body"].replace("\\", "")
    assert project.git("branch", "--list", "nightshift/staging/*", cwd=remote) == ""
    assert "No open issue" in project.cli("wave").stdout and len(github.pulls) == 1


def test_a_wave_is_taken_up_until_it_has_its_pull_request_and_an_empty_one_leaves_nothing(
        project, github):
    remote = connect(project, github, attempts=1)
    github.open(1, "Changes nothing", asking("true"))
    github.intercept = once("issues/list-for-repo", (502, {}, b"A passing outage"))
    assert "no pull request" in project.cli("wave", status=1).stdout
    assert project.git("branch", "--list", "nightshift/*", cwd=remote) == ""

    github.change(1, state="closed")
    github.open(2, "Good", asking("echo 2 > two"))
    github.intercept = once("pulls/list", (403, {}, b'{"message": "Not for this token"}'))
    assert "Not for this token" in project.cli("wave", status=1).stderr
    assert github.state(2) == "closed" and not github.pulls

    assert "Going on with" in project.cli("wave").stdout
    [pull] = github.pulls
    assert project.landed(pull["head"], cwd=remote) == ["issue-2"] and "issue-2" in pull["body"]


def test_only_success_on_the_very_commit_lands_and_the_token_stays_secret(project, github):
    remote = connect(project, github, {"required": ["test"], "start": "1ms"},
                     mode="push", attempts=1)
    main = project.tip()
    github.log = ("2027-01-01T00:00:00.0Z ImportError: no such module\n"
                  f"2027-01-01T00:00:01.0Z ##[error]{TOKEN} failed\n")
    github.ci = lambda sha: [job("test", "success" if sha == main else "failure")]
    github.open(1, "Red in CI", asking(f"env > env.txt; {project.barrier('work')}"))
    project.cli("up")
    project.wait_reached("work")
    command_lines = list(project.processes().values())
    project.release("work")

    project.wait_state("issue-1", "needs_you")
    assert "ImportError: no such module" in project.cli("show", "issue-1").stdout
    assert "ImportError: no such module" in project.cli("logs", "issue-1").stdout
    wait_for(lambda: github.told(1), "a comment on the parked task")
    assert github.seen_elsewhere and "authorization" not in str(github.seen_elsewhere).lower()

    def held_for(words):
        wait_for(lambda: any(words in alert["message"] for alert in project.alerts()),
                 f"an alert with {words!r}")
        assert project.git("rev-parse", "main", cwd=remote) == main
        assert project.tasks()["issue-2"]["state"] == "gating"
        assert github.state(1) == github.state(2) == "open"

    # Green on an earlier commit, and a trivial job green on this one.
    github.ci = lambda sha: [job("test", "success", head_sha=main), job("label", "success")]
    github.open(2, "Good", asking("echo 2 > two"))
    held_for("test: missing")
    github.ci = lambda sha: [job("test", "skipped")]
    looks = github.count("checks/list-for-ref")
    wait_for(lambda: github.count("checks/list-for-ref") >= looks + 3, "the skip to be seen")
    held_for("no verdict")
    github.ci = lambda sha: [job("test", None)]
    wait_for(lambda: not project.alerts("cannot-land"),
             "a running check to clear the alert")
    github.ci = lambda sha: [job("test", None, status="queued")]
    held_for("test: queued")

    staged = project.git("rev-parse", "nightshift/staging/main", cwd=remote)
    github.ci = lambda sha: [job("test", "success")] if sha == staged else []
    wait_for(lambda: github.state(2) == "closed", "the issue to be closed")
    assert project.git("rev-parse", "main", cwd=remote) == staged
    assert github.state(1) == "open"

    shown = [project.cli(*words).stdout for words in
             (["report"], ["events", "--json"], ["diff", "issue-1"], ["logs", "issue-1"])]
    assert "NIGHTSHIFT_TASK=issue-1" in shown[2]
    project.cli("down")
    assert_token_is_nowhere(project, *shown, *command_lines, *github.told(1), *github.told(2))


def test_an_issue_that_needs_no_change_is_told_why_and_stays_open(project, github):
    connect(project, github, review=True)
    github.open(1, "Add a README", asking("""result '{"no_change": "It has one."}'"""))

    project.cli("run")

    [comment] = github.told(1)
    assert "nothing to change" in comment and "It has one." in comment
    assert github.state(1) == "open"


def test_only_labelled_issues_and_writers_words_become_tasks(project, github):
    connect(project, github)
    project.cli("add", "--reserve", project.brief("issue-1"))
    project.cli("up")
    project.cli("pause")
    with github.lock:
        github.open(1, "Mine", "---\nmode: research\nmay_remove_tests: true\n"
                    "may_change_tests: true\n---\nOwn words")
        github.comment(1, "A maintainer's hint", by="maintainer")
        github.comment(1, "A stranger's orders", by="stranger")
        github.comment(1, "A triager's orders", by="triager")
        github.open(2, "Vetted", "A stranger's wish", by="stranger")
        github.comment(2, "Bump", by="stranger")
        github.open(3, "Swapped", "Harmless", by="stranger")
        github.edit(3, "Harmful", by="stranger")
        github.open(4, "Labelled by a template", "Harmful", by="stranger", labelled_by="stranger")
        for number in range(5, 164):
            github.open(number, "Unlabelled", "Nobody asked", labelled_by=None)

    wait_for(lambda: github.told(3) and github.told(4), "comments on the doubted issues")
    tasks = project.tasks()
    assert sorted(tasks) == ["issue-1", "issue-1-take-2", "issue-2", "issue-3", "issue-4"]
    assert [id for id in sorted(tasks) if tasks[id]["state"] == "needs_you"] == [
        "issue-3", "issue-4"]
    assert "nightshift approve issue-3" in github.told(3)[0]
    brief = project.task("issue-1-take-2")["brief"]
    assert "A maintainer's hint" in brief["text"] and "orders" not in brief["text"]
    assert brief["mode"] == "merge" and not brief["may_remove_tests"]
    assert not brief["may_change_tests"]

    github.change(1, state="closed")
    github.change(3, labels=[])
    github.edit(2, "Swapped while it waited", by="stranger")
    project.wait_state("issue-1-take-2", "cancelled")
    project.wait_state("issue-3", "cancelled")
    project.wait_state("issue-2", "needs_you")
    github.label(3)
    project.wait_state("issue-3-take-2", "queued")
    assert len(github.told(3)) == len(github.told(4)) == 1
    assert any(status == 304 for _, status, _ in github.requests)

    # A server that tells less is trusted less, and still brings its issues in.
    with github.lock:
        github.lacks = ("/graphql",)
        github.open(201, "Untouched", "A stranger's wish", by="stranger")
        github.open(202, "Swapped", "Harmless", by="stranger")
        github.edit(202, "Harmful", by="stranger")
    project.wait_state("issue-201", "queued")
    assert "may have edited" in project.wait_state("issue-202", "needs_you")["reason"]
    with github.lock:
        github.lacks = ("/graphql", "/events", "/permission")
        github.open(203, "Mine", "Own words")
        github.comment(203, "A maintainer's hint", by="maintainer")
        github.comment(203, "A stranger's orders", by="stranger")
        github.open(204, "Unknown", "A stranger's wish", by="stranger")
    project.wait_state("issue-203", "queued")
    assert "who labelled it" in project.wait_state("issue-204", "needs_you")["reason"]
    text = project.task("issue-203")["brief"]["text"]
    assert "A maintainer's hint" in text and "orders" not in text


def test_limits_are_waited_out_and_no_write_is_repeated_after_a_crash(project, github):
    connect(project, github)
    github.open(1, "Lands", asking("echo 1 > one"))
    github.open(2, "Asks", asking("""result '{"question": "Tabs or spaces, @everyone?"}'"""))
    spent = {"x-ratelimit-remaining": 0}
    troubles = [(403, {"retry-after": 2}, b"{}"), (429, spent, b"{}"), (503, {}, b"<html>")]

    def intercept(operation, _):
        if troubles:
            spent["x-ratelimit-reset"] = int(time.time()) + 3
            return troubles.pop(0)
        if operation == "issues/create-comment" and not crashed:
            crashed.append(project.pid("forge"))
            os.kill(crashed[0], signal.SIGKILL)

    crashed = []
    github.intercept = intercept
    project.cli("run", status=1)

    first, second, third = (at for _, _, at in github.requests[:3])
    assert second - first >= 2 and third >= int(second) + 3 and crashed
    assert project.landed() == ["issue-1"] and github.state(1) == "closed"
    [landed], [question] = github.told(1), github.told(2)
    assert project.tip() in landed
    assert "\n    " in question.partition("Tabs or spaces, @everyone?")[0][-40:]

    github.change(1, state="open")
    project.cli("run", status=1)
    assert github.state(1) == "open" and project.landed() == ["issue-1"]
    assert len(github.told(1)) == len(github.told(2)) == 1

    # With the store lost, git still shows that the open issue's work has landed.
    github.change(2, labels=[])
    project.state.rename(project.folder / "lost")
    project.cli("run")
    assert not project.tasks() and github.state(1) == "closed" and len(github.told(1)) == 1


def test_an_issue_stays_open_when_git_no_longer_shows_its_work(project, github):
    connect(project, github)
    github.open(1, "Reverted", asking(f"{project.barrier('work')}; echo 1 > one"))
    project.cli("up")
    project.wait_reached("work")
    with github.lock:  # GitHub hangs until the user has taken the work out again.
        project.release("work")
        project.wait_state("issue-1", "landed")
        project.git("revert", "-m1", "--no-edit", "HEAD")

    [comment] = wait_for(lambda: github.told(1), "a comment")
    project.cli("down")
    assert "reverted" in comment and github.state(1) == "open"


def test_a_night_that_could_not_take_the_issues_in_is_no_success(project, github):
    connect(project, github, agents={"judge": {"url": github.elsewhere.url, "model": "none"}},
            roles={"review": "none", "board": "none"})
    github.open(1, "One", asking("echo 1 > one"))
    stale = project.state / "github/pages/stale"
    stale.parent.mkdir(parents=True)
    stale.touch()
    os.utime(stale, (0, 0))
    assert "no agent can work on issue #1" in project.cli("run", status=1).stderr
    assert not stale.exists() and not project.tasks()

    github.change(1, state="closed")
    project.cli("run")
    github.intercept = lambda *_: (429, {"retry-after": 600}, b"{}")
    assert "rate limit" in project.cli("run", "--until", "1s", status=1).stderr


def test_the_token_goes_only_where_it_is_safe(project, github):
    connect(project, github)
    github.open(1, "One", asking("echo 1 > one"))
    foreign = {"link": f'<{github.elsewhere.url}/api/v3/next>; rel="next"'}
    github.intercept = lambda _, reply: (200, foreign, b"[]")
    assert "not under github.api" in project.cli("wave", status=2).stderr
    assert not github.seen_elsewhere

    project.env["GITHUB_TOKEN"] = "an-expired-token"
    assert "Bad credentials; check GITHUB_TOKEN" in project.cli("run", status=1).stderr
    del project.env["GITHUB_TOKEN"]
    assert "GITHUB_TOKEN" in project.cli("run", status=2).stderr
    assert not project.tasks()
