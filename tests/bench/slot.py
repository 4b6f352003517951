#!/usr/bin/python3
"""A lane's start and harvest in a large repository, against `git worktree add` and `remove`.

The lane's time is a whole run of an instant agent, from its claim to its recorded end. The first
run, which fills the slot, is given apart.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from harness import Project  # noqa: E402

FILES_A_FOLDER = 25


def fill(project: Project, files: int) -> None:
    for number in range(files):
        folder = number // FILES_A_FOLDER
        project.write({f"src/{folder // 40}/{folder}/{number}.txt": f"line {number:>10}\n" * 256})
    project.git("add", "src")
    project.git("-c", "gc.auto=0", "commit", "-qm", "Fill")
    project.git("repack", "-adq")


def worktree_seconds(project: Project) -> float:
    start = time.monotonic()
    project.git("worktree", "add", "-q", "--detach", project.folder / "worktree")
    project.git("worktree", "remove", project.folder / "worktree")
    return time.monotonic() - start


def lane_seconds(project: Project, runs: int) -> list[float]:
    """Each task starts when the last has landed, so its slot has to move to a new commit."""
    agent = {"command": 'echo done > "$NIGHTSHIFT_TASK"', "lanes": 1}
    project.configure(agents={"script": agent}, checks={"tests": {"run": "true"}})
    briefs = [project.brief(f"t{number}", after=[f"t{number - 1}"] if number else [])
              for number in range(runs)]
    project.cli("run", *briefs, timeout=3600)
    assert len(project.landed()) == runs
    return [(end["at"] - end["run"]["started_at"]) / 1e3 for end in project.events("run.end")]


def measure(project: Project, files: int, runs: int) -> dict[str, float]:
    fill(project, files)
    first, *later = lane_seconds(project, runs + 1)
    lane = statistics.median(later)
    baseline = statistics.median(worktree_seconds(project) for _ in range(runs))
    return {"files": files, "seconds": lane, "first_seconds": first,
            "baseline_seconds": round(baseline, 3), "ratio": round(lane / baseline, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        try:
            print(json.dumps(measure(project, given.files, given.runs)))
        finally:
            project.close()


if __name__ == "__main__":
    main()
