#include "yard.h"

#include "../shell.h"
#include "base/files.h"
#include "base/site.h"
#include "git/command.h"
#include "git/mirror.h"
#include "target/chain.h"

void
yard_sh(const Yard *yard, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *script = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *whole =
        g_strdup_printf("save() { git add -A; git commit -q --allow-empty -m \"${1:-work}\"; }\n"
                        "M=$NIGHTSHIFT_STATE/mirrors/app.git\n%s",
                        script);

    g_free(shell_run(yard->repo->path, whole));
}

Yard *
yard_new(Mode mode, const char *setup)
{
    Yard *yard = g_new0(Yard, 1);

    yard->folder = g_dir_make_tmp("yard-XXXXXX", NULL);
    yard->repo = pb_new(repo_config);
    yard->repo->name = g_strdup("app");
    yard->repo->target = g_strdup("main");
    yard->repo->path = g_build_filename(yard->folder, "app", NULL);
    yard->repo->has_mode = TRUE;
    yard->repo->mode = mode;
    g_assert_true(files_make_folder(yard->repo->path, NULL));
    g_setenv(SITE_STATE_VARIABLE, yard->folder, TRUE);
    g_setenv("HOME", yard->folder, TRUE);
    g_setenv("XDG_CONFIG_HOME", yard->folder, TRUE);
    yard_sh(yard,
            "printf '[user]\\nname = T\\nemail = t@example.com\\n' > ~/.gitconfig\n"
            "git init -q --template= -b main; mkdir .git/info; seq 20 > a; seq 20 > b\n%s\nsave",
            setup);
    if (mode == MODE__PUSH)
        yard_sh(yard, "git clone -q --bare . ../remote; git remote add origin ../remote");
    yard_sync(yard);
    return yard;
}

void
yard_free(Yard *yard)
{
    files_remove(yard->folder, NULL);
    pb_free(yard->repo);
    pb_free(yard->synced);
    g_free(yard->folder);
    g_free(yard);
}

static gpointer
run(const Yard *yard, const JobKind *kind, TargetRequest *request)
{
    g_autoptr(GError) error = NULL;

    request->repo = yard->repo;

    gpointer result = kind->run(request, &error);

    g_assert_no_error(error);
    return result;
}

static char *
line_tip(const Yard *yard)
{
    const BranchTips *lines = yard->synced->lines;

    if (yard->repo->mode >= MODE__MERGE)
        return lines->target;
    return yard->repo->mode == MODE__BRANCH ? lines->branch : lines->diff;
}

const char *
yard_sync(Yard *yard)
{
    TargetRequest request = TARGET_REQUEST__INIT;

    request.opening = yard->synced == NULL;
    pb_free(yard->synced);
    yard->synced = run(yard, &sync_job, &request);
    return line_tip(yard);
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
yard_task(const Yard *yard, const char *id, const char *onto, const char *work)
{
    g_autofree char *mirror = mirror_path("app");
    Task *task = new_task(id);

    onto = onto != NULL ? onto : line_tip(yard);
    yard_sh(yard,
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
yard_submit(const Yard *yard, const char *branch)
{
    g_autofree char *commit = gitcmd_read(yard->repo->path, ARGV("rev-parse", branch), NULL);
    TargetRequest request = TARGET_REQUEST__INIT;
    Task *task = new_task(branch);

    pb_set(&task->brief->commit, commit);
    request.tasks = &task;
    request.n_tasks = 1;

    pb_autofree Prepared *prepared = run(yard, &prepare_job, &request);

    pb_set_message(&task->attempt, prepared->inputs[0]->input->attempt);
    return task;
}

Chain *
yard_try_chain(const Yard *yard, Task **tasks, GError **error)
{
    ChainRequest request = CHAIN_REQUEST__INIT;

    request.repo = yard->repo;
    request.onto = line_tip(yard);
    request.tasks = tasks;
    while (tasks[request.n_tasks] != NULL)
        request.n_tasks++;
    return chain_build(&request, error);
}

Chain *
yard_chain(const Yard *yard, Task **tasks)
{
    g_autoptr(GError) error = NULL;
    Chain *chain = yard_try_chain(yard, tasks, &error);

    g_assert_no_error(error);
    return chain;
}

Intent *
yard_seal(const Yard *yard, Task **tasks)
{
    pb_autofree Chain *chain = yard_chain(yard, tasks);
    TargetRequest request = TARGET_REQUEST__INIT;
    Intent intent = INTENT__INIT;
    GreenRun proof = GREEN_RUN__INIT;

    g_assert_null(tasks[chain->n_links]);
    intent.mode = yard->repo->mode;
    intent.repo = yard->repo;
    intent.date = "2030-01-01";
    intent.old_tip = chain->onto;
    intent.links = chain->links;
    intent.n_links = request.n_tasks = chain->n_links;
    request.tasks = tasks;
    request.intent = &intent;
    request.proof = &proof;
    return run(yard, &seal_job, &request);
}

Published *
yard_publish(const Yard *yard, const Intent *intent, GError **error)
{
    TargetRequest request = TARGET_REQUEST__INIT;

    request.repo = yard->repo;
    request.intent = (Intent *)intent;
    return publish_job.run(&request, error);
}

Published__Outcome
yard_land(Yard *yard, const char *id, const char *work)
{
    pb_autofree Task *task = yard_task(yard, id, yard_sync(yard), work);
    pb_autofree Intent *intent = yard_seal(yard, TASKS(task));
    g_autoptr(GError) error = NULL;
    pb_autofree Published *published = yard_publish(yard, intent, &error);

    g_assert_no_error(error);
    return published->outcome;
}
