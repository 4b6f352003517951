/*
 * Redis keeps a snapshot (the base), logs of the writes since, and a manifest that lists them. A
 * power cut can tear the last log or empty the manifest. Redis then refuses to start, or with no
 * manifest starts empty and writes over the base.
 *
 * A repair writes the manifest again from the files that are there, and lets redis-check-aof cut
 * the last log back to its last whole transaction. If that is not enough, it drops files from the
 * newest on. So the store always goes back to a state that it once had.
 */
#include "repair/store_repair.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "process/process.h"
#include "repair/aside.h"

#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "redis/appendonlydir"
#define PREFIX "appendonly.aof."
#define MANIFEST PREFIX "manifest"
#define MOST_NAMED 20

typedef struct {
    char name[NAME_MAX + 1];
    guint64 number;
    gboolean is_base;
    struct stat status;
} StoreFile;

static struct stat
status_of(const char *name)
{
    g_autofree char *path = site_path(FOLDER "/%s", name);
    struct stat status;

    return stat(path, &status) == 0 ? status : (struct stat){ 0 };
}

static int
compare_files(gconstpointer a, gconstpointer b)
{
    const StoreFile *one = *(StoreFile *const *)a, *other = *(StoreFile *const *)b;

    if (one->is_base != other->is_base)
        return one->is_base ? -1 : 1;
    return one->number < other->number ? -1 : 1;
}

/* The bases and then the logs, oldest first. */
static GPtrArray *
list_files(const char *folder)
{
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; names != NULL && (name = g_dir_read_name(names)) != NULL;) {
        if (!g_regex_match_simple("^" PREFIX "\\d+\\.(base\\.rdb|incr\\.aof)$", name, G_REGEX_RAW,
                                  0))
            continue;

        StoreFile file = { .number = g_ascii_strtoull(name + strlen(PREFIX), NULL, 10),
                           .is_base = g_str_has_suffix(name, ".rdb"),
                           .status = status_of(name) };

        g_strlcpy(file.name, name, sizeof file.name);
        g_ptr_array_add(files, g_memdup2(&file, sizeof file));
    }
    g_ptr_array_sort(files, compare_files);
    return files;
}

/* A compaction that was cut short leaves an older base, and logs that the new base includes. */
static void
drop_superseded(GPtrArray *files)
{
    while (files->len > 1 && ((StoreFile *)files->pdata[1])->is_base)
        g_ptr_array_remove_index(files, 0);
    while (files->len > 2) {
        const StoreFile *base = files->pdata[0], *log = files->pdata[1];

        if (!base->is_base || log->status.st_mtime >= base->status.st_mtime)
            break;
        g_ptr_array_remove_index(files, 1);
    }
}

/* The checker passes an empty manifest and an empty base, and does not miss a base that is gone. */
static gboolean
has_base(const GPtrArray *files)
{
    FOR_EACH (StoreFile, file, files)
        if (file->is_base && file->status.st_size > 0)
            return TRUE;
    return FALSE;
}

static gboolean
run_checker(gboolean fixes, gboolean *out_is_whole, GError **error)
{
    g_autofree char *manifest = site_path(FOLDER "/" MANIFEST);
    g_auto(ProcessResult) result = { 0 };
    const ProcessSpec spec = {
        .argv =
            fixes ? ARGV("redis-check-aof", "--fix", manifest) : ARGV("redis-check-aof", manifest),
        .input = "y\n",
    };

    if (!process_run(&spec, &result, error))
        return FALSE;
    if (result.status > 128) /* That says nothing about the files, so none may be dropped. */
        return fail(error, ERROR_FAILED, "redis-check-aof was killed while it read the store");
    *out_is_whole = result.status == 0 && status_of(MANIFEST).st_size > 0;
    return TRUE;
}

static gboolean
write_manifest(const GPtrArray *files, guint count, GError **error)
{
    g_autofree char *path = site_path(FOLDER "/" MANIFEST);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < count; i++) {
        const StoreFile *file = files->pdata[i];

        g_string_append_printf(text, "file %s seq %" G_GUINT64_FORMAT " type %c\n", file->name,
                               file->number, file->is_base ? 'b' : 'i');
    }
    return g_file_set_contents_full(path, text->str, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}

/* Keeps as many of `files` as make a whole store, and gives their number. */
static gboolean
keep_whole_part(const GPtrArray *files, guint *out_count, GError **error)
{
    gboolean is_whole = FALSE;

    for (*out_count = has_base(files) ? files->len : 0; *out_count > 0; --*out_count) {
        if (!write_manifest(files, *out_count, error) || !run_checker(TRUE, &is_whole, error))
            return FALSE;
        if (is_whole)
            break;

        g_autofree char *last =
            site_path(FOLDER "/%s", ((StoreFile *)files->pdata[*out_count - 1])->name);

        unlink(last);
    }
    return TRUE;
}

/* Adds the ids of the tasks that were written in a log after its first `kept` bytes. */
static void
name_tasks(const char *path, gsize kept, GPtrArray *tasks)
{
    g_autoptr(GRegex) write = g_regex_new(
        "\r\nnightshift:record:Task\r\n\\$\\d+\r\n([^\\x00\r\n]+)\r\n", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *log = NULL;
    gsize size;

    if (!g_file_get_contents(path, &log, &size, NULL) || size <= kept)
        return;
    for (g_regex_match_full(write, log + kept, (gssize)(size - kept), 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *id = g_match_info_fetch(match, 1);

        if (!text_among(id, (char **)tasks->pdata, tasks->len))
            g_ptr_array_add(tasks, g_steal_pointer(&id));
    }
}

static char *
describe_loss(const GPtrArray *files, const char *copy)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(g_free);
    gint64 lost = 0;

    FOR_EACH (StoreFile, file, files) {
        g_autofree char *path = g_build_filename(copy, file->name, NULL);
        const gint64 kept = status_of(file->name).st_size;

        lost += file->status.st_size - kept;
        name_tasks(path, kept, tasks);
    }
    if (lost == 0)
        return g_strdup("Nothing was lost from its files");

    g_autofree char *names = text_join_some(tasks, MOST_NAMED, G_MAXINT);

    return g_strdup_printf(
        "It lost its last %" G_GINT64_FORMAT " bytes, with %s%s. Work that landed is safe in git; "
        "see `nightshift status`, and repeat any command that it does not show",
        lost, tasks->len > 0 ? "the latest change to " : "no readable change to any task",
        tasks->len > 0 ? names : "");
}

static gboolean
repair(const char *folder, GPtrArray *files, GError **error)
{
    g_autofree char *copy = aside_copy(folder, FALSE, error);
    guint kept;

    drop_superseded(files);
    if (copy == NULL || !keep_whole_part(files, &kept, error))
        return FALSE;
    if (kept == 0) {
        aside_tell(
            copy,
            "the store was damaged beyond repair, and starts empty. Run the same briefs again: "
            "what has landed is skipped, and `nightshift attempts` lists the work that had not");
        return files_remove(folder, error);
    }

    g_autofree char *loss = describe_loss(files, copy);

    aside_tell(copy, "the store was damaged, as by a power cut, and is repaired. %s", loss);
    return TRUE;
}

gboolean
store_repair(GError **error)
{
    g_autofree char *folder = site_path(FOLDER);
    g_autoptr(GPtrArray) files = list_files(folder);
    gboolean is_whole = FALSE;

    if (files->len == 0 && status_of(MANIFEST).st_ino == 0)
        return TRUE;
    if (!run_checker(FALSE, &is_whole, error))
        return FALSE;
    return (is_whole && has_base(files)) || repair(folder, files, error);
}
