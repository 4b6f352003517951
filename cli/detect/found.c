/* Helpers that the detectors share, mostly for adding to the result. */
#include "detect/detect.h"

#include "base/pb.h"
#include "base/text.h"

void
detect_add_setup(RepoConfig *found, const char *command)
{
    if (found->setup == NULL)
        pb_set(&found->setup, command);
    else
        pb_setf(&found->setup, "%s && %s", found->setup, command);
}

void
detect_add_named_check(RepoConfig *found, const char *name, const char *preset, const char *command)
{
    CheckConfig *check = pb_new(check_config);

    check->name = g_strdup(name);
    check->preset = g_strdup(preset);
    *(preset != NULL ? &check->runner : &check->run) = g_strdup(command);
    pb_append(found, checks, check);
}

void
detect_add_check(RepoConfig *found, const char *name, const char *preset, const char *command)
{
    detect_add_named_check(found, found->n_checks == 0 ? "tests" : name, preset, command);
}

gboolean
detect_is_installed(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);

    return path != NULL;
}

const char *
detect_check_label(const CheckConfig *check)
{
    return text_or(check->runner, text_or(check->preset, check->run));
}
