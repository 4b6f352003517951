/* Keeps a brief from landing twice when the store has forgotten that it landed. */
#pragma once

#include "config/config.pb-c.h"

#include <glib.h>

/*
 * Moves out of `briefs` (Brief) each one that `is_known` denies and that git shows as landed or
 * delivered with the same id and text, and removes it from the others' `after` and `follows`.
 * Returns those that it moved. It blocks, and runs git only if some brief is unknown.
 */
typedef gboolean (*LandedIsKnown)(gpointer data, const char *id);
GPtrArray *landed_set_aside(const Config *config, GPtrArray *briefs, LandedIsKnown is_known,
                            gpointer data, GError **error);
