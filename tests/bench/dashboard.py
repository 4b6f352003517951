"""The page in Chromium at a phone's size: a long diff, and a large night."""

from statistics import median

from browser import PHONE, chromium, emulate
from measure import INSTANT, briefs, project_with, show

RUNS = 5
# By the page's own clock: from `act` until the frame after `selector` first matches.
TIME = """
    const [act, selector, done] = arguments;
    const started = performance.now();
    if (act.startsWith("#task/")) location.hash = act;
    else if (act) document.querySelector(act).click();
    (function look() {
        if (!document.querySelector(selector)) requestAnimationFrame(look);
        else requestAnimationFrame(() => done(performance.now() - (act ? started : 0)));
    })()"""


def dashboard(scaled):
    files, tasks = scaled(300), scaled(1000)
    wide = f"mkdir w; for n in $(seq {files}); do seq -f 'some line %g' 40 > w/$n.txt; done"
    with project_with(f'case $NIGHTSHIFT_TASK in t1) {wide} ;; *) {INSTANT} ;; esac') as project:
        project.cli("run", briefs(project, 1, tasks), timeout=None)
        link = project.json("web")["url"]
        steps = {
            f"the front page of a night of {tasks:,} tasks": ("", "#landed .result", None),
            "200 more of its rows": ("#landed .more button", ".result:nth-child(200)", None),
            "a task with one file": ("#task/t2", ".diff .row", None),
            f"a task with {files} files": ("#task/t1", f".file:nth-of-type({files})", 1000),
        }
        times = {name: [] for name in steps}
        with chromium() as page:
            emulate(page, PHONE)
            for _ in range(RUNS):
                page.get("about:blank")
                page.get(link)
                for name, (act, selector, _) in steps.items():
                    times[name].append(page.execute_async_script(TIME, act, selector))
        for name, (_, _, most) in steps.items():
            show(name, median(times[name]), "ms", most=most)
