"""The whole stack: throughput, latency, idle cost, history and many lanes.

Usage: stack.py [throughput] [latency] [idle] [history] [lanes]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from dashboard import time_dashboard

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from cluster import Server  # noqa: E402
from harness import BIN, Project, wait_for  # noqa: E402

# Rewrites one of 500 files, so that the repository stays the same size however long the night.
INSTANT = 'cat > /dev/null; echo "$NIGHTSHIFT_TASK" > "work-$((${NIGHTSHIFT_TASK#t} % 500))"'
SHELL_LOOP = """set -e
for n in $(seq "$2"); do
    git worktree add -q -b t$n ../lane
    (cd ../lane; NIGHTSHIFT_TASK=t$n "$1" < /dev/null; git add -A; git commit -qm t$n)
    git merge -q --no-ff -m t$n t$n
    sh check.sh
    git worktree remove ../lane
done"""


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
    return {e["subject"]: e["at"] for e in events if e.get("transition", {}).get("input") == input}


def throughput(tasks=100, rounds=5):
    loop, ours = [], []
    for _ in range(rounds):
        with project_with() as project:
            loop.append(seconds(lambda: subprocess.run(
                ["sh", "-c", SHELL_LOOP, "-", project.agent, str(tasks)], cwd=project.repo,
                env=project.env, check=True)))
        with project_with() as project:
            folder = briefs(project, 1, tasks)
            ours.append(seconds(lambda: project.cli("run", folder)))
            assert len(project.landed()) == tasks
    loop, ours = statistics.median(loop), statistics.median(ours)
    print(f"{tasks} instant tasks: {ours:.2f} s; the shell loop {loop:.2f} s; "
          f"ratio {ours / loop:.2f}")


def latency(tasks=30):
    """Up to the first line of the agent and of the check, by their own clocks."""
    with project_with() as project:
        stamp = f"date +%s%3N >> {project.shared}"
        project.script("agent", f"""
            if [ $NIGHTSHIFT_ROLE = review ]; then echo '{{"verdict": "pass"}}' > $NIGHTSHIFT_RESULT
            else {stamp}/agent; {INSTANT}; fi""")
        project.configure(review=True, checks={"tests": f"{stamp}/check; sh check.sh"})
        project.cli("up")
        wait_for(lambda: project.events("gate.run"))
        to_agent, to_check, to_claim = [], [], []
        for n in range(1, tasks + 1):
            project.cli("add", briefs(project, n, n))
            wait_for(lambda: len(project.landed()) == n)
            events = project.events("task")
            added, verdict = steps(events, "add")[f"t{n}"], steps(events, "reviewed")[f"t{n}"]
            to_claim.append(steps(reversed(events), "start")[f"t{n}"] - added)
            to_agent.append(int((project.shared / "agent").read_text().split()[-1]) - added)
            to_check.append(int((project.shared / "check").read_text().split()[-1]) - verdict)
    print(f"median of {tasks}: add to run claimed {statistics.median(to_claim):.0f} ms, to agent "
          f"running {statistics.median(to_agent):.0f} ms; verdict to check running "
          f"{statistics.median(to_check):.0f} ms")


def pss_mb(pid):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024


def cpu_seconds(pids):
    return sum(int(path.read_text().split()[0]) for pid in pids
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def at_rest(project):
    """Each process of the stack by name, once its workers have retired."""
    wait_for(lambda: not any("--worker" in words for words in project.processes().values()))
    return {Path(words.split()[0]).name: pid for pid, words in project.processes().items()}


def print_memory(project):
    sizes = {name: pss_mb(pid) for name, pid in at_rest(project).items()}
    print(f"  {sum(sizes.values()):.1f} MB PSS:",
          ", ".join(f"{name} {size:.1f}" for name, size in sorted(sizes.items())))


def idle(length=30):
    with project_with() as project:
        project.cli("up")
        project.cli("run", briefs(project, 1, 10))
        pids = at_rest(project).values()
        before = cpu_seconds(pids)
        time.sleep(length)
        print(f"idle: {(cpu_seconds(pids) - before) / length:.2%} of a core")
        print_memory(project)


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


def time_verbs(project, tasks):
    verbs = [["status"], ["status", "--json"], ["show", "t1"], ["inbox"], ["report"],
             ["report", "--json"], ["report", "--html", project.folder / "report.html"], ["audit"],
             ["red"], ["decisions"], ["diff", "t1"], ["logs", "t1"], ["events", "--json"]]
    for words in verbs:
        took = min(seconds(lambda: project.cli(*words)) for _ in range(3))
        print(f"  {' '.join(w for w in words if isinstance(w, str))}: {took * 1000:.0f} ms")
    project.cli("pause")
    adds = [briefs(project, n, n) for n in range(tasks + 1, tasks + 4)]
    print(f"  add: {min(seconds(lambda: project.cli('add', brief)) for brief in adds) * 1000:.0f} ms")


def history():
    for tasks, commits in ((1000, 10000), (10000, 100000)):
        with project_with() as project:
            add_commits(project, commits)
            project.cli("up")
            folder = briefs(project, 1, tasks)
            took = seconds(lambda: project.cli("run", folder, timeout=None))
            print(f"{tasks} tasks on {commits} commits: worked in {took:.0f} s; Redis "
                  f"{redis_bytes(project) / tasks / 1000:.1f} KB a task")
            print_memory(project)
            time_verbs(project, tasks)
            time_dashboard(project, "t1")


def lanes(count=64, runners=4, tasks=1000, length=2):
    with project_with(f"sleep {length}; {INSTANT}", lanes=count) as project:
        project.cli("up")
        extra = [Server("agent", [BIN / "nightshift-agent"], stderr=subprocess.DEVNULL,
                        env={**project.env, "NIGHTSHIFT_STATE": str(project.state)})
                 for _ in range(runners - 1)]
        folder = briefs(project, 1, tasks)
        before = Path("/proc/stat").read_text().split()[1:9]
        took = seconds(lambda: project.cli("run", folder, timeout=None))
        spent = [int(b) - int(a) for a, b in zip(before, Path("/proc/stat").read_text().split()[1:9])]
        events = project.events("task")
        span = (max(steps(events, "worked").values()) - min(steps(events, "start").values())) / 1000
        for server in extra:
            server.process.terminate()
            server.process.wait()
    ideal = -(-tasks // count) * length
    print(f"{count} lanes on {runners} runners, {tasks} tasks of {length} s: lanes took {span:.1f} s "
          f"against an ideal {ideal} s ({ideal / span:.0%}); all landed in {took:.1f} s; "
          f"{os.cpu_count()} cores {1 - (spent[3] + spent[4]) / sum(spent):.0%} busy")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (throughput, latency, idle, history, lanes)}
    for name in sys.argv[1:] or parts:
        parts[name]()
