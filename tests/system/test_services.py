"""Servers that start inside each sandbox. PostgreSQL and Redis are set up as the manual says."""

import re
import shutil

import pytest

from harness import SOURCE, wait_for

MANUAL = (SOURCE / "docs/services.md").read_text()
POSTGRES = {"run": "./scripts/test-db", "ready": "pg_isready -q -h localhost", "timeout": "5m"}
REDIS = re.search(r'cache: {run: "(?P<run>.*)", ready: (?P<ready>.*)}', MANUAL).groupdict()

# It keeps its port while it migrates. No migration can be applied twice.
TESTS = """\
import glob, socket, subprocess
with socket.create_server(("127.0.0.1", 8080)):
    files = [f"--file={path}" for path in sorted(glob.glob("migrations/*.sql"))]
    subprocess.run(["psql", "-qv", "ON_ERROR_STOP=1", "postgresql://postgres@localhost/postgres",
                    *files, "--command=select name from users"], check=True)
"""


def configure(project, services, backend=None, **keys):
    sandbox = {"backend": backend} if backend else {"network": "private"}
    project.configure(services=services, sandbox={**sandbox, "write": [str(project.shared)]},
                      **keys)


@pytest.mark.slow
def test_three_lanes_and_the_gate_each_migrate_a_database_and_only_good_tasks_land(project):
    project.commit({"scripts/test-db": re.search(r"```sh\n(.*?)```", MANUAL, re.S)[1],
                    "tests.py": TESTS, "migrations/0.sql": "create table users (name text);\n"})
    configure(project, {"db": POSTGRES}, lanes=3, attempts=1,
              checks={"tests": {"run": "/usr/bin/python3 tests.py"}})
    migrations = {"posts": "create table posts (title text);",
                  "bad": "alter table users drop column name;",
                  "tags": "create table tags (tag text);"}
    hold = ("import socket, subprocess, sys; port = socket.create_server(('127.0.0.1', 8080)); "
            "subprocess.run(sys.argv[1], shell=True)")
    night = project.start("run", *[project.brief(id, f"""
        echo '{sql}' > migrations/{id}.sql
        /usr/bin/python3 tests.py; echo $? > {project.shared}/{id}.status
        /usr/bin/python3 -c "{hold}" '{project.barrier(id)}'
    """) for id, sql in migrations.items()])

    for id in migrations:
        project.wait_reached(id)
    project.release("posts")
    project.wait_state("posts", "landed")  # While two lanes have the port and a changed database.
    project.release("bad")
    project.release("tags")
    wait_for(lambda: night.poll() is not None, "the night to end")

    assert project.landed() == ["posts", "tags"]
    assert [(project.shared / f"{id}.status").read_text() for id in migrations] == [
        "0\n", "1\n", "0\n"]
    assert 'column "name" does not exist' in project.task("bad")["failure"]["evidence"]
    assert all("failure" not in project.task(id) for id in ("posts", "tags"))


def test_workers_and_checks_get_a_fresh_server_and_setup_and_reviewers_none(project):
    fresh = 'test "$(redis-cli incr runs)" = 1'
    configure(project, {"cache": REDIS, "then": {"run": "redis-cli set seeded 1; touch /tmp/seeded",
                                                 "ready": "test -e /tmp/seeded"}},
              review=True, attempts=1, setup="! redis-cli ping",
              checks={"tests": {"run": f"{fresh} && redis-cli get seeded | grep 1"}})
    review = """redis-cli ping || result '{"verdict": "pass"}'"""

    project.cli("run", *[project.brief(id, f"{fresh} && touch {id}.txt", review) for id in "ab"])

    assert sorted(project.landed()) == ["a", "b"]
    assert re.search("services.*ready in", project.cli("doctor", status=None).stdout)


@pytest.mark.parametrize("run", ["echo no room for the log; exit 3",
                                 "echo no room for the log; exec sleep 999"])
def test_a_service_that_is_not_ready_charges_nobody_and_its_output_is_shown(project, run):
    broken = project.shared / "broken"
    broken.touch()
    configure(project, {"db": {"run": f"if [ -e {broken} ]; then {run}; fi",
                               "ready": f"test ! -e {broken}", "timeout": "2s"}}, attempts=1)

    doctor = project.cli("doctor", status=1).stdout
    project.cli("up")
    [alert] = wait_for(lambda: project.alerts("broken-check"), "the alert")
    project.cli("add", project.brief("one"))
    wait_for(lambda: project.task("one").get("wait") == "broken_check", "the task to wait")

    assert "db did not get ready" in doctor and "no room for the log" in doctor
    assert "no room for the log" in str(alert)
    assert "no room for the log" in project.task("one")["reason"]
    broken.unlink()
    project.commit({"README": "Mended.\n"})
    project.wait_state("one", "landed")


def test_a_change_with_which_a_service_fails_goes_back_uncharged_and_the_rest_land(project):
    configure(project, {"app": {"run": "! grep -s . crash && touch /tmp/up",
                                "ready": "test -e /tmp/up"}}, attempts=1, repeats=2)

    project.cli("run", project.brief("bad", "echo bad setting > crash"), project.brief("good"),
                status=1)

    task = project.task("bad")
    assert project.landed() == ["good"]
    assert task["wait"] == "out_of_repeats" and "bad setting" in task["failure"]["evidence"]


def test_on_the_machines_network_runs_take_turns_and_never_use_a_server_of_the_users(project):
    up, stopped = project.shared / "up", project.shared / "stopped"
    server = f"trap 'rmdir {up}; touch {stopped}; exit' TERM; mkdir {up}; sleep 999 & wait"
    configure(project, {"db": {"run": server, "ready": f"test -e {up}"}}, backend="none",
              attempts=1, repeats=1)

    project.cli("run", project.brief("a"), project.brief("b"))

    assert sorted(project.landed()) == ["a", "b"] and stopped.exists()
    up.mkdir()
    assert "already succeeds" in project.cli("doctor", status=1).stdout
    shutil.rmtree(up)


def test_a_service_without_a_command_is_refused(project):
    configure(project, {"db": {"ready": "true"}})

    assert "services.db needs `run`" in project.cli("doctor", status=2).stderr
