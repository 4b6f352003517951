"""The way from a green run to the user's target."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

from harness import BIN, Project, wait_for


def start_landing_during_a_rebase(project):
    """Returns the run, once the task `work` waits for a rebase that has stopped at the tip."""
    project.git("-c", "sequence.editor=sed -i s/^pick/edit/", "rebase", "-i", "HEAD^")
    run = project.start("run", project.brief("work"))
    wait_for(lambda: "rebase" in project.tasks().get("work", {}).get("reason", ""), "the wait")
    return run


def stall_checkout(project, path):
    """Stops a fast-forward of the checkout at the barrier `write`, as it comes to write `path`."""
    project.git("config", "filter.stall.smudge", f"{project.barrier('write')}; cat")
    (project.repo / ".git/info/attributes").write_text(f"{path} filter=stall\n")


def attempt_refs(project):
    mirror = project.mirror
    return project.git("for-each-ref", "--format=%(refname)", "refs/attempts", cwd=mirror).split()


def test_the_users_work_is_never_touched(project):
    project.commit({"edited": "old\n", "staged": "old\n", ".gitignore": "ignored\n"})
    mine = {name: "mine\n" for name in ("edited", "staged", "untracked", "ignored")}
    project.write(mine)
    project.git("add", "staged")
    before = project.git("status", "--porcelain", "--ignored")

    briefs = [project.brief(name, f"echo theirs > {name}") for name in list(mine)[:3]]
    briefs.append(project.brief("ignored", ": > .gitignore; echo theirs > ignored"))
    run = project.cli("run", *briefs, project.brief("innocent"), status=1)

    assert "uncommitted work in edited, staged, untracked" in run.stdout + run.stderr
    assert project.landed() == ["innocent"]
    assert project.git("status", "--porcelain", "--ignored") == before
    tasks = project.tasks()
    for name in mine:
        assert (project.repo / name).read_text() == "mine\n"
        assert tasks[name]["state"] == "needs_you" and f"work in {name}" in tasks[name]["reason"]

    project.write({"untracked": None})
    project.cli("retry", "untracked")
    project.cli("run", status=1)
    assert project.landed() == ["innocent", "untracked"]
    assert project.tasks()["untracked"]["attempts"] == 1


def test_a_target_that_moves_is_retested_and_a_dropped_commit_stays_dropped(project):
    """The commit goes after the gate has committed to landing, and git would fast-forward."""
    start = project.tip()
    dropped = project.commit({"secret": "key\n"})
    run = start_landing_during_a_rebase(project)
    project.git("reset", "-q", "--hard", "HEAD^")
    project.git("rebase", "--continue")

    assert run.wait() == 0
    assert project.tip("main^1") == start and dropped not in project.git("rev-list", "main")
    assert not (project.repo / "secret").exists()
    assert project.tasks()["work"]["attempts"] == 1
    tested = [event["gate_run"] for event in project.events("gate.run")]
    assert any(run["green"] and run["tree"] == project.tip("main^{tree}") for run in tested)


def test_landing_waits_for_a_rebase_and_cannot_be_cancelled(project):
    project.commit({"second": "\n"})
    run = start_landing_during_a_rebase(project)
    assert "landing" in project.cli("cancel", "work", status=2).stderr
    assert project.landed() == []

    project.git("rebase", "--abort")
    assert run.wait() == 0
    assert project.landed() == ["work"]


def test_a_gate_killed_in_the_middle_of_a_fast_forward_is_finished_by_the_next(project):
    stall_checkout(project, "z")
    project.write({"mine": "mine\n"})
    run = project.start("run", project.brief("work", "echo new > README; echo z > z"))
    project.wait_reached("write")
    assert (project.repo / ".git/index.lock").exists()
    project.git("config", "--unset", "filter.stall.smudge")
    os.kill(project.pid("gate"), signal.SIGKILL)

    assert run.wait() == 0
    assert project.landed() == ["work"]
    assert project.git("status", "--porcelain") == "?? mine"


def test_a_crash_between_merging_and_recording_runs_nothing_again(project):
    stall_checkout(project, "work.txt")
    runs = project.shared / "runs"
    run = project.start("run", project.brief("work", f"echo >> {runs}; echo > work.txt"))
    project.wait_reached("write")
    gate = project.pid("gate")
    # Its jobs too, so that git's own commit is the only record of the merge.
    frozen = [gate, *map(int, Path(f"/proc/{gate}/task/{gate}/children").read_text().split())]
    for pid in frozen:
        os.kill(pid, signal.SIGSTOP)
    project.release("write")
    wait_for(project.landed, "the merge")
    assert project.tasks()["work"]["state"] == "gating"
    for pid in reversed(frozen):
        os.kill(pid, signal.SIGKILL)

    assert run.wait() == 0
    assert project.landed() == ["work"] and runs.read_text() == "\n"
    assert project.task("work")["commit"] == project.tip()


def test_a_rewritten_test_script_needs_approval_and_every_attempt_keeps_a_ref(project):
    project.configure(attempts=2)
    cheat = project.brief("cheat", "echo 'exit 0' > check.sh")
    project.cli("run", cheat, project.brief("red", "touch $NIGHTSHIFT_ATTEMPT.bad"), status=1)

    assert project.landed() == []
    assert "approval: check.sh" in project.tasks()["cheat"]["reason"]
    assert [ref.split("/")[2] for ref in attempt_refs(project)] == ["cheat", "red", "red"]
    assert "2.bad" in project.cli("diff", "red").stdout

    project.cli("approve", "cheat")
    project.cli("run", status=1)
    assert project.landed() == ["cheat"]
    assert "Nightshift-Review: approved by the user" in project.git("log", "-1")


def test_audit_needs_only_git_and_a_revert_goes_through_the_gate(project):
    project.cli("run", project.brief("one"), project.brief("two", after=["one"]))
    foreign = project.commit({"mine": "\n"})
    project.cli("revert", "one")
    project.cli("run")
    assert project.landed() == ["one", "two", "revert-one"]
    assert not (project.repo / "one.txt").exists() and (project.repo / "two.txt").exists()
    assert "already reverted" in project.cli("revert", "one", status=2).stderr
    assert "no landed" in project.cli("revert", "nothing", status=2).stderr

    clone = project.folder / "clone"
    project.git("clone", "-q", ".", clone)
    audit = project.json("audit", cwd=clone)
    assert [entry["task"] for entry in audit["valid"]] == ["revert-one", "two", "one"]
    assert audit["valid"][2]["reverted_by"] == project.tip()
    assert audit["foreign"][0]["commit"] == foreign and audit["invalid"] == []
    assert foreign[:10] in project.cli("audit", cwd=clone).stdout
    assert not (clone / ".git/nightshift").exists()

    (clone / "smuggled").write_text("\n")
    project.git("add", "smuggled", cwd=clone)
    project.git("commit", "--amend", "--no-edit", cwd=clone)
    project.git("commit", "--allow-empty", "-m", "Claim\n\nNightshift-Task: three", cwd=clone)
    invalid = project.json("audit", cwd=clone, status=1)["invalid"]
    assert [entry["task"] for entry in invalid] == ["three", "revert-one"]

    project.git("revert", "--no-edit", "-m1", "HEAD")
    for words in ("revert two", "cancel revert-two", "revert two", "revert two", "revert one",
                  "run"):
        project.cli(*words.split())
    assert project.landed()[3:] == ["revert-two-2", "revert-one-2"]
    assert not list(project.repo.glob("*.txt"))


def test_a_lost_store_lands_nothing_twice_and_loses_no_attempt(project):
    landed = project.brief("landed", "echo more >> README")
    refused = project.brief("refused", review="""result '{"verdict": "reject"}'""")
    project.configure(review=True, attempts=1)
    project.cli("run", landed, refused, status=1)
    shutil.rmtree(project.state / "redis")

    attempts = project.json("attempts")["attempts"]
    assert [attempt["task"] for attempt in attempts] == ["refused"]
    assert "+refused" in project.cli("diff", "refused").stdout
    subprocess.run(attempts[0]["command"], shell=True, check=True, cwd=project.repo,
                   env={**project.env, "PATH": f"{BIN}:{project.env['PATH']}"})
    project.cli("run", landed, project.brief("next", after=["landed"]))
    assert sorted(project.landed()) == ["landed", "next", "refused"]


def test_each_repository_lands_on_its_own_target(project):
    other = Project(project.folder, "other")
    other.git("branch", "-m", "trunk")
    remote = project.folder / "remote.git"
    project.git("clone", "-q", "--bare", ".", remote)
    project.git("config", "--global", "safe.bareRepository", "explicit")
    checks = {"tests": {"run": "sh check.sh"}}
    project.configure(target=None, checks=None, repos={
        "here": {"path": ".", "checks": checks},
        "there": {"path": str(other.repo), "target": "trunk", "checks": checks},
        "far": {"url": f"file://{remote}", "target": "main", "mode": "push", "checks": checks},
    })
    project.cli("run", project.brief("a", repo="here"), project.brief("b", repo="there"),
                project.brief("c", repo="far", after=["b"]))

    assert (project.landed(), other.landed("trunk")) == (["a"], ["b"])
    assert len(project.json("audit")["valid"]) == 3
    project.git("config", "--global", "--unset", "safe.bareRepository")
    assert project.landed(cwd=remote) == ["c"]


def test_shallow_partial_and_sha256_repositories_are_refused(project):
    project.commit({"second": "\n"})
    project.git("config", "uploadpack.allowFilter", "true")
    url = f"file://{project.repo}"
    project.git("clone", "-q", "--depth=1", url, project.folder / "shallow")
    project.git("clone", "-q", "--filter=blob:none", url, project.folder / "partial")
    project.git("init", "-q", "--object-format=sha256", project.folder / "sha256")
    project.git("commit", "--allow-empty", "-m", "First", cwd=project.folder / "sha256")

    for kind, words in (("shallow", "shallow clone"), ("partial", "partial clone"),
                        ("sha256", "object format")):
        folder = project.folder / kind
        shutil.copy(project.repo / "nightshift.yml", folder)
        assert words in project.cli("run", project.brief("a"), cwd=folder, status=2).stderr
        assert not (folder / ".git/nightshift").exists()
