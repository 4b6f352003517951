/* For the tests of any component that links lib/process. */
#pragma once

#include "process/process.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

/* Runs `script` in `folder`, and returns its output. A command that fails ends the test. */
static inline char *
shell_run(const char *folder, const char *script)
{
    ProcessSpec spec = { .argv = ARGV("sh", "-exc", script), .cwd = folder };
    g_auto(ProcessResult) result = { 0 };

    g_assert_true(process_run(&spec, &result, NULL));
    if (result.status != 0)
        g_error("%s%s", result.out, result.err);
    return g_steal_pointer(&result.out);
}

/* `victims` names the shell variables that hold their ids, with the $ escaped. */
static inline void
shell_kill_at_git(const char *folder, const char *pattern, guint nth, const char *victims)
{
    g_autofree char *path = g_strdup_printf("%s/killer:%s", folder, g_getenv("PATH"));
    g_autofree char *script =
        g_strdup_printf("mkdir killer; cd killer; echo %u > left; cat > git <<EOF\n"
                        "#!/bin/sh\n"
                        "case \"\\$*\" in %s) [ -w $PWD/left ] && read -r n < $PWD/left &&\n"
                        "    echo \\$((n - 1)) > $PWD/left && [ \\$n = 1 ] && kill -9 %s ;; esac\n"
                        "exec $(command -v git) \"\\$@\"\n"
                        "EOF\n"
                        "chmod +x git",
                        nth, pattern, victims);

    g_free(shell_run(folder, script));
    g_setenv("PATH", path, TRUE);
}

/*
 * From now on, the `nth` git command whose words match the shell's `pattern` is killed as it
 * starts. Whether that has happened is told by shell_spare_git(), which ends this.
 */
static inline void
shell_kill_git(const char *folder, const char *pattern, guint nth)
{
    shell_kill_at_git(folder, pattern, nth, "\\$\\$");
}

/* The same for the first such command, and the process that started it dies too. */
static inline void
shell_kill_git_and_caller(const char *folder, const char *pattern)
{
    shell_kill_at_git(folder, pattern, 1, "\\$PPID \\$\\$");
}

static inline gboolean
shell_spare_git(const char *folder)
{
    g_autofree char *path = g_strdup(strchr(g_getenv("PATH"), ':') + 1);
    g_autofree char *left = shell_run(folder, "cat killer/left; rm -r killer");

    g_setenv("PATH", path, TRUE);
    return g_ascii_strtoll(left, NULL, 10) <= 0;
}

static inline void
shell_write_own(const char *name, const char *text)
{
    g_autofree char *path = g_build_filename("/proc/self", name, NULL);

    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* One in which the test may mount a small disk. */
static inline void
shell_enter_own_namespace(void)
{
    g_autofree char *users = g_strdup_printf("%u %u 1", getuid(), getuid());
    g_autofree char *groups = g_strdup_printf("%u %u 1", getgid(), getgid());

    g_assert_no_errno(unshare(CLONE_NEWUSER | CLONE_NEWNS));
    shell_write_own("setgroups", "deny");
    shell_write_own("uid_map", users);
    shell_write_own("gid_map", groups);
}
