"""A night from the command line: adding, ordering, deciding, stopping and carrying on."""

import json
import os
import pty
import signal
import subprocess

from harness import wait_for


def test_a_night_lands_its_tasks_in_order_and_leaves_nothing_running(project):
    project.configure(lanes=1, review=True)
    briefs = [project.brief("late", "test -e early.txt && touch late.txt", after=["early"]),
              project.brief("early"), project.brief("other")]

    report = project.json("run", *briefs)

    assert project.landed() == ["early", "late", "other"] or project.landed() == [
        "early", "other", "late"]
    assert {entry["task"] for entry in report["landed"]} == {"early", "late", "other"}
    assert project.git("status", "--porcelain") == ""
    assert project.processes() == {}
    assert {(t["state"], t["attempts"], t["owner"]) for t in project.tasks().values()} == {
        ("landed", 1, "")}
    for name in ("redis", "bus", "board", "agent", "gate", "heartbeat"):
        assert project.cli("logs", name).stdout, name

    again = project.cli("run", *briefs)
    assert again.stdout.count("already done") == 3
    assert len(project.landed()) == 3

    assert "a new id" not in again.stdout
    assert "a new id" in project.cli("add", project.brief("other", "touch more")).stdout
    project.branch("early", {"unrelated": ""})
    assert "another name" in project.cli("submit", "early", status=2).stderr


def test_a_task_that_keeps_failing_stops_at_three_attempts_until_the_user_retries(project):
    runs = project.shared / "runs"
    brief = project.brief("stubborn", f"""
        echo $NIGHTSHIFT_ATTEMPT >> {runs}
        if [ $NIGHTSHIFT_ATTEMPT -le 3 ]; then touch it.bad; else touch fine; fi""")

    report = project.json("run", brief, status=1)

    assert runs.read_text().split() == ["1", "2", "3"]
    assert [entry["task"] for entry in report["needs_you"]] == ["stubborn"]
    assert project.json("inbox")["needs_you"][0]["command"] == "nightshift retry stubborn"
    assert "it.bad" in project.cli("show", "stubborn").stdout

    project.cli("retry", "stubborn")
    project.cli("run", preexec_fn=lambda: os.closerange(0, 3))  # as some schedulers start it
    assert project.landed() == ["stubborn"]


def test_empty_work_releases_no_dependent_and_a_cancelled_dependency_goes_to_the_user(project):
    project.configure(attempts=1)
    project.git("branch", "bare")
    project.cli("submit", "bare")
    project.cli("run", project.brief("idle", "true"), project.brief("next", after=["idle"]),
                project.brief("upon", after=["bare"]), status=1)
    assert project.landed() == []
    tasks = project.tasks()
    assert tasks["next"]["state"] == tasks["upon"]["state"] == "waiting"
    assert "changes nothing" in tasks["bare"]["reason"]

    for id in ("upon", "bare", "idle"):
        project.cli("cancel", id)
    project.cli("run", status=1)
    assert project.tasks()["next"]["wait"] == "dependency_gone"

    project.cli("retry", "next")
    project.cli("run")
    assert project.landed() == ["next"]


def test_a_checklist_runs_in_turn_and_an_item_that_needs_the_user_holds_up_nobody(project):
    agent = project.script("by-name", """
        cat > /dev/null
        case $NIGHTSHIFT_TASK in
        *ask*) echo '{"question": "Which one?"}' > $NIGHTSHIFT_RESULT ;;
        *) echo $NIGHTSHIFT_TASK >> done.txt ;;
        esac""")
    project.configure(agents={"script": {"command": agent, "lanes": 3}})
    (project.folder / "TODO.md").write_text("- [ ] do one\n- [x] old\n- [ ] ask me\n- [ ] do two\n")

    project.cli("run", project.folder / "TODO.md", status=1)

    assert (project.repo / "done.txt").read_text().split() == ["do-one", "do-two"]
    assert not [e for e in project.events("task") if "failure" in e["transition"]]
    assert "Which one?" in project.cli("inbox").stdout


def test_add_says_what_is_new_and_changed_with_the_stack_down(project):
    def add(*briefs):
        return [(a["task"], a["outcome"]) for a in project.json("add", *briefs)["added"]]

    assert add(project.brief("a")) == [("a", "new")]
    assert add(project.brief("a"), project.brief("b")) == [("a", "same"), ("b", "new")]
    assert add(project.brief("a", "touch edited")) == [("a", "changed")]
    assert "touch edited" in project.task("a")["brief"]["text"]
    assert project.status()["services"] == []
    assert project.processes() == {}

    project.write({"A.md": "# Login\n- [ ] Add tests\n", "B.md": "# Cart\n- [ ] Add tests\n",
                   "other/a.md": "Something else"})
    add("A.md")
    before = project.events("task")
    assert "A.md:2" in project.cli("add", "B.md", status=2).stderr
    assert "briefs/a.md" in project.cli("run", "--dry-run", "other/a.md", status=2).stderr
    refused = project.cli("add", project.brief("c"), project.brief("d", after=["nope"]), status=2)
    assert "nope" in refused.stderr
    assert "did you mean 'a'" in project.cli("cancel", "aa", status=2).stderr
    assert "its state is queued" in project.cli("retry", "a", status=2).stderr
    assert project.events("task") == before

    project.write({"A.md": None})  # as if it had been renamed
    assert add("B.md") == [("add-tests", "changed")]


def test_bad_input_gets_one_message_and_changes_nothing(project):
    circle = [project.brief("a", after=["b"]), project.brief("b", after=["a"])]
    for words, cause in [
        (["run", *circle], "circular"),
        (["run", project.brief("c", after=["ghost"])], "ghost"),
        (["run", "--until", "dawn"], "dawn"),
        (["submit", "no-such-branch"], "no-such-branch"),
        (["stauts"], "did you mean 'status'"),
        (["show"], "usage"),
        (["status", "--loud"], "--loud"),
        (["-C", project.home, "run"], "not in a git repository"),
    ]:
        done = project.cli(*words, status=2)
        assert cause in done.stderr and len(done.stderr.splitlines()) == 1, done.stderr
        assert done.stdout == ""
    assert project.status()["tasks"] == []
    assert not project.state.exists()


def test_the_first_interrupt_drains_the_second_stops_and_the_next_run_carries_on(project):
    project.configure(lanes=1)
    briefs = [project.brief(id, f"{project.barrier(id)}; touch {id}") for id in ("a", "b")]

    run = project.start("run", *briefs)
    project.wait_reached("a")
    assert "already running" in project.cli("run", project.brief("extra"), status=2).stderr
    assert "only until that night ends" in project.cli("up").stdout
    run.send_signal(signal.SIGINT)
    wait_for(lambda: project.status()["night"]["draining"])
    project.release("a")
    assert run.wait(60) == 1
    assert {id: t["state"] for id, t in project.tasks().items()} == {"a": "landed", "b": "queued"}

    run = project.start("run")
    project.wait_reached("b")
    run.send_signal(signal.SIGINT)
    wait_for(lambda: "Ctrl-C again" in run.output.read_text())
    run.send_signal(signal.SIGINT)
    assert run.wait(60) == 1
    wait_for(lambda: not project.processes())
    assert (project.tasks()["b"]["state"], project.tasks()["b"]["attempts"]) == ("queued", 0)

    project.release("b")
    project.cli("run")
    assert project.landed() == ["a", "b"]


def test_a_night_under_nohup_outlasts_its_terminal_and_a_paused_one_still_ends(project):
    project.configure(review=True)
    run = project.start("run", project.brief("a", f"{project.barrier('a')}; touch a"),
                        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    project.wait_reached("a")
    run.send_signal(signal.SIGHUP)
    project.cli("pause")
    run.send_signal(signal.SIGINT)
    wait_for(lambda: project.status()["night"]["draining"])
    project.release("a")
    assert run.wait(60) == 1
    assert project.tasks()["a"]["state"] == "reviewing"

    # Nor does the review wait for ever on a target that cannot be read.
    project.git("remote", "add", "origin", project.folder / "missing.git")
    project.configure(review=True, mode="push")
    project.cli("run", status=1)
    assert "missing.git" in project.tasks()["a"]["reason"]


def test_a_broken_setup_holds_the_queue_until_the_target_is_mended(project):
    project.configure(setup="cat needed")
    project.cli("run", project.brief("a"), project.brief("b"), status=1)

    for task in project.tasks().values():
        assert (task["state"], task["wait"], task["attempts"]) == ("queued", "broken_check", 0)
        assert "cat: needed" in task["reason"]
    assert len(project.events("run.end")) == 2

    project.cli("up")
    wait_for(lambda: len(project.events("run.end")) == 4)
    project.branch("mend", {"needed": ""})
    project.cli("submit", "mend")
    wait_for(lambda: sorted(project.landed()) == ["a", "b", "mend"])


def test_tasks_that_keep_conflicting_take_turns_and_all_land(project):
    project.configure(lanes=8)

    project.cli("run", *[project.brief(id, f"echo {id} >> README") for id in "abcdefgh"])

    assert sorted(project.landed()) == list("abcdefgh")


def test_a_stack_that_is_up_takes_commands_and_tells_its_watchers(project):
    project.cli("up")
    services = {s["name"]: s["alive"] for s in project.status()["services"]}
    assert services == dict.fromkeys(["redis", "bus", "board", "agent", "gate", "heartbeat"], True)
    watcher = project.start("watch", "--json", "--after", 0)

    project.cli("pause")
    asker = project.brief("asker", """
        grep -q "Use blue" $NIGHTSHIFT_BATON && touch blue || result '{"question": "Colour?"}'""")
    project.cli("add", project.brief("doomed", project.barrier("doomed")), asker)
    wait_for(lambda: project.events("line"))
    project.cli("resume")
    project.wait_reached("doomed")
    project.cli("cancel", "doomed")
    project.wait_state("asker", "needs_you")
    project.cli("answer", "asker", "Use blue")
    assert project.wait_state("asker", "landed")["attempts"] == 1
    wait_for(lambda: not any("sleep" in words or project.agent in words
                             for words in project.processes().values()), "the lane to end")

    events = project.events()
    resumed = next(e["sequence"] for e in events if e["kind"] == "night.resume")
    starts = [e["sequence"] for e in events if e.get("transition", {}).get("input") == "start"]
    assert min(starts) > resumed
    wait_for(lambda: '"to": "landed"' in watcher.output.read_text())
    assert all(json.loads(line)["notable"] for line in watcher.output.read_text().splitlines())

    project.cli("run", project.brief("joined"))
    assert project.landed() == ["asker", "joined"]
    watcher.terminate()
    assert project.json("down")["was_up"]
    wait_for(lambda: not project.processes())


def test_a_question_can_stop_the_whole_night(project):
    project.configure(lanes=1, stop_on=["question"])
    project.cli("run", project.brief("asker", """result '{"question": "Well?"}'"""),
                project.brief("later"), status=1)
    assert {id: t["state"] for id, t in project.tasks().items()} == {
        "asker": "needs_you", "later": "queued"}


def test_an_edited_config_takes_effect_and_a_broken_one_leaves_the_last(project):
    project.configure(lanes=1)
    project.cli("up")
    project.cli("add", *[project.brief(id, f"{project.barrier(id)}; touch {id}") for id in "ab"])
    project.wait_reached("a")

    project.configure(lanez=1, attempts="many")
    alert = wait_for(lambda: project.alerts("config"))[0]
    assert "nightshift.yml:" in alert["message"]

    project.configure(lanes=2)
    project.wait_reached("b")
    for id in "ab":
        project.release(id)
        assert project.wait_state(id, "landed")["attempts"] == 1
    assert not project.alerts("config")


def test_a_terminal_gets_live_progress_and_no_escape_from_an_agent(project):
    ours, theirs = pty.openpty()
    brief = project.brief("shown", project.barrier("shown") + r"""
        result '{"question": "\u001b]0;owned\u0007Well?"}'""")
    run = project.start("run", brief, stdout=theirs, stderr=subprocess.DEVNULL)
    os.close(theirs)
    screen = b""
    while b"1 working" not in screen:
        screen += os.read(ours, 4096)
    project.release("shown")
    try:
        while True:
            screen += os.read(ours, 4096)
    except OSError:
        os.close(ours)
    assert run.wait(60) == 1
    assert b"Well?" in screen and b"\x1b]" not in screen and b"\x07" not in screen


def test_the_demo_shows_a_landing_a_repair_an_empty_claim_and_a_dependency(project):
    done = project.cli("demo", cwd=project.home, env={**project.env, "TMPDIR": project.folder})

    sample = next(project.folder.glob("nightshift-demo-*")) / "repo"
    landed = project.landed(cwd=sample)
    assert sorted(landed) == ["multiply", "square", "subtract"]
    assert landed.index("multiply") < landed.index("square")
    tasks = {t["id"]: t for t in project.json("status", cwd=sample)["tasks"]}
    assert tasks["subtract"]["attempts"] == 2
    assert tasks["divide"]["state"] == "needs_you"
    assert "is a script" in done.stdout
