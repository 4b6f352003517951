/*
 * Most of a mirror is not synced to disk, so a power cut can leave objects and refs empty. A repair
 *
 *   1. removes the damaged files, and writes the settings again;
 *   2. gives each damaged ref the commit that the store, or its own name, has for it;
 *   3. drops the refs whose commits are not whole, even with the objects of the user's repository;
 *   4. repacks, which copies in what it borrowed from there, and prunes all else.
 *
 * After that a commit is either whole or absent. The gate knows what to do about one that is
 * absent: it fetches the target again, and has a task redone without charge.
 *
 * The refs are read from the copy that was put aside, and a marker names that copy until the repair
 * is over. So a repair that is itself cut short loses nothing, and is done again.
 */
#include "repair/mirror_repair.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"
#include "git/command.h"
#include "git/merge.h"
#include "landing.pb-c.h"
#include "output.h"
#include "repair/aside.h"
#include "repair/mirror_check.h"
#include "store/tasks.h"

#include <unistd.h>

#define MOST_NAMED 20
#define MARKER_FILE "repairing"
#define COMMIT_ID "[0-9a-f]{40}"

typedef struct {
    const char *mirror;
    char *borrowed;   /* the objects of the user's repository; NULL if it has no checkout */
    GHashTable *refs; /* name → commit, which is empty if it is not known */
    GPtrArray *lost;  /* in words */
} MirrorRepair;

static void
repair_clear(MirrorRepair *repair)
{
    g_free(repair->borrowed);
    g_hash_table_unref(repair->refs);
    g_ptr_array_unref(repair->lost);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MirrorRepair, repair_clear)

static gboolean
git_succeeds(const MirrorRepair *repair, const char *const *argv, GError **error)
{
    g_auto(ProcessResult) result = { 0 };

    return mirror_check_git(repair->mirror, repair->borrowed, argv, &result, error) &&
           (result.status == 0 ||
            fail(error, ERROR_FAILED, "git %s: %s", argv[0], g_strchomp(result.err)));
}

static gboolean
remove_in(const char *mirror, const char *const *names, GError **error)
{
    for (; *names != NULL; names++) {
        g_autofree char *path = g_build_filename(mirror, *names, NULL);

        if (!files_remove(path, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
is_commit_id(const char *text)
{
    return g_regex_match_simple("^" COMMIT_ID "$", text, G_REGEX_RAW, 0);
}

/* By hand, since git passes over a damaged ref, and stops at a damaged `packed-refs`. */
static void
read_refs(MirrorRepair *repair, const char *copy)
{
    g_autofree char *packed_path = g_build_filename(copy, "packed-refs", NULL);
    g_autofree char *folder = g_build_filename(copy, "refs", NULL);
    g_autofree char *packed = files_read(packed_path);
    g_auto(GStrv) lines = g_strsplit(text_or(packed, ""), "\n", -1);
    g_autoptr(GPtrArray) paths = mirror_check_files(folder);

    for (char **line = lines; *line != NULL; line++)
        if (g_regex_match_simple("^" COMMIT_ID " refs/", *line, G_REGEX_RAW, 0))
            g_hash_table_insert(repair->refs, g_strdup(*line + GITCMD_ID_LENGTH + 1),
                                g_strndup(*line, GITCMD_ID_LENGTH));
    FOR_EACH (char, path, paths) {
        g_autofree char *text = files_read(path);
        const char *commit =
            text != NULL && is_commit_id(g_strchomp(text)) ? text : strrchr(path, '/') + 1;

        if (!g_str_has_suffix(path, ".lock"))
            g_hash_table_insert(repair->refs, g_strdup(path + strlen(copy) + 1),
                                g_strdup(is_commit_id(commit) ? commit : ""));
    }
}

static void
recall_ref(MirrorRepair *repair, const char *name, const char *commit)
{
    if (*name != '\0' && text_is_empty(g_hash_table_lookup(repair->refs, name)))
        g_hash_table_insert(repair->refs, g_strdup(name), g_strdup(commit));
}

static void
recall_task_refs(MirrorRepair *repair, const Task *task)
{
    g_autofree char *deliveries = mirror_task_refs(MIRROR_DELIVERED, task->id);
    g_autofree char *delivery = g_strconcat(deliveries, task->commit, NULL);

    if (task->attempt != NULL &&
        (!task_is_final(task) || g_hash_table_contains(repair->refs, task->attempt->ref)))
        recall_ref(repair, task->attempt->ref, task->attempt->commit);
    if (task->state == TASK__STATE__DELIVERED && *task->commit != '\0')
        recall_ref(repair, delivery, task->commit);
}

static void
recall_refs(MirrorRepair *repair, Txn *txn, const RepoConfig *repo)
{
    const BranchTips *tips = txn_get(txn, branch_tips, repo->name);
    const GPtrArray *tasks = tasks_all(txn);

    FOR_EACH (Task, task, tasks)
        if (g_str_equal(task->brief->repo, repo->name))
            recall_task_refs(repair, task);
    if (tips == NULL)
        return;
    recall_ref(repair, mirror_branch_ref(MODE__MERGE), tips->target);
    if (!g_str_equal(tips->diff, tips->target))
        recall_ref(repair, mirror_branch_ref(MODE__DIFF), tips->diff);
    if (!g_str_equal(tips->branch, tips->target))
        recall_ref(repair, mirror_branch_ref(MODE__BRANCH), tips->branch);
    FOR_EACH_PAIR (name, commit, repair->refs)
        if (g_str_has_prefix(name, "refs/handed/") && text_is_empty(commit))
            recall_ref(repair, name, tips->branch);
}

/* What it means to the user that a ref is gone; NULL if the gate makes it again by itself. */
static char *
describe_ref(const char *name)
{
    static const char *const kinds[][2] = {
        { MIRROR_ATTEMPTS, "an attempt at " },
        { MIRROR_SUBMITTED, "the submitted commit of " },
        { MIRROR_DELIVERED, "the delivered work of " },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_has_prefix(name, kinds[i][0])) {
            g_autofree char *task = mirror_ref_task(kinds[i][0], name);

            return g_strconcat(kinds[i][1], task, NULL);
        }
    }
    if (g_str_equal(name, mirror_branch_ref(MODE__DIFF)) ||
        g_str_equal(name, mirror_branch_ref(MODE__BRANCH)))
        return g_strdup("the base that held the delivered work together");
    return NULL;
}

/* The walk stops at the refs that have passed already, so all of history is read only once. */
static gboolean
is_whole(const MirrorRepair *repair, const char *commit)
{
    return is_commit_id(commit) &&
           git_succeeds(repair, ARGV("rev-list", "--quiet", "--objects", commit, "--not", "--all"),
                        NULL);
}

/* Puts back the refs whose commits are whole. */
static gboolean
restore_refs(MirrorRepair *repair, GError **error)
{
    FOR_EACH_PAIR (name, commit, repair->refs) {
        if (is_whole(repair, commit)) {
            if (!git_succeeds(repair, ARGV("update-ref", name, commit), error))
                return FALSE;
            continue;
        }

        g_autofree char *words = describe_ref(name);

        if (words != NULL && !text_among(words, (char **)repair->lost->pdata, repair->lost->len))
            g_ptr_array_add(repair->lost, g_steal_pointer(&words));
    }
    return TRUE;
}

/* Git can only name the damaged objects once it can read the settings and the refs. */
static gboolean
remove_damaged_objects(const char *mirror, GError **error)
{
    g_autoptr(GPtrArray) damaged = g_ptr_array_new_with_free_func(g_free);
    gboolean unused;

    if (!mirror_check(mirror, damaged, &unused, error))
        return FALSE;
    FOR_EACH (char, path, damaged)
        unlink(path);
    return TRUE;
}

static char *
copy_and_mark(const char *mirror, GError **error)
{
    g_autofree char *marker = g_build_filename(mirror, MARKER_FILE, NULL);
    g_autofree char *copy = files_read(marker);

    if (copy != NULL && g_file_test(copy, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&copy);
    g_free(copy);
    copy = aside_copy(mirror, TRUE, error);
    return copy != NULL && g_file_set_contents(marker, copy, -1, error) ? g_steal_pointer(&copy)
                                                                        : NULL;
}

static gboolean
rebuild(MirrorRepair *repair, GError **error)
{
    const char *mirror = repair->mirror;

    return remove_in(mirror, ARGV("HEAD", "refs", "packed-refs", "config", MERGE_DRIVERS), error) &&
           mirror_create(mirror, error) && remove_damaged_objects(mirror, error) &&
           restore_refs(repair, error) &&
           git_succeeds(repair, ARGV("repack", "-a", "-d", "-q", "--no-write-bitmap-index"),
                        error) &&
           git_succeeds(repair, ARGV("prune", "--expire=now"), error) &&
           remove_in(mirror, ARGV(MARKER_FILE), error);
}

static gboolean
repair_mirror(const char *mirror, Txn *txn, const RepoConfig *repo, GError **error)
{
    g_autofree char *copy = copy_and_mark(mirror, error);
    g_auto(MirrorRepair) repair = { mirror, NULL,
                                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                    g_ptr_array_new_with_free_func(g_free) };

    if (copy == NULL)
        return FALSE;
    if (!text_is_empty(repo->path))
        repair.borrowed = gitcmd_read(
            repo->path, ARGV("rev-parse", "--path-format=absolute", "--git-path", "objects"), NULL);
    read_refs(&repair, copy);
    recall_refs(&repair, txn, repo);
    if (!txn_check(txn, error) || !rebuild(&repair, error))
        return FALSE;

    g_autofree char *lost = text_join_some(repair.lost, MOST_NAMED, G_MAXINT);

    aside_tell(copy, "the mirror of %s was damaged, as by a power cut, and is repaired. %s%s%s",
               repo->name, repair.lost->len > 0 ? "Lost: " : "No work was lost",
               repair.lost->len > 0 ? lost : "",
               repair.lost->len > 0
                   ? ". A task that needs a lost attempt to land is done again, uncharged"
                   : "");
    return TRUE;
}

static gboolean
check_and_repair(const char *mirror, Txn *txn, const RepoConfig *repo, GError **error)
{
    g_autofree char *marker = g_build_filename(mirror, MARKER_FILE, NULL);
    g_autofree char *stamp_path = mirror_check_stamp_path(mirror);
    g_autofree char *checked = files_read(stamp_path), *stamp = mirror_check_stamp(mirror);
    g_autoptr(GPtrArray) damaged = g_ptr_array_new_with_free_func(g_free);
    gboolean is_whole;

    if (g_strcmp0(checked, stamp) == 0)
        return TRUE;

    g_auto(Fd) lock = mirror_lock(mirror, error);

    if (lock < 0 || !mirror_check(mirror, damaged, &is_whole, error))
        return FALSE;
    if (!is_whole || access(marker, F_OK) == 0)
        return repair_mirror(mirror, txn, repo, error);
    g_file_set_contents_full(stamp_path, stamp, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    return TRUE;
}

void
mirrors_repair(Store *store, const Config *fallback)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const Config *stored = txn_get(txn, config, STORE_CURRENT);
    const Config *config = stored != NULL ? stored : fallback;

    for (gsize i = 0; config != NULL && i < config->n_repos; i++) {
        const RepoConfig *repo = config->repos[i];
        g_autofree char *mirror = mirror_path(repo->name);
        g_autoptr(GError) error = NULL;

        if (mirror_check_is_in_use(mirror) && !check_and_repair(mirror, txn, repo, &error))
            output_note("cannot repair the mirror of %s: %s", repo->name, error->message);
    }
}
