#include "patches/attempts.h"

#include "base/clock.h"
#include "base/pb.h"
#include "git/command.h"
#include "git/mirror.h"

enum { REF, COMMIT, PARENT, TIME, SUBJECT, COLUMNS };

static void
free_kept(gpointer data)
{
    KeptAttempt *kept = data;

    g_free(kept->task);
    g_free(kept->subject);
    pb_free(kept->attempt);
    g_free(kept);
}

static KeptAttempt *
read_kept(char **columns)
{
    KeptAttempt kept = {
        .task = mirror_ref_task(MIRROR_ATTEMPTS, columns[REF]),
        .subject = g_utf8_make_valid(columns[SUBJECT], -1),
        .at = g_ascii_strtoll(columns[TIME], NULL, 10) * SECOND_MS,
        .attempt = pb_new(attempt),
    };

    pb_set(&kept.attempt->ref, columns[REF]);
    pb_set(&kept.attempt->commit, columns[COMMIT]);
    pb_set(&kept.attempt->onto, columns[PARENT]);
    return g_memdup2(&kept, sizeof kept);
}

GPtrArray *
attempts_kept(const char *repo, GError **error)
{
    g_autoptr(GPtrArray) latest = g_ptr_array_new_with_free_func(free_kept);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *mirror = mirror_path(repo);

    if (!g_file_test(mirror, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&latest);

    g_autofree char *listing = gitcmd_read(
        mirror,
        ARGV("for-each-ref", "--sort=-committerdate",
             "--format=%(refname)\t%(objectname)\t%(parent)\t%(committerdate:unix)\t%(subject)",
             MIRROR_ATTEMPTS),
        error);

    if (listing == NULL)
        return NULL;
    for (char *rest = listing; rest != NULL;) {
        g_auto(GStrv) columns = g_strsplit(strsep(&rest, "\n"), "\t", COLUMNS);

        if (g_strv_length(columns) == COLUMNS &&
            g_hash_table_add(seen, mirror_ref_task(MIRROR_ATTEMPTS, columns[REF])))
            g_ptr_array_add(latest, read_kept(columns));
    }
    return g_steal_pointer(&latest);
}
