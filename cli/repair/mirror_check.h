/* Finds what a power cut did to a mirror. The cost grows with what is new or not packed. */
#pragma once

#include "process/process.h"

/*
 * Runs git on the mirror, and never on the repository around it. `borrowed` may name more objects.
 */
gboolean mirror_check_git(const char *mirror, const char *borrowed, const char *const *argv,
                          ProcessResult *out_result, GError **error);

/* Whether a gate has made it yet. */
gboolean mirror_check_is_in_use(const char *mirror);

/* Adds the paths of the damaged object files and packs to `damaged`. */
gboolean mirror_check(const char *mirror, GPtrArray *damaged, gboolean *out_is_whole,
                      GError **error);

/* The paths of all the files below a folder. */
GPtrArray *mirror_check_files(const char *folder);

/* It changes when the machine boots, or when any object or ref of the mirror is written. */
char *mirror_check_stamp(const char *mirror);

/* The file with the stamp of the last check that it passed. Without it, every pack is read. */
char *mirror_check_stamp_path(const char *mirror);
