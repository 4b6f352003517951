/*
 * A receipt names its commit's parents and tree, so a copy of the message on any other commit gives
 * itself away, and it ends with a sum of its lines, so an edit does too. It is not a signature.
 */
#include "receipt/receipt.h"

#include "base/error.h"
#include "base/pb.h"
#include "base/text.h"
#include "task/task.h"

#define PREFIX "Nightshift-"
#define SUM_LENGTH 16
#define MOST_LISTED 200
#define LINE_WIDTH 200
#define CAUTION_WIDTH 600

/* The trailers that appear once, and whose value is text. */
static const struct {
    const char *name;
    glong offset;
    gboolean required;
} fields[] = {
    { "Task", G_STRUCT_OFFSET(Receipt, task), TRUE },
    { "Brief", G_STRUCT_OFFSET(Receipt, brief), TRUE },
    { "List", G_STRUCT_OFFSET(Receipt, list), FALSE },
    { "Onto", G_STRUCT_OFFSET(Receipt, onto), TRUE },
    { "Attempt", G_STRUCT_OFFSET(Receipt, attempt), TRUE },
    { "Tree", G_STRUCT_OFFSET(Receipt, tree), TRUE },
    { "Tested", G_STRUCT_OFFSET(Receipt, tested), TRUE },
    { "Review", G_STRUCT_OFFSET(Receipt, review), FALSE },
    { "Reverts", G_STRUCT_OFFSET(Receipt, reverts), FALSE },
};

/* GitHub's words, and those that GitLab adds. */
static const GRegex *
closing_words(void)
{
    static GRegex *regex;

    if (regex == NULL)
        regex = g_regex_new("\\b((?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|"
                            "implement(?:s|ed|ing)?))[\\s:]*+(?:issues?\\s++)?"
                            "(?:[\\w./-]*#|GH-|https?://\\S+/(?:issues|pull)/)(\\d+)",
                            G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return regex;
}

static const GRegex *
skip_ci_words(void)
{
    static GRegex *regex;

    if (regex == NULL)
        regex = g_regex_new("\\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\\]",
                            G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return regex;
}

static char *
safe_line(const char *text, gsize width)
{
    g_autofree char *line = text_one_line(text, width);
    g_autofree char *open = g_regex_replace(closing_words(), line, -1, 0, "\\1 issue \\2", 0, NULL);

    return g_regex_replace(skip_ci_words(), open, -1, 0, "(\\1)", 0, NULL);
}

char *
receipt_safe_line(const char *text)
{
    return safe_line(text, LINE_WIDTH);
}

gboolean
receipt_is_harmless(const char *message)
{
    g_autofree char *claim = receipt_claim(message);

    return claim == NULL && strstr(message, "\n" RECEIPT_REVERTS) == NULL &&
           !g_regex_match(closing_words(), message, 0, NULL);
}

char *
receipt_brief_digest(const Brief *brief)
{
    g_autofree char *all =
        g_strjoin("\n", brief->title, brief->text, brief->commit, brief->reverts, NULL);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);

    digest[SUM_LENGTH] = '\0';
    return digest;
}

char *
receipt_list_digest(const Brief *brief, const RepoConfig *repo)
{
    gboolean is_item;
    g_autofree char *file = brief_file(brief, &is_item);

    if (!is_item)
        return g_strdup("");

    g_autofree char *root = g_strconcat(text_or(repo->path, "?"), "/", NULL);
    const char *name = g_str_has_prefix(file, root) ? file + strlen(root) : strrchr(file, '/') + 1;
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);

    digest[SUM_LENGTH] = '\0';
    return digest;
}

static char *
sum_of(const GString *trailers)
{
    char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, trailers->str, -1);

    sum[SUM_LENGTH] = '\0';
    return sum;
}

static void
add_trailer(GString *trailers, const char *name, const char *value)
{
    g_string_append_printf(trailers, PREFIX "%s: %s\n", name, value);
}

static void
add_list(GString *trailers, const char *name, char *const *values, gsize count, gsize width)
{
    for (gsize i = 0; i < MIN(count, MOST_LISTED); i++) {
        g_autofree char *line = safe_line(values[i], width);

        add_trailer(trailers, name, line);
    }
    if (count > MOST_LISTED)
        g_string_append_printf(trailers, PREFIX "%s: and %zu more\n", name, count - MOST_LISTED);
}

char *
receipt_message(const Receipt *receipt, const char *title)
{
    g_autoptr(GString) trailers = g_string_new(NULL);
    g_autofree char *subject = receipt_safe_line(text_or(title, receipt->task));

    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree char *value =
            text_one_line(G_STRUCT_MEMBER(const char *, receipt, fields[i].offset), G_MAXINT);

        if (*value != '\0')
            add_trailer(trailers, fields[i].name, value);
    }
    g_string_append_printf(trailers, PREFIX "Batch: %u/%u\n", receipt->place, receipt->batch);
    add_list(trailers, "Check", receipt->checks, receipt->n_checks, LINE_WIDTH);
    add_list(trailers, "Excused", receipt->excused, receipt->n_excused, LINE_WIDTH);
    add_trailer(trailers, "Proof", pb_enum_name(proof__grade, receipt->proof));
    add_list(trailers, "Caution", receipt->cautions, receipt->n_cautions, CAUTION_WIDTH);
    add_list(trailers, "Approved", receipt->approved, receipt->n_approved, CAUTION_WIDTH);

    g_autofree char *sum = sum_of(trailers);

    add_trailer(trailers, "Sum", sum);
    return g_strdup_printf("%s\n\n%s%s", text_or(subject, "Merge a task"),
                           receipt->n_checks == 0 ? "Not tested: no check is configured.\n\n" : "",
                           trailers->str);
}

/* As for git, trailers are in the last paragraph, which is never the subject. */
static GStrv
trailer_lines(const char *message)
{
    g_autofree char *text = g_strchomp(g_strdup(message));
    const char *last = g_strrstr(text, "\n\n");

    return g_strsplit(last != NULL ? last + 2 : "", "\n", -1);
}

/* Cuts one of our trailers in two, and lends its name without the prefix; or NULL. */
static const char *
split_trailer(char *line, const char **out_value)
{
    char *colon = strchr(line, ':');

    if (colon == NULL || g_ascii_strncasecmp(line, PREFIX, strlen(PREFIX)) != 0)
        return NULL;
    *colon = '\0';
    *out_value = g_strstrip(colon + 1);
    return g_strchomp(line) + strlen(PREFIX);
}

static char *
find_trailer(const char *message, const char *wanted)
{
    if (strcasestr(message, PREFIX) == NULL)
        return NULL;

    g_auto(GStrv) lines = trailer_lines(message);

    for (char **line = lines; *line != NULL; line++) {
        const char *value, *name = split_trailer(*line, &value);

        if (name != NULL && g_ascii_strcasecmp(name, wanted) == 0)
            return g_utf8_make_valid(value, -1);
    }
    return NULL;
}

char *
receipt_claim(const char *message)
{
    return find_trailer(message, "Task");
}

char *
receipt_carried(const char *message, const char *task)
{
    return g_strdup_printf(
        "%.*s\n\nMade again on a target that has changed, and not tested there.\n\n" PREFIX
        "Carried: %s\n",
        (int)strcspn(message, "\n"), message, task);
}

char *
receipt_delivery(const char *message)
{
    char *task = receipt_claim(message);

    return task != NULL ? task : find_trailer(message, "Carried");
}

static gboolean
read_batch(Receipt *receipt, const char *value)
{
    g_auto(GStrv) parts = g_strsplit(value, "/", 2);
    guint64 place, batch;

    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXINT, &batch, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, batch, &place, NULL))
        return FALSE;
    receipt->place = place;
    receipt->batch = batch;
    return TRUE;
}

/* A name from a later version is passed over, though it counts in the sum. */
static gboolean
read_trailer(Receipt *receipt, const char *name, const char *value)
{
    if (g_str_equal(name, "Batch"))
        return receipt->batch == 0 && read_batch(receipt, value);
    if (g_str_equal(name, "Check"))
        pb_append(receipt, checks, g_utf8_make_valid(value, -1));
    if (g_str_equal(name, "Excused"))
        pb_append(receipt, excused, g_utf8_make_valid(value, -1));
    if (g_str_equal(name, "Caution"))
        pb_append(receipt, cautions, g_utf8_make_valid(value, -1));
    if (g_str_equal(name, "Approved"))
        pb_append(receipt, approved, g_utf8_make_valid(value, -1));
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        char **field = G_STRUCT_MEMBER_P(receipt, fields[i].offset);

        if (!g_str_equal(name, fields[i].name))
            continue;
        if (**field != '\0')
            return FALSE;
        pb_set(field, value);
    }
    return TRUE;
}

static gboolean
is_whole(const Receipt *receipt, const GString *trailers, const char *stated_sum, GError **error)
{
    g_autofree char *sum = sum_of(trailers);

    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].required && *G_STRUCT_MEMBER(char *, receipt, fields[i].offset) == '\0')
            return fail(error, ERROR_INVALID, "it has no receipt: " PREFIX "%s is missing",
                        fields[i].name);
    if (receipt->batch == 0 || !g_str_equal(sum, stated_sum))
        return fail(error, ERROR_INVALID, "its receipt was edited");
    return TRUE;
}

/* A receipt from an earlier or a later version is still valid, but says less than ours. */
static void
read_grade(Receipt *receipt, const char *message)
{
    g_autofree char *name = find_trailer(message, "Proof");
    const int grade = name != NULL ? pb_enum_value(proof__grade, name) : -1;

    if (grade >= 0)
        receipt->proof = grade;
    else if (name == NULL)
        pb_append(
            receipt, cautions,
            g_strdup("Its receipt is from a version of Nightshift that did not grade changes."));
    else
        pb_append(
            receipt, cautions,
            g_strdup("Its receipt has a grade that this version of Nightshift does not know."));
}

Receipt *
receipt_parse(const char *message, GError **error)
{
    pb_autofree Receipt *receipt = pb_new(receipt);
    g_auto(GStrv) lines = trailer_lines(message);
    g_autoptr(GString) trailers = g_string_new(NULL);
    const char *sum = "";

    for (char **line = lines; *line != NULL; line++) {
        const char *value, *name = split_trailer(*line, &value);

        if (name == NULL)
            continue;
        if (g_str_equal(name, "Sum")) {
            sum = value;
        } else if (read_trailer(receipt, name, value)) {
            add_trailer(trailers, name, value);
        } else {
            fail(error, ERROR_INVALID, "its receipt has a bad or repeated " PREFIX "%s", name);
            return NULL;
        }
    }
    read_grade(receipt, message);
    return is_whole(receipt, trailers, sum, error) ? g_steal_pointer(&receipt) : NULL;
}
