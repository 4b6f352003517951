/* A slot's folder on disk: its paths, permissions, free space and record. See private.h. */
#include "slot/private.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define RECORD "record"
#define MIB ((guint64)1 << 20)

const char *
slot_path(Slot *slot, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_string_chunk_insert_const(slot->strings, path);
}

const char *
slot_inside(const Slot *slot, const char *outside, const char *inside)
{
    return slot->config->sandbox->backend == SANDBOX_CONFIG__BACKEND__NONE ? outside : inside;
}

void
slot_restore_access(const Slot *slot)
{
    chmod(slot->tree, 0755);
    chmod(slot->home, 0700);
    chmod(slot->exchange, 0700);
}

gboolean
slot_write_bytes(const char *path, GBytes *content, gboolean executable, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    gsize size;
    const char *data = g_bytes_get_data(content, &size);

    /* Older GLibs do not truncate a file that they write in place. */
    return files_make_folder(folder, error) && files_remove(path, error) &&
           g_file_set_contents_full(path, size > 0 ? data : "", (gssize)size,
                                    G_FILE_SET_CONTENTS_NONE, executable ? 0700 : 0600, error);
}

/* A tool that hits a full disk often frees a little as it exits, so its words count too. */
gboolean
slot_disk_is_full(const Slot *slot, const char *message)
{
    gboolean says_so = error_tells_of_full_disk(message) || strstr(message, "ENOSPC");
    struct statvfs disk;

    if (statvfs(slot->folder, &disk) != 0 || disk.f_blocks == 0) /* Some state no size. */
        return FALSE;
    return (guint64)disk.f_bavail * disk.f_frsize < (says_so ? 256 * MIB : MIB) ||
           (disk.f_files > 0 && disk.f_favail < 16);
}

gpointer
record_load(PbType type, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, RECORD, NULL);
    g_autofree char *data = NULL;
    gsize size;

    return g_file_get_contents(path, &data, &size, NULL) && size > 0 ? pb_unpack(type, data, size)
                                                                     : NULL;
}

gboolean
record_has_unsaved_work(const char *folder)
{
    pb_autofree SlotRecord *record = record_load(PB_TYPE(slot_record), folder);

    return record != NULL && !text_is_empty(record->rescue_ref);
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
