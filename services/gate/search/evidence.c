#include "search/evidence.h"

#include "base/text.h"
#include "search/suspects.h"

#define NAMES_SHOWN 3
#define NAME_WIDTH 120
#define WITNESSES_SHOWN 16

static void
append_some(GString *text, const GPtrArray *names)
{
    g_autofree char *some = text_join_some(names, NAMES_SHOWN, NAME_WIDTH);

    g_string_append(text, some);
}

char *
evidence_summary(const Search *search, const Charge *charge, const char *what)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "check %s %s", search->checks[charge->check].is.name, what);
    if (charge->kind != CHARGE_WHOLE)
        append_some(g_string_append(text, ": "), charge->names);
    return g_string_free(text, FALSE);
}

char *
evidence_target_summary(const Search *search, const SearchRun *run, GateRun__Cause cause)
{
    const char *what = cause == GATE_RUN__CAUSE__BROKEN_CHECK ? "is broken on the target"
                       : cause == GATE_RUN__CAUSE__ENVIRONMENT
                           ? "has turned red on an unchanged target (the clock or the environment)"
                           : "is red on the target";

    return g_strdup_printf("check %s %s: %s", search->checks[run->check].is.name, what,
                           run->result->summary);
}

static void
append_run(GString *text, const SearchRun *run)
{
    g_autoptr(GPtrArray) ids = tree_ids(run->tree);

    g_string_append_printf(text, "- run %u, ", run->id);
    if (!run->as_written)
        g_string_append(text, ids->len > 0 ? "the target with " : "the target alone");
    append_some(text, ids);
    g_string_append_printf(text, "%s (%.12s%s%s): %s, %s\n", run->as_written ? " as written" : "",
                           run->object, text_is_empty(run->object) ? "" : ", ",
                           run->only != NULL ? "named tests only" : "in full",
                           run->result->green ? "green" : "red", run->result->summary);
}

/* Indented, so that nothing in it can be taken for Markdown. */
static char *
quote_output(const char *excerpt)
{
    GString *text = g_string_new(*excerpt != '\0' ? "\nOutput of a red run:\n\n" : "");

    text_append_indented(text, "    ", excerpt);
    return g_string_free(text, FALSE);
}

static guint
count_witnesses(const Search *search, guint check, Tree tree)
{
    guint count = 0;

    FOR_EACH (SearchRun, run, search->runs)
        count += run_is_witness_for(search, run, check, tree);
    return count;
}

Evidence
evidence_of_runs(const Search *search, const Charge *charge, Tree tree, const Suspicion *suspicion)
{
    const gboolean adjourned = suspicion != NULL && suspicion->seen_alone != 0 &&
                               ledger_find(search, suspicion->seen_alone) == NULL;
    GString *text = g_string_new(adjourned ? suspicion->evidence : "");
    const char *excerpt = adjourned ? suspicion->excerpt : "";
    guint witnesses_left = count_witnesses(search, charge->check, tree);

    FOR_EACH (SearchRun, run, search->runs) {
        if (run->result == NULL || run->check != charge->check)
            continue;

        gboolean is_witness = run_is_witness_for(search, run, charge->check, tree);
        gboolean is_own = tree_equal(run->tree, tree);

        if (is_witness ? witnesses_left-- <= WITNESSES_SHOWN : is_own)
            append_run(text, run);
        if (is_own && !run->as_written)
            excerpt = text_or(run->result->excerpt, excerpt);
    }
    return (Evidence){ g_string_free(text, FALSE), quote_output(excerpt) };
}

char *
evidence_of_adjournment(const SearchRun *own, const SearchRun *wider, const SearchRun *base)
{
    GString *text = g_string_new(NULL);

    if (wider != NULL)
        append_run(text, wider);
    if (base != NULL)
        append_run(text, base);
    append_run(text, own);
    g_string_append(text, "- then other work passed without it, and landed\n");
    return g_string_free(text, FALSE);
}
