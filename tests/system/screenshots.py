"""Works a sample night with scripted agents, and photographs the dashboard and the report.

    /usr/bin/python3 tests/system/screenshots.py FOLDER

docs/dashboard.png is FOLDER/dashboard-desktop-dark.png with its palette cut to 128 colours.
"""

import base64
import sys
import tempfile
from pathlib import Path

from browser import DESKTOP, PHONE, chromium, emulate, text_of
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
    review:*) sleep 1; result 0.08 ', "verdict": "pass", "reason": "Does what the brief asks."' ;;
    work:drop-legacy-api:*) sleep 2; question="The mobile app still calls GET /v1/invoices."
        result 0.21 ", \"question\": \"$question Keep that one as a redirect, or remove it?\"" ;;
    work:credit-notes:*) stay "Editing $module" ;;
    work:dunning-emails:*) stay "Running tests/test_dunning.py" ;;
    work:retry-webhooks:1) touch webhooks.bad ;;
    work:late-fees:*) touch hold-the-gate ;;
    esac
    mkdir -p src; echo "Editing $module"; sleep $((${#task} % 4 + 1))
    seq -f "RULE_%g = load_rule()" $((${#task} * 7 % 53 + 9)) > "$module"
    result "0.$((${#task} * 13 % 60 + 25))" ', "notes": "Added the module and its tests."'
"""
CHECK = "sleep 1; test -e hold-the-gate && sleep 600; sh check.sh"


def work_a_night(project):
    agent = project.script("sample", AGENT.replace("SHARED", str(project.shared)))
    project.configure(
        agents={"coder": {"command": agent, "lanes": 2}, "critic": {"command": agent}},
        roles={"work": "coder", "review": "critic", "board": "none"},
        checks={"tests": {"run": CHECK, "canary": "touch canary.bad"}}, budget={"run_usd": 1})
    briefs = project.folder / "briefs"
    briefs.mkdir()
    for name, title in BRIEFS.items():
        front = "---\nafter: [credit-notes]\n---\n" if name == "refund-report" else ""
        (briefs / f"{name}.md").write_text(f"{front}# {title}\n\nKeep the public API as it is.\n")
    paths = [briefs / f"{name}.md" for name in BRIEFS]
    project.cli("up")
    project.cli("add", *paths[:8])
    wait_for(lambda: len(project.landed()) == 7, "the first tasks to land")
    project.cli("add", *paths[8:])
    for name in ("credit-notes", "pdf-fonts", "dunning-emails"):
        project.wait_reached(name)


def photograph(page, path):
    height = page.execute_script("return document.documentElement.scrollHeight")
    clip = {"x": 0, "y": 0, "width": page.execute_script("return innerWidth"), "height": height,
            "scale": 1}
    shot = page.execute_cdp_cmd("Page.captureScreenshot",
                                {"captureBeyondViewport": True, "clip": clip})
    path.write_bytes(base64.b64decode(shot["data"]))


def photograph_all(link, folder):
    views = {"dashboard": ("", "Running tests/"), "task": ("#task/round-tax", "Editing"),
             "report": ("report", "Timeline")}
    with chromium() as page:
        for view, (path, words) in views.items():
            page.get(link + path)
            wait_for(lambda: words in text_of(page, "body"), f"the {view}")
            for width, size in (("desktop", DESKTOP), ("phone", PHONE)):
                for scheme in ("light", "dark"):
                    emulate(page, size, scheme)
                    photograph(page, folder / f"{view}-{width}-{scheme}.png")


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(scratch, "billing")
        try:
            work_a_night(project)
            photograph_all(project.cli("web").stdout.strip(), folder)
            print(project.cli("report").stdout)
        finally:
            project.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
