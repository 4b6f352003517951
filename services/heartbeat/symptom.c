#include "symptom.h"

#include "base/list.h"

typedef struct {
    gint64 since;
    guint64 first_effort;
    gboolean has_lasted; /* stays set, even if the limit is raised later */
} SymptomAge;

struct SymptomHistory {
    GHashTable *all; /* rule, subject and progress → Course; NULL before the first pass */
};

static void
symptom_free(gpointer data)
{
    StallSymptom *symptom = data;

    g_free(symptom->subject);
    g_free(symptom->message);
    g_free(symptom->progress);
    g_free(symptom);
}

GPtrArray *
symptoms_new(void)
{
    return g_ptr_array_new_with_free_func(symptom_free);
}

StallSymptom *
symptoms_add(GPtrArray *symptoms, const char *subject, gint64 limit_ms, const char *format, ...)
{
    StallSymptom *symptom = g_new(StallSymptom, 1);
    va_list arguments;

    *symptom = (StallSymptom){ .subject = g_strdup(subject), .limit_ms = limit_ms };
    va_start(arguments, format);
    symptom->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(symptoms, symptom);
    return symptom;
}

static gboolean
symptom_matches(const StallSymptom *symptom, const Alert *alert)
{
    return g_str_equal(symptom->rule, alert->rule) && g_str_equal(symptom->subject, alert->subject);
}

gboolean
symptoms_match_alert(const GPtrArray *symptoms, const Alert *alert)
{
    FOR_EACH (StallSymptom, symptom, symptoms)
        if (symptom_matches(symptom, alert))
            return TRUE;
    return FALSE;
}

gboolean
symptom_is_open(const StallSymptom *symptom, const GPtrArray *alerts)
{
    FOR_EACH (Alert, alert, alerts)
        if (symptom_matches(symptom, alert))
            return TRUE;
    return FALSE;
}

SymptomHistory *
symptom_history_new(void)
{
    return g_new0(SymptomHistory, 1);
}

void
symptom_history_free(SymptomHistory *history)
{
    g_clear_pointer(&history->all, g_hash_table_unref);
    g_free(history);
}

static gboolean
is_past_limit(const StallSymptom *symptom, const SymptomAge *age, gint64 now)
{
    return now - age->since >= symptom->limit_ms &&
           (symptom->most_effort == 0 ||
            symptom->effort > age->first_effort + symptom->most_effort);
}

GPtrArray *
symptom_history_observe(SymptomHistory *history, const GPtrArray *symptoms, const GPtrArray *open,
                        gint64 now)
{
    g_autoptr(GHashTable) before = history->all;
    GPtrArray *lasting = g_ptr_array_new();

    history->all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    FOR_EACH (StallSymptom, symptom, symptoms) {
        char *key = g_strjoin("\n", symptom->rule, symptom->subject, symptom->progress, NULL);
        const SymptomAge *known = before != NULL ? g_hash_table_lookup(before, key) : NULL;
        SymptomAge age = known != NULL ? *known : (SymptomAge){ now, symptom->effort };

        if (symptom->limit_ms == SYMPTOM_NEVER || before == NULL)
            age.has_lasted = symptom_is_open(symptom, open);
        age.has_lasted |= is_past_limit(symptom, &age, now);
        if (age.has_lasted)
            g_ptr_array_add(lasting, symptom);
        g_hash_table_insert(history->all, key, g_memdup2(&age, sizeof age));
    }
    return lasting;
}
