/*
 * A prompt is the role's instructions, then the brief, the rules, the notes, what the role needs to
 * know of the latest attempt, and the form of the answer. Whatever an agent or a test wrote is
 * quoted.
 */
#include "job/prompt.h"

#include "base/pb.h"
#include "base/text.h"
#include "git/glob.h"
#include "sandbox/sandbox.h"
#include "source/paths.h"
#include "task/evidence.h"

#include <string.h>

#define MOST_NOTES 60000
#define MOST_EVIDENCE 20000
#define MOST_PATHS 500

static const char research_instructions[] = {
#include "prompts/research.md.inc"
};
static const char work_instructions[] = {
#include "prompts/work.md.inc"
};
static const char review_instructions[] = {
#include "prompts/review.md.inc"
};
static const char review_claim_instructions[] = {
#include "prompts/review_claim.md.inc"
};

/*
 * The gate has no rule for these, but a reviewer should look twice: CI, dotfiles and dependencies.
 */
static const char other_configuration[] =
    "(^|/)\\.[^/]|^ci/|(^|/)(Dockerfile[^/]*|Jenkinsfile|nightshift\\.yml|Gemfile|composer\\.json|"
    "go\\.(mod|sum)|requirements[^/]*\\.txt|[^/]*[.-]lock(\\.json|\\.yaml|b)?)$";

gboolean
prompt_is_configuration(const RepoConfig *repo, const char *path)
{
    static GRegex *other;
    const PathKind kind = path_kind(path);

    if (other == NULL)
        other = g_regex_new(other_configuration, G_REGEX_RAW, 0, NULL);
    return kind == PATH_RUNNER_SETTINGS || kind == PATH_AGENT_SETTINGS ||
           g_regex_match(other, path, 0, NULL) ||
           glob_any_matches(repo->protect, repo->n_protect, path);
}

static const char *
instructions_for(Run__Role role, const Task *task, const PromptsConfig *own)
{
    static const PromptsConfig none = PROMPTS_CONFIG__INIT;

    own = own != NULL ? own : &none;
    if (role == RUN__ROLE__REVIEW)
        return text_or(own->review,
                       task->attempt != NULL ? review_instructions : review_claim_instructions);
    return role == RUN__ROLE__RESEARCH ? text_or(own->research, research_instructions)
                                       : text_or(own->work, work_instructions);
}

static void
add_section(GString *prompt, const char *heading, const char *text)
{
    if (!text_is_empty(text))
        g_string_append_printf(prompt, "\n## %s\n\n%s%s", heading, text, text_line_end(text));
}

/* Quotes text in a code fence that nothing in the text can close. */
static void
add_quoted(GString *prompt, const char *text)
{
    gsize longest = 2;

    if (text_is_empty(text))
        return;
    for (const char *at = text; (at = strchr(at, '`')) != NULL; at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));

    g_autofree char *fence = g_strnfill(longest + 1, '`');

    g_string_append_printf(prompt, "\n%s\n%s%s%s\n", fence, text, text_line_end(text), fence);
}

static void
add_notes(GString *prompt, const char *heading, const char *notes)
{
    g_autofree char *latest = text_tail(notes, MOST_NOTES);

    if (*latest == '\0')
        return;
    g_string_append_printf(prompt, "\n## %s\n", heading);
    add_quoted(prompt, latest);
}

static void
add_list(GString *text, const char *lead, char *const *items, gsize count)
{
    g_autofree char *list = text_join(", ", items, count);

    if (count > 0)
        g_string_append_printf(text, "- %s: %s\n", lead, list);
}

static void
add_rules(GString *prompt, const LaneOrder *order, const RepoConfig *repo)
{
    const Brief *brief = order->task->brief;
    g_autoptr(GString) rules = g_string_new(NULL);

    add_list(rules, "The task fails if it changes any path but these", brief->scope,
             brief->n_scope);
    if (order->run->role == RUN__ROLE__WORK) {
        add_list(rules, "A change to these waits for the user's approval", repo->protect,
                 repo->n_protect);
        for (gsize i = 0; i < repo->n_checks; i++)
            if (repo->checks[i]->run != NULL)
                g_string_append_printf(rules, "- This check must pass: %s\n", repo->checks[i]->run);
        for (gsize i = 0; i < order->config->n_resources; i++)
            g_string_append_printf(rules,
                                   "- Lanes share `%1$s`. Run whatever needs it as `%2$s %1$s "
                                   "COMMAND...`, which waits for its turn.\n",
                                   order->config->resources[i]->name, SANDBOX_RESOURCE_PROGRAM);
    }
    if (task_may_change_tests(order->task, repo))
        g_string_append(rules, "- Tests that pass today may be changed, where the brief asks for "
                               "other behaviour than they expect.\n");
    if (brief->may_remove_tests)
        g_string_append(rules, "- The brief allows tests to be removed.\n");
    add_section(prompt, "Rules", rules->str);
}

static void
add_patch(GString *prompt, const AttemptDiff *diff)
{
    if (diff->patch != NULL)
        add_quoted(prompt, diff->patch);
    else
        g_string_append_printf(prompt,
                               "\nThe diff is too large to show here. All of it is in %s: read it "
                               "there. If you cannot, say so, and do not guess.\n",
                               diff->file_at);
}

static void
add_evidence(GString *prompt, const char *evidence)
{
    g_autofree char *end = text_tail(evidence, MOST_EVIDENCE);

    add_quoted(prompt, end);
}

static void
add_objections(GString *prompt, const Task *task, const char *advice)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);
    g_autofree char *text = objections_in_full(open);

    if (open->len == 0)
        return;
    add_section(prompt, "Why the change cannot land without the user", advice);
    add_evidence(prompt, text);
}

static void
add_request_for_test(GString *prompt, const Proof *proof)
{
    g_autofree char *lines = proof_unnoticed_lines(proof);
    g_autofree char *findings = g_strconcat(proof->reason, "\n", lines, NULL);

    add_section(
        prompt, "No test notices the earlier change",
        "The earlier change passed the checks, but they would also pass if it were wrong. "
        "That change is NOT in your tree. Apply it again, as shown below, and add a test that "
        "fails without it and passes with it.\n\n"
        "If no test can sensibly be written, edit nothing and answer with `no_change` and "
        "the reason. The earlier change then stands, and is marked as untested.");
    add_evidence(prompt, findings);
}

static void
add_setback(GString *prompt, const Task *task)
{
    const Failure *failure = task->failure;

    if (task->test_wanted) {
        add_request_for_test(prompt, task->proof);
    } else if (failure != NULL &&
               (failure_is_charged(failure) || failure->cause == FAILURE__CAUSE__CONFLICT)) {
        add_section(prompt, "Why an earlier attempt did not land", failure->summary);
        add_evidence(prompt, failure->evidence);
    }
    /* The evidence of an unfit attempt is the list of objections. */
    if (failure == NULL || failure->cause != FAILURE__CAUSE__UNFIT)
        add_objections(prompt, task, "Avoid these if the brief can be met without them.");
}

static void
add_last_attempt(GString *prompt, const Task *task, const AttemptDiff *diff)
{
    add_setback(prompt, task);
    if (diff->file_at == NULL)
        return;
    g_string_append_printf(prompt,
                           "\n## The earlier work\n\nYour tree is the target as it is now, without "
                           "that work. Keep what was right in it: `git apply %s` puts it back if "
                           "it still fits.\n",
                           diff->file_at);
    add_patch(prompt, diff);
}

static void
add_change(GString *prompt, const RepoConfig *repo, const AttemptDiff *diff)
{
    g_autoptr(GString) flagged = g_string_new(NULL);
    guint count = 0;

    for (char *const *path = diff->paths; *path != NULL; path++) {
        g_autofree char *name = text_one_line(*path, 300);

        if (prompt_is_configuration(repo, *path) && count++ < MOST_PATHS)
            g_string_append_printf(flagged, "- %s\n", name);
    }
    if (count > MOST_PATHS)
        g_string_append_printf(flagged, "- and %u more\n", count - MOST_PATHS);
    if (count > 0)
        g_string_append(flagged, "\nMake sure that the brief calls for this, and that no test or "
                                 "check is weaker for it.\n");
    add_section(prompt, "The change touches build or test configuration", flagged->str);
    g_string_append(prompt, "\n## The change\n");
    add_patch(prompt, diff);
}

static void
describe_proof(GString *text, const Proof *proof)
{
    static const char *const results[] = {
        [MUTANT__RESULT__NOTICED] = "a test failed",
        [MUTANT__RESULT__UNNOTICED] = "no test failed",
    };

    g_string_append_printf(text, "Grade: %s. %s\n", pb_enum_name(proof__grade, proof->grade),
                           proof->reason);
    for (gsize i = 0; i < proof->n_cautions; i++)
        if (!g_str_equal(proof->cautions[i], proof->reason))
            g_string_append_printf(text, "Caution: %s\n", proof->cautions[i]);
    for (gsize i = 0; i < proof->n_mutants; i++) {
        const Mutant *mutant = proof->mutants[i];

        if (mutant->result < G_N_ELEMENTS(results) && results[mutant->result] != NULL)
            g_string_append_printf(
                text, "With %s:%u made wrong on purpose, %s.\n  was: %s\n  became: %s\n",
                mutant->path, mutant->line, results[mutant->result], mutant->original,
                mutant->mutated);
    }
}

static void
add_proof(GString *prompt, const Task *task, const RepoConfig *repo)
{
    g_autoptr(GString) facts = g_string_new(NULL);

    if (task_proof(task) == NULL)
        return;
    for (gsize i = 0; i < repo->n_checks; i++)
        g_string_append_printf(facts, "Check passed: %s\n", repo->checks[i]->name);
    describe_proof(facts, task_proof(task));
    add_section(
        prompt, "The evidence",
        "Nightshift found this by reading the diff and running the checks on a clean copy. A "
        "check passes if nothing fails that passes on the target. The grade says whether tests "
        "notice the change, and not whether the change is what the brief wants.");
    add_evidence(prompt, facts->str);
    add_objections(
        prompt, task,
        "Your pass cannot release any of these. A change to behaviour that a test pins down is "
        "released only by the brief's `may_change_tests` or by the user. Reject it if the "
        "brief does not call for it. If you pass it, it waits for the user.");
}

static void
add_what_to_review(GString *prompt, const Task *task, const RepoConfig *repo,
                   const AttemptDiff *diff)
{
    if (task->attempt != NULL) {
        add_proof(prompt, task, repo);
        add_change(prompt, repo, diff);
        return;
    }
    add_section(
        prompt, "The worker says that nothing needs to change",
        "There is no diff, and the tree is the target as it is. Pass only if the brief is met "
        "without an edit: that finishes the task. This is the worker's reason:");
    add_quoted(prompt, task->no_change);
}

/*
 * Describes the answer in words. A JSON example could be echoed back and mistaken for the answer.
 */
static void
add_how_to_answer(GString *prompt, Run__Role role, const AgentConfig *agent)
{
    const gboolean in_file = agent->command != NULL;

    g_string_append(prompt, "\n## Your answer\n\n");
    if (role == RUN__ROLE__REVIEW)
        g_string_append_printf(
            prompt,
            "%s one JSON object with these keys:\n\n"
            "- `verdict`: the string pass, partial or reject\n"
            "- `reason`: a sentence or two\n"
            "- `findings`: a list of objects with `file`, `line` and `text`\n"
            "- `test_only`: true if the change is to tests and nothing else\n"
            "- `try_by_hand`: what the user should try that no test covers, if anything\n"
            "- `question`: only if you cannot judge without asking the user\n",
            in_file ? "Write to the file $NIGHTSHIFT_RESULT" : "End your reply with");
    else if (in_file)
        g_string_append(prompt,
                        "You may write one JSON object to the file $NIGHTSHIFT_RESULT, with "
                        "`notes` for whoever comes next, or a `question` for the user.\n");
    else
        g_string_append(prompt, "Your last message is kept as notes for whoever comes next. To ask "
                                "the user something instead, end it with a JSON object that has "
                                "the one key `question`.\n");
    if (role == RUN__ROLE__WORK)
        g_string_append_printf(
            prompt,
            "\nIf the brief needs no edit, make none, and %s a JSON object whose key "
            "`no_change` is a sentence that says why. Otherwise a run without an edit "
            "is a failure. Do not use it to give up.\n",
            in_file ? "write to that file" : "end your reply with");
}

char *
prompt_compose(const LaneOrder *order, const AgentConfig *agent, const AttemptDiff *diff)
{
    const Task *task = order->task;
    const Run__Role role = order->run->role;

    if (task == NULL)
        return g_strdup(order->run->prompt);

    const RepoConfig *repo = config_repo(order->config, order->run->repo);
    GString *prompt = g_string_new(instructions_for(role, task, order->config->roles->prompts));

    add_section(prompt, "The brief", text_or(task->brief->text, task->brief->title));
    add_section(prompt, "The brief as restated after earlier attempts", task->rebrief);
    add_rules(prompt, order, repo);
    for (gsize i = 0; i < order->n_dependencies; i++) {
        g_autofree char *heading =
            g_strconcat("Notes from the task ", order->dependencies[i]->task->id, NULL);

        add_notes(prompt, heading, order->dependencies[i]->notes);
    }
    add_notes(prompt, "This task's notes so far (the baton)", order->baton);
    if (role == RUN__ROLE__REVIEW)
        add_what_to_review(prompt, task, repo, diff);
    else if (role == RUN__ROLE__WORK)
        add_last_attempt(prompt, task, diff);
    add_how_to_answer(prompt, role, agent);
    return g_string_free(prompt, FALSE);
}
