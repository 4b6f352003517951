/* The JSON object with which an agent answers. Pure. */
#pragma once

#include "base/json.h"
#include "lane.pb-c.h"

#define ANSWER_MOST_BYTES (1 << 20)

/* From a result file. NULL, with ERROR_INVALID, unless it holds one object. */
json_t *answer_parse(const char *data, gsize size, GError **error);

/*
 * For a result that is not valid JSON but contains a question: its whole text as the question.
 * Otherwise NULL.
 */
json_t *answer_salvage(const char *text);

/*
 * The last object in a model's words, or NULL. `out_prose`, which may be NULL, gets the words
 * without an object that ends them.
 */
json_t *answer_find(const char *words, char **out_prose);

/* Makes that object the answer of a call that finished. */
void answer_take_from_words(Call *call);

/*
 * The text under `key`, printable and trimmed; a list of texts gives a Markdown list. Never NULL.
 */
char *answer_text(const json_t *answer, const char *key);

/* Anything but a plain verdict is REVIEW__VERDICT__NONE. `answer` may be NULL. */
Review *answer_review(const json_t *answer);
