#include "base/list.h"
#include "base/text.h"
#include "git/command.h"
#include "receipt/history.h"
#include "task/grade.h"
#include "verb.h"

typedef struct {
    gboolean json;
    json_t *valid, *invalid, *foreign;
} AuditTotals;

static json_t *
describe(const char *repo, const HistoryEntry *entry)
{
    json_t *object = json_pack("{sossso}", "repo", json_text(repo), "commit", entry->commit,
                               "subject", json_text(entry->subject));

    if (entry->task != NULL)
        json_object_set_new(object, "task", json_text(entry->task));
    if (entry->flaw != NULL)
        json_object_set_new(object, "reason", json_text(entry->flaw));
    if (entry->receipt != NULL)
        json_object_set_new(object, "receipt", json_from_message(entry->receipt));
    if (entry->reverted_by != NULL)
        json_object_set_new(object, "reverted_by", json_text(entry->reverted_by));
    return object;
}

static void
print_receipt(const HistoryEntry *entry)
{
    const Receipt *receipt = entry->receipt;
    g_autofree char *checks = text_join(", ", receipt->checks, receipt->n_checks);

    output(STYLE_GOOD, "valid     ");
    output(STYLE_PLAIN, "%.10s  %s", entry->commit, entry->task);
    output(STYLE_DIM, "  %s", text_or(checks, "not tested"));
    output(grade_deserves_look(receipt->proof, receipt->n_cautions) ? STYLE_WARN : STYLE_DIM,
           "; proof: %s", pb_enum_name(proof__grade, receipt->proof));
    if (receipt->n_cautions > 0)
        output(STYLE_WARN, "; %zu caution%s", receipt->n_cautions,
               text_plural(receipt->n_cautions));
    if (receipt->n_approved > 0)
        output(STYLE_DIM, "; %zu objection%s overruled", receipt->n_approved,
               text_plural(receipt->n_approved));
    if (receipt->n_excused > 0)
        output(STYLE_DIM, "; %zu excused", receipt->n_excused);
    if (entry->reverted_by != NULL)
        output(STYLE_WARN, "; reverted by %.10s", entry->reverted_by);
    output(STYLE_PLAIN, "\n");
}

static void
print_entry(const HistoryEntry *entry)
{
    if (entry->flaw != NULL) {
        output(STYLE_BAD, "INVALID   ");
        output(STYLE_PLAIN, "%.10s  claims %s, but %s\n", entry->commit, entry->task, entry->flaw);
    } else if (entry->receipt != NULL) {
        print_receipt(entry);
    } else {
        output(STYLE_WARN, "not gated");
        output(STYLE_PLAIN, " %.10s  %s", entry->commit, entry->subject);
        output(STYLE_DIM, "  %s\n", entry->author);
    }
}

/* Commits older than the first that names a task are only counted, and not listed. */
static void
print_history(const char *name, const GPtrArray *entries)
{
    guint end = 0, earlier = 0;

    for (guint i = 0; i < entries->len; i++)
        if (((HistoryEntry *)entries->pdata[i])->task != NULL)
            end = i + 1;
    output(STYLE_BOLD, "%s\n", name);
    for (guint i = 0; i < entries->len; i++) {
        const HistoryEntry *entry = entries->pdata[i];

        if (i >= end)
            earlier += entry->first_parent;
        else if (entry->task != NULL || entry->first_parent)
            print_entry(entry);
    }
    if (earlier > 0)
        output(STYLE_DIM, "%u commit%s from before any landing\n", earlier, text_plural(earlier));
}

/* Takes `history`, which may be NULL for an error. */
static gboolean
examine(AuditTotals *audit, const char *repo, const char *branch, History *history)
{
    g_autoptr(History) taken = history;
    g_autofree char *name = g_strdup_printf("%s of %s", branch, repo);

    if (taken == NULL)
        return FALSE;
    FOR_EACH (HistoryEntry, entry, history_entries(taken)) {
        json_t *list = entry->flaw ? audit->invalid : entry->task ? audit->valid : audit->foreign;

        if (entry->task != NULL || entry->first_parent)
            json_array_append_new(list, describe(repo, entry));
    }
    if (!audit->json)
        print_history(name, history_entries(taken));
    return TRUE;
}

static gboolean
examine_revision(AuditTotals *audit, const char *root, const char *revision, GError **error)
{
    g_autofree char *name = g_path_get_basename(root);
    g_autofree char *peeled = g_strconcat(revision, "^{commit}", NULL);
    g_autofree char *commit =
        gitcmd_read(root, ARGV("rev-parse", "--verify", "--end-of-options", peeled), NULL);
    g_autofree char *shallow =
        gitcmd_read(root, ARGV("rev-parse", "--is-shallow-repository"), NULL);

    if (commit == NULL)
        return fail(error, ERROR_INVALID, "there is no commit '%s' in %s", revision, root);
    if (g_strcmp0(shallow, "true") == 0)
        return fail(error, ERROR_INVALID,
                    "%s is a shallow clone, and an audit needs the whole history: run `git fetch "
                    "--unshallow`",
                    root);
    return examine(audit, name, revision, history_read(root, ARGV(commit), error));
}

/* A config that was written for another machine must not keep a clone from being audited. */
static gboolean
examine_all(AuditTotals *audit, Cli *cli, const char *revision, GError **error)
{
    g_autoptr(GError) problem = NULL;
    const Config *config = revision == NULL ? cli_config(cli, &problem) : NULL;

    if (problem != NULL)
        output_note("auditing HEAD, as the config cannot be used: %s", problem->message);
    if (config == NULL)
        return examine_revision(audit, cli->root, text_or(revision, "HEAD"), error);
    for (gsize i = 0; i < config->n_repos; i++) {
        const RepoConfig *repo = config->repos[i];

        if (!examine(audit, repo->name, repo->target, history_of_target(repo, error)))
            return FALSE;
    }
    return TRUE;
}

static int
run(Cli *cli, char **arguments, GError **error)
{
    g_autoptr(json_t) valid = json_array();
    g_autoptr(json_t) invalid = json_array();
    g_autoptr(json_t) foreign = json_array();
    AuditTotals audit = { cli->json, valid, invalid, foreign };

    if (!examine_all(&audit, cli, arguments[0], error))
        return EXIT_INCOMPLETE;
    if (cli->json)
        output_json(json_pack("{sOsOsO}", "valid", valid, "invalid", invalid, "foreign", foreign));
    else
        output(json_array_size(invalid) > 0 ? STYLE_BAD : STYLE_GOOD,
               "Receipts: %zu valid, %zu invalid.\n", json_array_size(valid),
               json_array_size(invalid));
    return json_array_size(invalid) > 0 ? EXIT_INCOMPLETE : EXIT_OK;
}

const CliVerb verb_audit = {
    .name = "audit",
    .arguments = "[REVISION]",
    .summary = "Check every receipt against git, and list what did not come through the gate",
    .example = "audit origin/main",
    .group = VERB_LOOK,
    .max_arguments = 1,
    .run = run,
};
