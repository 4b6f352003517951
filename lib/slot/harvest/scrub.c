/*
 * We search files, and not the commit, which has only a pointer for an LFS file. Where one of the
 * user's filters has run, we search what it made: a key may stay in a file that it encrypts.
 */
#include "slot/harvest/scrub.h"

#include "base/list.h"
#include "sandbox/safepath.h"
#include "slot/filter/secrets.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_FOLLOWING (O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

typedef enum { SCRUB_UNFIT, SCRUB_MASKED, SCRUB_CLEAN } ScrubOutcome;

static gboolean
overwrite(Fd parent, const char *name, const GString *content)
{
    g_auto(Fd) file = openat(parent, name, O_WRONLY | NO_FOLLOWING);

    return file >= 0 && write(file, content->str, content->len) == (gssize)content->len &&
           ftruncate(file, (off_t)content->len) == 0;
}

static ScrubOutcome
scrub_plain_file(const GPtrArray *keys, Fd parent, const char *name, mode_t mode)
{
    g_auto(Fd) file = openat(parent, name, O_RDONLY | NO_FOLLOWING);
    g_autoptr(GMappedFile) mapped = file >= 0 ? g_mapped_file_new_from_fd(file, FALSE, NULL) : NULL;

    if (mapped == NULL)
        return SCRUB_UNFIT;

    const char *bytes = g_mapped_file_get_contents(mapped);
    const gsize size = g_mapped_file_get_length(mapped);

    if (!secrets_any_is_in(keys, bytes, size))
        return SCRUB_CLEAN;

    g_autoptr(GString) masked = secrets_mask(keys, bytes, size);

    return !secrets_any_is_in(keys, masked->str, masked->len) &&
                   fchmod(file, mode | S_IWUSR) == 0 && overwrite(parent, name, masked)
               ? SCRUB_MASKED
               : SCRUB_UNFIT;
}

static ScrubOutcome
scrub_path(const GPtrArray *keys, const char *folder, const char *path)
{
    g_auto(Fd) parent = safepath_open_parent(folder, path, FALSE);
    const char *name = safepath_basename(path);
    char link[PATH_MAX];
    struct stat file;

    if (parent < 0 || fstatat(parent, name, &file, AT_SYMLINK_NOFOLLOW) != 0)
        return SCRUB_CLEAN; /* It was deleted. */

    const gssize link_size = readlinkat(parent, name, link, sizeof link);

    if (secrets_any_is_in(keys, path, strlen(path)) ||
        secrets_any_is_in(keys, link, MAX(link_size, 0)))
        return SCRUB_UNFIT;
    return S_ISREG(file.st_mode) ? scrub_plain_file(keys, parent, name, file.st_mode) : SCRUB_CLEAN;
}

void
scrub_files(Slot *slot, const GPtrArray *paths, GPtrArray *masked, GPtrArray *unfit)
{
    const char *cleaned = slot_path(slot, slot->git, "cleaned");

    FOR_EACH (char, path, paths) {
        g_autofree char *filtered = g_build_filename(cleaned, path, NULL);
        const char *folder = g_file_test(filtered, G_FILE_TEST_IS_REGULAR) ? cleaned : slot->tree;
        const ScrubOutcome outcome = scrub_path(slot->keys, folder, path);

        if (outcome != SCRUB_CLEAN)
            g_ptr_array_add(outcome == SCRUB_MASKED ? masked : unfit, path);
    }
}
