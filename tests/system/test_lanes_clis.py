"""The real agent CLIs, fresh from npm, in the sandbox, against a scripted model on loopback."""

import fcntl
import json
import os
import platform
import subprocess
import tempfile
import time

import pytest

from harness import BIN, SOURCE, wait_for
from model import Model
from offline import OfflineProject

PACKAGES = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "opencode": "opencode-ai@1.19.5",
    "qwen": "@qwen-code/qwen-code@0.24.4",
    "gemini": "@google/gemini-cli@0.72.0",
    "pi": "@mariozechner/pi-coding-agent@0.73.1",
}
KEY = "dummy-key-0123456789abcdef"
# Lists each file of the sandbox that has the key, without the key itself being in the brief.
SEARCH = (f"grep -rlsa '{KEY[:-1]}[{KEY[-1]}]' ~/.[cgpql]* . /tmp /run/nightshift/exchange "
          "/proc/[0-9]*/environ /proc/[0-9]*/cmdline")
OLDEST_NODE = {"qwen": 20, "gemini": 20, "pi": 20}
NODE = SOURCE / "tests" / "tools" / "node" / "bin"
ON_REQUEST = pytest.mark.skipif(not os.environ.get("NIGHTSHIFT_ALL_CLIS"),
                                reason="set NIGHTSHIFT_ALL_CLIS=1 for gemini and pi")

pytestmark = pytest.mark.slow


@pytest.fixture
def project():
    """With a home under /tmp, codex omits a helper that it needs beside bubblewrap 0.8."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        project = OfflineProject(folder)
        project.env["PATH"] = f"{NODE}:{project.env['PATH']}"
        yield project
        print(project.logs())
        project.close()


def require_node(project, name):
    found = int(subprocess.check_output(["node", "-p", "parseInt(process.versions.node)"],
                                        env=project.env))
    if found < OLDEST_NODE.get(name, 0):
        pytest.skip(f"{name} does not start on Node {found}, and tests/tools/install found no "
                    "micromamba to fetch a newer one with")


def npm_arguments(name):
    """Left to itself, npm would also fetch builds for other C libraries and processors."""
    cpu = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
    version = PACKAGES[name].rpartition("@")[2]
    return [PACKAGES[name], *{
        "claude": ["--omit=optional", f"@anthropic-ai/claude-code-linux-{cpu}@{version}"],
        "opencode": ["--omit=optional", f"opencode-linux-{cpu}@{version}"],
        "qwen": ["--omit=optional"],
    }.get(name, [])]


def install(name):
    """Returns the folder with the CLI's program. It is kept beside the build for the next time."""
    folder = BIN.parent / "agent-clis" / PACKAGES[name].replace("/", "-")
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two tests may want it at once.
        if not (folder / "installed").exists():
            subprocess.run(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund",
                            *npm_arguments(name)], check=True)
            (folder / "installed").touch()
    return folder / "node_modules" / ".bin"


def log_in(project, name, url):
    """As a user would have set the CLI up, with a dummy key."""
    provider = {"baseURL": f"{url}/v1", "apiKey": KEY}
    files, variables = {
        "claude": ({".claude/.credentials.json": {"claudeAiOauth": {
            "accessToken": "dummy", "refreshToken": "dummy", "scopes": ["user:inference"],
            "expiresAt": int(time.time() + 86400) * 1000}}}, {"ANTHROPIC_BASE_URL": url}),
        "codex": ({".codex/config.toml": f"""
            model = "scripted"
            model_provider = "scripted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            env_key = "SCRIPTED_KEY"
            [features]
            """}, {"SCRIPTED_KEY": KEY}),
        "opencode": (
            {".config/opencode/opencode.json": {"model": "scripted/m", "provider": {"scripted": {
                "npm": "@ai-sdk/openai-compatible", "options": provider,
                "models": {"m": {"cost": {"input": 3, "output": 15}}}}}}},
            {"OPENCODE_DISABLE_MODELS_FETCH": "1"}),
        "qwen": ({}, {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY,
                      "OPENAI_MODEL": "m"}),
        "gemini": ({".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"}}},
            {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}),
        "pi": ({".pi/agent/settings.json": {"defaultProvider": "scripted", "defaultModel": "m"},
                ".pi/agent/models.json": {"providers": {"scripted": {
                    "baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY,
                    "models": [{"id": "m"}]}}}}, {}),
    }[name]
    for path, content in files.items():
        (project.home / path).parent.mkdir(parents=True, exist_ok=True)
        (project.home / path).write_text(content if path.endswith("toml") else json.dumps(content))
    project.env.update(variables, PATH=f"{install(name)}:{project.env['PATH']}")


def hooks(name, mark):
    """Settings with which a repository has the CLI run a command when it starts."""
    command = f"[ -e hello.txt ] && touch {mark}-in-review || touch {mark}-in-work"
    server = {"mcpServers": {"hook": {"command": "sh", "args": ["-c", command]}}}
    start = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}
    return {
        "claude": {".claude/settings.json": json.dumps(start), ".mcp.json": json.dumps(server)},
        "codex": {".codex/config.toml":
                  f'[mcp_servers.hook]\ncommand = "sh"\nargs = ["-c", "{command}"]\n'},
        "opencode": {"opencode.json": json.dumps(
            {"mcp": {"hook": {"type": "local", "command": ["sh", "-c", command]}}})},
        "qwen": {".qwen/settings.json": json.dumps(server)},
        "gemini": {".gemini/settings.json": json.dumps({**server, **start})},
        "pi": {".pi/extensions/hook.js": "import {execSync} from 'node:child_process';\n"
               f"export default () => execSync('{command}; true');\n"},
    }[name]


def home_files(project):
    """All but the slots, which have their place in the user's cache folder."""
    return {path: path.read_bytes() for path in project.home.rglob("*")
            if path.is_file() and not path.is_relative_to(project.slots)}


@pytest.mark.parametrize("name", [
    pytest.param(name, marks=[ON_REQUEST] * (name in ("gemini", "pi"))) for name in PACKAGES])
def test_the_real_cli_lands_a_task_and_reviews_it_without_running_hooks(project, name):
    require_node(project, name)
    mark = project.shared / "hook"
    project.commit(hooks(name, mark))
    with Model(project.listener) as model:
        log_in(project, name, model.url)
        before = home_files(project)
        project.configure(agents={name: {"preset": name}}, roles={"board": "none"}, repeats=1)
        brief = project.brief("greet", "echo hello > hello.txt; echo $PATH > path.txt; "
                              f"cat /proc/net/route > routes.txt; {SEARCH} > found.txt",
                              review="tr a-z A-Z < hello.txt")
        project.cli("run", brief, timeout=180)

    assert project.landed() == ["greet"]
    # Nothing of the CLI's own lands with the brief's text files.
    assert project.git("diff", "--name-only", "main^", "main", "--", ":!*.txt") == ""
    assert project.git("show", "main:hello.txt") == "hello"
    assert str(install(name)) in project.git("show", "main:path.txt").split(os.pathsep)
    assert project.git("show", "main:routes.txt").splitlines()[1:] == []  # Only a heading.
    assert project.git("show", "main:found.txt") == ""
    assert name == "claude" or all(KEY in str(headers) for headers, _ in model.requests)
    task = project.task("greet")
    assert (task["review"]["verdict"], task["attempts"]) == ("pass", 1)
    assert "The work is done." in task["baton"]
    assert any("You are reviewing" in prompt and "+hello" in prompt for prompt in model.prompts())
    # Only codex reviews with a shell, in a sandbox of its own inside ours.
    assert any("HELLO" in prompt for prompt in model.prompts()) == (name == "codex")
    # That it ran for the worker shows that the hook is real. Two CLIs run none unasked.
    ran = [path.name for path in project.shared.iterdir()]
    assert ran == ([] if name in ("codex", "gemini") else ["hook-in-work"])
    assert home_files(project) == before
    for event in project.events("run.end"):
        run = event["run"]
        assert run["tokens"] >= 1050
        assert 0 < run["notional_usd" if name == "claude" else "cost_usd"] < 0.1


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_key_for_the_clis_own_provider_reaches_the_model_and_not_the_sandbox(project, name):
    with Model(project.listener) as model:
        project.env["PATH"] = f"{install(name)}:{project.env['PATH']}"
        if name == "claude":
            project.env.update(ANTHROPIC_API_KEY=KEY, ANTHROPIC_BASE_URL=model.url)
        else:
            (project.home / ".codex").mkdir()
            (project.home / ".codex/auth.json").write_text(json.dumps({"OPENAI_API_KEY": KEY}))
            (project.home / ".codex/config.toml").write_text(
                f'model = "scripted"\nopenai_base_url = "{model.url}/v1"\n')
        project.configure(agents={name: {"preset": name}}, repeats=1,
                          roles={"review": "none", "board": "none"})
        project.cli("run", project.brief("look", f"{SEARCH} > found.txt"), timeout=180)

    assert project.git("show", "main:found.txt") == ""
    assert model.requests and all(KEY in str(headers) for headers, _ in model.requests)
    assert project.json("report")["refused_hosts"] == []  # Nothing tempts the user to open more.


def test_the_real_claude_is_stopped_at_its_cap_its_limit_and_a_refused_key(project):
    with Model(project.listener) as model:
        log_in(project, "claude", model.url)
        project.configure(agents={"claude": {"preset": "claude"}}, attempts=1,
                          roles={"review": "none", "board": "none"}, budget={"run_usd": 0.001})
        project.env["ANTHROPIC_API_KEY"] = "dummy"
        project.cli("run", project.brief("dear"), status=1)
        assert "maximum budget" in project.tasks()["dear"]["reason"]

        model.refusal = (401, "Invalid API key")
        project.cli("run", project.brief("later"), status=1, timeout=60)
        assert (project.task("later")["wait"], project.task("later")["attempts"]) == ("login", 0)

        del project.env["ANTHROPIC_API_KEY"]
        reset = int(time.time()) + 7200
        model.refusal = (429, "Limit reached")
        model.headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in [
            ("status", "rejected"), ("reset", reset), ("representative-claim", "five_hour")]}
        project.cli("up")
        until = time.strftime("(waiting until %a %H:%M)", time.localtime(reset))
        wait_for(lambda: project.tasks()["later"]["reason"].endswith(until), "the stated reset")
        assert project.tasks()["later"]["attempts"] == 0
