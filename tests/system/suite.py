"""A small test suite for the gate to run, which counts how often and how it is run."""

# Each file in cases/ is a test: a script that must succeed, or exit with 77 to be skipped.
SUITE = r"""#!/bin/sh
kind=rerun
[ $# = 0 ] && kind=full && set -- $(ls cases)
echo "$kind" $(ls *.txt 2>/dev/null) >> SHARED/runs
[ -e broken-build ] && echo "syntax error" >&2 && exit 2
n=0 status=0
for name; do
    [ -e "cases/$name" ] || continue
    n=$((n + 1))
    (. "./cases/$name") >&2
    case $? in
        0) echo "ok $n - $name" ;;
        77) echo "ok $n - $name # SKIP" ;;
        *) echo "not ok $n - $name"; status=1 ;;
    esac
done
echo "1..$n"
exit $status
"""

EXIT = {"run": "sh suite.sh"}
NAMED = {"run": 'sh suite.sh > "$NIGHTSHIFT_REPORT"', "format": "tap"}
RERUN = {**NAMED, "rerun": 'sh suite.sh "$@" > "$NIGHTSHIFT_REPORT"'}


def install(project, check, cases=(), **keys):
    """Commits tests a, b and c, each red while NAME.bad exists, and any other `cases`."""
    cases = {**{name: f"[ ! -e {name}.bad ]" for name in "abc"}, **dict(cases)}
    project.commit({"suite.sh": SUITE.replace("SHARED", str(project.shared)),
                    **{f"cases/{name}": f"{text}\n" for name, text in cases.items()}})
    project.configure(checks={"tests": check}, **keys)


def branches(project, **changes):
    """A branch for each keyword, with NAME.txt and the given files. Returns the names."""
    for name, files in changes.items():
        project.branch(name, {f"{name}.txt": name, **files})
    return list(changes)


def runs(project):
    """Each run so far: "full" or "rerun", then the branches that its tree held."""
    path = project.shared / "runs"
    lines = path.read_text().splitlines() if path.exists() else []
    return [line.replace(".txt", "").split() for line in lines]


def full_runs_with_work(project):
    return [run[1:] for run in runs(project) if run[0] == "full" and run[1:]]


def reds(project):
    """What each red turned out to be."""
    return [event["gate_run"] for event in project.events("gate.red")]


def known_red(project):
    return {entry["test"]: entry for entry in project.json("red")["known_red"]}


def states(project):
    return {id: task["state"] for id, task in project.tasks().items()}


def alerts(project):
    return {alert["rule"]: alert["message"] for alert in project.alerts()}
