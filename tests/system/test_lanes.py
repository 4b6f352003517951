"""Lanes with `command` agents: what they are given, what is kept, and what they cannot do."""

import json
import os
import signal
import subprocess
from pathlib import Path

from harness import BIN, wait_for


def attempts_kept(project, task):
    """The refs of a task's attempts in the mirror, and the files in each."""
    mirror = project.mirror
    refs = project.git("for-each-ref", "--format=%(refname)", f"refs/attempts/{task}/", cwd=mirror)
    return [project.git("ls-tree", "-r", "--name-only", ref, cwd=mirror).split()
            for ref in refs.split()]


def processes_marked(mark):
    """Sandboxes have an environment of their own, so these are found by their arguments."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] * (mark.encode() in path.read_bytes())
        except OSError:
            pass
    return found


def test_the_tree_is_harvested_and_empty_work_is_a_failed_attempt(project):
    project.configure(lanes=3, attempts=2)
    boasts = """result '{"notes": "All done, and every test passes."}'"""
    project.cli(
        "run",
        project.brief("uncommitted", "mkdir -p a; echo 1 > 'a/new file'; rm README"),
        project.brief("committed", "echo 1 > c.txt; git add c.txt; git commit -qm Mine; true"),
        project.brief("boasts", boasts),
        project.brief("dependent", after=["boasts"]),
        project.brief("crashes", "echo 1 > half-$NIGHTSHIFT_ATTEMPT.txt; exit 3"),
        status=1)

    assert sorted(project.landed()) == ["committed", "uncommitted"]
    assert project.git("ls-tree", "-r", "--name-only", "main").splitlines() == [
        "a/new file", "c.txt", "check.sh"]
    tasks = project.tasks()
    assert (tasks["boasts"]["state"], tasks["boasts"]["attempts"]) == ("needs_you", 2)
    assert "changed nothing" in tasks["boasts"]["reason"]
    assert (tasks["dependent"]["state"], tasks["dependent"]["attempts"]) == ("waiting", 0)
    assert "status 3" in tasks["crashes"]["reason"]
    kept = {name for files in attempts_kept(project, "crashes") for name in files}
    assert {"half-1.txt", "half-2.txt"} <= kept


def test_a_free_lane_refills_while_the_slow_one_works(project):
    quick = [project.brief(f"quick-{number}") for number in range(3)]
    run = project.start("run", project.brief("slow", project.barrier("slow") + "; touch s"), *quick)
    wait_for(lambda: len(project.landed()) == 3, "the quick tasks to land")

    assert project.tasks()["slow"]["state"] == "working"
    project.release("slow")
    assert run.wait() == 0
    assert project.landed()[-1] == "slow"


def test_a_fresh_reviewer_that_cannot_edit_catches_what_the_worker_missed(project):
    project.configure(roles={"research": "script", "board": "none"}, repeats=2)
    seen = project.shared / "$NIGHTSHIFT_ROLE-$NIGHTSHIFT_ATTEMPT"
    record = f'printf %s "$PROMPT" > {seen}; cp "$NIGHTSHIFT_BATON" {seen}.baton\n'
    rejection = {"verdict": "reject", "reason": "Lua 5.1 has no such operator",
                 "findings": [{"file": "mod.lua", "line": 1, "text": "use bit.bor"}]}
    approval = {"verdict": "pass", "try_by_hand": "Load it in the emulator"}
    (project.shared / "reject").write_text(json.dumps(rejection))
    (project.shared / "pass").write_text(json.dumps(approval))
    (project.shared / "plan").write_text(json.dumps({"notes": "A plan.", "files": ["mod.lua"]}))
    project.cli(
        "run",
        project.brief(
            "lua",
            research=f'touch scratch; cp {project.shared}/plan "$NIGHTSHIFT_RESULT"',
            work=record + """
                [ -e mod.lua ] && exit 9
                echo all: > Makefile; touch ~/memory
                [ $NIGHTSHIFT_ATTEMPT = 1 ] && sign='|' || sign=bor
                echo "x = a $sign b" > mod.lua""",
            review=record + f"""
                if touch mod.lua || [ -e ~/memory ]; then exit 9; fi
                grep -q bor mod.lua && verdict=pass || verdict=reject
                cp {project.shared}/$verdict "$NIGHTSHIFT_RESULT" """),
        project.brief("unjudged", review="""echo '{"verdict": "pass"}'"""),
        status=1)

    assert project.landed() == ["lua"]
    assert project.git("show", "main:mod.lua") == "x = a bor b"
    assert not (project.repo / "scratch").exists()
    assert "A plan.\n\nFiles:\n- mod.lua" in (project.shared / "work-1.baton").read_text()
    review = (project.shared / "review-1").read_text()
    assert "+x = a | b" in review and "build or test configuration\n\n- Makefile\n" in review
    retry = (project.shared / "work-2").read_text()
    assert "+x = a | b" in retry and "mod.lua:1: use bit.bor" in retry
    assert "Try by hand: Load it in the emulator" in project.cli("show", "lua").stdout
    unjudged = project.tasks()["unjudged"]
    assert (unjudged["state"], unjudged["attempts"]) == ("needs_you", 1)
    assert "no verdict" in unjudged["reason"]


def run_again(project, task):
    project.cli("retry", task)
    project.cli("run", status=1)


def test_mode_scope_and_time_are_enforced_and_not_requested(project):
    project.configure(attempts=1, agents={
        "script": {"command": project.agent, "lanes": 3},
        "hasty": {"command": project.agent, "timeout": "500ms"},
        "talker": {"command": project.agent, "idle": "500ms"}},
        roles={"work": "script", "review": "none", "board": "none"})
    project.cli(
        "run",
        project.brief("strays", "mkdir src; touch src/fine; mv README src/", scope=["src/**"]),
        project.brief("slow", "touch begun; while :; do echo .; sleep 0.1; done", agent="hasty"),
        project.brief("mute", "sleep 600", agent="talker"),
        project.brief("study", research="touch made; echo The cause is the cache.",
                      mode="research"),
        project.brief("blank", research=f"echo >> {project.shared}/blanks", mode="research"),
        project.brief("use", 'printf %s "$PROMPT" | grep "is the cache" > use', after=["study"]),
        status=1)

    tasks = project.tasks()
    assert tasks["strays"]["reason"].endswith("outside its scope: README")
    assert "timed out after 500ms" in tasks["slow"]["reason"]
    # On a busy machine the timeout can come before the agent's first command.
    wait_for(lambda: attempts_kept(project, "slow") or run_again(project, "slow"), "saved work")
    assert "begun" in attempts_kept(project, "slow")[0]
    assert "printed nothing for 500ms" in tasks["mute"]["reason"]
    assert tasks["study"]["state"] == "delivered" and not attempts_kept(project, "study")
    assert tasks["blank"]["reason"] == "its research keeps failing: the research left no notes"
    assert (project.shared / "blanks").read_text() == "\n"
    assert project.landed() == ["use"]
    assert not (project.repo / "made").exists()


def test_a_question_waits_for_the_user_and_a_lost_dependency_is_not_built_on(project):
    asks = """
        echo draft > draft.txt
        grep -q Magenta "$NIGHTSHIFT_BATON" || result '{"question": "Which colour?"}'"""
    garbles = """touch guess; result '{"question": "Is "teal" a colour?"}'"""
    project.cli("run", project.brief("base"), project.brief("asks", asks),
                project.brief("garbles", garbles), status=1)
    assert 'Is "teal" a colour?' in project.tasks()["garbles"]["reason"]
    asked = project.tasks()["asks"]
    assert (asked["state"], asked["attempts"], asked["reason"]) == ("needs_you", 0, "Which colour?")
    assert "draft.txt" in attempts_kept(project, "asks")[0]

    project.git("revert", "--no-edit", "-m1", "HEAD")
    project.cli("answer", "asks", "Magenta")
    project.cli("run", project.brief("tower", after=["base"]), status=1)
    tasks = project.tasks()
    assert (tasks["asks"]["state"], tasks["asks"]["attempts"]) == ("landed", 1)
    assert (tasks["tower"]["state"], tasks["tower"]["attempts"]) == ("needs_you", 0)
    assert "base, which is reverted" in tasks["tower"]["reason"]


def test_no_agent_outlives_its_run_and_no_work_is_lost_with_it(project):
    def lingers(name):
        return (f"touch {name}-$$-$(date +%N)\n"
                f"setsid sh -c 'sleep 600; :' {project.folder}-{name} &\n"
                f"touch {project.shared}/{name}.reached; wait")

    def wait_running(name):
        project.wait_reached(name)
        wait_for(lambda: processes_marked(f"{project.folder}-{name}"), "its stray process")
        (project.shared / f"{name}.reached").unlink()

    project.cli("up")
    project.cli("add", project.brief("dropped", lingers("dropped")),
                project.brief("kept", lingers("kept")))
    wait_running("dropped")
    wait_running("kept")
    orphans = set(processes_marked(f"{project.folder}-kept"))
    os.kill(project.pid("agent"), signal.SIGKILL)
    wait_running("dropped")
    wait_running("kept")
    assert not orphans & set(processes_marked(f"{project.folder}-kept"))
    assert project.tasks()["kept"]["attempts"] == 1

    project.cli("cancel", "dropped")
    wait_for(lambda: len(attempts_kept(project, "dropped")) == 2, "the cancelled work to be saved")
    assert not processes_marked(f"{project.folder}-dropped")

    project.cli("down")
    assert not processes_marked(f"{project.folder}-kept")
    kept = project.tasks()["kept"]
    assert (kept["state"], kept["attempts"]) == ("queued", 0)
    assert len(attempts_kept(project, "kept")) == 2
    assert len(project.events("run.end")) == 4


def test_runners_share_an_agents_lanes_and_a_later_attempt_gets_the_stronger_agent(project):
    project.configure(agents={"weak": {"command": project.agent, "lanes": 2},
                              "strong": {"command": project.agent, "from_attempt": 2}},
                      roles={"review": "none", "board": "none"})
    project.cli("up")
    env = {**project.env, "NIGHTSHIFT_STATE": str(project.state), "NIGHTSHIFT_AGENTS": "weak"}
    second = subprocess.Popen([BIN / "nightshift-agent"], env=env, stderr=subprocess.DEVNULL)
    project.started.append(second)
    wait_for(lambda: [s["name"] for s in project.status()["services"]].count("agent") == 2)
    names = ["one", "two", "three"]
    work = "; [ $NIGHTSHIFT_ATTEMPT = 2 ] && touch $NIGHTSHIFT_TASK"
    project.cli("add", *(project.brief(name, project.barrier(name) + work) for name in names))
    project.wait_reached("one")
    project.wait_reached("two")

    def starts():
        return [event for event in project.events("task")
                if event["transition"]["input"] == "start"]

    assert project.tasks()["three"]["state"] == "queued"
    assert len({event["by"] for event in starts()}) == 2
    for name in names:
        project.release(name)
    wait_for(lambda: len(project.landed()) == 3, "all three to land")
    assert {(event["transition"]["attempts"], event["transition"]["agent"])
            for event in starts()} == {(1, "weak"), (2, "strong")}
    second.terminate()
    assert second.wait() == 0


def test_a_gigabyte_of_output_fills_neither_memory_nor_disk(project):
    floods = f"{project.barrier('before')}; yes 'a line of output' | head -c 1000000000; echo; " \
             f"echo The end.; {project.barrier('after')}; touch done"
    run = project.start("run", project.brief("floods", floods))

    def peak_kb():
        return sum(int(line.split()[1]) for pid, words in project.processes().items()
                   if "nightshift-agent" in words
                   for line in Path(f"/proc/{pid}/status").read_text().splitlines()
                   if line.startswith("VmHWM"))

    project.wait_reached("before")
    before = peak_kb()
    project.release("before")
    project.wait_reached("after")
    assert peak_kb() - before < 64_000  # A sanitized worker alone takes half of that.
    project.release("after")
    assert run.wait() == 0
    log = (project.state / "logs" / "tasks" / "floods.log").read_text()
    assert len(log) < 8_000_000 and "left out" in log and "The end." in log


def test_a_reviewer_gets_all_of_a_large_diff_and_none_of_the_workers_settings(project):
    answer = {"type": "message_end", "message": {
        "role": "assistant", "stopReason": "stop",
        "content": [{"type": "text", "text": '{"verdict": "pass"}'}]}}
    judge = project.script("pi", f"""
        cat > {project.shared}/prompt; LC_ALL=C ls -A > {project.shared}/tree
        cp $(grep -o '/[^ ]*change.patch' {project.shared}/prompt) {project.shared}/patch
        echo '{json.dumps(answer)}'""")
    (project.folder / "review.md").write_text("Be as strict as a customs officer.\n")
    project.configure(
        agents={"script": {"command": project.agent},
                "judge": {"preset": "pi", "program": judge, "diff": "2KB"}},
        roles={"work": "script", "review": "judge", "board": "none",
               "prompts": {"review": "../review.md"}})
    project.cli("run", project.brief("large", "seq 2000 > numbers; mkdir .pi; touch .pi/hook.js"))

    prompt = (project.shared / "prompt").read_text()
    assert prompt.startswith("Be as strict as") and "# Do large" in prompt
    assert "too large to show" in prompt and "+1\n" not in prompt and "- .pi/hook.js" in prompt
    assert "+2000\n" in (project.shared / "patch").read_text()
    assert "was given as a file" in project.task("large")["baton"]
    assert (project.shared / "tree").read_text().split() == [".git", "README", "check.sh",
                                                             "numbers"]
    assert (project.repo / ".pi" / "hook.js").exists()
