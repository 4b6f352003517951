#include "slot/filter/forms.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "git/glob.h"
#include "sandbox/safepath.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static const char recall_script[] = {
#include "filter/recall.sh.inc"
};

gboolean
forms_prepare(Slot *slot, GError **error)
{
    const Conversion *conversion = slot->conversion;

    return (*conversion->global_attributes == '\0' ||
            safepath_write(slot->folder, "forms/attributes", conversion->global_attributes,
                           error)) &&
           (g_hash_table_size(conversion->drivers) == 0 ||
            safepath_write(slot->folder, "forms/recall.sh", recall_script, error));
}

static void
append_quoted(GString *config, const char *text)
{
    g_string_append_c(config, '"');
    for (; *text != '\0'; text++) {
        if (strchr("\"\\\n", *text) != NULL)
            g_string_append_c(config, '\\');
        g_string_append_c(config, *text == '\n' ? 'n' : *text);
    }
    g_string_append_c(config, '"');
}

static void
append_setting(GString *config, const char *key, const char *value)
{
    if (value == NULL)
        return;
    g_string_append_printf(config, "%s = ", key);
    append_quoted(config, value);
    g_string_append_c(config, '\n');
}

char *
forms_git_config(Slot *slot)
{
    const char *forms = slot_inside(slot, slot->forms, FORMS_AT);
    g_autofree char *recall = g_shell_quote(slot_path(slot, forms, "recall.sh"));
    g_autofree char *clean =
        g_strconcat("sh ", recall, " " FORM_WORKING " " FORM_STORED " %f", NULL);
    g_autofree char *smudge =
        g_strconcat("sh ", recall, " " FORM_STORED " " FORM_WORKING " %f", NULL);
    GString *config = g_string_new("[core]\nsafecrlf = false\n");

    append_setting(config, "autocrlf", slot->conversion->autocrlf);
    append_setting(config, "eol", slot->conversion->eol);
    append_setting(config, "attributesFile", slot_path(slot, forms, "attributes"));
    FOR_EACH_PAIR (name, driver, slot->conversion->drivers) {
        g_string_append(config, "[filter ");
        append_quoted(config, name);
        g_string_append(config, "]\nrequired = true\n");
        append_setting(config, "clean", clean);
        append_setting(config, "smudge", smudge);
    }
    return g_string_free(config, FALSE);
}

GBytes *
forms_read(Slot *slot, const char *form, const char *path)
{
    g_autofree char *file = g_build_filename(slot->forms, form, path, NULL);
    char *data;
    gsize size;

    return g_file_get_contents(file, &data, &size, NULL) ? g_bytes_new_take(data, size) : NULL;
}

gboolean
forms_write(Slot *slot, const char *form, const char *path, GBytes *content, GError **error)
{
    g_autofree char *file = g_build_filename(slot->forms, form, path, NULL);

    return content != NULL ? slot_write_bytes(file, content, FALSE, error)
                           : files_remove(file, error);
}

gboolean
forms_read_tree(Slot *slot, const char *path, GBytes **out_content, gboolean *out_executable,
                GError **error)
{
    g_auto(Fd) parent = safepath_open_parent(slot->tree, path, FALSE);
    const char *name = safepath_basename(path);
    struct stat status;

    *out_content = NULL;
    if (parent < 0 || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ||
               fail_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return TRUE;

    g_auto(Fd) file = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, error);

    if (mapped == NULL)
        return FALSE;
    if (out_executable != NULL)
        *out_executable = (status.st_mode & S_IXUSR) != 0;
    *out_content = g_mapped_file_get_bytes(mapped);
    return TRUE;
}

ScratchRepo *
forms_scratch(Slot *slot, GError **error)
{
    const char *const *objects =
        ARGV(slot_path(slot, slot->repository, "objects"), slot_path(slot, slot->git, "objects"));

    /* The next reset clears that folder, should we die before we have removed the repository. */
    return scratch_new(objects[1], objects, slot->conversion, error);
}

const char *
forms_why_secret(Slot *slot, const char *driver, const char *path, GBytes *stored)
{
    return conversion_encrypts(slot->conversion, driver, stored) &&
                   !glob_any_matches(slot->repo->decrypt, slot->repo->n_decrypt, path)
               ? "it is encrypted, and `decrypt` does not list it"
               : NULL;
}

const char *
slot_filters(const Slot *slot)
{
    return slot->conversion->digest;
}
