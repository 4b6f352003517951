/* What a run holds against a tree, once the target's own failures are set aside. */
#pragma once

#include "search/ledger.h"

typedef enum {
    CHARGE_WHOLE,  /* the check is red with no name to go by; its one name is "" */
    CHARGE_FAILS,  /* these tests fail */
    CHARGE_LOSES,  /* these tests no longer run */
    CHARGE_BREAKS, /* not even this test, which passes on the target, can be run */
} ChargeKind;

struct Charge {
    ChargeKind kind;
    guint check;
    GPtrArray *names;
    guint since; /* only a run that started after this one is a witness */
};

typedef enum { SIGN_NONE, SIGN_CLEAN, SIGN_SHOWS } Sign;

Charge *charge_new(ChargeKind kind, guint check, guint since);
Charge *charge_copy(const Charge *charge);
void charge_free(Charge *charge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Charge, charge_free)

/* Whether a full run means nothing until the target has had one too. */
gboolean charge_needs_base(const Search *search, const SearchRun *run);

/* From a full run of a candidate. NULL if there is nothing against it. */
Charge *charge_from(const Search *search, SearchRun *run);

/* What `run` says of one name. `base` is the target's latest full run, or NULL. */
Sign charge_sign(const Charge *charge, const char *name, SearchRun *run, const SearchRun *base);
gboolean charge_shows(const Charge *charge, SearchRun *run, const SearchRun *base);

/* Whether its check takes so little of the whole that full runs of it may be spent freely. */
gboolean charge_has_cheap_check(const Search *search, const Charge *charge);

/* Whether `name` can be tried without running the whole check. */
gboolean charge_can_rerun(const Search *search, const Charge *charge, const char *name);

/* Lends the comparison of two finished runs. */
const CheckComparison *run_compare(SearchRun *run, const SearchRun *base);
