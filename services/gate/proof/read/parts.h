/*
 * Mixes two versions of a file part by part: statements, sections, elements or items. "Ours" is the
 * version that gives the code, and "theirs" the one that gives the tests. Pure.
 */
#pragma once

#include "source/paths.h"

typedef struct Part {
    char *key;           /* tells it from its neighbours, and survives an edit */
    char *lead;          /* the space and comments before it */
    char *text;          /* all the rest */
    char *head, *tail;   /* what stands around its children; without any, the head is the text */
    GPtrArray *children; /* of Part; NULL if it cannot have any */
} Part;

/* One part in both versions. Either may be NULL, and if neither is, they differ. */
typedef struct {
    const Part *ours, *theirs;
    const char *path;     /* "/key/key", from the top of the file */
    gboolean in_new_part; /* what encloses it is only in ours */
} PartPair;

typedef enum { TAKE_THEIRS, TAKE_OURS, TAKE_BY_PART } PartChoice;

typedef struct {
    /*
     * Matches one part. Its first four groups are the lead, two halves of the key, and the
     * children. It sees the text after source_mask() for `language`.
     */
    const char *grammar;
    Language language;
    PartChoice (*choose)(const PartPair *pair, gpointer data);
    char *(*mix_heads)(const PartPair *pair, gpointer data); /* without it, the head is ours */
    gpointer data;
} PartMixer;

/*
 * The mixed text, which equals `ours` if it takes nothing of theirs. NULL if either does not follow
 * the grammar.
 */
char *parts_mix(const PartMixer *mixer, const char *ours, const char *theirs);
