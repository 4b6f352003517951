/*
 * One poll of GitHub, in a worker process. It lists the labelled issues, asks action_for() what
 * each needs, and posts comments and closes issues itself. Changes to tasks and tickets are
 * returned as IssueUpdates for the service to apply.
 *
 * A poll can die at any point, so every step is safe to repeat: each comment has a key and is
 * posted once. An issue is closed only when git, and not just the store, shows its work on the
 * target.
 */
#include "poll_job.h"

#include "action.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "comments.h"
#include "github/github.h"
#include "receipt/receipt.h"
#include "task/task.h"

typedef struct {
    const PollRequest *request;
    Github *github;
    History *history; /* read when first needed */
    PollResult *result;
    gboolean stopped;
} IssuePoll;

static gboolean
was_told(const Ticket *ticket, const char *key)
{
    return text_among(key, ticket->told, ticket->n_told);
}

static gboolean
tell(const IssuePoll *poll, Ticket *ticket, const char *key, const char *markdown, GError **error)
{
    if (was_told(ticket, key))
        return TRUE;
    if (!github_comment(poll->github, ticket->issue, key, markdown, error))
        return FALSE;
    pb_append(ticket, told, g_strdup(key));
    return TRUE;
}

/* Says that a task needs a person or was delivered, once each time that it enters that state. */
static gboolean
tell_of_state(const IssuePoll *poll, Ticket *ticket, const Task *task, GError **error)
{
    const gboolean delivered = task->state == TASK__STATE__DELIVERED;
    g_autofree char *key = g_strdup_printf("%s %" G_GINT64_FORMAT " %s", task->id, task->moved_at,
                                           delivered ? "delivered" : "parked");
    g_autofree char *markdown = delivered ? comment_on_delivered(task) : comment_on_parked(task);

    return tell(poll, ticket, key, markdown, error);
}

static gboolean
read_brief(const IssuePoll *poll, const Issue *issue, const Task *task, IssueUpdate *update,
           GError **error)
{
    update->brief = github_brief(poll->github, issue, error);
    if (update->brief == NULL)
        return FALSE;
    pb_set(&update->brief->repo, poll->request->repo->name);
    update->ticket->updated_at = issue->updated_at;
    update->ticket->withdrawn = FALSE;
    if (task != NULL) {
        pb_set(&update->brief->id, task->id);
        pb_set(&update->brief->follows, task->brief->follows);
    }
    return TRUE;
}

static gboolean
follow(const IssuePoll *poll, const TrackedIssue *tracked, IssueUpdate *update, GError **error)
{
    for (gsize i = 0; i < tracked->n_tasks; i++)
        if (tracked->tasks[i]->state == TASK__STATE__NEEDS_YOU &&
            !tell_of_state(poll, update->ticket, tracked->tasks[i], error))
            return FALSE;
    return TRUE;
}

static void
withdraw(const TrackedIssue *tracked, const Issue *issue, IssueUpdate *update)
{
    update->ticket->withdrawn = TRUE;
    for (gsize i = 0; i < tracked->n_tasks; i++)
        if (!task_is_final(tracked->tasks[i]))
            pb_append(update, cancel, g_strdup(tracked->tasks[i]->id));
    if (update->n_cancel > 0)
        pb_setf(&update->news, "issue #%" G_GUINT64_FORMAT " %s", issue->number,
                issue->open ? "lost its label" : "was closed");
}

static const History *
history_of(IssuePoll *poll, GError **error)
{
    if (poll->history == NULL)
        poll->history = history_of_target(poll->request->repo, error);
    return poll->history;
}

/* The store's "landed" is only a reason to look: git decides. */
static gboolean
verify(IssuePoll *poll, Ticket *ticket, const char *task, const char *commit,
       HistoryStanding *out_standing, GError **error)
{
    g_autofree char *absent = g_strdup_printf("%s %d", commit, STANDING_ABSENT);
    const HistoryEntry *entry = NULL;

    *out_standing = STANDING_ABSENT;
    if (was_told(ticket, absent) && !poll->request->opening)
        return TRUE;
    if (history_of(poll, error) == NULL)
        return FALSE;
    *out_standing = history_standing(poll->history, task, commit, &entry);

    g_autofree char *key = g_strdup_printf("%s %d", commit, *out_standing);
    g_autofree char *markdown =
        comment_on_landed(commit, *out_standing, entry, poll->request->repo->target);

    return tell(poll, ticket, key, markdown, error);
}

static gboolean
close_issue(const IssuePoll *poll, IssueUpdate *update, GError **error)
{
    if (!github_close(poll->github, update->ticket->issue, error))
        return FALSE;
    pb_setf(&update->news, "closed issue #%" G_GUINT64_FORMAT, update->ticket->issue);
    return TRUE;
}

static const HistoryEntry *
find_landing(const History *history, const Brief *brief)
{
    g_autofree char *digest = receipt_brief_digest(brief);
    const GPtrArray *entries = history_entries(history);

    FOR_EACH (HistoryEntry, entry, entries)
        if (entry->receipt != NULL && g_str_equal(entry->receipt->brief, digest))
            return entry;
    return NULL;
}

/*
 * Reads a new issue's brief. If git shows that this same brief has landed already (the store may
 * have been lost), it answers the issue and adds no task.
 */
static gboolean
take_in(IssuePoll *poll, const Issue *issue, IssueUpdate *update, GError **error)
{
    if (history_of(poll, error) == NULL || !read_brief(poll, issue, NULL, update, error))
        return FALSE;

    const HistoryEntry *entry = find_landing(poll->history, update->brief);
    HistoryStanding standing;

    if (entry == NULL)
        return TRUE;
    pb_clear(&update->brief);
    if (!verify(poll, update->ticket, entry->task, entry->commit, &standing, error) ||
        (standing == STANDING_LANDED && !close_issue(poll, update, error)))
        return FALSE;
    update->ticket->answered = TRUE;
    return TRUE;
}

static gboolean
answer(IssuePoll *poll, const TrackedIssue *tracked, const Issue *issue, IssueUpdate *update,
       GError **error)
{
    gboolean landed = issue->open, may_return = FALSE;

    for (gsize i = 0; issue->open && i < tracked->n_tasks; i++) {
        const Task *task = tracked->tasks[i];
        HistoryStanding standing = STANDING_UNPROVED;

        if (task->state == TASK__STATE__DELIVERED
                ? !tell_of_state(poll, update->ticket, task, error)
                : !verify(poll, update->ticket, task->id, task->commit, &standing, error))
            return FALSE;
        landed &= standing == STANDING_LANDED;
        may_return |= standing == STANDING_ABSENT;
    }
    if (landed && !close_issue(poll, update, error))
        return FALSE;
    update->ticket->answered = !may_return;
    return TRUE;
}

static gboolean
do_action(IssuePoll *poll, const TrackedIssue *tracked, const Issue *issue, IssueUpdate *update,
          GError **error)
{
    switch (action_for(tracked, issue)) {
    case ACTION_TAKE_IN:
        return !poll->request->takes_in || take_in(poll, issue, update, error);
    case ACTION_REREAD:
        g_assert(tracked->tasks != NULL);
        return follow(poll, tracked, update, error) &&
               read_brief(poll, issue, tracked->tasks[0], update, error);
    case ACTION_FOLLOW:
        return follow(poll, tracked, update, error);
    case ACTION_WITHDRAW:
        withdraw(tracked, issue, update);
        return TRUE;
    case ACTION_ANSWER:
        return answer(poll, tracked, issue, update, error);
    default:
        return TRUE;
    }
}

/* An error on one issue, such as a locked one, lets the poll go on. An outage ends it. */
static void
note_failure(IssuePoll *poll, guint64 issue, const GError *error)
{
    poll->stopped = error_is(error, ERROR_UNAVAILABLE);
    poll->result->refused = !poll->stopped;
    if (issue == 0)
        pb_set(&poll->result->error, error->message);
    else
        pb_setf(&poll->result->error, "issue #%" G_GUINT64_FORMAT ": %s", issue, error->message);
}

static void
handle_issue(IssuePoll *poll, const TrackedIssue *tracked, const Issue *issue)
{
    g_autoptr(GError) error = NULL;
    pb_autofree IssueUpdate *update = pb_new(issue_update);

    update->ticket = pb_copy(tracked->ticket);
    if (!do_action(poll, tracked, issue, update, &error))
        note_failure(poll, issue->number, error);
    if (update->brief != NULL || update->n_cancel > 0 || !pb_equal(update->ticket, tracked->ticket))
        pb_append(poll->result, updates, g_steal_pointer(&update));
}

static void
handle_new(IssuePoll *poll, const Issue *issue)
{
    Ticket ticket = TICKET__INIT;
    TrackedIssue tracked = TRACKED_ISSUE__INIT;

    ticket.repo = poll->request->github->repo;
    ticket.issue = issue->number;
    tracked.ticket = &ticket;
    handle_issue(poll, &tracked, issue);
}

/*
 * An issue can drop out of the list just because pages shifted, so fetch it by number to be sure.
 */
static void
handle_unlisted(IssuePoll *poll, const TrackedIssue *tracked)
{
    g_autoptr(GError) error = NULL;
    pb_autofree Issue *issue = github_issue(poll->github, tracked->ticket->issue, &error);

    if (issue != NULL)
        handle_issue(poll, tracked, issue);
    else
        note_failure(poll, tracked->ticket->issue, error);
}

static void
handle_all(IssuePoll *poll, const GPtrArray *issues)
{
    const PollRequest *request = poll->request;
    g_autoptr(GHashTable) unlisted = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (gsize i = 0; i < request->n_tracked; i++)
        g_hash_table_insert(unlisted, &request->tracked[i]->ticket->issue, request->tracked[i]);
    FOR_EACH (Issue, issue, issues) {
        const TrackedIssue *tracked = g_hash_table_lookup(unlisted, &issue->number);

        if (poll->stopped)
            return;
        if (tracked != NULL)
            handle_issue(poll, tracked, issue);
        else
            handle_new(poll, issue);
        g_hash_table_remove(unlisted, &issue->number);
    }
    for (gsize i = 0; i < request->n_tracked && !poll->stopped; i++)
        if (g_hash_table_contains(unlisted, &request->tracked[i]->ticket->issue) &&
            action_is_possible(request->tracked[i]))
            handle_unlisted(poll, request->tracked[i]);
}

static gpointer
run(gconstpointer data, GError **error G_GNUC_UNUSED)
{
    const PollRequest *request = data;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Github) github = github_new(request->github, &failure);
    g_autoptr(GPtrArray) issues = github != NULL ? github_labelled_issues(github, &failure) : NULL;
    IssuePoll poll = { .request = request, .github = github, .result = pb_new(poll_result) };

    if (issues != NULL)
        handle_all(&poll, issues);
    else
        note_failure(&poll, 0, failure);
    if (github != NULL && request->opening)
        github_prune_cache(github);
    if (github != NULL)
        poll.result->limited_ms = github_limited_ms(github);
    g_clear_pointer(&poll.history, history_free);
    return poll.result;
}

const JobKind poll_job = {
    .name = "round",
    .request = PB_TYPE(poll_request),
    .result = PB_TYPE(poll_result),
    .run = run,
};
