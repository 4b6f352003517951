/* The store and the mirrors. Opening the store repairs both, unless a night is using them. */
#include "doctor/doctor.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "git/mirror.h"
#include "repair/aside.h"
#include "repair/mirror_check.h"
#include "store/tasks.h"

static void
try_store(Doctor *doctor, Cli *cli)
{
    GError *error = NULL;
    g_autoptr(Txn) txn = cli_read(cli, &error);

    if (txn != NULL) {
        tasks_all(txn);
        txn_check(txn, &error);
    }
    doctor_report_error(doctor, "store", &error, "opens, and its tasks can be read",
                        "see `nightshift logs redis`");
}

static void
try_mirror(Doctor *doctor, const RepoConfig *repo)
{
    g_autofree char *mirror = mirror_path(repo->name);
    g_autofree char *subject = g_strconcat("mirror ", repo->name, NULL);
    g_autoptr(GPtrArray) damaged = g_ptr_array_new_with_free_func(g_free);
    GError *error = NULL;
    gboolean is_whole;

    if (!mirror_check_is_in_use(mirror))
        return;
    if (mirror_check(mirror, damaged, &is_whole, &error) && !is_whole)
        fail(&error, ERROR_FAILED, "%s is damaged", mirror);
    doctor_report_error(doctor, subject, &error, "is whole",
                        "run `nightshift down`, and then `nightshift doctor` repairs it");
}

static void
forget_last_check(const RepoConfig *repo)
{
    g_autofree char *mirror = mirror_path(repo->name);
    g_autofree char *stamp = mirror_check_stamp_path(mirror);

    files_remove(stamp, NULL);
}

void
doctor_try_state(Doctor *doctor, Cli *cli)
{
    for (gsize i = 0; i < doctor->config->n_repos; i++)
        forget_last_check(doctor->config->repos[i]);
    if (cli_has_state(cli))
        try_store(doctor, cli);
    cli_release_stack(cli);
    for (gsize i = 0; i < doctor->config->n_repos; i++)
        try_mirror(doctor, doctor->config->repos[i]);

    g_autoptr(GPtrArray) notes = aside_notes();

    FOR_EACH (char, note, notes)
        doctor_report(doctor, FINDING_WARNING, "repair", note,
                      "delete that folder once you miss nothing");
}
