#include "slot/harvest/aside.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "process/process.h"
#include "sandbox/safepath.h"
#include "slot/files/copy.h"
#include "slot/files/ctime.h"
#include "slot/repo/worktree.h"

#include <fcntl.h>
#include <unistd.h>

#define GATHER_TIMEOUT_MS (10 * MINUTE_MS)
#define LEFT_OUT "left-out"
#define NOTE_SUFFIX ".note"
#define MOST_NAMED 100
#define LONGEST_NAME 300

static const char gather_script[] = {
#include "harvest/gather.sh.inc"
};

static gboolean
is_edited_file(const Slot *slot, const char *path)
{
    g_auto(Fd) parent = safepath_open_parent(slot->tree, path, FALSE);
    struct stat file;

    return parent >= 0 &&
           fstatat(parent, safepath_basename(path), &file, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(file.st_mode) && slot->record->ready_at > 0 &&
           ctime_of(&file) >= slot->record->ready_at;
}

/* A reset copies our index with its time, and whatever stages or commits a file rewrites it. */
static gboolean
used_git(Slot *slot)
{
    g_auto(Fd) git = safepath_open_parent(slot->tree, ".git/index", FALSE);
    struct stat theirs, ours;

    if (git < 0 || fstatat(git, "index", &theirs, AT_SYMLINK_NOFOLLOW) != 0)
        return FALSE;
    return stat(slot_path(slot, slot->git, "index"), &ours) != 0 ||
           theirs.st_mtim.tv_sec != ours.st_mtim.tv_sec ||
           theirs.st_mtim.tv_nsec != ours.st_mtim.tv_nsec ||
           faccessat(git, "logs", F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
           faccessat(git, "worktrees", F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

gboolean
aside_gather(Slot *slot, gboolean *out_gathered, GError **error)
{
    const SandboxSpec spec = { .command = gather_script,
                               .argv = ARGV(slot->record->commit),
                               .timeout_ms = GATHER_TIMEOUT_MS };
    SandboxResult result;

    *out_gathered = FALSE;
    slot_restore_access(slot);
    if (!used_git(slot))
        return TRUE;
    if (!slot_run(slot, &spec, &result, error))
        return FALSE;
    *out_gathered = result.status == 0;
    if (!*out_gathered)
        g_ptr_array_add(slot->left_out,
                        g_strdup("whatever only the agent's .git had, which git could not read"));
    return TRUE;
}

gboolean
aside_write_not_work(Slot *slot, const GPtrArray *paths, GError **error)
{
    g_autoptr(GString) patterns = g_string_new(NULL);

    /* An edit to a file that `copy` brought is left out too, but that is worth telling. */
    FOR_EACH (char, path, paths)
        if (!text_among(path, slot->record->never_harvested, slot->record->n_never_harvested) ||
            !is_edited_file(slot, path))
            worktree_append_pattern(patterns, path);
    return safepath_write(slot->git, "not-work", patterns->str, error);
}

static const char *
account(Slot *slot, const GPtrArray *items, const char *kept_in)
{
    g_autofree char *list = text_join_some(items, MOST_NAMED, LONGEST_NAME);
    g_autofree char *text =
        kept_in != NULL ? g_strconcat(list, ". See ", kept_in, NULL) : g_strdup(list);

    return items->len > 0 ? g_string_chunk_insert(slot->strings, text) : NULL;
}

/* Relative to the state folder. */
static char *
place_for(const char *ref)
{
    return g_strconcat(LEFT_OUT "/", text_or(safepath_within("refs/attempts", ref), ref), NULL);
}

gboolean
aside_keep(Slot *slot, const char *ref, GError **error)
{
    const char *kept = slot_path(slot, slot->git, "kept");
    const gboolean has_kept = g_file_test(kept, G_FILE_TEST_EXISTS);
    const gboolean has_files = g_file_test(slot_path(slot, kept, "files"), G_FILE_TEST_EXISTS);
    g_autofree char *name = place_for(ref);
    g_autofree char *folder = site_path("%s", name);
    g_autofree char *listed = files_read(slot_path(slot, slot->git, "left-out"));
    g_auto(GStrv) lines = g_strsplit(text_or(listed, ""), "\n", -1);
    gboolean has_patches = FALSE;

    for (char **line = lines; *line != NULL && **line != '\0'; line++) {
        has_patches |= has_kept && g_str_has_suffix(*line, ".patch)");
        g_ptr_array_add(slot->left_out, g_strdup(*line));
    }
    slot->left_out_text = account(slot, slot->left_out, has_patches ? folder : NULL);
    slot->refusals_text = account(slot, slot->refusals, has_files ? folder : NULL);
    return !has_kept || (copy_path((CopyOptions){ COPY_OUT }, (CopyPath){ slot->git, "kept" },
                                   (CopyPath){ site_state(), name }, error) &&
                         files_remove(kept, error));
}

void
aside_write_note(const Slot *slot, const char *ref, const char *failure)
{
    const char *const parts[][2] = {
        { "Its work could not be saved", failure },
        { "Left out of the change", failure == NULL ? slot->left_out_text : NULL },
        { "These changes cannot be stored", failure == NULL ? slot->refusals_text : NULL },
        { "It had written a secret into", failure == NULL ? slot->leaks : NULL },
    };
    g_autoptr(GString) note = g_string_new(NULL);
    g_autofree char *place = place_for(ref);
    g_autofree char *name = g_strconcat(place, NOTE_SUFFIX, NULL);
    g_autoptr(GError) error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i][1] != NULL)
            g_string_append_printf(note, "%s: %s\n", parts[i][0], parts[i][1]);

    g_autoptr(GString) masked = slot_mask(slot, note->str, note->len);

    if (masked->len > 0 && !safepath_write(site_state(), name, masked->str, &error))
        g_message("%s: %s (%s)", ref, masked->str, error->message);
}

char *
slot_read_rescue_notes(const char *task)
{
    g_autofree char *folder = site_path(LEFT_OUT "/%s", task);
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    GString *notes = g_string_new(NULL);

    for (const char *name; names != NULL && (name = g_dir_read_name(names)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *note = g_str_has_suffix(name, NOTE_SUFFIX) ? files_read(path) : NULL;

        g_string_append(notes, text_or(note, ""));
    }
    return g_string_free(notes, FALSE);
}

const char *
slot_left_out(const Slot *slot)
{
    return slot->left_out_text;
}

const char *
slot_refused(const Slot *slot)
{
    return slot->refusals_text;
}
