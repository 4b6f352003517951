"""A lane's start and harvest in a large repository, against `git worktree add` and `remove`."""

from statistics import median

from measure import project_with, seconds, show

FILES_A_FOLDER = 25
RUNS = 5


def fill(project, files):
    for number in range(files):
        folder = number // FILES_A_FOLDER
        project.write({f"src/{folder // 40}/{folder}/{number}.txt": f"line {number:>10}\n" * 256})
    project.git("add", "src")
    project.git("-c", "gc.auto=0", "commit", "-qm", "Fill")
    project.git("repack", "-adq")


def add_and_remove_worktree(project):
    project.git("worktree", "add", "-q", "--detach", project.folder / "worktree")
    project.git("worktree", "remove", project.folder / "worktree")


def lane_seconds(project, runs):
    """Whole runs of an instant agent, each on the commit that the one before has landed."""
    project.configure(lanes=1, sandbox=None, checks={"tests": "true"})
    briefs = [project.brief(f"t{n}", after=[f"t{n - 1}"] if n else []) for n in range(runs)]
    project.cli("run", *briefs, timeout=None)
    assert len(project.landed()) == runs
    return [(end["at"] - end["run"]["started_at"]) / 1e3 for end in project.events("run.end")]


def slot(scaled):
    files = scaled(50_000)
    with project_with() as project:
        fill(project, files)
        first, *later = lane_seconds(project, 1 + RUNS)
        baseline = ("worktree add and remove",
                    median(seconds(lambda: add_and_remove_worktree(project)) for _ in range(RUNS)))
    show(f"a lane on {files:,} files", median(later), "s", baseline, most=0.5)
    show("the first, which fills its slot", first, "s", baseline)
