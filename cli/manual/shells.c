#include "manual/manual.h"

#include "base/list.h"

static const char bash_template[] = {
#include "manual/nightshift.bash.inc"
};

static const char zsh_template[] = {
#include "manual/nightshift.zsh.inc"
};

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
