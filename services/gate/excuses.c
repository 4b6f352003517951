#include "excuses.h"

#include "base/clock.h"
#include "base/text.h"
#include "check/result.h"
#include "journal.h"
#include "proof/notes.h"
#include "source/paths.h"
#include "task/evidence.h"

#include <string.h>

#define PAUSE_MS (10 * SECOND_MS)
#define SUMMARY_WIDTH 300

void
excuses_open(Excuses *excuses)
{
    *excuses = (Excuses){ g_hash_table_new_full(g_str_hash, g_str_equal, NULL, pb_free),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
}

void
excuses_close(Excuses *excuses)
{
    g_hash_table_unref(excuses->first_runs);
    g_hash_table_unref(excuses->rechecked);
}

void
excuses_note_target(RepoGate *gate)
{
    for (guint i = 0; i < gate->repo->n_checks; i++) {
        const SearchRun *run = search_target_run(gate->search, i);
        char *name = gate->repo->checks[i]->name;

        if (run != NULL && run->result->complete &&
            !g_hash_table_contains(gate->excuses.first_runs, name))
            g_hash_table_insert(gate->excuses.first_runs, name, pb_copy(run->result));
    }
}

gboolean
excuses_refuse_named_test(RepoGate *gate, const Task *task, const GPtrArray *checks)
{
    FOR_EACH (CheckRuns, runs, checks) {
        for (gsize i = 0; i < runs->own->n_cases && text_is_empty(task->brief->reverts); i++) {
            const TestCase *test = runs->own->cases[i];

            if (test->failed == 0 || !brief_names_test(task->brief, test->name))
                continue;

            g_autofree char *name = text_one_line(test->name, SUMMARY_WIDTH);
            g_autofree char *summary = g_strdup_printf(
                "check %s still fails a test that its brief names: %s", runs->own->check, name);

            journal_add_red_task(gate, task->id, summary, test->message);
            return TRUE;
        }
    }
    return FALSE;
}

/* A linter's findings depend on the files that it is given, so they never count as new. */
static gboolean
is_new_tonight(const RepoGate *gate, const CheckResult *own, const TestCase *test)
{
    const CheckResult *first = g_hash_table_lookup(gate->excuses.first_runs, own->check);

    return test->failed > 0 && first != NULL && !own->findings &&
           check_outcome(first, test->name) != TEST_FAILED;
}

/* A file, module or package that does not load is reported as one failure, under its own name. */
static gboolean
hides_a_file(const CheckResult *own, const TestCase *test)
{
    return test->failed > 0 && !own->findings && strstr(test->name, "::") == NULL &&
           strstr(test->name, " > ") == NULL &&
           (test->errored || path_language(test->name) != LANGUAGE_NONE);
}

gboolean
excuses_start_pause(RepoGate *gate, const GPtrArray *checks)
{
    FOR_EACH (CheckRuns, runs, checks)
        for (gsize i = 0; i < runs->own->n_cases; i++)
            if (is_new_tonight(gate, runs->own, runs->own->cases[i]) &&
                g_hash_table_add(gate->excuses.rechecked, g_strdup(runs->own->cases[i]->name)))
                gate->excuses.pause_until = clock_monotonic() + PAUSE_MS;
    return gate->excuses.pause_until != 0;
}

gboolean
excuses_are_paused(RepoGate *gate)
{
    if (gate->excuses.pause_until != 0 && clock_monotonic() >= gate->excuses.pause_until) {
        gate->excuses.pause_until = 0;
        search_check_target(gate->search);
    }
    return gate->excuses.pause_until != 0;
}

void
excuses_add_cautions(const RepoGate *gate, const GPtrArray *checks, Proof *proof)
{
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();

    FOR_EACH (CheckRuns, runs, checks) {
        for (gsize i = 0; i < runs->own->n_cases; i++) {
            if (is_new_tonight(gate, runs->own, runs->own->cases[i]))
                g_ptr_array_add(fresh, runs->own->cases[i]->name);
            if (hides_a_file(runs->own, runs->own->cases[i]))
                g_ptr_array_add(files, runs->own->cases[i]->name);
        }
    }
    proof_caution_about(proof,
                        "These tests began to fail on the target tonight and were excused, so they "
                        "could not judge it",
                        fresh);
    proof_caution_about(
        proof, "These fail to load on the target and were excused, so none of their tests ran",
        files);
}
