"""Real package managers install a project's dependencies and add one, with no config.

A slow trial that uses this machine's registries, so it runs only on request:

    NIGHTSHIFT_REGISTRIES=1 python3 -m pytest tests/system/test_package_managers.py
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import SOURCE

pytestmark = [pytest.mark.slow, pytest.mark.skipif(
    not os.environ.get("NIGHTSHIFT_REGISTRIES"), reason="set NIGHTSHIFT_REGISTRIES=1")]

TOOLS = [SOURCE / "tests/tools" / folder for folder in ("node/bin", "node_modules/.bin", "uv/bin")]
PACKAGE = {"package.json": json.dumps({"name": "p", "dependencies": {"is-number": "7.0.0"}})}
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>a</groupId><artifactId>a</artifactId><version>1</version><dependencies>
<dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version>
</dependency></dependencies></project>
"""
GSON = ("<dependency><groupId>com.google.code.gson</groupId><artifactId>gson</artifactId>"
        "<version>2.10.1</version></dependency>")
CARGO = {"src/lib.rs": "", "Cargo.toml": '[package]\nname = "p"\nversion = "0.1.0"\n'}

# The program, the project's files, its setup, its check, and how an agent adds a dependency.
PROJECTS = {
    "npm": ("npm", PACKAGE, "npm install", "node -e 'require(\"is-number\")'", "npm install ms"),
    "pnpm": ("pnpm", PACKAGE, "pnpm install", "node -e 'require(\"is-number\")'", "pnpm add ms"),
    "pip": ("python3", {"requirements.txt": "six\n"},
            "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
            ".venv/bin/python -c 'import six'",
            ".venv/bin/pip install idna && echo idna >> requirements.txt"),
    "uv": ("uv", {"pyproject.toml": '[project]\nname = "p"\nversion = "1"\ndependencies = ["six"]'},
           "uv sync", "uv run python -c 'import six'", "uv add idna"),
    "cargo": ("cargo", {**CARGO, "Cargo.toml": CARGO["Cargo.toml"] + '[dependencies]\nitoa = "1"'},
              None, "cargo check", "cargo add either && cargo check"),
    "cargo-first-dependency": ("cargo", CARGO, None, "cargo check",
                               "cargo add either && cargo check"),
    "go": ("go", {"go.mod": "module p\ngo 1.21\nrequire github.com/google/uuid v1.6.0\n"},
           None, "go mod download", "go get github.com/pkg/errors@v0.9.1"),
    "maven": ("mvn", {"pom.xml": POM}, None, "mvn -B -q test-compile",
              f"sed -i 's|</dependencies>|{GSON}&|' pom.xml && mvn -B -q test-compile"),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_an_agent_adds_a_dependency(project, name):
    program, files, setup, check, add = PROJECTS[name]
    project.env["PATH"] = os.pathsep.join([*map(str, TOOLS), project.env["PATH"]])
    for key, folder in (("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")):
        project.env[key] = os.environ.get(key, str(Path.home() / folder))
    project.env.update((key, value) for key, value in os.environ.items()
                       if re.search("(?i)cert|ca_bundle|proxy|registry|index", key))
    if not shutil.which(program, path=project.env["PATH"]):
        pytest.skip(f"{program} is not installed")
    project.commit({**files, ".gitignore": "node_modules\n.venv\ntarget\n"})
    project.configure(sandbox=None, attempts=1, setup=setup, checks={"tests": {"run": check}})

    project.cli("run", project.brief("add", f"{add} && touch added"), status=None, timeout=900)
    if project.tasks()["add"]["state"] == "needs_you":  # A manifest may be protected.
        project.cli("approve", "add")
        project.cli("run", timeout=900)

    assert project.landed() == ["add"] and (project.repo / "added").exists()
    assert project.json("report")["refused_hosts"] == []
