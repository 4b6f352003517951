/* The forms that briefs come in, from text to Brief. */
#pragma once

#include "base/pb.h"
#include "briefs/read.h"

#define BRIEFS_MOST 10000
#define BRIEFS_LARGEST_FILE ((gsize)4 * 1024 * 1024)
#define BRIEF_LONGEST_TEXT ((gsize)256 * 1024)

typedef struct {
    const Config *config;
    gboolean parallel;
    GPtrArray *briefs; /* read so far */

    /* Private. */
    GHashTable *by_id;
    GHashTable *repos; /* names in the config, by what briefs called them */
    gsize size;
} BriefReader;

void reader_init(BriefReader *reader, const Config *config, gboolean parallel);
void reader_clear(BriefReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BriefReader, reader_clear)

/* Each takes decoded text, and adds what it finds to `reader`. */
gboolean briefs_parse_file(BriefReader *reader, const char *path, const char *text, GError **error);
gboolean briefs_parse_sentence(BriefReader *reader, const char *sentence, GError **error);
gboolean briefs_parse_stories(BriefReader *reader, const char *path, const char *text,
                              GError **error);

/* If there is no item in it, ticked or open, this adds nothing and `out_found` is FALSE. */
gboolean briefs_parse_checklist(BriefReader *reader, const char *path, const char *text,
                                gboolean *out_found, GError **error);

/* Helpers for the four parsers above. */

Brief *brief_new(const char *id, const char *title, const char *text, const char *source);

/* Lends the config's name for the repository, as briefs_find_repo() finds it. */
const char *reader_find_repo(BriefReader *reader, const char *named, GError **error);

/* Lends the brief with that id, or NULL. */
const Brief *reader_find(const BriefReader *reader, const char *id);

/* Takes `brief`, also on failure. One without a repository gets the default. */
gboolean reader_add(BriefReader *reader, Brief *brief, GError **error);

/* As reader_add(), but it follows the previous brief of its list, which begins at index `start`. */
gboolean reader_add_in_order(BriefReader *reader, Brief *brief, guint start, GError **error);
