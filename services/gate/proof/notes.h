/* Adds to a Proof. Text is made printable here, so callers may pass anything. */
#pragma once

#include "proof.pb-c.h"

#include <glib.h>

/* A whole sentence. It is not added twice. */
void proof_caution(Proof *proof, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "`lead`: a, b and 3 more." Adds nothing if `subjects`, an array of strings, is empty. */
void proof_caution_about(Proof *proof, const char *lead, const GPtrArray *subjects);

/* One for each kind and subject. `evidence` may have many lines, and may be NULL. */
void proof_object(Proof *proof, Objection__Kind kind, const char *subject, const char *evidence);

gboolean proof_objects_to(const Proof *proof, Objection__Kind kind, const char *subject);

/* Takes it out of whatever the proof quotes: failures, edits and names. */
void proof_hide_secret(Proof *proof, const char *secret);
