/* Writing HTML. Every argument is escaped, so only the format can be markup. */
#pragma once

#include "report/outline.h"

void markup(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `text` inside `<tag class="class">`; nothing at all if it is empty. */
void markup_text(GString *page, const char *tag, const char *class, const char *text);

/* Percent with two decimals, whatever the locale. Lasts until the end of the caller's block. */
#define PERCENT(part, whole)                                                                       \
    g_ascii_formatd((char[G_ASCII_DTOSTR_BUF_SIZE]){ 0 }, G_ASCII_DTOSTR_BUF_SIZE, "%.2f",         \
                    (whole) > 0 ? 100.0 * (double)(part) / (double)(whole) : 0)

/* The lanes and the gate over the night, with the spend beneath them. */
void markup_timeline(GString *page, ReportOutline *outline, const Report *report);
