#include "scene.h"

#include "../shell.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/site.h"
#include "process/process.h"
#include "receipt/receipt.h"

char *
scene_shell(const Scene *scene, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *script = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_strchomp(shell_run(scene->folder, script));
}

Scene *
scene_new(void)
{
    Scene *scene = g_new(Scene, 1);
    RepoConfig *repo = pb_new(repo_config);

    scene->folder = g_dir_make_tmp("nightshift-report-XXXXXX", NULL);
    scene->config = pb_new(config);
    scene->tasks = g_ptr_array_new_with_free_func(pb_free);
    scene->events = g_ptr_array_new_with_free_func(pb_free);
    scene->alerts = g_ptr_array_new_with_free_func(pb_free);
    scene->known_red = g_ptr_array_new_with_free_func(pb_free);
    scene->turns = g_ptr_array_new_with_free_func(pb_free);
    scene->check_records = g_ptr_array_new_with_free_func(pb_free);
    scene->notifications = g_ptr_array_new_with_free_func(pb_free);
    scene->none = g_ptr_array_new();
    scene->since_at = clock_now() - HOUR_MS;
    pb_set(&repo->name, "app");
    pb_set(&repo->path, scene->folder);
    pb_set(&repo->target, "main");
    pb_append(scene->config, repos, repo);

    g_autofree char *state = g_build_filename(scene->folder, ".git", "nightshift", NULL);

    g_setenv(SITE_STATE_VARIABLE, state, TRUE);
    g_setenv("GIT_CONFIG_GLOBAL", "/dev/null", TRUE);
    g_free(scene_shell(scene, "git init -qb main; git config user.name Test;"
                              "git config user.email test@example.com;"
                              "git commit -q --allow-empty -m Start"));
    return scene;
}

void
scene_free(Scene *scene)
{
    files_remove(scene->folder, NULL);
    g_free(scene->folder);
    pb_free(scene->config);
    g_ptr_array_unref(scene->tasks);
    g_ptr_array_unref(scene->events);
    g_ptr_array_unref(scene->alerts);
    g_ptr_array_unref(scene->known_red);
    g_ptr_array_unref(scene->turns);
    g_ptr_array_unref(scene->check_records);
    g_ptr_array_unref(scene->notifications);
    g_ptr_array_unref(scene->none);
    g_free(scene);
}

Task *
scene_task(Scene *scene, const char *id, Task__State state)
{
    Task *task = pb_new(task);

    pb_set(&task->id, id);
    task->brief = pb_new(brief);
    pb_set(&task->brief->repo, "app");
    task->state = state;
    task->moved_at = clock_now();
    g_ptr_array_add(scene->tasks, task);
    return task;
}

Event *
scene_event(Scene *scene, const char *kind)
{
    Event *event = pb_new(event);

    pb_set(&event->kind, kind);
    event->at = scene->since_at + scene->events->len * SECOND_MS;
    g_ptr_array_add(scene->events, event);
    return event;
}

void
scene_land(Scene *scene, Task *task)
{
    g_autofree char *ids = scene_shell(scene,
                                       "seq 3 > %s; git add .; git commit -qm Work;"
                                       "git rev-parse HEAD^ HEAD HEAD^{tree}",
                                       task->id);
    g_auto(GStrv) id = g_strsplit(ids, "\n", 3);
    Receipt receipt = RECEIPT__INIT;

    receipt.task = task->id;
    receipt.onto = id[0];
    receipt.attempt = id[1];
    receipt.brief = receipt.tree = receipt.tested = id[2];
    receipt.place = receipt.batch = receipt.n_checks = 1;
    receipt.checks = (char *[]){ "tests" };
    receipt.proof = task->proof != NULL ? task->proof->grade : PROOF__GRADE__PROVED;
    if (task->proof != NULL) {
        receipt.cautions = task->proof->cautions;
        receipt.n_cautions = task->proof->n_cautions;
    }

    g_autofree char *message = receipt_message(&receipt, "Do it");
    g_autofree char *quoted = g_shell_quote(message);
    g_autofree char *commit = scene_shell(
        scene, "git reset -q $(git commit-tree %s -p %s -p %s -m %s); git rev-parse HEAD", id[2],
        id[0], id[1], quoted);

    task->attempt = pb_new(attempt);
    pb_set(&task->attempt->commit, id[1]);
    pb_set(&task->commit, commit);
}

Report *
scene_report(const Scene *scene)
{
    ReportInput input = { .config = scene->config,
                          .since_at = scene->since_at,
                          .now = clock_now(),
                          .tasks = scene->tasks,
                          .events = scene->events,
                          .alerts = scene->alerts,
                          .known_red = scene->known_red,
                          .turns = scene->turns,
                          .check_records = scene->check_records,
                          .notifications = scene->notifications,
                          .running = scene->none };

    return report_build(&input);
}

static void
collect(gpointer text, Tone tone G_GNUC_UNUSED, const char *piece)
{
    g_string_append(text, piece);
}

char *
scene_text(const Report *report)
{
    GString *text = g_string_new(NULL);

    report_text(report, collect, text);
    return g_string_free(text, FALSE);
}
