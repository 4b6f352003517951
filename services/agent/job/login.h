/*
 * A preset's login, as a lane gets it: copies, in a home that is thrown away, of only what reaches
 * the model. Nothing is ever copied back.
 *
 * Providers void a refresh token once it is used, so a lane that used one would log the user out.
 * Lanes get none; when the access token runs out, the user's own CLI renews it in its own home.
 */
#pragma once

#include "preset/preset.h"
#include "sandbox/sandbox.h"

typedef struct {
    GArray *files;        /* of SandboxFile, ending with a zeroed one */
    GStrv env;            /* NAME=value, for the model and from the agent's `env` */
    GPtrArray *arguments; /* more of them for the CLI */
    gboolean is_subscription;
    char *renewable; /* a digest of the login in use, if it has a refresh token; or NULL */
} Login;

Login *login_new(void);

/* `names`, which ends with NULL and may be NULL, are more variables to take along. */
Login *login_gather(const Preset *preset, const char *const *names);
void login_free(Login *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_free)

/* Lends the file of that name. If there was none, it is added as an empty JSON object. */
SandboxFile *login_file(Login *login, const char *name);

/*
 * After `login` was refused: has the CLI, started by `argv`, renew it, unless another lane or the
 * user already has. Returns whether there is now a newer one.
 */
gboolean login_renew(const Preset *preset, const Login *login, const char *const *argv);

/* Pure. The part of the user's file that a lane gets, or NULL if it cannot be read as its kind. */
char *login_filter(const Preset *preset, const PresetFile *file, const char *text,
                   gboolean *out_renewable);
