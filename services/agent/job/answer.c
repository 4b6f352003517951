#include "job/answer.h"

#include "base/error.h"
#include "base/pb.h"
#include "base/text.h"
#include "fields.h"

#include <string.h>

#define MOST_FALSE_STARTS 1000
#define MOST_FINDINGS 50
#define LONGEST_REMARK 2000
#define LONGEST_PATH 300

json_t *
answer_parse(const char *data, gsize size, GError **error)
{
    /*
     * A script's notes may hold any bytes, and that must not cost it its verdict or its question.
     */
    g_autofree char *valid = g_utf8_make_valid(data, (gssize)size);
    json_error_t why;
    g_autoptr(json_t) value = json_loads(valid + text_mark_length(valid), JSON_ALLOW_NUL, &why);

    if (json_is_object(value))
        return g_steal_pointer(&value);
    fail(error, ERROR_INVALID, "its result is not one JSON object%s%s", value == NULL ? ": " : "",
         value == NULL ? why.text : "");
    return NULL;
}

json_t *
answer_salvage(const char *text)
{
    return g_regex_match_simple("\"question\"\\s*:\\s*\"[^\"]", text, G_REGEX_RAW, 0)
               ? json_pack("{s:o}", "question", json_text(text))
               : NULL;
}

static char *
prose_of(const char *words, const char *start, const char *end)
{
    if (start == NULL || end[strspn(end, " \t\r\n`")] != '\0')
        return g_strstrip(text_printable(words));

    g_autofree char *before = g_strchomp(g_strndup(words, start - words));
    char *fence = g_strrstr(before, "```");

    if (fence != NULL && (g_str_equal(fence, "```") || g_str_equal(fence, "```json")))
        *fence = '\0';
    return g_strstrip(text_printable(before));
}

static gboolean
begins_an_object(const char *brace)
{
    return brace[1 + strspn(brace + 1, " \t\r\n")] == '"';
}

json_t *
answer_find(const char *words, char **out_prose)
{
    const char *start = NULL, *end = NULL, *limit = words + strlen(words);
    json_t *last = NULL;
    guint false_starts = 0;

    for (const char *at = words; (at = strchr(at, '{')) != NULL;) {
        json_error_t stop;

        /* After malformed JSON, an object that starts in mid-line may be nested inside it. */
        if (!begins_an_object(at) || (false_starts > 0 && at[-1] != '\n')) {
            at++;
            continue;
        }
        /* Malformed JSON discards earlier objects, which may be examples rather than the answer. */
        json_decref(last);
        last = json_loadb(at, limit - at, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &stop);
        start = last != NULL ? at : NULL;
        end = at += last != NULL ? stop.position : MAX(stop.position - 1, 1);
        if (last == NULL && ++false_starts == MOST_FALSE_STARTS)
            break;
    }
    if (out_prose != NULL)
        *out_prose = prose_of(words, start, end);
    return last;
}

void
answer_take_from_words(Call *call)
{
    g_autoptr(json_t) answer =
        call->end == CALL__END__FINISHED ? answer_find(call->words, NULL) : NULL;
    g_autofree char *line = answer != NULL ? json_line(answer) : NULL;

    pb_set(&call->answer, line);
}

char *
answer_text(const json_t *answer, const char *key)
{
    const json_t *value = json_object_get(answer, key);
    g_autofree char *whole = g_utf8_make_valid(
        json_is_string(value) ? json_string_value(value) : "", (gssize)json_string_length(value));
    g_autoptr(GString) text = g_string_new(whole);

    for (gsize i = 0; i < json_array_size(value); i++)
        if (json_is_string(json_array_get(value, i)))
            g_string_append_printf(text, "- %s\n", json_string_value(json_array_get(value, i)));
    return g_strstrip(text_printable(text->str));
}

static void
set_line(char **to, const char *text, gsize most)
{
    g_autofree char *line = text_one_line(text, most);

    pb_set(to, line);
}

static Review__Finding *
read_finding(const json_t *value)
{
    Review__Finding *finding = pb_new(review__finding);
    const guint64 line = field_count(value, "line");

    set_line(&finding->file, field_text(value, "file"), LONGEST_PATH);
    set_line(&finding->text, text_or(json_string_value(value), field_text(value, "text")),
             LONGEST_REMARK);
    finding->line = (guint32)MIN(line, G_MAXUINT32);
    return finding;
}

Review *
answer_review(const json_t *answer)
{
    const json_t *findings = json_object_get(answer, "findings");
    g_autofree char *word = answer_text(answer, "verdict");
    g_autofree char *reason = answer_text(answer, "reason");
    g_autofree char *by_hand = answer_text(answer, "try_by_hand");
    const int verdict = pb_enum_value(review__verdict, word);
    Review *review = pb_new(review);

    review->verdict = verdict < 0 ? REVIEW__VERDICT__NONE : (Review__Verdict)verdict;
    review->test_only = json_is_true(json_object_get(answer, "test_only"));
    set_line(&review->reason, reason, LONGEST_REMARK);
    set_line(&review->try_by_hand, by_hand, LONGEST_REMARK);
    for (gsize i = 0; i < MIN(json_array_size(findings), MOST_FINDINGS); i++)
        pb_append(review, findings, read_finding(json_array_get(findings, i)));
    return review;
}
