#include "markdown.h"

#include "base/text.h"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>
#include <string.h>

/* Some input takes the parser more than linear time, and this runs on the service's loop. */
#define LARGEST_PARSED (256 * 1024)

static cmark_parser *
parser_new(void)
{
    static const char *const extensions[] = { "table", "strikethrough", "tasklist" };
    cmark_parser *parser = cmark_parser_new(CMARK_OPT_DEFAULT);

    cmark_gfm_core_extensions_ensure_registered();
    for (gsize i = 0; i < G_N_ELEMENTS(extensions); i++)
        cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(extensions[i]));
    return parser;
}

/* Left out, raw HTML would hide from the user words that an agent reads, such as `List<T>`. */
static void
show_as_text(cmark_node *html, cmark_node_type type)
{
    cmark_node *text = cmark_node_new(type);

    cmark_node_set_literal(text, cmark_node_get_literal(html));
    cmark_node_replace(html, text);
    cmark_node_free(html);
}

/* A relative address would lead into the dashboard, so only those of the web stay links. */
static void
make_plain_link(cmark_node *node)
{
    const char *url = cmark_node_get_url(node);
    const gboolean is_of_web =
        g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://");
    cmark_node *link = cmark_node_new(is_of_web ? CMARK_NODE_LINK : CMARK_NODE_EMPH);

    if (is_of_web)
        cmark_node_set_url(link, url);
    if (cmark_node_first_child(node) == NULL) {
        cmark_node_append_child(link, cmark_node_new(CMARK_NODE_TEXT));
        cmark_node_set_literal(cmark_node_first_child(link), url);
    }
    for (cmark_node *child; (child = cmark_node_first_child(node)) != NULL;)
        if (!cmark_node_append_child(link, child))
            cmark_node_free(child);
    cmark_node_replace(node, link);
    cmark_node_free(node);
}

static void
disarm(cmark_node *document)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    cmark_iter *walk = cmark_iter_new(document);

    /* Children come before their parents, so that none is met after it has been moved. */
    while (cmark_iter_next(walk) != CMARK_EVENT_DONE)
        if (cmark_iter_get_event_type(walk) == CMARK_EVENT_ENTER)
            g_ptr_array_add(nodes, cmark_iter_get_node(walk));
    cmark_iter_free(walk);
    for (guint i = nodes->len; i-- > 0;) {
        const cmark_node_type type = cmark_node_get_type(nodes->pdata[i]);

        if (type == CMARK_NODE_HTML_BLOCK)
            show_as_text(nodes->pdata[i], CMARK_NODE_CODE_BLOCK);
        else if (type == CMARK_NODE_HTML_INLINE)
            show_as_text(nodes->pdata[i], CMARK_NODE_TEXT);
        else if (type == CMARK_NODE_LINK || type == CMARK_NODE_IMAGE)
            make_plain_link(nodes->pdata[i]);
    }
}

char *
markdown_to_html(const char *text, MarkdownKind kind)
{
    g_autofree char *printable = text_printable(text);

    if (strlen(printable) > LARGEST_PARSED)
        return g_markup_printf_escaped("<pre>%s</pre>", printable);

    cmark_parser *parser = parser_new();

    cmark_parser_feed(parser, printable, strlen(printable));

    cmark_node *document = cmark_parser_finish(parser);

    disarm(document);

    char *html = cmark_render_html(document, kind == MARKDOWN_MESSAGE ? CMARK_OPT_HARDBREAKS : 0,
                                   cmark_parser_get_syntax_extensions(parser));

    cmark_node_free(document);
    cmark_parser_free(parser);
    return html;
}
