/* Any bytes as a brief, a checklist, a prd.json and a sentence. */
#include "base/error.h"
#include "base/list.h"
#include "briefs/parse.h"
#include "task/ids.h"
#include "userfile.h"

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size);

static gboolean
parse_sentence(BriefReader *reader, const char *path G_GNUC_UNUSED, const char *text,
               GError **error)
{
    return briefs_parse_sentence(reader, text, error);
}

static void
check(gboolean (*parse)(BriefReader *, const char *, const char *, GError **), const char *text)
{
    RepoConfig repo = REPO_CONFIG__INIT, *repos[] = { &repo };
    Config config = CONFIG__INIT;
    g_auto(BriefReader) reader = { 0 };
    g_autoptr(GError) error = NULL;

    repo.name = "app";
    repo.url = "https://example.com/owner/app.git";
    config.repos = repos;
    config.n_repos = 1;
    reader_init(&reader, &config, FALSE);
    if (!parse(&reader, "brief.md", text, &error))
        g_assert_true(error_is(error, ERROR_INVALID));
    FOR_EACH (Brief, brief, reader.briefs) {
        g_assert_cmpint(g_utf8_strlen(brief->id, -1), <=, ID_LONGEST);
        g_assert_true(g_unichar_isalnum(g_utf8_get_char(brief->id)));
        for (const char *at = brief->id; *at != '\0'; at = g_utf8_next_char(at))
            g_assert_true(g_unichar_isgraph(g_utf8_get_char(at)));
    }
}

int
LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
    g_autofree char *text = userfile_decode("brief.md", (const char *)data, size, NULL);

    if (text != NULL) {
        check(briefs_parse_file, text);
        check(briefs_parse_stories, text);
        check(parse_sentence, text);
    }
    return 0;
}
