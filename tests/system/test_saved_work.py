"""What is saved of a run: work wherever it is, no litter, and nothing past the user's filters."""

import os
import signal
import subprocess

SECRET = "hunter2000"
ROT13 = "tr a-z n-za-m"


def use_git_crypt(project):
    subprocess.run(["git-crypt", "init"], cwd=project.repo, env=project.env, check=True)
    project.commit({".gitattributes": "vault/** filter=git-crypt diff=git-crypt\n",
                    "vault/test.env": f"token={SECRET}\n", "vault/live.env": "token=sesame4000\n"})


def stored(project, name):
    return subprocess.check_output(["git", "cat-file", "blob", name], cwd=project.repo)


def all_objects(project):
    return subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"],
                                   cwd=project.mirror)


def test_work_is_saved_wherever_it_is_and_litter_is_only_named(project):
    project.commit({".gitignore": "*.log\n"})
    project.configure(attempts=1)
    project.cli(
        "run",
        project.brief("branch", """
            git checkout -qb clock; echo x > clock; git add clock; git commit -qm clock
            git checkout -q -; echo x | tee sample.log debug.log; git add -f sample.log"""),
        project.brief("worktree", """
            git worktree add -q -b side .claude/worktrees/side
            echo x > .claude/worktrees/side/bell; echo {} > .claude/settings.local.json"""),
        project.brief("litter", "mkdir .claude; echo {} > .claude/settings.local.json"),
        status=1)

    assert sorted(project.landed()) == ["branch", "worktree"]
    assert project.git("ls-files").split() == [
        ".gitignore", "README", "bell", "check.sh", "clock", "sample.log"]
    assert "Left out of the change: debug.log" in project.cli("show", "branch").stdout
    shown = project.cli("show", "litter").stdout
    assert "changed nothing" in shown and ".claude/settings.local.json" in shown


def test_an_encrypted_path_stays_encrypted_and_a_change_to_it_is_refused_but_kept(project):
    use_git_crypt(project)
    project.configure(attempts=1)
    project.cli("run", project.brief("add", "echo new=$((6 * 7))banana > vault/new.env; : > rest"),
                project.brief("look", "grep -q GITCRYPT vault/test.env && : > looked"), status=1)

    assert project.landed() == ["look"]
    task = project.task("add")
    assert "vault/new.env (it is encrypted, and `decrypt`" in task["failure"]["summary"]
    assert project.git("diff", "--name-only", task["attempt"]["onto"], task["attempt"]["commit"],
                       cwd=project.mirror) == "rest"
    [kept] = project.state.glob("left-out/add/*/files/vault/new.env")
    assert kept.read_text() == "new=42banana\n" and str(kept.parents[2]) in task["baton"]
    assert b"42banana" not in all_objects(project)


def test_what_is_left_out_of_a_run_that_was_cut_off_is_named(project):
    use_git_crypt(project)
    project.commit({".gitignore": "*.log\n"})
    project.configure(lanes=1)
    again = project.shared / "again"
    run = project.start("run", project.brief("cut", f"""
        : > work; [ ! -e {again} ] || exit 0
        touch {again}; echo x | tee debug.log vault/new.env; {project.barrier('work')}"""))
    project.wait_reached("work")
    os.kill(project.pid("agent"), signal.SIGKILL)

    assert run.wait() == 0
    shown = project.cli("show", "cut").stdout
    assert "Left out of the change: debug.log" in shown and "vault/new.env (it is encry" in shown


def test_a_listed_path_is_decrypted_lands_encrypted_and_is_quoted_nowhere(project):
    use_git_crypt(project)
    in_two_writes = "head -c9 vault/test.env; sleep 0.1; tail -c+10 vault/test.env"
    project.commit({"check.sh": f"{in_two_writes}; grep -q ^token= vault/test.env && ! ls *.bad"})
    project.configure(decrypt=["vault/test.env"], attempts=1, review=True)
    tell = """result "{\\"notes\\": \\"It has $(cut -d= -f2 vault/test.env | xargs).\\"}" """
    project.cli(
        "run",
        project.brief("edit", "grep -q GITCRYPT vault/live.env || exit 1\n"
                      f"echo new=$((6 * 7))banana >> vault/test.env; {tell}",
                      review="""result "{\\"verdict\\": \\"pass\\", """
                      """\\"reason\\": \\"$(head -1 vault/test.env)\\"}" """),
        project.brief("red", f"{in_two_writes}; : > x.bad"),
        project.brief("copy", "cp vault/test.env notes"), status=1)

    assert project.landed() == ["edit"]
    assert stored(project, "main:vault/test.env").startswith(b"\0GITCRYPT")
    assert (project.repo / "vault/test.env").read_text() == f"token={SECRET}\nnew=42banana\n"
    assert project.git("status", "--porcelain") == ""
    assert "It has ***** *****." in project.task("edit")["baton"]
    assert "*****" in project.task("red")["failure"]["evidence"]
    assert "notes (it has text from an encrypted file)" in project.task("copy")["reason"]
    told = [project.cli(*words, status=None).stdout for words in (
        ["report"], ["report", "--json"], ["events", "--json"], ["diff", "edit"],
        *(["show", id] for id in project.tasks()))]
    files = [*project.state.glob("logs/**/*.log"), *project.state.glob("redis/**/*.aof")]
    everything = b"".join([*map(str.encode, told), *(path.read_bytes() for path in files),
                           all_objects(project)])
    assert SECRET.encode() not in everything and b"42banana" not in everything


def test_a_filter_set_during_a_run_is_not_missed_and_its_script_is_protected(project):
    project.commit({"scramble.sh": f"#!/bin/sh\n{ROT13}\n"})
    run = project.start("run", project.brief(
        "late", f"{project.barrier('work')}; mkdir vault; echo banana > vault/new"))
    project.wait_reached("work")
    for way in ("clean", "smudge"):
        project.git("config", f"filter.scramble.{way}", "./scramble.sh")
    project.commit({".gitattributes": "vault/** filter=scramble\n"})
    project.release("work")

    assert run.wait() == 0
    assert stored(project, "main:vault/new") == b"onanan\n"
    assert (project.repo / "vault/new").read_text() == "banana\n"

    mark = project.shared / "ran"
    project.cli("run", project.brief(
        "script", f"echo 'touch {mark}' >> scramble.sh; echo more >> vault/new"), status=1)
    assert project.task("script")["wait"] == "approval" and not mark.exists()
