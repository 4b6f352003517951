/* A git repository in a temporary folder, which is also the current one. */
#pragma once

#include <glib.h>

typedef struct {
    char *root; /* its last component is "app" */
} Scratch;

/* `files` are pairs of a path and its text, ending with NULL, and are committed on main. */
Scratch *scratch_new(const char *const *files);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

/* Below the current folder, with its parents. Text that starts with #! makes a program. */
void scratch_write(const char *path, const char *text);

void scratch_sh(const char *command);

/* Asserts an ERROR_INVALID whose message matches a pattern with * and ?. */
void assert_refusal(const GError *error, const char *pattern);
