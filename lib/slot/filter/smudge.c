/*
 * A checkout leaves a filtered file in its stored form, unless recall.sh knew the working one. For
 * each such file we run the driver and remove the file. A second checkout then writes it through
 * recall.sh, so that the index describes the working form.
 */
#include "slot/filter/forms.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "sandbox/safepath.h"
#include "slot/filter/secrets.h"
#include "slot/repo/worktree.h"

#include <string.h>

typedef struct {
    Slot *slot;
    ScratchRepo *scratch;
    gboolean removed_any;
} Smudging;

char *
forms_digest(Slot *slot)
{
    const Conversion *conversion = slot->conversion;
    g_autofree char *listed = text_join("\n", slot->repo->decrypt, slot->repo->n_decrypt);
    g_autofree char *all =
        g_strjoin("\f", conversion->digest, text_or(conversion->autocrlf, ""),
                  text_or(conversion->eol, ""), listed, slot->index->attributes->str, NULL);

    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
}

static gboolean
withhold(Slot *slot, const char *path, const char *reason, GError **error)
{
    g_autoptr(GBytes) text = g_bytes_new(reason, strlen(reason));

    return forms_write(slot, FORM_STORED, path, NULL, error) &&
           forms_write(slot, FORM_WORKING, path, NULL, error) &&
           forms_write(slot, FORM_WITHHELD, path, text, error);
}

static gboolean
smudge_file(Smudging *smudging, const char *path, const char *driver, GBytes *stored,
            GError **error)
{
    Slot *slot = smudging->slot;
    const char *why_secret = forms_why_secret(slot, driver, path, stored);

    if (why_secret != NULL)
        return withhold(slot, path, why_secret, error);

    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) working = scratch_smudge(smudging->scratch, driver, path, stored, &cause);

    if (working == NULL && !error_is(cause, ERROR_INVALID))
        return fail(error, ERROR_UNAVAILABLE, "%s", cause->message);
    if (working == NULL) {
        g_message("%s stays as git stores it: %s", path, cause->message);
        return withhold(slot, path, cause->message, error);
    }
    if (!forms_write(slot, FORM_STORED, path, stored, error) ||
        !forms_write(slot, FORM_WORKING, path, working, error))
        return FALSE;
    if (g_bytes_equal(stored, working))
        return TRUE;

    g_auto(Fd) parent = safepath_open_parent(slot->tree, path, FALSE);

    smudging->removed_any = TRUE;
    return safepath_remove(parent, safepath_basename(path), error);
}

static gboolean
visit(Smudging *smudging, const char *path, const char *driver, GError **error)
{
    Slot *slot = smudging->slot;
    g_autoptr(GBytes) known = forms_read(slot, FORM_WORKING, path);
    g_autoptr(GBytes) content = NULL;

    if (!forms_read_tree(slot, path, &content, NULL, error))
        return FALSE;
    if (content == NULL)
        return TRUE;
    if ((known == NULL || !g_bytes_equal(known, content)) &&
        !smudge_file(smudging, path, driver, content, error))
        return FALSE;

    g_autoptr(GBytes) stored = forms_read(slot, FORM_STORED, path);
    g_autoptr(GBytes) working = forms_read(slot, FORM_WORKING, path);

    if (working != NULL && conversion_encrypts(slot->conversion, driver, stored))
        secrets_add(slot->secrets, working);
    return TRUE;
}

static gboolean
is_part_of_any(const char *text, GHashTable *others)
{
    FOR_EACH_PAIR (other, unused, others)
        if (strstr(other, text) != NULL)
            return TRUE;
    return FALSE;
}

gboolean
forms_drop_public_text(Slot *slot, ScratchRepo *scratch, const char *commit, GError **error)
{
    g_autoptr(GHashTable) public = scratch_find_strings(scratch, commit, slot->secrets, error);

    for (guint i = slot->secrets->len; public != NULL && i-- > 0;)
        if (is_part_of_any(slot->secrets->pdata[i], public))
            g_ptr_array_remove_index(slot->secrets, i);
    return public != NULL;
}

gboolean
forms_smudge(Slot *slot, const char *commit, GError **error)
{
    g_ptr_array_set_size(slot->secrets, 0);
    if (g_hash_table_size(slot->conversion->drivers) == 0)
        return TRUE;

    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(ScratchRepo) scratch = forms_scratch(slot, error);
    Smudging smudging = { slot, scratch };

    FOR_EACH_PAIR (path, inode, slot->index->files)
        g_ptr_array_add(paths, path);

    g_autoptr(GHashTable) filters =
        scratch != NULL ? scratch_find_filters(scratch, commit, paths, error) : NULL;

    if (filters == NULL || !files_remove(slot_path(slot, slot->forms, FORM_WITHHELD), error))
        return FALSE;
    FOR_EACH_PAIR (path, driver, filters)
        if (!conversion_is_own_lfs(driver) && !visit(&smudging, path, driver, error))
            return FALSE;
    return forms_drop_public_text(slot, scratch, commit, error) &&
           (!smudging.removed_any || worktree_check_out(slot, commit, error));
}
