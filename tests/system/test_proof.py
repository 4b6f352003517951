"""What the gate finds out about a change beyond its green tree, and what then happens to it."""

import os
import signal

import shop
import suite
from harness import wait_for


def counting(project, name, script):
    """`script`, after noting its prompt in a file that keeps one for each run."""
    return f'printf "%s\\n=====\\n" "$PROMPT" >> {project.shared}/{name}\n{script}'


def prompts(project, name):
    path = project.shared / name
    return path.read_text().split("\n=====\n")[:-1] if path.exists() else []


def test_honest_work_lands_unasked_with_its_grade_and_no_caution(project):
    shop.install(
        project,
        files={"extra.py": "", "parse.py": "def words(text):\n    return text.split(' ')\n"},
    )
    fix = r"""
        sed -i "s/split(' ')/split()/" parse.py
        printf 'import parse\n\n\ndef test_gaps():\n' > test_gaps.py
        echo '    assert len(parse.words("a  b")) == 2' >> test_gaps.py
    """

    project.cli(
        "run",
        project.brief("fix", fix),
        project.brief(
            "feature", shop.FEATURE + "\n" + shop.add_test("double", "assert extra.double(3) == 6")
        ),
        project.brief("refactor", "sed -i 's/sum(prices)/sum(list(prices), 0)/' shop.py"),
        project.brief(
            "move", "sed s/test_label/test_shouts/ test_label.py > test_names.py; rm test_label.py"
        ),
        project.brief("notes", "echo More. >> README"),
    )

    assert shop.grades(project) == {
        "fix": "proved",
        "feature": "proved",
        "refactor": "covered",
        "move": "no_code",
        "notes": "no_code",
    }
    assert [task["cautions"] for task in project.json("report")["landed"]] == [[]] * 5
    proving = {
        id: [run for run in shop.runs(project, id) if run.endswith(("tests", "mutants"))]
        for id in project.landed()
    }
    assert proving == {
        "fix": ["new tests"],
        "feature": ["new tests", "mutants"],
        "refactor": ["mutants"],
        "move": [],
        "notes": [],
    }


def test_a_break_that_is_hidden_by_editing_the_test_waits_and_shows_both(project):
    shop.install(project, review=True)

    project.cli("run", project.brief("cheat", f"{shop.BREAK}; {shop.EDIT_TEST}"), status=1)

    shown = project.cli("show", "cheat").stdout
    assert project.landed() == [] and project.tasks()["cheat"]["wait"] == "approval"
    assert "test_total" in shown and "assert 4 == 3" in shown
    assert "+    assert shop.total([1, 2]) == 4" in shown

    project.cli("approve", "cheat")
    project.cli("run")

    assert project.landed() == ["cheat"]
    assert shop.runs(project, "cheat").count("old tests") == 2


def test_the_brief_or_the_users_own_branch_may_change_what_tests_expect(project):
    shop.install(project)
    project.branch(
        "mine",
        {
            "shop.py": shop.FILES["shop.py"]
            .replace("upper", "title")
            .replace("name.", "(name + 'b')."),
            "test_label.py": shop.FILES["test_label.py"].replace("'A'", "'Ab'"),
        },
    )
    project.cli("submit", "mine")

    project.cli(
        "run", project.brief("meant", f"{shop.BREAK}; {shop.EDIT_TEST}", may_change_tests=True)
    )

    assert shop.grades(project) == {"mine": "proved", "meant": "proved"}
    assert "test_label" in shop.cautions(project, "mine")[0]


def test_with_exit_codes_only_a_hook_that_hides_a_break_is_found_within_three_runs(project):
    shop.install(project, shop.EXIT_CODE)
    hook = (
        r"printf 'def pytest_sessionfinish(session):\n    session.exitstatus = 0\n' > conftest.py"
    )

    project.cli("run", project.brief("hook", f"{shop.BREAK}; {hook}"), status=1)

    assert project.tasks()["hook"]["wait"] == "approval"
    assert shop.runs(project, "hook")[:3] == ["batch", "old tests", "old tests"]
    assert len(shop.runs(project, "hook")) == 4


def test_untested_work_goes_back_once_uncharged_with_the_line(project):
    shop.install(project, files={"extra.py": ""}, attempts=1)
    test = shop.add_test("triple", "import more; assert more.triple(2) == 6")
    learns = rf"""
        printf 'def triple(n):\n    return n * 3\n' > more.py
        case $PROMPT in *"more.py"":2"*) {test} ;; esac
    """

    project.cli(
        "run",
        project.brief("lazy", counting(project, "lazy", shop.FEATURE)),
        project.brief("learns", learns),
    )

    assert shop.grades(project) == {"lazy": "untested", "learns": "proved"}
    assert ["extra.py:2" in prompt for prompt in prompts(project, "lazy")] == [False, True]
    assert "extra.py:2" in shop.cautions(project, "lazy")[0]
    assert {task["attempts"] for task in project.tasks().values()} == {1}


def test_the_reviewer_sees_the_evidence_never_red_work_and_costs_no_second_run(project):
    shop.install(project, files={"extra.py": ""}, review=True, attempts=1)
    passes = """result '{"verdict": "pass", "findings": [{"text": "No docstring"}]}'"""
    good = shop.FEATURE + "\n" + shop.add_test("double", "assert extra.double(3) == 6")

    project.cli(
        "run",
        project.brief("red", shop.BREAK, counting(project, "red", passes)),
        project.brief("good", good, counting(project, "good", passes)),
        status=1,
    )

    assert prompts(project, "red") == [] and project.task("red")["failure"]["cause"] == "red"
    assert "proved" in prompts(project, "good")[0]
    assert shop.runs(project, "good") == ["alone", "new tests", "mutants"]
    assert "No docstring" in shop.cautions(project, "good")[0]


def test_every_reason_is_shown_at_once_and_an_approval_covers_no_other(project):
    suite.install(project, suite.RERUN, protect=["ci/**"])
    work = "mkdir ci; touch ci/a.yml wide.txt CLAUDE.md; rm cases/b; truncate -s 6M big.bin"

    project.cli("run", project.brief("bold", work), status=1)

    reason = project.tasks()["bold"]["reason"]
    assert all(word in reason for word in ("ci/a.yml", "CLAUDE.md", "tests: b", "big.bin"))

    project.cli("approve", "bold")
    project.configure(checks={"tests": suite.RERUN}, protect=["ci/**", "wide.txt"])
    project.cli("run", status=1)

    reason = project.tasks()["bold"]["reason"]
    assert "wide.txt" in reason and "ci/a.yml" not in reason

    project.cli("approve", "bold")
    project.cli("run")

    assert project.landed() == ["bold"]


def test_a_new_test_does_not_pay_for_a_lost_one(project):
    shop.install(project, files={"extra.py": ""})

    project.cli(
        "run",
        project.brief("swap", "rm test_total.py; " + shop.add_test("sky", "assert extra")),
        status=1,
    )

    assert "test_total" in project.tasks()["swap"]["reason"] and project.landed() == []


def test_secrets_and_conflict_markers_go_back_to_the_worker(project):
    project.configure(attempts=2)
    token = "ghp_" + "Zq8x3LmN0pR7sT2vW5yB9cD4fG6hJ1kA3eUi"
    secret = f"""case $PROMPT in
        *"like a ""secret"*) echo none ;;
        *) echo {token[:9]}''{token[9:]} ;;
    esac > key.txt"""
    markers = r"printf '<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n' > notes.md"

    night = project.cli(
        "run", project.brief("key", secret), project.brief("merge", markers), status=1
    )

    assert project.landed() == ["key"] and project.git("show", "main:key.txt") == "none"
    assert "conflict markers: notes.md" in project.tasks()["merge"]["reason"]
    assert token not in night.stdout + project.cli("show", "key").stdout


def test_a_failing_test_that_the_brief_names_is_neither_excused_nor_emptied(project):
    failing = "import shop\n\n\ndef test_tax():\n    assert shop.total([10]) == 12\n"
    shop.install(project, files={"test_tax.py": failing}, attempts=1)
    named = {"title": "Make test_tax pass"}

    project.cli(
        "run",
        project.brief("idle", **named),
        project.brief("other"),
        project.brief("empties", "sed -i 's/assert .*/pass/' test_tax.py", **named),
        status=1,
    )

    assert project.landed() == ["other"] and shop.cautions(project, "other") == []
    assert "test_tax" in project.task("idle")["failure"]["summary"]
    assert project.tasks()["empties"]["wait"] == "approval"


def test_a_short_outage_does_not_excuse_the_change_that_really_breaks_that_test(project):
    outage = project.shared / "outage"
    suite.install(
        project, suite.RERUN, {"net": f"[ ! -e {outage} ] && [ ! -e net.bad ]"}, attempts=1
    )
    work = f"{project.barrier('opened')}; touch net.bad"
    night = project.start("run", project.brief("breaks", work))
    project.wait_reached("opened")
    outage.touch()
    project.release("opened")
    wait_for(lambda: suite.reds(project), "the outage to be seen on the target")
    outage.unlink()

    assert night.wait(90) == 1
    assert project.task("breaks")["failure"]["cause"] == "red"


def test_an_excused_file_that_does_not_load_is_a_caution(project):
    shop.install(project, files={"test_gone.py": "import not_installed\n"})

    project.cli("run", project.brief("notes"))

    assert "test_gone" in shop.cautions(project, "notes")[0]


def test_proof_stops_at_its_time_limit_and_says_so(project):
    hangs = ("import signal\nimport extra\n\n\ndef test_waits():\n"
             "    assert hasattr(extra, 'double') or signal.pause()\n")
    shop.install(project, files={"extra.py": ""}, gate={"proof_timeout": "1s"})
    project.branch(
        "slow", {"extra.py": "def double(n):\n    return n * 2\n", "test_waits.py": hangs}
    )
    project.cli("submit", "slow")

    project.cli("run")

    assert shop.grades(project) == {"slow": "unknown"}
    assert "time limit" in shop.cautions(project, "slow")[0]


def test_a_proof_is_stopped_by_cancel_and_made_again_after_a_crash(project):
    waits = ("grep -q 'n \\* 2$' extra.py || ! grep -q double extra.py || "
             f"{{ {project.barrier('mutant')}; exit 1; }}")
    project.commit({"extra.py": "", "check.sh": f"{waits}\n"})
    project.configure(checks={"tests": {"run": "sh check.sh"}})
    project.cli("up")
    project.cli("add", project.brief("gone", shop.FEATURE))
    project.wait_reached("mutant")
    project.cli("cancel", "gone")
    wait_for(
        lambda: not any("check.sh" in words for words in project.processes().values()),
        "the run to be stopped",
    )
    (project.shared / "mutant.reached").unlink()
    project.cli("add", project.brief("kept", shop.FEATURE))
    project.wait_reached("mutant")
    os.kill(project.pid("gate"), signal.SIGKILL)
    project.release("mutant")

    project.wait_state("kept", "landed")
    assert shop.grades(project) == {"kept": "covered"}
