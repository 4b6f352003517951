#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "repo_state.pb-c.h"
#include "send/add_briefs.h"
#include "verb.h"

#define DIGEST_IN_ID 6

static gboolean fix;

static const GOptionEntry options[] = {
    { "fix", 0, 0, G_OPTION_ARG_NONE, &fix, "Add a task for the failures that have none" },
    G_OPTION_ENTRY_NULL,
};

static const struct {
    const char *heading, *task;
} kinds[] = {
    [KNOWN_RED__KIND__DEBT] = { "Failing on the target", "Fix what fails" },
    [KNOWN_RED__KIND__FLAKY] = { "Flaky", "Fix what fails only now and then" },
    [KNOWN_RED__KIND__TIME_BOMB] = { "Failing under a future clock",
                                     "Fix what will start to fail as the date moves on" },
};

/* Entries of one group can be put right by one task. */
static int
compare_groups(const KnownRed *one, const KnownRed *other)
{
    int order = (int)one->kind - (int)other->kind;

    order = order != 0 ? order : strcmp(one->repo, other->repo);
    return order != 0 ? order : strcmp(one->check, other->check);
}

static int
compare_entries(gconstpointer a, gconstpointer b)
{
    const KnownRed *one = *(KnownRed *const *)a, *other = *(KnownRed *const *)b;
    int order = compare_groups(one, other);

    return order != 0 ? order : strcmp(one->test, other->test);
}

static void
print(const GPtrArray *entries)
{
    const KnownRed *last = NULL;

    FOR_EACH (KnownRed, entry, entries) {
        g_autofree char *test = text_one_line(text_or(entry->test, "the whole check"), 200);

        if (last == NULL || compare_groups(last, entry) != 0)
            output(STYLE_BOLD, "%s: %s, check %s\n", kinds[entry->kind].heading, entry->repo,
                   entry->check);
        output(STYLE_PLAIN, "  %s", test);
        output(STYLE_DIM, "  (%s%s)\n",
               text_is_empty(entry->fix_task) ? "no fix task" : "fix task: ", entry->fix_task);
        last = entry;
    }
    if (last == NULL)
        output(STYLE_PLAIN, "Nothing is known to be red.\n");
}

static Brief *
begin_brief(const KnownRed *entry)
{
    g_autofree char *since = clock_format(entry->seen_at, "%F %T");
    Brief *brief = pb_new(brief);

    pb_set(&brief->repo, entry->repo);
    /* The time makes a new id for a failure that comes back after its fix has landed. */
    pb_setf(&brief->source, "known red since %s", since);
    pb_setf(&brief->title, "%s in check %s", kinds[entry->kind].task, entry->check);
    pb_setf(&brief->text,
            "# %s\n\nFind the cause and put it right. Do not delete, skip or weaken a test.\n\n",
            brief->title);
    return brief;
}

/* The gate takes a brief that names a test, or "check `NAME`", for its fix task. */
static GPtrArray *
write_briefs(const GPtrArray *entries)
{
    GPtrArray *briefs = g_ptr_array_new_with_free_func(pb_free);
    const KnownRed *last = NULL;
    Brief *brief = NULL;

    FOR_EACH (KnownRed, entry, entries) {
        if (!text_is_empty(entry->fix_task))
            continue;
        if (last == NULL || compare_groups(last, entry) != 0)
            g_ptr_array_add(briefs, brief = begin_brief(entry));
        if (text_is_empty(entry->test))
            pb_setf(&brief->text, "%s- all of check `%s`\n", brief->text, entry->check);
        else
            pb_setf(&brief->text, "%s- %s\n", brief->text, entry->test);
        last = entry;
    }
    FOR_EACH (Brief, written, briefs) {
        g_autofree char *digest = pb_digest(written);

        pb_setf(&written->id, "fix-red-%.*s", DIGEST_IN_ID, digest);
    }
    return briefs;
}

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    g_autoptr(Txn) txn = cli_has_state(cli) ? cli_read(cli, error) : NULL;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    GPtrArray *entries = txn != NULL ? txn_all(txn, known_red) : none;

    if (*error != NULL || (txn != NULL && !txn_check(txn, error)))
        return EXIT_INCOMPLETE;
    g_ptr_array_sort(entries, compare_entries);

    g_autoptr(GPtrArray) briefs = fix ? write_briefs(entries) : NULL;

    if (briefs != NULL && briefs->len > 0)
        return cli_config(cli, error) != NULL ? add_briefs_run(cli, briefs, FALSE, error)
                                              : EXIT_USAGE;
    if (cli->json)
        output_json(json_pack("{so}", "known_red", json_from_messages(entries)));
    else
        print(entries);
    return EXIT_OK;
}

const CliVerb verb_red = {
    .name = "red",
    .summary = "List the tests that fail on the target, each with its fix task",
    .example = "red --fix",
    .group = VERB_LOOK,
    .options = options,
    .run = run,
};
