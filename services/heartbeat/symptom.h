/*
 * A rule has no memory: it only says what looks wrong now, and for how long that would be normal.
 * A symptom becomes an alert when it has been there that long with no progress. Pure.
 */
#pragma once

#include "alert.pb-c.h"

#include <glib.h>

/* A `limit_ms` with which the symptom keeps an existing alert open, but never opens one. */
#define SYMPTOM_NEVER G_MAXINT64

typedef struct {
    const char *rule;
    Alert__Kind kind;
    char *subject;
    char *message;
    gint64 limit_ms;
    char *progress; /* its clock starts again whenever this differs */
    /* If set, `effort` must also have grown by more than `most_effort` in that time. */
    guint64 effort, most_effort;
} StallSymptom;

GPtrArray *symptoms_new(void);

/* Adds one, and lends it. */
StallSymptom *symptoms_add(GPtrArray *symptoms, const char *subject, gint64 limit_ms,
                           const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Since when each symptom has been there. */
typedef struct SymptomHistory SymptomHistory;

SymptomHistory *symptom_history_new(void);
void symptom_history_free(SymptomHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymptomHistory, symptom_history_free)

/*
 * Records one pass, and returns the symptoms that call for an alert, borrowed. On the first pass, a
 * symptom whose alert is among the `open` ones is taken to have lasted, so a restart clears
 * nothing.
 */
GPtrArray *symptom_history_observe(SymptomHistory *history, const GPtrArray *symptoms,
                                   const GPtrArray *open, gint64 now);

gboolean symptoms_match_alert(const GPtrArray *symptoms, const Alert *alert);
gboolean symptom_is_open(const StallSymptom *symptom, const GPtrArray *alerts);
