"""Many runners, on more than one host, with and without faults."""

import os
import shutil
import signal
import subprocess

import pytest

from cluster import ISOLATED
from harness import SOURCE, wait_for


def isolated(script, *words):
    return subprocess.run([*ISOLATED, SOURCE / "tests" / "system" / script, *map(str, words)],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600)


def test_nothing_listens_on_tcp_without_keys(project):
    env = {**project.env, "NIGHTSHIFT_LISTEN": "127.0.0.1:7420"}
    for words in (["up"], ["serve", "redis"]):
        assert "nightshift keys" in project.cli(*words, env=env, status=2).stderr
    assert project.processes() == {}


def test_a_served_stack_keeps_one_store_catches_up_on_edits_and_tells_of_lost_data(project):
    # The hub's own lanes and gate must not need the URL that runners use.
    project.env |= {"NIGHTSHIFT_REPO": "/one", "NIGHTSHIFT_MIRROR_URL": "file:///not-from-here"}
    project.configure(lanes=1)
    served = {part: project.start("serve", part)
              for part in ("redis", "bus", "board", "gate", "agent")}

    def stop(part):
        served[part].terminate()
        assert served[part].wait(60) == 0

    wait_for((project.state / "redis.sock").exists, "Redis")
    assert "already being served" in project.cli("serve", "redis", status=2).stderr
    other = {**project.env, "NIGHTSHIFT_REPO": "/another"}
    assert "tasks of /one" in project.cli("serve", "redis", env=other, status=2).stderr

    run = project.start("run", project.brief("slow", project.barrier("slow")),
                        project.brief("quick"))
    project.wait_reached("slow")
    stop("board")
    project.configure(lanes=2)
    served["board"] = project.start("serve", "board")
    project.wait_state("quick", "landed")

    redis = project.pid("redis")
    os.kill(redis, signal.SIGSTOP)
    shutil.rmtree(project.state / "redis")
    os.kill(redis, signal.SIGKILL)
    assert run.wait(90) == 1
    assert "lost its data" in run.output.read_text()

    project.release("slow")
    project.cli("run", project.brief("slow"), project.brief("quick"))
    assert project.landed() == ["quick", "slow"]
    for part in reversed(served):
        stop(part)


def test_a_runner_on_another_host_needs_only_the_bus_redis_and_the_mirrors_url(tmp_path):
    done = isolated("two_hosts.py", tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_a_short_night_of_faults_loses_nothing(tmp_path):
    done = isolated("chaos.py", "--tasks", 20, "--faults", 12, "--files", 50,
                    "--folder", tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--unfenced"]], ids=["fenced", "unfenced"])
def test_the_checker_catches_a_stale_holder_only_when_fencing_is_taken_out(tmp_path, flags):
    done = isolated("chaos.py", "--tasks", 4, "--faults", 1, "--only", "wake_a_lost_board",
                    "--files", 5, "--folder", tmp_path, *flags)
    assert done.returncode == len(flags), done.stdout
    assert ("acted after it was given up on" in done.stdout) == bool(flags)
