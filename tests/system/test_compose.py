"""A night under Docker Compose, with the engine in DOCKER_HOST."""

import json
import os
import shutil
import subprocess

import pytest

from harness import AGENT, SOURCE, wait_for

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif("DOCKER_HOST" not in os.environ, reason="no Docker engine in DOCKER_HOST"),
]

SERVICES = ["redis", "bus", "board", "agent", "gate", "heartbeat", "web"]
USER = os.getuid() or 1000


class Compose:
    def __init__(self, project):
        self.folder = project.folder / "source"
        shutil.copytree(SOURCE, self.folder,
                        ignore=shutil.ignore_patterns(".git", "build*", "tests"))
        (self.folder / ".env").write_text(
            f"NIGHTSHIFT_REPO={project.repo}\nNIGHTSHIFT_USER={USER}:{USER}\n"
            "NIGHTSHIFT_RUN=briefs\nNIGHTSHIFT_IMAGE=nightshift-test\nA_SECRET=hunter2\n")
        program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
        self.command = [*program, "--project-name", f"nightshift-test-{os.getpid()}"]

    def __call__(self, *words):
        done = subprocess.run([*self.command, *words], cwd=self.folder, text=True,
                              capture_output=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
        return done.stdout

    def nightshift(self, *words):
        return json.loads(self("run", "--rm", "--no-deps", "cli", *words, "--json"))

    def inspect(self, *services):
        ids = self("ps", "--all", "--quiet", *services).split()
        return json.loads(subprocess.check_output(["docker", "inspect", *ids]))


@pytest.fixture
def compose(project):
    compose = Compose(project)
    yield compose
    print(compose("logs", "--tail", "30"))
    compose("down", "--volumes", "--timeout", "2")
    subprocess.run(["chown", "-R", str(os.getuid()), project.repo], check=True)


def test_a_night_runs_in_containers_through_scaling_and_restarts(project, compose):
    snoop = "(ls /var/lib/nightshift/state; env; id -u; grep CapEff /proc/self/status) > seen 2>&1"
    briefs = {f"t{n}": project.brief(f"t{n}", f"sleep 6; touch t{n}") for n in range(16)}
    briefs["snoop"] = project.brief("snoop", snoop)
    project.commit({"agent.sh": AGENT, **{f"briefs/{id}.md": open(path).read()
                                          for id, path in briefs.items()}})
    project.configure(agents={"script": {"command": "sh agent.sh", "lanes": 4}}, sandbox=None,
                      repeats=20)
    subprocess.run(["chown", "-R", str(USER), project.repo], check=True)
    project.git("config", "--global", "safe.directory", project.repo, cwd=project.home)

    compose("build")
    compose("up", "--detach")
    wait_for(project.landed, "a first landing")
    compose("up", "--detach", "--no-recreate", "--scale", "agent=4", "agent")
    assert len(project.landed()) < len(briefs)
    for service in SERVICES:
        compose("restart", "--no-deps", service)
    wait_for(lambda: compose.inspect("night")[0]["State"]["Status"] == "exited", "the night", 300)

    assert compose.inspect("night")[0]["State"]["ExitCode"] == 0
    assert sorted(project.landed()) == sorted(briefs)
    seen = (project.repo / "seen").read_text()
    assert "redis.sock" not in seen and "hunter2" not in seen and "CapEff:\t" + "0" * 16 in seen

    status = compose.nightshift("status")
    assert sum(s["name"] == "agent" and s["alive"] for s in status["services"]) == 4
    assert compose.nightshift("add", "One more task")["added"][0]["outcome"] == "new"
    wait_for(lambda: all(c["State"]["Health"]["Status"] == "healthy"
                         for c in compose.inspect(*SERVICES)), "every container to be healthy")
    for container in compose.inspect():
        assert container["Config"]["User"] == f"{USER}:{USER}"
        assert not container["HostConfig"]["Privileged"]
        assert not any("docker.sock" in mount["Source"] for mount in container["Mounts"])
    for service in SERVICES:
        assert compose("logs", service).strip(), service
