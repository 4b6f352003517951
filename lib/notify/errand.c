#include "notify/errand.h"

#include "base/error.h"
#include "base/files.h"
#include "base/pb.h"
#include "base/site.h"
#include "base/text.h"
#include "process/process.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define LAST_WORDS_SIZE 300

struct ErrandCall {
    ErrandDone done;
    gpointer data;
    GPid pid; /* also its process group */
    Fd output;
    guint source;
    char *failure;
};

static void
call_free(ErrandCall *call)
{
    if (call->output >= 0)
        close(call->output);
    g_free(call->failure);
    g_free(call);
}

static void
finish(gpointer data)
{
    ErrandCall *call = data;

    call->done(call->data, call->failure);
    call_free(call);
}

static char *
last_words(Fd output)
{
    char words[LAST_WORDS_SIZE + 1] = "";
    off_t start = MAX(lseek(output, 0, SEEK_END) - LAST_WORDS_SIZE, 0);

    if (pread(output, words, LAST_WORDS_SIZE, start) <= 0)
        return g_strdup("nightshift-errand died");
    return text_one_line(words, LAST_WORDS_SIZE);
}

static void
on_ended(GPid pid, int status, gpointer data)
{
    ErrandCall *call = data;

    kill(-pid, SIGKILL);
    if (status != 0)
        call->failure = last_words(call->output);
    finish(call);
}

static GPid
spawn(const Errand *errand, Fd output, GError **error)
{
    g_autofree char *program = site_program("errand");
    g_autoptr(GBytes) packed = pb_pack(errand);
    g_auto(Fd) input = files_in_memory(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));

    if (output < 0 || input < 0)
        return fail_errno(error, "cannot start %s", program);
    return process_start(&(ProcessSpec){ .argv = ARGV(program),
                                         .in = input,
                                         .err = output,
                                         .group = PROCESS_OWN_GROUP,
                                         .death_signal = SIGTERM },
                         error);
}

ErrandCall *
errand_refuse(const char *failure, ErrandDone done, gpointer data)
{
    ErrandCall *call = g_new(ErrandCall, 1);

    *call = (ErrandCall){ done, data, .output = -1, .failure = g_strdup(failure) };
    call->source = g_idle_add_once(finish, call);
    return call;
}

ErrandCall *
errand_start(const Errand *errand, ErrandDone done, gpointer data)
{
    g_autoptr(GError) error = NULL;
    g_auto(Fd) output = memfd_create("output", MFD_CLOEXEC);
    GPid pid = spawn(errand, output, &error);

    if (pid == 0)
        return errand_refuse(error->message, done, data);

    ErrandCall *call = g_new(ErrandCall, 1);

    *call = (ErrandCall){ done, data, pid, g_steal_fd(&output) };
    call->source = g_child_watch_add(pid, on_ended, call);
    return call;
}

void
errand_cancel(ErrandCall *call)
{
    g_source_remove(call->source);
    if (call->pid != 0) {
        kill(-call->pid, SIGKILL);
        process_wait(call->pid, 0, NULL);
    }
    call_free(call);
}
