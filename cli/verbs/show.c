#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "night/progress.h"
#include "slot/slot.h"
#include "store/tasks.h"
#include "task/advice.h"
#include "task/describe.h"
#include "task/evidence.h"
#include "task/grade.h"
#include "verb.h"

#define LINE_WIDTH 2000

static void
print_field(const char *name, const char *value)
{
    if (text_is_empty(value))
        return;
    output(STYLE_DIM, "%-10s", name);
    output(STYLE_PLAIN, "%s\n", value);
}

static void
print_section(const char *heading, const char *text)
{
    if (text_is_empty(text))
        return;
    output(STYLE_BOLD, "\n%s\n", heading);
    output(STYLE_PLAIN, "%s%s", text, text_line_end(text));
}

static void
print_review(const Review *review)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%s: %s\n", pb_enum_name(review__verdict, review->verdict),
                    review->reason);
    for (gsize i = 0; i < review->n_findings; i++)
        g_string_append_printf(text, "  %s:%u: %s\n", review->findings[i]->file,
                               review->findings[i]->line, review->findings[i]->text);
    print_section("Review", text->str);
    print_section("Try by hand", review->try_by_hand);
}

static void
print_sentences(const char *heading, const GPtrArray *sentences)
{
    g_autoptr(GString) text = g_string_new(NULL);

    FOR_EACH (char, sentence, sentences) {
        g_autofree char *line = text_one_line(sentence, LINE_WIDTH);

        g_string_append_printf(text, "- %s\n", line);
    }
    print_section(heading, text->str);
}

static void
append_mutant(GString *text, const Mutant *mutant)
{
    static const char *const results[] = {
        [MUTANT__RESULT__UNTRIED] = "not tried",
        [MUTANT__RESULT__NOTICED] = "a test noticed",
        [MUTANT__RESULT__UNNOTICED] = "no test noticed",
        [MUTANT__RESULT__NO_BUILD] = "it did not build",
    };
    g_autofree char *path = text_one_line(mutant->path, LINE_WIDTH);
    g_autofree char *original = text_one_line(mutant->original, LINE_WIDTH);
    g_autofree char *mutated = text_one_line(mutant->mutated, LINE_WIDTH);

    g_string_append_printf(text, "%s:%u: %s\n  - %s\n  + %s\n", path, mutant->line,
                           mutant->result < G_N_ELEMENTS(results) ? results[mutant->result] : "",
                           original, mutated);
}

static void
print_proof(const Proof *proof)
{
    g_autofree char *took = clock_format_duration(proof->took_ms);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) mutants = g_string_new(NULL);

    g_string_printf(text, "%s: %s\n", pb_enum_name(proof__grade, proof->grade), proof->reason);
    if (proof->runs > 0)
        g_string_append_printf(text, "It cost %u run%s of the checks, in %s.", proof->runs,
                               text_plural(proof->runs), took);
    else
        g_string_append(text, "It cost no run of the checks.");
    for (gsize i = 0; i < proof->n_mutants; i++)
        append_mutant(mutants, proof->mutants[i]);
    print_section("Proof", text->str);
    print_section("Mutants", mutants->str);
}

/* All that the user should know before approving. */
static void
print_evidence(const Task *task)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);
    g_autoptr(GPtrArray) approvals = task_approvals(task);
    g_autoptr(GPtrArray) cautions = task_cautions(task);
    g_autofree char *objections = objections_in_full(open);
    g_autofree char *choices = advice_choices(task);

    print_section("Objections", g_strchomp(objections));
    print_section("Your choices", choices);
    print_sentences("You approved", approvals);
    print_sentences("Cautions", cautions);
    if (task_proof(task) != NULL)
        print_proof(task->proof);
}

static void
print_task(const Task *task, const char *baton)
{
    g_autofree char *attempts = g_strdup_printf("%u", task->attempts);
    g_autofree char *after = text_join(", ", task->brief->after, task->brief->n_after);
    g_autofree char *parts = text_join(", ", task->parts, task->n_parts);
    g_autofree char *command = advice_command(task);

    output(STYLE_BOLD, "%s: %s\n", task->id, task->brief->title);
    output(STYLE_DIM, "%-10s", "state");
    output(progress_style(task), "%s\n", task_state_words(task));
    print_field("why", task->reason);
    print_field("owner", task_owner(task));
    print_field("next", command);
    print_field("repo", task->brief->repo);
    print_field("after", after);
    print_field("part of", task->parent);
    print_field("parts", parts);
    print_field("attempts", attempts);
    print_field("attempt", task->attempt != NULL ? task->attempt->commit : NULL);
    print_field("ref", task->attempt != NULL ? task->attempt->ref : NULL);
    print_field("commit", task->commit);
    if (task_proof(task) != NULL || task_has_receipt(task))
        print_field("proof", pb_enum_name(proof__grade, task_grade(task)));
    print_evidence(task);
    print_section("Brief", task->brief->text);
    print_section("Rebrief", task->rebrief);
    if (task->review != NULL)
        print_review(task->review);
    if (task->failure != NULL) {
        g_autofree char *text =
            g_strjoin("\n", task->failure->summary, task->failure->evidence, NULL);

        print_section("Last setback", text);
    }
    print_section("Baton", baton);
}

static int
run(Cli *cli, char **arguments, GError **error)
{
    if (!cli_has_state(cli))
        return fail(error, ERROR_INVALID, "there is no task '%s', nor any other", arguments[0]);

    g_autoptr(Txn) txn = cli_read(cli, error);
    const Task *task = txn != NULL ? cli_find_task(txn, arguments[0], error) : NULL;
    const char *notes = task != NULL ? tasks_baton(txn, task->id) : "";

    if (task == NULL || !txn_check(txn, error))
        return EXIT_USAGE;

    g_autofree char *cut_off = slot_read_rescue_notes(task->id);

    if (!cli->json) {
        print_task(task, notes);
        print_section("Runs that were cut off", cut_off);
        return EXIT_OK;
    }

    json_t *whole = task_to_json(task);

    json_object_update_new(whole, describe_task(task));
    json_object_set_new(whole, "baton", json_text(notes));
    json_object_set_new(whole, "cut_off", json_text(cut_off));
    output_json(whole);
    return EXIT_OK;
}

const CliVerb verb_show = {
    .name = "show",
    .arguments = "TASK",
    .summary = "Show a task with its brief, proof, objections, review and baton",
    .example = "show parse-dates",
    .group = VERB_LOOK,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
