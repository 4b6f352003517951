/* What became of each task. The store only makes claims: a row is done if git shows its merge. */
#include "report/facts.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "git/mirror.h"
#include "receipt/history.h"
#include "receipt/receipt.h"
#include "task/advice.h"

#define EVIDENCE_SIZE 600

/* One repository, as git has it now. Both histories are NULL if it cannot be read. */
typedef struct {
    const RepoConfig *config;
    History *target, *deliveries;
    gint64 measured_from;
    Mirror *mirror;      /* opened when a claim is first in doubt */
    GHashTable *earlier; /* a branch that was once the target → its History, or NULL */
} Source;

typedef struct {
    Report *report;
    const Facts *facts;
    GHashTable *sources; /* by name */
    GHashTable *tasks;   /* by id */
    GHashTable *settled; /* the Tasks that git has spoken for */
    GHashTable *listed;  /* commits */
} Sorting;

static void
history_free_if_read(gpointer history)
{
    if (history != NULL)
        history_free(history);
}

static void
source_free(gpointer data)
{
    Source *source = data;

    g_clear_pointer(&source->target, history_free);
    g_clear_pointer(&source->deliveries, history_free);
    g_clear_pointer(&source->mirror, mirror_free);
    g_hash_table_unref(source->earlier);
    g_free(source);
}

static gboolean
measure(Source *source, gint64 since_at, GError **error)
{
    source->measured_from = since_at;
    return history_measure(source->target, since_at, error) &&
           history_measure(source->deliveries, since_at, error);
}

/* Git keeps whole seconds. */
static gint64
git_since(const Facts *facts)
{
    return facts->since_at - facts->since_at % SECOND_MS;
}

static void
read_source(Sorting *sorting, const RepoConfig *config)
{
    g_autoptr(GError) error = NULL;
    Report__Repo *repo = pb_new(report__repo);
    Source *source = g_new0(Source, 1);

    pb_set(&repo->name, config->name);
    pb_set(&repo->target, config->target);
    pb_append(sorting->report, repos, repo);
    source->config = config;
    source->earlier = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, history_free_if_read);
    if ((source->target = history_of_target(config, &error)) != NULL &&
        (source->deliveries = history_of_deliveries(config, &error)) != NULL &&
        measure(source, git_since(sorting->facts), &error)) {
        g_hash_table_insert(sorting->sources, config->name, source);
    } else {
        pb_set(&repo->problem, error->message);
        source_free(source);
    }
}

static Report__Row *
row_of_task(const Task *task)
{
    Report__Row *row = pb_new(report__row);

    pb_set(&row->task, task->id);
    pb_set(&row->title, task->brief->title);
    pb_set(&row->repo, task->brief->repo);
    pb_set(&row->state, task_state_name(task->state));
    pb_set(&row->reason, task->state == TASK__STATE__LANDED ? "" : task->reason);
    row->wait = task->wait;
    row->at = task->moved_at;
    row->attempts = task->attempts;
    row->reviewed = task->review != NULL && task->review->verdict == REVIEW__VERDICT__PASS;
    if (row->reviewed)
        pb_set(&row->try_by_hand, task->review->try_by_hand);
    return row;
}

static void
add_receipt(Report__Row *row, Source *source, const HistoryEntry *entry)
{
    if (entry->at < source->measured_from) /* Written in one night, published in the next. */
        measure(source, entry->at, NULL);
    pb_set(&row->commit, entry->commit);
    row->at = entry->at;
    row->files = entry->files;
    row->insertions = entry->insertions;
    row->deletions = entry->deletions;
    row->tested = entry->receipt->n_checks > 0;
    for (gsize i = 0; i < entry->receipt->n_excused; i++)
        pb_append(row, excused, g_strdup(entry->receipt->excused[i]));
    if (entry->flaw != NULL)
        pb_setf(&row->reason, "its receipt fails the audit: %s", entry->flaw);
}

/* Lists `row` and takes it, if `history` has `commit` as the gate's merge of its task. */
static gboolean
list_if_proved(Sorting *sorting, Source *source, const History *history, Report__Row *row,
               const char *commit)
{
    const HistoryEntry *entry;
    HistoryStanding standing = history_standing(history, row->task, commit, &entry);

    if (standing != STANDING_LANDED && standing != STANDING_REVERTED)
        return FALSE;
    if (history == source->target && g_str_equal(row->state, "delivered"))
        pb_set(&row->reason, "delivered, and since merged");
    add_receipt(row, source, entry);
    if (standing == STANDING_REVERTED) {
        pb_setf(&row->reason, "reverted by %.7s", entry->reverted_by);
        pb_append(sorting->report, undone, row);
    } else if (history != source->deliveries) {
        pb_append(sorting->report, landed, row);
    } else {
        pb_append(sorting->report, delivered, row);
    }
    return TRUE;
}

/* With no config the target is the current branch, so it changes as often as that does. */
static gboolean
list_on_earlier_target(Sorting *sorting, Source *source, const Task *task, Report__Row *row)
{
    RepoConfig then = *source->config;

    if (text_is_empty(task->target) || g_str_equal(task->target, then.target))
        return FALSE;
    then.target = task->target;
    if (!g_hash_table_contains(source->earlier, then.target)) {
        History *read = history_of_target(&then, NULL);

        if (read != NULL)
            history_measure(read, git_since(sorting->facts), NULL);
        g_hash_table_insert(source->earlier, then.target, read);
    }

    const History *history = g_hash_table_lookup(source->earlier, then.target);

    if (history == NULL || !list_if_proved(sorting, source, history, row, task->commit))
        return FALSE;
    row->on_earlier_target = TRUE;
    pb_setf(&row->reason, "%s%son %s", row->reason, *row->reason != '\0' ? "; " : "", then.target);
    return TRUE;
}

/* Tells work that the target has lost from work that it never had. */
static gboolean
gate_once_made(Source *source, const Task *task)
{
    if (source->mirror == NULL)
        source->mirror = mirror_open(source->config->name, NULL);
    if (source->mirror == NULL || text_is_empty(task->commit))
        return FALSE;

    g_autofree char *message = mirror_message(source->mirror, task->commit);
    pb_autofree Receipt *receipt = message != NULL ? receipt_parse(message, NULL) : NULL;

    return receipt != NULL && g_str_equal(receipt->task, task->id);
}

static void
list_missing(Sorting *sorting, Source *source, const Task *task, Report__Row *row)
{
    gboolean landed = task->state == TASK__STATE__LANDED;

    pb_set(&row->commit, task->commit);
    if (source != NULL && landed && gate_once_made(source, task)) {
        pb_setf(&row->reason, "no longer on %s: its merge was rebased away or dropped",
                text_or(task->target, source->config->target));
        pb_append(sorting->report, undone, row);
        return;
    }
    if (source == NULL)
        pb_setf(&row->reason, "the store calls it %s, but the repository %s cannot be read",
                row->state, row->repo);
    else
        pb_setf(&row->reason, "the store calls it %s, but %s has no such merge with a receipt",
                row->state, landed ? source->config->target : "the mirror");
    pb_append(sorting->report, unbacked, row);
}

static void
list_claim(Sorting *sorting, const Task *task)
{
    Source *source = g_hash_table_lookup(sorting->sources, task->brief->repo);
    gboolean delivered = task->state == TASK__STATE__DELIVERED;
    Report__Row *row = row_of_task(task);

    if (delivered && task->brief->mode == MODE__RESEARCH) {
        g_autofree char *id = advice_quote(task->id);

        pb_setf(&row->command, "nightshift show %s", id);
        pb_append(sorting->report, delivered, row);
    } else if (source == NULL || text_is_empty(task->commit) ||
               !(list_if_proved(sorting, source, source->target, row, task->commit) ||
                 list_on_earlier_target(sorting, source, task, row) ||
                 (delivered &&
                  list_if_proved(sorting, source, source->deliveries, row, task->commit)))) {
        list_missing(sorting, source, task, row);
    }
}

/* A merge of the gate's that the store does not claim: it has lost it, or is a moment behind. */
static void
list_unclaimed(Sorting *sorting, Source *source, const History *history, const HistoryEntry *entry)
{
    Task *task = g_hash_table_lookup(sorting->tasks, entry->task);
    gboolean same_work = task != NULL && !task_is_done(task) && task->attempt != NULL &&
                         task->state != TASK__STATE__NEEDS_YOU &&
                         g_str_equal(task->attempt->commit, entry->receipt->attempt);
    Report__Row *row = same_work ? row_of_task(task) : pb_new(report__row);

    if (same_work) {
        pb_setf(&row->reason, "git has it, though the store still calls it %s", row->state);
        g_hash_table_add(sorting->settled, task);
    } else {
        pb_set(&row->task, entry->task);
        pb_set(&row->title, entry->subject);
        pb_set(&row->repo, source->config->name);
    }
    if (!list_if_proved(sorting, source, history, row, entry->commit))
        pb_free(row);
}

static void
list_other_merge(Sorting *sorting, const Source *source, const HistoryEntry *entry)
{
    Report__Merge *merge = pb_new(report__merge);

    pb_set(&merge->repo, source->config->name);
    pb_set(&merge->commit, entry->commit);
    pb_set(&merge->subject, entry->subject);
    pb_set(&merge->author, entry->author);
    pb_set(&merge->claims, entry->task);
    pb_set(&merge->flaw, entry->flaw);
    merge->at = entry->at;
    pb_append(sorting->report, other_merges, merge);
}

static void
walk(Sorting *sorting, Source *source, const History *history)
{
    const GPtrArray *entries = history_entries(history);

    for (guint i = entries->len; i-- > 0;) {
        const HistoryEntry *entry = entries->pdata[i];

        if (entry->at < git_since(sorting->facts))
            continue;
        if (entry->receipt != NULL) {
            if (g_hash_table_add(sorting->listed, (char *)entry->commit))
                list_unclaimed(sorting, source, history, entry);
        } else if (history == source->target &&
                   (entry->task != NULL || (entry->first_parent && entry->parents[1] != NULL))) {
            list_other_merge(sorting, source, entry);
        }
    }
}

static gboolean
stopped_by_failure(const Task *task)
{
    return task->failure != NULL &&
           (task->wait == WAIT__OUT_OF_ATTEMPTS || task->wait == WAIT__OUT_OF_REPEATS ||
            task->wait == WAIT__REFUSED || task->wait == WAIT__ESCALATED);
}

Report__Row *
report_row_of_open_task(const Task *task)
{
    Report__Row *row = row_of_task(task);
    g_autofree char *command = advice_command(task);
    g_autofree char *evidence =
        stopped_by_failure(task) ? text_tail(task->failure->evidence, EVIDENCE_SIZE) : NULL;

    pb_set(&row->command, command);
    pb_set(&row->evidence, evidence);
    if (command == NULL && wait_needs_person(task->wait))
        pb_set(&row->command, "nightshift run");
    return row;
}

static void
list_not_done(Sorting *sorting, const Task *task)
{
    Report *report = sorting->report;

    if (task->state == TASK__STATE__CANCELLED) {
        if (task->moved_at >= sorting->facts->since_at)
            pb_append(report, cancelled, row_of_task(task));
    } else if (task->state == TASK__STATE__NEEDS_YOU) {
        pb_append(report, needs_you, report_row_of_open_task(task));
    } else if (wait_needs_person(task->wait)) {
        pb_append(report, held, report_row_of_open_task(task));
    } else {
        pb_append(report, unfinished, report_row_of_open_task(task));
    }
}

static int
compare_time(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    const Report__Row *one = *(Report__Row *const *)a, *other = *(Report__Row *const *)b;

    return COMPARE(one->at, other->at);
}

static int
compare_reason(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return g_strcmp0((*(Report__Row *const *)a)->reason, (*(Report__Row *const *)b)->reason);
}

static void
sort_rows(Report__Row **rows, gsize count, GCompareDataFunc compare)
{
    if (count > 0)
        g_qsort_with_data(rows, (int)count, sizeof *rows, compare, NULL);
}

void
outcomes_sort(Report *report, const Facts *facts)
{
    g_autoptr(GHashTable) sources =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, source_free);
    g_autoptr(GHashTable) tasks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) settled = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    Sorting *sorting = &(Sorting){ report, facts, sources, tasks, settled, listed };

    for (gsize i = 0; i < facts->config->n_repos; i++)
        read_source(sorting, facts->config->repos[i]);
    FOR_EACH (Task, task, facts->tasks) {
        g_hash_table_insert(tasks, task->id, task);
        if (task_is_done(task))
            g_hash_table_add(listed, task->commit); /* Here, or in an earlier night's report. */
        if (task_is_done(task) && task->moved_at >= facts->since_at)
            list_claim(sorting, task);
    }
    for (gsize i = 0; i < report->n_repos; i++) {
        Source *source = g_hash_table_lookup(sources, report->repos[i]->name);

        if (source != NULL) {
            walk(sorting, source, source->target);
            walk(sorting, source, source->deliveries);
        }
    }
    FOR_EACH (Task, task, facts->tasks)
        if (!task_is_done(task) && !g_hash_table_contains(settled, task))
            list_not_done(sorting, task);

    sort_rows(report->landed, report->n_landed, compare_time);
    sort_rows(report->delivered, report->n_delivered, compare_time);
    sort_rows(report->held, report->n_held, compare_reason);
    report->tasks = report->n_needs_you + report->n_held + report->n_landed + report->n_delivered +
                    report->n_undone + report->n_unbacked + report->n_unfinished +
                    report->n_cancelled;
}
