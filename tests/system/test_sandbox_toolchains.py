"""A fresh copy runs a project's tests with its own package manager, and none of that lands."""

import json
import shutil
import subprocess
import zipfile

import pytest

from harness import SOURCE

pytestmark = pytest.mark.slow


def need(project, program):
    if shutil.which(program, path=project.env["PATH"]) is None:
        pytest.skip(f"{program} is not installed")


def assert_lands_cleanly(project, test, **keys):
    """The agent runs the tests too. Two tasks, so that the second finds a used slot."""
    project.configure(lanes=1, checks={"tests": {"run": test}}, attempts=1, **keys)
    start = project.tip()

    project.cli("run", *[project.brief(id, f"{test} && echo {id} >> README") for id in "ab"])

    assert project.landed() == ["a", "b"]
    assert project.git("diff", "--name-only", start, "main") == "README"


def run(project, *words, cwd=None):
    subprocess.run(words, cwd=cwd or project.repo, env=project.env, check=True)


def node_project(project):
    """Its one dependency is a tarball in the repository, so that no registry is needed."""
    need(project, "npm")
    package = project.folder / "package"
    package.mkdir()
    (package / "package.json").write_text('{"name": "dep", "version": "1.0.0"}')
    (package / "index.js").write_text("module.exports = 42")
    run(project, "tar", "czf", project.repo / "dep.tgz", "package", cwd=project.folder)
    manifest = {"scripts": {"test": "node test.js"}, "dependencies": {"dep": "file:dep.tgz"}}
    project.git("add", "dep.tgz")
    project.commit({"package.json": json.dumps(manifest),
                    "test.js": "require('assert').equal(require('dep'), 42)"})


def python_project(project):
    with zipfile.ZipFile(project.repo / "dep-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("dep.py", "answer = 42")
        wheel.writestr("dep-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: dep\nVersion: 1\n")
        wheel.writestr("dep-1.dist-info/WHEEL",
                       "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("dep-1.dist-info/RECORD", "")
    project.git("add", "dep-1-py3-none-any.whl")
    project.commit({"test.py": "import dep\nassert dep.answer == 42\n"})


def test_npm(project):
    node_project(project)
    run(project, "npm", "install", "--package-lock-only", "--offline")
    project.git("add", "package-lock.json")
    project.git("commit", "-qm", "Lock")
    assert_lands_cleanly(project, "npm test", setup="npm ci --offline")


def test_pnpm_installed_under_the_home(project):
    node_project(project)
    prefix = project.home / ".nvm" / "versions" / "node" / "v0"
    subprocess.run(["npm", "install", "--global", "--prefix", prefix, "pnpm@9"], check=True)
    project.env["PATH"] = f"{prefix}/bin:{project.env['PATH']}"
    assert_lands_cleanly(project, "test ! -e .pnpm-store && pnpm test",
                         setup="pnpm install --offline")


def test_a_copied_virtual_environment(project):
    python_project(project)
    run(project, "/usr/bin/python3", "-m", "venv", "--without-pip", ".venv")
    with zipfile.ZipFile(next(project.repo.glob("*.whl"))) as wheel:
        wheel.extractall(next(project.repo.glob(".venv/lib/*/site-packages")))
    project.write({".venv/bin/tests": f"#!{project.repo}/.venv/bin/python\nimport dep\n"})
    assert_lands_cleanly(project, ".venv/bin/python test.py && .venv/bin/tests", copy=[".venv"])


def test_uv(project):
    project.env["PATH"] += f":{SOURCE}/tests/tools/uv/bin"
    need(project, "uv")
    python_project(project)
    project.commit({"pyproject.toml": """
        [project]
        name = "app"
        version = "1"
        dependencies = ["dep"]
        [tool.uv.sources]
        dep = {path = "dep-1-py3-none-any.whl"}
    """})
    assert_lands_cleanly(project, "uv run --offline test.py", setup="uv sync --offline")
