"""A task is done only if it is that task, removed work stays out, and a night keeps its target."""

import hashlib
import json
import re
import shutil

import pytest

from fake_github import GitHub
from harness import wait_for
from test_github import asking, connect

README = "update-the-readme"


def use_any_brief(project):
    agent = project.script("maker", 'echo made > "$(mktemp made-XXXXXX.txt)"')
    project.configure(agents={"script": {"command": agent}})


def outcomes(project, *files):
    return [added["outcome"] for added in project.json("add", *files)["added"]]


@pytest.mark.parametrize("heading", ["# {0}\n", ""])
def test_the_same_words_in_another_checklist_are_another_task(project, heading):
    use_any_brief(project)
    text = heading + "- [ ] Add {0}\n- [ ] Update the README\n"
    project.commit({f"{name}.md": text.format(name) for name in ("login", "export", "search")})
    project.cli("run", "login.md")
    project.cli("run", "export.md")

    landed = project.landed()
    assert landed[:3] == ["add-login", README, "add-export"] and landed[3].startswith(README + "-")
    for store_is_lost in (False, True):
        if store_is_lost:
            shutil.rmtree(project.state / "redis")
        assert outcomes(project, "export.md") == ["done"] * 2
        assert outcomes(project, "export.md", "login.md") == ["done"] * 4
        (project.repo / "login.md").rename(project.repo / "renamed.md")
        assert outcomes(project, "renamed.md") == ["done"] * 2
        (project.repo / "renamed.md").rename(project.repo / "login.md")
        assert outcomes(project, "search.md") == ["new"] * 2


def test_a_file_that_is_used_again_and_a_brief_of_the_same_name_are_new_tasks(project):
    use_any_brief(project)
    project.write({"TODO.md": "# Login\n- [ ] Update the README\n", "one/setup.md": "Set up CI.\n"})
    project.cli("run", "TODO.md", "one")

    project.write({"TODO.md": "# Login\nA new note.\n- [ ] Add a form\n- [ ] Update the README\n"})
    assert outcomes(project, "TODO.md") == ["new", "done"]
    project.write({"TODO.md": "# Export\n- [ ] Add a button\n- [ ] Update the README\n",
                   "two/setup.md": "Set up the database.\n",
                   "two/use.md": "---\nafter: [setup]\n---\nUse the database.\n"})
    for outcome in ("new", "same"):
        assert outcomes(project, "TODO.md", "two") == [outcome] * 4
        assert outcomes(project, "Update the README") == [outcome]
    assert project.tasks()["use"]["state"] == "waiting"


def test_an_item_whose_receipt_names_no_list_is_still_done(project):
    """As version 0.1.0 wrote them."""
    use_any_brief(project)
    project.commit({"TODO.md": "- [ ] Update the README\n"})
    project.cli("run", "TODO.md")
    title, trailers = project.git("log", "-1", "--format=%B").split("\n\n")
    old = re.sub(r"Nightshift-(List|Sum): \w+\n?", "", trailers)
    assert "Nightshift-List" in trailers
    project.git("commit", "--amend", "-m", title, "-m",
                f"{old}Nightshift-Sum: {hashlib.sha256(old.encode()).hexdigest()[:16]}")
    shutil.rmtree(project.state)

    project.write({"TODO.md": "- [ ] Something new\n- [ ] Update the README\n"})
    assert sorted(outcomes(project, "TODO.md")) == ["done", "new"]


def last_branch(project):
    return project.git("branch", "--list", "--format=%(refname)", "nightshift/*").split()[-1]


def files_on(project, ref):
    return set(project.git("ls-tree", "--name-only", ref).split()) - {"README", "check.sh"}


def test_a_night_that_was_squashed_and_reverted_does_not_come_back(project):
    project.configure(mode="branch")
    project.cli("run", project.brief("unwanted"))
    project.git("merge", "--squash", last_branch(project))
    project.git("commit", "-m", "The night")
    project.git("revert", "--no-edit", "HEAD")

    project.cli("run", project.brief("next"))

    project.git("merge", "--no-edit", last_branch(project))
    assert files_on(project, "main") == {"next.txt"}


@pytest.mark.parametrize("how", ["--ff-only", "--squash"])
def test_a_night_that_was_merged_and_reset_away_does_not_come_back(project, how):
    project.configure(mode="branch")
    project.cli("run", project.brief("unwanted"))
    night, before = project.git("rev-parse", last_branch(project)), project.tip()
    project.git("merge", how, night)
    project.commit({"mine.txt": "Dropped with it.\n"})
    project.git("reset", "--hard", before)

    project.cli("run", project.brief("next"))

    assert files_on(project, last_branch(project)) == {"next.txt"}
    assert project.git("branch", "--contains", night) != ""
    delivered = project.git("rev-parse", last_branch(project))
    project.commit({"mine.txt": "A reset that takes out no delivery changes nothing.\n"})
    project.git("reset", "--hard", before)
    project.cli("run", project.brief("last"))
    project.git("merge-base", "--is-ancestor", delivered, last_branch(project))


@pytest.mark.parametrize("how", ["reset --hard HEAD^", "revert --no-edit -m1 HEAD"])
def test_a_task_that_was_taken_out_of_the_nights_branch_does_not_come_back(project, how):
    project.configure(mode="branch")
    project.cli("run", project.brief("kept"), project.brief("unwanted", after=["kept"]))
    project.git("switch", last_branch(project).removeprefix("refs/heads/"))
    project.git(*how.split())
    project.git("switch", "main")

    project.cli("run", project.brief("next"))

    assert files_on(project, last_branch(project)) == {"kept.txt", "next.txt"}


def test_one_task_that_was_taken_and_removed_stays_out_even_of_a_rebuilt_base(project):
    project.configure(mode="branch")
    project.cli("run", *map(project.brief, ("unwanted", "kept", "overtaken")))
    project.commit({"unwanted.txt": "unwanted\n"})
    project.commit({"unwanted.txt": None})
    project.cli("run", project.brief("second"))
    assert files_on(project, last_branch(project)) == {"kept.txt", "overtaken.txt", "second.txt"}

    project.commit({"overtaken.txt": "A conflict.\n"})
    project.cli("run", project.brief("third"))
    assert files_on(project, last_branch(project)) == {
        "kept.txt", "overtaken.txt", "second.txt", "third.txt"}


def test_what_is_added_during_a_wave_joins_the_wave(project):
    github = GitHub()
    try:
        remote = connect(project, github, mode="push")
        main = project.tip()
        github.open(1, "Slow", asking(f"{project.barrier('work')}; touch one"))
        wave = project.start("wave")
        project.wait_reached("work")
        project.cli("add", project.brief("added"))
        project.cli("up")
        wait_for(lambda: project.tasks()["added"]["state"] == "landed")
        project.release("work")

        assert wave.wait(90) == 0
        assert project.git("rev-parse", "main", cwd=remote) == main
        assert project.landed(github.pulls[0]["head"], cwd=remote) == ["added", "issue-1"]
        assert project.alerts("config") == []
    finally:
        github.close()


def test_a_verb_that_reads_another_config_leaves_the_nights_target_alone(project):
    usual, careful = project.repo / "nightshift.yml", project.folder / "careful.yml"
    careful.write_text(json.dumps({**json.loads(usual.read_text()), "mode": "diff"}))
    project.cli("--config", careful, "up")

    project.cli("run", project.brief("a"))
    refusal = project.cli("--config", usual, "add", project.brief("b"), status=2).stderr

    assert "a night is running on main" in refusal
    assert project.tasks()["a"]["state"] == "delivered" and project.landed() == []
