#include "receipt/revert.h"

#include "base/error.h"
#include "base/pb.h"
#include "receipt/history.h"
#include "task/evidence.h"

typedef struct {
    const char *id;
    TaskLookup lookup;
    gpointer data;
    Brief *brief; /* once a history has the task */
} RevertSearch;

/* An earlier revert keeps its id if it was cancelled, or has itself been reverted. */
static char *
choose_id(const RevertSearch *search, const History *history)
{
    for (guint n = 1;; n++) {
        g_autofree char *id = n == 1 ? g_strconcat("revert-", search->id, NULL)
                                     : g_strdup_printf("revert-%s-%u", search->id, n);
        const Task *earlier = search->lookup(search->data, id);

        if (earlier != NULL
                ? !task_is_final(earlier) && g_str_equal(earlier->brief->reverts, search->id)
                : history_standing(history, id, "", NULL) == STANDING_ABSENT)
            return g_steal_pointer(&id);
    }
}

static gboolean
look_in(RevertSearch *search, const History *history, const RepoConfig *repo, Mode mode,
        GError **error)
{
    const HistoryEntry *merge;

    if (history == NULL)
        return FALSE;

    HistoryStanding standing = history_standing(history, search->id, "", &merge);

    if (standing == STANDING_REVERTED)
        return fail(error, ERROR_INVALID, "%s was already reverted, by %.10s", search->id,
                    merge->reverted_by);
    if (standing != STANDING_LANDED)
        return TRUE;

    g_autofree char *id = choose_id(search, history);
    Brief *brief = search->brief = pb_new(brief);

    pb_set(&brief->id, id);
    pb_setf(&brief->title, "Revert \"%s\"", merge->subject);
    pb_setf(&brief->text, "Take out %s, which came with %s.\n", merge->task, merge->commit);
    pb_set(&brief->source, "nightshift revert");
    pb_set(&brief->repo, repo->name);
    pb_set(&brief->reverts, merge->task);
    brief->mode = mode;
    brief->may_remove_tests = TRUE; /* The task's own go with it. */
    return TRUE;
}

/* Delivered work is taken out of the line that it was delivered on. */
static Mode
delivered_in(const RevertSearch *search, const RepoConfig *repo)
{
    const Task *task = search->lookup(search->data, search->id);

    return (task != NULL ? task->brief->mode : repo->mode) == MODE__BRANCH ? MODE__BRANCH
                                                                           : MODE__DIFF;
}

static gboolean
look_in_repo(RevertSearch *search, const RepoConfig *repo, GError **error)
{
    g_autoptr(History) target = history_of_target(repo, error);

    if (!look_in(search, target, repo, MODE__INHERIT, error))
        return FALSE;
    if (search->brief != NULL)
        return TRUE;

    g_autoptr(History) deliveries = history_of_deliveries(repo, error);

    return look_in(search, deliveries, repo, delivered_in(search, repo), error);
}

Brief *
revert_brief(const Config *config, const char *task, TaskLookup lookup, gpointer data,
             GError **error)
{
    RevertSearch search = { task, lookup, data };
    const Task *stored = lookup(data, task);

    for (gsize i = 0; i < config->n_repos && search.brief == NULL; i++)
        if (!look_in_repo(&search, config->repos[i], error))
            return NULL;
    if (search.brief == NULL && stored != NULL && task_needed_no_change(stored))
        fail(error, ERROR_INVALID, "%s needed no change, so there is nothing to revert", task);
    else if (search.brief == NULL)
        fail(error, ERROR_INVALID,
             "git shows no landed or delivered task '%s'; `nightshift audit` lists those that "
             "have landed",
             task);
    return search.brief;
}
