/*
 * Each hunk is a block of added lines, and the largest block of new code is taken for the heart of
 * the change. Its best mutant comes first. That is the body of a new branch if there is one, since
 * old tests run the lines around it. No block gives more than two while another has one to give, so
 * that one untested corner does not decide the grade.
 */
#include "proof/mutants/mutants.h"

#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "proof/mutants/mutate.h"
#include "proof/read/line_bag.h"
#include "proof/read/line_setting.h"
#include "proof/read/pattern.h"
#include "proof/read/rust.h"
#include "proof/scan/credentials.h"

#include <string.h>

#define MOST_FROM_BLOCK 2
#define MOST_LINES_TRIED 2000

#define GENERATED_PATH                                                                             \
    "(^|/)(vendor|node_modules|third_party|dist|generated)/"                                       \
    "|\\.(min\\.js|d\\.[cm]?ts|pb\\.\\w+)$|_pb2\\.py$"
#define GENERATED_TEXT "\\A(.*\\n){0,5}.{0,200}(DO NOT EDIT|@generated|(?i:auto-?generated))"
/* Tests are not expected to run these. */
#define SIDE_PATH "^(examples?|docs?|scripts|bench(es|marks?)?|fuzz(ing)?)/"

#define BRANCH_HEAD "^\\s*(\\} ?)?(if|elif|else if|case)\\b.*[:{)]\\s*$"

/* An added line that might be mutated. */
typedef struct {
    const FileDiff *file;
    const Hunk *hunk;
    guint line;
    gboolean is_new; /* it did not just move */
    guint weight;    /* how many new lines of code its block has */
    gboolean in_new_branch;
    char *mutated;
    MutantWorth worth;
    gboolean is_spare; /* its block has enough better ones */
} AddedLine;

static void
added_line_free(gpointer data)
{
    g_free(((AddedLine *)data)->mutated);
    g_free(data);
}

static gboolean
can_mutate(const FileDiff *file)
{
    return file->kind == PATH_CODE && file->language != LANGUAGE_OTHER &&
           !pattern_is_in(GENERATED_PATH, file->path) &&
           !pattern_is_in(GENERATED_TEXT, file->after.text);
}

/* A line without its comment, so that a new comment does not make the line new. */
static char *
code_of(const FileVersion *version, guint line)
{
    g_autofree char *masked = g_strchomp(g_strdup(version->masked[line]));

    return g_strndup(version->lines[line], strlen(masked));
}

static GHashTable *
removed_code(const GPtrArray *diff)
{
    GHashTable *removed = line_bag_new();

    FOR_EACH (FileDiff, file, diff)
        FOR_EACH_HUNK (hunk, file)
            for (guint line = hunk->before_start;
                 file->kind == PATH_CODE && line < hunk->before_end; line++) {
                g_autofree char *code = code_of(&file->before, line);

                line_bag_add(removed, code);
            }
    return removed;
}

static void
add_block(const FileDiff *file, const Hunk *hunk, const gboolean *is_test, GHashTable *removed,
          GPtrArray *lines)
{
    const guint first = lines->len;
    guint weight = 0;
    gboolean follows_new_branch = FALSE;

    for (guint line = hunk->after_start; line < hunk->after_end; line++) {
        g_autofree char *code = code_of(&file->after, line);

        if (is_test[line] || strlen(code) > LONGEST_CODE_LINE ||
            !pattern_is_in("[\\w\\x01]", file->after.masked[line]) || line_declares_version(code))
            continue;

        const AddedLine added = { file, hunk, line, .is_new = !line_bag_take(removed, code),
                                  .in_new_branch = follows_new_branch };

        follows_new_branch = added.is_new && pattern_is_in(BRANCH_HEAD, file->after.masked[line]);

        weight += added.is_new;
        g_ptr_array_add(lines, g_memdup2(&added, sizeof added));
    }
    for (guint i = first; i < lines->len; i++)
        ((AddedLine *)lines->pdata[i])->weight = weight;
}

static GPtrArray *
added_lines(const GPtrArray *diff)
{
    g_autoptr(GHashTable) removed = removed_code(diff);
    GPtrArray *lines = g_ptr_array_new_with_free_func(added_line_free);

    FOR_EACH (FileDiff, file, diff) {
        if (!can_mutate(file))
            continue;

        g_autofree gboolean *is_barred = rust_test_lines(file, &file->after);
        g_autoptr(GPtrArray) secrets = credentials_find(file, &file->after);

        FOR_EACH (FoundSecret, found, secrets) /* A mutant is quoted to the worker and the user. */
            is_barred[found->line - 1] = TRUE;
        FOR_EACH_HUNK (hunk, file)
            add_block(file, hunk, is_barred, removed, lines);
    }
    return lines;
}

/* Best first. The sort is stable, so lines that tie stay in the order of the diff. */
static int
compare_lines(gconstpointer left, gconstpointer right)
{
    const AddedLine *a = *(AddedLine *const *)left, *b = *(AddedLine *const *)right;
    const int orders[] = {
        COMPARE(b->mutated != NULL, a->mutated != NULL),
        COMPARE(b->is_new, a->is_new),
        COMPARE(b->worth > WORTH_LITTLE, a->worth > WORTH_LITTLE),
        COMPARE(a->is_spare, b->is_spare),
        COMPARE(b->weight, a->weight),
        COMPARE(b->in_new_branch, a->in_new_branch),
        COMPARE(b->worth, a->worth),
    };

    for (gsize i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i] != 0)
            return orders[i];
    return 0;
}

static void
rank(GPtrArray *lines)
{
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_set_size(lines, (int)MIN(lines->len, MOST_LINES_TRIED));
    FOR_EACH (AddedLine, added, lines) {
        added->mutated = mutate_line(added->file, added->hunk, added->line, &added->worth);
        if (pattern_is_in(SIDE_PATH, added->file->path))
            added->worth = WORTH_LITTLE;
    }
    g_ptr_array_sort(lines, compare_lines);
    for (guint i = 0; i < lines->len; i++) {
        AddedLine *added = lines->pdata[i];
        guint better = 0;

        for (guint j = 0; j < i; j++)
            better += ((AddedLine *)lines->pdata[j])->hunk == added->hunk;
        added->is_spare = better >= MOST_FROM_BLOCK;
    }
    g_ptr_array_sort(lines, compare_lines);
}

static Mutant *
mutant_of(const AddedLine *added)
{
    const char *line = added->file->after.lines[added->line];
    g_autofree char *original = g_strstrip(g_strdup(line + text_mark_length(line)));
    g_autofree char *mutated = g_strstrip(g_strdup(added->mutated + text_mark_length(line)));
    Mutant *mutant = pb_new(mutant);

    mutant->line = added->line + 1;
    pb_set(&mutant->path, added->file->path);
    pb_set(&mutant->original, original);
    pb_set(&mutant->mutated, mutated);
    return mutant;
}

void
mutants_choose(const GPtrArray *diff, Proof *proof)
{
    g_autoptr(GPtrArray) lines = added_lines(diff);

    rank(lines);
    for (guint i = 0; i < MIN(lines->len, MOST_MUTANTS); i++) {
        const AddedLine *added = lines->pdata[i], *best = lines->pdata[0];

        /* Tests that notice a line that only moved, or a crash, must not vouch for better lines. */
        if (added->mutated == NULL || added->is_new != best->is_new ||
            (added->worth > WORTH_LITTLE) != (best->worth > WORTH_LITTLE))
            break;
        pb_append(proof, mutants, mutant_of(added));
    }
}

static gboolean
is_inert(const AddedLine *added)
{
    g_auto(LineSetting) setting = line_setting(&added->file->after, added->line);

    return setting.is_inert;
}

const char *
mutants_why_none(const GPtrArray *diff)
{
    g_autoptr(GPtrArray) lines = added_lines(diff);
    gboolean adds_code = FALSE;

    FOR_EACH (FileDiff, file, diff)
        if (file->kind == PATH_CODE && file->after.exists && (file->binary || !can_mutate(file)))
            return file->language == LANGUAGE_OTHER
                       ? "mutants are not made for its language"
                       : "mutants are not made for generated or vendored code";
    for (guint i = 0; i < MIN(lines->len, MOST_LINES_TRIED); i++) {
        const AddedLine *added = lines->pdata[i];

        if (added->is_new && !is_inert(added))
            return "none of the lines that it adds has a form that can be mutated";
        adds_code |= added->is_new;
    }
    return adds_code ? "it adds only lines such as imports, types, attributes and logging"
                     : "it only removes or moves code, which leaves nothing to mutate";
}

/* `line` with `code` in place of its own, and the same indentation and line ending. */
static char *
with_code(const char *line, const char *code)
{
    const gsize mark = text_mark_length(line);

    return g_strdup_printf("%.*s%s%s", (int)(mark + strspn(line + mark, " \t")), line, code,
                           g_str_has_suffix(line, "\r") ? "\r" : "");
}

GPtrArray *
mutants_apply(const GPtrArray *diff, const GPtrArray *mutants)
{
    GPtrArray *edits = tree_edits_new();

    FOR_EACH (FileDiff, file, diff) {
        g_autofree char *path = g_utf8_make_valid(file->path, -1);
        g_auto(GStrv) lines = NULL;

        FOR_EACH (Mutant, mutant, mutants) {
            const guint line = mutant->line - 1;

            if (!g_str_equal(mutant->path, path) || line >= file->after.n_lines)
                continue;
            if (lines == NULL)
                lines = g_strdupv(file->after.lines);
            g_free(lines[line]);
            lines[line] = with_code(file->after.lines[line], mutant->mutated);
        }
        if (lines != NULL)
            tree_edits_add(edits, file->path, g_strjoinv("\n", lines));
    }
    return edits;
}
