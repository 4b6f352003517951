"""Where commands run: their environment, their tools, their priority and their slots."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import wait_for


def facts_of(project, script, **keys):
    """What a worker's script prints."""
    project.configure(attempts=1, **keys)
    project.cli("run", project.brief("look", f"set -e; {{ {script}; }} > facts.txt"))
    return project.git("show", "main:facts.txt").splitlines()


@pytest.mark.parametrize("backend", ["bubblewrap", "none"])
def test_commands_see_an_environment_like_cis_and_come_last(project, backend):
    look = 'echo $CI $TERM; cat /proc/self/oom_score_adj; nice'
    check = '[ "$CI" = true ] && tput colors'

    facts = facts_of(project, look, sandbox={"backend": backend}, checks={"tests": {"run": check}})

    assert facts == ["true xterm", "1000", str(min(os.nice(0) + 5, 19))]


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="this kernel lacks them")
def test_a_commands_session_yields_the_processor_too(project):
    look = "until grep -o 'nice 5' /proc/self/autogroup; do sleep 0.05; done"

    assert facts_of(project, look) == ["nice 5"]


def test_temporary_folders_are_on_the_slots_disk_and_go_with_the_command(project):
    look = "stat -c %d /tmp /var/tmp /dev/shm .; touch /tmp/left /dev/shm/left"
    check = "test ! -e /tmp/left && test ! -e /dev/shm/left"

    facts = facts_of(project, look, checks={"tests": {"run": check}})

    assert facts == [str(project.slots.stat().st_dev)] * 4
    assert not list(project.slots.rglob("left"))


def test_every_tool_on_the_path_works_wherever_it_leads(project):
    programs, apps = project.home / ".local/bin", project.home / "apps"
    programs.mkdir(parents=True)
    project.env["PATH"] = f"{programs}:{project.env['PATH']}"
    reads = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/%s"\n'
    project.write({
        apps / "js/node_modules/package/bin/main": reads % "../../other/data",
        apps / "js/node_modules/other/data": "package\n",
        apps / "archive/main": reads % "lib/data", apps / "archive/lib/data": "archive\n",
        apps / "wrapped/main.sh": "echo wrapper\n",
        programs / "wrapper": '#!/bin/sh\nexec sh "$HOME/apps/wrapped/main.sh"\n',
        programs / "script": f"#!{apps}/shell\necho script\n",
        apps / "notes": "private\n",
    })
    shutil.copy("/bin/sh", apps / "shell")
    (programs / "package").symlink_to(apps / "js/node_modules/package/bin/main")
    (programs / "archive").symlink_to(apps / "archive/main")
    (programs / "notes").symlink_to(apps / "notes")

    facts = facts_of(project, "A=b package; archive; wrapper; script; test ! -e ~/apps/notes")

    assert facts == ["package", "archive", "wrapper", "script"]


def test_our_own_git_steps_work_with_a_git_and_a_git_lfs_outside_the_system(project):
    programs = project.home / ".local/bin"
    project.write({  # This git needs /proc, as conda-forge's does.
        programs / "git": f'#!/bin/sh\ntest -e /proc/self/exe && exec {shutil.which("git")} "$@"\n',
    })
    lfs = project.home / "lfs"
    project.write({lfs / "git-lfs": f'#!/bin/sh\nexec {shutil.which("git-lfs")} "$@"\n'})
    project.env["PATH"] = f"{programs}:{lfs}:{project.env['PATH']}"
    project.git("lfs", "install")
    project.git("lfs", "track", "*.bin")
    project.commit({".gitattributes": (project.repo / ".gitattributes").read_text(),
                    "big.bin": "large\n"})
    project.env["PATH"] = f"{programs}:{lfs}:{without(project, 'git-lfs')}"

    assert facts_of(project, "cat big.bin") == ["large"]


def without(project, program):
    """A PATH with the system's programs, except this one."""
    folder = project.folder / "system"
    folder.mkdir()
    for path in Path("/usr/bin").iterdir():
        if path.name != program:
            (folder / path.name).symlink_to(path)
    return folder


def test_slots_lie_outside_the_checkout_private_and_hidden_from_commands(project):
    (project.home / ".cache/nightshift/slots/other").mkdir(parents=True)

    facts = facts_of(project, "ls -A ~/.cache/nightshift/slots; echo end", sandbox={"read": ["~"]})

    assert facts == ["end"]
    assert list(project.repo.rglob("check.sh")) == [project.repo / "check.sh"]
    assert not [path for path in project.state.rglob("*") if path.is_symlink() and path.is_dir()]
    assert project.slots.parent == project.home / ".cache/nightshift/slots"
    assert project.slots.stat().st_mode & 0o77 == 0 and list(project.slots.glob("*/*/tree/README"))
    project.cli("doctor", status=None)
    assert {path.name for path in project.slots.parent.iterdir()} == {"other", project.slots.name}


def test_a_renamed_repository_keeps_its_slots_a_copy_gets_its_own_and_a_deleted_one_loses_them(
        project):
    def night_in(repo, id):
        project.cli("run", project.brief(id), cwd=repo)
        return Path((repo / ".git/nightshift/slots.path").read_text())

    first = night_in(project.repo, "first")
    copy = project.folder / "copy"
    subprocess.run(["cp", "-a", project.repo, copy], check=True)
    copied = night_in(copy, "second")
    renamed = copy.rename(project.folder / "renamed")

    assert copied != first and night_in(renamed, "third") == copied
    shutil.rmtree(renamed)
    project.cli("up")
    wait_for(lambda: not copied.exists(), "the slots of the deleted repository to go")
    assert list(first.glob("*/*/tree/README"))


def test_slots_that_version_0_1_left_in_the_checkout_go_once_their_work_is_rescued(project):
    project.configure(lanes=1)
    night = project.start("run", project.brief("cut", f"""
        [ -e {project.shared}/cut.go ] || echo precious > work.txt
        {project.barrier("cut")}; touch done.txt
    """))
    project.wait_reached("cut")
    os.kill(night.pid, signal.SIGKILL)
    wait_for(lambda: not project.processes(), "the stack to die")
    old = project.slots.rename(project.state / "slots")
    (old / "owner").unlink()
    (project.state / "slots.path").unlink()
    project.release("cut")

    project.cli("run")

    assert "precious" in project.git("log", "--all", "-p", "--", "work.txt", cwd=project.mirror)
    assert project.landed() == ["cut"] and not old.exists()
