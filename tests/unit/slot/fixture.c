#include "fixture.h"

#include "../shell.h"
#include "base/files.h"
#include "base/pb.h"
#include "base/site.h"
#include "process/process.h"

static const char *
lend(Fixture *f, char *text)
{
    return g_string_chunk_insert(f->strings, g_strchomp(text));
}

const char *
rooted(Fixture *f, const char *text)
{
    g_autoptr(GString) whole = g_string_new(text);

    g_string_replace(whole, "%s", f->root, 0);
    return lend(f, whole->str);
}

const char *
host(Fixture *f, const char *script)
{
    g_autofree char *output = shell_run(f->repo->path, script);

    return lend(f, output);
}

const char *
commit(Fixture *f, const char *script)
{
    host(f, script);
    f->tip = host(f, "git add -A; git commit -qm change --allow-empty; git rev-parse HEAD\n"
                     "git push -qf --no-verify .git/nightshift/mirror HEAD:refs/heads/main");
    return f->tip;
}

void
reset(Fixture *f, const char *commit, const char *target)
{
    g_autoptr(GError) error = NULL;
    SandboxResult setup;

    g_clear_pointer(&f->slot, slot_release);
    f->slot = slot_acquire(f->config, f->repo, SLOT_LANE, f->url, &error);
    g_assert_no_error(error);
    slot_reset(f->slot, &(SlotStart){ commit, target }, &setup, &error);
    g_assert_no_error(error);
    if (setup.status != 0)
        g_error("setup: %s", setup.tail);
}

const char *
inside(Fixture *f, const char *script)
{
    g_autoptr(GError) error = NULL;
    SandboxResult result;

    slot_run(f->slot, &(SandboxSpec){ .argv = ARGV("sh", "-ec", rooted(f, script)) }, &result,
             &error);
    g_assert_no_error(error);
    if (result.status != 0)
        g_error("%s: status %d: %s", script, result.status, result.tail);
    return lend(f, result.tail);
}

const char *
harvest(Fixture *f)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *made = NULL;

    slot_harvest(f->slot, "refs/heads/work", "Our message", &made, &error);
    g_assert_no_error(error);
    if (made == NULL)
        return "empty";
    assert_text(host(f, "git -C .git/nightshift/mirror rev-parse refs/heads/work"), made);
    return host(f,
                "git -C .git/nightshift/mirror diff --no-renames --name-status work^ work | xargs");
}

static void
set_up(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->root = g_dir_make_tmp("slot-XXXXXX", NULL);
    f->strings = g_string_chunk_new(1024);
    f->url = g_strdup(rooted(f, "%s/repo/.git/nightshift/mirror"));
    f->config = pb_new(config);
    f->config->sandbox = pb_new(sandbox_config);
    f->repo = pb_new(repo_config);
    f->repo->name = g_strdup("app");
    f->repo->path = g_strdup(rooted(f, "%s/repo"));
    pb_append(f->config, repos, f->repo);
    pb_append(f->config->sandbox, write, g_strdup(rooted(f, "%s/out")));
    g_setenv("ROOT", f->root, TRUE);
    g_setenv("HOME", rooted(f, "%s/home"), TRUE);
    g_setenv(SITE_STATE_VARIABLE, rooted(f, "%s/repo/.git/nightshift"), TRUE);
    g_assert_true(files_make_folder(f->repo->path, NULL));
    host(f,
         "mkdir ../home ../out; printf '[user]\\nname=T\\nemail=t@example.com\\n' > ~/.gitconfig\n"
         "git init -qb main --template=; git init -q --bare --template= .git/nightshift/mirror");
    commit(f, "mkdir src; echo one > src/a; echo two > b; echo '*.log' > .gitignore");
}

static void
tear_down(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_clear_pointer(&f->slot, slot_release);
    g_assert_true(files_remove(f->root, NULL));
    pb_free(f->config);
    g_string_chunk_free(f->strings);
    g_free(f->url);
    g_free(f->root);
}

void
fixture_add(const char *name, void (*test)(Fixture *, gconstpointer), gconstpointer data)
{
    g_test_add(name, Fixture, data, set_up, test, tear_down);
}
