#!/usr/bin/python3
"""Replays a repository's own commits as tasks, to see what proof makes of honest work.

    replay.py ~/code/app --commits 30 --touching '*.py' --config app.yml

A scripted worker makes each commit's change, with its message as the brief, and makes the same
change again if it is sent back. A task that is held is approved, so that the history goes on. A
commit that cannot land, such as one that is red by itself, is put on the target by hand, and so
are those that --touching leaves out. The repository itself is only read.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from harness import Project, wait_for  # noqa: E402

Json = dict[str, Any]

PATIENCE = 3600
# A task's id is its commit's short hash. Sandboxes have the checkout's tags.
WORKER = 'git restore --source "replay/$NIGHTSHIFT_TASK" --staged --worktree .'
# A task with one of these waits stays where it is until the target is mended.
TARGET_FAULTS = ("red_target", "broken_check", "target_refuses")


@dataclass
class Outcome:
    commit: str
    subject: str
    holds: list[str] = field(default_factory=list)
    refusal: str = ""  # why it did not land, even with approval
    sent_back: bool = False
    proof: Json = field(default_factory=dict)
    suite_ms: int = 0

    @property
    def grade(self) -> str:
        return "not landed" if self.refusal else self.proof["grade"]

    @property
    def suites(self) -> float:
        """Proof's time, in full runs of the checks on the same tree."""
        return self.proof.get("took_ms", 0) / max(1, self.suite_ms)


class Replay:
    """A copy of the repository, with main just before the first commit to replay."""

    def __init__(self, project: Project, options: argparse.Namespace):
        self.project = project
        # The project's toolchains are in the real home.
        project.env.update(HOME=os.environ["HOME"],
                           GIT_CONFIG_GLOBAL=str(project.home / ".gitconfig"))
        del project.env["G_SLICE"]
        last = project.git("rev-parse", f"{options.last}^{{commit}}", cwd=options.repository)
        project.git("fetch", "-q", "--update-shallow", options.repository, last)
        self.commits = project.git(
            "log", "--first-parent", "--min-parents=1", "--reverse", "--format=%h",
            f"-{options.commits}", last, "--", *options.touching).split()
        if not self.commits:
            sys.exit("replay.py: there is no such commit to replay")
        for commit in self.commits:
            project.git("tag", f"replay/{commit}", commit)
        project.git("reset", "-q", "--hard", f"{self.commits[0]}^")
        self.configure(options.config.read_text() if options.config else "")

    def configure(self, given: str) -> None:
        worker = json.dumps(self.project.script("agent", WORKER))
        (self.project.repo / "nightshift.yml").write_text(
            f"{given}\ntarget: main\nagents: {{script: {{command: {worker}}}}}\n"
            "roles: {review: none, board: none}\n")

    def catch_up(self, commit: str) -> None:
        """Gives the target that commit's tree, as a user's own commit would."""
        git, tree = self.project.git, f"{commit}^{{tree}}"
        if git("rev-parse", tree) != git("rev-parse", "main^{tree}"):
            git("reset", "-q", "--hard", git("commit-tree", tree, "-p", "main", "-m", "By hand"))

    def add(self, commit: str) -> None:
        # Front matter keeps a message with checkboxes in it one task.
        brief = self.project.folder / f"{commit}.md"
        brief.write_text(f"---\n---\n{self.project.git('log', '-1', '--format=%B', commit)}\n")
        self.project.cli("add", brief)

    def settle(self, id: str) -> Json:
        """The task, once nothing more will happen to it unasked."""
        def at_rest() -> bool:
            task = self.project.tasks()[id]
            return (task["state"] in ("landed", "delivered", "needs_you")
                    or task["wait"] in TARGET_FAULTS)
        wait_for(at_rest, f"{id} to come to rest", PATIENCE)
        return self.project.task(id)

    def suite_ms(self, id: str) -> int:
        """What the first full run of each check took on this task's tree."""
        took: dict[str, int] = {}
        for run in (event["gate_run"] for event in self.project.events("gate.run")):
            if run["full"] and id in run["tasks"]:
                took.setdefault(run["check"], run["took_ms"])
        return sum(took.values())

    def play(self, commit: str) -> Outcome:
        outcome = Outcome(commit, self.project.git("log", "-1", "--format=%s", commit))
        self.catch_up(f"{commit}^")
        self.add(commit)
        task = self.settle(commit)
        while task["wait"] == "approval" and task["reason"] not in outcome.holds:
            outcome.holds.append(task["reason"])
            self.project.cli("approve", commit)
            task = self.settle(commit)
        if task["state"] not in ("landed", "delivered"):
            outcome.refusal = task["reason"]
            self.project.cli("cancel", commit)
        outcome.sent_back = task["asked_for_tests"]
        outcome.proof = task.get("proof") or {"grade": "none"}
        outcome.suite_ms = self.suite_ms(commit)
        return outcome


def print_outcome(outcome: Outcome) -> None:
    print(f"{outcome.commit} {outcome.grade:10} {outcome.proof.get('runs', 0)} runs, "
          f"{outcome.suites:.2f} suites  {outcome.subject[:60]}")
    notes = {"refused": [outcome.refusal] if outcome.refusal else [], "held": outcome.holds,
             "caution": outcome.proof.get("cautions", [])}
    for label, texts in notes.items():
        for text in texts:
            print(f"    {label}: {text}")


def print_totals(outcomes: list[Outcome]) -> None:
    grades = Counter(outcome.grade for outcome in outcomes)
    print(f"\n{len(outcomes)} commits:", ", ".join(f"{n} {g}" for g, n in grades.most_common()))
    print(f"held: {sum(bool(outcome.holds) for outcome in outcomes)}; "
          f"sent back for tests: {sum(outcome.sent_back for outcome in outcomes)}; "
          f"with cautions: {sum(bool(outcome.proof.get('cautions')) for outcome in outcomes)}")
    print(f"proof's time: median {statistics.median(o.suites for o in outcomes):.2f} suites")
    if tried := [outcome for outcome in outcomes if outcome.proof.get("runs")]:
        runs = [outcome.proof["runs"] for outcome in tried]
        suites = [outcome.suites for outcome in tried]
        print(f"the {len(tried)} that cost a run: median {statistics.median(runs):g} runs "
              f"(at most {max(runs)}), median {statistics.median(suites):.2f} suites "
              f"(at most {max(suites):.2f}); a suite takes "
              f"{statistics.median(outcome.suite_ms for outcome in tried) / 1000:.1f} s")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=lambda path: Path(path).resolve())
    parser.add_argument("--commits", type=int, default=30, help="how many, along first parents")
    parser.add_argument("--last", default="HEAD", help="the newest commit to consider")
    parser.add_argument("--touching", nargs="+", default=[], metavar="PATHSPEC",
                        help="count only commits that change these paths")
    parser.add_argument("--config", type=Path,
                        help="a nightshift.yml in block style, without target, agents and roles")
    parser.add_argument("--json", type=Path, default=os.devnull,
                        help="a file for each commit's whole outcome, one a line")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    sys.stdout.reconfigure(line_buffering=True)
    outcomes = []
    with (tempfile.TemporaryDirectory(prefix="nightshift-replay-") as folder,
          options.json.open("w", buffering=1) as raw):
        project = Project(folder)
        try:
            replay = Replay(project, options)
            project.cli("up")
            for commit in replay.commits:
                outcomes.append(replay.play(commit))
                print_outcome(outcomes[-1])
                print(json.dumps(asdict(outcomes[-1])), file=raw)
        finally:
            project.close()
    print_totals(outcomes)


if __name__ == "__main__":
    main()
