"""Checks who may include whom, and that docs/architecture.md lists the layers of lib/ as they are.

A component is a folder of lib/ or services/, or cli/. It may include its own headers, and those of
the libraries that its CMakeLists.txt names, directly or through one another.
"""
import os
import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Graph = dict[Path, set[Path]]

LIB = Path("lib")
CLI = Path("cli")
# The sandbox's PID 1 links only libc, and shares these constants with the other end of its channel.
UNLINKED = {(Path("services/init"), LIB / "sandbox/channel.h")}


def declared() -> Graph:
    libraries = {path.parent for path in LIB.glob("*/CMakeLists.txt")}
    graph = {CLI: libraries}
    for path in [*LIB.glob("*/CMakeLists.txt"), *Path("services").glob("*/CMakeLists.txt")]:
        call = re.search(r"(?m)^(?:nightshift_library|nightshift_program|target_link_libraries)"
                         r"\(\S+([^)]*)\)", path.read_text())
        graph[path.parent] = {LIB / word for word in call[1].split()} & libraries if call else set()
    return graph


def reach(graph: Graph, component: Path) -> set[Path]:
    return {component}.union(*(reach(graph, library) for library in graph[component]))


def layer(graph: Graph, library: Path) -> int:
    return 1 + max((layer(graph, lower) for lower in graph[library]), default=0)


def stray_includes(graph: Graph, component: Path) -> Iterator[str]:
    allowed = reach(graph, component)
    for source in sorted(component.rglob("*.[ch]")):
        for name in re.findall(r'^#include "(.*\.h)"', source.read_text(), re.MULTILINE):
            places = (Path(os.path.normpath(root / name))
                      for root in (source.parent, component, LIB))
            header = next((place for place in places if place.exists()), None)
            if name.endswith(".pb-c.h") or (component, header) in UNLINKED:
                continue
            if header is None or allowed.isdisjoint(header.parents):
                yield f"{source}: {name} is not of {component}, nor of a library that it declares"


def unshared(graph: Graph) -> Iterator[str]:
    """The CLI links every library, so it counts as a user only of those that it includes."""
    text = "".join(source.read_text() for source in CLI.rglob("*.[ch]"))
    used = {**graph, CLI: {each for each in graph[CLI] if f'#include "{each.name}/' in text}}
    programs = graph.keys() - graph[CLI]
    for library in sorted(graph[CLI]):
        if sum(library in reach(used, program) for program in programs) < 2:
            yield f"{library}: fewer than two programs use it"


def misdocumented(graph: Graph) -> Iterator[str]:
    page = Path("docs/architecture.md")
    rows = re.findall(r"^\| (\d+) \| `(\w+)` \|", page.read_text(), re.MULTILINE)
    listed = {(int(number), LIB / name) for number, name in rows}
    for number, library in sorted(listed ^ {(layer(graph, each), each) for each in graph[CLI]}):
        verdict = "is not" if (number, library) in listed else "must be listed"
        yield f"{page}: {library} {verdict} in layer {number}"


def faults() -> list[str]:
    graph = declared()
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        return ["a cycle: " + " → ".join(map(str, cycle.args[1]))]
    strays = [fault for component in sorted(graph) for fault in stray_includes(graph, component)]
    return [*strays, *unshared(graph), *misdocumented(graph)]


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
