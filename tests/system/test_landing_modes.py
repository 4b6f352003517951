"""The ladder of trust: notes, patches, a branch, and a push."""

from harness import wait_for


def git_folder(project):
    """Every file of the user's repository that holds an object, a ref or the index."""
    git = project.repo / ".git"
    paths = [*git.glob("objects/**/*"), *git.glob("refs/**/*"), *git.glob("logs/**/*"),
             git / "index"]
    return {path: path.read_bytes() for path in paths if path.is_file()}


def push_after_barrier(project):
    """Returns a new remote to push to. The check stops at a barrier once it sees work.txt."""
    remote = project.folder / "remote.git"
    project.git("clone", "-q", "--bare", ".", remote)
    project.git("remote", "add", "origin", remote)
    check = f"if [ -e work.txt ]; then {project.barrier('check')}; fi"
    project.configure(mode="push", checks={"tests": {"run": check}})
    return remote


def test_three_nights_for_a_user_with_no_tests_who_wants_no_commits(project):
    project.configure(review=True, checks=None, mode="diff")
    untouched = git_folder(project)

    survey = """result '{"notes": "The modes are in a table."}'"""
    project.cli("run", project.brief("survey", research=survey, mode="research"))
    assert "The modes are in a table." in project.cli("show", "survey").stdout
    assert project.cli("diff").stdout == ""

    project.cli("run", project.brief("readme", "echo 'It has a parry trainer.' >> README"))
    reason = project.tasks()["readme"]["reason"]
    assert "reviewed, not tested" in reason and reason.endswith("nightshift apply readme")
    assert project.git("status", "--porcelain") == ""
    project.cli("apply", "readme")

    trainer = "sed -i 's/a parry/a parry and a 720/' README; printf '\\0\\377' > icon"
    project.cli("run", project.brief("trainer", trainer, after=["readme"]))
    assert "+It has a parry and a 720 trainer." in project.cli("diff").stdout
    assert project.json("apply")["applied"] and not project.json("apply")["applied"]
    assert (project.repo / "README").read_text().endswith("a parry and a 720 trainer.\n")
    assert (project.repo / "icon").read_bytes() == b"\0\377"
    assert {task["state"] for task in project.tasks().values()} == {"delivered"}
    assert git_folder(project) == untouched

    # What he commits, with his own fix, is what the next night builds on.
    project.git("add", "icon")
    project.commit({"README": "A project.\nIt has two trainers.\n"})
    project.cli("run", project.brief("more", "tail -1 README > copy"))
    assert project.cli("diff").stdout == project.cli("diff", "more").stdout
    project.write({"copy": "mine\n"})
    assert "does not fit" in project.cli("apply", status=1).stderr
    assert (project.repo / "copy").read_text() == "mine\n"
    assert "+It has two trainers." in project.cli("diff").stdout


def test_a_branch_gathers_the_work_and_follows_the_target(project):
    project.configure(mode="branch")
    project.cli("run", project.brief("one"))
    mine = project.commit({"mine": "mine\n"})
    project.cli("run", project.brief("two", "cat one.txt mine > two.txt", after=["one"]))
    assert project.tip() == mine

    command = project.tasks()["two"]["reason"].partition("take it with: git ")[2]
    assert command.startswith("merge nightshift/2")
    project.git(*command.split())
    assert (project.repo / "two.txt").read_text() == "one\nmine\n"
    assert [entry["task"] for entry in project.json("audit")["valid"]] == ["two", "one"]


def test_a_brief_that_asks_for_a_patch_stays_off_the_target(project):
    sequel = project.brief("sequel", "cat draft.txt real.txt > all", mode="diff", after=["real"])
    project.cli("run", project.brief("draft", mode="diff"), project.brief("real", after=["draft"]),
                sequel)

    assert project.landed() == ["real"] and not (project.repo / "draft.txt").exists()
    project.cli("apply")
    assert (project.repo / "all").read_text() == "draft\nreal\n"


def test_a_push_follows_the_remote_and_tells_of_a_refusal(project):
    remote = push_after_barrier(project)
    hook = remote / "hooks/pre-receive"
    unpushed = project.commit({"unpushed": "\n"})
    brief = project.folder / "work.md"
    work = "echo > work.txt; git add work.txt; git commit -qm 'Closes #13'"
    brief.write_text(f"# Fixes #12\n~~~sh\n{work}\n~~~\n")

    run = project.start("run", brief)
    project.wait_reached("check")
    theirs = project.git("commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}", cwd=remote)
    project.git("update-ref", "refs/heads/main", theirs, cwd=remote)
    hook.write_text("#!/bin/sh\necho main is protected >&2; exit 1\n")
    hook.chmod(0o755)
    project.release("check")
    assert run.wait() == 1
    assert project.tasks()["work"]["state"] == "gating"
    alerts = [event["alert"] for event in project.events("alert.open")]
    assert sum("main is protected" in alert["message"] for alert in alerts) == 1

    hook.unlink()
    project.cli("run")
    assert project.git("rev-parse", "main^1", cwd=remote) == theirs
    assert project.landed(cwd=remote) == ["work"] and project.tip() == unpushed
    assert "#1" not in project.git("log", "main", cwd=remote)
    assert project.tasks()["work"]["attempts"] == 1
    assert [entry["task"] for entry in project.json("report")["landed"]] == ["work"]
    assert not any("protected" in alert["message"] for alert in project.alerts())


def test_an_idle_stack_builds_on_the_users_new_commits(project):
    project.cli("up")
    mine = project.commit({"mine": "mine\n"})
    wait_for(lambda: any(mine[:10] in event["message"] for event in project.events("line")),
             "the gate to notice")
    project.cli("add", project.brief("copy", "cp mine copy"))
    project.wait_state("copy", "landed")
    assert project.tip("main^2^") == mine


def test_a_remote_that_cannot_be_read_ends_the_night_before_any_work(project):
    project.git("remote", "add", "origin", project.folder / "missing.git")
    project.configure(mode="push")
    project.cli("run", project.brief("work"), status=1)

    task = project.tasks()["work"]
    assert (task["state"], task["attempts"]) == ("queued", 0) and "missing.git" in task["reason"]


def test_a_remote_that_shuts_us_out_before_the_push_leaves_the_task_free_to_cancel(project):
    remote = push_after_barrier(project)
    run = project.start("run", project.brief("work"))
    project.wait_reached("check")
    remote.rename(project.folder / "gone.git")
    project.release("check")

    assert run.wait() == 1
    [alert] = project.alerts()
    assert "remote.git" in alert["message"]
    project.cli("cancel", "work")


def test_a_push_waits_out_an_outage_with_the_users_own_ssh_settings(project):
    remote, down = project.folder / "remote.git", project.shared / "down"
    project.git("clone", "-q", "--bare", ".", remote)
    project.git("remote", "add", "origin", f"forge:{remote}")
    project.git("config", "ssh.variant", "simple")
    project.git("config", "core.sshCommand", project.script("ssh", f"""
        [ -e {down} ] && echo 'ssh: Connection refused' >&2 && exit 255
        exec sh -c "$2"
    """))
    project.configure(mode="push")
    run = project.start("run", project.brief("work", f"touch {down} work.txt"))
    wait_for(lambda: "out of reach" in project.tasks().get("work", {}).get("reason", ""), "a wait")
    down.unlink()

    assert run.wait() == 0
    assert project.landed(cwd=remote) == ["work"]
    assert [event["gate_run"]["tasks"] for event in project.events("gate.run")].count(["work"]) == 1
