#include "repair/mirror_check.h"

#include "base/files.h"
#include "base/list.h"
#include "git/command.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUM_SIZE (GITCMD_ID_LENGTH / 2)
/* A file that is this new may have been read from memory, and never have reached the disk. */
#define WRITE_BACK_S 60

gboolean
mirror_check_git(const char *mirror, const char *borrowed, const char *const *argv,
                 ProcessResult *out_result, GError **error)
{
    g_autofree char *git_dir = g_strconcat("GIT_DIR=", mirror, NULL);
    g_autofree char *more =
        borrowed != NULL ? g_strconcat("GIT_ALTERNATE_OBJECT_DIRECTORIES=", borrowed, NULL) : NULL;

    return gitcmd_run_to_end(
        &(ProcessSpec){ .argv = argv, .cwd = mirror, .env = ARGV(git_dir, more) }, out_result,
        error);
}

GPtrArray *
mirror_check_files(const char *folder)
{
    FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (const FTSENT *entry; (entry = fts_read(walk)) != NULL;)
        if (entry->fts_info == FTS_F)
            g_ptr_array_add(paths, g_strdup(entry->fts_path));
    fts_close(walk);
    return paths;
}

gboolean
mirror_check_is_in_use(const char *mirror)
{
    g_autofree char *objects = g_build_filename(mirror, "objects", NULL);

    return g_file_test(objects, G_FILE_TEST_IS_DIR);
}

char *
mirror_check_stamp(const char *mirror)
{
    g_autofree char *boot = files_read("/proc/sys/kernel/random/boot_id");
    g_autoptr(GPtrArray) paths = mirror_check_files(mirror);
    guint64 sum = 0;

    FOR_EACH (char, path, paths) {
        struct stat file;

        if (stat(path, &file) == 0)
            sum += (guint64)file.st_size + (guint64)file.st_ctim.tv_sec +
                   (guint64)file.st_ctim.tv_nsec;
    }
    return g_strdup_printf("%" G_GUINT64_FORMAT " %s", sum, boot != NULL ? boot : "");
}

static gboolean
read_sum(const char *path, off_t from_end, guint8 *out_sum)
{
    g_auto(Fd) file = open(path, O_RDONLY | O_CLOEXEC);

    return lseek(file, -from_end, SEEK_END) >= 0 && read(file, out_sum, SUM_SIZE) == SUM_SIZE;
}

char *
mirror_check_stamp_path(const char *mirror)
{
    return g_strconcat(mirror, ".checked", NULL);
}

/* A pack or an index that has not changed `since` is taken on trust. */
static gboolean
fits_its_sum(const char *path, time_t since)
{
    struct stat status;

    if (stat(path, &status) != 0 || status.st_ctime < since)
        return TRUE;

    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    guint8 sum[SUM_SIZE];

    if (file == NULL || g_mapped_file_get_length(file) < SUM_SIZE)
        return file == NULL; /* A failure to read it says nothing about what is in it. */

    const guchar *bytes = (const guchar *)g_mapped_file_get_contents(file);
    const gsize size = g_mapped_file_get_length(file) - SUM_SIZE;

    g_checksum_update(checksum, bytes, (gssize)size);
    g_checksum_get_digest(checksum, sum, &(gsize){ SUM_SIZE });
    return memcmp(sum, bytes + size, SUM_SIZE) == 0;
}

/*
 * A pack ends with its checksum, which its index repeats. That shows up one that was cut short.
 * Only those that were written since the last check are read in full.
 */
static void
check_packs(const char *mirror, GPtrArray *damaged)
{
    g_autofree char *stamp_path = mirror_check_stamp_path(mirror);
    struct stat stamp;
    const time_t since = stat(stamp_path, &stamp) == 0 ? stamp.st_mtime - WRITE_BACK_S : 0;
    g_autofree char *folder = g_build_filename(mirror, "objects", "pack", NULL);
    g_autoptr(GPtrArray) paths = mirror_check_files(folder);

    FOR_EACH (char, index, paths) {
        if (!g_str_has_suffix(index, ".idx"))
            continue;

        g_autofree char *pack =
            g_strdup_printf("%.*spack", (int)(strlen(index) - strlen("idx")), index);
        guint8 own[SUM_SIZE], indexed[SUM_SIZE];

        if (access(pack, F_OK) != 0 ||
            (read_sum(pack, SUM_SIZE, own) && read_sum(index, (off_t)2 * SUM_SIZE, indexed) &&
             memcmp(own, indexed, SUM_SIZE) == 0 && fits_its_sum(pack, since) &&
             fits_its_sum(index, since)))
            continue;
        g_ptr_array_add(damaged, g_strdup(index));
        g_ptr_array_add(damaged, g_steal_pointer(&pack));
    }
}

/*
 * Its exit status will not do: fsck also objects to a malformed commit in the user's own history
 * ("error in commit"), and to the mirror's HEAD, which is no branch.
 */
static gboolean
finds_damage(const ProcessResult *fsck)
{
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_MULTILINE;

    return g_regex_match_simple("^(fatal|error): (?!HEAD)", fsck->err, flags, 0) ||
           g_regex_match_simple("^(missing|broken link)", fsck->out, flags, 0);
}

gboolean
mirror_check(const char *mirror, GPtrArray *damaged, gboolean *out_is_whole, GError **error)
{
    g_autoptr(GRegex) object =
        g_regex_new("objects/[0-9a-f]{2}/[0-9a-f]{38}", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_auto(ProcessResult) fsck = { 0 };
    g_autofree char *config_path = g_build_filename(mirror, "config", NULL);
    g_autofree char *config = files_read(config_path);

    check_packs(mirror, damaged);
    if (!mirror_check_git(mirror, NULL, ARGV("fsck", "--no-full", "--no-dangling", "--no-reflogs"),
                          &fsck, error))
        return FALSE;
    for (g_regex_match(object, fsck.err, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *path = g_match_info_fetch(match, 0);

        g_ptr_array_add(damaged, g_build_filename(mirror, path, NULL));
    }
    *out_is_whole = damaged->len == 0 && config != NULL && *config != '\0' && !finds_damage(&fsck);
    return TRUE;
}
