#include "verb.h"

#include "base/error.h"
#include "base/files.h"
#include "base/site.h"
#include "doctor/doctor.h"
#include "sandbox/network/known_hosts.h"
#include "slot/root.h"

#include <sys/file.h>
#include <unistd.h>

static gboolean learns;

static const GOptionEntry options[] = {
    { "learn", 0, 0, G_OPTION_ARG_NONE, &learns,
      "Let the target's setup and checks reach new hosts, and allow those from now on", NULL },
    { NULL },
};

/* What may be reached has to be as it is at night, and what is learned here has to last. */
static gboolean
share_known_hosts(const Config *config, GError **error)
{
    g_autofree char *folder = site_path(KNOWN_HOSTS_FOLDER);
    g_autofree char *link = site_path("doctor/" KNOWN_HOSTS_FOLDER);

    for (gsize i = 0; learns && i < config->n_repos; i++)
        known_hosts_add(config->repos[i]->name, KNOWN_AGAIN, "-");
    return files_make_folder(folder, error) && (symlink("../" KNOWN_HOSTS_FOLDER, link) == 0 ||
                                                fail_errno(error, "cannot make %s", link));
}

/* In a state folder of its own, so that a night at work and a night to come are left alone. */
static gboolean
try_in_scratch(Doctor *doctor, GError **error)
{
    g_autofree char *state = g_strdup(site_state());
    g_autofree char *scratch = site_path("doctor");
    g_autofree char *lock_path = site_path("doctor.lock");
    g_auto(Fd) lock =
        files_make_folder(state, error) ? files_lock(lock_path, LOCK_EX | LOCK_NB, error) : -1;

    if (lock < 0 || !files_remove(scratch, error) || !files_make_folder(scratch, error) ||
        !share_known_hosts(doctor->config, error))
        return FALSE;
    g_setenv(SITE_STATE_VARIABLE, scratch, TRUE);
    for (gsize i = 0; i < doctor->config->n_repos; i++)
        doctor_try_repo(doctor, doctor->config->repos[i]);
    doctor_try_agents(doctor);
    root_remove(NULL);
    g_setenv(SITE_STATE_VARIABLE, state, TRUE);
    return files_remove(scratch, error);
}

static void
conclude(const Doctor *doctor)
{
    if (doctor->findings != NULL)
        output_json(json_pack("{sb so}", "ok", doctor->faults == 0, "findings", doctor->findings));
    else if (doctor->faults > 0)
        output(STYLE_BAD, "\nNot ready: %u to fix.\n", doctor->faults);
    else
        output(STYLE_GOOD, "\nReady for the night%s.\n",
               doctor->warnings > 0 ? ", but see the warnings" : "");
}

static int
examine(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    Doctor doctor = { .config = cli_config(cli, error) };
    GError *cause = NULL;

    if (doctor.config == NULL)
        return EXIT_USAGE;
    doctor.findings = cli->json ? json_array() : NULL;
    doctor_try_state(&doctor, cli);
    if (doctor_try_machine(&doctor))
        try_in_scratch(&doctor, &cause);
    else
        doctor_report(&doctor, FINDING_WARNING, "agents and checks", "not tried without a sandbox",
                      NULL);
    doctor_report_error(&doctor, "state folder", &cause, NULL, NULL);
    doctor_try_integrations(&doctor);
    conclude(&doctor);
    return doctor.faults > 0 ? EXIT_INCOMPLETE : EXIT_OK;
}

const CliVerb verb_doctor = {
    .name = "doctor",
    .summary = "Try everything that a night depends on, and say how to fix what fails",
    .example = "doctor",
    .group = VERB_SET_UP,
    .options = options,
    .run = examine,
};
