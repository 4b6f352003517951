#include "sandbox/network/registries.h"

#include "base/text.h"

static const struct Case {
    const char *name, *settings, *rules;
} cases[] = {
    { "/registries/npm", "registry=https://a.test/\n@ours:registry = http://b.test:4873\n",
      "a.test:443 b.test:4873" },
    { "/registries/not-a-proxy",
      "proxy=http://a.test:3128\nhttps-proxy=http://registry.test:3128\n", "" },
    { "/registries/not-a-comment", "# registry=https://a.test\n; index-url = https://b.test\n",
      "" },
    { "/registries/pip",
      "[global]\nextra-index-url =\n  https://a.test/x\n  https://u:p@b.test/x\nproxy = "
      "http://c.test\n",
      "a.test:443 b.test:443" },
    { "/registries/requirements", "-i https://a.test\nthing @ https://b.test/thing.zip\n",
      "a.test:443" },
    { "/registries/pyproject",
      "Homepage = \"https://a.test\"\n[[tool.uv.index]]\nurl = \"https://b.test\"\n",
      "b.test:443" },
    { "/registries/cargo",
      "[source.ours]\nregistry = \"sparse+https://a.test/\"\n[http]\nproxy = \"http://b.test\"\n",
      "a.test:443" },
    { "/registries/yarn", "npmRegistryServer: \"https://a.test\"\nhttpProxy: http://b.test\n",
      "a.test:443" },
    { "/registries/go", "GOPROXY=https://a.test,https://b.test,direct\n", "a.test:443 b.test:443" },
    { "/registries/maven",
      "<url>https://a.test</url>\n<mirror>\n<id>x</id>\n<url>http://b.test:8081/m</url></mirror>",
      "b.test:8081" },
};

static void
test_settings(gconstpointer data)
{
    const struct Case *c = data;
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(g_free);

    registries_in_settings(rules, c->settings);

    g_autofree char *found = text_join(" ", (char **)rules->pdata, rules->len);

    g_assert_cmpstr(found, ==, c->rules);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_settings);
    return g_test_run();
}
