#!/usr/bin/python3
"""The real gate beside a serial queue and the bors rule, on the same branches.

The check counts its own work (a suite is 1, a rerun 0.1), so that figure holds on a busy machine;
the seconds spent in it are measured as well.
Exits with 1 if a verdict is wrong or a target is missed.

With --project, a real repository's suite takes the place of the made-up one:

    gate.py --project ~/code/app --check '{"preset": "pytest"}' --branches 16 --bad 15 \\
            --sabotage 'echo "def test_it(): assert 0" > "tests/test_bad_$1.py"'
"""

import argparse
import contextlib
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from harness import Project, wait_for  # noqa: E402

TARGETS = {"rerun": 0.25, "exit": 0.85}  # shares of the bors rule's cost
TARGETED_PERCENTS = (5, 15)
PATIENCE = 24 * 3600

SUITE = """#!/bin/sh
if [ $# = 0 ]; then
    echo 1 >> {work}; sleep {seconds}; set -- $(seq -f test%g {tests})
    for file in test_fix*.py; do [ -e "$file" ] && set -- "$@" "${{file%.py}}"; done
else
    echo 0.1 >> {work}; sleep {tenth}
fi
status=0 n=0
for name; do
    n=$((n + 1))
    if [ -e "$name.bad" ]; then
        echo "not ok $n - $name"; status=1
    elif [ -e "$name.py" ] && [ ! -e "${{name#test_}}.py" ]; then
        printf '%s\\n' "not ok $n - $name" '  ---' "  code: 'ERR_ASSERTION'" '  ...'
        status=1
    else
        echo "ok $n - $name"
    fi
done
echo "1..$n"
exit $status
"""

FIX_TEST = "def test_fix{0}():\n    assert fix{0}.fix() == {0}\n"

CHECKS = {
    "exit": {"run": "sh suite.sh"},
    "rerun": {"run": 'sh suite.sh > "$NIGHTSHIFT_REPORT"', "format": "tap",
              "rerun": 'sh suite.sh "$@" > "$NIGHTSHIFT_REPORT"'},
}


@dataclass
class Cost:
    suites: float = 0
    seconds: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.suites + other.suites, self.seconds + other.seconds)


class Queue:
    """A repository with its branches, some of them bad."""

    def __init__(self, project: Project, options: argparse.Namespace, percent: int, seed: int):
        self.project, self.options = project, options
        self.work = project.shared / "work"
        self.names = [f"b{i:03}" for i in range(1, options.branches + 1)]
        bad = random.Random(seed).sample(self.names, round(options.branches * percent / 100))
        self.good = [name for name in self.names if name not in bad]
        if options.project:
            project.git("fetch", "-q", options.project, "HEAD")
            project.git("reset", "-q", "--hard", "FETCH_HEAD")
        else:
            project.commit({"suite.sh": SUITE.format(
                work=self.work, seconds=options.seconds, tenth=options.seconds / 10,
                tests=options.branches)})
        self.start = project.tip()
        for number, name in enumerate(self.names, 1):
            project.git("checkout", "-qb", name, self.start)
            (project.repo / f"{name}.txt").write_text(name)
            if options.code:
                project.write({f"fix{number}.py": f"def fix():\n    return {number}\n",
                               f"test_fix{number}.py": FIX_TEST.format(number)})
            if name in bad:
                self.shell(options.sabotage, str(number)).check_returncode()
            project.git("add", "-A")
            project.git("commit", "-qm", name)
        project.git("checkout", "-q", "main")

    def shell(self, command: str, *words: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["sh", "-c", command, "-", *words], cwd=self.project.repo,
                              env=self.project.env, capture_output=True)

    def take_work(self) -> float:
        done = sum(map(float, self.work.read_text().split())) if self.work.exists() else 0
        self.work.write_text("")
        return done

    def baseline(self, batches: list[list[str]]) -> Cost:
        """Tests each batch on the then current target, and splits a red one in halves."""
        git, landed, cost = self.project.git, [], Cost()
        git("checkout", "-q", "--detach", self.start)
        while batches:
            batch, tip = batches.pop(0), self.project.tip("HEAD")
            git("merge", "-q", "--no-ff", "--no-edit", *batch)
            began = time.monotonic()
            green = self.shell(self.options.suite).returncode == 0
            cost += Cost(1, time.monotonic() - began)
            if green:
                landed += batch
                continue
            git("reset", "-q", "--hard", tip)
            if len(batch) > 1:
                batches[:0] = [batch[:len(batch) // 2], batch[len(batch) // 2:]]
        git("checkout", "-q", "main")
        self.take_work()
        assert landed == self.good, landed
        return cost

    def spent(self, skip: int) -> tuple[Cost, int]:
        """The gate's runs after the first `skip`, and how many in all."""
        runs = self.project.events("gate.run")
        seconds = sum(run["gate_run"]["took_ms"] for run in runs[skip:]) / 1000
        full = sum(run["gate_run"]["full"] for run in runs[skip:])
        return Cost(full if self.options.project else self.take_work(), seconds), len(runs)

    def gate(self, check: dict[str, str], one_by_one: bool) -> tuple[Cost, Cost]:
        """What the start of the night cost, and what the queue did."""
        project = self.project
        project.configure(checks={"tests": check}, **self.options.config)
        project.cli("up")
        wait_for(lambda: any(run["gate_run"]["purpose"] == "canary"
                             for run in project.events("gate.run")), "the opening", PATIENCE)
        opening, skip = self.spent(0)
        for batch in [[name] for name in self.names] if one_by_one else [self.names]:
            project.cli("submit", *batch)
            wait_for(lambda: all(task["state"] in ("landed", "needs_you")
                                 for task in project.tasks().values()), "verdicts", PATIENCE)
        assert sorted(project.landed(f"{self.start}..main")) == self.good, project.logs()
        return opening, self.spent(skip)[0]


@contextlib.contextmanager
def queue_of(options: argparse.Namespace, percent: int, seed: int) -> Iterator[Queue]:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        try:
            yield Queue(project, options, percent, seed)
        finally:
            project.close()


def measure(options: argparse.Namespace, percent: int, one_by_one: bool) -> dict[str, Cost]:
    """Sums over the seeds, by policy."""
    checks = {"given": options.check} if options.project else CHECKS
    costs = {name: Cost() for name in ("serial", "bors", "opening", *checks)}
    for seed in range(1, 2 if one_by_one else options.seeds + 1):
        for index, (name, check) in enumerate(checks.items()):
            with queue_of(options, percent, seed) as queue:
                if index == 0:
                    serial = queue.baseline([[name] for name in queue.names])
                    costs["serial"] += serial
                    costs["bors"] += serial if one_by_one else queue.baseline([queue.names])
                costs["opening"], cost = queue.gate(check, one_by_one)
                costs[name] += cost
    return costs


def show(title: str, costs: dict[str, Cost], targeted: bool) -> bool:
    """Prints a row for each policy. Returns whether the targets were met."""
    opening, bors, met = costs.pop("opening"), costs["bors"], True
    print(f"{title} (and {opening.suites:g} suites, {opening.seconds:.1f} s, to open each night)")
    for name, cost in costs.items():
        share, verdict = cost.suites / bors.suites, ""
        if targeted and name in TARGETS:
            met &= share <= TARGETS[name]
            verdict = f"  {'meets' if share <= TARGETS[name] else 'MISSES'} {TARGETS[name]}"
        print(f"  {name:7}{cost.suites:7.1f} suites {share:5.2f} of bors"
              f"{cost.seconds:8.1f} s {cost.seconds / bors.seconds:5.2f} of bors{verdict}",
              flush=True)
    return met


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--branches", type=int, default=64)
    add("--bad", type=int, nargs="+", default=[2, 5, 15, 30], help="percentages")
    add("--seeds", type=int, default=3, help="queues for each percentage")
    add("--seconds", type=float, default=0.5, help="that the made-up suite takes")
    add("--code", action="store_true", help="each branch is a fix with a test, to be proved")
    add("--no-trickle", action="store_true", help="leave out the queue that arrives one by one")
    add("--project", type=Path, help="a repository whose suite is green")
    add("--check", type=json.loads, help="the project's check, as in nightshift.yml")
    add("--config", type=json.loads, default={}, help="other keys of nightshift.yml")
    add("--suite", default="sh suite.sh", help="the command that the baselines run")
    add("--sabotage", default='touch "test$1.bad"', help="makes branch number $1 bad")
    return parser.parse_args()


def main() -> int:
    options = parse()
    met = [show(f"{options.seeds} queues of {options.branches}, {percent}% bad",
                measure(options, percent, False),
                percent in TARGETED_PERCENTS and options.branches == 64)
           for percent in options.bad]
    if not options.no_trickle:
        show(f"{options.branches} arriving one by one, 5% bad", measure(options, 5, True), False)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
