#include "search/bisect.h"

#include "search/landing.h"
#include "search/suspects.h"

/* A name is clean on the prefix of length `clean`, and shows on that of length `shows`. */
typedef struct {
    guint clean, shows;
} Bounds;

static Bounds
bounds_of(const Search *search, Tree tree, const Symptom *symptom, const char *name)
{
    const SearchRun *base = ledger_base(search, symptom->check, tree);
    Bounds bounds = { 0, tree.len };

    FOR_EACH (SearchRun, run, search->runs) {
        if (run->tree.len <= bounds.clean || run->tree.len >= bounds.shows ||
            !run_is_on(run, symptom->check, tree_prefix(tree, run->tree.len)))
            continue;

        Observation seen = symptom_observe(symptom, name, run, base);

        if (seen != NOT_OBSERVED)
            *(seen == OBSERVED_SYMPTOM ? &bounds.shows : &bounds.clean) = run->tree.len;
    }
    return bounds;
}

static void
want_probe(Planner *planner, Tree tree, const Symptom *symptom, GPtrArray *names)
{
    gboolean reruns = TRUE;

    FOR_EACH (char, name, names)
        reruns &= symptom_can_rerun(planner->search, symptom, name);
    landing_want(planner, (SearchRun){ .check = symptom->check,
                                       .tree = tree,
                                       .only = reruns ? names : NULL,
                                       .kind = RUN_PROBE });
}

/*
 * Probes `prefix` for each failing name whose first bad change could lie on either side of its end.
 */
static void
bisect_at(Planner *planner, Tree prefix, const Symptom *symptom, const Bounds *bounds)
{
    g_autoptr(GPtrArray) names = names_new();

    for (guint i = 0; i < symptom->names->len; i++)
        if (bounds[i].clean < prefix.len && prefix.len < bounds[i].shows)
            g_ptr_array_add(names, g_strdup(symptom->names->pdata[i]));
    want_probe(planner, prefix, symptom, names);
}

static void
suspect(Search *search, Change *change, const Symptom *symptom, const char *name)
{
    gboolean broke = symptom->kind == SYMPTOM_BREAKS;

    if (change->suspicion == NULL) {
        g_autoptr(Symptom) own =
            symptom_new(broke ? SYMPTOM_WHOLE : symptom->kind, symptom->check, symptom->since);

        suspects_set_aside(search, change, own);
    }
    names_add(change->suspicion->symptom->names, broke ? "" : name);
}

void
bisect_for_suspects(Planner *planner, Tree tree, const Symptom *symptom)
{
    const guint count = symptom->names->len;
    g_autofree Bounds *bounds = g_new(Bounds, count);
    gboolean found = TRUE;

    for (guint i = 0; i < count; i++)
        bounds[i] = bounds_of(planner->search, tree, symptom, symptom->names->pdata[i]);
    for (guint i = 0; i < count; i++) {
        if (bounds[i].shows - bounds[i].clean > 1) {
            bisect_at(planner, tree_prefix(tree, (bounds[i].clean + bounds[i].shows) / 2), symptom,
                      bounds);
            found = FALSE;
        }
    }
    if (!found)
        return;
    for (guint i = 0; i < count; i++)
        suspect(planner->search, tree.changes[bounds[i].shows - 1], symptom,
                symptom->names->pdata[i]);
    symptom_free(planner->search->bisected);
    planner->search->bisected = symptom_copy(symptom);
    planner->search->bisected_until = planner->search->last_arrival;
    planner->again = TRUE;
}

/* Probes the whole tree, and bisects for what shows there. FALSE if nothing does. */
static gboolean
bisect_if_shown(Planner *planner, Tree tree, const Symptom *symptom)
{
    const Search *search = planner->search;
    const SearchRun *base = ledger_base(search, symptom->check, tree);
    g_autoptr(Symptom) shown = symptom_new(symptom->kind, symptom->check, symptom->since);
    gboolean probed = FALSE;

    FOR_EACH (SearchRun, run, search->runs) {
        if (run->kind != RUN_PROBE || !run_is_on(run, symptom->check, tree))
            continue;
        FOR_EACH (char, name, symptom->names) {
            Observation seen = symptom_observe(symptom, name, run, base);

            probed |= seen != NOT_OBSERVED;
            if (seen == OBSERVED_SYMPTOM)
                names_add(shown->names, name);
        }
    }
    if (!probed)
        want_probe(planner, tree, symptom, symptom->names);
    else if (shown->names->len > 0)
        bisect_for_suspects(planner, tree, shown);
    return !probed || shown->names->len > 0;
}

gboolean
bisect_survivors(Planner *planner, Tree batch)
{
    Search *search = planner->search;
    guint survivors = 0;

    if (search->bisected == NULL)
        return FALSE;
    while (survivors < batch.len && batch.changes[survivors]->arrival <= search->bisected_until)
        survivors++;
    if (survivors > 1 && bisect_if_shown(planner, tree_prefix(batch, survivors), search->bisected))
        return TRUE;
    g_clear_pointer(&search->bisected, symptom_free);
    return FALSE;
}

static const char *
any_passing_test(const SearchRun *base)
{
    for (gsize i = 0; base != NULL && i < base->result->n_cases; i++)
        if (base->result->cases[i]->passed > 0 && base->result->cases[i]->failed == 0)
            return base->result->cases[i]->name;
    return NULL;
}

gboolean
bisect_build_break(Planner *planner, Tree tree, const Symptom *symptom)
{
    const Search *search = planner->search;
    const SearchRun *base = ledger_base(search, symptom->check, tree);
    const char *test = any_passing_test(base);
    g_autoptr(Symptom) breaks = symptom_new(SYMPTOM_BREAKS, symptom->check, symptom->since);

    if (test == NULL || !symptom_can_rerun(search, breaks, test))
        return FALSE;
    names_add(breaks->names, test);
    return bisect_if_shown(planner, tree, breaks);
}
