"""What a power cut damaged is repaired, after a copy is put aside, and the user is told."""

import os
import shutil
import subprocess

import pytest

from harness import Project, wait_for


def log_of(project):
    return next(project.state.glob("redis/appendonlydir/*.incr.aof"))


def empty(*paths):
    assert paths
    for path in paths:
        path.unlink()  # It may be read-only, or a hard link.
        path.touch()


def cut(path, at, zeros=0):
    path.write_bytes(path.read_bytes()[:at] + bytes(zeros))


def states(project):
    return {id: task["state"] for id, task in project.tasks().items()}


def copies(project):
    return sorted(project.state.glob("damaged/*"))


def assert_mirror_is_whole(project):
    tips = project.git("--git-dir", project.mirror, "rev-parse", "--all").split()
    project.git("--git-dir", project.mirror, "fsck", "--full", "--no-dangling", *tips)
    assert project.cli("status").stderr == ""


def test_a_damaged_store_goes_back_to_its_last_whole_write(project):
    project.cli("add", project.brief("early"))
    log, folder = log_of(project), log_of(project).parent
    manifest = folder / "appendonly.aof.manifest"

    for damage, words in ((lambda: cut(log, None, 4096), "no readable change to any task"),
                          (lambda: empty(manifest), "Nothing was lost"),
                          (lambda: manifest.write_bytes(bytes(88)), "Nothing was lost"),
                          (manifest.unlink, "Nothing was lost")):
        damage()
        assert words in project.cli("status").stderr
        assert states(project) == {"early": "queued"}

    for zeros in (0, 600):
        project.cli("add", project.brief("late"))
        cut(log, log.read_bytes().rindex(b"late") + 4, zeros)
        torn = log.read_bytes()
        said = project.cli("status").stderr
        assert "the latest change to late." in said and states(project) == {"early": "queued"}
        [copy] = [path for path in copies(project) if str(path) in said]
        assert (copy / log.name).read_bytes() == torn
    assert project.cli("status").stderr == "" and len(copies(project)) == 6

    cut(next(folder.glob("*.base.rdb")), 20, 69)
    assert "starts empty" in project.cli("run", project.brief("early")).stderr
    assert project.landed() == ["early"]


def test_a_compacted_store_is_whole_and_its_manifest_can_be_written_again(project):
    project.cli("up")
    project.cli("pause")
    project.cli("add", project.brief("before"))
    first = log_of(project)
    subprocess.run(["redis-cli", "-s", "redis.sock", "bgrewriteaof"], cwd=project.state, check=True)
    wait_for(lambda: not first.exists(), "the compaction")
    project.cli("add", project.brief("after"))
    project.cli("down")
    assert project.cli("status").stderr == ""

    empty(*first.parent.glob("*.manifest"))

    assert "Nothing was lost" in project.cli("status").stderr
    assert set(states(project)) == {"before", "after"}


@pytest.mark.parametrize("mode", ["merge", "branch"])
def test_nothing_lands_twice_after_the_store_has_lost_its_tail(project, mode):
    project.configure(mode=mode)
    runs = project.shared / "runs"
    project.cli("add", project.brief("once", f"echo once | tee -a {runs} >> README"))
    before = log_of(project).stat().st_size
    project.cli("run")
    cut(log_of(project), before + 9, 600)

    done = project.cli("run", project.brief("next", after=["once"]))

    assert "is repaired" in done.stderr and runs.read_text() == "once\n"
    branch = project.git("branch", "--list", "--format=%(refname)", "nightshift/*") or "main"
    assert project.landed(branch) == ["once", "next"]
    assert set(states(project).values()) == {"landed" if mode == "merge" else "delivered"}


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """One task has landed, one is delivered as a patch, and one waits for approval."""
    project = Project(tmp_path_factory.mktemp("night"))
    project.cli("run", project.brief("landed"), project.brief("patch", mode="diff"),
                project.brief("held", "echo held > .travis.yml"), status=1)
    shutil.copytree(project.repo, project.folder / "saved", symlinks=True,
                    ignore=shutil.ignore_patterns("*.sock"))
    yield project
    project.close()


@pytest.fixture
def morning(night):
    shutil.rmtree(night.repo)
    shutil.copytree(night.folder / "saved", night.repo, symlinks=True)
    yield night
    print(night.logs())


def test_damaged_refs_and_settings_are_restored_with_no_loss(morning):
    def refs():
        return morning.git("--git-dir", morning.mirror, "for-each-ref", "refs/lines",
                           "refs/attempts", "refs/delivered")
    before = refs()
    assert_mirror_is_whole(morning)
    for pattern in ("refs/lines/target", "refs/lines/diff", "refs/attempts/held/*",
                    "refs/delivered/*/*", "HEAD", "config"):
        empty(*morning.mirror.glob(pattern))
        assert "No work was lost" in morning.cli("status").stderr, pattern
        assert refs() == before, pattern
    assert_mirror_is_whole(morning)
    assert "patch.txt" in morning.cli("diff").stdout


@pytest.mark.parametrize("pattern", ["objects/??/*", "objects/*/*"])
def test_lost_objects_come_from_the_users_repository_and_a_lost_attempt_is_redone(morning, pattern):
    held = morning.git("--git-dir", morning.mirror, "rev-parse", "--glob=refs/attempts/held")
    files = [*morning.mirror.glob(pattern)]
    empty(*files)

    said = morning.cli("approve", "held").stderr + morning.cli("status").stderr

    assert_mirror_is_whole(morning)
    is_kept = held in morning.git("--git-dir", morning.mirror, "rev-list", "--all")
    assert "is repaired" in said and is_kept != ("an attempt at held" in said)
    [copy] = copies(morning)
    assert all((copy / path.relative_to(morning.mirror)).exists() for path in files)
    morning.cli("run", morning.brief("late"), status=None)
    if states(morning)["held"] == "needs_you":  # It was redone, so it is asked about again.
        morning.cli("approve", "held")
        morning.cli("run")
    assert sorted(morning.landed()) == ["held", "landed", "late"]
    assert morning.tasks()["held"]["attempts"] == 1


def test_a_hole_in_the_middle_of_a_pack_is_found(morning):
    blob = morning.git("rev-parse", "main:check.sh")
    morning.git("--git-dir", morning.mirror, "repack", "-adq")
    assert_mirror_is_whole(morning)
    [index] = morning.mirror.glob("objects/pack/*.idx")
    listed = morning.git("verify-pack", "-v", index).splitlines()
    at = next(int(line.split()[4]) for line in listed if line.startswith(blob))
    pack = index.with_suffix(".pack")
    whole = pack.read_bytes()
    empty(pack)
    pack.write_bytes(whole[:at + 4] + bytes(8) + whole[at + 12:])

    assert "is repaired" in morning.cli("status").stderr
    assert_mirror_is_whole(morning)


def test_a_served_stack_repairs_both_even_if_the_gate_starts_first(project):
    project.cli("run", project.brief("early"))
    cut(log_of(project), None, 4096)
    empty(project.mirror / "refs/lines/target", *project.mirror.glob("objects/*/*"))

    gate = project.start("serve", "gate")
    for part in ("redis", "bus", "board", "agent"):
        project.start("serve", part)
    wait_for(lambda: "is repaired" in gate.output.read_text(), "the repair")
    project.cli("run", project.brief("late"))

    assert project.landed() == ["early", "late"] and len(copies(project)) == 2


def test_doctor_repairs_both_and_keeps_saying_so(morning):
    cut(log_of(morning), None, 4096)
    empty(morning.mirror / "refs/lines/target")

    findings = morning.json("doctor")["findings"]

    levels = {finding["subject"]: finding["level"] for finding in findings}
    assert levels["store"] == levels["mirror repo"] == "ok" and levels["repair"] == "warning"
    assert len([finding for finding in findings if finding["subject"] == "repair"]) == 2


def test_a_review_whose_change_is_lost_is_redone_and_doctor_sees_damage_at_night(project):
    project.configure(review=True)
    verdict = """result '{"verdict": "pass"}'"""
    project.cli("up")
    project.cli("add", project.brief("a", review=f"{project.barrier('review')}; {verdict}"))
    project.wait_reached("review")
    empty(*project.mirror.glob("objects/*/*"))
    assert "is damaged" in project.cli("doctor", status=1).stdout
    project.cli("down")
    wait_for(lambda: not project.processes())
    for slot_file in project.state.glob("slots/**/*"):
        if slot_file.is_file() and not slot_file.is_symlink():
            os.chmod(slot_file, 0o600)
            slot_file.write_bytes(b"")
    project.release("review")

    assert "an attempt at a" in project.cli("run").stderr
    assert project.landed() == ["a"] and project.tasks()["a"]["attempts"] == 1
