#include "search/hunt.h"

#include "search/suspects.h"

/* A name is clean on the prefix of length `clean`, and shows on that of length `shows`. */
typedef struct {
    guint clean, shows;
} Bounds;

static Bounds
bounds_of(const Search *search, Tree tree, const Charge *charge, const char *name)
{
    const SearchRun *base = ledger_base(search, charge->check, tree);
    Bounds bounds = { 0, tree.len };

    FOR_EACH (SearchRun, run, search->runs) {
        if (run->tree.len <= bounds.clean || run->tree.len >= bounds.shows ||
            !run_is_on(run, charge->check, tree_prefix(tree, run->tree.len)))
            continue;

        Sign sign = charge_sign(charge, name, run, base);

        if (sign != SIGN_NONE)
            *(sign == SIGN_SHOWS ? &bounds.shows : &bounds.clean) = run->tree.len;
    }
    return bounds;
}

static void
want_probe(Planner *planner, Tree tree, const Charge *charge, GPtrArray *names)
{
    gboolean reruns = TRUE;

    FOR_EACH (char, name, names)
        reruns &= charge_can_rerun(planner->search, charge, name);
    planner_want(planner, (SearchRun){ .check = charge->check,
                                       .tree = tree,
                                       .only = reruns ? names : NULL,
                                       .is_probe = TRUE,
                                       .purpose = "search" });
}

/* The probe serves every name that it can tell something about. */
static void
bisect_at(Planner *planner, Tree prefix, const Charge *charge, const Bounds *bounds)
{
    g_autoptr(GPtrArray) names = names_new();

    for (guint i = 0; i < charge->names->len; i++)
        if (bounds[i].clean < prefix.len && prefix.len < bounds[i].shows)
            g_ptr_array_add(names, g_strdup(charge->names->pdata[i]));
    want_probe(planner, prefix, charge, names);
}

static void
accuse(Search *search, Change *change, const Charge *charge, const char *name)
{
    gboolean broke = charge->kind == CHARGE_BREAKS;

    if (change->suspicion == NULL) {
        g_autoptr(Charge) own =
            charge_new(broke ? CHARGE_WHOLE : charge->kind, charge->check, charge->since);

        suspects_set_aside(search, change, own);
    }
    names_add(change->suspicion->charge->names, broke ? "" : name);
}

void
hunt_suspects(Planner *planner, Tree tree, const Charge *charge)
{
    const guint count = charge->names->len;
    g_autofree Bounds *bounds = g_new(Bounds, count);
    gboolean found = TRUE;

    for (guint i = 0; i < count; i++)
        bounds[i] = bounds_of(planner->search, tree, charge, charge->names->pdata[i]);
    for (guint i = 0; i < count; i++) {
        if (bounds[i].shows - bounds[i].clean > 1) {
            bisect_at(planner, tree_prefix(tree, (bounds[i].clean + bounds[i].shows) / 2), charge,
                      bounds);
            found = FALSE;
        }
    }
    if (!found)
        return;
    for (guint i = 0; i < count; i++)
        accuse(planner->search, tree.changes[bounds[i].shows - 1], charge, charge->names->pdata[i]);
    charge_free(planner->search->hunted);
    planner->search->hunted = charge_copy(charge);
    planner->search->hunted_until = planner->search->last_arrival;
    planner->again = TRUE;
}

/* Probes the whole tree, and hunts for what shows there. FALSE if nothing does. */
static gboolean
hunt_if_shown(Planner *planner, Tree tree, const Charge *charge)
{
    const Search *search = planner->search;
    const SearchRun *base = ledger_base(search, charge->check, tree);
    g_autoptr(Charge) shown = charge_new(charge->kind, charge->check, charge->since);
    gboolean probed = FALSE;

    FOR_EACH (SearchRun, run, search->runs) {
        if (!run->is_probe || !run_is_on(run, charge->check, tree))
            continue;
        FOR_EACH (char, name, charge->names) {
            Sign sign = charge_sign(charge, name, run, base);

            probed |= sign != SIGN_NONE;
            if (sign == SIGN_SHOWS)
                names_add(shown->names, name);
        }
    }
    if (!probed)
        want_probe(planner, tree, charge, charge->names);
    else if (shown->names->len > 0)
        hunt_suspects(planner, tree, shown);
    return !probed || shown->names->len > 0;
}

gboolean
hunt_again(Planner *planner, Tree batch)
{
    Search *search = planner->search;
    guint survivors = 0;

    if (search->hunted == NULL)
        return FALSE;
    while (survivors < batch.len && batch.changes[survivors]->arrival <= search->hunted_until)
        survivors++;
    if (survivors > 1 && hunt_if_shown(planner, tree_prefix(batch, survivors), search->hunted))
        return TRUE;
    g_clear_pointer(&search->hunted, charge_free);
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
hunt_build_break(Planner *planner, Tree tree, const Charge *charge)
{
    const Search *search = planner->search;
    const SearchRun *base = ledger_base(search, charge->check, tree);
    const char *test = any_passing_test(base);
    g_autoptr(Charge) breaks = charge_new(CHARGE_BREAKS, charge->check, charge->since);

    if (test == NULL || !charge_can_rerun(search, breaks, test))
        return FALSE;
    names_add(breaks->names, test);
    return hunt_if_shown(planner, tree, breaks);
}
