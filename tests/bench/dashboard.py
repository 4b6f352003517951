"""Times the dashboard's pages on a project that stack.py has given a history."""

import time
import urllib.request

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def seconds_to_read(url, event=None):
    """The whole answer; or, of a stream, up to the first such event."""
    started = time.perf_counter()
    with OPENER.open(url) as response:
        assert f"event: {event}\n".encode() in response if event else response.read()
        return time.perf_counter() - started


def time_dashboard(project, task):
    link = project.cli("web").stdout.strip()
    pages = [("events", "night"), ("events", "live"), (f"task?id={task}", None),
             (f"diff?id={task}", None), ("report", None)]
    for path, event in pages:
        took = min(seconds_to_read(link + path, event) for _ in range(3))
        print(f"  dashboard {event or path.partition('?')[0]}: {took * 1000:.0f} ms")
