#include "markdown.h"

#include <string.h>

static const struct MarkdownCase {
    const char *path, *text, *has, *lacks;
} cases[] = {
    { "/markdown/list", "1. a\n2. b", "<ol>", "1." },
    { "/markdown/table", "a | b\n-|-\n1 | 2", "<table>", "|" },
    { "/markdown/inline-html-is-text", "a <b>c</b>", "&lt;b&gt;c", "<b>" },
    { "/markdown/block-html-is-text", "<script>x</script>", "&lt;script&gt;", "<script" },
    { "/markdown/comment-is-shown", "<!-- do it -->", "do it", "<!--" },
    { "/markdown/image-is-a-link", "![](https://example.com/a)", "<a href=\"https:", "<img" },
    { "/markdown/image-in-a-link", "[![a](https://example.com/a)](b)", ">a<", "<img" },
    { "/markdown/script-link", "[a](javascript:x)", ">a<", "href" },
    { "/markdown/relative-link", "[a <i>](report)", "a &lt;i&gt;", "href" },
};

static void
test_case(gconstpointer data)
{
    const struct MarkdownCase *c = data;
    g_autofree char *html = markdown_to_html(c->text, MARKDOWN_DOCUMENT);

    g_assert_nonnull(strstr(html, c->has));
    g_assert_null(strstr(html, c->lacks));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_case);
    return g_test_run();
}
