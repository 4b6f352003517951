#include "repo_fixture.h"

#include "../shell.h"
#include "base/files.h"
#include "base/site.h"
#include "git/command.h"
#include "git/mirror.h"
#include "merge/chain.h"

void
fixture_sh(const RepoFixture *fixture, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *script = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *whole =
        g_strdup_printf("save() { git add -A; git commit -q --allow-empty -m \"${1:-work}\"; }\n"
                        "M=$NIGHTSHIFT_STATE/mirrors/app.git\n%s",
                        script);

    g_free(shell_run(fixture->repo->path, whole));
}

RepoFixture *
fixture_new(Mode mode, const char *setup)
{
    RepoFixture *fixture = g_new0(RepoFixture, 1);

    fixture->folder = g_dir_make_tmp("repo-XXXXXX", NULL);
    fixture->repo = pb_new(repo_config);
    fixture->repo->name = g_strdup("app");
    fixture->repo->target = g_strdup("main");
    fixture->repo->path = g_build_filename(fixture->folder, "app", NULL);
    fixture->repo->has_mode = TRUE;
    fixture->repo->mode = mode;
    g_assert_true(files_make_folder(fixture->repo->path, NULL));
    g_setenv(SITE_STATE_VARIABLE, fixture->folder, TRUE);
    g_setenv("HOME", fixture->folder, TRUE);
    g_setenv("XDG_CONFIG_HOME", fixture->folder, TRUE);
    fixture_sh(fixture,
               "printf '[user]\\nname = T\\nemail = t@example.com\\n' > ~/.gitconfig\n"
               "git init -q --template= -b main; mkdir .git/info; seq 20 > a; seq 20 > b\n%s\nsave",
               setup);
    if (mode == MODE__PUSH)
        fixture_sh(fixture, "git clone -q --bare . ../remote; git remote add origin ../remote");
    fixture_sync(fixture);
    return fixture;
}

void
fixture_free(RepoFixture *fixture)
{
    files_remove(fixture->folder, NULL);
    pb_free(fixture->repo);
    pb_free(fixture->synced);
    g_free(fixture->folder);
    g_free(fixture);
}

static gpointer
run(const RepoFixture *fixture, const JobKind *kind, TargetRequest *request)
{
    g_autoptr(GError) error = NULL;

    request->repo = fixture->repo;

    gpointer result = kind->run(request, &error);

    g_assert_no_error(error);
    return result;
}

static char *
branch_tip(const RepoFixture *fixture)
{
    const BranchTips *tips = fixture->synced->tips;

    if (fixture->repo->mode >= MODE__MERGE)
        return tips->target;
    return fixture->repo->mode == MODE__BRANCH ? tips->branch : tips->diff;
}

const char *
fixture_sync(RepoFixture *fixture)
{
    TargetRequest request = TARGET_REQUEST__INIT;

    request.full_sync = fixture->synced == NULL;
    pb_free(fixture->synced);
    fixture->synced = run(fixture, &sync_job, &request);
    return branch_tip(fixture);
}

static Task *
new_task(const char *id)
{
    Task *task = pb_new(task);

    pb_set(&task->id, id);
    task->brief = pb_new(brief);
    pb_set(&task->brief->title, id);
    return task;
}

Task *
fixture_task(const RepoFixture *fixture, const char *id, const char *onto, const char *work)
{
    g_autofree char *mirror = mirror_path("app");
    Task *task = new_task(id);

    onto = onto != NULL ? onto : branch_tip(fixture);
    fixture_sh(fixture,
               "rm -rf ../lane; git --git-dir=$M worktree add -qf --detach ../lane %s; cd ../lane\n"
               "%s\nsave '%s'; git update-ref refs/latest HEAD",
               onto, work, id);

    g_autofree char *commit = gitcmd_read(mirror, ARGV("rev-parse", "refs/latest"), NULL);

    task->attempt = pb_new(attempt);
    pb_set(&task->attempt->onto, onto);
    pb_set(&task->attempt->commit, commit);
    return task;
}

Task *
fixture_submit(const RepoFixture *fixture, const char *branch)
{
    g_autofree char *commit = gitcmd_read(fixture->repo->path, ARGV("rev-parse", branch), NULL);
    TargetRequest request = TARGET_REQUEST__INIT;
    SandboxConfig sandbox = SANDBOX_CONFIG__INIT;
    Config config = CONFIG__INIT;
    Task *task = new_task(branch);

    config.sandbox = &sandbox;
    request.config = &config;
    pb_set(&task->brief->commit, commit);
    request.tasks = &task;
    request.n_tasks = 1;

    pb_autofree Prepared *prepared = run(fixture, &prepare_job, &request);

    pb_set_message(&task->attempt, prepared->updates[0]->input->attempt);
    return task;
}

Chain *
fixture_try_chain(const RepoFixture *fixture, Task **tasks, GError **error)
{
    ChainRequest request = CHAIN_REQUEST__INIT;

    request.repo = fixture->repo;
    request.onto = branch_tip(fixture);
    request.tasks = tasks;
    while (tasks[request.n_tasks] != NULL)
        request.n_tasks++;
    return chain_job.run(&request, error);
}

Chain *
fixture_chain(const RepoFixture *fixture, Task **tasks)
{
    g_autoptr(GError) error = NULL;
    Chain *chain = fixture_try_chain(fixture, tasks, &error);

    g_assert_no_error(error);
    return chain;
}

Intent *
fixture_intent(const RepoFixture *fixture, Task **tasks)
{
    pb_autofree Chain *chain = fixture_chain(fixture, tasks);
    TargetRequest request = TARGET_REQUEST__INIT;
    Intent intent = INTENT__INIT;
    GreenRun green_run = GREEN_RUN__INIT;

    g_assert_null(tasks[chain->n_links]);
    intent.mode = fixture->repo->mode;
    intent.repo = fixture->repo;
    intent.date = "2030-01-01";
    intent.old_tip = chain->onto;
    intent.links = chain->links;
    intent.n_links = request.n_tasks = chain->n_links;
    request.tasks = tasks;
    request.intent = &intent;
    request.green_run = &green_run;
    return run(fixture, &receipts_job, &request);
}

Published *
fixture_publish(const RepoFixture *fixture, const Intent *intent, GError **error)
{
    TargetRequest request = TARGET_REQUEST__INIT;

    request.repo = fixture->repo;
    request.intent = (Intent *)intent;
    return publish_job.run(&request, error);
}

Published__Outcome
fixture_land(RepoFixture *fixture, const char *id, const char *work)
{
    pb_autofree Task *task = fixture_task(fixture, id, fixture_sync(fixture), work);
    pb_autofree Intent *intent = fixture_intent(fixture, TASKS(task));
    g_autoptr(GError) error = NULL;
    pb_autofree Published *published = fixture_publish(fixture, intent, &error);

    g_assert_no_error(error);
    return published->outcome;
}
