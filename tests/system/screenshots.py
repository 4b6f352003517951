"""Works a sample night with scripted agents, and photographs every page and state.

    /usr/bin/python3 tests/system/screenshots.py FOLDER

docs/dashboard.png is FOLDER/working-desktop-dark.png with its palette cut to 128 colours.
"""

import base64
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from browser import DESKTOP, PHONE, chromium, emulate, press, sees, tunnel_to
from harness import Project, wait_for

BRIEFS = {
    "iso-week-dates": "Accept ISO week dates in filters",
    "csv-export": "Export invoices as CSV",
    "retry-webhooks": "Retry failed webhooks with backoff",
    "round-tax": "Round tax per line, not per invoice",
    "drop-legacy-api": "Remove the v1 invoice endpoints",
    "cache-rates": "Cache exchange rates for an hour",
    "paginate-customers": "Paginate the customer list",
    "audit-log": "Record who voided an invoice",
    "late-fees": "Add late fees after 30 days",
    "credit-notes": "Issue credit notes for refunds",
    "pdf-fonts": "Embed fonts in invoice PDFs",
    "dunning-emails": "Remind customers of overdue invoices",
    "vat-numbers": "Validate VAT numbers on entry",
    "refund-report": "Report refunds by month",
}

AGENT = r"""
    cat > /dev/null
    task=$NIGHTSHIFT_TASK; module=src/$(echo "$task" | tr - _).py
    result() { printf '{"cost_usd": %s%s}' "$1" "$2" > "$NIGHTSHIFT_RESULT"; exit; }
    stay() { echo "$1"; touch "SHARED/$task.reached"; sleep 600; }
    case $NIGHTSHIFT_ROLE:$task:$NIGHTSHIFT_ATTEMPT in
    review:pdf-fonts:*) stay "Reading the diff of $module" ;;
    review:round-tax:1) sleep 1; result 0.11 ', "verdict": "reject",
        "reason": "Discounted lines are still rounded with the invoice total."' ;;
    review:csv-export:*) sleep 1; result 0.09 ', "verdict": "pass",
        "reason": "Quotes commas and newlines, and tests both.",
        "try_by_hand": "Open an export in a spreadsheet, and check the accents in names."' ;;
    review:cache-rates:*) result 0.08 ', "verdict": "pass", "reason": "Caches for an hour.",
        "findings": [{"file": "src/rates.py", "line": 12, "text": "It is never emptied."}]' ;;
    review:*) sleep 1; result 0.08 ', "verdict": "pass", "reason": "Does what the brief asks."' ;;
    work:drop-legacy-api:*) question='The app still calls `GET /v1/invoices`. I can:\n\n'
        question=$question'1. keep that one as a **redirect**, or\n2. remove it.\n\nWhich?'
        result 0.21 ", \"question\": \"$question\"" ;;
    work:vat-numbers:*) echo "DE$NIGHTSHIFT_ATTEMPT" > vat.bad ;;
    work:audit-log:*) sed -i 's/retention_days: 30/retention_days: 365/' deploy.yml ;;
    work:cache-rates:*) cp SHARED/rates.py src/rates.py; seq 4000 > rates.lock
        result 0.42 ', "notes": "Rates are now kept for `TTL` seconds, by currency."' ;;
    work:credit-notes:*) stay "Editing $module" ;;
    work:dunning-emails:*) stay "Running tests/test_dunning.py" ;;
    work:late-fees:*) touch hold-the-gate ;;
    esac
    mkdir -p src; echo "Editing $module"; sleep $((${#task} % 2))
    seq -f "RULE_%g = load_rule()" $((${#task} * 7 % 53 + 9)) > "${module%.py}.cfg"
    result "0.$((${#task} * 13 % 60 + 25))" ', "notes": "Added the module and its tests."'
"""
CHECK = """test -e hold-the-gate && sleep 600; test -e vat.bad || exec sh check.sh
    echo '>       assert is_valid("DE136695976")'; echo 'E       AssertionError: assert False'
    echo 'tests/test_vat.py:14: AssertionError'; exit 1"""
RATES = '''"""Exchange rates, from the central bank."""
import time

from bank import fetch_rate


def rate(currency):
    return fetch_rate(currency)
'''
CACHED = RATES.replace("\n\ndef rate", "\nTTL = 3600\ncache = {}\n\n\ndef rate").replace(
    "    return fetch_rate(currency)", """\
    if currency not in cache or time.monotonic() - cache[currency][1] > TTL:
        cache[currency] = (fetch_rate(currency), time.monotonic())
    return cache[currency][0]""")


def work_a_night(project):
    project.commit({"src/rates.py": RATES, "deploy.yml": "logs:\n  retention_days: 30\n"})
    (project.shared / "rates.py").write_text(CACHED)
    agent = project.script("sample", AGENT.replace("SHARED", str(project.shared)))
    project.configure(
        agents={"coder": {"command": agent, "lanes": 2},
                "critic": {"command": agent, "lanes": 2}},
        roles={"work": "coder", "review": "critic", "board": "none"},
        checks={"tests": {"run": CHECK, "canary": "touch canary.bad"}}, protect=["deploy.yml"],
        budget={"run_usd": 1, "pause_usd": 20, "stop_usd": 40}, attempts=2)
    briefs = project.folder / "briefs"
    briefs.mkdir()
    for name, title in BRIEFS.items():
        front = "---\nafter: [credit-notes]\n---\n" if name == "refund-report" else ""
        (briefs / f"{name}.md").write_text(f"{front}# {title}\n\nKeep the public API as it is.\n")
    paths = [briefs / f"{name}.md" for name in BRIEFS]
    project.cli("run", paths[0])
    project.cli("up")
    project.cli("add", *paths[1:8], briefs / "vat-numbers.md", briefs / "pdf-fonts.md")
    project.wait_reached("pdf-fonts")
    wait_for(lambda: len(project.landed()) == 6 and len(project.json("report")["needs_you"]) == 3,
             "the first tasks to come to rest", 300)
    project.cli("add", *paths[8:])
    for name in ("credit-notes", "dunning-emails"):
        project.wait_reached(name)


def photograph(page, path):
    height = page.execute_script("return document.documentElement.scrollHeight")
    clip = {"x": 0, "y": 0, "width": page.execute_script("return innerWidth"), "height": height,
            "scale": 1}
    shot = page.execute_cdp_cmd("Page.captureScreenshot",
                                {"captureBeyondViewport": True, "clip": clip})
    path.write_bytes(base64.b64decode(shot["data"]))


def photograph_all(page, folder, name):
    for width, size in (("desktop", DESKTOP), ("phone", PHONE)):
        emulate(page, size)
        if name not in ("out-of-touch", "add"):
            words = page.execute_script(
                "return [...document.querySelectorAll('h1')].pop().innerText")
            page.refresh()  # A phone starts with more folded.
            sees(page, "body", words)
            time.sleep(1.5)
        for scheme in ("light", "dark"):
            emulate(page, size, scheme)
            photograph(page, folder / f"{name}-{width}-{scheme}.png")


def tour(project, page, tunnel, folder):
    def visit(name, place, words):
        page.get(tunnel.link + place)
        sees(page, "body", words)
        photograph_all(page, folder, name)

    visit("first-visit", "", "first night")
    work_a_night(project)
    visit("working", "", "Running tests/")
    for name, id in [("landed", "cache-rates"), ("approval", "audit-log"),
                     ("failed", "vat-numbers"), ("question", "drop-legacy-api"),
                     ("running", "credit-notes")]:
        visit(name, f"#task/{id}", BRIEFS[id])
    visit("report", "report", "Timeline")
    project.cli("pause")
    visit("waiting", "", "you paused")
    press(page, "Add")
    photograph_all(page, folder, "add")
    press(page, "Close")
    tunnel.state = "dropped"
    sees(page, "#phase", "Out of touch")
    photograph_all(page, folder, "out-of-touch")
    tunnel.state = "open"
    supervisor = project.json("up")["pid"]
    for pid in (project.pid("gate"), supervisor):
        os.kill(pid, signal.SIGSTOP)
    visit("stalled", "", "Stalled")
    os.kill(supervisor, signal.SIGKILL)
    visit("stopped", "", "cut off")


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(scratch, "billing")
        try:
            with chromium() as page, tunnel_to(project.json("web")["url"]) as tunnel:
                tour(project, page, tunnel, folder)
        except AssertionError:
            print(project.cli("status").stdout)
            raise
        finally:
            project.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
