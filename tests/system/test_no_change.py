"""A brief that needs no edit is an outcome of its own, which the worker alone cannot reach."""

import suite

CLAIM = """result '{"no_change": "The README already says so."}'"""


def test_a_reviewer_confirms_the_claim_on_the_target_and_dependants_go_on(project):
    project.configure(review=True)
    seen = project.shared
    confirm = project.brief("confirm", f'printf %s "$PROMPT" > {seen}/work; {CLAIM}', review=f"""
        printf %s "$PROMPT" > {seen}/review
        test -e README && ! touch README && result '{{"verdict": "pass"}}'""")
    after = project.brief("after", f'printf %s "$PROMPT" > {seen}/after; {CLAIM}',
                          after=["confirm"])
    tip = project.tip()
    project.cli("run", confirm, after)

    task = project.task("confirm")
    assert (task["state"], task["attempts"], task["commit"]) == ("delivered", 1, "")
    assert project.tasks()["after"]["state"] == "delivered" and project.tip() == tip
    assert "`no_change`" in (seen / "work").read_text()
    review = (seen / "review").read_text()
    assert "```\nThe README already says so.\n```" in review and "## The change" not in review
    assert "Nothing to change: The README already says so." in (seen / "after").read_text()

    assert "already done" in project.cli("run", confirm).stdout
    assert project.task("confirm")["attempts"] == 1
    for verb in ("diff", "apply"):
        assert "no change" in project.cli(verb, "confirm", status=2).stderr
    assert "nothing to revert" in project.cli("revert", "confirm", status=2).stderr


def test_a_rejected_claim_costs_the_attempt_and_an_edit_outweighs_a_claim(project):
    project.configure(review=True)
    project.cli(
        "run",
        project.brief("edits", f"touch edits.txt; {CLAIM}"),
        project.brief("lazy", f"case $PROMPT in *'is mi'ssing*) touch lazy.txt;; esac; {CLAIM}",
                      review="""
            test -e lazy.txt && verdict=pass || verdict=reject
            result "$(printf '{"verdict": "%s", "reason": "It is mi%s"}' $verdict ssing)"
        """))

    assert sorted(project.landed()) == ["edits", "lazy"]
    assert project.task("lazy")["attempts"] == 2 and not project.task("lazy")["no_change"]


def test_without_a_reviewer_approve_settles_a_claim_and_a_bare_empty_attempt(project):
    project.configure(attempts=2)
    project.cli(
        "run",
        project.brief("claims", CLAIM),
        project.brief("bare", """result '{"notes": "All is well.", "no_change": " "}'"""),
        project.brief("after", after=["claims", "bare"]),
        status=1)

    claims, bare = project.task("claims"), project.task("bare")
    assert (claims["wait"], claims["attempts"]) == ("approval", 1)
    assert "already says so" in claims["reason"]
    assert (bare["wait"], bare["attempts"]) == ("out_of_attempts", 2)
    assert "All is well." in bare["reason"]

    project.cli("approve", "claims")
    project.cli("approve", "bare")
    project.cli("run")
    assert project.landed() == ["after"]
    assert project.tasks()["bare"]["state"] == "delivered"


def test_nobody_can_accept_the_claim_while_a_test_that_the_brief_names_fails(project):
    suite.install(project, suite.RERUN, {"test_total": "false"}, review=True, attempts=1)
    project.cli("run", project.brief("named", f"{CLAIM} # Mend test_total."),
                project.brief("unrelated", CLAIM), status=1)

    assert suite.states(project) == {"named": "needs_you", "unrelated": "delivered"}
    assert "test_total" in project.task("named")["reason"]
    assert "still fails" in project.cli("approve", "named", status=2).stderr
