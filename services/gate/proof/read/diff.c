#include "proof/read/diff.h"

#include "base/error.h"
#include "base/list.h"
#include "source/mask.h"

#include <string.h>

static FileVersion
version_of(Language language, const char *text)
{
    FileVersion version = { text != NULL, g_strdup(text != NULL ? text : "") };
    g_autofree char *masked = source_mask(language, version.text);

    /* Under AddressSanitizer, g_strsplit() takes quadratic time on a long text. */
    version.lines = g_strsplit_set(version.text, "\n", -1);
    version.masked = g_strsplit_set(masked, "\n", -1);
    version.n_lines = g_strv_length(version.lines);
    return version;
}

static void
version_clear(FileVersion *version)
{
    g_free(version->text);
    g_strfreev(version->lines);
    g_strfreev(version->masked);
}

FileDiff *
file_diff_new(const char *path, const char *before, const char *after)
{
    FileDiff *file = g_new0(FileDiff, 1);

    file->path = g_strdup(path);
    file->kind = path_kind(path);
    file->language = path_language(path);
    file->before = version_of(file->language, before);
    file->after = version_of(file->language, after);
    file->size_before = strlen(file->before.text);
    file->size_after = strlen(file->after.text);
    file->hunks = mirror_diff_lines(file->before.text, file->after.text);
    return file;
}

void
file_diff_free(FileDiff *file)
{
    g_free(file->path);
    version_clear(&file->before);
    version_clear(&file->after);
    g_array_unref(file->hunks);
    g_free(file);
}

typedef struct {
    char *text; /* NULL if there is no such file */
    gsize size;
    gboolean binary;
} BlobText;

static gboolean
read_blob(Mirror *mirror, const char *tree, const char *path, const char *id, BlobText *out,
          GError **error)
{
    if (id == NULL)
        return TRUE;
    out->size = mirror_blob_size(mirror, id);
    out->binary = out->size > DIFF_LARGEST_TEXT || mirror_entry(mirror, tree, path) != MIRROR_FILE;

    g_autoptr(GBytes) content = out->binary ? NULL : mirror_read(mirror, tree, path);
    const char *data = content != NULL && out->size > 0 ? g_bytes_get_data(content, NULL) : "";

    /* A guard must not take a file that it cannot read for an empty one. */
    if (!out->binary && (content == NULL || g_bytes_get_size(content) != out->size))
        return fail(error, ERROR_FAILED, "cannot read %s in the mirror", path);
    out->binary = out->binary || memchr(data, '\0', out->size) != NULL;
    out->text = g_strndup(data, out->binary ? 0 : out->size);
    return TRUE;
}

GPtrArray *
diff_read(Mirror *mirror, const char *before, const char *after, const GPtrArray *changes,
          GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)file_diff_free);

    FOR_EACH (MirrorChange, change, changes) {
        BlobText was = { 0 }, now = { 0 };
        const gboolean is_read =
            read_blob(mirror, before, change->path, change->before, &was, error) &&
            read_blob(mirror, after, change->path, change->after, &now, error);
        g_autofree char *old_text = was.text;
        g_autofree char *new_text = now.text;

        if (!is_read)
            return NULL;

        FileDiff *file = file_diff_new(change->path, old_text, new_text);

        file->binary = was.binary || now.binary;
        file->size_before = was.size;
        file->size_after = now.size;
        g_ptr_array_add(files, file);
    }
    return g_steal_pointer(&files);
}

static void
tree_edit_free(gpointer data)
{
    TreeEdit *edit = data;

    g_free(edit->path);
    g_free(edit->text);
    g_free(edit);
}

GPtrArray *
tree_edits_new(void)
{
    return g_ptr_array_new_with_free_func(tree_edit_free);
}

void
tree_edits_add(GPtrArray *edits, const char *path, char *text)
{
    g_ptr_array_add(edits, g_memdup2(&(TreeEdit){ g_strdup(path), text }, sizeof(TreeEdit)));
}
