"""State stored by a release opens whole in every later one."""

import json
import shutil
import subprocess

from harness import SOURCE


def is_within(saved, now):
    """Later versions may add keys."""
    if isinstance(saved, dict):
        return all(key in now and is_within(value, now[key]) for key, value in saved.items())
    if isinstance(saved, list):
        return len(saved) == len(now) and all(map(is_within, saved, now))
    return saved == now


def unpack(project, fixture):
    shutil.rmtree(project.repo)
    subprocess.run(["tar", "-xf", SOURCE / "tests/fixtures" / fixture, "--no-same-owner"],
                   cwd=project.folder, check=True)


def test_a_state_folder_of_format_1_opens_whole_and_its_night_goes_on(project):
    unpack(project, "state-1.tar.gz")
    expected = json.loads((project.folder / "expected.json").read_text())

    assert set(project.tasks()) == set(expected["tasks"])
    for id, saved in expected["tasks"].items():
        assert is_within(saved, project.task(id)), id
    assert len(project.events()) == expected["events"]
    report = project.json("report")
    assert is_within(expected["landed"], report["landed"])
    for row in report["landed"]:
        assert row["proof"] == "unknown" and "did not grade" in row["cautions"][0]
    assert report["spend_usd"] == expected["spend_usd"]
    assert "it.bad" in project.cli("diff", "red").stdout

    project.cli("answer", "asker", "blue")
    project.cli("approve", "rejected")
    project.cli("cancel", "red")
    project.cli("run")
    assert sorted(project.landed()) == [
        "asker", "feature/by-hand", "landed", "queued", "rejected", "reserve", "waiting"]
    project.cli("audit")


def test_a_task_that_format_1_held_for_protected_paths_lands_after_one_approval(project):
    unpack(project, "state-1-held.tar.gz")
    assert project.task("guarded")["wait"] == "approval"

    project.cli("approve", "guarded")
    [row] = project.json("run")["landed"]

    assert project.landed() == ["guarded"]
    assert row["approved"] == [
        f"it changes what is protected: {path}" for path in ("ci/a.yml", "ci/b c.yml")]


def test_state_from_a_later_version_is_refused_and_left_alone(project):
    project.cli("up")
    redis = ["redis-cli", "-s", "redis.sock"]
    record = ["nightshift:record:Task", "future"]
    subprocess.run([*redis, "hset", *record, "2 1 x"], cwd=project.state, check=True)

    assert "newer Nightshift" in project.cli("show", "future", status=1).stderr
    assert "newer Nightshift" in project.cli("add", project.brief("future"), status=None).stderr
    assert subprocess.check_output([*redis, "hget", *record], cwd=project.state) == b"2 1 x\n"
