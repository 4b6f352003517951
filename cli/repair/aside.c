#include "repair/aside.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/site.h"
#include "output.h"
#include "process/process.h"

#define NOTE_FILE "REPAIR.txt"

char *
aside_copy(const char *folder, gboolean by_links, GError **error)
{
    g_autofree char *all = site_path("damaged"), *name = g_path_get_basename(folder);
    g_autofree char *time = clock_format(clock_now(), "%F-%H%M%S");
    g_autofree char *copy = g_strdup_printf("%s/%s-%s-XXXXXX", all, time, name);
    g_auto(ProcessResult) result = { 0 };

    if (!files_make_folder(all, error) ||
        !(g_mkdtemp(copy) != NULL || fail_errno(error, "cannot write in %s", all)) ||
        !process_run(
            &(ProcessSpec){ .argv = ARGV("cp", by_links ? "-alT" : "-aT", "--", folder, copy) },
            &result, error))
        return NULL;
    if (result.status == 0)
        return g_steal_pointer(&copy);
    files_remove(copy, NULL);
    fail(error, ERROR_FAILED,
         "%s is damaged, and is not repaired until a copy can be put aside: %s", folder,
         g_strchomp(result.err));
    return NULL;
}

void
aside_tell(const char *copy, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *note = g_strdup_printf("%s. The damaged files are kept in %s", words, copy);
    g_autofree char *path = g_build_filename(copy, NOTE_FILE, NULL);

    output_note("%s", note);
    g_file_set_contents(path, note, -1, NULL);
}

GPtrArray *
aside_notes(void)
{
    g_autofree char *all = site_path("damaged");
    g_autoptr(GDir) copies = g_dir_open(all, 0, NULL);
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; copies != NULL && (name = g_dir_read_name(copies)) != NULL;) {
        g_autofree char *path = g_build_filename(all, name, NOTE_FILE, NULL);
        char *note = files_read(path);

        if (note != NULL)
            g_ptr_array_add(notes, note);
    }
    return notes;
}
