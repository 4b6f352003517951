"""Judges a night from git, the event stream and the check's own notes. It shares no product code."""

from collections import Counter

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
            yield f"{event['by']} acted after it was given up on: {event['kind']} {event['subject']}"
        if event["kind"] == "service.lost":
            lost.add(event["subject"])


def gaps(events):
    if [event["sequence"] for event in events] != list(range(1, len(events) + 1)):
        yield "the event stream has a gap"


def judge(project, accepted, tested_trees, outside_commits):
    """Every broken promise, in words."""
    events = project.events()
    on_target = project.landed()
    tips = [line.split() for line in project.git("log", "-g", "--format=%H %T", "main").splitlines()]
    history = set(project.git("rev-list", "main").split())
    return [
        *gaps(events),
        *unaccounted_tasks(accepted, events, on_target),
        *double_landings(on_target),
        *untested_tips(tips, tested_trees, outside_commits),
        *stale_actions(events),
        *(f"the user's commit {commit} is gone" for commit in outside_commits - history),
    ]
