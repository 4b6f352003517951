#include "proof/notes.h"

#include "base/pb.h"
#include "base/text.h"

#define CAUTION_WIDTH 500
#define SUBJECTS_SHOWN 3
#define SUBJECT_WIDTH 120

/* A change can break thousands of tests, and the task's record is written at every step. */
#define MOST_WITH_EVIDENCE 10

void
proof_caution(Proof *proof, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *words = g_strdup_vprintf(format, arguments);
    g_autofree char *line = text_one_line(words, CAUTION_WIDTH);

    va_end(arguments);
    if (!text_among(line, proof->cautions, proof->n_cautions))
        pb_append(proof, cautions, g_steal_pointer(&line));
}

void
proof_caution_about(Proof *proof, const char *lead, const GPtrArray *subjects)
{
    g_autofree char *some = text_join_some(subjects, SUBJECTS_SHOWN, SUBJECT_WIDTH);

    if (subjects->len > 0)
        proof_caution(proof, "%s: %s.", lead, some);
}

gboolean
proof_objects_to(const Proof *proof, Objection__Kind kind, const char *subject)
{
    g_autofree char *valid = g_utf8_make_valid(subject, -1);

    for (gsize i = 0; i < proof->n_objections; i++)
        if (proof->objections[i]->kind == kind && g_str_equal(proof->objections[i]->subject, valid))
            return TRUE;
    return FALSE;
}

void
proof_object(Proof *proof, Objection__Kind kind, const char *subject, const char *evidence)
{
    guint alike = 0;

    if (proof_objects_to(proof, kind, subject))
        return;
    for (gsize i = 0; i < proof->n_objections; i++)
        alike += proof->objections[i]->kind == kind;

    Objection *objection = pb_new(objection);
    g_autofree char *printable =
        text_printable(alike < MOST_WITH_EVIDENCE ? text_or(evidence, "") : "");

    objection->kind = kind;
    pb_set(&objection->subject, subject);
    pb_set(&objection->evidence, printable);
    pb_append(proof, objections, objection);
}

static void
hide_in(char **field, const char *secret)
{
    g_autoptr(GString) text = g_string_new(*field);

    if (g_string_replace(text, secret, "[secret]", 0) > 0)
        pb_set(field, text->str);
}

void
proof_hide_secret(Proof *proof, const char *secret)
{
    for (gsize i = 0; i < proof->n_cautions; i++)
        hide_in(&proof->cautions[i], secret);
    for (gsize i = 0; i < proof->n_objections; i++)
        hide_in(&proof->objections[i]->evidence, secret);
}
