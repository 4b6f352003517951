#include "task/evidence.h"

#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"

#include <string.h>

#define SUBJECTS_IN_SUMMARY 8
#define SUBJECT_WIDTH 200
#define FINDING_WIDTH 300
#define MOST_FINDINGS 10

static const char *const objection_words[] = {
    [OBJECTION__KIND__PROTECTED] = "it changes what is protected",
    [OBJECTION__KIND__AGENT_SETTINGS] = "it changes agents' instructions or settings",
    [OBJECTION__KIND__LARGE_FILE] = "it adds a file of more than 5 MB",
    [OBJECTION__KIND__OLD_TEST] = "it passes only with its own version of these tests",
    [OBJECTION__KIND__LOST_TEST] = "it no longer runs these tests",
    [OBJECTION__KIND__SECRET] = "it adds what looks like a secret",
    [OBJECTION__KIND__CONFLICT_MARKER] = "it adds conflict markers",
};

const Proof *
task_proof(const Task *task)
{
    return task->proof != NULL && task->attempt != NULL &&
                   g_str_equal(task->proof->attempt, task->attempt->commit)
               ? task->proof
               : NULL;
}

gboolean
task_may_change_tests(const Task *task, const RepoConfig *repo)
{
    return task->brief->may_change_tests || task->brief->may_remove_tests || repo->may_change_tests;
}

char *
objection_key(const Objection *objection)
{
    return g_strconcat(pb_enum_name(objection__kind, objection->kind), " ", objection->subject,
                       NULL);
}

gboolean
objection_is_for_worker(const Objection *objection)
{
    return objection->kind == OBJECTION__KIND__SECRET ||
           objection->kind == OBJECTION__KIND__CONFLICT_MARKER;
}

/* Format 1 kept only the sentence that the user was shown, so there its subjects count. */
static gboolean
is_overruled(const Task *task, const Objection *objection)
{
    g_autofree char *key = objection_key(objection);
    const gboolean was_in_format_1 = objection->kind == OBJECTION__KIND__PROTECTED ||
                                     objection->kind == OBJECTION__KIND__LOST_TEST;

    return task_is_approved(task) &&
           (text_among(key, task->overruled, task->n_overruled) ||
            (was_in_format_1 && text_names(task->approved_reason, objection->subject)));
}

GPtrArray *
task_open_objections(const Task *task)
{
    const Proof *proof = task_proof(task);
    GPtrArray *open = g_ptr_array_new();

    for (gsize i = 0; proof != NULL && i < proof->n_objections; i++)
        if (!is_overruled(task, proof->objections[i]))
            g_ptr_array_add(open, proof->objections[i]);
    return open;
}

gboolean
task_may_land(const Task *task)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);

    return task_proof(task) != NULL && !task->review_due && open->len == 0;
}

static char *
describe_finding(const Review__Finding *finding)
{
    g_autofree char *line =
        finding->line > 0 ? g_strdup_printf(":%u", finding->line) : g_strdup("");
    g_autofree char *words =
        text_is_empty(finding->file)
            ? g_strconcat("The reviewer passed it, but found: ", finding->text, NULL)
            : g_strconcat("The reviewer passed it, but found at ", finding->file, line, ": ",
                          finding->text, NULL);

    return text_one_line(words, FINDING_WIDTH);
}

GPtrArray *
task_cautions(const Task *task)
{
    const Proof *proof = task_proof(task);
    const gsize findings = task->review != NULL && task->review->verdict == REVIEW__VERDICT__PASS
                               ? task->review->n_findings
                               : 0;
    GPtrArray *cautions = g_ptr_array_new_with_free_func(g_free);

    for (gsize i = 0; proof != NULL && i < proof->n_cautions; i++)
        g_ptr_array_add(cautions, g_strdup(proof->cautions[i]));
    for (gsize i = 0; i < MIN(findings, MOST_FINDINGS); i++)
        g_ptr_array_add(cautions, describe_finding(task->review->findings[i]));
    if (findings > MOST_FINDINGS)
        g_ptr_array_add(cautions, g_strdup_printf("The reviewer had %zu more findings.",
                                                  findings - MOST_FINDINGS));
    return cautions;
}

gboolean
task_needed_no_change(const Task *task)
{
    return task->state == TASK__STATE__DELIVERED && !text_is_empty(task->no_change);
}

char *
objections_summary(const GPtrArray *objections, const char *remark)
{
    GString *summary = g_string_new(NULL);

    for (guint kind = 0; kind < G_N_ELEMENTS(objection_words); kind++) {
        g_autoptr(GPtrArray) subjects = g_ptr_array_new();

        FOR_EACH (Objection, objection, objections)
            if (objection->kind == kind)
                g_ptr_array_add(subjects, objection->subject);

        g_autofree char *some = text_join_some(subjects, SUBJECTS_IN_SUMMARY, SUBJECT_WIDTH);

        if (subjects->len > 0)
            g_string_append_printf(summary, "%s%s%s: %s", summary->len > 0 ? "; " : "",
                                   objection_words[kind], summary->len > 0 ? "" : remark, some);
    }
    return g_string_free(summary, FALSE);
}

char *
objections_in_full(const GPtrArray *objections)
{
    GString *text = g_string_new(NULL);

    FOR_EACH (Objection, objection, objections) {
        g_autofree char *subject = text_one_line(objection->subject, SUBJECT_WIDTH);

        g_string_append_printf(text, "- %s: %s\n", objection_words[objection->kind], subject);
        if (!text_is_empty(objection->evidence)) {
            text_append_indented(g_string_append_c(text, '\n'), "      ", objection->evidence);
            g_string_append_c(text, '\n');
        }
    }
    return g_string_free(text, FALSE);
}

static char *
own_text(const Brief *brief)
{
    static const char *const leads[] = { "\n" BRIEF_PARTS_LEAD, "\n" BRIEF_CONTEXT_LEAD };
    char *text = g_strconcat(brief->title, "\n", brief->text, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(leads); i++) {
        char *lead = strstr(text, leads[i]);

        if (lead != NULL)
            *lead = '\0';
    }
    return text;
}

/*
 * A runner's name for a test starts with its module, file or suite, which people spell in many
 * ways. So the last part alone counts too, unless it could be ordinary prose: it must be an
 * identifier such as test_total or TestTotal, or else a title in quotes.
 */
gboolean
brief_names_test(const Brief *brief, const char *test)
{
    static GRegex *last_part, *identifier;

    if (last_part == NULL) {
        last_part = g_regex_new("^.*(?:::| > )", G_REGEX_RAW, 0, NULL);
        identifier = g_regex_new("^\\w*[a-z0-9](_\\w|[A-Z])\\S*$", G_REGEX_RAW, 0, NULL);
    }

    g_autofree char *text = own_text(brief);
    g_autofree char *leaf = g_regex_replace_literal(last_part, test, -1, 0, "", 0, NULL);

    for (const char *quote = "\"'`"; *quote != '\0' && *leaf != '\0'; quote++) {
        g_autofree char *quoted = g_strdup_printf("%c%s%c", *quote, leaf, *quote);

        if (strchr(leaf, ' ') != NULL && strstr(text, quoted) != NULL)
            return TRUE;
    }
    return text_names(text, test) ||
           (g_regex_match(identifier, leaf, 0, NULL) && text_names(text, leaf));
}

char *
proof_unnoticed_lines(const Proof *proof)
{
    GString *lines = g_string_new(NULL);

    for (gsize i = 0; i < proof->n_mutants; i++)
        if (proof->mutants[i]->result == MUTANT__RESULT__UNNOTICED)
            g_string_append_printf(lines, "%s:%u\n  is: %s\n  every test still passes with: %s\n",
                                   proof->mutants[i]->path, proof->mutants[i]->line,
                                   proof->mutants[i]->original, proof->mutants[i]->mutated);
    return g_string_free(lines, FALSE);
}
