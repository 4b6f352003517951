"""What lands, in which order, and at what cost."""

import shutil
from pathlib import Path

import suite
from harness import wait_for


def test_a_lone_green_task_costs_one_run_of_its_commit_and_not_of_its_folder(project):
    project.commit({".gitignore": "*.local\n"})
    suite.install(project, suite.RERUN, {"needs": "[ ! -e needy.txt ] || [ -e helper.local ]"},
                  attempts=1)
    needy = project.brief("needy", "touch needy.txt helper.local && sh cases/needs",
                          after=["lone"])

    project.cli("run", project.brief("lone"), needy, status=1)

    assert project.landed() == ["lone"]
    assert suite.full_runs_with_work(project) == [["lone"], ["lone", "needy"]]
    assert project.task("needy")["failure"]["cause"] == "red"


def test_of_two_that_fail_only_together_the_first_lands_and_the_second_goes_back(project):
    suite.install(project, suite.EXIT, {"pair": "! ls left.txt right.txt || ! echo they clash"})
    project.cli("submit", *suite.branches(project, left={}, right={}))

    project.cli("run", status=1)

    failure = project.task("right")["failure"]
    assert project.landed() == ["left"]
    assert failure["cause"] == "red_together"
    assert "they clash" in failure["evidence"] and "right as written" in failure["evidence"]
    assert "holds left. Tried alone" in project.cli("show", "right").stdout


def test_a_commit_to_main_during_a_batch_means_a_retest_and_no_blame(project):
    suite.install(project, suite.EXIT,
                  {"slow": f"[ ! -e one.txt ] || {{ {project.barrier('testing')}; }}"})
    night = project.start("run", project.brief("one"))
    project.wait_reached("testing")
    users = project.commit({"user.txt": "mine"})
    project.release("testing")

    assert night.wait(90) == 0
    assert project.tip("main^") == users
    assert suite.runs(project)[-1] == ["full", "one", "user"]
    assert project.tasks()["one"]["attempts"] == 1 and suite.reds(project) == []


def test_one_batch_and_reruns_find_every_culprit_and_the_rest_land_oldest_first(project):
    suite.install(project, suite.RERUN)
    names = suite.branches(project, z={}, y={"a.bad": ""}, x={}, w={"broken-build": ""},
                           v={"cases/new": "false"}, u={}, t={"b.bad": ""}, s={})
    project.cli("submit", *names)

    project.cli("run", status=1)

    assert project.landed() == ["z", "x", "u", "s"]
    blamed = {red["tasks"][0]: red["tests"] for red in suite.reds(project)}
    assert blamed == {"y": ["a"], "w": [], "v": ["new"], "t": ["b"]}
    # The batch, the batch without the build break, the survivors, and the break by itself.
    assert sorted(map(len, suite.full_runs_with_work(project))) == [4, 5, 7, 8]
    shown = project.cli("show", "y").stdout
    assert "the target alone" in shown and "the target with y" in shown


def test_with_exit_codes_every_red_shrinks_the_search_also_side_by_side(project):
    # The first cut of the red batch ends only once a second one has begun.
    meet = f"""[ -e n0.txt ] && [ ! -e n7.txt ] || exit 0
        echo >> {project.shared}/cuts
        until [ $(wc -l < {project.shared}/cuts) -ge 2 ]; do sleep 0.05; done"""
    suite.install(project, suite.EXIT, {"meet": meet}, gate={"slots": 2})
    names = suite.branches(project, **{f"n{i}": {"a.bad": ""} if i == 5 else {} for i in range(8)})
    project.cli("submit", *names)

    project.cli("run", status=1)

    assert project.landed() == [name for name in names if name != "n5"]
    batches = [tuple(run) for run in suite.full_runs_with_work(project)]
    assert len(batches) <= 10 and max(map(batches.count, batches)) <= 2
    assert len((project.shared / "cuts").read_text().splitlines()) >= 2


def test_stale_bases_merge_as_git_would_and_a_stack_carries_in_no_refused_work(project):
    lines = [f"line {i}\n" for i in range(30)]

    def edited(at, text):
        return {"long": "".join(lines[:at] + [text] + lines[at + 1:])}

    project.commit({"long": "".join(lines)})
    suite.install(project, suite.RERUN)
    suite.branches(project, top=edited(0, "top\n"), end=edited(29, "end\n"),
                   clash=edited(0, "clash\n"), bad={"a.bad": ""}, under={})
    project.branch("on-bad", {"on-bad.txt": ""}, start="bad")
    project.branch("over", {"over.txt": ""}, start="under")
    start = project.commit(edited(15, "the user's\n"))
    project.cli("submit", "over", "top", "clash", "bad", "on-bad", "end", "under")

    project.cli("run", status=1)

    landed = project.landed()
    assert sorted(landed) == ["end", "over", "top", "under"]
    assert landed.index("under") < landed.index("over")
    assert not any("clash" in run for run in suite.runs(project))
    assert suite.states(project)["on-bad"] == "needs_you"
    project.git("checkout", "-q", "--detach", start)
    for name in landed:
        project.git("merge", "-q", "--no-edit", name)
    assert project.tip("HEAD^{tree}") == project.tip("main^{tree}")


def test_a_red_target_is_told_first_blames_nobody_and_lets_only_its_fix_land(project):
    suite.install(project, {**suite.EXIT, "canary": "touch b.bad"})
    project.commit({"a.bad": ""})
    gut = project.brief("gut", "echo true | tee cases/*")

    project.cli("run", project.brief("innocent"), gut, status=1)

    events = project.events()
    told = next(e["sequence"] for e in events if e.get("alert", {}).get("rule") == "red-target")
    spent = next(e["sequence"] for e in events if e.get("transition", {}).get("input") == "start")
    held = project.task("innocent")
    assert told < spent
    assert (held["state"], held["wait"], held["attempts"]) == ("gating", "red_target", 1)
    assert "failure" not in held
    assert project.landed() == [] and project.task("gut")["wait"] == "red_target"
    assert "gut, after the canary" in project.cli("show", "gut").stdout
    project.cli("cancel", "gut")

    second = project.cli("run", "--json", project.brief("fix", "rm a.bad"))

    assert "is red on main" in second.stderr
    assert project.landed() == ["fix", "innocent"]
    assert suite.alerts(project) == {} and suite.known_red(project) == {}


def test_each_repository_has_its_own_gate_and_one_without_checks_delivers(project):
    other = type(project)(project.folder, "other")
    other.commit({"x.bad": ""})
    checks = {"tests": {"run": "sh check.sh"}}
    third = type(project)(project.folder, "third")
    project.configure(target=None, checks=None, repos={
        "here": {"path": str(project.repo), "target": "main", "checks": checks},
        "red": {"path": str(other.repo), "target": "main", "checks": checks},
        "untested": {"path": str(third.repo), "target": "main", "mode": "diff"},
    })

    project.cli("run", *(project.brief(id, repo=id) for id in ("here", "red", "untested")),
                status=1)

    assert suite.states(project) == {"here": "landed", "red": "gating", "untested": "delivered"}


def test_a_cheap_check_goes_first_and_spares_the_dear_one(project):
    suite.install(project, suite.EXIT, {"slow": "sleep 2"})
    project.configure(checks={"tests": suite.EXIT, "style": {"run": "test ! -e ugly.txt"}})
    project.cli("up")
    project.cli("submit", *suite.branches(project, fine={}, ugly={}, neat={}))

    project.wait_state("ugly", "needs_you")
    wait_for(lambda: project.landed() == ["fine", "neat"], "the others to land")

    assert not any("ugly" in run for run in suite.runs(project))


def test_a_stack_that_stays_up_checks_the_target_again_after_a_day(project):
    clock = project.folder / "clock"
    clock.write_text("+0")
    # Redis hangs under libfaketime.
    redis = project.script("redis-server",
                           f'exec env -u LD_PRELOAD {shutil.which("redis-server")} "$@"')
    project.env["PATH"] = f"{Path(redis).parent}:{project.env['PATH']}"
    project.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    project.cli("up", env={
        **project.env, "FAKETIME_TIMESTAMP_FILE": str(clock), "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")))})

    def purposes():
        return [event["gate_run"]["purpose"] for event in project.events("gate.run")]

    wait_for(lambda: purposes() == ["target", "canary"], "the opening check")
    clock.write_text("+25h")
    wait_for(lambda: purposes() == ["target", "canary", "target"], "the next day's")
