#include "manual/manual.h"

#include "base/list.h"
#include "base/text.h"

static const char page_template[] = {
#include "manual/nightshift.1.inc"
};

static const char bash_template[] = {
#include "manual/nightshift.bash.inc"
};

static const char zsh_template[] = {
#include "manual/nightshift.zsh.inc"
};

/* The verbs that are not hidden. */
static GPtrArray *
manual_verbs(void)
{
    GPtrArray *shown = g_ptr_array_new();

    for (VerbGroup group = VERB_WORK; group < VERB_HIDDEN; group++)
        for (const CliVerb *const *verb = verbs; *verb != NULL; verb++)
            if ((*verb)->group == group)
                g_ptr_array_add(shown, (gpointer)*verb);
    return shown;
}

/* The verb's GOptionEntry items, with --json last. */
static GPtrArray *
manual_options(const CliVerb *verb)
{
    static const GOptionEntry json = { "json", .description = "Print JSON" };
    GPtrArray *options = g_ptr_array_new();

    for (const GOptionEntry *entry = verb->options; entry != NULL && entry->long_name; entry++)
        if ((entry->flags & G_OPTION_FLAG_HIDDEN) == 0)
            g_ptr_array_add(options, (gpointer)entry);
    g_ptr_array_add(options, (gpointer)&json);
    return options;
}

static void
manual_fill(GString *form, const char *mark, const char *part)
{
    guint replaced = g_string_replace(form, mark, part, 0);

    g_assert(replaced > 0);
}

/* One line of roff: `macro`, then `text` as text. */
static void
add_line(GString *page, const char *macro, const char *text)
{
    g_string_append_printf(page, "%s\\&", macro);
    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at)) {
        if (*at == '-')
            g_string_append(page, "\\-");
        else if (*at == '\\' || *at == '"' || *at == '\'' || (guchar)*at > 0x7f)
            g_string_append_printf(page, "\\[u%04X]", g_utf8_get_char(at));
        else
            g_string_append_c(page, *at);
    }
    g_string_append_c(page, '\n');
}

static void
add_option(GString *page, const GOptionEntry *option)
{
    g_autoptr(GString) spelling = g_string_new(NULL);

    if (option->short_name != '\0')
        g_string_printf(spelling, "-%c, ", option->short_name);
    g_string_append_printf(spelling, "--%s %s", option->long_name,
                           text_or(option->arg_description, ""));
    add_line(page, ".TP\n.B ", spelling->str);
    add_line(page, "", option->description);
}

static void
add_verb(GString *page, const CliVerb *verb)
{
    g_autofree char *usage = g_strconcat(verb->name, " ", verb->arguments, NULL);
    g_autofree char *example = g_strconcat("Example: nightshift ", verb->example, NULL);
    g_autoptr(GPtrArray) options = manual_options(verb);

    add_line(page, ".TP\n.B ", usage);
    add_line(page, "", verb->summary);
    add_line(page, ".br\n", example);
    g_ptr_array_set_size(options, (gint)options->len - 1); /* --json is described once, above. */
    g_string_append(page, ".RS\n");
    FOR_EACH (GOptionEntry, option, options)
        add_option(page, option);
    g_string_append(page, ".RE\n");
}

char *
manual_page(void)
{
    g_autoptr(GPtrArray) shown = manual_verbs();
    g_autoptr(GString) list = g_string_new(NULL);
    GString *page = g_string_new(page_template);

    FOR_EACH (CliVerb, verb, shown)
        add_verb(list, verb);
    manual_fill(page, "@VERSION@", NIGHTSHIFT_VERSION);
    manual_fill(page, "@VERBS@\n", list->str);
    return g_string_free(page, FALSE);
}

char *
manual_bash(void)
{
    g_autoptr(GPtrArray) shown = manual_verbs();
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) cases = g_string_new(NULL);
    GString *script = g_string_new(bash_template);

    FOR_EACH (CliVerb, verb, shown) {
        g_autoptr(GPtrArray) options = manual_options(verb);

        g_string_append_printf(names, "%s%s", names->len > 0 ? " " : "", verb->name);
        g_string_append_printf(cases, "    %s) choices='", verb->name);
        FOR_EACH (GOptionEntry, option, options)
            g_string_append_printf(cases, " --%s", option->long_name);
        g_string_append(cases, "' ;;\n");
    }
    manual_fill(script, "@VERBS@", names->str);
    manual_fill(script, "    # @OPTIONS@\n", cases->str);
    return g_string_free(script, FALSE);
}

/* `description` goes between the other two, with the characters that would end it escaped. */
static void
add_word(GString *out, const char *before, const char *description, const char *after)
{
    g_autoptr(GString) word = g_string_new(before);

    for (const char *at = description; *at != '\0'; at++)
        g_string_append_printf(word, "%s%c", *at == '[' || *at == ']' ? "\\" : "", *at);
    g_string_append(word, after);

    g_autofree char *quoted = g_shell_quote(word->str);

    g_string_append_printf(out, " %s", quoted);
}

static void
add_zsh_case(GString *cases, const CliVerb *verb)
{
    g_autoptr(GPtrArray) options = manual_options(verb);

    g_string_append_printf(cases, "argument:%s) _arguments", verb->name);
    FOR_EACH (GOptionEntry, option, options) {
        g_autofree char *name = g_strconcat("--", option->long_name, "[", NULL);

        add_word(cases, name, option->description,
                 option->arg_description != NULL ? "]:value:_files" : "]");
    }
    g_string_append(cases, verb->max_arguments > 0 ? " '*:argument:_files' ;;\n" : " ;;\n");
}

char *
manual_zsh(void)
{
    g_autoptr(GPtrArray) shown = manual_verbs();
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) cases = g_string_new(NULL);
    GString *script = g_string_new(zsh_template);

    FOR_EACH (CliVerb, verb, shown) {
        g_autofree char *name = g_strconcat(verb->name, ":", NULL);

        g_string_append(names, "   ");
        add_word(names, name, verb->summary, "");
        g_string_append_c(names, '\n');
        add_zsh_case(cases, verb);
    }
    manual_fill(script, "    # @VERBS@\n", names->str);
    manual_fill(script, "# @OPTIONS@\n", cases->str);
    return g_string_free(script, FALSE);
}
