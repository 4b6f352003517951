"""The whole stack: how many tasks it works, how soon it reacts, and what it costs at rest."""

import subprocess
import time
from pathlib import Path
from statistics import median

from harness import wait_for
from measure import (INSTANT, briefs, memory_at_rest, project_with, seconds, show, steps,
                     wait_for_rest)

SHELL_LOOP = """set -e
for n in $(seq "$2"); do
    git worktree add -q -b t$n ../lane
    (cd ../lane; NIGHTSHIFT_TASK=t$n "$1" < /dev/null; git add -A; git commit -qm t$n)
    git merge -q --no-ff -m t$n t$n
    sh check.sh
    git worktree remove ../lane
done"""


def throughput(scaled):
    tasks, loop, ours = scaled(100), [], []
    for _ in range(scaled(5)):
        with project_with() as project:
            loop.append(seconds(lambda: subprocess.run(
                ["sh", "-c", SHELL_LOOP, "-", project.agent, str(tasks)], cwd=project.repo,
                env=project.env, check=True)))
        with project_with() as project:
            folder = briefs(project, 1, tasks)
            ours.append(seconds(lambda: project.cli("run", folder)))
            assert len(project.landed()) == tasks
    show(f"{tasks} instant tasks", median(ours), "s", ("the shell loop", median(loop)), most=1)


def delays(project, number):
    """Up to the first line of the agent and of the check, by their own clocks."""
    def started(name):
        return int((project.shared / name).read_text().split()[-1])

    project.cli("add", briefs(project, number, number))
    time.sleep(0.5)  # Looking any sooner would take the processor from what is being timed.
    wait_for(lambda: len(project.landed()) == number)
    events, task = project.events("task"), f"t{number}"
    return (started("agent") - steps(events, "add")[task],
            started("check") - steps(events, "reviewed")[task])


def latency(scaled):
    with project_with() as project:
        stamp = f"date +%s%3N >> {project.shared}"
        project.script("agent", f"""
            if [ $NIGHTSHIFT_ROLE = review ]; then echo '{{"verdict": "pass"}}' > $NIGHTSHIFT_RESULT
            else {stamp}/agent; {INSTANT}; fi""")
        project.configure(review=True, checks={"tests": f"{stamp}/check; sh check.sh"})
        project.cli("up")
        wait_for(lambda: project.events("gate.run"))
        busy = [delays(project, 1 + n) for n in range(scaled(21))]
        rested = [wait_for_rest(project) and delays(project, 1 + len(busy) + n)
                  for n in range(scaled(9))]
    for stack, times in (("busy", busy), ("at rest", rested)):
        show(f"add to agent running, {stack}", median(t[0] for t in times), "ms", most=50)
        show(f"verdict to check running, {stack}", median(t[1] for t in times), "ms", most=50)


def cpu_seconds(pids):
    return sum(int(path.read_text().split()[0]) for pid in pids
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def idle(scaled):
    length = scaled(30)
    with project_with() as project:
        project.cli("up")
        project.cli("run", briefs(project, 1, 10))
        pids = wait_for_rest(project).values()
        before = cpu_seconds(pids)
        time.sleep(length)
        show("processor", 100 * (cpu_seconds(pids) - before) / length, "% of a core", most=0.5)
        sizes = memory_at_rest(project)
    show("memory", sum(sizes.values()), "MB PSS", most=40)
    for name, size in sizes.items():
        show(f"  {name}", size, "MB PSS")
