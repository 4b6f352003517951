#include "logs/logs.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/site.h"
#include "base/text.h"
#include "logs/sender.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEAD_SIZE (4 << 20)
#define TAIL_SIZE (1 << 20)
#define PAUSED "\n[This run has printed over 4 MiB. The last 1 MiB follows when it ends.]\n"
#define LONGEST_ESCAPE 32
#define SERVICE_LOG_SIZE (32 << 20)

struct LogWriter {
    Fd file;
    LogSender *sender; /* on a runner only */
    guint64 given;
    GString *tail; /* what came after the head, cut to TAIL_SIZE now and then */
};

static char *
folder_of(LogKind kind)
{
    return site_path(kind == LOGS_TASK ? "logs/tasks" : "logs");
}

static char *
path_of(LogKind kind, const char *name)
{
    g_autofree char *folder = folder_of(kind);
    g_autofree char *file = text_file_name(name);

    return g_strdup_printf("%s/%s.log", folder, file);
}

static Fd
open_to_append(LogKind kind, const char *name, GError **error)
{
    g_autofree char *folder = folder_of(kind);
    g_autofree char *path = path_of(kind, name);

    if (!files_make_folder(folder, error))
        return -1;

    Fd file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

    if (file < 0)
        fail_errno(error, "cannot write %s", path);
    return file;
}

int
logs_open_for_service(const char *name, GError **error)
{
    g_autofree char *path = path_of(LOGS_SERVICE, name);
    g_autofree char *older = g_strconcat(path, ".1", NULL);
    struct stat status;

    if (stat(path, &status) == 0 && status.st_size > SERVICE_LOG_SIZE)
        rename(path, older);
    return open_to_append(LOGS_SERVICE, name, error);
}

static void
write_or_drop(Fd file, gconstpointer data, gsize size)
{
    if (size > 0 && write(file, data, size) < 0)
        g_debug("a log could not be written");
}

void
logs_receive(const LogChunk *chunk)
{
    g_auto(Fd) file = open_to_append(chunk->of_task ? LOGS_TASK : LOGS_SERVICE, chunk->name, NULL);

    write_or_drop(file, chunk->data.data, chunk->data.len);
}

static void
append(LogWriter *writer, const char *data, gsize size)
{
    write_or_drop(writer->file, data, size);
    if (writer->sender != NULL)
        log_sender_add(writer->sender, data, size);
}

LogWriter *
logs_open(LogKind kind, const char *name, const char *heading)
{
    LogWriter *writer = g_new0(LogWriter, 1);
    g_autofree char *time = clock_format(clock_now(), "%F %T");
    g_autofree char *line = g_strdup_printf("\n── %s %s\n", time, heading);

    writer->file = open_to_append(kind, name, NULL);
    writer->sender = site_is_runner() ? log_sender_open(kind == LOGS_TASK, name) : NULL;
    writer->tail = g_string_new(NULL);
    append(writer, line, strlen(line));
    return writer;
}

static void
cut_tail(GString *tail)
{
    if (tail->len > TAIL_SIZE)
        g_string_erase(tail, 0, (gssize)(tail->len - TAIL_SIZE));
}

void
logs_write(LogWriter *writer, const char *data, gsize size)
{
    gsize head = writer->given < HEAD_SIZE ? MIN(size, HEAD_SIZE - writer->given) : 0;

    append(writer, data, head);
    if (writer->given <= HEAD_SIZE && writer->given + size > HEAD_SIZE)
        append(writer, PAUSED, strlen(PAUSED));
    writer->given += size;
    g_string_append_len(writer->tail, data + head, (gssize)(size - head));
    if (writer->tail->len > 2 * TAIL_SIZE)
        cut_tail(writer->tail);
}

void
logs_close(LogWriter *writer)
{
    if (writer == NULL)
        return;
    cut_tail(writer->tail);
    if (writer->given > HEAD_SIZE + TAIL_SIZE) {
        g_autofree char *size = g_format_size(writer->given - HEAD_SIZE - TAIL_SIZE);
        g_autofree char *note = g_strdup_printf("\n[%s left out]\n", size);

        append(writer, note, strlen(note));
    }
    append(writer, writer->tail->str, writer->tail->len);
    g_clear_pointer(&writer->sender, log_sender_close);
    if (writer->file >= 0)
        close(writer->file);
    g_string_free(writer->tail, TRUE);
    g_free(writer);
}

/* Without a character, an escape sequence or a CRLF whose end has not been written yet. */
static gsize
whole_size(const char *data, gsize size)
{
    for (gsize left = 1; left <= MIN(size, LONGEST_ESCAPE); left++) {
        const char *start = data + size - left;

        if ((guchar)*start >= 0xc2 && left < (gsize)g_utf8_skip[(guchar)*start] &&
            g_utf8_get_char_validated(start, (gssize)left) == (gunichar)-2)
            return size - left;
        if (*start == '\033' &&
            (left == 1 || (start[1] == '[' && strspn(start + 2, "0123456789;:?") == left - 2)))
            return size - left;
    }
    return size - (size > 0 && data[size - 1] == '\r');
}

/* A progress bar redraws its line after a carriage return. Here each drawing gets its own line. */
static char *
printable_lines(const char *data, gsize size)
{
    g_autofree char *valid = g_utf8_make_valid(data, (gssize)size);

    for (char *at = valid; (at = strchr(at, '\r')) != NULL; at++)
        if (at[1] != '\n' && at[1] != '\r')
            *at = '\n';
    return text_printable(valid);
}

char *
logs_read(LogKind kind, const char *name, gint64 *offset, gsize most)
{
    g_autofree char *path = path_of(kind, name);
    g_auto(Fd) file = open(path, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        return NULL;

    gint64 end = lseek(file, 0, SEEK_END);
    gint64 start = *offset < 0 ? MAX(end + *offset, 0) : *offset <= end ? *offset : 0;
    g_autofree char *data = g_malloc0(most + 1);
    const gssize got = pread(file, data, most, start);
    const char *last_newline = got == (gssize)most ? memrchr(data, '\n', most) : NULL;
    const gsize size =
        last_newline != NULL ? (gsize)(last_newline + 1 - data) : whole_size(data, MAX(got, 0));
    gsize skipped = 0;

    while (*offset < 0 && skipped < size && (data[skipped] & 0xc0) == 0x80)
        skipped++; /* Counting from the end can start inside a character. */
    *offset = start + (gint64)size;
    return printable_lines(data + skipped, size - skipped);
}

gint64
logs_size(LogKind kind, const char *name)
{
    g_autofree char *path = path_of(kind, name);
    struct stat status;

    return stat(path, &status) == 0 ? status.st_size : 0;
}

void
logs_prune(gint64 age_ms)
{
    g_autofree char *folder = folder_of(LOGS_TASK);

    files_remove_old(folder, age_ms);
}
