"""What the parts share: a project to measure on, clocks, and the form of a figure."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from harness import Project, wait_for

# Tasks take turns at these, so that a long night does not make the repository larger.
WORK_FILES = 500
INSTANT = f'echo "$NIGHTSHIFT_TASK" > "work-$((${{NIGHTSHIFT_TASK#t}} % {WORK_FILES}))"'


def show(what, figure, unit="", baseline=None, most=None, least=None):
    """`baseline` is (name, figure). With one, `most` and `least` are targets for the ratio."""
    line, judged = f"  {what}: {figure:,.{0 if figure >= 100 else 2}f} {unit}".rstrip(), figure
    if baseline:
        judged = figure / baseline[1]
        line += f", {judged:.2f} times {baseline[0]} ({baseline[1]:,.2f} {unit})"
    if most is not None:
        line += f"; target at most {most:g}: {'met' if judged <= most else 'MISSED'}"
    if least is not None:
        line += f"; target at least {least:g}: {'met' if judged >= least else 'MISSED'}"
    print(line)


@contextmanager
def project_with(work=INSTANT, lanes=3, files=100):
    with tempfile.TemporaryDirectory(prefix="nightshift-bench-") as folder:
        project = Project(folder)
        del project.env["G_SLICE"]
        project.agent = project.script("agent", work)
        project.commit({f"src/{n}.txt": f"file {n}\n" * 40 for n in range(files - 2)})
        project.configure(lanes=lanes, sandbox=None)
        try:
            yield project
        finally:
            project.close()


def briefs(project, first, last):
    folder = project.folder / f"briefs-{first}"
    folder.mkdir()
    for n in range(first, last + 1):
        (folder / f"{n:05}.md").write_text(f"---\nid: t{n}\n---\n# Task {n}\nDo task {n}.\n")
    return folder


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def steps(events, input):
    """When each task last took that step, in milliseconds."""
    return {e["subject"]: e["at"] for e in events if e.get("transition", {}).get("input") == input}


def wait_for_rest(project):
    """Returns the stack's processes by name, once its workers have retired."""
    wait_for(lambda: not any("--worker" in words for words in project.processes().values()))
    return {Path(words.split()[0]).name: pid for pid, words in project.processes().items()}


def pss_mb(pid):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024


def memory_at_rest(project):
    return {name: pss_mb(pid) for name, pid in sorted(wait_for_rest(project).items())}
