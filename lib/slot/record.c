#include "slot/private.h"

#define RECORD "record"

gpointer
record_load(PbType type, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, RECORD, NULL);
    g_autofree char *data = NULL;
    gsize size;

    return g_file_get_contents(path, &data, &size, NULL) && size > 0 ? pb_unpack(type, data, size)
                                                                     : NULL;
}

/* Removing the old one first spares GLib an fsync, and a lost record only costs a rebuild. */
gboolean
record_save(gconstpointer record, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RECORD, NULL);
    g_autoptr(GBytes) bytes = pb_pack(record);
    GFileSetContentsFlags flags =
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;

    return record_remove(folder, error) &&
           g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                    (gssize)g_bytes_get_size(bytes), flags, 0600, error);
}

gboolean
record_remove(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RECORD, NULL);

    return files_remove(path, error);
}
