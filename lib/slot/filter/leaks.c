/*
 * A value that is handed to a command counts as a key if it is long enough, and the target does not
 * have it. Otherwise a host name or a test database's address would be masked, and no task could
 * mention it.
 *
 * Keys are masked where output leaves the sandbox, so no log, event or record ever sees one. In a
 * change they are replaced before it is saved for good.
 */
#include "slot/filter/leaks.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "git/command.h"
#include "sandbox/safepath.h"
#include "slot/filter/secrets.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MOST_PATHS_IN_A_COMMAND 500

void
slot_add_key(Slot *slot, const char *value)
{
    if (value != NULL && !(g_path_is_absolute(value) && g_file_test(value, G_FILE_TEST_EXISTS)))
        secrets_add_value(slot->new_keys, value);
}

void
leaks_add_config(Slot *slot)
{
    for (gsize i = 0; i < slot->config->sandbox->n_env; i++)
        slot_add_key(slot, g_getenv(slot->config->sandbox->env[i]));
}

/*
 * git grep, for a key of one line or for the longest line of another. The keys go through its
 * input, since a command line can be read by anyone. `words` end with NULL.
 */
static gboolean
search(Slot *slot, const GPtrArray *keys, const char *const *words, ProcessResult *out_found,
       GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) patterns = g_string_new(NULL);

    FOR_EACH (char, key, keys) {
        g_autofree char *line = secrets_longest_line(key);

        g_string_append_printf(patterns, "%s\n", line);
    }
    g_strv_builder_add_many(builder, "--literal-pathspecs", "grep", "--text", "--no-color",
                            "--no-line-number", "--no-column", "-z", "-F", "-f", "-", NULL);
    g_strv_builder_addv(builder, (const char **)words);

    g_auto(GStrv) argv = g_strv_builder_end(builder);
    const ProcessSpec spec = { .argv = (const char *const *)argv,
                               .cwd = slot->repository,
                               .input = patterns->str };

    return gitcmd_run_to_end(&spec, out_found, error) &&
           (out_found->status <= 1 ||
            fail(error, ERROR_FAILED, "cannot search for keys: %s", out_found->err));
}

static gboolean
sort_new_keys(Slot *slot, GError **error)
{
    g_auto(ProcessResult) public = { 0 };

    if (slot->new_keys->len > 0 && slot->target != NULL &&
        !search(slot, slot->new_keys, ARGV("-h", slot->target), &public, error))
        return FALSE;
    FOR_EACH (char, key, slot->new_keys) {
        g_autofree char *line = secrets_longest_line(key);

        if (public.out_size > 0 && memmem(public.out, public.out_size, line, strlen(line)) != NULL)
            continue;
        g_ptr_array_add(slot->keys, g_strdup(key));
    }
    g_ptr_array_set_size(slot->new_keys, 0);
    return TRUE;
}

typedef struct {
    const Slot *slot;
    const SandboxWatch *watch;
    GString *out, *err; /* held back */
} MaskedWatch;

static void
pass_on(const MaskedWatch *masked, SandboxOutput deliver, GString *pending, const char *bytes,
        gsize size)
{
    g_autoptr(GString) ready = secrets_mask_piece(masked->slot->keys, pending, bytes, size);

    if (deliver != NULL && ready->len > 0)
        deliver(masked->watch->data, ready->str, ready->len);
}

static void
on_out(gpointer data, const char *bytes, gsize size)
{
    const MaskedWatch *masked = data;

    pass_on(masked, masked->watch->out, masked->out, bytes, size);
}

static void
on_err(gpointer data, const char *bytes, gsize size)
{
    const MaskedWatch *masked = data;

    pass_on(masked, masked->watch->err, masked->err, bytes, size);
}

static gboolean
on_tick(gpointer data, const SandboxProgress *progress)
{
    const SandboxWatch *watch = ((MaskedWatch *)data)->watch;

    return watch->tick(watch->data, progress);
}

gboolean
leaks_run_masked(Slot *slot, const SandboxPlace *place, const SandboxSpec *spec,
                 SandboxResult *out_result, GError **error)
{
    if (!sort_new_keys(slot, error))
        return FALSE;
    if (slot->keys->len == 0)
        return sandbox_run(place, spec, out_result, error);

    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) err = g_string_new(NULL);
    MaskedWatch masked = { slot, &spec->watch, out, err };
    SandboxSpec watched = *spec;

    watched.watch = (SandboxWatch){ on_out, spec->watch.err != NULL ? on_err : NULL,
                                    spec->watch.tick != NULL ? on_tick : NULL, &masked };

    const gboolean ran = sandbox_run(place, &watched, out_result, error);

    on_out(&masked, "", 0);
    on_err(&masked, "", 0);
    return ran;
}

GString *
slot_mask_piece(const Slot *slot, GString *pending, const char *bytes, gsize size)
{
    if (slot == NULL)
        return g_string_new_len(bytes, (gssize)size);

    g_autoptr(GPtrArray) all = g_ptr_array_new();

    g_ptr_array_extend(all, slot->keys, NULL, NULL);
    g_ptr_array_extend(all, slot->secrets, NULL, NULL);
    return secrets_mask_piece(all, pending, bytes, size);
}

GPtrArray *
slot_find_keys(Slot *slot, const char *commit, char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(ProcessResult) files = { 0 };

    g_strv_builder_add_many(builder, "-l", commit, "--", NULL);
    for (char *const *path = paths; *path != NULL; path++) {
        g_autoptr(GString) name = secrets_mask(slot->keys, *path, strlen(*path));

        if (!g_str_equal(name->str, *path))
            g_ptr_array_add(found, g_strdup(*path));
    }
    if (g_strv_length((char **)paths) <= MOST_PATHS_IN_A_COMMAND)
        g_strv_builder_addv(builder, (const char **)paths);

    g_auto(GStrv) words = g_strv_builder_end(builder);

    if (slot_repository(slot, commit, error) == NULL ||
        !search(slot, slot->keys, (const char *const *)words, &files, error))
        return NULL;
    for (gsize at = 0; at < files.out_size; at += strlen(files.out + at) + 1)
        g_ptr_array_add(found, g_strdup(files.out + at + strlen(commit) + strlen(":")));
    return g_steal_pointer(&found);
}

gboolean
slot_has_keys(const Slot *slot)
{
    return slot->keys->len > 0;
}

void
slot_scrub_keys(Slot *slot, const GPtrArray *paths)
{
    FOR_EACH (char, path, paths) {
        g_auto(Fd) parent = safepath_open_parent(slot->tree, path, FALSE);
        g_auto(Fd) file = parent < 0 ? -1
                                     : openat(parent, safepath_basename(path),
                                              O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        g_autoptr(GMappedFile) content =
            file < 0 ? NULL : g_mapped_file_new_from_fd(file, FALSE, NULL);
        g_autoptr(GString) masked =
            content == NULL ? NULL
                            : secrets_mask(slot->keys, g_mapped_file_get_contents(content),
                                           g_mapped_file_get_length(content));

        if (masked != NULL &&
            (write(file, masked->str, masked->len) < 0 || ftruncate(file, (off_t)masked->len) != 0))
            g_message("cannot take a key out of a file: %s", g_strerror(errno));
    }
}
