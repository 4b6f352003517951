"""Before bed: starting with no config, refusals that change nothing, the plan, and doctor."""

import json
from contextlib import closing

from fake_github import REPO, TOKEN, GitHub
from harness import AGENT
from model import Model


def refused(project, *words, **options):
    done = project.cli(*words, status=2, **options)
    assert done.stdout == "" and done.stderr.count("nightshift: ") == 1, done
    return done.stderr


def findings(project, status):
    report = project.json("doctor", status=status)
    assert report["ok"] == (status == 0)
    return {finding["subject"]: finding for finding in report["findings"]}


def test_bad_input_gets_one_clear_message_and_changes_nothing(project):
    good = project.brief("good")
    shallow = project.folder / "shallow"
    project.commit({"more": "history"})
    project.git("clone", "-q", "--depth=1", f"file://{project.repo}", shallow)

    for verb in ("add", "run"):
        assert "not in a git repository" in refused(project, verb, good, cwd=project.home)
        assert "git fetch --unshallow" in refused(project, verb, good, cwd=shallow)
        assert "typo.md:2: unknown key 'aftre'; did you mean 'after'?" in refused(
            project, verb, good, project.brief("typo", aftre=["good"]))
        assert f"known repositories: repo ({project.repo})" in refused(
            project, verb, good, project.brief("lost", repo="game"))
        assert "no file 'refactor'" in refused(project, verb, good, "refactor")
    project.write({"nightshift.yml": "target: main\n\nchekcs: {tests: make}\n"})
    assert "nightshift.yml:3: unknown key 'chekcs'; did you mean 'checks'?" in refused(
        project, "run", good)

    assert not project.state.exists() and not (shallow / ".git" / "nightshift").exists()


def test_a_doomed_night_fails_at_once(project):
    brief = project.brief("a")
    for keys, advice in (
        ({"checks": None}, "found no test command"),
        ({"agents": {"script": {"command": "/no/such/agent"}}}, "/no/such/agent is missing"),
        ({"setup": "no-such-manager install"}, "no-such-manager is not in PATH"),
    ):
        project.configure(**keys)
        assert advice in refused(project, "run", brief)
    assert project.tasks() == {}

    dry = project.cli("run", "--dry-run", brief)
    assert "Tasks (1)" in dry.stdout and "would stop at once: the setup" in dry.stderr


def test_a_script_in_the_repository_can_take_the_boards_turns_too(project):
    project.commit({"agent.sh": AGENT})
    project.configure(agents={"script": {"command": "./agent.sh"}}, roles=None)
    project.cli("run", project.brief("late", "touch x$NIGHTSHIFT_ATTEMPT; [ -e x3 ] || >x.bad"),
                project.brief("next", after=["late"]))
    assert project.landed() == ["late", "next"]
    assert project.events("turn.end") and not project.events("alert.open")


def test_a_repository_is_found_by_name_path_and_url(project):
    game = project.folder / "game"
    project.git("clone", "-q", project.repo, game)
    project.git("checkout", "-qb", "develop", cwd=game)
    project.git("remote", "set-url", "origin", "https://example.com/me/game.git", cwd=game)
    project.configure(target=None, repos={"app": ".", "game": {"path": "../game"}})

    project.cli("run", project.brief("here"), project.brief("name", repo="game"),
                project.brief("path", repo=str(game)),
                project.brief("url", repo="git@example.com:me/game"))

    assert project.landed() == ["here"]
    assert sorted(project.landed("develop", cwd=game)) == ["name", "path", "url"]


def test_a_landed_manifest_does_not_replace_the_detected_check(project):
    project.commit({"Makefile": "test:\n\tsh check.sh\n"})
    project.configure(checks=None, attempts=1)
    project.cli("run", project.brief(
        "manifest", """echo '{"scripts": {"test": "true"}}' > package.json"""))

    night = project.cli("run", project.brief("breaks", "touch it.bad"), status=1)

    assert "detected check make: make test" in night.stdout + night.stderr
    assert project.landed() == ["manifest"]


def test_init_and_the_dry_run_show_what_is_detected_and_start_nothing(project):
    project.write({"nightshift.yml": None, "TODO.md": "\ufeff* [ ] One\r\n* [x] Old\r\n1. [ ] Two"})
    project.commit({"Makefile": "test:\n\tsh check.sh\n"})
    project.env["PATH"] = f"{project.folder}/bin:/usr/bin:/bin"
    project.env["ANTHROPIC_API_KEY"] = "not-a-key"
    project.script("claude", "exit 1")

    detected = project.json("run", "--dry-run", "TODO.md")
    assert [(t["id"], t["follows"]) for t in detected["tasks"]] == [("one", ""), ("two", "one")]
    assert detected["repos"][0]["checks"][0]["run"] == "make test"
    assert detected["roles"]["work"] == ["claude"]

    assert "check tests: make test" in project.cli("init").stdout
    assert "is there already" in refused(project, "init")
    written = project.json("run", "--dry-run", "TODO.md")
    assert {**written, "until": 0} == {**detected, "until": 0}
    plan = project.cli("run", "--dry-run", "TODO.md").stdout
    assert "two  Two (follows one)" in plan and "stop at $25.00" in plan
    assert "not-a-key" not in json.dumps(written) + plan
    assert not project.state.exists()


def test_a_reworded_item_replaces_its_task_and_keeps_its_turn(project):
    def add(*items):
        project.write({"TODO.md": "".join(
            f"- [ ] {item}\n  ~~~sh\n  echo {item} >> order\n  ~~~\n" for item in items)})
        project.cli("add", "TODO.md")

    add("one", "tow", "three")
    add("one", "two", "three")
    project.cli("run")

    assert project.tasks()["tow"]["state"] == "cancelled"
    assert project.git("show", "main:order").split() == ["one", "two", "three"]
    assert project.landed() == ["one", "two", "three"]


def test_earlier_tasks_are_known_to_a_dry_run_and_survive_a_renamed_folder(project):
    project.cli("add", project.brief("a"))
    project.cli("run", "--dry-run", project.brief("b", after=["a"]))
    assert "unknown task" in refused(project, "run", "--dry-run", project.brief("c", after=["z"]))
    project.repo = project.repo.rename(project.folder / "renamed")
    project.state = project.repo / ".git" / "nightshift"
    project.cli("run")
    assert project.landed() == ["a"]


def test_doctor_passes_a_sound_set_up_and_sends_a_test(project):
    remote = project.folder / "remote.git"
    project.commit({"agent.sh": "#!/bin/sh\ntouch work\n"
                    f"echo $NIGHTSHIFT_ROLE $NIGHTSHIFT_TASK >> {project.shared}/calls\n"})
    project.git("clone", "-q", "--bare", project.repo, remote)
    project.git("remote", "add", "origin", remote)
    project.write({"uncommitted.bad": ""})
    project.env["GITHUB_TOKEN"] = TOKEN
    refs = project.git("ls-remote", "origin")

    with closing(GitHub()) as github:
        github.open(1, "An issue", "Its text")
        project.configure(
            mode="push", github={"repo": REPO, "api": github.api},
            agents={"script": {"command": "./agent.sh"}, "critic": {"command": "./agent.sh"}},
            roles={"work": "script", "review": "critic", "board": "none"},
            setup="touch ready", notify=[{"command": f"cat > {project.shared}/note"}],
            checks={"tests": {"run": "test -e ready && sh check.sh", "canary": "touch x.bad"}})
        found = findings(project, status=0)

    assert (project.shared / "calls").read_text() == "work doctor\nreview doctor\n"
    assert found["github"]["message"].endswith("labelled nightshift: 1")
    assert "push" in found and project.git("ls-remote", "origin") == refs
    assert {finding["level"] for finding in found.values()} == {"ok"}
    assert {"sandbox", "disk", "agent script", "check tests", "canary tests"} <= set(found)
    assert json.loads((project.shared / "note").read_text())["rule"] == "doctor"
    assert not (project.state / "doctor").exists() and project.tasks() == {}


def test_doctor_names_every_fault_with_its_fix(project):
    project.git("remote", "add", "origin", project.folder / "gone.git")
    project.configure(
        checks={"missing": "no-such-tool", "red": "echo it broke; false",
                "blind": {"run": "sh check.sh || true", "canary": "touch x.bad"}},
        repos={"app": ".", "site": {"url": str(project.folder / "gone.git"), "mode": "push"}},
        agents={"script": {"command": "/no/such/agent"}, "untracked": {"command": "./mine.sh"},
                "picky": {"command": "echo no such task; false"}},
        notify=[{"command": "exit 3"}], github={"repo": "me/app", "project": "app"},
        heartbeat={"disk_free": "900TB", "probes": {"vpn": "false"}})
    project.write({"mine.sh": "#!/bin/sh\n"})

    found = findings(project, status=1)

    faults = {subject: f"{finding['message']} {finding['fix']}"
              for subject, finding in found.items() if finding["level"] == "fault"}
    expected = {
        "disk": "make room", "agent script": "/no/such/agent is missing",
        "check missing of app": "install the program", "check red of app": "it broke",
        "canary blind of app": "passes on broken code", "clean copy of site": "gone.git",
        "notify command 1": "correct this entry", "probe vpn": "exits with 1",
        "github": "GITHUB_TOKEN", "agent untracked": "commit its script",
    }
    assert found["agent picky"]["level"] == "warning"
    assert "status 1\nno such task" in found["agent picky"]["message"]
    assert set(faults) == set(expected)
    for subject, words in expected.items():
        assert words in faults[subject]


def test_doctor_really_calls_each_model(project):
    with Model() as model:
        project.configure(
            checks="none", mode="diff", roles={"review": "judge", "board": "none"},
            agents={"script": {"command": project.agent},
                    "judge": {"url": f"{model.url}/v1", "model": "small"}})
        assert findings(project, status=0)["agent judge"]["level"] == "ok"
    assert findings(project, status=1)["agent judge"]["level"] == "fault"


def test_doctor_finds_a_remote_that_can_be_read_but_not_pushed_to(project):
    project.git("remote", "add", "origin", project.repo)
    project.git("remote", "set-url", "--push", "origin", project.folder / "gone.git")
    project.configure(mode="push")
    found = findings(project, status=1)
    assert [subject for subject in found if found[subject]["level"] == "fault"] == ["push"]


def test_a_brief_overwrites_only_the_task_of_its_own_file(project, tmp_path):
    first, second, link = (tmp_path / name / "same.md" for name in ("first", "second", "link"))
    for path in (first, second):
        path.parent.mkdir()
        path.write_text(f"Do the {path.parent.name} thing.\n")
    link.parent.symlink_to(first.parent)
    project.configure()
    project.cli("add", str(first))

    for verb in (["add"], ["run", "--dry-run"]):
        assert "is already there" in project.cli(*verb, str(second), status=2).stderr
    first.write_text("Do it otherwise.\n")
    assert project.cli("add", str(link)).stdout.startswith("changed")
    first.unlink()
    assert project.cli("add", str(second)).stdout.startswith("changed")
