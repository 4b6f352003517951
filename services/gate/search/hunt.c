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

/* The probe serves every name that it can tell something about. */
static void
want_probe(Planner *planner, Tree prefix, const Charge *charge, const Bounds *bounds)
{
    g_autoptr(GPtrArray) names = names_new();
    gboolean reruns = charge_can_rerun(planner->search, charge, charge->names->pdata[0]);

    for (guint i = 0; i < charge->names->len; i++)
        if (bounds[i].clean < prefix.len && prefix.len < bounds[i].shows)
            g_ptr_array_add(names, g_strdup(charge->names->pdata[i]));
    planner_want(planner, (SearchRun){ .check = charge->check,
                                       .tree = prefix,
                                       .only = reruns ? names : NULL,
                                       .is_probe = TRUE,
                                       .purpose = "search" });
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
            want_probe(planner, tree_prefix(tree, (bounds[i].clean + bounds[i].shows) / 2), charge,
                       bounds);
            found = FALSE;
        }
    }
    if (!found)
        return;
    for (guint i = 0; i < count; i++)
        accuse(planner->search, tree.changes[bounds[i].shows - 1], charge, charge->names->pdata[i]);
    planner->again = TRUE;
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
    FOR_EACH (SearchRun, run, search->runs) {
        if (run->only == NULL || !run_is_on(run, charge->check, tree))
            continue;

        Sign sign = charge_sign(breaks, test, run, base);

        if (sign == SIGN_SHOWS)
            hunt_suspects(planner, tree, breaks);
        if (sign != SIGN_NONE)
            return sign == SIGN_SHOWS;
    }
    planner_want(planner, (SearchRun){ .check = charge->check,
                                       .tree = tree,
                                       .only = breaks->names,
                                       .is_probe = TRUE,
                                       .purpose = "search" });
    return TRUE;
}
