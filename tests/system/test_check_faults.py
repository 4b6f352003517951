"""Checks that would pass bad work: ones in which no test passes, or whose failures are hidden."""

import json
import os
import shutil

import pytest

import suite

PYTEST = {"tests": {"preset": "pytest", "runner": "/usr/bin/python3 -m pytest"}}
SHOP = {"shop.py": "def total():\n    return 3\n",
        "test_shop.py": "import shop\n\n\ndef test_total():\n    assert shop.total() == 3\n"}
HOOK = """\
import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
# Each run compiles Go's own library first, which takes too long for every commit.
ON_REQUEST = pytest.mark.skipif(not os.environ.get("NIGHTSHIFT_REGISTRIES"),
                                reason="set NIGHTSHIFT_REGISTRIES=1")
SWALLOW_IN_GO = """\
package shop
import ("os"; "testing")
func TestTotal(t *testing.T) { Total() }
func TestMain(m *testing.M) { m.Run(); os.Exit(0) }
"""


def canaries(project):
    return sum(event["gate_run"]["purpose"] == "canary" for event in project.events("gate.run"))


def test_a_check_in_which_no_test_passes_lets_only_its_repair_land(project):
    project.commit({**SHOP, "shop.py": "def total():\n    return 2\n"})
    project.configure(checks=PYTEST)
    project.branch("other", {"notes": "Fine.\n"})
    project.branch("repair", {"shop.py": SHOP["shop.py"]})

    told = project.cli("doctor", status=1).stdout
    assert "no test passes" in told and "notices broken code" not in told

    project.cli("submit", "other")
    project.cli("run", status=1)
    assert project.landed() == [] and "no test passes" in suite.alerts(project)["broken-check"]

    project.cli("submit", "repair")
    project.cli("run")
    assert project.landed() == ["repair", "other"] and suite.known_red(project) == {}


def test_a_hook_that_hides_failures_leaves_the_check_unproved_that_night(project):
    project.commit({**SHOP, "pyproject.toml": '[project]\nversion = "1"\n'})
    project.configure(checks=PYTEST)
    project.branch("bump", {"pyproject.toml": '[project]\nversion = "2"\n'})
    project.branch("hook", {"conftest.py": HOOK})

    project.cli("submit", "bump")
    project.cli("run")
    assert canaries(project) == 1 and not project.json("report")["unproved"]

    project.cli("submit", "hook")
    project.cli("run")
    assert "hides failures" in project.json("report")["unproved"][0]["reason"]
    assert "unproved" in project.cli("doctor").stdout


@pytest.mark.parametrize("command, files, hidden", [
    ("/usr/bin/python3 -m pytest",
     {**SHOP, "conftest.py": "def pytest_pyfunc_call():\n    return True\n"}, True),
    ("/usr/bin/python3 -m pytest test_shop.py", SHOP, False),
    pytest.param("go test ./...",
                 {"go.mod": "module shop\n", "shop.go": "package shop\nfunc Total() {}\n",
                  "shop_test.go": SWALLOW_IN_GO}, True, marks=ON_REQUEST),
    ("node --check a.mjs && { node --test; true; }",
     {"a.mjs": "", "a.test.mjs": "import test from 'node:test'; test('a', () => {});\n"}, True),
], ids=["tests-not-called", "our-test-not-collected", "go", "node"])
def test_doctor_sees_whether_a_failing_test_fails_the_check(project, command, files, hidden):
    if shutil.which(command.split()[0]) is None:
        pytest.skip("its toolchain is not installed")
    project.commit(files)
    project.configure(checks={"tests": {"run": command}})

    told = project.cli("doctor").stdout

    assert ("passes with a failing test" if hidden else "notices broken code") in told


def test_a_script_is_protected_behind_any_wrapper_but_its_arguments_are_not(project):
    project.commit({"ci/run": "#!/bin/sh\nexec sh check.sh\n", "main.c": "", "test_a.py": "#!\n"})
    project.configure(checks={"tests": {"run": "timeout -s KILL 60 ci/run main.c test_a.py"}})
    gut = project.brief("gut", "echo '#!/bin/sh' > ci/run")

    project.cli("run", gut, project.brief("work", "echo | tee -a main.c test_a.py"), status=1)

    assert project.task("gut")["wait"] == "approval" and project.landed() == ["work"]


@pytest.mark.skipif(shutil.which("npm") is None, reason="npm is not installed")
def test_a_detected_typecheck_stops_only_new_errors(project):
    error = "a.ts(1,1): error TS2322: {}\n"
    project.commit({
        "package.json": json.dumps({"scripts": {"test": "true", "typecheck": "tsc --noEmit"}}),
        "node_modules/.bin/tsc": "#!/bin/sh\ncat errors; exit 2\n", "errors": error.format("old")})
    project.configure(checks=None, attempts=1)
    project.branch("good", {"notes": "Fine.\n"})
    project.branch("bad", {"errors": error.format("old") + error.format("new")})

    project.cli("submit", "good", "bad")
    project.cli("run", status=1)

    assert project.landed() == ["good"] and "TS2322: new" in project.task("bad")["reason"]
