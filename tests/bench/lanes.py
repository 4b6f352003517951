#!/usr/bin/python3
"""How busy lanes are kept: the time from the first start to the last end, against the ideal.

    tests/bench/lanes.py refill     nine tasks of 6, 1 and 1 s in three lanes
    tests/bench/lanes.py scale      1,000 tasks of 2 s in 64 lanes on 4 runners
"""

import argparse
import heapq
import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from harness import BIN, Project, wait_for  # noqa: E402

# It sleeps for as long as its task's id says, and starts no other program.
AGENT = 'sleep "${NIGHTSHIFT_TASK##*-}"; echo done > "$NIGHTSHIFT_TASK"'


def ideal_seconds(durations: list[int], lanes: int) -> int:
    """If each lane takes the next task the moment that it is free."""
    free_at = [0] * lanes
    for seconds in durations:
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def add_runners(project: Project, total: int) -> None:
    env = {**project.env, "NIGHTSHIFT_STATE": str(project.state)}
    for _ in range(total - 1):
        project.started.append(
            subprocess.Popen([BIN / "nightshift-agent"], env=env, stderr=subprocess.DEVNULL))
    wait_for(lambda: [s["name"] for s in project.status()["services"]].count("agent") == total)


def cpu_ticks() -> tuple[int, int]:
    """The machine's busy and total time so far."""
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return sum(ticks) - ticks[3] - ticks[4], sum(ticks)


def measure(project: Project, durations: list[int], lanes: int, runners: int) -> dict[str, float]:
    project.configure(agents={"script": {"command": AGENT, "lanes": lanes}},
                      checks={"tests": {"run": "true"}})
    briefs = [project.brief(f"t{number}-{seconds}") for number, seconds in enumerate(durations)]
    project.cli("up")
    add_runners(project, runners)
    busy_before, total_before = cpu_ticks()
    project.cli("add", *briefs)
    last_logs = [project.state / "logs" / "tasks" / f"{Path(brief).stem}.log"
                 for brief in briefs[-lanes:]]
    wait_for(lambda: all(path.exists() for path in last_logs), timeout=20 * sum(durations))
    busy, total = cpu_ticks()
    wait_for(lambda: not {"waiting", "queued", "working"} &
             {task["state"] for task in project.tasks().values()})

    ends = project.events("run.end")
    assert len(ends) == len(durations), "some runs were repeated"
    seconds = (max(end["at"] for end in ends) - min(end["run"]["started_at"] for end in ends)) / 1e3
    ideal = ideal_seconds(durations, lanes)
    return {"seconds": seconds, "ideal_seconds": ideal, "ratio": round(seconds / ideal, 3),
            "lanes_busy": round(ideal / seconds, 3),
            "cores_busy": round((busy - busy_before) / (total - total_before), 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("case", choices=["refill", "scale"])
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument("--lanes", type=int, default=64)
    parser.add_argument("--runners", type=int, default=4)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        try:
            if given.case == "refill":
                print(json.dumps(measure(project, [6, 1, 1] * 3, 3, 1)))
            else:
                print(json.dumps(measure(project, [2] * given.tasks, given.lanes, given.runners)))
        finally:
            project.close()


if __name__ == "__main__":
    main()
