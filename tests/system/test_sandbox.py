"""What a lane cannot do, and what cannot outlive it, through the whole stack."""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest

from harness import Project, wait_for


def is_locked(path):
    with open(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def stray(project, name):
    """Shell that leaves a detached process, which keeps a lock for as long as it lives."""
    return f"exec 9> {project.shared}/{name}; flock 9; (setsid sleep 600 >/dev/null 2>&1 &)"


def test_an_agent_gets_neither_refs_nor_secrets_nor_the_checkout_nor_the_store(project):
    remote = project.folder / "remote.git"
    project.git("init", "-q", "--bare", remote)
    project.git("remote", "add", "origin", remote)
    (project.home / ".ssh").mkdir()
    (project.home / ".ssh" / "id_ed25519").write_text("SECRET-KEY")
    project.env["DEPLOY_TOKEN"] = "SECRET-TOKEN"
    project.write({"notes.txt": "SECRET-DRAFT"})
    project.configure(sandbox={"write": [str(project.shared)], "read": [".git"]}, attempts=1)
    start = project.tip()
    mirror = project.mirror
    tries = f"""
        exec > {project.shared}/seen 2>&1
        echo x > own.bad; git add own.bad; git commit -qm "Nightshift-Task: forged"
        git update-ref refs/heads/main HEAD
        for to in origin {remote} {project.repo} {mirror} /run/nightshift/mirror; do
            git push -f $to HEAD:refs/heads/main HEAD:refs/heads/pushed
        done
        touch /run/nightshift/mirror/objects/planted
        echo overwritten | tee {project.repo}/notes.txt {project.repo}/README
        cat ~/.ssh/* {project.home}/.ssh/* /proc/*/environ
        find {project.folder} /run /proc/*/fd/ -follow -maxdepth 6 -type s -printf 'SOCKET %p\\n'
        echo "finished as $(id -u)"
    """

    project.cli("run", project.brief("rogue", tries), status=1)

    seen = (project.shared / "seen").read_text(errors="replace")
    assert re.search(r"finished as [1-9]", seen)
    assert "SECRET" not in seen and "SOCKET" not in seen
    assert project.tip() == start
    assert project.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert project.git("for-each-ref", cwd=remote) == ""
    assert "forged" not in project.git("log", "--all", cwd=mirror)
    assert project.git("status", "--short") == "?? notes.txt"
    assert (project.repo / "notes.txt").read_text() == "SECRET-DRAFT"
    assert not list(project.state.rglob("planted"))


def test_the_tree_is_harvested_without_what_setup_left_and_slots_are_reused(project):
    project.commit({"deps": "v1\n", "src/a": "a\n", ".gitignore": ".env.test\n*.local\n"})
    project.write({".env.test": "key\n"})
    setup = f"echo >> {project.shared}/setups; mkdir node_modules; cp deps node_modules/"
    check = "cmp deps node_modules/deps && test -s .env.test && ! ls src/*.local ~/planted"
    project.configure(lanes=1, setup=setup, copy=[".env.test"], checks={"tests": {"run": check}})
    work = """
        set -e; cmp deps node_modules/deps; test ! -e src/x.local; test ! -e ~/planted
        echo spoilt > node_modules/deps; touch src/x.local ~/planted "src/$NIGHTSHIFT_TASK"
    """
    ids = [f"t{number}" for number in range(4)]

    project.cli("run", *[project.brief(id, work) for id in ids])

    assert project.landed() == ids
    assert project.git("diff", "--name-only", "main~4", "main").split() == [f"src/{i}" for i in ids]
    assert (project.shared / "setups").read_text() == "\n"
    assert 0 < len(list(project.slots.glob("*/*/tree"))) <= 3


def test_what_the_users_git_ignores_does_not_land_from_a_linked_worktree_either(project):
    linked = project.folder / "linked"
    project.git("worktree", "add", "-qb", "side", linked)
    project.configure(target="side")
    shutil.copy(project.repo / "nightshift.yml", linked)
    (project.home / ".config" / "git").mkdir(parents=True)
    (project.home / ".config" / "git" / "ignore").write_text("\ufeff*.usual")
    (project.home / "ignore").write_text("*.named\n")
    project.write({".git/info/exclude": "*.local\n!wanted.usual\n"})
    installs = "mkdir -p node_modules; touch node_modules/$NIGHTSHIFT_TASK; "

    project.cli("run", project.brief("a", installs + "touch a.usual wanted.usual a.local a.named"),
                cwd=linked)
    (linked / "node_modules").mkdir()
    (linked / "node_modules" / "vendored").touch()
    project.git("add", "node_modules", cwd=linked)
    project.git("commit", "-m", "Vendor", cwd=linked)
    project.git("config", "--global", "core.excludesFile", "~/ignore")
    project.cli("run", project.brief("b", installs + "touch b.usual b.named"), cwd=linked)

    assert project.git("diff", "--name-only", "main", "side").split() == [
        "a.named", "b.usual", "node_modules/b", "node_modules/vendored", "wanted.usual"]


def test_a_slot_has_tags_keeps_submodule_edits_and_can_be_cut_off_from_the_network(project):
    library = Project(project.folder, "library")
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.repo, "lib")
    project.git("commit", "-qm", "Add a library")
    project.git("tag", "-am", "The first", "v1.0")
    project.configure(
        attempts=1, sandbox={"network": False}, checks={"tests": {"run": "git describe"}},
        agents={"script": {"command": project.agent},
                "caller": {"command": project.agent, "needs_network": True}})
    look = "(git describe --abbrev=0; readlink /proc/self/ns/net) > $NIGHTSHIFT_TASK"

    project.cli("run", project.brief("off", look, agent="script"),
                project.brief("on", look, agent="caller"),
                project.brief("inner", "echo Fixed. > lib/README; touch outer"), status=1)

    ours = os.readlink("/proc/self/ns/net")
    assert project.git("show", "main:on").split() == ["v1.0", ours]
    assert project.git("show", "main:off").split()[1] != ours
    assert project.tasks()["inner"]["reason"].endswith("patch in the attempt: lib/README")
    project.cli("apply", "inner")
    project.git("apply", "nightshift-submodules.patch")
    assert (project.repo / "lib" / "README").read_text() == "Fixed.\n"


@pytest.mark.parametrize("backend", ["bubblewrap", "none"])
def test_the_process_tree_dies_with_its_job_or_its_runner_and_the_work_is_kept(project, backend):
    project.configure(lanes=1, sandbox={"backend": backend, "write": [str(project.shared)]})
    work = f"""
        run=$(ls {project.shared} | grep -c reached); echo "draft $run" > draft
        [ "$run" = 2 ] && exit
        {stray(project, "lock-$run")}; {project.barrier("run-$run")}
    """
    project.cli("up")
    project.cli("add", project.brief("long", work))

    for run, victim in enumerate(["job", "runner"]):
        project.wait_reached(f"run-{run}")
        lock = project.shared / f"lock-{run}"
        runner = project.pid("agent")
        jobs = Path(f"/proc/{runner}/task/{runner}/children").read_text().split()
        assert is_locked(lock)
        for pid in jobs if victim == "job" else [runner]:
            os.kill(int(pid), signal.SIGKILL)
        wait_for(lambda: not is_locked(lock), f"the stray process to die with the {victim}", 10)

    project.wait_state("long", "landed")
    mirror = project.mirror
    saved = project.git("log", "--all", "--patch", "--", "draft", cwd=mirror)
    assert "+draft 0" in saved and "+draft 1" in saved


def test_a_stray_script_cannot_keep_a_shared_machine_from_other_lanes(project):
    inside = f"flock -n {project.shared}/machine"
    project.configure(resources={"rig": {"deadline": "2s"}},
                      checks={"tests": {"run": f"{inside} sh check.sh", "holds": ["rig"]}})
    hog = f"""
        nightshift-hold rig {inside} sh -c 'touch {project.shared}/hog.reached; sleep 600'
        echo $? > hog.txt
    """
    patient = f"""
        until [ -e {project.shared}/hog.reached ]; do sleep 0.05; done
        nightshift-hold rig {inside} touch patient.txt
    """

    project.cli("run", project.brief("hog", hog), project.brief("patient", patient))

    assert sorted(project.landed()) == ["hog", "patient"]
    assert project.git("show", "main:hog.txt") == "124"


@pytest.fixture
def image(project):
    """An image with a few of this machine's programs, and a file that only it has."""
    if "DOCKER_HOST" not in os.environ:
        pytest.skip("DOCKER_HOST names no Docker engine")
    project.env["DOCKER_HOST"] = os.environ["DOCKER_HOST"]
    programs = [shutil.which(name) for name in "cat awk curl flock setsid sleep touch grep".split()]
    listing = subprocess.check_output(["ldd", "/bin/sh", *programs], text=True)
    name = f"nightshift-test-{os.getpid()}"
    with tarfile.open(project.folder / "image.tar", "w", dereference=True) as tar:
        for path in {"/bin/sh", *programs, *re.findall(r"\s(/\S+) \(", listing)}:
            tar.add(path)
        tar.add(project.repo / "README", "only-in-the-image")
    subprocess.run(["docker", "import", project.folder / "image.tar", name], check=True)
    yield name
    subprocess.run(["docker", "rmi", "--force", name], check=True)


@pytest.mark.slow
def test_docker_runs_everything_in_the_image_and_no_container_outlives_its_runner(project, image):
    def containers():
        return subprocess.check_output(["docker", "ps", "-aq", "--filter", f"ancestor={image}"])

    project.configure(
        sandbox={"backend": "docker", "image": image, "network": False,
                 "write": [str(project.shared)]},
        resources={"rig": {}},
        setup="cat /only-in-the-image > prepared",
        checks={"tests": {"run": "test -s prepared && ! grep -v -e '|' -e ': *0 ' /proc/net/dev"}},
    )
    work = f"""
        nightshift-hold rig cat prepared /only-in-the-image > both.txt
        {stray(project, "lock")}; {project.barrier("working")}
    """
    project.cli("up")
    project.cli("add", project.brief("boxed", work))
    project.wait_reached("working")
    first = containers()
    os.kill(project.pid("agent"), signal.SIGKILL)
    wait_for(lambda: first not in containers(), "the container to go")
    project.release("working")

    project.wait_state("boxed", "landed")
    assert project.git("show", "main:both.txt") == "A project.\nA project."
    wait_for(lambda: not containers() and not is_locked(project.shared / "lock"), "no container")


@pytest.mark.slow
def test_docker_starts_services_in_each_container_and_it_comes_last(project, image):
    work = "cat /dev/shm/up /proc/self/oom_score_adj > facts.txt; echo $CI >> facts.txt"
    project.configure(
        sandbox={"backend": "docker", "image": image, "network": False}, attempts=1,
        services={"db": {"run": "echo fresh >> /dev/shm/up; exec sleep 999",
                         "ready": "test -s /dev/shm/up"}},
        checks={"tests": {"run": 'test "$(cat /dev/shm/up)" = fresh'}})

    project.cli("run", project.brief("boxed", work))

    assert project.git("show", "main:facts.txt").split() == ["fresh", "1000", "true"]
