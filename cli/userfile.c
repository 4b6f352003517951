#include "userfile.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define BYTE_ORDER_MARK 0xfeff

char *
userfile_read(const char *path, gsize most, gsize *out_size, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) content = g_string_new(NULL);
    char chunk[16384];
    gssize got = -1;

    /* Read to the end, since a pipe has no size. */
    while (fd >= 0 && content->len <= most && (got = read(fd, chunk, sizeof chunk)) > 0)
        g_string_append_len(content, chunk, got);
    if (got < 0) {
        fail(error, ERROR_INVALID, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (content->len > most) {
        fail(error, ERROR_INVALID, "%s is over the limit of %zu KB", path, most / 1024);
        return NULL;
    }
    *out_size = content->len;
    return g_string_free(g_steal_pointer(&content), FALSE);
}

char *
userfile_decode(const char *name, const char *bytes, gsize size, GError **error)
{
    const char *end;
    gboolean valid = g_utf8_validate_len(bytes, size, &end);
    g_autoptr(GString) text = g_string_sized_new(size);
    guint line = 1;

    for (const char *at = bytes; at < end; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        /* A mark can stand anywhere, if several files were concatenated. */
        if (c == BYTE_ORDER_MARK || (c == '\r' && at + 1 < end && at[1] == '\n'))
            continue;
        g_string_append_unichar(text, c == '\r' ? '\n' : c);
        line += c == '\r' || c == '\n';
    }
    if (!valid) {
        fail(error, ERROR_INVALID, "%s:%u: this is not UTF-8 text; save the file as UTF-8", name,
             line);
        return NULL;
    }
    return text_printable(text->str);
}

char *
userfile_read_text(const char *path, gsize most, GError **error)
{
    gsize size;
    g_autofree char *bytes = userfile_read(path, most, &size, error);

    return bytes != NULL ? userfile_decode(path, bytes, size, error) : NULL;
}

char *
userfile_absolute(const char *path, const char *base)
{
    if (path[0] == '~' && (path[1] == '\0' || path[1] == '/'))
        return g_canonicalize_filename(path + 1 + strspn(path + 1, "/"), g_get_home_dir());
    return g_canonicalize_filename(path, base);
}

char *
userfile_real(const char *path, const char *base)
{
    g_autofree char *absolute = userfile_absolute(path, base);

    return realpath(absolute, NULL);
}
