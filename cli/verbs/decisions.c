#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "decision/answer.h"
#include "night.pb-c.h"
#include "verb.h"

#define NO_SAMPLE G_MININT

static int sample = NO_SAMPLE;
static gboolean replay;
static const char *only; /* the turn that the user named, or NULL */

static const GOptionEntry options[] = {
    { "sample", 0, 0, G_OPTION_ARG_INT, &sample, "Pick N at random, for a spot check", "N" },
    { "replay", 0, 0, G_OPTION_ARG_NONE, &replay, "Read the saved answers again; applies nothing" },
    G_OPTION_ENTRY_NULL,
};

static void
keep_decision(gpointer log, const Event *event)
{
    if (event->decision != NULL && (only == NULL || g_str_equal(event->decision->turn, only)))
        g_ptr_array_add(log, pb_copy(event));
}

/* Most worth checking is what a model decided last night; least, what a rule did before that. */
static int
priority_of(const Event *event, const Night *night)
{
    gboolean is_recent = night != NULL && event->sequence > night->first_event;

    return 2 * is_recent + !text_is_empty(event->decision->turn);
}

static int
compare_priority(gconstpointer a, gconstpointer b, gpointer night)
{
    return priority_of(*(Event *const *)b, night) - priority_of(*(Event *const *)a, night);
}

static void
keep_sample(GPtrArray *log, Night *night)
{
    for (guint left = log->len; left > 1; left--) {
        gint32 chosen = g_random_int_range(0, (gint32)left);
        gpointer swapped = log->pdata[chosen];

        log->pdata[chosen] = log->pdata[left - 1];
        log->pdata[left - 1] = swapped;
    }
    g_ptr_array_sort_with_data(log, compare_priority, night); /* Stable, so still shuffled. */
    g_ptr_array_set_size(log, MIN(sample, (int)log->len));
}

static int
compare_number(gconstpointer a, gconstpointer b)
{
    return (int)(*(Turn *const *)a)->number - (int)(*(Turn *const *)b)->number;
}

static GPtrArray *
read_turns(Txn *txn)
{
    GPtrArray *turns = txn_all(txn, turn);

    for (guint i = turns->len; only != NULL && i-- > 0;)
        if (!g_str_equal(((Turn *)turns->pdata[i])->id, only))
            g_ptr_array_remove_index(turns, i);
    g_ptr_array_sort(turns, compare_number);
    return turns;
}

static void
print_decision(const char *lead, const Decision *decision)
{
    g_autofree char *words = decision_describe(decision);
    g_autofree char *tasks = text_join(", ", decision->tasks, decision->n_tasks);

    output(STYLE_DIM, "%s  %-8s  ", lead, text_or(decision->turn, "rule"));
    output(STYLE_BOLD, "%s  ", text_or(tasks, decision->item));
    output(text_is_empty(decision->refused) ? STYLE_PLAIN : STYLE_WARN, "%s\n", words);
    for (gsize i = 0; i < decision->n_briefs; i++)
        output(STYLE_PLAIN, "    brief: %s\n", decision->briefs[i]);
}

static void
print_totals(const GPtrArray *turns)
{
    guint applied = 0, refused = 0, noise = 0, failed = 0;

    FOR_EACH (Turn, turn, turns) {
        applied += turn->applied;
        refused += turn->refused;
        noise += turn->noise;
        failed += !text_is_empty(turn->failure);
    }
    output(STYLE_DIM, "\nTurns: %u, without an answer: %u. Applied: %u, refused: %u, noise: %u.\n",
           turns->len, failed, applied, refused, noise);
}

static void
print_log(const GPtrArray *log, const GPtrArray *turns)
{
    FOR_EACH (Event, event, log) {
        g_autofree char *time = clock_format(event->at, "%b %d %H:%M");

        print_decision(time, event->decision);
    }
    if (log->len == 0)
        output(STYLE_PLAIN, "The board has decided nothing.\n");
    if (turns->len > 0)
        print_totals(turns);
}

static void
print_saved_answer(const Turn *turn)
{
    if (!text_is_empty(turn->failure))
        output(STYLE_WARN, "\n%s\n", turn->failure);
    output(STYLE_BOLD, "\nWhat it answered\n");
    output(STYLE_PLAIN, "%s\n", text_or(turn->raw, turn->answer));
    output(STYLE_DIM, "\nAll that it printed: nightshift logs %s\n", turn->id);
}

static void
output_log_as_json(const GPtrArray *log, const GPtrArray *turns)
{
    json_t *decisions = json_array();

    FOR_EACH (Event, event, log) {
        json_t *entry = json_from_message(event->decision);

        json_object_set_new(entry, "at", json_integer(event->at));
        json_array_append_new(decisions, entry);
    }
    output_json(json_pack("{so so}", "decisions", decisions, "turns", json_from_messages(turns)));
}

static void
replay_turns(const Cli *cli, const GPtrArray *turns)
{
    g_autoptr(json_t) replayed = json_array();

    FOR_EACH (Turn, turn, turns) {
        g_autoptr(TurnAnswer) answer = turn_answer_read(turn);

        json_array_append_new(
            replayed, json_pack("{so so si}", "id", json_text(turn->id), "decisions",
                                json_from_messages(answer->decisions), "noise", answer->noise));
        if (cli->json)
            continue;
        output(STYLE_BOLD, "%s: %u read, %u noise\n", turn->id, answer->decisions->len,
               answer->noise);
        FOR_EACH (Decision, decision, answer->decisions)
            print_decision("", decision);
    }
    if (cli->json)
        output_json(json_pack("{sO}", "turns", replayed));
    else if (turns->len == 0)
        output(STYLE_PLAIN, "There has been no turn.\n");
}

static int
show(const Cli *cli, const GPtrArray *log, const GPtrArray *turns, GError **error)
{
    if (only != NULL && turns->len == 0)
        return fail(error, ERROR_INVALID, "there is no turn '%s'; turns are named like turn-1",
                    only);
    if (replay) {
        replay_turns(cli, turns);
    } else if (cli->json) {
        output_log_as_json(log, turns);
    } else {
        print_log(log, turns);
        if (only != NULL)
            print_saved_answer(turns->pdata[0]);
    }
    return EXIT_OK;
}

static int
run(Cli *cli, char **arguments, GError **error)
{
    g_autoptr(GPtrArray) log = g_ptr_array_new_with_free_func(pb_free);
    g_autoptr(GPtrArray) no_turns = g_ptr_array_new();

    only = arguments[0];
    if (sample != NO_SAMPLE && (sample < 1 || replay))
        return fail(error, ERROR_INVALID, "--sample takes a number from 1, and no --replay");
    if (!cli_has_state(cli))
        return show(cli, log, no_turns, error);

    Store *store = cli_store(cli, error);

    if (store == NULL || !store_each_event(store, 0, keep_decision, log, error))
        return EXIT_INCOMPLETE;

    g_autoptr(Txn) txn = txn_begin(store);
    const GPtrArray *turns = read_turns(txn);

    if (sample != NO_SAMPLE)
        keep_sample(log, txn_get(txn, night, STORE_CURRENT));
    return txn_check(txn, error) ? show(cli, log, turns, error) : EXIT_INCOMPLETE;
}

const CliVerb verb_decisions = {
    .name = "decisions",
    .arguments = "[TURN]",
    .summary = "List what the board decided and why, or one turn with its saved answer",
    .example = "decisions --sample 12",
    .group = VERB_LOOK,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
