/* The report's sections about the network. */
#include "report/outline.h"

#include "base/text.h"

#define NAMED_TASKS 5
#define TASK_WIDTH 60

/* One entry for each host, however many tasks asked for it. */
static void
add_hosts(ReportOutline *outline, OutlineSection *section, Report__Host *const *rows, gsize count,
          Tone tone)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);

    for (gsize i = 0; i < count; i++) {
        g_autoptr(GPtrArray) tasks = g_ptr_array_new();

        if (!g_hash_table_add(listed, rows[i]->host))
            continue;
        for (gsize j = i; j < count; j++)
            if (g_str_equal(rows[j]->host, rows[i]->host))
                g_ptr_array_add(tasks, (char *)text_or(rows[j]->task, "the setup or a check"));

        g_autofree char *who = text_join_some(tasks, NAMED_TASKS, TASK_WIDTH);

        outline_entry(outline, section,
                      (OutlineEntry){ .tone = tone,
                                      .name = rows[i]->host,
                                      .details = outline_printf(outline, "asked for by %s", who),
                                      .advice = rows[i]->line });
    }
}

void
outline_add_hosts(ReportOutline *outline, const Report *report)
{
    OutlineSection *refused = outline_section(outline, AREA_OUTCOMES, "Refused hosts");
    OutlineSection *learned = outline_section(outline, AREA_OUTCOMES, "Newly learned hosts");

    refused->lead = "To allow one, add its line to nightshift.yml.";
    add_hosts(outline, refused, report->refused_hosts, report->n_refused_hosts, TONE_WARN);
    learned->lead = "These are allowed from now on. Its line would allow one on every machine, and "
                    "for agents even at a private address.";
    add_hosts(outline, learned, report->learned_hosts, report->n_learned_hosts, TONE_QUIET);
}
