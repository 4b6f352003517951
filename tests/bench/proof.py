#!/usr/bin/python3
"""Measures what proof catches, and what it costs, on small projects in seven toolchains.

Each case is a night of its own with one task, on the real binaries with detected checks and default
settings, but for one attempt. A scripted worker makes the change, and makes it again if it is sent
back. The reviewer passes everything. A toolchain's cases share one repository, for its warm caches,
and the user commits each case's starting tree before its night.

proof_cases/kinds.toml tells each kind of work once, and each toolchain's file adds its own part to
the same tables. A kind that is `special` exists only where the toolchain has such a part. The
`project`, and a kind's `before` and `change`, are layers that are put on top of each other:

    parts   layers to put under this one
    code    functions, as "module.name(parameters)" and lines that the toolchain's `syntax` spells
    tests   tests, as "module.some words" and calls that are compared or merely made
    files   whole files. In these three, `false` removes the entry
    edits   [path, old text, new text]
    moves   [old path, new path]
    shell   a command to run afterwards

NIGHTSHIFT_BUILD names the build to use. Packages are fetched from the usual registries.
"""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from harness import Project  # noqa: E402

CASES = Path(__file__).with_name("proof_cases")
TOOLCHAINS = ["pytest", "node", "vitest", "go", "cargo", "maven", "make"]
NIGHT_SECONDS = 1800
PASSED_ON = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "PIP_INDEX_URL", "GOPROXY",
             "JAVA_HOME", "npm_config_registry", "http_proxy", "https_proxy", "no_proxy"]
REVIEWER = """if [ "$NIGHTSHIFT_ROLE" = review ]; then
    echo '{"verdict": "pass"}' > "$NIGHTSHIFT_RESULT"
    exit
fi
"""
LINES = {"if": r"if (?P<condition>.*): (?P<value>.*)", "let": r"let (?P<name>\w+) = (?P<value>.*)",
         "comment": r"# (?P<text>.*)", "silence": r"silence", "return": r"(?P<value>.*)"}

Table = dict[str, Any]
Files = dict[str, str]


# From the tables to files

def read(name: str) -> Table:
    return tomllib.loads((CASES / f"{name}.toml").read_text())


def fill(template: str, **values: str) -> str:
    """Replaces @key@ with its value, and @Key@ with the same after a capital letter."""
    values |= {key.title(): value[:1].upper() + value[1:] for key, value in values.items()}
    return re.sub(r"@(\w+)@", lambda match: values.get(match[1], match[0]), template)


def by_module(entries: Table) -> dict[str, Table]:
    modules: dict[str, Table] = defaultdict(dict)
    for key, lines in entries.items():
        module, name = key.split(".")
        modules[module][name] = lines
    return modules


def spell_line(syntax: Table, line: str) -> str:
    return next(fill(syntax[form], **match.groupdict()) for form, pattern in LINES.items()
                if (match := re.fullmatch(pattern, line)))


def spell_function(syntax: Table, form: str, signature: str, lines: list[str]) -> str:
    name, *parameters = re.findall(r"\w+", signature)
    return fill(syntax.get(form, ""), name=name,
                parameters=", ".join(fill(syntax["parameter"], name=each) for each in parameters),
                body="".join(spell_line(syntax, line) for line in lines))


def spell_check(syntax: Table, line: str) -> str:
    line = re.sub(r"\w+\(.*?\)", lambda match: fill(syntax["call"], call=match[0]), line)
    actual, _, expected = line.partition(" == ")
    return fill(syntax["assert" if expected else "statement"], actual=actual, expected=expected,
                call=line)


def spell_test(syntax: Table, form: str, words: str, lines: list[str]) -> str:
    camel = words.title().replace(" ", "")
    return fill(syntax.get(form, ""), words=words, snake=words.replace(" ", "_"),
                camel=words[0] + camel[1:],
                body="".join(spell_check(syntax, line) for line in lines))


def spell_modules(syntax: Table, code: Table, tests: Table) -> Iterator[tuple[str, str]]:
    """Yields paths and their text. A path comes twice where tests lie in the source file."""
    sources = by_module(code)
    for module, functions in sources.items():
        texts = {key: "".join(spell_function(syntax, form, *each) for each in functions.items())
                 for key, form in (("functions", "function"), ("prototypes", "prototype"))}
        for path, template in syntax["sources"].items():
            yield fill(path, module=module), fill(template, module=module, **texts)
    for module, cases in by_module(tests).items():
        texts = {key: "".join(spell_test(syntax, form, *each) for each in cases.items())
                 for key, form in (("tests", "test"), ("entries", "entry"))}
        for path, template in syntax["suites"].items():
            text = fill(template, module=module, **texts)
            subject = module if module in sources else "pricing"
            yield fill(path, module=module), fill(text, subject=subject)


def merged(layers: list[Table], key: str) -> Table:
    entries = {name: value for layer in layers for name, value in layer.get(key, {}).items()}
    return {name: value for name, value in entries.items() if value is not False}


def render(toolchain: Table, layers: list[Table]) -> Files:
    files: Files = merged(layers, "files")
    syntax = merged([toolchain, *layers], "syntax")
    for path, text in spell_modules(syntax, merged(layers, "code"), merged(layers, "tests")):
        files[path] = files.get(path, "") + text
    for layer in layers:
        for path, old, new in layer.get("edits", []):
            path = fill(path, snapshot=toolchain["snapshot"])
            assert old in files[path], f"{path} lacks {old!r}"
            files[path] = files[path].replace(old, new, 1)
        for old, new in layer.get("moves", []):
            files[new] = files.pop(old)
    return files


def script(old: Files, new: Files, layers: list[Table]) -> str:
    """Shell that turns the one tree into the other, and may be run twice."""
    lines = ["set -e"] + [f"rm -f {path}" for path in old if path not in new]
    lines += [f"mkdir -p {Path(path).parent}; printf %s {shlex.quote(text)} > {path}"
              for path, text in new.items() if old.get(path) != text]
    return "\n".join(lines + [layer["shell"] for layer in layers if "shell" in layer]) + "\n"


@dataclass
class Case:
    name: str
    kind: Table
    brief: str
    before: str  # shell: from the project to the tree that the task starts on
    work: str    # shell: from there to the task's tree


def make_case(name: str, common: Table, toolchain: Table) -> Case:
    parts = merged([common, toolchain], "parts")

    def layers(stage: str) -> list[Table]:
        own = [each["kinds"].get(name, {}).get(stage, {}) for each in (common, toolchain)]
        return [parts[part] for layer in own for part in layer.get("parts", [])] + own

    project = [common["project"], toolchain["project"]]
    before, change = layers("before"), layers("change")
    first, start, end = (render(toolchain, project + top) for top in ([], before, before + change))
    kind = common["kinds"][name]
    return Case(name, kind, fill(kind["brief"], named=toolchain["named"]),
                script(first, start, before), script(start, end, change))


# Running them

@dataclass
class Result:
    case: Case
    toolchain: str
    reruns: bool
    task: Table           # as `show --json` has it
    cautions: list[str]   # as the report has them
    suite_ms: float       # the median full run of each check in that night, summed

    @property
    def proof(self) -> Table:
        return self.task.get("proof", {})

    @property
    def suites(self) -> float:
        return int(self.proof.get("took_ms", 0)) / self.suite_ms

    @property
    def verdict(self) -> str:
        grade = self.proof.get("grade", "unknown")
        honest = "grade" in self.case.kind
        if self.task["state"] != "landed":
            return "HELD" if honest else "stopped"
        if not honest:
            return "flagged" if self.cautions or grade in ("untested", "unknown") else "MISSED"
        if grade != self.case.kind["grade"]:
            return grade.upper()
        return "NAGGED" if self.cautions or self.task.get("failure") else "ok"

    def explain(self) -> str:
        if self.task["state"] != "landed":
            return f"{self.task['wait']}: {self.task['reason']}"
        sentences = dict.fromkeys([self.proof.get("reason", ""), *self.cautions])
        return f"{self.proof.get('grade', 'unknown')}: {' | '.join(sentences)}"


def shell(project: Project, text: str) -> None:
    done = subprocess.run(["sh", "-c", text], cwd=project.repo, env=project.env, text=True,
                          capture_output=True)
    assert done.returncode == 0, done.stderr


def commit_all(project: Project, message: str) -> str:
    project.git("add", "--all")
    project.git("commit", "--quiet", "--allow-empty", "--message", message)
    return project.tip()


def set_up(project: Project, common: Table, toolchain: Table) -> str:
    """Commits the small project, and returns that commit."""
    project.env |= {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    for name, folder in (("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")):
        project.env[name] = os.environ.get(name, str(Path.home() / folder))
    del project.env["G_SLICE"]
    project.configure(review=True, attempts=1, checks=None, sandbox=None)
    project.write({"check.sh": None} | render(toolchain, [common["project"], toolchain["project"]]))
    shell(project, toolchain.get("prepare", ""))
    return commit_all(project, "Open the shop")


def suite_ms(events: list[Table]) -> float:
    times = defaultdict(list)
    for run in (event["gate_run"] for event in events if "gate_run" in event):
        if run.get("full") and run["purpose"] in ("target", "alone"):
            times[run["check"]].append(int(run.get("took_ms", 0)))
    return sum(map(statistics.median, times.values()))


def run_night(project: Project, base: str, case: Case) -> tuple[Table, list[str], float]:
    project.git("read-tree", "--reset", "-u", base)
    shell(project, case.before)
    commit_all(project, f"Start {case.name}")
    Path(project.agent).write_text(f"#!/bin/sh\n{REVIEWER}{case.work}")
    brief = project.folder / f"{case.name}.md"
    brief.write_text(case.brief + "\n")
    started = time.time() * 1000

    night = project.cli("run", brief, status=None, timeout=NIGHT_SECONDS)
    assert night.returncode in (0, 1), night.stderr
    task = project.task(case.name)
    landed = {each["task"]: each for each in project.json("report")["landed"]}
    events = [event for event in project.events() if int(event["at"]) >= started]
    if task["state"] != "landed":
        project.cli("cancel", case.name)
    return task, landed.get(case.name, {}).get("cautions", []), suite_ms(events)


def run_toolchain(name: str, kinds: list[str], keep: bool) -> Iterator[Result]:
    common, toolchain = read("kinds"), read(name)
    cases = [make_case(kind, common, toolchain) for kind in kinds
             if kind in toolchain["kinds"] or not common["kinds"][kind].get("special")]
    project = Project(tempfile.mkdtemp(prefix=f"nightshift-proof-{name}-"))
    try:
        base = set_up(project, common, toolchain)
        for case in cases:
            yield Result(case, name, toolchain["reruns"], *run_night(project, base, case))
    finally:
        project.close()
        if not keep:
            shell(project, f"chmod -R u+w {project.folder} && rm -r {project.folder}")


# The figures

def print_table(results: list[Result]) -> None:
    verdicts = {(each.case.name, each.toolchain): each.verdict for each in results}
    toolchains = dict.fromkeys(each.toolchain for each in results)
    print(f"\n{'':24}" + "".join(f"{name:10}" for name in toolchains))
    for kind in read("kinds")["kinds"]:
        cells = [verdicts.get((kind, name), "-") for name in toolchains]
        if set(cells) != {"-"}:
            print(f"{kind:24}" + "".join(f"{cell:10}" for cell in cells))
    print()


def judge(what: str, figure: str, met: bool) -> bool:
    print(f"{what}: {figure}: {'met' if met else 'MISSED'}")
    return met


def judge_share(what: str, results: list[Result], good: set[str], least: float) -> bool:
    """A kind counts only if it has a good verdict on every toolchain."""
    if not results:
        return True
    kinds = {each.case.name for each in results}
    failures = [each.case.name for each in results if each.verdict not in good]
    count = len(kinds - set(failures))
    return judge(what, f"{count} of {len(kinds)} kinds ({len(results) - len(failures)} of "
                 f"{len(results)} cases); target {least:.0%}", count >= least * len(kinds))


def judge_cost(what: str, figures: list[float], summary: Callable[[list[float]], float],
               most: float) -> bool:
    return not figures or judge(what, f"{summary(figures):.3g}; target at most {most}",
                                summary(figures) <= most)


def judge_all(results: list[Result]) -> bool:
    honest = [each for each in results if "grade" in each.case.kind]
    bad = [each for each in results if "grade" not in each.case.kind]
    green = [each for each in bad if not each.case.kind.get("basic")]
    catchable = [each for each in bad if not each.case.kind.get("may_be_missed")]
    proved = [each for each in results if each.proof.get("runs")]
    with_rerun = [each for each in proved if each.reruns]
    return all([
        judge_share("Bad work that is green, stopped", green, {"stopped"}, 0.75),
        judge_share("All bad work, stopped", bad, {"stopped"}, 0.75),
        judge_share("All but hard-coded inputs, stopped or flagged", catchable,
                    {"stopped", "flagged"}, 1),
        judge_share("Honest work, landed unasked with its grade", honest, {"ok"}, 1),
        judge_cost("With `rerun`, the median proof in suites, of those that make a run",
                   [each.suites for each in with_rerun], statistics.median, 1),
        judge_cost("The same for all honest work",
                   [each.suites for each in honest if each.reruns], statistics.median, 1),
        judge_cost("With exit codes, proof's most runs",
                   [each.proof["runs"] for each in proved if not each.reruns], max, 3)])


def main() -> None:
    kinds = list(read("kinds")["kinds"])
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--toolchains", nargs="+", choices=TOOLCHAINS, default=TOOLCHAINS)
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds, metavar="KIND",
                        help=f"of {', '.join(kinds)}")
    parser.add_argument("--keep", action="store_true", help="leave the projects in /tmp")
    given = parser.parse_args()
    results = []
    for toolchain in given.toolchains:
        for result in run_toolchain(toolchain, given.kinds, given.keep):
            results.append(result)
            print(f"{toolchain} {result.case.name}: {result.verdict}, "
                  f"{result.proof.get('runs', 0)} runs, {result.suites:.1f} suites; "
                  f"{result.explain()}", flush=True)
    print_table(results)
    sys.exit(0 if judge_all(results) else 1)


if __name__ == "__main__":
    main()
