/*
 * The git program. It never prompts, runs no hook, speaks English, and ignores the GIT_DIR and the
 * like of whoever started Nightshift. It blocks: in a service, use it from a job.
 */
#pragma once

#include "process/process.h"

/* Of an object's full id, in hex. */
#define GITCMD_ID_LENGTH 40

/* As process_run(), with `spec->argv` starting after "git" and `spec->env` added to ours. */
gboolean gitcmd_run(const ProcessSpec *spec, ProcessResult *out_result, GError **error);

/* The same, but it must exit with 0. Otherwise the error is `context` and its complaint. */
gboolean gitcmd_require(const ProcessSpec *spec, const char *context, ProcessResult *out_result,
                        GError **error);

/* Its output without the final newline; or NULL, with its complaint, unless it exits with 0. */
char *gitcmd_read(const char *cwd, const char *const *argv, GError **error);

gboolean gitcmd_do(const char *cwd, const char *const *argv, GError **error);

/* Whether git or one of its children was killed from outside. Such a failure is worth a retry. */
gboolean gitcmd_was_killed(const ProcessResult *result);

/* Whether the complaint of a transfer is of a full disk here, and not at the remote. */
gboolean gitcmd_lacked_room(const char *complaint);

/* Whether a complaint describes a network failure, which may clear by itself. */
gboolean gitcmd_tells_of_outage(const char *complaint);

/* As gitcmd_run(), but a git that was killed is an error. */
gboolean gitcmd_run_to_end(const ProcessSpec *spec, ProcessResult *out_result, GError **error);

/*
 * As gitcmd_read(), for a question that git says no to by failing. That gives an empty string, and
 * so does a folder that is not there. NULL means that git gave no answer.
 */
char *gitcmd_ask(const char *folder, const char *const *argv, GError **error);

/*
 * Removes the ref lock that git's `complaint` says is in the way, but only if the lock contains
 * `commit`: a git of ours was then killed while writing it. Returns whether it removed one.
 */
gboolean gitcmd_remove_ref_lock(const char *complaint, const char *commit);
