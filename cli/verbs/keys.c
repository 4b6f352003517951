#include "base/network.h"
#include "base/site.h"
#include "bus/curve.h"
#include "verb.h"

#include <sys/random.h>

static char *
make_password(GError **error)
{
    g_autofree char *path = site_path(NETWORK_PASSWORD_FILE);
    g_autofree char *password = network_password();
    guint8 entropy[32];

    if (password != NULL)
        return g_steal_pointer(&password);
    if (getentropy(entropy, sizeof entropy) != 0) {
        fail_errno(error, "cannot make a password");
        return NULL;
    }
    password = g_compute_checksum_for_data(G_CHECKSUM_SHA256, entropy, sizeof entropy);
    return g_file_set_contents_full(path, password, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error)
               ? g_steal_pointer(&password)
               : NULL;
}

static int
run(Cli *cli, char **arguments, GError **error)
{
    g_auto(Address) hub = { 0 };
    g_autofree char *bus_keys = NULL;
    g_autofree char *password = NULL;

    if (!network_parse("the hub's address", arguments[1], &hub, error) ||
        (bus_keys = curve_enrol(arguments[0], error)) == NULL ||
        (password = make_password(error)) == NULL)
        return EXIT_USAGE;

    g_autofree char *redis = g_uri_join_with_user(G_URI_FLAGS_NONE, "redis", "", password, NULL,
                                                  hub.host, hub.port, "", NULL, NULL);
    g_autofree char *bus =
        g_uri_join(G_URI_FLAGS_NONE, "tcp", NULL, hub.host, hub.port + 1, "", NULL, NULL);

    if (cli->json)
        output_json(json_pack("{ss ss ss}", SITE_REDIS_VARIABLE, redis, SITE_BUS_VARIABLE, bus,
                              SITE_BUS_KEYS_VARIABLE, bus_keys));
    else
        output(STYLE_PLAIN, "%s=%s\n%s=%s\n%s=%s\n", SITE_REDIS_VARIABLE, redis, SITE_BUS_VARIABLE,
               bus, SITE_BUS_KEYS_VARIABLE, bus_keys);
    return EXIT_OK;
}

const CliVerb verb_keys = {
    .name = "keys",
    .arguments = "RUNNER HOST:PORT",
    .summary = "Make the keys for a runner on another machine, and print its environment",
    .example = "keys gpu-box 192.0.2.1:7420 > gpu-box.env",
    .group = VERB_SET_UP,
    .min_arguments = 2,
    .max_arguments = 2,
    .run = run,
};
