"""Deciding and reviewing on the page. These share one stack, so each names its own tasks."""

import json
import re
from urllib.parse import urlsplit

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.select import Select

from browser import (DESKTOP, PHONE, contrasts, emulate, find, overflows, press, sees, tap, text_of,
                     tunnel_to)
from harness import Project, wait_for
from listening import Phone, web_server

# As real runners do, it ends with a trace and a footer, which are longer than any excerpt.
CHECK = r"""#!/bin/sh
bad=$(find . -name '*.bad'); [ -z "$bad" ] && exit
echo "AssertionError: expected 4, got $(cat $bad)"
seq -f '    at frame%g (node:internal/test_runner/test:1)' 100; echo 'Errors while running CTest'
exit 1
"""


@pytest.fixture(scope="module")
def shared_stack(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("review"))
    project.commit({"check.sh": CHECK, "long.txt": "".join(f"line {n}\n" for n in range(1, 60))})
    project.phone = Phone(project)
    with web_server() as project.hook:
        project.configure(review=True, attempts=1, protect=["guarded*"], notify=[
            project.phone.channel, {"webhook": f"{project.hook.url}/plain"},
            {"ntfy": f"{project.hook.url}/trusted", "dashboard_token": True}])
        project.cli("up")
        project.link = project.json("web")["url"]
        yield project
        project.close()


@pytest.fixture
def stack(shared_stack):
    yield shared_stack
    print(shared_stack.logs())
    for id, task in shared_stack.tasks().items():
        if task["state"] not in ("landed", "delivered", "cancelled"):
            shared_stack.cli("cancel", id, status=None)


def add(stack, id, work=None, until="needs_you", **keys):
    stack.cli("add", stack.brief(id, work, **keys))
    stack.wait_state(id, until)


def asks(question):
    return f"result '{json.dumps({'question': question})}'"


def baton(stack, id):
    return stack.task(id)["baton"]


def confirmation(page):
    return wait_for(lambda: alert_is_present()(page), "the page to ask")


def box_of(page, id):
    return find(page, f"textarea[aria-label$=' for {id}']")


def offers(page, label):
    return page.execute_script("return !!document.querySelector(arguments[0])",
                               f"main:not([hidden]) [aria-label='{label}']")


def test_a_second_tap_approves_nothing_else(stack, page):
    for id in ("upper", "lower"):
        add(stack, id, f"echo {id} > guarded-{id}")
    emulate(page, (PHONE[0], 1600))
    page.get(stack.link)
    lower, upper = (find(page, f"[aria-label='Approve {id}']") for id in ("lower", "upper"))

    # A press that was aimed before the button came there is not taken.
    page.execute_script("""
        document.body.style.paddingTop = "40px";
        arguments[0].dispatchEvent(new MouseEvent("click", {detail: 1, bubbles: true}))""", lower)
    sees(page, "#toast", "had just moved")

    def gap():
        return lower.rect["y"] - upper.rect["y"]

    def tap_upper():
        tap(page, upper.rect["x"] + 20, upper.rect["y"] + 20)
        return "You approved it, and upper is at the gate" in text_of(page, "#needs")

    before = gap()
    wait_for(tap_upper, "the approval")
    sees(page, "#landed", "upper")
    tap_upper()
    assert gap() == before and text_of(page, "#needs-card .count") == "1 task"
    assert stack.tasks()["lower"]["state"] == "needs_you"


def test_a_replaced_change_is_not_approved_until_it_has_been_shown(stack, page):
    add(stack, "swap", 'echo "version $NIGHTSHIFT_ATTEMPT" > guarded-swap')
    page.get(f"{stack.link}#task/swap")
    sees(page, "#task-head", "+version 1")
    stack.cli("retry", "swap")
    stack.wait_state("swap", "needs_you")

    sees(page, "#task .outcome", "its change was replaced")
    press(page, "Approve swap")
    sees(page, "#task .outcome", "Nothing was done. Since you opened this, its change was replaced")
    assert stack.tasks()["swap"]["state"] == "needs_you" and "+version 1" in text_of(page, "#task")

    press(page, "Show what is new")
    sees(page, "#task-head", "+version 2")
    box_of(page, "swap").send_keys("Fine this once.")
    press(page, "Approve swap")
    stack.wait_state("swap", "landed")
    assert stack.git("show", "main:guarded-swap") == "version 2"
    assert "Fine this once." in baton(stack, "swap")


def test_approve_is_offered_only_beside_the_files_that_need_it(stack, page):
    add(stack, "locks", r"""seq -f 'package-%g 1.0.0 sha' 60000 > a.lock
        seq -f 'rule %g' 900 > guarded-rules; printf 'a\0b' > guarded-logo""")
    page.execute_cdp_cmd("Network.enable", {})
    page.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*/diff?*"]})
    try:
        for place in ("", "#task/locks"):
            page.get(stack.link + place)
            sees(page, "main:not([hidden])", "could not be loaded, so it cannot be approved")
            assert not offers(page, "Approve locks")
    finally:
        page.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})

    find(page, "#task [aria-label='Approve locks']")
    assert "+rule 900" in find(page, "#task .grounds").get_property("textContent")
    sees(page, "#task .grounds", "A binary file of 3")
    assert re.findall(r"guarded-\w+|a\.lock|generated", text_of(page, ".files")) == [
        "guarded-logo", "guarded-rules", "a.lock", "generated"]


def test_the_text_in_the_box_is_what_is_sent_and_is_never_lost(stack, page):
    add(stack, "draft", f'grep -q answer "$NIGHTSHIFT_BATON" && touch draft || {asks("Which?")}')
    with tunnel_to(stack.link) as tunnel:
        page.get(tunnel.link)
        box_of(page, "draft").send_keys(Keys.CONTROL, Keys.ENTER)
        box_of(page, "draft").send_keys("red")
        press(page, "draft")
        find(page, "#task textarea").send_keys(Keys.BACKSPACE * 3, "blue")

        tunnel.state = "dropped"
        sees(page, "#phase", "Out of touch")
        page.switch_to.active_element.send_keys(" and")
        tunnel.state = "open"
        sees(page, "#phase", "Waiting")
        page.switch_to.active_element.send_keys(" green")

        press(page, "← Overview")
        assert find(page, "#needs textarea").get_property("value") == "blue and green"
        page.refresh()
        assert stack.task("draft")["attempts"] == 0 and "user" not in baton(stack, "draft")

        # The answer arrives, and its reply does not. The page finds out, and answers only once.
        box = box_of(page, "draft")
        tunnel.state = "deaf"
        box.send_keys(Keys.CONTROL, Keys.ENTER)
        find(page, "#needs [aria-busy]")
        stack.wait_state("draft", "landed")
        sees(page, "#phase", "Out of touch")
        sees(page, "#needs .outcome", "not known whether that was done")
        assert box.get_property("value") == "blue and green"
        tunnel.state = "dropped"
        sees(page, "#trouble", "does not answer")
        tunnel.state = "open"
        sees(page, "#needs .outcome", "You answered")
    assert baton(stack, "draft").count("answer\n\nblue and green\n") == 1


def test_after_a_lost_reply_a_task_is_added_once_and_a_later_pause_is_carried_out(stack, page):
    with tunnel_to(stack.link) as tunnel:
        def lose_reply(label, is_done, outcome):
            tunnel.state = "deaf"
            press(page, label)
            wait_for(is_done, f"{label} to be done")
            tunnel.state = "dropped"
            sees(page, outcome, "not known whether that was done")
            tunnel.state = "open"
            page.refresh()
            find(page, "#pause")

        page.get(tunnel.link)
        find(page, "#pause")
        try:
            lose_reply("Pause", lambda: stack.status()["phase"]["label"] == "Paused", "#toast")
            stack.cli("resume")
            press(page, "Pause")
            sees(page, "#phase", "Paused")

            press(page, "Add a task")
            page.switch_to.active_element.send_keys("Only once")
            lose_reply("Add", lambda: "only-once" in stack.tasks(), "#compose")
            press(page, "Add a task")
            press(page, "Add")
            sees(page, "#toast", "Added only-once.")
            assert "only-once-2" not in stack.tasks()
        finally:
            stack.cli("resume")


def test_many_tabs_all_work_and_one_does_not_wipe_anothers_draft(stack, page):
    add(stack, "tabs", asks("Which?"))
    first = page.current_window_handle
    page.get(f"{stack.link}#task/tabs")
    box_of(page, "tabs").send_keys("red")
    try:
        for _ in range(6):  # With the first, more than a browser has connections for.
            page.switch_to.new_window("tab")
            page.get(f"{stack.link}#task/tabs")
            sees(page, "#phase", "Waiting")
        box_of(page, "tabs").send_keys(Keys.BACKSPACE * 3, "blue")
    finally:
        for tab in set(page.window_handles) - {first}:
            page.switch_to.window(tab)
            page.close()
        page.switch_to.window(first)

    sees(page, "#phase", "Waiting")
    press(page, "Answer tabs")
    sees(page, "#task .baton", "red")
    wait_for(lambda: not box_of(page, "tabs").get_property("value"), "the box to empty")
    page.refresh()
    assert box_of(page, "tabs").get_property("value") == "blue"


def test_a_file_for_approval_hides_no_code_and_no_words(stack, page):
    add(stack, "hides", r"""printf '# a note\rrun()\nplain\r\n' > guarded-hides
        printf 'be kind\363\240\201\241\n// a note\342\200\250run()\n' >> guarded-hides""")
    page.get(f"{stack.link}#task/hides")

    shown = find(page, ".flagged .rows").text
    assert re.findall(r"(\w+)<U\+(\w+)>", shown) == [
        ("note", "D"), ("kind", "E0061"), ("note", "2028")]


def test_an_answer_is_not_filed_under_a_question_that_was_never_shown(stack, page):
    add(stack, "moving", f"""if grep -q answer "$NIGHTSHIFT_BATON"; then {asks("Drop the table?")}
                             else {asks("Add an index?")}; fi""")
    page.get(stack.link)
    box_of(page, "moving").send_keys("Yes, go ahead")
    stack.cli("answer", "moving", "No")
    sees(page, "#needs .outcome", "it asks a new question")

    press(page, "Answer moving")
    sees(page, "#needs .outcome", "Nothing was done")
    assert "go ahead" not in baton(stack, "moving") and "Add an index?" in text_of(page, "#needs")
    page.refresh()
    sees(page, "#needs", "Drop the table?")
    sees(page, "#needs .outcome", "You typed this before the task changed")
    assert box_of(page, "moving").get_property("value") == "Yes, go ahead"


def test_a_long_diff_can_be_reviewed_on_a_phone(stack, page):
    finding = {"file": "long.txt", "line": 40, "text": "Forty is shouted."}
    add(stack, "wide", r"""mkdir wide; for n in $(seq 30); do seq 5 > wide/$n.txt; done
        sed -i 's/^line 40$/LINE 40/' long.txt; seq -s ' and ' 80 > a-long-line.txt
        echo '{"lockfileVersion": 3}' > package-lock.json
        printf 'def tax(net):\n    return net * 2\n' > tax.py""", until="landed",
        review=f"result '{json.dumps({'verdict': 'pass', 'findings': [finding]})}'")
    emulate(page, PHONE)
    page.get(f"{stack.link}#task/wide")

    assert find(page, ".diff").rect["y"] < PHONE[1]
    changed = "[data-path='long.txt'] .added[data-new='40']"
    assert "Forty is shouted." in find(page, f"{changed} + .remark").text
    assert find(page, "[data-path='long.txt'] .removed").get_attribute("data-old") == "40"
    assert "No test notices" in find(page, "[data-path='tax.py'] .added + .remark").text
    assert find(page, "[data-path='a-long-line.txt'] .added").rect["height"] > 100
    assert not overflows(page) and "lockfileVersion" not in text_of(page, ".diff")

    find(page, ".files summary").send_keys(Keys.ENTER)
    find(page, ".files li:last-child button").send_keys(Keys.ENTER)
    sees(page, "[data-path='package-lock.json']", "lockfileVersion")
    press(page, "Fold all")
    assert "LINE 40" not in text_of(page, ".diff")


def test_a_failed_task_opens_on_its_assertion_and_has_every_attempt(stack, page):
    add(stack, "fails", 'echo "try $NIGHTSHIFT_ATTEMPT" > fails.bad')
    stack.cli("retry", "fails")
    stack.wait_state("fails", "needs_you")
    page.get(f"{stack.link}#task/fails")

    assert find(page, "#task pre").text.startswith("AssertionError: expected 4, got try 2")
    assert "expected 4, got try 2" in stack.cli("report").stdout
    sees(page, ".change", "+try 2")
    Select(find(page, "[aria-label=Attempt]")).select_by_index(0)
    sees(page, ".change", "+try 1")
    assert "expected 4, got try 1" in text_of(page, ".change") and not offers(page, "Approve fails")


def test_cancel_says_that_it_is_final_and_who_is_left_waiting(stack, page):
    add(stack, "root", asks("Really?"))
    add(stack, "leaf", after=["root"], until="waiting")
    page.get(stack.link)

    press(page, "Cancel root")
    asked = confirmation(page)
    assert "final" in asked.text and "leaf" in asked.text
    asked.accept()
    press(page, "Go on without root leaf")
    stack.wait_state("leaf", "landed")


def test_markdown_is_shown_whole_and_loads_nothing(stack, page):
    question = ("Some **context**. " * 150 + "\n\n1. Keep `List<T>`\n2. Drop it <b>now</b>\n\n"
                f"![chart]({stack.hook.url}/chart.png) [run](javascript:x) Which one?")
    add(stack, "lists", asks(question).replace("`", r"\u0060"))
    page.get(f"{stack.link}#task/lists")

    assert find(page, "#task-head ol").text == "Keep List<T>\nDrop it <b>now</b>"
    assert text_of(page, "#task-head .markdown").endswith("Which one?")
    assert find(page, "#task-story .markdown h1").text == "Do lists"
    assert page.execute_script(
        "return [...document.querySelectorAll('#task-head .markdown :is(a, img, b)')]"
        ".map((node) => node.innerText)") == ["chart"]
    assert "/chart.png" not in [path for path, _, _ in stack.hook.requests]
    assert "Which one?" in stack.phone.wait("needs_you", "lists")["message"]


def test_a_live_log_stays_readable_and_says_when_it_pauses(stack, page):
    add(stack, "noisy", rf"""printf '10%%\r20%%\rdone\ncaf\303'; {stack.barrier("half")}
        printf '\251\n'; {stack.barrier("whole")}
        yes 'a line of output that goes on for a while' | head -c 4500000
        {stack.barrier("flood")}""", until="working")
    stack.wait_reached("half")
    page.get(f"{stack.link}#task/noisy")

    sees(page, ".log", "10%\n20%\ndone\n")
    stack.release("half")
    sees(page, ".log", "café")
    stack.release("whole")
    sees(page, ".log", "has printed over 4 MiB")
    sees(page, "#task-work", "Earlier output is left out")


def test_a_message_reaches_a_working_agent_with_its_work_so_far(stack, page):
    add(stack, "steer", rf"""case $PROMPT in
        *"Use t"abs*) printf '%s\n' "$PROMPT" | grep -x '+half done' > steered.txt ;;
        *"Use s"paces*) echo half done > half.txt; {stack.barrier("second")} ;;
        *) echo started > half.txt; {stack.barrier("first")} ;; esac""", until="working")
    stack.wait_reached("first")
    assert "starts again" in stack.cli("answer", "steer", "Use spaces").stdout
    stack.wait_reached("second")
    page.get(f"{stack.link}#task/steer")
    notes = find(page, ".baton h2")

    box_of(page, "steer").send_keys("Use tabs", Keys.CONTROL, Keys.ENTER)
    assert stack.wait_state("steer", "landed", "needs_you")["attempts"] == 1
    assert stack.git("show", "main:steered.txt") == "+half done"
    sees(page, ".baton", "Use tabs")
    assert notes.text == "A message from the user"  # It grew, and was not drawn anew.


def test_work_is_added_followed_up_and_reverted_from_the_page(stack, page):
    page.get(stack.link)
    press(page, "Add a task")
    page.switch_to.active_element.send_keys("Say hi\n~~~sh\necho hi > hi.txt\n~~~")
    page.refresh()
    press(page, "Add a task")
    page.switch_to.active_element.send_keys(Keys.CONTROL, Keys.ENTER)
    stack.wait_state("say-hi", "landed")

    press(page, "say-hi")
    press(page, "Follow up")
    page.switch_to.active_element.send_keys("Wave\n~~~sh\ncp hi.txt wave.txt\n~~~")
    press(page, "Add")
    stack.wait_state("wave", "landed")
    assert "follows up on the task `say-hi`" in stack.task("wave")["brief"]["text"]

    press(page, "Revert")
    confirmation(page).accept()
    sees(page, "#task .pill", "reverted")
    assert stack.git("ls-tree", "--name-only", "main", "hi.txt", "wave.txt") == "wave.txt"


def test_a_notification_leads_to_its_task_and_only_a_chosen_channel_gets_the_token(stack, page):
    add(stack, "pings", asks("May I?"))
    token = urlsplit(stack.link).path
    told = stack.phone.wait("needs_you", "pings")

    def sent_to(path):
        return wait_for(lambda: [(headers, body) for to, headers, body in stack.hook.requests
                                 if to == path and "May I?" in body], path)[0]

    assert sent_to("/trusted")[0]["Click"] == f"{stack.link}#task/pings"
    assert "url" not in json.loads(sent_to("/plain")[1])  # Loopback is out of its reach.
    assert token not in json.dumps(told)
    page.get(stack.link)
    page.execute_script("localStorage.clear()")
    page.get(told["url"])
    sees(page, "body", "once in this browser")
    page.get(stack.link)
    page.get(told["url"])
    sees(page, "#task", "May I?")


def test_all_text_meets_wcag_aa_in_both_themes(stack, page):
    add(stack, "plainly", until="landed")
    add(stack, "colours", "echo 1 > guarded-colours; sed -i 1s/line/first/ long.txt")
    ratios = {}
    for place, last in [("", "#landed .result"), ("#task/colours", ".change .removed"),
                        ("#task/plainly", ".toolbar"), ("report", ".track i")]:
        page.get(stack.link + place)
        find(page, last)
        for scheme in ("light", "dark"):
            emulate(page, DESKTOP, scheme)
            ratios |= {f"{scheme} {words}": ratio for words, ratio in contrasts(page).items()}
            # Copies of the header and of a pill, in each phase and tone that they can have.
            page.execute_script("""
                for (const name of "working waiting stalled stopped lost".split(" "))
                    document.body.insertAdjacentHTML("beforeend",
                        `<p data-phase=${name}><b id=phase class=pill>${name}</b></p>`);
                for (const name of "good warn bad quiet plain".split(" "))
                    document.body.insertAdjacentHTML("beforeend",
                        `<b class="pill ${name}">${name}</b>`)""" if place != "report" else "")
            ratios |= {f"{scheme} {words}": ratio for words, ratio in contrasts(page).items()}
    print(f"{len(ratios)} pairs, the least {min(ratios.values()):.2f}")
    assert len(ratios) > 40
    assert {words: ratio for words, ratio in ratios.items() if ratio < 4.5} == {}
