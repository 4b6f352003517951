"""How busy lanes are kept: the ideal schedule, against the first start to the last end."""

import heapq
import os
import subprocess
from pathlib import Path

from harness import BIN, wait_for
from measure import project_with, show

# It sleeps for as long as its task's id says.
AGENT = 'sleep "${NIGHTSHIFT_TASK##*-}"; echo done > "$NIGHTSHIFT_TASK"'


def ideal_seconds(durations, lanes):
    """If each lane takes the next task the moment that it is free."""
    free_at = [0] * lanes
    for seconds in durations:
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def add_runners(project, total):
    env = {**project.env, "NIGHTSHIFT_STATE": str(project.state)}
    for _ in range(total - 1):
        project.started.append(
            subprocess.Popen([BIN / "nightshift-agent"], env=env, stderr=subprocess.DEVNULL))
    wait_for(lambda: [s["name"] for s in project.status()["services"]].count("agent") == total)


def cpu_ticks():
    """The machine's busy and total time so far."""
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return sum(ticks) - ticks[3] - ticks[4], sum(ticks)


def work(project, durations, runners):
    """Returns the seconds that the lanes took, and how busy the machine was."""
    briefs = [project.brief(f"t{number}-{seconds}") for number, seconds in enumerate(durations)]
    project.cli("up")
    add_runners(project, runners)
    busy_before, total_before = cpu_ticks()
    project.cli("add", *briefs)
    last_log = project.state / "logs" / "tasks" / f"{Path(briefs[-1]).stem}.log"
    wait_for(last_log.exists, timeout=20 * sum(durations))
    busy, total = cpu_ticks()
    wait_for(lambda: len(project.events("run.end")) >= len(durations))
    ends = project.events("run.end")
    assert len({end["subject"] for end in ends}) == len(ends), "some runs were repeated"
    span_ms = max(end["at"] for end in ends) - min(end["run"]["started_at"] for end in ends)
    return span_ms / 1000, (busy - busy_before) / (total - total_before)


def lanes(scaled):
    for durations, count, runners in (([6, 1, 1] * 3, 3, 1), ([2] * scaled(1000), 64, 4)):
        with project_with(AGENT, lanes=count) as project:
            took, machine = work(project, durations, runners)
        ideal = ideal_seconds(durations, count)
        show(f"{len(durations):,} tasks in {count} lanes on {runners} runners", took, "s",
             ("the ideal schedule", ideal))
        show("  lanes at work", 100 * ideal / took, "% of the ideal", least=90)
        show(f"  the machine's {os.cpu_count()} cores", 100 * machine, "% busy")
