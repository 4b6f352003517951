/* What became of each task. The store only makes claims: a row is done if git shows its merge. */
#include "report/input.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "git/mirror.h"
#include "receipt/history.h"
#include "receipt/receipt.h"
#include "task/advice.h"
#include "task/describe.h"
#include "task/evidence.h"
#include "task/grade.h"

#include <string.h>

#define EVIDENCE_SIZE 600
#define OBJECTIONS_SIZE 2000

/* One repository, as git has it now. Both histories are NULL if it cannot be read. */
typedef struct {
    const RepoConfig *config;
    History *target, *deliveries;
    gint64 measured_from;
    Mirror *mirror;      /* opened when a claim is first in doubt */
    GHashTable *earlier; /* a branch that was once the target → its History, or NULL */
} RepoHistories;

typedef struct {
    Report *report;
    const ReportInput *input;
    GHashTable *repos;        /* by name */
    GHashTable *tasks;        /* by id */
    GHashTable *shown_by_git; /* the Tasks that git has spoken for */
    GHashTable *listed;       /* commits */
    GHashTable *places;       /* commit → its place in git's order, the oldest first */
} TaskSorter;

static void
history_free_if_read(gpointer history)
{
    if (history != NULL)
        history_free(history);
}

static void
histories_free(gpointer data)
{
    RepoHistories *histories = data;

    g_clear_pointer(&histories->target, history_free);
    g_clear_pointer(&histories->deliveries, history_free);
    g_clear_pointer(&histories->mirror, mirror_free);
    g_hash_table_unref(histories->earlier);
    g_free(histories);
}

static gboolean
measure(RepoHistories *histories, gint64 since_at, GError **error)
{
    histories->measured_from = since_at;
    return history_measure(histories->target, since_at, error) &&
           history_measure(histories->deliveries, since_at, error);
}

/* Git keeps whole seconds. */
static gint64
git_since(const ReportInput *input)
{
    return input->since_at - input->since_at % SECOND_MS;
}

static void
read_histories(TaskSorter *sorter, const RepoConfig *config)
{
    g_autoptr(GError) error = NULL;
    Report__Repo *repo = pb_new(report__repo);
    RepoHistories *histories = g_new0(RepoHistories, 1);

    pb_set(&repo->name, config->name);
    pb_set(&repo->target, config->target);
    pb_append(sorter->report, repos, repo);
    histories->config = config;
    histories->earlier = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, history_free_if_read);
    if ((histories->target = history_of_target(config, &error)) != NULL &&
        (histories->deliveries = history_of_deliveries(config, &error)) != NULL &&
        measure(histories, git_since(sorter->input), &error)) {
        g_hash_table_insert(sorter->repos, config->name, histories);
    } else {
        pb_set(&repo->problem, error->message);
        histories_free(histories);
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
add_receipt(Report__Row *row, RepoHistories *histories, const HistoryEntry *entry)
{
    if (entry->at < histories->measured_from) /* Written in one night, published in the next. */
        measure(histories, entry->at, NULL);
    pb_set(&row->commit, entry->commit);
    row->at = entry->at;
    row->files = entry->files;
    row->insertions = entry->insertions;
    row->deletions = entry->deletions;
    row->tested = entry->receipt->n_checks > 0;
    for (gsize i = 0; i < entry->receipt->n_excused; i++)
        pb_append(row, excused, g_strdup(entry->receipt->excused[i]));
    row->proof = entry->receipt->proof;
    for (gsize i = 0; i < entry->receipt->n_cautions; i++)
        pb_append(row, cautions, g_strdup(entry->receipt->cautions[i]));
    for (gsize i = 0; i < entry->receipt->n_approved; i++)
        pb_append(row, approved, g_strdup(entry->receipt->approved[i]));
    if (entry->flaw != NULL)
        pb_setf(&row->reason, "its receipt fails the audit: %s", entry->flaw);
}

/* Lists `row` and takes it, if `history` has `commit` as the gate's merge of its task. */
static gboolean
list_if_merged(TaskSorter *sorter, RepoHistories *histories, const History *history,
               Report__Row *row, const char *commit)
{
    const HistoryEntry *entry;
    HistoryStanding standing = history_standing(history, row->task, commit, &entry);

    if (standing != STANDING_LANDED && standing != STANDING_REVERTED)
        return FALSE;
    if (history == histories->target && g_str_equal(row->state, "delivered"))
        pb_set(&row->reason, "delivered, and since merged");
    add_receipt(row, histories, entry);
    if (standing == STANDING_REVERTED) {
        pb_setf(&row->reason, "reverted by %.7s", entry->reverted_by);
        pb_append(sorter->report, undone, row);
    } else if (history != histories->deliveries) {
        pb_append(sorter->report, landed, row);
    } else {
        pb_append(sorter->report, delivered, row);
    }
    return TRUE;
}

/* With no config the target is the current branch, so it changes as often as that does. */
static gboolean
list_on_earlier_target(TaskSorter *sorter, RepoHistories *histories, const Task *task,
                       Report__Row *row)
{
    RepoConfig then = *histories->config;

    if (text_is_empty(task->target) || g_str_equal(task->target, then.target))
        return FALSE;
    then.target = task->target;
    if (!g_hash_table_contains(histories->earlier, then.target)) {
        History *read = history_of_target(&then, NULL);

        if (read != NULL)
            history_measure(read, git_since(sorter->input), NULL);
        g_hash_table_insert(histories->earlier, then.target, read);
    }

    const History *history = g_hash_table_lookup(histories->earlier, then.target);

    if (history == NULL || !list_if_merged(sorter, histories, history, row, task->commit))
        return FALSE;
    row->on_earlier_target = TRUE;
    pb_setf(&row->reason, "%s%son %s", row->reason, *row->reason != '\0' ? "; " : "", then.target);
    return TRUE;
}

/* Tells work that the target has lost from work that it never had. */
static gboolean
gate_once_made(RepoHistories *histories, const Task *task)
{
    if (histories->mirror == NULL)
        histories->mirror = mirror_open(histories->config->name, NULL);
    if (histories->mirror == NULL || text_is_empty(task->commit))
        return FALSE;

    g_autofree char *message = mirror_message(histories->mirror, task->commit);
    pb_autofree Receipt *receipt = message != NULL ? receipt_parse(message, NULL) : NULL;

    return receipt != NULL && g_str_equal(receipt->task, task->id);
}

static void
list_missing(TaskSorter *sorter, RepoHistories *histories, const Task *task, Report__Row *row)
{
    gboolean landed = task->state == TASK__STATE__LANDED;

    pb_set(&row->commit, task->commit);
    if (histories != NULL && landed && gate_once_made(histories, task)) {
        pb_setf(&row->reason, "no longer on %s: its merge was rebased away or dropped",
                text_or(task->target, histories->config->target));
        pb_append(sorter->report, undone, row);
        return;
    }
    if (histories == NULL)
        pb_setf(&row->reason, "the store calls it %s, but the repository %s cannot be read",
                row->state, row->repo);
    else
        pb_setf(&row->reason, "the store calls it %s, but %s has no such merge with a receipt",
                row->state, landed ? histories->config->target : "the mirror");
    pb_append(sorter->report, unbacked, row);
}

static void
list_claim(TaskSorter *sorter, const Task *task)
{
    RepoHistories *histories = g_hash_table_lookup(sorter->repos, task->brief->repo);
    gboolean delivered = task->state == TASK__STATE__DELIVERED;
    Report__Row *row = row_of_task(task);

    if (task_needed_no_change(task)) {
        row->proof = PROOF__GRADE__NO_CODE;
        pb_set(&row->reason, task->no_change);
        pb_append(sorter->report, no_change, row);
    } else if (delivered && task->brief->mode == MODE__RESEARCH) {
        g_autofree char *id = advice_quote(task->id);

        row->proof = PROOF__GRADE__NO_CODE;
        pb_setf(&row->command, "nightshift show %s", id);
        pb_append(sorter->report, delivered, row);
    } else if (histories == NULL || text_is_empty(task->commit) ||
               !(list_if_merged(sorter, histories, histories->target, row, task->commit) ||
                 list_on_earlier_target(sorter, histories, task, row) ||
                 (delivered &&
                  list_if_merged(sorter, histories, histories->deliveries, row, task->commit)))) {
        list_missing(sorter, histories, task, row);
    }
}

/* A merge of the gate's that the store does not claim: it has lost it, or is a moment behind. */
static void
list_unclaimed(TaskSorter *sorter, RepoHistories *histories, const History *history,
               const HistoryEntry *entry)
{
    Task *task = g_hash_table_lookup(sorter->tasks, entry->task);
    gboolean same_work = task != NULL && !task_is_done(task) && task->attempt != NULL &&
                         task->state != TASK__STATE__NEEDS_YOU &&
                         g_str_equal(task->attempt->commit, entry->receipt->attempt);
    Report__Row *row = same_work ? row_of_task(task) : pb_new(report__row);

    if (same_work) {
        pb_setf(&row->reason, "git has it, though the store still calls it %s", row->state);
        g_hash_table_add(sorter->shown_by_git, task);
    } else {
        pb_set(&row->task, entry->task);
        pb_set(&row->title, entry->subject);
        pb_set(&row->repo, histories->config->name);
    }
    if (!list_if_merged(sorter, histories, history, row, entry->commit))
        pb_free(row);
}

static void
list_other_merge(TaskSorter *sorter, const RepoHistories *histories, const HistoryEntry *entry)
{
    Report__Merge *merge = pb_new(report__merge);

    pb_set(&merge->repo, histories->config->name);
    pb_set(&merge->commit, entry->commit);
    pb_set(&merge->subject, entry->subject);
    pb_set(&merge->author, entry->author);
    pb_set(&merge->claims, entry->task);
    pb_set(&merge->flaw, entry->flaw);
    merge->at = entry->at;
    pb_append(sorter->report, other_merges, merge);
}

static void
walk(TaskSorter *sorter, RepoHistories *histories, const History *history)
{
    const GPtrArray *entries = history_entries(history);

    for (guint i = entries->len; i-- > 0;) {
        const HistoryEntry *entry = entries->pdata[i];

        if (entry->at < git_since(sorter->input))
            continue;
        g_hash_table_insert(sorter->places, (char *)entry->commit,
                            GUINT_TO_POINTER(g_hash_table_size(sorter->places) + 1));
        if (sorter->input->until_at != 0 && entry->at >= sorter->input->until_at)
            continue;
        if (entry->receipt != NULL) {
            if (g_hash_table_add(sorter->listed, (char *)entry->commit))
                list_unclaimed(sorter, histories, history, entry);
        } else if (history == histories->target &&
                   (entry->task != NULL || (entry->first_parent && entry->parents[1] != NULL))) {
            list_other_merge(sorter, histories, entry);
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

/* The start of the open objections, cut after a whole line. */
static char *
objections_in_short(const Task *task)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);
    g_autofree char *id = advice_quote(task->id);
    g_autofree char *full = objections_in_full(open);

    if (strlen(full) <= OBJECTIONS_SIZE)
        return g_steal_pointer(&full);

    const char *end = memrchr(full, '\n', OBJECTIONS_SIZE);

    return g_strdup_printf("%.*s\n… `nightshift show %s` has every reason in full",
                           end != NULL ? (int)(end - full) : 0, full, id);
}

static char *
evidence_in_short(const Task *task)
{
    if (task->wait == WAIT__APPROVAL)
        return objections_in_short(task);
    return stopped_by_failure(task) ? failure_excerpt(task->failure, EVIDENCE_SIZE) : NULL;
}

Report__Row *
report_row_of_open_task(const Task *task)
{
    Report__Row *row = row_of_task(task);
    g_autofree char *command = advice_command(task);
    g_autofree char *choices = advice_choices(task);
    g_autofree char *evidence = evidence_in_short(task);
    g_autoptr(GPtrArray) cautions = task_cautions(task);

    row->proof = task_grade(task);
    FOR_EACH (char, caution, cautions)
        pb_append(row, cautions, g_strdup(caution));
    pb_set(&row->command, command);
    pb_set(&row->advice, choices);
    pb_set(&row->evidence, evidence);
    if (command == NULL && wait_needs_person(task->wait))
        pb_set(&row->command, "nightshift run");
    return row;
}

static void
list_not_done(TaskSorter *sorter, const Task *task)
{
    Report *report = sorter->report;

    if (task->state == TASK__STATE__CANCELLED) {
        if (report_covers(sorter->input, task->moved_at))
            pb_append(report, cancelled, row_of_task(task));
    } else if (task->state == TASK__STATE__NEEDS_YOU) {
        pb_append(report, needs_you, report_row_of_open_task(task));
    } else if (wait_needs_person(task->wait)) {
        pb_append(report, held, report_row_of_open_task(task));
    } else {
        pb_append(report, unfinished, report_row_of_open_task(task));
    }
}

/* Of the tasks that an earlier night did not finish, it lists those that it worked on. */
static void
list_left_over(TaskSorter *sorter)
{
    const ReportInput *input = sorter->input;
    g_autoptr(GHashTable) moved = g_hash_table_new(g_str_hash, g_str_equal);

    FOR_EACH (Event, event, input->events)
        if (event->transition != NULL && event->transition->input != INPUT__KIND__HOLD)
            g_hash_table_add(moved, event->subject);
    FOR_EACH (Task, task, input->tasks) {
        if (g_hash_table_contains(sorter->shown_by_git, task) ||
            (input->until_at != 0 && !g_hash_table_contains(moved, task->id)))
            continue;
        if (input->until_at != 0 && task_is_final(task) && task->moved_at >= input->until_at) {
            Report__Row *row = row_of_task(task);

            pb_setf(&row->reason, "since that night, it %s", task_place_words(task));
            pb_append(sorter->report, unfinished, row);
        } else if (!task_is_done(task)) {
            list_not_done(sorter, task);
        }
    }
}

/* A batch lands within one second, which is all that git keeps, so its order breaks the tie. */
static int
compare_doubt(gconstpointer a, gconstpointer b, gpointer places)
{
    const Report__Row *one = *(Report__Row *const *)a, *other = *(Report__Row *const *)b;
    const int order =
        grade_rank(one->proof, one->n_cautions) - grade_rank(other->proof, other->n_cautions);

    if (order != 0 || one->at != other->at)
        return order != 0 ? order : COMPARE(one->at, other->at);
    return COMPARE(GPOINTER_TO_UINT(g_hash_table_lookup(places, one->commit)),
                   GPOINTER_TO_UINT(g_hash_table_lookup(places, other->commit)));
}

static int
compare_reason(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return g_strcmp0((*(Report__Row *const *)a)->reason, (*(Report__Row *const *)b)->reason);
}

static void
sort_rows(Report__Row **rows, gsize count, GCompareDataFunc compare, gpointer data)
{
    if (count > 0)
        g_qsort_with_data(rows, (int)count, sizeof *rows, compare, data);
}

guint
report_count_looks(Report__Row *const *rows, gsize count)
{
    guint looks = 0;

    for (gsize i = 0; i < count; i++)
        looks += grade_deserves_look(rows[i]->proof, rows[i]->n_cautions);
    return looks;
}

void
outcomes_sort(Report *report, const ReportInput *input)
{
    g_autoptr(GHashTable) repos =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, histories_free);
    g_autoptr(GHashTable) tasks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shown_by_git = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    TaskSorter *sorter = &(TaskSorter){ report, input, repos, tasks, shown_by_git, listed, places };

    for (gsize i = 0; i < input->config->n_repos; i++)
        read_histories(sorter, input->config->repos[i]);
    FOR_EACH (Task, task, input->tasks) {
        g_hash_table_insert(tasks, task->id, task);
        if (task_is_done(task))
            g_hash_table_add(listed, task->commit); /* Here, or in an earlier night's report. */
        if (task_is_done(task) && report_covers(input, task->moved_at))
            list_claim(sorter, task);
    }
    for (gsize i = 0; i < report->n_repos; i++) {
        RepoHistories *histories = g_hash_table_lookup(repos, report->repos[i]->name);

        if (histories != NULL) {
            walk(sorter, histories, histories->target);
            walk(sorter, histories, histories->deliveries);
        }
    }
    list_left_over(sorter);

    sort_rows(report->landed, report->n_landed, compare_doubt, places);
    sort_rows(report->delivered, report->n_delivered, compare_doubt, places);
    sort_rows(report->held, report->n_held, compare_reason, NULL);
    report->tasks = report->n_needs_you + report->n_held + report->n_landed + report->n_delivered +
                    report->n_undone + report->n_unbacked + report->n_unfinished +
                    report->n_cancelled + report->n_no_change;
    report->deserve_a_look = report_count_looks(report->landed, report->n_landed) +
                             report_count_looks(report->delivered, report->n_delivered);
}
