/*
 * Nothing leaves a slot unfiltered. The agent controls the tree's .gitattributes, so a path is
 * judged by the attributes of the commit that the run started from as well as by the new ones: it
 * may gain a filter, but not lose one.
 */
#include "slot/filter/forms.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "slot/filter/secrets.h"

typedef struct {
    Slot *slot;
    ScratchRepo *scratch;
    GHashTable *changed;        /* a set of paths */
    GHashTable *before, *after; /* path -> driver */
    GHashTable *telling;        /* the set of files that contain decrypted text */
    GPtrArray *refused;
    gboolean cleaned_any;
} Cleaning;

typedef struct {
    const char *path;
    GBytes *content; /* NULL if it was deleted, or is a link */
    gboolean executable;
} TreeFile;

static gboolean
save(Slot *slot, const char *folder, const TreeFile *file, GBytes *content, GError **error)
{
    g_autofree char *path = g_build_filename(slot->git, folder, file->path, NULL);

    return content == NULL || slot_write_bytes(path, content, file->executable, error);
}

gboolean
forms_refuse(Slot *slot, const char *path, const char *reason, GError **error)
{
    g_autoptr(GBytes) content = NULL;
    TreeFile file = { path };

    g_ptr_array_add(slot->refusals, g_strdup_printf("%s (%s)", path, reason));
    return forms_read_tree(slot, path, &content, &file.executable, error) &&
           save(slot, "kept/files", &file, content, error);
}

static gboolean
refuse(Cleaning *cleaning, const TreeFile *file, const char *reason, GError **error)
{
    g_ptr_array_add(cleaning->refused, g_strdup(file->path));
    return forms_refuse(cleaning->slot, file->path, reason, error);
}

/* Why the change is refused whatever a driver would make of it; or NULL. */
static char *
find_objection(const Cleaning *cleaning, const TreeFile *file, const char *before,
               const char *after)
{
    Slot *slot = cleaning->slot;
    g_autoptr(GBytes) withheld = forms_read(slot, FORM_WITHHELD, file->path);
    const char *driver = before != NULL ? before : after;

    if (withheld != NULL)
        return g_strdup(g_bytes_get_data(withheld, NULL));
    if (driver != NULL && forms_why_secret(slot, driver, file->path, NULL) != NULL)
        return g_strdup(forms_why_secret(slot, driver, file->path, NULL));
    if (before != NULL && file->content != NULL && g_strcmp0(before, after) != 0)
        return g_strdup_printf("it would lose its filter %s", before);
    if (after != NULL && file->content != NULL &&
        conversion_encrypts(slot->conversion, after, NULL) &&
        conversion_is_ciphertext(file->content))
        return g_strdup("it would be encrypted twice");
    if (g_hash_table_contains(cleaning->telling, file->path) && after == NULL)
        return g_strdup("it has text from an encrypted file");
    return NULL;
}

/* As when a driver can only decrypt, or passes a file through for want of its key. */
static gboolean
loses_encryption(Slot *slot, const char *path, GBytes *stored)
{
    g_autoptr(GBytes) before = forms_read(slot, FORM_STORED, path);

    return before != NULL && conversion_is_ciphertext(before) && g_bytes_get_size(stored) > 0 &&
           !conversion_is_ciphertext(stored);
}

static gboolean
clean_file(Cleaning *cleaning, const TreeFile *file, const char *driver, GError **error)
{
    Slot *slot = cleaning->slot;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) stored =
        scratch_clean(cleaning->scratch, driver, file->path, file->content, &cause);

    if (stored == NULL && !error_is(cause, ERROR_INVALID))
        return fail(error, ERROR_UNAVAILABLE, "%s", cause->message);
    if (stored != NULL && loses_encryption(slot, file->path, stored))
        return refuse(cleaning, file, "it would no longer be encrypted", error);
    if (conversion_encrypts(slot->conversion, driver, stored))
        secrets_add(slot->secrets, file->content);
    else if (g_hash_table_contains(cleaning->telling, file->path))
        return refuse(cleaning, file, "it has text from an encrypted file", error);

    const char *reason =
        stored != NULL ? forms_why_secret(slot, driver, file->path, stored) : cause->message;

    if (reason != NULL)
        return refuse(cleaning, file, reason, error);
    cleaning->cleaned_any = TRUE;
    return save(slot, "cleaned", file, stored, error);
}

static const char *
driver_of(GHashTable *filters, const char *path)
{
    const char *driver = g_hash_table_lookup(filters, path);

    return driver != NULL && !conversion_is_own_lfs(driver) ? driver : NULL;
}

static gboolean
judge(Cleaning *cleaning, const char *path, GError **error)
{
    const char *before = driver_of(cleaning->before, path),
               *after = driver_of(cleaning->after, path);
    const gboolean is_plain =
        before == NULL && after == NULL && !g_hash_table_contains(cleaning->telling, path);
    g_autoptr(GBytes) content = NULL;
    TreeFile file = { path };

    if (is_plain ||
        (!g_hash_table_contains(cleaning->changed, path) && g_strcmp0(before, after) == 0))
        return TRUE;
    if (!forms_read_tree(cleaning->slot, path, &content, &file.executable, error))
        return FALSE;
    file.content = content;

    g_autofree char *objection = find_objection(cleaning, &file, before, after);

    if (objection != NULL)
        return refuse(cleaning, &file, objection, error);
    return content == NULL || clean_file(cleaning, &file, after, error);
}

/* The changed paths; or all, if a change of attributes may have reached the others. */
static GPtrArray *
list_paths(const Slot *slot, const GPtrArray *changed, GHashTable *changed_set, gboolean all)
{
    GPtrArray *paths = g_ptr_array_new();

    g_ptr_array_extend(paths, (GPtrArray *)changed, NULL, NULL);
    FOR_EACH_PAIR (path, inode, slot->index->files)
        if (all && !g_hash_table_contains(changed_set, path))
            g_ptr_array_add(paths, path);
    return paths;
}

static gboolean
has_attributes(const Slot *slot)
{
    return slot->index->attributes->len > 0 || *slot->conversion->global_attributes != '\0' ||
           *slot->conversion->local_attributes != '\0';
}

gboolean
forms_clean(Slot *slot, const char *commit, const GPtrArray *changed, GPtrArray *refused,
            gboolean *out_is_raw, GError **error)
{
    g_autoptr(GHashTable) changed_set = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean attributes_changed = FALSE;

    *out_is_raw = FALSE;
    FOR_EACH (char, path, changed) {
        g_hash_table_add(changed_set, path);
        attributes_changed |= conversion_is_attributes_file(path);
    }
    if (!attributes_changed && !has_attributes(slot))
        return TRUE;

    g_autoptr(GPtrArray) paths = list_paths(slot, changed, changed_set, attributes_changed);
    g_autoptr(ScratchRepo) scratch = forms_scratch(slot, error);
    g_autoptr(GHashTable) before =
        scratch != NULL ? scratch_find_filters(scratch, slot->record->commit, paths, error) : NULL;
    g_autoptr(GHashTable) after = before == NULL ? NULL
                                  : attributes_changed
                                      ? scratch_find_filters(scratch, commit, paths, error)
                                      : g_hash_table_ref(before);
    g_autoptr(GHashTable) telling =
        after != NULL ? scratch_find_files(scratch, commit, slot->secrets, error) : NULL;
    Cleaning cleaning = { slot, scratch, changed_set, before, after, telling, refused };

    if (telling == NULL)
        return FALSE;
    FOR_EACH (char, path, paths)
        if (!judge(&cleaning, path, error))
            return FALSE;
    *out_is_raw = cleaning.cleaned_any || refused->len > 0;
    return !*out_is_raw || forms_drop_public_text(slot, scratch, slot->record->commit, error);
}
