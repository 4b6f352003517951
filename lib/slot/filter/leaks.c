/*
 * A value that is handed to a command counts as a key if it is long enough, and the target does not
 * have it. Otherwise a host name or a test database's address would be masked, and no task could
 * mention it.
 *
 * Keys are masked where output leaves the sandbox, so no log, event or record ever sees one. In a
 * change they are masked before it leaves the slot: see harvest/scrub.c.
 */
#include "slot/filter/leaks.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "git/command.h"
#include "slot/filter/secrets.h"
#include "slot/private.h"

#include <string.h>

static void
add_key(GPtrArray *keys, const char *value)
{
    if (value != NULL && !(g_path_is_absolute(value) && g_file_test(value, G_FILE_TEST_EXISTS)))
        secrets_add_value(keys, value);
}

void
slot_add_key(Slot *slot, const char *value)
{
    add_key(slot->new_keys, value);
}

void
leaks_add_config(Slot *slot)
{
    for (gsize i = 0; i < slot->config->sandbox->n_env; i++)
        slot_add_key(slot, g_getenv(slot->config->sandbox->env[i]));
}

/* The keys go through git's input, since a command line can be read by anyone. */
static gboolean
drop_public_keys(GPtrArray *keys, const char *repository, const char *target, GError **error)
{
    g_autoptr(GString) patterns = g_string_new(NULL);
    g_auto(ProcessResult) found = { 0 };

    FOR_EACH (char, key, keys) {
        g_autofree char *line = secrets_longest_line(key);

        g_string_append_printf(patterns, "%s\n", line);
    }

    const ProcessSpec grep = { .argv = ARGV("grep", "--text", "--no-color", "--no-line-number",
                                            "--no-column", "-h", "-F", "-f", "-", target),
                               .cwd = repository,
                               .input = patterns->str };

    if (!gitcmd_run_to_end(&grep, &found, error))
        return FALSE;
    if (found.status > 1)
        return fail(error, ERROR_FAILED, "cannot search for keys: %s", found.err);
    for (guint i = keys->len; i-- > 0;)
        if (secrets_is_in(keys->pdata[i], found.out, found.out_size))
            g_ptr_array_remove_index(keys, i);
    return TRUE;
}

gboolean
leaks_sort_new_keys(Slot *slot, GError **error)
{
    if (slot->new_keys->len > 0 && slot->target != NULL &&
        !drop_public_keys(slot->new_keys, slot->repository, slot->target, error))
        return FALSE;
    while (slot->new_keys->len > 0)
        g_ptr_array_add(slot->keys, g_ptr_array_steal_index_fast(slot->new_keys, 0));
    return TRUE;
}

/* The names of the variables that the config passes to commands. */
static GPtrArray *
list_passed_variables(const Config *config)
{
    GPtrArray *names = g_ptr_array_new();

    for (gsize i = 0; i < config->sandbox->n_env; i++)
        g_ptr_array_add(names, config->sandbox->env[i]);
    for (gsize agent = 0; agent < config->n_agents; agent++)
        for (gsize i = 0; i < config->agents[agent]->n_env; i++)
            g_ptr_array_add(names, config->agents[agent]->env[i]);
    return names;
}

gboolean
leaks_search_branch(const Config *config, const char *repository, const char *target,
                    const char *commit, const char **out_variable, GError **error)
{
    g_autoptr(GPtrArray) names = list_passed_variables(config);
    g_auto(ProcessResult) added = { 0 };
    const ProcessSpec log = { .argv = ARGV("log", "--format=%B", "--cc", "--unified=0", "--text",
                                           "--no-textconv", "--no-ext-diff", "--no-color", commit,
                                           "--not", target),
                              .cwd = repository };

    *out_variable = NULL;
    if (names->len > 0 && !gitcmd_require(&log, "cannot search for keys", &added, error))
        return FALSE;
    FOR_EACH (char, name, names) {
        g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);

        add_key(keys, g_getenv(name));
        if (secrets_any_is_in(keys, added.out, added.out_size) &&
            !drop_public_keys(keys, repository, target, error))
            return FALSE;
        if (secrets_any_is_in(keys, added.out, added.out_size))
            *out_variable = name;
    }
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
    if (!leaks_sort_new_keys(slot, error))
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
