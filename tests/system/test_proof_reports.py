"""What proof finds reaches the user: in receipts, reports, notifications and on the dashboard."""

import json
import shutil

import pytest

from browser import PHONE, chromium, emulate, overflows, press, sees
from listening import Phone

PROJECT = {
    ".gitignore": "__pycache__\n.pytest_cache\n",
    "prices.py": "def total(a, b):\n    return a + b\n",
    "test_prices.py": ("from prices import total\n\n\n"
                       "def test_total():\n    assert total(1, 1) == 2\n"),
}
CHECKS = {"tests": {"preset": "pytest", "runner": "/usr/bin/python3 -m pytest"}}
EDITS_ITS_TEST = "sed -i 's/a + b/a + b + 1/' prices.py; sed -i 's/== 2/== 3/' test_prices.py"
ADDS_NO_TEST = r"printf 'def tax(net):\n    return net * 2\n' > tax.py"
FINDING = "It fixes #7 <b>badly</b>"
FINDS = "result '%s'" % json.dumps(
    {"verdict": "pass", "findings": [{"file": "NOTES.md", "line": 1, "text": FINDING}]})
NEEDS_NO_CHANGE = """result '{"no_change": "The suite is green."}'"""


def trailers(project, key, commit):
    return project.git("log", "-1", f"--format=%(trailers:key=Nightshift-{key},valueonly)", commit)


def test_every_form_of_the_report_has_the_grades_and_the_least_known_first(project):
    phone = Phone(project)
    project.commit(PROJECT)
    project.configure(review=True, checks=CHECKS, notify=[phone.channel])

    output = project.cli(
        "run", project.brief("prose", "echo Words > GUIDE.md"),
        project.brief("doubted", "echo Words > NOTES.md", review=FINDS, after=["prose"]),
        project.brief("bare", ADDS_NO_TEST, after=["doubted"]),
        project.brief("idle", NEEDS_NO_CHANGE)).stdout

    report = project.json("report")
    bare, doubted, prose = report["landed"]
    assert [(row["task"], row["proof"]) for row in report["landed"]] == [
        ("bare", "untested"), ("doubted", "no_code"), ("prose", "no_code")]
    assert bare["cautions"] and prose["cautions"] == []
    assert "NOTES.md:1: It fixes issue 7" in doubted["cautions"][0]
    assert trailers(project, "Proof", bare["commit"]) == "untested"
    assert trailers(project, "Caution", doubted["commit"]) == doubted["cautions"][0]
    assert [(row["task"], row["reason"]) for row in report["no_change"]] == [
        ("idle", "The suite is green.")]
    assert report["delivered"] == report["unbacked"] == []
    assert report["proof_runs"] > 0 and report["red_gate_runs"] == 0

    page = project.folder / "night.html"
    [closing] = phone.heard("night-end")
    for form in (project.cli("report", "--html", page).stdout, closing["message"],
                 project.cli("report", "--markdown").stdout,
                 page.read_text().partition("<body>")[2]):
        assert "2 landings deserve a look" in form.splitlines()[0]
        assert form.index("proof: untested") < form.index("The reviewer passed it, but found")
    assert "on main, proof: untested\n" in output and "no change  idle" in output
    assert "no change  idle" in project.cli("status").stdout
    shown = project.cli("show", "bare").stdout
    assert "tax.py:2: no test noticed" in shown and "It cost" in shown
    assert "proof: untested" in project.cli("audit").stdout

    shutil.rmtree(project.state / "redis")
    assert [(row["proof"], row["cautions"]) for row in project.json("report")["landed"]] == [
        (row["proof"], row["cautions"]) for row in report["landed"]]


@pytest.mark.slow
def test_the_user_sees_every_reason_before_approving_and_the_receipt_keeps_them(project):
    phone = Phone(project)
    project.commit(PROJECT)
    project.configure(checks=CHECKS, protect=["ci.yml"], notify=[phone.channel])
    evidence = ["ci.yml", "test_total", "assert 3 == 2", "total(1, 1) == 3", "may_change_tests"]

    output = project.cli("run", project.brief("edits", f"{EDITS_ITS_TEST}; echo a > ci.yml"),
                         status=1).stdout

    for form in (output, project.cli("show", "edits").stdout):
        assert [part for part in evidence if part not in form] == []
    kinds = sorted(objection["kind"] for objection in project.task("edits")["objections"])
    assert kinds == ["old_test", "protected"]
    [told] = phone.heard("needs_you", "edits")
    assert "ci.yml" in told["message"] and "test_total" in told["message"]

    project.cli("up")
    link = project.cli("web").stdout.strip()
    with chromium() as page:
        emulate(page, PHONE)
        page.get(f"{link}#task/edits")
        for part in evidence:
            sees(page, "#task-head", part)
        sees(page, "#task-story", project.task("edits")["proof"]["reason"])
        assert not overflows(page)
        press(page, "Approve edits")
        sees(page, "#task-story", "You approved: it changes what is protected: ci.yml")
        page.get(link)
        sees(page, "#landed", "proof: ")
        assert page.get_log("browser") == []

    [row] = project.json("report", "--since", "1h")["landed"]
    assert len(row["approved"]) == 2
    assert trailers(project, "Approved", "main").splitlines() == row["approved"]
