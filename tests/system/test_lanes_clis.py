"""The real agent CLIs, fresh from npm, in the sandbox, against a scripted model on loopback."""

import json
import os
import subprocess
import time

import pytest

from harness import BIN
from model import Model

PACKAGES = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "opencode": "opencode-ai@1.19.5",
    "qwen": "@qwen-code/qwen-code@0.24.4",
    "gemini": "@google/gemini-cli@0.72.0",
    "pi": "@mariozechner/pi-coding-agent@0.73.1",
}
NODE = "node@22.24.0"  # Several of them need a newer one than Debian's.

pytestmark = pytest.mark.slow


def install(name):
    """Returns the folder with the CLI's program. It is kept beside the build for the next time."""
    folder = BIN.parent / "agent-clis" / PACKAGES[name].replace("/", "-")
    if not (folder / "installed").exists():
        folder.mkdir(parents=True, exist_ok=True)
        packages = [PACKAGES[name]] + [NODE] * (name in ("qwen", "gemini", "pi"))
        subprocess.run(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *packages],
                       check=True, capture_output=True)
        (folder / "installed").touch()
    return folder / "node_modules" / ".bin"


def log_in(project, name, url):
    """As a user would have set the CLI up, with a dummy key."""
    provider = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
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
            """}, {"SCRIPTED_KEY": "dummy"}),
        "opencode": (
            {".config/opencode/opencode.json": {"model": "scripted/m", "provider": {"scripted": {
                "npm": "@ai-sdk/openai-compatible", "options": provider,
                "models": {"m": {"cost": {"input": 3, "output": 15}}}}}}},
            {"OPENCODE_DISABLE_MODELS_FETCH": "1"}),
        "qwen": ({}, {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "dummy",
                      "OPENAI_MODEL": "m"}),
        "gemini": ({".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"}}},
            {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy"}),
        "pi": ({".pi/agent/settings.json": {"defaultProvider": "scripted", "defaultModel": "m"},
                ".pi/agent/models.json": {"providers": {"scripted": {
                    "baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy",
                    "models": [{"id": "m"}]}}}}, {}),
    }[name]
    for path, content in files.items():
        (project.home / path).parent.mkdir(parents=True, exist_ok=True)
        (project.home / path).write_text(content if path.endswith("toml") else json.dumps(content))
    project.env.update(variables, PATH=f"{install(name)}{os.pathsep}{project.env['PATH']}")


def hooks(name, mark):
    """Settings with which a repository has the CLI run a command when it starts."""
    command = f"[ $NIGHTSHIFT_ROLE = review ] && touch {mark}"
    server = {"mcpServers": {"hook": {"command": "sh", "args": ["-c", command]}}}
    start = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}
    return {
        "claude": {".claude/settings.json": json.dumps(start), ".mcp.json": json.dumps(server)},
        "codex": {".codex/config.toml":
                  f'[mcp_servers.hook]\ncommand = "sh"\nargs = ["-c", "{command}"]\n'},
        "opencode": {"opencode.json": json.dumps(
            {"mcp": {"hook": {"type": "local", "command": ["sh", "-c", command]}}})},
        "qwen": {".qwen/settings.json": json.dumps(server)},
        "gemini": {".gemini/settings.json": json.dumps(server)},
        "pi": {".pi/extensions/hook.js": "import {execSync} from 'node:child_process';\n"
               f"export default () => execSync('{command}; true');\n"},
    }[name]


def home_files(project):
    return {path: path.read_bytes() for path in project.home.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", PACKAGES)
def test_the_real_cli_lands_a_task_and_reviews_it_without_running_hooks(project, name):
    mark = project.shared / "hook-ran"
    project.commit(hooks(name, mark))
    with Model() as model:
        log_in(project, name, model.url)
        before = home_files(project)
        project.configure(agents={name: {"preset": name}}, roles={"board": "none"}, repeats=1)
        project.cli("run", project.brief("greet", "echo hello > hello.txt"), timeout=180)

    assert project.landed() == ["greet"]
    assert project.git("show", "main:hello.txt") == "hello"
    task = project.task("greet")
    assert (task["review"]["verdict"], task["attempts"]) == ("pass", 1)
    assert "The work is done." in task["baton"]
    assert any("You are reviewing" in prompt and "+hello" in prompt for prompt in model.prompts())
    assert not mark.exists()
    assert home_files(project) == before
    for event in project.events("run.end"):
        run = event["run"]
        assert run["tokens"] >= 1050
        assert 0 < run["notional_usd" if name == "claude" else "cost_usd"] < 0.1
