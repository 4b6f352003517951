"""The report says what git shows, whatever the store or an agent claims."""

import shutil
import subprocess

from harness import wait_for

ASKS = """result '{"question": "Tabs or \\u001b[2Jspaces?", "cost_usd": 0.25}'"""
COPY_RECORD = """local record = redis.call('HGET', KEYS[1], ARGV[1])
                 redis.call('HSET', KEYS[1], ARGV[2], (record:gsub(ARGV[1], ARGV[2])))"""


def ids(rows):
    return [row["task"] for row in rows]


def test_only_merges_that_git_shows_are_reported_as_landed(project):
    project.configure(attempts=1)
    boasts = project.brief("boasts", """result '{"notes": "Done, and landed on main."}'""")
    names = ["kept", "reverted", "dropped"]
    briefs = [project.brief(name, after=names[:i]) for i, name in enumerate(names)]

    night = project.json("run", boasts, *briefs, status=1)

    assert ids(night["landed"]) == project.landed() == names
    assert ids(night["needs_you"]) == ["boasts"]
    commits = {row["task"]: row["commit"] for row in night["landed"]}
    assert commits["dropped"] == project.tip()

    # With the stack down, so that neither the store nor the mirror hears of any of this.
    project.git("reset", "-q", "--hard", "HEAD^")
    project.git("revert", "--no-edit", "-m1", commits["reverted"])
    for branch, message in [("mine", "Merge mine"), ("forged", "Land\n\nNightshift-Task: boasts")]:
        project.branch(branch, {branch: "text\n"})
        project.git("merge", "--no-ff", "-m", message, branch)
    project.git("checkout", "-qb", "elsewhere", commits["kept"] + "^")
    (project.repo / "nightshift.yml").write_text("broken: [")

    report = project.json("report")

    assert [(row["task"], row["commit"], row["files"], row["insertions"])
            for row in report["landed"]] == [("kept", commits["kept"], 1, 1)]
    undone = {row["task"]: row["reason"] for row in report["undone"]}
    assert "reverted by" in undone.pop("reverted") and "rebased away" in undone.pop("dropped")
    assert [(merge["subject"], merge["claims"]) for merge in report["other_merges"]] == [
        ("Merge mine", ""), ("Land", "boasts")]
    assert project.cli("report").stdout.startswith(
        "4 tasks: 1 landed, 1 needs you, 2 undone since. ")

    # Another branch becomes the target, as it does for a user with no config who switches.
    project.configure(target="elsewhere")
    project.cli("add", project.brief("later"))
    assert ids(project.json("report")["landed"]) == ["kept"]
    assert "Landed on an earlier target" in project.cli("report").stdout

    # A task that was only moved to "done": a copy of a landed one's record, under another name.
    project.cli("web")
    subprocess.run(["redis-cli", "-s", "redis.sock", "eval", COPY_RECORD, "1",
                    "nightshift:record:Task", "kept", "fake"], cwd=project.state, check=True)
    assert project.task("fake")["state"] == "landed"
    report = project.json("report")
    assert (ids(report["landed"]), ids(report["unbacked"])) == (["kept"], ["fake"])
    assert "Claims that git does not back" in project.cli("report").stdout


def test_a_report_covers_its_night_and_all_that_needs_the_user(project):
    project.configure(review=True)
    review = """result '{"verdict": "pass", "try_by_hand": "Open it.", "cost_usd": 0.5}'"""
    first = project.json("run", project.brief("asks", ASKS), project.brief("old", review=review),
                         status=1)
    assert first["spend_usd"] == 0.75
    assert [(row["cost_usd"], row["try_by_hand"]) for row in first["landed"]] == [(0.5, "Open it.")]

    second = project.json("run", project.brief("new"), status=1)

    assert (ids(second["landed"]), ids(second["needs_you"])) == (["new"], ["asks"])
    assert second["spend_usd"] == 0
    both = project.json("report", "--since", "1h")
    assert (ids(both["landed"]), both["spend_usd"]) == (["old", "new"], 0.75)

    page = project.folder / "night.html"
    (project.folder / "latest.html").symlink_to(page)
    text = project.cli("report", "--since", "1h", "--html", "../latest.html").stdout
    markdown = project.cli("report", "--since", "1h", "--markdown").stdout
    for form in (text, markdown, page.read_text()):
        parts = ["Needs you", "Tabs or spaces?", "nightshift answer asks", "Try by hand",
                 "Landed on main", project.tip()[:7], "Spend by agent"]
        places = [form.index(part) for part in parts]
        assert places == sorted(places)

    # A fresh clone has no state, and neither has a checkout whose Redis data is gone.
    clone = project.folder / "clone"
    project.git("clone", "-q", project.repo, clone)
    shutil.rmtree(project.state / "redis")
    for folder in (clone, project.repo):
        report = project.json("report", cwd=folder)
        assert ids(report["landed"]) == ["old", "new"] and report["from_git_alone"]
        assert report["made_at"] - report["since_at"] == 24 * 3600 * 1000
    assert not (clone / ".git" / "nightshift").exists()
    wait_for(lambda: not project.processes(), "the report to leave nothing running")


def test_delivered_work_is_not_called_landed_until_the_target_has_it(project):
    project.configure(mode="branch")

    report = project.json("run", project.brief("patch"))

    assert (ids(report["landed"]), ids(report["delivered"])) == ([], ["patch"])
    project.git("merge", "--ff-only", report["delivered"][0]["commit"])
    report = project.json("report")
    assert (ids(report["landed"]), ids(report["delivered"])) == (["patch"], [])


def test_bad_options_are_refused_with_their_cause(project):
    for words, cause in [(["--since", "soon"], "'soon' is not a time"),
                         (["--since", "2999-01-01"], "in the future"),
                         (["--html", "missing/night.html"], "missing/night.html"),
                         (["--html", "/dev/full"], "No space left"),
                         (["--json", "--markdown"], "choose one")]:
        done = project.cli("report", *words, status=2)
        assert cause in done.stderr and done.stdout == ""
