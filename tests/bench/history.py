"""Nights, verbs and pages after a long history, against themselves after a tenth of it."""

import subprocess
import time
import urllib.request

from measure import WORK_FILES, briefs, memory_at_rest, project_with, seconds, show, steps

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
VERBS = ["status", "status --json", "show t1", "inbox", "report", "report --json",
         "report --html ../report.html", "audit", "red", "decisions", "attempts", "diff t1",
         "logs t1", "events --json"]
PAGES = {"night": ("events", "night"), "live": ("events", "live"), "task": ("task?id=t1",),
         "diff": ("diff?id=t1",), "report": ("report",)}


def add_commits(project, count):
    """Older than the night, as a project's own history is."""
    stream = "".join(f"commit refs/heads/main\ncommitter T <t@example.com> {1500000000 + n} +0000\n"
                     f"data 2\nc\n{'from refs/heads/main^0' + chr(10) if n == 0 else ''}\n"
                     for n in range(count))
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, text=True, cwd=project.repo,
                   env=project.env, check=True)


def redis_bytes(project):
    info = subprocess.check_output(["redis-cli", "-s", "redis.sock", "info", "memory"], text=True,
                                   cwd=project.state)
    return int(info.split("used_memory:")[1].split()[0])


def page_seconds(link, path, event=None):
    """The whole answer; or, of a stream, up to the first such event."""
    started = time.perf_counter()
    with OPENER.open(link + path) as response:
        assert f"event: {event}\n".encode() in response if event else response.read()
        return time.perf_counter() - started


def time_everything(project, tasks):
    """Milliseconds by name, each the best of three."""
    took = {verb: min(seconds(lambda: project.cli(*verb.split())) for _ in range(3))
            for verb in VERBS}
    link = project.cli("web").stdout.strip()
    for name, page in PAGES.items():
        took[f"dashboard, {name}"] = min(page_seconds(link, *page) for _ in range(3))
    project.cli("pause")
    more = [briefs(project, n, n) for n in range(tasks + 1, tasks + 4)]
    took["add"] = min(seconds(lambda: project.cli("add", brief)) for brief in more)
    return {name: 1000 * length for name, length in took.items()}


def show_pace(project):
    ends = sorted(steps(project.events("task"), "worked").values())
    fifth = len(ends) // 5
    show("a task in the last fifth of that night", (ends[-1] - ends[-1 - fifth]) / fifth, "ms",
         ("one in the first", (ends[fifth] - ends[0]) / fifth))


def live_through(tasks, commits):
    """Returns the services' memory afterwards, and the times."""
    with project_with() as project:
        project.commit({f"work-{n}": "" for n in range(WORK_FILES)})
        add_commits(project, commits)
        project.cli("up")
        folder, empty = briefs(project, 1, tasks), redis_bytes(project)
        took = seconds(lambda: project.cli("run", folder, timeout=None))
        assert len(project.landed()) == tasks
        show(f"a night of {tasks:,} tasks on {commits:,} commits", took, "s")
        show_pace(project)
        show("Redis", (redis_bytes(project) - empty) / tasks / 1000, "KB a task", most=10)
        services = sum(size for name, size in memory_at_rest(project).items()
                       if name.startswith("nightshift"))
        return services, time_everything(project, tasks)


def history(scaled):
    small_memory, small = live_through(scaled(1_000), scaled(10_000))
    large_memory, large = live_through(scaled(10_000), scaled(100_000))
    show("the services at rest", large_memory, "MB PSS", ("after a tenth", small_memory))
    for name, took in large.items():
        show(name, took, "ms", ("after a tenth", small[name]), most=10)
    for name in ("status", "status --json"):
        show(name, large[name], "ms", most=100)
