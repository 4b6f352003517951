#include "report/html/markup.h"

#include "base/text.h"

void
markup(GString *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page, text);
}

void
markup_text(GString *page, const char *tag, const char *class, const char *text)
{
    if (!text_is_empty(text))
        markup(page, "<%s class=\"%s\">%s</%s> ", tag, class, text, tag);
}
