"""Judges a night from git, the event stream and the check's notes. It shares no product code."""

import fcntl
import subprocess
from collections import Counter

from harness import slots_of

AT_REST = {"landed", "cancelled", "needs_you"}


def unaccounted_tasks(accepted, events, on_target):
    states = {}
    for event in events:
        step = event.get("transition")
        if step and step["from"] != states.get(event["subject"], "new"):
            yield f"{event['subject']} left {step['from']}, where it never was"
        if step:
            states[event["subject"]] = step["to"]
    for task in accepted:
        if states.get(task) not in AT_REST:
            yield f"{task} was accepted and ended as {states.get(task)}"
        if (states.get(task) == "landed") != (task in on_target):
            yield f"{task} ended as {states.get(task)}, and git disagrees"


def double_landings(on_target):
    return (f"{task} landed {n} times" for task, n in Counter(on_target).items() if n > 1)


def untested_tips(tips, tested_trees, outside_commits):
    return (f"the target moved to {commit}, whose tree never passed" for commit, tree in tips
            if commit not in outside_commits and tree not in tested_trees)


def stale_actions(events):
    lost = set()
    for event in events:
        if event["by"] in lost:
            yield "{by} acted after it was given up on: {kind} {subject}".format(**event)
        if event["kind"] == "service.lost":
            lost.add(event["subject"])


def gaps(events):
    if [event["sequence"] for event in events] != list(range(1, len(events) + 1)):
        yield "the event stream has a gap"


def leaked_processes(command_lines):
    """At rest there are services, but no job and nothing that one started."""
    for words in map(str.split, command_lines):
        program = words[0].rpartition("/")[2] if words else "nightshift"  # No words: it is ending.
        if "--worker" in words or program == "nightshift-init" or not program.startswith(
                ("nightshift", "redis-server")):
            yield f"a process is left over: {' '.join(words)}"


def leaked_slots(state, most_lanes):
    """At rest no slot is held, and there are no more than were ever needed at once."""
    for lock in slots_of(state).glob("*/*-[0-9]*.lock"):
        with lock.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield f"the slot {lock.stem} is still held"
    lanes = len(list(slots_of(state).glob("*/lane-*/tree")))
    if lanes > most_lanes:
        yield f"{state} has {lanes} slots for lanes"


def lost_lines(project, written):
    """A line must be in its file, or in a stash that the user could not take back."""
    stashes = project.git("stash", "list", "--format=%H").split()
    for name, lines in written.items():
        path = project.repo / name
        kept = path.read_text() if path.exists() else ""
        missing = [line for line in lines if line not in kept]
        stashed = "".join(project.git("show", f"{stash}:{name}") + "\n"
                          for stash in stashes if missing)
        yield from (f"the user's line {line.strip()} is no longer in {name}"
                    for line in missing if line not in stashed)


def damage(project):
    fsck = subprocess.run(["git", "fsck", "--full", "--no-dangling"], cwd=project.repo,
                          env=project.env, text=True, capture_output=True)
    if fsck.returncode != 0 or fsck.stdout or fsck.stderr:
        yield f"git fsck complains: {fsck.stdout}{fsck.stderr}"


def debris(project, written, committed):
    """Nothing in the checkout is changed but what the user changed, and no lock is left."""
    changed = project.git("status", "--porcelain", "-uall", "--no-renames").splitlines()
    strays = sorted({line.split()[-1] for line in changed} - set(written) | committed)
    if strays:
        yield f"{len(strays)} files were left changed, and not by the user, such as {strays[0]}"
    git = project.repo / ".git"
    for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/*.keep", "nightshift-write"):
        yield from (f"{path.name} was left behind" for path in git.glob(pattern))


def judge_checkout(project, written, committed=frozenset()):
    """`written` has the user's lines by file; `committed`, others that their commits caught."""
    return [*lost_lines(project, written), *damage(project), *debris(project, written, committed)]


def judge(project, accepted, tested_trees, outside_commits, users_tips=frozenset()):
    """Every broken promise, in words. The user may have rewritten `users_tips` since."""
    events = project.events()
    on_target = project.landed()
    reflog = project.git("log", "-g", "--format=%H %T", "main")
    tips = [line.split() for line in reflog.splitlines()]
    assert tips, "the target has no reflog, so its tips cannot be judged"
    history = set(project.git("rev-list", "main").split())
    return [
        *gaps(events),
        *unaccounted_tasks(accepted, events, on_target),
        *double_landings(on_target),
        *untested_tips(tips, tested_trees, outside_commits | users_tips),
        *stale_actions(events),
        *(f"the user's commit {commit} is gone" for commit in outside_commits - history),
    ]
