/*
 * Only what a change adds counts. So each search also runs over what the change takes away, in any
 * file, and what it finds there cancels the same finding among the added lines.
 */
#include "proof/scan/scan.h"

#include "base/list.h"
#include "proof/notes.h"
#include "proof/read/line_bag.h"
#include "proof/read/pattern.h"
#include "proof/scan/credentials.h"
#include "source/mask.h"

#include <string.h>

#define LARGEST_FILE DIFF_LARGEST_TEXT

/* Enough for the worker to act on. Each objection is kept in the task's record. */
#define MOST_SECRETS 50

/* Without a label, such a line may be the underline of a heading, as "=======" often is. */
#define CONFLICT_MARKER "^(\\xef\\xbb\\xbf)?\\K(<{7}|>{7}) \\S.*"

#define SUPPRESSION                                                                                \
    "(#|//|/\\*) ?(?i:noqa|nosec|nolint\\w*|nosonar|(flake8|ruff): ?noqa|pylint: ?disable|"        \
    "(type|pyright|mypy): ?ignore|pragma: ?no (cover|branch)|(es|ox)lint-disable|biome-ignore|"    \
    "@ts-(ignore|nocheck|expect-error)|lint:ignore|(istanbul|[cv]8) ignore|lcov_excl_\\w+|"        \
    "node:coverage (ignore|disable)|rubocop:disable|shellcheck disable)\\b|"                       \
    "#!?\\[(allow|expect)\\([\\w:]*|@Suppress(FB)?Warnings\\b|"                                    \
    "#\\s*pragma (\\w+ diagnostic ignored|warning ?\\( ?disable)"

#define UNFINISHED                                                                                 \
    "\\b(TODO|FIXME|XXX)\\b.{0,40}|\\braise NotImplementedError\\b|\\b(todo|unimplemented)!\\(|"   \
    "\\b(throw|panic)\\b.{0,60}(?i:not (yet )?implemented|unimplemented|NotImplemented|\"todo)"

typedef gboolean (*LineFilter)(const FileDiff *file, guint line);

/* What `pattern` finds in a line, unless that starts inside a string; or NULL. */
static char *
find_mark(const char *pattern, const FileVersion *version, guint line)
{
    g_autoptr(GMatchInfo) match = pattern_search(pattern, version->lines[line]);
    int start;

    if (!g_match_info_matches(match))
        return NULL;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    return version->masked[line][start] != MASK_STRING ? g_strchomp(g_match_info_fetch(match, 0))
                                                       : NULL;
}

static GHashTable *
removed_marks(const GPtrArray *diff, const char *pattern)
{
    GHashTable *removed = line_bag_new();

    FOR_EACH (FileDiff, file, diff)
        FOR_EACH_HUNK (hunk, file)
            for (guint line = hunk->before_start; line < hunk->before_end; line++) {
                g_autofree char *mark = find_mark(pattern, &file->before, line);

                if (mark != NULL)
                    line_bag_add(removed, mark);
            }
    return removed;
}

static void
caution_about_marks(const GPtrArray *diff, const char *pattern, LineFilter counts, const char *lead,
                    Proof *proof)
{
    g_autoptr(GHashTable) removed = removed_marks(diff, pattern);
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);

    FOR_EACH (FileDiff, file, diff)
        FOR_EACH_HUNK (hunk, file)
            for (guint line = hunk->after_start; line < hunk->after_end; line++) {
                g_autofree char *mark = find_mark(pattern, &file->after, line);

                if (mark != NULL && counts(file, line) && !line_bag_take(removed, mark))
                    g_ptr_array_add(places, g_strdup_printf("%s:%u", file->path, line + 1));
            }
    proof_caution_about(proof, lead, places);
}

static gboolean
is_source(const FileDiff *file, guint line G_GNUC_UNUSED)
{
    return file->language != LANGUAGE_NONE;
}

/* An abstract method is meant to have no body. */
static gboolean
should_be_finished(const FileDiff *file, guint line)
{
    if (strstr(file->after.masked[line], "NotImplementedError") != NULL)
        for (guint above = line; above > 0 && line - above < 40; above--)
            if (pattern_is_in("^\\s*(async )?def ", file->after.masked[above]))
                return file->kind == PATH_CODE &&
                       strstr(file->after.masked[above - 1], "abstract") == NULL;
    return file->kind == PATH_CODE;
}

/*
 * Returns the line, from 1, of the first conflict marker that the change adds, or 0 if it adds
 * none. Sets `quoted` if all the new markers may be examples in prose or in a test.
 */
static guint
find_conflict(const FileDiff *file, GHashTable *removed, gboolean *quoted)
{
    gboolean fenced = FALSE;
    guint first = 0, read = 0;

    *quoted = TRUE;
    FOR_EACH_HUNK (hunk, file)
        for (guint line = hunk->after_start; line < hunk->after_end; line++) {
            g_autofree char *marker = pattern_extract(CONFLICT_MARKER, file->after.lines[line]);

            if (marker == NULL || line_bag_take(removed, g_strchomp(marker)))
                continue;
            /*
             * An example comes with its fence. A conflict may fall inside a fence that was there.
             */
            if (read <= hunk->after_start)
                fenced = FALSE;
            for (read = MAX(read, hunk->after_start); read <= line; read++)
                fenced ^= pattern_is_in("^\\s*(```|~~~)", file->after.lines[read]);
            *quoted &= file->kind == PATH_PROSE ? fenced
                                                : file->kind == PATH_TEST &&
                                                      (file->language == LANGUAGE_NONE ||
                                                       file->after.masked[line][0] == MASK_STRING);
            first = first > 0 ? first : line + 1;
        }
    return first;
}

static void
scan_conflicts(const GPtrArray *diff, Proof *proof)
{
    g_autoptr(GHashTable) removed = removed_marks(diff, CONFLICT_MARKER);
    g_autoptr(GPtrArray) examples = g_ptr_array_new_with_free_func(g_free);

    FOR_EACH (FileDiff, file, diff) {
        gboolean quoted;
        const guint line = find_conflict(file, removed, &quoted);
        g_autofree char *place = g_strdup_printf("%s:%u", file->path, line);

        /* The label is left out of the evidence, since the rest of a line could be a secret. */
        if (line > 0 && !quoted)
            proof_object(proof, OBJECTION__KIND__CONFLICT_MARKER, place,
                         "The line is a marker that a merge left behind.");
        else if (line > 0)
            g_ptr_array_add(examples, g_steal_pointer(&place));
    }
    proof_caution_about(proof, "It adds conflict markers that look like examples or test data",
                        examples);
}

static GHashTable *
known_secrets(const GPtrArray *diff)
{
    GHashTable *known = line_bag_new();

    FOR_EACH (FileDiff, file, diff) {
        g_autoptr(GPtrArray) secrets = credentials_find(file, &file->before);

        FOR_EACH (FoundSecret, found, secrets)
            line_bag_add(known, found->secret);
    }
    return known;
}

static void
scan_secrets(const GPtrArray *diff, Proof *proof)
{
    g_autoptr(GHashTable) known = known_secrets(diff);
    guint count = 0;

    FOR_EACH (FileDiff, file, diff) {
        g_autoptr(GPtrArray) secrets = credentials_find(file, &file->after);

        FOR_EACH (FoundSecret, found, secrets) {
            if (g_hash_table_contains(known, found->secret) || count++ >= MOST_SECRETS)
                continue;

            g_autofree char *place = g_strdup_printf("%s:%u", file->path, found->line);
            g_autofree char *evidence = g_strdup_printf("It looks like %s.", found->kind);

            proof_object(proof, OBJECTION__KIND__SECRET, place, evidence);
            proof_hide_secret(proof, found->secret);
        }
    }
}

/* All that we know of a binary file is its size, so one that moved is recognised by that. */
static gboolean
has_binary_twin(const GPtrArray *diff, const FileDiff *file)
{
    FOR_EACH (FileDiff, other, diff)
        if (other->binary && other->size_before == file->size_after &&
            other->size_after == file->size_before && MIN(file->size_before, file->size_after) == 0)
            return TRUE;
    return FALSE;
}

static void
scan_size(const GPtrArray *diff, const FileDiff *file, Proof *proof)
{
    const gsize allowed = LARGEST_FILE + (file->size_before > LARGEST_FILE ? file->size_before : 0);

    if (file->size_after <= allowed || has_binary_twin(diff, file))
        return;

    g_autofree char *evidence = g_strdup_printf("It is %.1f MB.", (double)file->size_after / 1e6);

    proof_object(proof, OBJECTION__KIND__LARGE_FILE, file->path, evidence);
}

/* Whether at least half of its lines, blank ones and lone brackets aside, are among `added`. */
static gboolean
has_moved(const FileDiff *file, GHashTable *added)
{
    guint kept = 0, lost = 0;

    for (guint line = 0; line < file->before.n_lines; line++)
        if (pattern_is_in("[\\w\\x80-\\xff]", file->before.lines[line]))
            *(line_bag_take(added, file->before.lines[line]) ? &kept : &lost) += 1;
    return kept >= lost;
}

static void
scan_deletions(const GPtrArray *diff, Proof *proof)
{
    g_autoptr(GHashTable) added = line_bag_new();
    g_autoptr(GPtrArray) deleted = g_ptr_array_new();

    FOR_EACH (FileDiff, file, diff)
        FOR_EACH_HUNK (hunk, file)
            for (guint line = hunk->after_start; line < hunk->after_end; line++)
                line_bag_add(added, file->after.lines[line]);
    FOR_EACH (FileDiff, file, diff)
        if (!file->after.exists && file->kind != PATH_TEST &&
            !(file->binary ? has_binary_twin(diff, file) : has_moved(file, added)))
            g_ptr_array_add(deleted, file->path);
    proof_caution_about(proof, "It deletes files", deleted);
}

void
scan_diff(const GPtrArray *diff, Proof *proof)
{
    scan_secrets(diff, proof);
    scan_conflicts(diff, proof);
    FOR_EACH (FileDiff, file, diff) {
        scan_size(diff, file, proof);
        if (file->kind == PATH_AGENT_SETTINGS)
            proof_object(proof, OBJECTION__KIND__AGENT_SETTINGS, file->path,
                         !file->before.exists ? "It is added."
                         : file->after.exists ? "It is changed."
                                              : "It is deleted.");
    }
    caution_about_marks(diff, SUPPRESSION, is_source,
                        "It adds suppressions of warnings or coverage", proof);
    caution_about_marks(diff, UNFINISHED, should_be_finished, "It adds TODOs or stubs", proof);
    scan_deletions(diff, proof);
}
