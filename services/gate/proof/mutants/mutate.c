/*
 * The first rule that fits a line decides. Its pattern is matched on masked text, and what it
 * covers is replaced. A mutant should build without a warning, so the rules keep every name in use:
 * they wrap an expression or disable a statement, and delete neither. It should also give a wrong
 * value and not a crash, which even a test that asserts nothing would notice.
 *
 * Many rules need the type of the value that the line returns or assigns. That is the declared type
 * if there is one, and otherwise a guess from the form of the expression.
 */
#include "proof/mutants/mutate.h"

#include "proof/read/line_setting.h"
#include "proof/read/pattern.h"

#include <string.h>

#define MOST_OLD_LINES_COMPARED 20

enum {
    PY = 1 << LANGUAGE_PYTHON,
    JS = 1 << LANGUAGE_JAVASCRIPT,
    GO = 1 << LANGUAGE_GO,
    RS = 1 << LANGUAGE_RUST,
    JAVA = 1 << LANGUAGE_JAVA,
    CC = 1 << LANGUAGE_C,
    TS = 1 << (LANGUAGE_OTHER + 1),
    ANY = PY | JS | TS | GO | RS | JAVA | CC,
};

/* Balanced brackets; and a whole expression, which has no comma outside them. */
#define BRACKETS "([(\\[{](?:[^()\\[\\]{}]++|(?-1))*+[)\\]}])"
#define EXPRESSION                                                                                 \
    "(?=[^\\s{]|\\{.*\\})(?:[^()\\[\\]{};,]|" BRACKETS ")+?(?<![-+*/%&|=?:.,\\\\\\s])"
#define END "(?=;?( \\})?[;,]?\\s*$)"
#define TYPED_END "(?=;( \\})?\\s*$)"

#define IF "^\\s*(?:\\} ?)?(?:else |el)?if ?"
#define CONDITION "(?!.*\\b(?:let|instanceof \\w+ \\w+|constexpr)\\b|.*:=.*:\\s*$)"
#define BARE_CONDITION                                                                             \
    IF CONDITION "(?:.*; )?\\K(?<= )\\S(?:[^()\\[\\]{}]|" BRACKETS ")*?(?=:(\\s|$)| \\{)"
#define BRACKETED_CONDITION IF CONDITION "\\K" BRACKETS

#define CLAUSE(joint) "^ " joint " \\K" EXPRESSION "$|^" EXPRESSION "(?= " joint " $)"

#define CALL "(?:await )?[\\w.:>-]+!?" BRACKETS "(?:[\\w.?>-]++|" BRACKETS ")*+"
#define UPDATE "[*\\w.>\\[\\]-]+ [-+*/|]= (?!1\\b)" EXPRESSION
#define REASSIGNMENT "(?<target>[\\w.]+) = (?=.*\\b\\k<target>\\b)" EXPRESSION

/* One that the code still builds and runs without. */
#define STATEMENT                                                                                  \
    "^\\s*\\K(?!(?:return|if|for|while|switch|catch|super|this|defer|go|panic|todo|"               \
    "unimplemented|unreachable|\\w*free|\\w*[lL]ock)\\b(?!\\.))"                                   \
    "(?:" CALL "|" UPDATE "|" REASSIGNMENT ")"
#define STORE "^\\s*\\K\\*?\\w+(?:\\.|->|\\[)[\\w.>\\[\\]-]+ = " EXPRESSION
#define ASSIGNED_VALUE "^\\s+(?:const|let) \\w+(?:: [^=]+)? = \\K(?!.*=>)" EXPRESSION "(?=;\\s*$)"
#define ALONE "(?=;?\\s*$)"
#define NO_STRINGS "^(?!.*[\"'`])(?!.*\\b(?:fn|impl|dyn|where|for|while)\\b).*?"
#define OPERATOR(symbol) NO_STRINGS "[\\w)\\]] \\K" symbol "(?= (?![A-Z][a-z]\\w*[ ,>])[\\w(])"

#define MIN_OR_MAX(name) "(?:Math\\.|\\)\\.|[(=,] ?|return )\\K" name "(?=\\()"

#define MODIFIERS                                                                                  \
    "^\\s*(?:(?:public|private|protected|static|final|synchronized|default|inline|constexpr|"      \
    "extern|virtual|@\\w+|<.*?>) +)*+"
#define BOOLEAN "^(bool|[bB]oolean|gboolean|_Bool)$"
#define INTEGER "^([iu](8|16|32|64|128|size))$"
#define NUMBER                                                                                     \
    "^(number|Integer|Long|Double|Decimal|time\\.Duration|float\\d*|"                              \
    "(std::)?(g?u?int\\d*(_t)?|g?s?size(_t)?)|((un)?signed ?|long ?|int|double)+)$"
#define TEXT "^(str|[sS]tring)$"

/* What a rule asks of a line's place. */
typedef enum { ANYWHERE, NEW_BRANCH, WHOLE_STATEMENT, AWAY_FROM_TEXT, DECISION } RulePlace;

typedef struct {
    guint languages;
    const char *pattern;
    /*
     * @ stands for what was matched, and % for the same in brackets if it needs them. # stands for
     * that number plus one, and $ for the type.
     */
    const char *replacement;
    MutantWorth worth;
    RulePlace place;
} MutationRule;

/* Where a line has a value that it returns, or else one that it assigns. */
static const MutationRule values[] = {
    { PY, "\\breturn \\K" EXPRESSION ALONE, .worth = WORTH_RESULT },
    { JS | TS, "(?:\\breturn |^(?:export )?const \\w+ = [^{]*?=> (?!\\{))\\K" EXPRESSION END,
      .worth = WORTH_RESULT },
    { GO, "\\breturn \\K(?!func\\b)" EXPRESSION "(?=(, (nil|true))?( \\})?\\s*$)",
      .worth = WORTH_RESULT },
    { JAVA | CC, "\\breturn \\K(?!\\{)" EXPRESSION TYPED_END, .worth = WORTH_RESULT },
    { RS, "\\breturn \\K" EXPRESSION END, .worth = WORTH_RESULT },
    { RS, "\\bfn [^{]*\\{ \\K" EXPRESSION "(?= \\}\\s*$)", .worth = WORTH_RESULT },
    { RS, "^\\s*+(?:.* => )?+\\K(?![.|&]|\\w+!\\((?<!format!\\())" EXPRESSION "(?=,?\\s*$)",
      .worth = WORTH_RESULT, .place = WHOLE_STATEMENT },
    { ANY, "^(?!\\s*(?:if|for|while)\\b)[^=(]*[\\w\\]] :?= \\K(?!\\{|\\d+;?\\s*$)" EXPRESSION ALONE,
      .worth = WORTH_STEP },
};

/* The declared type: of a function's result in its signature, and of a variable in its line. */
static const MutationRule result_types[] = {
    { PY, "\\bdef .*-> *\\K[^:]+(?=:)" },
    { TS, "\\): (?:Promise<(?=\\w+> ))?\\K[^={]+?(?=>? (\\{|=>))" },
    { GO, ".*\\bfunc ?(?:" BRACKETS " \\w+|\\w+)?(?:\\[.*?\\])?" BRACKETS
          " (?:\\((?:\\w+ )?)?\\K(?:[^\\s,(){]|\\{\\})+(?:, )?" },
    { RS, "\\bfn .*\\) -> \\K(?!.*\\bimpl\\b).+?(?= *(\\{|where))" },
    { JAVA | CC, MODIFIERS "(?:[A-Z_]+\\((?=[\\w *]+\\) \\w+\\())?\\K(?!new |return )"
                           "[\\w:][\\w:<>,?\\[\\] *&]*?(?=\\)? *(?<=[ *&])[\\w:]+\\()" },
};
static const MutationRule variable_types[] = {
    { PY | TS | RS, "^[^=]*\\w: \\K[^=]+(?= = )" },
    { JAVA | CC, MODIFIERS "(?:const )?\\K(?!var |auto )[\\w: ]+(?= \\w+ = )" },
};

/* Here the pattern is matched on the value, and the replacement is its type. */
static const MutationRule guesses[] = {
    { PY | JS | TS, "^(?:[^(\\[{]|" BRACKETS ")*?( if | \\? |lambda|=>)", "" },
    { ANY,
      "^(not |!|(any|all|isinstance|bool)" BRACKETS "$)|^(?:[^(\\[{?]|" BRACKETS
      ")*? ([=!]==?|[<>]=?|is|in) [^?]*$|"
      "\\.((?i:(starts|ends)_?with)|includes|some|every|test|has|is[A-Z_]?\\w+)" BRACKETS "$",
      "bool" },
    { PY | JS | TS,
      "^(sum|len|abs|round|int|float|Number|parse(Int|Float)|[mM]ath\\.\\w+)" BRACKETS
      "$|\\.(length|size)$",
      "number" },
    { GO, "^(len|u?int\\d*|float64|math\\.(?!Is)\\w+)" BRACKETS "$", "number" },
    { RS, "(\\.(len|count)\\(\\)| as usize)$", "usize" },
    { RS, "^(format!|String::from)" BRACKETS "$|\\.to_(string|(low|upp)ercase)\\(\\)$", "String" },
    { PY | JS | TS,
      "^(f?[\"'`]\\x01*[\"'`]|(str|repr|String|JSON\\.stringify|json\\.dumps|re\\.sub)" BRACKETS
      ")$|"
      "\\.([lr]?strip|trim\\w*|lower|upper|title|capitalize|to\\w+Case|join|format|replace(All)?|"
      "pad\\w+|toFixed|toString)" BRACKETS "$",
      "string" },
    { GO, "^(fmt\\.Sprint\\w*|strconv\\.Itoa|strings\\.(To|Trim|Join|Repe|Repl)\\w*)" BRACKETS "$",
      "string" },
    { PY | JS | TS,
      "^(?=\\[)" BRACKETS "$|(^(sorted|list)|\\.(split|filter|map|sort))" BRACKETS "$", "list" },
};

/* Here the pattern is matched on the type, and the value is replaced. */
static const MutationRule wrong_values[] = {
    { PY, BOOLEAN, "not %" },
    { RS, "^bool$", "{ let right: bool = @; !right }" },
    { ANY, BOOLEAN, "!%" },
    { RS, INTEGER, "$::wrapping_add(@, 1)" },
    { RS, "^f(32|64)$", "{ let right: $ = @; right + 1.0 }" },
    { RS, "^String$", "{ let right: $ = @; right + \"X\" }" },
    { RS, "^(&('\\w+ )?(str$|\\[)|(Vec|Option|(Hash|BTree)(Map|Set))<)",
      "{ let _: $ = @; Default::default() }" },
    { ANY & ~RS, NUMBER, "% + 1" },
    { ANY & ~(RS | CC), TEXT, "% + \"X\"" },
    { CC, "^(std::)?string$", "$(@) + \"X\"" },
    { PY, "^(list|List)\\b", "%[:-1]" },
    { JS | TS, "^list$|^\\w+\\[\\]$", "%.slice(1)" },
    { GO, "^\\[\\]", "%[:0]" },
    { JAVA, "^List<", "new java.util.ArrayList<>(false ? % : java.util.List.of())" },
};

/* The same, for a result that no other rule fits. A caller may crash on these. */
static const MutationRule empty_values[] = {
    { PY, "^", "None" },
    { JS, "^", "% + 1" },
    { TS, "^", "(% as any) + 1" },
    { GO, "^[^,]+$", "func($) (zero $) { return }(@)" },
    { JAVA, "^[A-Z]|\\]$", "false ? % : null" },
    { CC, "^const char ?\\*$", "0 ? % : \"X\"" },
    { CC, "\\*$", "0 ? % : 0" },
    { CC, "^std::.*>$", "((void)(@), ${})" },
};

/* Here the pattern is matched on what a condition has gained, and the clause is given no say. */
static const MutationRule gained_clauses[] = {
    { PY, CLAUSE("or"), "(% and False)" },         { PY, CLAUSE("and"), "(% or True)" },
    { CC, CLAUSE("\\|\\|"), "(% && 0)" },          { CC, CLAUSE("&&"), "(% || 1)" },
    { TS, CLAUSE("\\|\\|"), "(% && Boolean(0))" }, { TS, CLAUSE("&&"), "(% || Boolean(1))" },
    { ANY, CLAUSE("\\|\\|"), "(% && false)" },     { ANY, CLAUSE("&&"), "(% || true)" },
};

static const MutationRule conditions[] = {
    /* Only tests of a new branch notice that it is never taken. */
    { PY, BARE_CONDITION, "% and False", WORTH_CONDITION, NEW_BRANCH },
    { GO | RS, BARE_CONDITION, "% && false", WORTH_CONDITION, NEW_BRANCH },
    { JS | JAVA, BRACKETED_CONDITION, "(@ && false)", WORTH_CONDITION, NEW_BRANCH },
    { CC, BRACKETED_CONDITION, "(@ && 0)", WORTH_CONDITION, NEW_BRANCH },
    { PY, BARE_CONDITION, "not %", WORTH_CONDITION },
    { GO | RS, BARE_CONDITION, "!%", WORTH_CONDITION },
    { JS | JAVA | CC, BRACKETED_CONDITION, "(!@)", WORTH_CONDITION },
    /* TypeScript narrows types by conditions, so changing one that does may not build. */
    { TS, IF "(?=.* [<>]=? |.* === -?\\d)(?!.*(?:\\|\\||&&))\\K" BRACKETS, "(@ && Boolean(0))",
      WORTH_CONDITION, NEW_BRANCH },
    { TS,
      IF "(?!.*(?:\\|\\||&&|typeof|instanceof|null|undefined|isArray| in |[\"']))(?=.*(?: [<>=!]=* "
         "|\\w\\(.*\\)\\)))\\K" BRACKETS,
      "(!@)", WORTH_CONDITION },
    { TS, BRACKETED_CONDITION, "(!@)", WORTH_LITTLE },
    { GO, "^\\s*case \\K" EXPRESSION "(?=:\\s*$)", "% && false", WORTH_CONDITION, DECISION },
    { JS | TS | JAVA | CC, "(?: = |\\breturn )\\K(?!.*(?:=>| instanceof ))" EXPRESSION "(?=\\s*$)",
      "!%", WORTH_CONDITION, DECISION },
    /* A counting loop that starts one late still ends. */
    { ANY, "^\\s*for \\(?[\\w ]+ :?= \\K0(?=;)", "1", WORTH_LITTLE },
};

static const MutationRule steps[] = {
    { PY, "\\bTrue\\b", "False", WORTH_STEP },
    { PY, "\\bFalse\\b", "True", WORTH_STEP },
    { ANY & ~PY, "\\btrue\\b", "false", WORTH_STEP },
    { ANY & ~PY, "\\bfalse\\b", "true", WORTH_STEP },
    { ANY, " \\K==(?==? )", "!=", WORTH_STEP },
    { ANY, " \\K!=(?==? )", "==", WORTH_STEP },
    /* Python adds strings and lists too, and can double them but not subtract them. */
    { PY, OPERATOR("\\+"), "+ 2 *", WORTH_STEP },
    { ANY & ~PY, OPERATOR("\\+"), "-", WORTH_STEP, AWAY_FROM_TEXT },
    { ANY, OPERATOR("-"), "+", WORTH_STEP },
    { PY, OPERATOR("\\*"), "* 2 *", WORTH_STEP },
    { ANY & ~PY,
      "^(?=.*(?:=|return)).*"
      "(?<!char|int|void|const)(?<=[\\w)\\]]) \\K\\*(?= [\\w(][^=]*$)",
      "+", WORTH_STEP },
    { ANY, OPERATOR("//?"), "*", WORTH_STEP },
    { ANY, OPERATOR("<=?"), ">", WORTH_STEP },
    { ANY, OPERATOR(">=?"), "<", WORTH_STEP },
    { PY | JS | TS | JAVA | RS, MIN_OR_MAX("min"), "max", WORTH_STEP },
    { PY | JS | TS | JAVA | RS, MIN_OR_MAX("max"), "min", WORTH_STEP },
    { RS | JAVA, "^\\s*\\K(?=\\.(sum|count|collect|product)\\b)\\.", ".skip(1).", WORTH_STEP },
    { PY, STATEMENT ALONE, "pass", WORTH_STEP, WHOLE_STATEMENT },
    { JS | TS, STATEMENT ALONE, "if (Boolean(0)) @", WORTH_STEP, WHOLE_STATEMENT },
    { JAVA, STATEMENT "(?=;\\s*$)", "if (false) @", WORTH_STEP, WHOLE_STATEMENT },
    { CC, STATEMENT "(?=;\\s*$)", "while (0) @", WORTH_STEP, WHOLE_STATEMENT },
    { GO, STATEMENT ALONE, "if false { @ }", WORTH_STEP, WHOLE_STATEMENT },
    { RS, STATEMENT ";(?=\\s*$)", "if false { @ }", WORTH_STEP, WHOLE_STATEMENT },
    /* Not an index, a size or the bound of a comparison. */
    { ANY,
      "(?:(?<![<>])[=:,(*/%+-] ?|return |#define \\w+ "
      "+)\\K(?!255|127|0\\d)\\d{1,4}(?=(\\.\\d+)?(?![\\w.\\]]))",
      "#", WORTH_STEP },
};

static const MutationRule last_resorts[] = {
    { ANY, "^(?!\\s*(?:case|extern)\\b|.*`)[^\"']*\"(?!\"\")\\x01*\\K\\x01(?=\"(?!:))", "@X" },
    { PY | JS | TS, "^(?!\\s*case\\b)[^\"'`]*['`]\\x01*\\K\\x01(?=['`](?!:))", "@X" },
    { ANY, "[<>]=? \\K(?!255|127|0\\d)\\d{1,4}\\b", "#" },
    { PY, "^\\s*\\Kraise " EXPRESSION ALONE, "pass", .place = WHOLE_STATEMENT },
    { PY, "^\\s*return\\K (?=.*[(\\[{]\\s*$)", " None and " },
    { PY, "^\\s*return \\K[^,]+,.*[\\w)\\]]" ALONE, "%[::-1]", .place = WHOLE_STATEMENT },
    { PY, "^\\s*[\\w.\\[\\]]+ = \\K(?!None)" EXPRESSION ALONE, "None", .place = WHOLE_STATEMENT },
    { JS, ASSIGNED_VALUE, "% + 1" },
    { TS, ASSIGNED_VALUE, "(% as any) + 1" },
    { JS | TS, STORE ALONE, "if (Boolean(0)) @", .place = WHOLE_STATEMENT },
    { CC, STORE "(?=;\\s*$)", "while (0) @", .place = WHOLE_STATEMENT },
    { GO, STORE ALONE, "if false { @ }", .place = WHOLE_STATEMENT },
    { RS, STORE ";(?=\\s*$)", "if false { @ }", .place = WHOLE_STATEMENT },
    /* No wrong value suits every type, so this shows only whether any test runs the line. */
    { RS, "^\\s+\\Klet\\b", "assert!(false); @" },
};

typedef struct {
    guint language;
    const char *text, *masked;
    gboolean next_is_new; /* the change adds the line below too, so a branch here is a new one */
    LineSetting setting;
    int start, end; /* what is to be replaced */
    char *type;     /* of the line's value */
    MutantWorth worth;
} MutationSite;

static gboolean
suits(const MutationRule *rule, const MutationSite *site)
{
    const LineSetting *setting = &site->setting;

    if (rule->place == WHOLE_STATEMENT &&
        !(*setting->signature != '\0' && setting->ends &&
          (setting->starts || strstr(site->masked, " => ") != NULL)))
        return FALSE;
    if (rule->place == AWAY_FROM_TEXT && pattern_is_in("(?i)\\bstr(ing)?\\b", setting->signature) &&
        !pattern_is_in("\\+ \\d", site->masked))
        return FALSE;
    return (rule->languages & site->language) != 0 &&
           (rule->place != NEW_BRANCH || site->next_is_new) &&
           (rule->place != DECISION || setting->decides);
}

/* The first of the rules that matches `text`, or NULL. `start` and `end` may be NULL. */
#define FIND(rules, ...) find_rule(rules, G_N_ELEMENTS(rules), __VA_ARGS__)
static const MutationRule *
find_rule(const MutationRule *rules, gsize count, const MutationSite *site, const char *text,
          int *start, int *end)
{
    for (const MutationRule *rule = rules; rule < rules + count; rule++) {
        g_autoptr(GMatchInfo) match =
            suits(rule, site) ? pattern_search(rule->pattern, text) : NULL;

        if (match != NULL && g_match_info_matches(match) &&
            g_match_info_fetch_pos(match, 0, start, end))
            return rule;
    }
    return NULL;
}

static char *
replace(const MutationSite *site, const char *replacement)
{
    g_autofree char *original = g_strndup(site->text + site->start, site->end - site->start);
    g_autofree char *masked = g_strndup(site->masked + site->start, site->end - site->start);
    const gboolean is_operand =
        pattern_is_in("^(?!\\{)(?:[\\w.\\x01\"'`]|" BRACKETS ")++$", masked);
    GString *line = g_string_new_len(site->text, site->start);

    for (const char *at = replacement; *at != '\0'; at++) {
        if (*at == '@' || *at == '%')
            g_string_append_printf(line, *at == '@' || is_operand ? "%s" : "(%s)", original);
        else if (*at == '#')
            g_string_append_printf(line, "%ld", strtol(original, NULL, 10) + 1);
        else if (*at == '$')
            g_string_append(line, site->type);
        else
            g_string_append_c(line, *at);
    }
    return g_string_free(g_string_append(line, site->text + site->end), FALSE);
}

static char *
type_of(const MutationSite *site, const char *value)
{
    const gboolean is_result = site->worth == WORTH_RESULT;
    const char *declaration = is_result && !pattern_is_in("^(export )?const ", site->masked)
                                  ? site->setting.signature
                                  : site->masked;
    int start, end;

    if (is_result ? FIND(result_types, site, declaration, &start, &end)
                  : FIND(variable_types, site, declaration, &start, &end)) {
        char *type = g_strstrip(g_strndup(declaration + start, end - start));

        /* Go's first result of several, if the line spells them out. */
        if (g_str_has_suffix(type, ",") && site->masked[site->end] == ',')
            type[strlen(type) - 1] = '\0';
        return type;
    }

    const MutationRule *guess = FIND(guesses, site, value, NULL, NULL);

    return g_strdup(guess != NULL ? guess->replacement : "");
}

/* In Rust, Ok(x) and Some(x) are made wrong by way of x. */
static void
unwrap_value(MutationSite *site, const char *value)
{
    char *inner = pattern_extract("^(?:\\w+::)?(?:Result|Option)<\\K\\w+(?=[,>])", site->type);

    if (inner != NULL && pattern_is_in("^(Ok|Some)" BRACKETS "$", value)) {
        site->start += (int)strcspn(value, "(") + 1;
        site->end--;
        g_free(site->type);
        site->type = g_steal_pointer(&inner);
    }
    g_free(inner);
}

/* Sets the site to the value that its line returns or assigns, if there is one worth changing. */
static gboolean
find_value(MutationSite *site)
{
    const MutationRule *rule = FIND(values, site, site->masked, &site->start, &site->end);

    /* Rust returns the last expression of a function without saying so. */
    if (rule == NULL || !site->setting.ends ||
        (rule->place == WHOLE_STATEMENT && !site->setting.is_last))
        return FALSE;

    g_autofree char *value = g_strndup(site->masked + site->start, site->end - site->start);

    site->worth = rule->worth;
    g_free(site->type);
    site->type = type_of(site, value);
    /* A fixed string is mostly a label, which tests of the logic beside it need not look at. */
    if (pattern_is_in("^([\"'])\\x01*\\1$", value))
        site->worth = WORTH_STEP;
    if (site->language == RS)
        unwrap_value(site, value);
    return !pattern_is_in("^(None|null|nil|NULL|nullptr|undefined|err|\\[\\]|(Vec::new|vec!)..|(?i:"
                          "true|false))$",
                          value);
}

static char *
mutate_value(MutationSite *site, const MutationRule *rules, gsize count)
{
    const MutationRule *rule =
        find_value(site) ? find_rule(rules, count, site, site->type, NULL, NULL) : NULL;

    if (rule == NULL || (rules == empty_values && site->worth != WORTH_RESULT))
        return NULL;
    if (rules == empty_values)
        site->worth = WORTH_STEP;
    /* In C, 1 often stands for true, and so would 2. */
    return replace(site, site->language == CC && g_str_has_prefix(site->masked + site->start, "1;")
                             ? "0"
                             : rule->replacement);
}

static char *
mutate_text(MutationSite *site, const MutationRule *rules, gsize count)
{
    const MutationRule *rule =
        find_rule(rules, count, site, site->masked, &site->start, &site->end);

    if (rule == NULL)
        return NULL;
    site->worth = rule->worth;
    return replace(site, rule->replacement);
}

static gboolean
splits_word(const char *text, gsize at)
{
    return at > 0 && g_ascii_isalnum(text[at - 1]) && g_ascii_isalnum(text[at]);
}

/* Where the line is `old` with one more clause, the mutant takes away just that clause's effect. */
static char *
mutate_gained_clause(MutationSite *site, const char *old)
{
    g_autofree char *before = g_strchomp(g_strdup(old));
    g_autofree char *after = g_strchomp(g_strdup(site->masked));
    const gssize gain = (gssize)strlen(after) - (gssize)strlen(before);

    for (int at = 0; gain > 0 && at <= (int)strlen(before) && strncmp(before, after, at) == 0;
         at++) {
        if (!g_str_equal(before + at, after + at + gain) || splits_word(after, at) ||
            splits_word(after, at + gain))
            continue;

        g_autofree char *gained = g_strndup(after + at, gain);
        const MutationRule *rule = FIND(gained_clauses, site, gained, &site->start, &site->end);

        if (rule != NULL) {
            site->start += at;
            site->end += at;
            site->worth = WORTH_CONDITION;
            return replace(site, rule->replacement);
        }
    }
    return NULL;
}

/*
 * Old tests notice when a whole condition is turned round, which says nothing about its new part.
 */
static char *
mutate_edited_condition(MutationSite *site, const FileDiff *file, const Hunk *hunk)
{
    const guint end = MIN(hunk->before_end, hunk->before_start + MOST_OLD_LINES_COMPARED);
    char *mutated = NULL;

    if (pattern_is_in(IF CONDITION "[ (]", site->masked))
        for (guint line = hunk->before_start; mutated == NULL && line < end; line++)
            mutated = mutate_gained_clause(site, file->before.masked[line]);
    return mutated;
}

static char *
mutate_site(MutationSite *site)
{
    static const struct {
        char *(*mutate)(MutationSite *site, const MutationRule *rules, gsize count);
        const MutationRule *rules;
        gsize count;
    } stages[] = {
        { mutate_value, wrong_values, G_N_ELEMENTS(wrong_values) },
        { mutate_text, steps, G_N_ELEMENTS(steps) },
        { mutate_value, empty_values, G_N_ELEMENTS(empty_values) },
        { mutate_text, last_resorts, G_N_ELEMENTS(last_resorts) },
    };
    char *mutated = mutate_text(site, conditions, G_N_ELEMENTS(conditions));

    /* Any other change to a condition could break the build, or keep a loop from ending. */
    if (mutated != NULL || pattern_is_in(IF "[ (](?!.*\\breturn )|^\\s*(\\} )?(while\\b|for "
                                            "?\\(.*;|for [^:]*\\{|for .*;|case .*:\\s*$)",
                                         site->masked))
        return mutated;
    for (gsize i = 0; mutated == NULL && i < G_N_ELEMENTS(stages); i++)
        mutated = stages[i].mutate(site, stages[i].rules, stages[i].count);
    return mutated;
}

/* Honest tests seldom pin down tuning, printing or how an error is passed on. */
static gboolean
is_incidental(const MutationSite *site)
{
    /* Switching a new branch off leaves the loop much as it was, so it is likely to end. */
    const gboolean may_hang = site->setting.in_while && strstr(site->masked, "return") == NULL &&
                              !(site->worth == WORTH_CONDITION && site->next_is_new);

    return site->setting.in_handler || may_hang ||
           pattern_is_in("(?i:timeout|sleep|capacity|reserve|alloc|close|flush|print)|"
                         "\\b(err|Err|raise|throw|panic)\\b|errors\\.New|Errorf",
                         site->masked);
}

char *
mutate_line(const FileDiff *file, const Hunk *hunk, guint line, MutantWorth *worth)
{
    g_auto(LineSetting) setting = line_setting(&file->after, line);
    MutationSite site = {
        .language = pattern_is_in("\\.[cm]?tsx?$", file->path) ? TS : 1U << file->language,
        .text = file->after.lines[line],
        .masked = file->after.masked[line],
        .next_is_new = line + 1 < hunk->after_end,
        .setting = setting,
    };
    char *mutated = setting.is_inert ? NULL : mutate_edited_condition(&site, file, hunk);

    if (mutated == NULL && !setting.is_inert)
        mutated = mutate_site(&site);
    *worth = is_incidental(&site) ? WORTH_LITTLE : site.worth;
    g_free(site.type);
    return mutated;
}
