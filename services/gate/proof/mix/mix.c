/*
 * Most files belong wholly to the code or to the tests, as their paths say. Manifests, build
 * scripts and sources with tests inside belong to both, and are mixed by part. One that cannot be
 * read goes with the tests, since a needless question is better than a hidden break.
 *
 * A test that the task deleted comes back, even if its subject went too: that is for the user to
 * allow. A test that moved goes back to its old place, unless it moved unchanged along with its
 * code.
 */
#include "proof/mix/mix.h"

#include "base/list.h"
#include "proof/mix/doctests.h"
#include "proof/mix/manifest.h"
#include "proof/read/parts.h"
#include "proof/read/pattern.h"
#include "proof/read/rust.h"

#include <string.h>

#define GO_HOOK "^func (TestMain|init)\\((.*\\}\\r?$|(?s:.*?)^\\})"
#define PYTHON_STATEMENT                                                                           \
    "(\\s*+)(?=\\S)(?:@.*+(?:\\n[ \\t)].*+)*+\\n)*+(?:(?:async )?def (\\w++))?.*+(?:\\n++[ "       \
    "\\t)\\]}].*+)*+"
#define PYTEST_OWN                                                                                 \
    "^(pytest_|tmp_?(path|dir)|cap(sys|fd|log)|(monkeypatch|request|recwarn|cache|mocker|event_"   \
    "loop)$)"

static const char *
base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash != NULL ? slash + 1 : path;
}

static char *
folder_of(const FileDiff *file)
{
    return g_strndup(file->path, base_name(file->path) - file->path);
}

/*
 * Takes our part only if it is an addition that cannot affect their tests: an import, or a function
 * or plain fixture with a new name.
 */
static PartChoice
choose_in_conftest(const PartPair *pair, gpointer their_text)
{
    const Part *added = pair->ours;

    if (pair->theirs != NULL ||
        pattern_is_in("autouse|^@.*\\bname ?=|^(from|import) .*(pytest_|\\*)", added->text))
        return TAKE_THEIRS;
    if (*added->key == '\0')
        return pattern_is_in("\\A(from|import) [^;]*\\z", added->text) ? TAKE_OURS : TAKE_THEIRS;

    g_autofree char *definition = g_strconcat(" ", added->key, "(", NULL);

    return pattern_is_in(PYTEST_OWN, added->key) || strstr(their_text, definition) != NULL
               ? TAKE_THEIRS
               : TAKE_OURS;
}

/* For a file of settings that is not mixed by part. */
static gboolean
can_affect_old_tests(const FileDiff *file)
{
    const PartMixer conftest = { PYTHON_STATEMENT, LANGUAGE_PYTHON, choose_in_conftest,
                                 .data = file->before.text };

    if (file->binary || !g_str_equal(base_name(file->path), "conftest.py"))
        return TRUE;

    g_autofree char *mixed = parts_mix(&conftest, file->after.text, file->before.text);

    return g_strcmp0(mixed, file->after.text) != 0;
}

/* The task's settings as the old tests need them, or NULL for the target's whole file. */
static char *
old_settings(const ChangedNames *names, const FileDiff *file, gboolean *out_differ)
{
    ManifestMix mix = { names, file->after.text, file->before.text };
    g_autofree char *mixed = NULL;

    if (file->binary)
        mixed = NULL;
    else if (g_str_has_prefix(base_name(file->path), "vite.config.") && !strstr(mix.ours, "test") &&
             !strstr(mix.theirs, "test"))
        mixed = g_strdup(mix.ours);
    else if ((mixed = manifest_mix(&mix, file->path)) == NULL)
        mixed = build_script_mix(&mix, file->path);
    *out_differ = mixed != NULL ? mix.settings_differ : can_affect_old_tests(file);
    return file->after.exists || !*out_differ ? g_steal_pointer(&mixed) : NULL;
}

/*
 * The folders of new npm and Maven packages. They have no old tests, and may fail without their
 * own.
 */
static GPtrArray *
new_packages(const GPtrArray *diff)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

    FOR_EACH (FileDiff, manifest, diff) {
        if (manifest->before.exists || manifest->kind != PATH_RUNNER_SETTINGS ||
            !pattern_is_in("/(package\\.json|pom\\.xml)$", manifest->path))
            continue;

        g_autofree char *folder = folder_of(manifest);
        gboolean has_code = FALSE, has_old_file = FALSE;

        FOR_EACH (FileDiff, file, diff) {
            has_code |= file->kind == PATH_CODE && g_str_has_prefix(file->path, folder);
            has_old_file |= file->before.exists && g_str_has_prefix(file->path, folder);
        }
        if (has_code && !has_old_file)
            g_ptr_array_add(folders, g_steal_pointer(&folder));
    }
    return folders;
}

static gboolean
is_in_any(const GPtrArray *folders, const FileDiff *file)
{
    FOR_EACH (char, folder, folders)
        if (g_str_has_prefix(file->path, folder))
            return TRUE;
    return FALSE;
}

/* The text of an added or deleted file, without what must change when it moves. */
static char *
portable_text(const FileDiff *file)
{
    return g_regex_replace_literal(pattern_compiled("^package .*|\\.\\.?/|\\r"),
                                   file->after.exists ? file->after.text : file->before.text, -1, 0,
                                   "", 0, NULL);
}

/* Maps each deleted file to an added test file with the same text. */
static GHashTable *
moves_to_tests(const GPtrArray *diff)
{
    g_autoptr(GHashTable) added = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *moves = g_hash_table_new(NULL, NULL);

    FOR_EACH (FileDiff, file, diff)
        if (!file->before.exists && file->kind == PATH_TEST && *file->after.text != '\0')
            g_hash_table_insert(added, portable_text(file), file);
    FOR_EACH (FileDiff, file, diff) {
        g_autofree char *text = file->after.exists ? NULL : portable_text(file);

        if (text != NULL && g_hash_table_contains(added, text))
            g_hash_table_insert(moves, file, g_hash_table_lookup(added, text));
    }
    return moves;
}

/* The folder that a file shares with its tests. Maven keeps them in parallel trees. */
static char *
package_of(const FileDiff *file)
{
    return g_regex_replace_literal(pattern_compiled("src/(main|test)/|__tests__/|[^/]*$"),
                                   file->path, -1, 0, "", 0, NULL);
}

/* Both ends of each move of a test that follows its code from one folder to another. */
static GHashTable *
moved_with_code(const GPtrArray *diff, GHashTable *moves)
{
    g_autoptr(GHashTable) left = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) joined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *moved = g_hash_table_new(NULL, NULL);

    FOR_EACH (FileDiff, file, diff)
        if (file->kind == PATH_CODE && file->language != LANGUAGE_C &&
            file->before.exists != file->after.exists)
            g_hash_table_add(file->after.exists ? joined : left, package_of(file));
    FOR_EACH_PAIR (from, to, moves) {
        g_autofree char *old_package = package_of(from);
        g_autofree char *new_package = package_of(to);

        if (g_hash_table_contains(left, old_package) &&
            g_hash_table_contains(joined, new_package)) {
            g_hash_table_add(moved, from);
            g_hash_table_add(moved, to);
        }
    }
    return moved;
}

/* One version of a source file with the other's tests; NULL for the version with the tests. */
static char *
mix_source(const FileDiff *file, const FileVersion *code, const FileVersion *tests)
{
    g_autofree char *mixed =
        file->language == LANGUAGE_RUST ? rust_mix(code->text, tests->text) : g_strdup(code->text);

    return mixed != NULL ? doctests_mix(file->language, mixed, tests->text) : NULL;
}

/* Takes `text`, and adds it unless it is the task's own. */
static void
add_edit(GPtrArray *edits, const FileDiff *file, char *text)
{
    if (g_strcmp0(text, file->after.text) == 0)
        g_free(text);
    else
        tree_edits_add(edits, file->path, text);
}

GPtrArray *
mix_old_tests(const GPtrArray *diff)
{
    g_autoptr(ChangedNames) names = changed_names_new(diff);
    g_autoptr(GPtrArray) packages = new_packages(diff);
    g_autoptr(GHashTable) moves = moves_to_tests(diff);
    g_autoptr(GHashTable) moved = moved_with_code(diff, moves);
    g_autoptr(GHashTable) test_modules =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const gboolean rust_moved = rust_tests_only_moved(diff);
    GPtrArray *edits = tree_edits_new();
    gboolean differ;

    FOR_EACH (FileDiff, file, diff)
        rust_add_test_modules(file, test_modules);
    FOR_EACH (FileDiff, file, diff) {
        if (is_in_any(packages, file) || g_hash_table_contains(moved, file) ||
            (rust_moved && file->language == LANGUAGE_RUST))
            continue;
        if (file->kind == PATH_TEST || g_hash_table_contains(moves, file) ||
            (!file->after.exists && g_hash_table_contains(test_modules, base_name(file->path))))
            add_edit(edits, file, NULL);
        else if (file->kind == PATH_RUNNER_SETTINGS)
            add_edit(edits, file, old_settings(names, file, &differ));
        else if (file->kind == PATH_CODE && file->after.exists && !file->binary)
            add_edit(edits, file, mix_source(file, &file->after, &file->before));
    }
    return edits;
}

/* The task's build script, but for the sources that the target does not have. */
static void
add_new_script(GPtrArray *edits, const ChangedNames *names, const FileDiff *file)
{
    char *mixed =
        build_script_mix(&(ManifestMix){ names, file->before.text, file->after.text }, file->path);

    if (mixed != NULL)
        add_edit(edits, file, mixed);
}

static void
add_old_source(GPtrArray *edits, const FileDiff *file, gboolean is_edited_text)
{
    g_autofree char *mixed = is_edited_text ? mix_source(file, &file->before, &file->after) : NULL;

    if (!is_edited_text || g_strcmp0(mixed, file->before.text) == 0)
        add_edit(edits, file, NULL);
    else if (mixed != NULL)
        add_edit(edits, file, g_steal_pointer(&mixed));
}

GPtrArray *
mix_new_tests(const GPtrArray *diff)
{
    g_autoptr(ChangedNames) names = changed_names_new(diff);
    GPtrArray *edits = tree_edits_new();
    gboolean sources_differ = FALSE;

    FOR_EACH (FileDiff, file, diff)
        sources_differ |= file->kind == PATH_CODE && file->before.exists != file->after.exists;
    FOR_EACH (FileDiff, file, diff) {
        const gboolean is_edited_text = file->before.exists && file->after.exists && !file->binary;

        /* Examples and benchmarks count as data, but must build with the code beside them. */
        if (file->kind == PATH_CODE || (file->kind == PATH_DATA && file->language != LANGUAGE_NONE))
            add_old_source(edits, file, is_edited_text);
        else if (file->kind == PATH_RUNNER_SETTINGS && is_edited_text && sources_differ)
            add_new_script(edits, names, file);
    }
    return edits;
}

static char *
go_hooks(const FileVersion *version)
{
    g_autoptr(GPtrArray) hooks = pattern_extract_all(GO_HOOK, version->text);

    g_ptr_array_add(hooks, NULL);
    return g_strjoinv("\n", (char **)hooks->pdata);
}

gboolean
mix_changes_settings(const GPtrArray *diff, const FileDiff *file)
{
    if (file->kind == PATH_TEST && file->language == LANGUAGE_GO) {
        g_autofree char *before = go_hooks(&file->before);
        g_autofree char *after = go_hooks(&file->after);

        return !g_str_equal(before, after);
    }
    if (file->kind != PATH_RUNNER_SETTINGS)
        return FALSE;

    g_autoptr(ChangedNames) names = changed_names_new(diff);
    g_autoptr(GPtrArray) packages = new_packages(diff);
    gboolean differ;

    g_free(old_settings(names, file, &differ));
    return differ && !is_in_any(packages, file);
}
