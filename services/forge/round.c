#include "round.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "comments.h"
#include "duty.h"
#include "github/github.h"
#include "receipt/receipt.h"
#include "task/task.h"

typedef struct {
    const RoundRequest *request;
    Github *github;
    History *history; /* read when first needed */
    Round *round;
    gboolean stopped;
} Visit;

static gboolean
was_told(const Ticket *ticket, const char *key)
{
    return text_among(key, ticket->told, ticket->n_told);
}

static gboolean
tell(const Visit *visit, Ticket *ticket, const char *key, const char *markdown, GError **error)
{
    if (was_told(ticket, key))
        return TRUE;
    if (!github_comment(visit->github, ticket->issue, key, markdown, error))
        return FALSE;
    pb_append(ticket, told, g_strdup(key));
    return TRUE;
}

static char *
key_for(const Task *task, const char *occasion)
{
    return g_strdup_printf("%s %" G_GINT64_FORMAT " %s", task->id, task->moved_at, occasion);
}

static gboolean
read_brief(const Visit *visit, const Issue *issue, const Task *task, Move *move, GError **error)
{
    move->brief = github_brief(visit->github, issue, error);
    if (move->brief == NULL)
        return FALSE;
    pb_set(&move->brief->repo, visit->request->repo->name);
    move->ticket->updated_at = issue->updated_at;
    move->ticket->withdrawn = FALSE;
    if (task != NULL) {
        pb_set(&move->brief->id, task->id);
        pb_set(&move->brief->follows, task->brief->follows);
    }
    return TRUE;
}

static gboolean
follow(const Visit *visit, const Matter *matter, Move *move, GError **error)
{
    for (gsize i = 0; i < matter->n_tasks; i++) {
        const Task *task = matter->tasks[i];

        if (task->state != TASK__STATE__NEEDS_YOU)
            continue;

        g_autofree char *key = key_for(task, "parked");
        g_autofree char *markdown = comment_on_parked(task);

        if (!tell(visit, move->ticket, key, markdown, error))
            return FALSE;
    }
    return TRUE;
}

static void
withdraw(const Matter *matter, const Issue *issue, Move *move)
{
    move->ticket->withdrawn = TRUE;
    for (gsize i = 0; i < matter->n_tasks; i++)
        if (!task_is_final(matter->tasks[i]))
            pb_append(move, cancel, g_strdup(matter->tasks[i]->id));
    if (move->n_cancel > 0)
        pb_setf(&move->news, "issue #%" G_GUINT64_FORMAT " %s", issue->number,
                issue->open ? "lost its label" : "was closed");
}

static const History *
history_of(Visit *visit, GError **error)
{
    if (visit->history == NULL)
        visit->history = history_of_target(visit->request->repo, error);
    return visit->history;
}

/* The store's "landed" is only a reason to look: git decides. */
static gboolean
verify(Visit *visit, Ticket *ticket, const char *task, const char *commit,
       HistoryStanding *out_standing, GError **error)
{
    g_autofree char *absent = g_strdup_printf("%s %d", commit, STANDING_ABSENT);
    const HistoryEntry *entry = NULL;

    *out_standing = STANDING_ABSENT;
    if (was_told(ticket, absent) && !visit->request->opening)
        return TRUE;
    if (history_of(visit, error) == NULL)
        return FALSE;
    *out_standing = history_standing(visit->history, task, commit, &entry);

    g_autofree char *key = g_strdup_printf("%s %d", commit, *out_standing);
    g_autofree char *markdown =
        comment_on_landed(commit, *out_standing, entry, visit->request->repo->target);

    return tell(visit, ticket, key, markdown, error);
}

static gboolean
close_issue(const Visit *visit, Move *move, GError **error)
{
    if (!github_close(visit->github, move->ticket->issue, error))
        return FALSE;
    pb_setf(&move->news, "closed issue #%" G_GUINT64_FORMAT, move->ticket->issue);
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

/* Git may show this very brief as merged where the store has forgotten it. It is not done again. */
static gboolean
take_in(Visit *visit, const Issue *issue, Move *move, GError **error)
{
    if (history_of(visit, error) == NULL || !read_brief(visit, issue, NULL, move, error))
        return FALSE;

    const HistoryEntry *entry = find_landing(visit->history, move->brief);
    HistoryStanding standing;

    if (entry == NULL)
        return TRUE;
    pb_clear(&move->brief);
    if (!verify(visit, move->ticket, entry->task, entry->commit, &standing, error) ||
        (standing == STANDING_LANDED && !close_issue(visit, move, error)))
        return FALSE;
    move->ticket->answered = TRUE;
    return TRUE;
}

static gboolean
tell_of_delivery(const Visit *visit, Ticket *ticket, const Task *task, GError **error)
{
    g_autofree char *key = key_for(task, "delivered");
    g_autofree char *markdown = comment_on_delivered(task);

    return tell(visit, ticket, key, markdown, error);
}

static gboolean
answer(Visit *visit, const Matter *matter, const Issue *issue, Move *move, GError **error)
{
    gboolean landed = issue->open, may_return = FALSE;

    for (gsize i = 0; issue->open && i < matter->n_tasks; i++) {
        const Task *task = matter->tasks[i];
        HistoryStanding standing = STANDING_UNPROVED;

        if (task->state == TASK__STATE__DELIVERED
                ? !tell_of_delivery(visit, move->ticket, task, error)
                : !verify(visit, move->ticket, task->id, task->commit, &standing, error))
            return FALSE;
        landed &= standing == STANDING_LANDED;
        may_return |= standing == STANDING_ABSENT;
    }
    if (landed && !close_issue(visit, move, error))
        return FALSE;
    move->ticket->answered = !may_return;
    return TRUE;
}

static gboolean
do_duty(Visit *visit, const Matter *matter, const Issue *issue, Move *move, GError **error)
{
    switch (duty_for(matter, issue)) {
    case DUTY_TAKE_IN:
        return !visit->request->takes_in || take_in(visit, issue, move, error);
    case DUTY_REREAD:
        g_assert(matter->tasks != NULL);
        return follow(visit, matter, move, error) &&
               read_brief(visit, issue, matter->tasks[0], move, error);
    case DUTY_FOLLOW:
        return follow(visit, matter, move, error);
    case DUTY_WITHDRAW:
        withdraw(matter, issue, move);
        return TRUE;
    case DUTY_ANSWER:
        return answer(visit, matter, issue, move, error);
    default:
        return TRUE;
    }
}

/*
 * One issue that refuses, a locked one say, does not hold up the others. An outage ends the round.
 */
static void
note_failure(Visit *visit, guint64 issue, const GError *error)
{
    visit->stopped = error_is(error, ERROR_UNAVAILABLE);
    visit->round->refused = !visit->stopped;
    if (issue == 0)
        pb_set(&visit->round->error, error->message);
    else
        pb_setf(&visit->round->error, "issue #%" G_GUINT64_FORMAT ": %s", issue, error->message);
}

static void
attend(Visit *visit, const Matter *matter, const Issue *issue)
{
    g_autoptr(GError) error = NULL;
    pb_autofree Move *move = pb_new(move);

    move->ticket = pb_copy(matter->ticket);
    if (!do_duty(visit, matter, issue, move, &error))
        note_failure(visit, issue->number, error);
    if (move->brief != NULL || move->n_cancel > 0 || !pb_equal(move->ticket, matter->ticket))
        pb_append(visit->round, moves, g_steal_pointer(&move));
}

static void
attend_new(Visit *visit, const Issue *issue)
{
    Ticket ticket = TICKET__INIT;
    Matter matter = MATTER__INIT;

    ticket.repo = visit->request->github->repo;
    ticket.issue = issue->number;
    matter.ticket = &ticket;
    attend(visit, &matter, issue);
}

/* Missing from the list proves nothing, as pages shift: each such issue is asked for by number. */
static void
attend_unlisted(Visit *visit, const Matter *matter)
{
    g_autoptr(GError) error = NULL;
    pb_autofree Issue *issue = github_issue(visit->github, matter->ticket->issue, &error);

    if (issue != NULL)
        attend(visit, matter, issue);
    else
        note_failure(visit, matter->ticket->issue, error);
}

static void
attend_all(Visit *visit, const GPtrArray *issues)
{
    const RoundRequest *request = visit->request;
    g_autoptr(GHashTable) unlisted = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (gsize i = 0; i < request->n_matters; i++)
        g_hash_table_insert(unlisted, &request->matters[i]->ticket->issue, request->matters[i]);
    FOR_EACH (Issue, issue, issues) {
        const Matter *matter = g_hash_table_lookup(unlisted, &issue->number);

        if (visit->stopped)
            return;
        if (matter != NULL)
            attend(visit, matter, issue);
        else
            attend_new(visit, issue);
        g_hash_table_remove(unlisted, &issue->number);
    }
    for (gsize i = 0; i < request->n_matters && !visit->stopped; i++)
        if (g_hash_table_contains(unlisted, &request->matters[i]->ticket->issue) &&
            duty_is_possible(request->matters[i]))
            attend_unlisted(visit, request->matters[i]);
}

static gpointer
run(gconstpointer data, GError **error G_GNUC_UNUSED)
{
    const RoundRequest *request = data;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Github) github = github_new(request->github, &failure);
    g_autoptr(GPtrArray) issues = github != NULL ? github_labelled_issues(github, &failure) : NULL;
    Visit visit = { .request = request, .github = github, .round = pb_new(round) };

    if (issues != NULL)
        attend_all(&visit, issues);
    else
        note_failure(&visit, 0, failure);
    if (github != NULL && request->opening)
        github_prune_cache(github);
    if (github != NULL)
        visit.round->limited_ms = github_limited_ms(github);
    g_clear_pointer(&visit.history, history_free);
    return visit.round;
}

const JobKind round_job = {
    .name = "round",
    .request = PB_TYPE(round_request),
    .result = PB_TYPE(round),
    .run = run,
};
