/* One command in a slot: what it sees, what we see of it, and how it ends. */
#include "fixture.h"

#include "base/error.h"
#include "base/pb.h"
#include "process/process.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static SandboxResult
run(Fixture *f, SandboxSpec spec)
{
    g_autoptr(GError) error = NULL;
    SandboxResult result;

    if (f->slot == NULL)
        reset(f, f->tip, f->tip);
    slot_run(f->slot, &spec, &result, &error);
    g_assert_no_error(error);
    return result;
}

#define assert_output(f, wanted, ...)                                                              \
    do {                                                                                           \
        SandboxResult result_ = run(f, (SandboxSpec){ __VA_ARGS__ });                              \
        assert_text(result_.tail, wanted);                                                         \
    } while (0)

static void
collect(gpointer text, const char *bytes, gsize size)
{
    g_string_append_len(text, bytes, (gssize)size);
}

static void
discard(gpointer data G_GNUC_UNUSED, const char *bytes G_GNUC_UNUSED, gsize size G_GNUC_UNUSED)
{
}

static gboolean
until_it_speaks(gpointer text, const SandboxProgress *progress G_GNUC_UNUSED)
{
    return ((GString *)text)->len == 0;
}

static void
test_streams_and_status(Fixture *f, gconstpointer backend)
{
    g_autofree char *input = g_strnfill(1 << 20, 'x');
    g_autoptr(GString) out = g_string_new(NULL);

    f->config->sandbox->backend = GPOINTER_TO_INT(backend);

    SandboxResult result = run(f, (SandboxSpec){ .command = "cat; echo \"$1 $A\" >&2; exit 75",
                                                 .argv = ARGV("it's"),
                                                 .env = ARGV("A=b=c"),
                                                 .input = input,
                                                 .watch = { collect, discard, .data = out } });

    g_assert_cmpint(result.status, ==, 75);
    g_assert_true(g_str_equal(out->str, input));
    g_assert_cmpuint(strlen(result.tail), ==, SANDBOX_TAIL_BYTES);
    assert_output(f, "it's b=c\n", "echo \"$1 $A\" >&2", ARGV("it's"), .env = ARGV("A=b=c"));
    assert_output(f, "key", "cat ~/.cli/login",
                  .home_files = (SandboxFile[]){ { ".cli/login", "key" }, { 0 } });
    g_assert_cmpint(run(f, (SandboxSpec){ .argv = ARGV("no-such-program") }).status, ==, 127);
    g_assert_cmpint(run(f, (SandboxSpec){ .command = "kill -9 $$" }).status, ==, 137);
}

static void
test_nothing_outlives_the_run(Fixture *f, gconstpointer backend)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char *stray =
        rooted(f, "exec 9> %s/out/lock; flock 9; (setsid sh -c 'sleep 99 & sleep 99' &)\n"
                  "echo up; eval \"$1\"");
    const char *is_free = "flock -n ../out/lock true";

    f->config->sandbox->backend = GPOINTER_TO_INT(backend);
    g_assert_cmpint(run(f, (SandboxSpec){ stray }).status, ==, 0);
    host(f, is_free);
    g_assert_cmpint(run(f, (SandboxSpec){ stray, ARGV("sleep 99"), .timeout_ms = 1 }).end, ==,
                    SANDBOX_TIMED_OUT);
    host(f, is_free);
    g_assert_cmpint(run(f, (SandboxSpec){ stray, ARGV("sleep 99"),
                                          .watch = { collect, NULL, until_it_speaks, out } })
                        .end,
                    ==, SANDBOX_STOPPED);
    host(f, is_free);
}

/* As a subreaper, this process would inherit any survivor, and wait for it until the alarm. */
static void
test_nothing_outlives_a_kill_at_start(Fixture *f, gconstpointer backend)
{
    f->config->sandbox->backend = GPOINTER_TO_INT(backend);
    reset(f, f->tip, f->tip);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    alarm(60);
    for (gulong delay_us = 0; delay_us < 20000; delay_us += 400) {
        pid_t job = fork();

        if (job == 0)
            _exit(run(f, (SandboxSpec){ "setsid sleep 99 & sleep 99" }).status);
        g_usleep(delay_us);
        kill(job, SIGKILL);
        g_assert_cmpint(process_wait(job, 0, NULL), ==, 128 + SIGKILL);
        while (wait(NULL) > 0)
            continue;
    }
    alarm(0);
}

static void
test_toolchains_but_not_the_home(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_autofree char *longer = g_strconcat(
        rooted(f, "%s/home/.cargo/bin:%s/home/.local/bin:%s/tool/bin:%s/home:"), path, NULL);

    host(f, "cd; mkdir -p .cargo/bin .rustup .local/bin .local/share/keyrings .ssh ../tool/bin "
            "../tool/lib\n"
            "mkdir -p ../npm/node_modules/cli ../npm/node_modules/dep\n"
            "tool() { printf '#!/bin/sh\\ncat %s\\n' \"$2\" > $1; chmod +x $1; echo $3 > $2; }\n"
            "tool .cargo/bin/t1 ~/.rustup/x rust; tool ../tool/bin/t2 $ROOT/tool/lib/x prefix\n"
            "tool ../npm/node_modules/cli/t3 $ROOT/npm/node_modules/dep/x package\n"
            "ln -s ../../../npm/node_modules/cli/t3 .local/bin/t3; echo 'echo script' > ../script\n"
            "echo secret | tee .ssh/id .cargo/credentials.toml .local/share/keyrings/k ../data");
    g_setenv("PATH", longer, TRUE);
    g_setenv("EXPORTED", "secret", TRUE);
    g_setenv("https_proxy", "http://user:secret@proxy.invalid", TRUE);
    assert_output(f, "rust\nprefix\n", "t1; sh -lc t2");
    assert_output(f, "package\n", .argv = ARGV("t3"));
    assert_output(f, "script\n", rooted(f, "sh -e %s/script; cat %s/data 2>/dev/null"));
    assert_text(
        inside(f,
               "env | grep secret || grep -rs secret %s || test $(id -u) != 0; id -un >/dev/null"),
        "");
    assert_text(inside(f, "touch ~/.cargo/registry; touch ~/.rustup/x 2>/dev/null || cat "
                          "/etc/shadow 2>/dev/null || echo no"),
                "no");
    pb_append(f->config->sandbox, env, g_strdup("EXPORTED"));
    pb_append(f->config->sandbox, read, g_strdup("~/.ssh/id"));
    assert_text(inside(f, "echo $EXPORTED; cat ~/.ssh/id"), "secret\nsecret");
    g_setenv("PATH", path, TRUE);
    g_unsetenv("https_proxy");
}

static void
test_state_is_hidden_whatever_is_listed(Fixture *f, gconstpointer listed)
{
    host(f, "echo x > .git/nightshift/redis.sock; echo mine > untracked; ln -s repo/.git ../alias");
    pb_append(f->config->sandbox, read, g_strdup(rooted(f, listed)));
    reset(f, f->tip, f->tip);
    assert_text(
        inside(f, "find %s/. -follow -name redis.sock 2>/dev/null; mktemp >/dev/null; touch ~/x"),
        "");
    g_assert_true(g_str_equal(harvest(f), "empty"));
}

static void
test_other_checkouts_stay_read_only(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    pb_append(f->config->sandbox, write, g_strdup(f->root));
    f->slot = slot_acquire(f->config, NULL, SLOT_LANE, NULL, NULL);
    assert_text(
        inside(f, "ls -A . %s/repo/.git/nightshift | grep -v : | xargs; touch %s/fine\n"
                  "touch %s/repo/b 2>/dev/null || touch %s/repo/.git/HEAD 2>/dev/null || echo no"),
        "\nno");
}

static void
test_read_only_and_offline(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    const char *network = "readlink /proc/self/ns/net";
    g_autofree char *ours = g_strconcat(host(f, network), "\n", NULL);

    assert_output(f, "no\n", "git status --short; touch b 2>/dev/null || echo no",
                  .read_only = TRUE);
    f->config->sandbox->network = SANDBOX_CONFIG__NETWORK__TRUE;
    assert_output(f, ours, network);
    f->config->sandbox->network = SANDBOX_CONFIG__NETWORK__FALSE;
    assert_output(f, ours, network, .needs_network = TRUE);
    g_assert_cmpstr(inside(f, network), !=, host(f, network));
}

static void
test_exchange_gives_only_plain_files(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autoptr(GBytes) bytes = NULL;

    reset(f, f->tip, f->tip);
    g_assert_true(slot_put(f->slot, "in", "hello", NULL));
    assert_output(
        f, "",
        rooted(f, "cd ${1%/in}; cp in copy; ln -s %s/repo/b link; mkfifo fifo; mkdir folder\n"
                  "truncate -s 9G huge; ln -s %s/repo ~/up; ln -sf %s/repo/b in"),
        ARGV(slot_file_at(f->slot, "in")));
    for (const char *const *name = ARGV("link", "fifo", "folder", "huge", "~/up/b"); *name;
         name++) {
        g_autoptr(GError) error = NULL;

        g_assert_false(slot_take(f->slot, *name, 100, &bytes, &error));
        g_assert_error(error, NIGHTSHIFT_ERROR, ERROR_INVALID);
    }
    g_assert_true(slot_take(f->slot, "absent", 100, &bytes, NULL) && bytes == NULL);
    g_assert_true(slot_take(f->slot, "copy", 100, &bytes, NULL));
    assert_text(g_bytes_get_data(bytes, NULL), "hello");
    g_assert_true(slot_put(f->slot, "in", "again", NULL));
    assert_text(host(f, "cat b"), "two");
}

static gboolean
until_a_child_is_seen(gpointer child, const SandboxProgress *progress)
{
    g_string_assign(child, progress->child_ms > 0 ? progress->child : "");
    return ((GString *)child)->len == 0;
}

static void
test_pulse_names_the_child(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autoptr(GString) child = g_string_new(NULL);

    run(f, (SandboxSpec){ "sleep 98; true", .watch = { .tick = until_a_child_is_seen, child } });
    assert_text(child->str, "sleep 98");
}

static void
test_probe_says_how_to_fix_it(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_autoptr(GError) missing = NULL, refused = NULL;

    g_assert_true(sandbox_probe(f->config, NULL));
    host(f, "printf '#!/bin/sh\\necho uid map: denied >&2; exit 1' > ../out/bwrap; chmod +x "
            "../out/bwrap");
    g_setenv("PATH", f->root, TRUE);
    g_assert_false(sandbox_probe(f->config, &missing));
    g_setenv("PATH", rooted(f, "%s/out"), TRUE);
    g_assert_false(sandbox_probe(f->config, &refused));
    g_setenv("PATH", path, TRUE);
    g_assert_nonnull(strstr(missing->message, "apt install bubblewrap"));
    g_assert_true(strstr(refused->message, "uid map: denied") &&
                  strstr(refused->message, "backend: none"));
}

int
main(int argc, char **argv)
{
    gconstpointer none = GINT_TO_POINTER(SANDBOX_CONFIG__BACKEND__NONE);

    g_test_init(&argc, &argv, NULL);
    fixture_add("/run/streams-and-status", test_streams_and_status, NULL);
    fixture_add("/run/nothing-outlives-it", test_nothing_outlives_the_run, NULL);
    fixture_add("/run/read-only-and-offline", test_read_only_and_offline, NULL);
    fixture_add("/run/exchange-gives-only-plain-files", test_exchange_gives_only_plain_files, NULL);
    fixture_add("/run/pulse-names-the-child", test_pulse_names_the_child, NULL);
    fixture_add("/unconfined/streams-and-status", test_streams_and_status, none);
    fixture_add("/unconfined/nothing-outlives-it", test_nothing_outlives_the_run, none);
    fixture_add("/run/nothing-outlives-a-kill-at-start", test_nothing_outlives_a_kill_at_start,
                NULL);
    fixture_add("/unconfined/nothing-outlives-a-kill-at-start",
                test_nothing_outlives_a_kill_at_start, none);
    fixture_add("/view/toolchains-but-not-the-home", test_toolchains_but_not_the_home, NULL);
    fixture_add("/view/other-checkouts-stay-read-only", test_other_checkouts_stay_read_only, NULL);
    fixture_add("/state-hidden/parent", test_state_is_hidden_whatever_is_listed, "%s");
    fixture_add("/state-hidden/git-folder", test_state_is_hidden_whatever_is_listed, ".git");
    fixture_add("/state-hidden/itself", test_state_is_hidden_whatever_is_listed, ".git/nightshift");
    fixture_add("/state-hidden/its-socket", test_state_is_hidden_whatever_is_listed,
                ".git/nightshift/redis.sock");
    fixture_add("/state-hidden/by-a-link", test_state_is_hidden_whatever_is_listed, "%s/alias");
    fixture_add("/state-hidden/home", test_state_is_hidden_whatever_is_listed, "~");
    fixture_add("/state-hidden/file-in-checkout", test_state_is_hidden_whatever_is_listed,
                "untracked");
    fixture_add("/probe/says-how-to-fix-it", test_probe_says_how_to_fix_it, NULL);
    return g_test_run();
}
