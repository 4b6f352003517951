"""The user's checkout is never harmed, whatever they do while work is written to it."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import Project, wait_for

OLD = {"a": "old a\n", "gone": "old\n", "m": "old m\n", "z": "old z\n"}
NEW = {"a": "new a\n", "dir/added": "new\n", "m": "new m\n", "z": "new z\n"}
WORK = "sed -i s/old/new/ a m z; rm gone; mkdir dir; echo new > dir/added"


def files(project):
    return {name: (project.repo / name).read_text() for name in {**OLD, **NEW}
            if (project.repo / name).exists()}


def leftovers(project):
    git = project.repo / ".git"
    found = [*git.glob("*.lock"), *git.glob("refs/**/*.lock"), *git.glob("objects/pack/*.keep"),
             *git.glob("nightshift-write")]
    return [path.name for path in found]


def is_whole(project, expected):
    return (files(project), project.git("status", "-s"), leftovers(project)) == (expected, "", [])


def stall_git(project, when, before="", after=False):
    """Our first git in the checkout whose words match `when` stops at the barrier `write`."""
    git = shutil.which("git")
    project.script("git", f"""
        case "$*" in {when})
            if [ "$PWD" = {project.repo} ] && mkdir {project.shared}/once 2>/dev/null; then
                {f'{git} "$@"' if after else ''}
                {before}
                {project.barrier('write')}
                {'exit' if after else ''}
            fi
        esac
        exec {git} "$@"
    """)
    project.env["PATH"] = f"{project.folder}/bin:{project.env['PATH']}"


# Moments of a write: nothing can be seen yet, all files are new, only the branch has yet to move.
STAGED, SWAPPED, INDEXED = "*ls-files*--modified*", "*update-index*--refresh*", "*update-ref*"


def start_write(project, moment, *briefs, **stall):
    project.commit(OLD)
    stall_git(project, moment, after=moment == STAGED, **stall)
    run = project.start("run", project.brief("work", WORK), *briefs)
    project.wait_reached("write")
    return run


def cut_the_power(project):
    """Everything stops at once, so that no process can react to the death of another."""
    pids = list(project.processes())
    for number in (signal.SIGSTOP, signal.SIGKILL):
        subprocess.run(["kill", f"-{number}", *map(str, pids)], capture_output=True)
    wait_for(lambda: not project.processes(), "every process to end")
    project.release("write")


@pytest.mark.parametrize("how", ["staged", "through an open file"])
def test_an_edit_saved_during_a_landing_survives_and_nothing_else_changes(project, how):
    run = start_write(project, STAGED)
    assert files(project) == OLD
    with (project.repo / "m").open("a") as editor:
        if how == "staged":
            editor.write("mine\n")
            editor.close()
        project.release("write")
        assert run.wait() == 1
        if not editor.closed:
            editor.write("mine\n")

    assert files(project) == {**OLD, "m": "old m\nmine\n"} and not (project.repo / "dir").exists()
    assert (project.git("status", "-s"), leftovers(project)) == ("M m", [])
    assert "uncommitted work in m:" in project.tasks()["work"]["reason"]


def test_an_edit_of_a_file_that_was_already_written_stays_on_top_of_the_landing(project):
    run = start_write(project, SWAPPED)
    project.write({"m": "mine\n"})
    project.release("write")

    assert run.wait() == 0
    assert files(project) == {**NEW, "m": "mine\n"} and project.git("status", "-s") == "M m"


@pytest.mark.parametrize("mode", ["merge", "branch"])
def test_objects_survive_a_gc_before_the_branch_has_moved(project, mode):
    project.configure(mode=mode)
    run = start_write(project, INDEXED if mode == "merge" else "*fetch*refs/heads/nightshift*")
    project.git("gc", "--quiet", "--prune=now")
    project.release("write")

    assert run.wait() == 0
    assert project.landed("--branches") == ["work"] and leftovers(project) == []
    assert project.git("fsck", "--no-dangling") == ""


@pytest.mark.parametrize("signals", [[signal.SIGHUP], [signal.SIGINT] * 2], ids=["hup", "int"])
def test_closing_the_terminal_or_ctrl_c_lets_a_write_finish(project, signals):
    run = start_write(project, STAGED)
    for number in signals:
        os.killpg(run.pid, number)
        wait_for(lambda: project.events("night.end") or project.events("night.drain"), "the signal")
    wait_for(lambda: project.events("night.end"), "the night to end")
    project.release("write")

    run.wait()
    assert project.landed() == ["work"] and is_whole(project, NEW)
    assert project.tasks()["work"]["state"] == "landed"


@pytest.mark.parametrize("moment, expected", [(STAGED, OLD), (SWAPPED, NEW)])
def test_a_killed_run_leaves_all_or_nothing_with_no_further_verb(project, moment, expected):
    run = start_write(project, moment)
    gate = project.pid("gate")
    run.kill()
    wait_for(lambda: gate not in project.processes(), "the gate to die")
    if expected == NEW:
        project.release("write")

    wait_for(lambda: not project.processes(), "the writer to end")
    assert is_whole(project, expected)


def test_after_a_power_cut_any_verb_finishes_the_write_and_removes_our_gits_locks(project):
    locks = 'for last; do tip=$old; old=$last; done; ' \
        'echo $tip > .git/refs/heads/main.lock; : > .git/HEAD.lock'
    start_write(project, INDEXED, before=locks)
    cut_the_power(project)
    assert {"index.lock", "main.lock", "HEAD.lock"} < set(leftovers(project))

    said = project.cli("audit").stderr
    assert "the landing of work was interrupted" in said and "finished" in said
    assert project.landed() == ["work"] and is_whole(project, NEW)
    project.cli("run")
    assert project.landed() == ["work"] and project.tasks()["work"]["state"] == "landed"


def test_after_a_power_cut_and_a_commit_the_write_is_undone_and_the_users_lock_stays(project):
    start_write(project, SWAPPED)
    cut_the_power(project)
    lock = project.repo / ".git/index.lock"
    lock.unlink()
    project.commit({"mine": "\n"})
    project.write({"z": "mine\n"})
    lock.touch()

    said = project.cli("status").stderr
    assert "is now undone" in said and "you changed z during" in said
    assert files(project) == {**OLD, "z": "mine\n"} and leftovers(project) == ["index.lock"]
    lock.unlink()
    project.git("checkout", "z")
    project.cli("run")
    assert project.landed() == ["work"] and is_whole(project, NEW)


def test_a_commit_that_wins_the_race_costs_only_another_try(project):
    run = start_write(project, INDEXED, project.brief("next", after=["work"]))
    # As a `git commit` ends, once its editor has closed.
    mine = project.git("commit-tree", "-p", "HEAD", "-m", "Mine", "HEAD^{tree}")
    project.git("update-ref", "--no-deref", "refs/heads/main", mine)
    project.release("write")

    assert run.wait() == 0
    assert project.landed() == ["work", "next"] and project.tip("main~2") == mine
    assert is_whole(project, NEW) and project.tasks()["work"]["attempts"] == 1


def test_apply_is_all_or_nothing_too(project):
    project.configure(mode="diff")
    project.commit(OLD)
    project.cli("run", project.brief("work", WORK + "; mv README READ.ME"))
    project.git("config", "filter.stall.smudge", f"{project.barrier('write')}; cat")
    (project.repo / ".git/info/attributes").write_text("z filter=stall\n")

    def start_apply():
        for path in project.shared.glob("write.*"):
            path.unlink()
        apply = project.start("apply")
        project.wait_reached("write")
        assert files(project) == OLD
        return apply

    start_apply()
    cut_the_power(project)
    assert "interrupted" in project.cli("diff").stderr and is_whole(project, OLD)

    apply = start_apply()
    project.write({"m": "mine\n"})
    project.release("write")
    assert apply.wait() == 1 and "your work in m" in apply.output.read_text()
    assert files(project) == {**OLD, "m": "mine\n"}

    project.write({"m": OLD["m"]})
    apply = start_apply()
    os.killpg(apply.pid, signal.SIGINT)
    project.release("write")
    assert apply.wait() == 0 and files(project) == NEW
    assert [path.name for path in project.repo.glob("READ*")] == ["READ.ME"]


def test_a_landing_writes_what_git_itself_would(project):
    """In a sparse worktree on another disk, with a filter that is a script of the project's."""
    project.commit({"was-file": "\n", "was-dir/x": "\n", "tool": "\n", "hidden/x": "\n",
                    "same size": "1\n", "empty/x": "\n", "shout": "#!/bin/sh\ntr a-z A-Z\n"})
    project.git("switch", "-qc", "other")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        tree = Path(folder) / "tree"
        project.git("worktree", "add", "-q", tree, "main")
        project.git("sparse-checkout", "set", "--no-cone", "/*", "!/hidden", cwd=tree)
        project.git("config", "--worktree", "filter.loud.smudge", "./shout", cwd=tree)
        project.git("config", "--worktree", "filter.loud.clean", "tr A-Z a-z", cwd=tree)
        (tree / "same size").write_text("2\n")
        project.cli("run", project.brief("work", """
            rm -r was-file was-dir empty; mkdir was-file; touch was-file/x was-dir hidden/y
            chmod +x tool; ln -s README link; echo text > "$(printf 'n\\303\\251w\\tfile')"
            echo '*.txt eol=crlf' > .gitattributes; echo quiet > a.txt
        """))
        (project.repo / ".git/info/attributes").write_text("*.loud filter=loud\n")
        project.cli("run", project.brief("more", "echo quiet > a.loud"))

        assert project.git("status", "-s", cwd=tree) == 'M "same size"'
        assert (tree / "a.txt").read_bytes() == b"quiet\r\n"
        assert (tree / "a.loud").read_text() == "QUIET\n"
        assert (tree / "was-file/x").exists() and (tree / "link").is_symlink()
        assert not any((tree / name).exists() for name in ("hidden", "empty"))
        assert not list(tree.glob(".nightshift*")) and leftovers(project) == []


def test_the_users_index_keeps_its_format_its_flags_and_what_is_staged(project):
    project.commit({**OLD, "quiet": "old\n", "staged": "old\n"})
    for setting in ("feature.manyFiles", "core.splitIndex", "submodule.recurse"):
        project.git("config", setting, "true")
    project.write({"quiet": "mine\n", "staged": "mine\n"})
    project.git("update-index", "--assume-unchanged", "quiet")
    project.git("add", "staged")
    project.git("status")
    project.cli("run", project.brief("work", WORK), project.brief("quiet", "echo new > quiet"),
                status=1)

    assert project.landed() == ["work"] and files(project) == NEW
    assert (project.repo / "quiet").read_text() == "mine\n"
    assert project.git("status", "-s") == "M  staged" and project.git("diff-files") == ""
    assert project.git("ls-files", "-v", "quiet") == "h quiet"


def test_a_worktree_that_is_gone_makes_the_landing_wait_and_says_so(project):
    project.git("switch", "-qc", "other")
    project.git("worktree", "add", "-q", project.folder / "tree", "main")
    shutil.rmtree(project.folder / "tree")
    project.cli("run", project.brief("work"), status=1)

    reason = project.tasks()["work"]["reason"]
    assert "tree, which is moved or gone" in reason and "git worktree prune" in reason
    project.git("worktree", "prune")
    project.cli("run")
    assert project.landed() == ["work"] and project.tasks()["work"]["attempts"] == 1


def test_renaming_the_checkout_at_night_costs_no_task_anything(project):
    project.configure(lanes=1)
    briefs = [project.brief("a", f"{project.barrier('a')}; touch a"), *map(project.brief, "bc")]
    run = project.start("run", *briefs)
    project.wait_reached("a")
    old, project.repo = project.repo, project.repo.rename(project.folder / "renamed")
    project.state = project.repo / ".git/nightshift"
    project.release("a")

    assert run.wait() == 1 and not old.exists()
    for task in project.tasks().values():
        assert (task["state"], task["attempts"]) == ("queued", 0)
        assert f"{old} is moved or gone" in task["reason"]
    project.cli("run")
    assert sorted(project.landed()) == ["a", "b", "c"]


@pytest.mark.parametrize("words, wait", [("Object does not exist on the server", None),
                                         ("dial tcp: connection refused", "fetch")])
def test_a_failed_lfs_fetch_is_not_taken_for_a_full_disk(project, words, wait):
    far = Project(project.folder, "far")
    far.commit({".gitattributes": "*.bin filter=lfs\n"})
    project.script("git-lfs", f'[ "$1" != fetch ] || {{ echo "{words}" >&2; exit 2; }}')
    project.env["PATH"] = f"{project.folder}/bin:{project.env['PATH']}"
    project.configure(target=None, checks=None, attempts=1, repeats=1, repos={
        "far": {"url": f"file://{far.repo}", "target": "main", "mode": "diff"}})
    run = project.start("run", project.brief("work"))

    def stopped():
        task = project.tasks().get("work", {})
        return words in task.get("reason", "") and task
    if wait:
        assert wait_for(stopped, "the reason")["wait"] == wait
    else:
        assert run.wait(90) == 1 and stopped()["state"] == "needs_you"
