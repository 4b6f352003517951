#include "search/evidence.h"

#include "base/text.h"
#include "task/describe.h"

#define NAMES_SHOWN 3
#define NAME_WIDTH 120
#define WITNESSES_SHOWN 16
#define LANDINGS_SHOWN 64

static void
append_some(GString *text, const GPtrArray *names)
{
    g_autofree char *some = text_join_some(names, NAMES_SHOWN, NAME_WIDTH);

    g_string_append(text, some);
}

char *
evidence_summary(const Search *search, const Symptom *symptom, const char *what)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "check %s %s", search->checks[symptom->check].config.name, what);
    if (symptom->kind != SYMPTOM_WHOLE)
        append_some(g_string_append(text, ": "), symptom->names);
    return g_string_free(text, FALSE);
}

char *
evidence_target_summary(const Search *search, const SearchRun *run, GateRun__Cause cause)
{
    const char *what = cause == GATE_RUN__CAUSE__BROKEN_CHECK ? "is broken on the target"
                       : cause == GATE_RUN__CAUSE__ENVIRONMENT
                           ? "has turned red on an unchanged target (the clock or the environment)"
                           : "is red on the target";

    return g_strdup_printf("check %s %s: %s", search->checks[run->check].config.name, what,
                           run->result->summary);
}

static void
append_run(GString *text, const SearchRun *run)
{
    g_autoptr(GPtrArray) ids = tree_ids(run->tree);

    g_string_append_printf(text, "- run %u, ", run->id);
    if (run->kind != RUN_AS_WRITTEN)
        g_string_append(text, ids->len > 0 ? "the target with " : "the target alone");
    append_some(text, ids);
    g_string_append_printf(text, "%s (%.12s%s%s): %s, %s\n",
                           run->kind == RUN_AS_WRITTEN ? " as written"
                           : run->kind == RUN_CANARY   ? ", after the canary"
                                                       : "",
                           run->object, text_is_empty(run->object) ? "" : ", ",
                           run->only != NULL ? "named tests only" : "in full",
                           run->result->green ? "green" : "red", run->result->summary);
}

/* Indented, so that nothing in it can be taken for Markdown. */
static char *
quote_output(const char *excerpt)
{
    GString *text = g_string_new(*excerpt != '\0' ? "\n" FAILURE_OUTPUT_LEAD : "");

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
evidence_of_runs(const Search *search, const Symptom *symptom, Tree tree,
                 const Suspicion *suspicion)
{
    const gboolean deferred = suspicion != NULL && suspicion->lone_red_run != 0 &&
                              ledger_find(search, suspicion->lone_red_run) == NULL;
    GString *text = g_string_new(deferred ? suspicion->evidence : "");
    const char *excerpt = deferred ? suspicion->excerpt : "";
    gboolean no_service = deferred && suspicion->no_service;
    guint witnesses_left = count_witnesses(search, symptom->check, tree);

    FOR_EACH (SearchRun, run, search->runs) {
        if (run->result == NULL || run->check != symptom->check)
            continue;

        gboolean is_witness = run_is_witness_for(search, run, symptom->check, tree);
        gboolean is_own = tree_equal(run->tree, tree);

        if (is_witness ? witnesses_left-- <= WITNESSES_SHOWN : is_own)
            append_run(text, run);
        if (is_own && run->kind != RUN_AS_WRITTEN)
            excerpt = text_or(run->result->excerpt, excerpt);
        if (is_own && run->kind != RUN_AS_WRITTEN && !run->result->green)
            no_service = run->result->no_service;
    }
    return (Evidence){ g_string_free(text, FALSE), quote_output(excerpt), no_service };
}

char *
evidence_of_deferral(const SearchRun *own, const SearchRun *wider, const SearchRun *base)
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

void
evidence_conclude(Evidence *evidence, const Search *search, guint from, guint to,
                  AsWrittenResult as_written)
{
    static const char *const endings[] = {
        [AS_WRITTEN_UNTRIED] =
            "These runs did not try it alone: it may fail only together with that work.",
        [AS_WRITTEN_FAILED] = "Tried alone, as it was written, it failed too.",
        [AS_WRITTEN_PASSED] = "Tried alone, as it was written, it passed.",
    };
    GString *text = g_string_new(evidence->runs);
    g_autoptr(GPtrArray) ids = g_ptr_array_new();

    for (guint i = MAX(from, search->moved_after); i < to; i++)
        g_ptr_array_add(ids, search->landed->pdata[i]);

    g_autofree char *names = text_join_some(ids, LANDINGS_SHOWN, NAME_WIDTH);

    /* Written as an item of the list, because the list is ignored when failures are compared. */
    if (as_written == AS_WRITTEN_IS_SAME_TREE)
        g_string_append(text, "- so it fails alone, on the target that it was written on.\n");
    else
        g_string_append_printf(
            text, "- so it fails on top of a newer target than it was written on%s%s. %s\n",
            ids->len > 0 ? ", which holds " : "", names, endings[as_written]);
    g_free(evidence->runs);
    evidence->runs = g_string_free(text, FALSE);
}
