/* How the ledger follows what happens outside it: tasks come and go, runs end, and trees land. */
#include "base/pb.h"
#include "search/suspects.h"

static Change *
find_change(const Search *search, const char *id)
{
    FOR_EACH (Change, change, search->queue)
        if (g_str_equal(change->id, id))
            return change;
    return NULL;
}

/* NULL if one of them has left the queue. */
static GPtrArray *
find_changes(const Search *search, const GPtrArray *ids)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new();

    FOR_EACH (char, id, ids) {
        Change *change = find_change(search, id);

        if (change == NULL)
            return NULL;
        g_ptr_array_add(changes, change);
    }
    return g_steal_pointer(&changes);
}

Change *
search_enqueue(Search *search, const char *id)
{
    Change *change = g_new0(Change, 1);

    change->id = g_strdup(id);
    change->parents = names_new();
    change->arrival = ++search->last_arrival;
    change->written_after = search->landed->len;
    g_ptr_array_add(search->queue, change);
    return change;
}

void
search_withdraw(Search *search, const char *id)
{
    Change *change = find_change(search, id);

    if (change != NULL)
        ledger_remove(search, change);
}

void
search_postpone(Search *search, const char *id)
{
    Change *change = find_change(search, id);

    if (change != NULL)
        suspects_set_aside(search, change, NULL);
}

gboolean
search_stack(Search *search, const char *id, const char *parent)
{
    Change *change = find_change(search, id);
    const Change *under = find_change(search, parent);
    guint at;

    if (change == NULL || under == NULL || names_have(under->parents, id))
        return FALSE;
    names_add(change->parents, parent);
    if (change->arrival < under->arrival && g_ptr_array_find(search->queue, change, &at)) {
        change->arrival = ++search->last_arrival;
        g_ptr_array_add(search->queue, g_ptr_array_steal_index(search->queue, at));
    }
    return TRUE;
}

gboolean
search_awaits(const Search *search, guint id)
{
    const SearchRun *run = ledger_find(search, id);

    return run != NULL && run->result == NULL;
}

guint
search_count_checks(const Search *search)
{
    return search->n_checks;
}

gboolean
search_reads_changed(const Search *search, guint check)
{
    return search->checks[check].config.reads_changed;
}

guint
search_count_awaited(const Search *search)
{
    guint count = 0;

    FOR_EACH (SearchRun, run, search->runs)
        count += run->result == NULL;
    return count;
}

void
search_record(Search *search, guint id, const CheckResult *result, const char *object)
{
    SearchRun *run = ledger_find(search, id);

    if (run == NULL || run->result != NULL)
        return;
    run->result = pb_copy(result);
    run->object = g_strdup(object);
    run->ended = search->last_run;
    search->checks[run->check].config.reads_changed |= result->read_changed;
    if (run->only == NULL && run->kind != RUN_CANARY && !result->skipped &&
        (result->green || result->complete))
        search->checks[run->check].cost_ms = result->took_ms;
}

void
search_abandon(Search *search, guint id)
{
    if (search_awaits(search, id))
        g_ptr_array_remove(search->runs, ledger_find(search, id));
}

const SearchRun *
search_passing_run(Search *search, const GPtrArray *ids, guint check, const SearchRun **out_base)
{
    g_autoptr(GPtrArray) changes = find_changes(search, ids);
    const SearchRun *passing = NULL;

    if (changes == NULL)
        return NULL;
    FOR_EACH (SearchRun, run, search->runs)
        if (run->only == NULL && run_is_on(run, check, tree_of(changes)))
            passing = run;
    *out_base = ledger_base(search, check, tree_of(changes));
    return passing;
}

static void
record_remote(Search *search, Tree tree, const CheckResult *result, const char *object)
{
    for (guint i = 0; i < search->n_checks; i++) {
        if (search->checks[i].config.remote) {
            guint id = ledger_add(search, &(SearchRun){ .check = i, .tree = tree })->id;

            search_record(search, id, result, object);
        }
    }
}

void
search_failed_in_ci(Search *search, const GPtrArray *ids, const CheckResult *result,
                    const char *object)
{
    g_autoptr(GPtrArray) changes = find_changes(search, ids);

    if (changes != NULL)
        record_remote(search, tree_of(changes), result, object);
}

/*
 * After A and B land, a run of "A B" is a run of the target, and a run of "A B C" is one of "C".
 * Runs of any other tree are forgotten.
 */
static void
move_runs_onto(Search *search, Tree landed)
{
    for (guint i = search->runs->len; i-- > 0;) {
        SearchRun *run = search->runs->pdata[i];
        CheckState *check = &search->checks[run->check];

        if (!run_is_plain(run) || check->config.reads_changed ||
            !tree_starts_with(run->tree, landed) ||
            (check->config.remote && run->tree.len == landed.len)) {
            g_ptr_array_remove_index(search->runs, i);
            continue;
        }
        run->tree.len -= landed.len;
        memmove(run->tree.changes, run->tree.changes + landed.len,
                run->tree.len * sizeof *run->tree.changes);
        if (run->tree.len == 0)
            check->reported = MAX(check->reported, run->id);
    }
}

void
search_landed(Search *search, const GPtrArray *ids)
{
    g_autoptr(GPtrArray) landed = find_changes(search, ids);
    CheckResult passed = CHECK_RESULT__INIT;

    if (landed == NULL) {
        search_target_moved(search);
        return;
    }
    move_runs_onto(search, tree_of(landed));
    passed.green = TRUE;
    passed.summary = "passed";
    record_remote(search, TARGET_TREE, &passed, "");
    FOR_EACH (Change, gone, landed) {
        FOR_EACH (Change, change, search->queue) {
            change->outdated = TRUE;
            if (change->suspicion != NULL)
                names_remove(change->suspicion->companions, gone->id);
        }
        g_ptr_array_add(search->landed, g_strdup(gone->id));
        ledger_count_outcome(search, FALSE);
        ledger_remove(search, gone);
    }
}

guint
search_count_landed(const Search *search)
{
    return search->landed->len;
}

void
search_target_moved(Search *search)
{
    /* Whatever was failing there may have been put right. */
    for (guint i = 0; i < search->n_checks; i++) {
        const SearchRun *base = search_target_run(search, i);

        search->target_due |= base != NULL && !base->result->green;
    }
    ledger_start_over(search);
    search->moved_after = search->landed->len;
    g_ptr_array_set_size(search->runs, 0);
    FOR_EACH (Change, change, search->queue)
        change->outdated = TRUE;
}

void
search_check_target(Search *search)
{
    search->target_due = TRUE;
    search->doubted_until = search->last_run;
}
