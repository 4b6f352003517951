/* Other programs. Every child dies with the process that started it, and inherits no descriptor. */
#pragma once

#include <glib.h>

/* ARGV("git", "status") is a NULL-terminated vector. */
#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define PROCESS_OUTLIVES_US (-1)

typedef enum {
    PROCESS_SAME_GROUP,
    PROCESS_OWN_GROUP,
    PROCESS_OWN_SESSION, /* and so without a terminal */
} ProcessGroup;

typedef struct {
    const char *const *argv; /* argv[0] is looked up in our own PATH */
    const char *program;     /* the file to run, if that is not argv[0] */
    const char *cwd;
    const char *const *env; /* NULL: ours */
    /* Descriptors for the child, as 0, 1, 2 and 3. Unset, the first three are /dev/null. */
    int in, out, err, channel;
    ProcessGroup group;
    int death_signal; /* sent to it when we die; unset, SIGKILL; or PROCESS_OUTLIVES_US */

    /* For process_run() only. */
    const char *input; /* in place of `in` */
    gssize input_size; /* unset: up to its NUL */
    gint64 timeout_ms;
} ProcessSpec;

typedef struct {
    int status; /* as a shell gives it: 128 plus the signal, for one that was killed */
    gboolean timed_out;
    char *out; /* NUL-terminated; empty if the spec gave a descriptor */
    gsize out_size;
    char *err;
} ProcessResult;

void process_result_clear(ProcessResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessResult, process_result_clear)

/* Returns its pid, which the caller reaps, or 0. */
GPid process_start(const ProcessSpec *spec, GError **error);

/* Reaps `pid`, killing it first if it outlasts `timeout_ms` (0: no limit). Returns its status. */
int process_wait(GPid pid, gint64 timeout_ms, gboolean *out_timed_out);

/* Blocks until it ends, and keeps all its output. Fails only if it could not be started. */
gboolean process_run(const ProcessSpec *spec, ProcessResult *out_result, GError **error);

/* Takes `env`, and returns it with each NAME=value of `settings`, which may be NULL. */
GStrv process_env_with(GStrv env, const char *const *settings);
