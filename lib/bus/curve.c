#include "bus/curve.h"

#include "base/error.h"
#include "base/files.h"
#include "base/network.h"
#include "base/site.h"
#include "base/text.h"

#define KEY_SIZE 32

typedef struct {
    guint8 hub[KEY_SIZE], public[KEY_SIZE], secret[KEY_SIZE];
} RunnerKeys;

static void
certificate_free(zcert_t *certificate)
{
    zcert_destroy(&certificate);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zcert_t, certificate_free)

char *
curve_enrol(const char *runner, GError **error)
{
    g_autofree char *name = text_file_name(runner);
    g_autofree char *folder = site_path(NETWORK_RUNNERS_FOLDER);
    g_autofree char *runner_path = g_build_filename(folder, name, NULL);
    g_autofree char *hub_path = site_path(NETWORK_BUS_KEY_FILE);
    g_autoptr(zcert_t) hub = zcert_load(hub_path);
    g_autoptr(zcert_t) own = zcert_new();
    RunnerKeys keys;

    if (!files_make_folder(folder, error))
        return NULL;
    if ((hub == NULL && zcert_save(hub = zcert_new(), hub_path) != 0) ||
        zcert_save_public(own, runner_path) != 0) {
        fail_errno(error, "cannot save keys in %s", folder);
        return NULL;
    }
    memcpy(keys.hub, zcert_public_key(hub), KEY_SIZE);
    memcpy(keys.public, zcert_public_key(own), KEY_SIZE);
    memcpy(keys.secret, zcert_secret_key(own), KEY_SIZE);
    return g_base64_encode((const guchar *)&keys, sizeof keys);
}

gboolean
curve_set_server(zsock_t *socket, GError **error)
{
    static zactor_t
        *authenticator; /* Without one, ZeroMQ admits any key. It stays until we exit. */
    g_autofree char *folder = site_path(NETWORK_RUNNERS_FOLDER);
    g_autofree char *path = site_path(NETWORK_BUS_KEY_FILE);
    g_autoptr(zcert_t) hub = zcert_load(path);

    if (hub == NULL)
        return fail(error, ERROR_INVALID, "cannot read the bus's key in %s", path);
    if (authenticator == NULL) {
        authenticator = zactor_new(zauth, NULL);
        zstr_sendx(authenticator, "CURVE", folder, NULL);
        zsock_wait(authenticator);
    }
    zcert_apply(hub, socket);
    zsock_set_zap_domain(socket, "nightshift");
    zsock_set_curve_server(socket, 1);
    return TRUE;
}

gboolean
curve_set_client(zsock_t *socket, GError **error)
{
    gsize size = 0;
    g_autofree RunnerKeys *keys =
        (RunnerKeys *)g_base64_decode(text_or(g_getenv(SITE_BUS_KEYS_VARIABLE), ""), &size);

    if (size != sizeof *keys)
        return fail(error, ERROR_INVALID,
                    SITE_BUS_KEYS_VARIABLE " must be as `nightshift keys` printed it");
    zsock_set_curve_serverkey_bin(socket, keys->hub);
    zsock_set_curve_publickey_bin(socket, keys->public);
    zsock_set_curve_secretkey_bin(socket, keys->secret);
    return TRUE;
}
