#include "search/ledger.h"

#include "base/pb.h"
#include "base/text.h"
#include "check/result.h"

/* The risk starts out as if this many bad and good changes had been seen already. */
#define PRIOR_BAD 0.25
#define PRIOR_GOOD 8.0
#define MEMORY 0.99 /* how much an outcome still counts after one more */

gboolean
tree_starts_with(Tree tree, Tree prefix)
{
    if (prefix.len > tree.len)
        return FALSE;
    return prefix.len == 0 ||
           memcmp(tree.changes, prefix.changes, prefix.len * sizeof *prefix.changes) == 0;
}

gboolean
tree_equal(Tree a, Tree b)
{
    return a.len == b.len && tree_starts_with(a, b);
}

GPtrArray *
tree_ids(Tree tree)
{
    GPtrArray *ids = names_new();

    for (guint i = 0; i < tree.len; i++)
        g_ptr_array_add(ids, g_strdup(tree.changes[i]->id));
    return ids;
}

static Tree
tree_copy(Tree tree)
{
    return (Tree){ g_memdup2(tree.changes, tree.len * sizeof *tree.changes), tree.len };
}

gboolean
tree_contains(Tree tree, const Change *change)
{
    for (guint i = 0; i < tree.len; i++)
        if (tree.changes[i] == change)
            return TRUE;
    return FALSE;
}

GPtrArray *
names_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

gboolean
names_have(const GPtrArray *names, const char *name)
{
    return text_among(name, (char **)names->pdata, names->len);
}

void
names_add(GPtrArray *names, const char *name)
{
    if (!names_have(names, name))
        g_ptr_array_add(names, g_strdup(name));
}

void
names_remove(GPtrArray *names, const char *name)
{
    guint at;

    if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, &at))
        g_ptr_array_remove_index(names, at);
}

Symptom *
symptom_new(SymptomKind kind, guint check, guint since)
{
    return g_memdup2(&(Symptom){ kind, check, names_new(), since }, sizeof(Symptom));
}

Symptom *
symptom_copy(const Symptom *symptom)
{
    Symptom *copy = symptom_new(symptom->kind, symptom->check, symptom->since);

    FOR_EACH (char, name, symptom->names)
        g_ptr_array_add(copy->names, g_strdup(name));
    return copy;
}

void
symptom_free(Symptom *symptom)
{
    if (symptom == NULL)
        return;
    g_ptr_array_unref(symptom->names);
    g_free(symptom);
}

void
suspicion_free(Suspicion *suspicion)
{
    if (suspicion == NULL)
        return;
    symptom_free(suspicion->symptom);
    g_free(suspicion->evidence);
    g_free(suspicion->excerpt);
    g_ptr_array_unref(suspicion->companions);
    g_free(suspicion);
}

void
ledger_clear_suspicions(Search *search)
{
    g_clear_pointer(&search->bisected, symptom_free);
    FOR_EACH (Change, change, search->queue)
        g_clear_pointer(&change->suspicion, suspicion_free);
}

const char *
run_kind_name(RunKind kind)
{
    static const char *const names[] = {
        [RUN_BATCH] = "batch",
        [RUN_CUT] = "search",
        [RUN_PROBE] = "search",
        [RUN_ALONE] = "alone",
        [RUN_REPAIR] = "repair",
        [RUN_REPEAT] = "repeat",
        [RUN_AS_WRITTEN] = "as written",
        [RUN_CANARY] = "canary",
        [RUN_WITNESS] = "witness",
        [RUN_TARGET] = "target",
        [RUN_TARGET_AGAIN] = "target again",
    };

    return names[kind];
}

static void
run_free(gpointer data)
{
    SearchRun *run = data;

    g_free(run->tree.changes);
    g_free(run->about.changes);
    g_clear_pointer(&run->only, g_ptr_array_unref);
    g_free(run->object);
    pb_free(run->result);
    pb_free(run->comparison);
    g_free(run);
}

static void
change_free(gpointer data)
{
    Change *change = data;

    g_free(change->id);
    g_ptr_array_unref(change->parents);
    suspicion_free(change->suspicion);
    g_free(change);
}

Search *
search_new(const SearchCheck *checks, guint count)
{
    Search *search = g_new0(Search, 1);

    search->checks = g_new0(CheckState, count);
    search->n_checks = count;
    for (guint i = 0; i < count; i++) {
        CheckState *check = &search->checks[i];

        check->config = checks[i];
        check->only_changed = checks[i].reads_changed;
        check->config.name = g_intern_string(checks[i].name);
        check->flaky = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        check->suite_only = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    search->queue = g_ptr_array_new_with_free_func(change_free);
    search->landed = names_new();
    search->runs = g_ptr_array_new_with_free_func(run_free);
    return search;
}

void
search_free(Search *search)
{
    if (search == NULL)
        return;
    for (guint i = 0; i < search->n_checks; i++) {
        g_hash_table_unref(search->checks[i].flaky);
        g_hash_table_unref(search->checks[i].suite_only);
    }
    g_free(search->checks);
    symptom_free(search->bisected);
    g_ptr_array_unref(search->runs);
    g_ptr_array_unref(search->landed);
    g_ptr_array_unref(search->queue);
    g_free(search);
}

SearchRun *
ledger_add(Search *search, const SearchRun *wanted)
{
    SearchRun *run = g_memdup2(wanted, sizeof *wanted);

    run->id = ++search->last_run;
    run->tree = tree_copy(wanted->tree);
    run->about = tree_copy(wanted->about);
    if (run->only != NULL)
        g_ptr_array_ref(run->only);
    g_ptr_array_add(search->runs, run);
    return run;
}

SearchRun *
ledger_find(const Search *search, guint id)
{
    FOR_EACH (SearchRun, run, search->runs)
        if (run->id == id)
            return run;
    return NULL;
}

void
ledger_drop(Search *search, RunTest is_obsolete, gconstpointer data)
{
    for (guint i = search->runs->len; i-- > 0;)
        if (is_obsolete(search->runs->pdata[i], data))
            g_ptr_array_remove_index(search->runs, i);
}

gboolean
run_is_on(const SearchRun *run, guint check, Tree tree)
{
    return run->result != NULL && run->check == check && run_is_plain(run) &&
           tree_equal(run->tree, tree);
}

gboolean
run_is_witness_for(const Search *search, const SearchRun *run, guint check, Tree tree)
{
    return run_is_on(run, check, TARGET_TREE) &&
           (!search->checks[check].config.reads_changed || tree_equal(run->about, tree));
}

SearchRun *
ledger_base(const Search *search, guint check, Tree tree)
{
    for (guint i = search->runs->len; i-- > 0;) {
        SearchRun *run = search->runs->pdata[i];

        if (run->only == NULL && run_is_witness_for(search, run, check, tree))
            return run;
    }
    return NULL;
}

gboolean
run_is_blocking(const SearchRun *run)
{
    return run != NULL && !run->result->green && !check_can_excuse(run->result);
}

void
ledger_remove(Search *search, Change *change)
{
    for (guint i = search->runs->len; i-- > 0;) {
        SearchRun *run = search->runs->pdata[i];
        gboolean is_about = tree_contains(run->about, change);

        if (tree_contains(run->tree, change) ||
            (is_about && search->checks[run->check].config.reads_changed))
            g_ptr_array_remove_index(search->runs, i);
        else if (is_about)
            run->about.len = 0;
    }
    FOR_EACH (Change, other, search->queue)
        names_remove(other->parents, change->id);
    g_ptr_array_remove(search->queue, change);
}

static gboolean
has_changes(const SearchRun *run, gconstpointer data G_GNUC_UNUSED)
{
    return run->tree.len > 0;
}

void
ledger_start_over(Search *search)
{
    ledger_drop(search, has_changes, NULL);
    ledger_clear_suspicions(search);
}

double
ledger_risk(const Search *search)
{
    double bad = search->recent_bad + PRIOR_BAD;

    return bad / (bad + search->recent_good + PRIOR_GOOD);
}

void
ledger_count_outcome(Search *search, gboolean bad)
{
    search->recent_bad = search->recent_bad * MEMORY + bad;
    search->recent_good = search->recent_good * MEMORY + !bad;
}

const SearchRun *
search_target_run(const Search *search, guint check)
{
    return ledger_base(search, check, TARGET_TREE);
}

void
search_note_flaky(Search *search, const char *check, const char *test)
{
    for (guint i = 0; i < search->n_checks; i++)
        if (g_str_equal(search->checks[i].config.name, check) && *test != '\0')
            g_hash_table_add(search->checks[i].flaky, g_strdup(test));
}
