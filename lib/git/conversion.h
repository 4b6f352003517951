/*
 * The user's git settings that change a file between the repository and a working tree: line
 * endings, attributes that are not in the repository, and filter drivers. All of this blocks.
 */
#pragma once

#include <glib.h>

typedef struct {
    char *clean, *smudge, *process; /* commands; NULL if unset */
    gboolean required;
} FilterDriver;

typedef struct {
    char *folder;            /* where the user's git would run a filter */
    char *autocrlf, *eol;    /* NULL if unset */
    char *global_attributes; /* the system's and core.attributesFile, which any other overrides */
    char *local_attributes;  /* info/attributes, which overrides any other */
    /*
     * Name -> FilterDriver. It lacks Git LFS if that is installed, since slots run it themselves,
     * and drivers that only smudge, since what those write could not be turned back.
     */
    GHashTable *drivers;
    char *digest; /* of the attributes and the drivers */
} Conversion;

/* From every level of the config. Without a checkout, it is read in our bare `repository`. */
Conversion *conversion_read(const char *checkout, const char *repository, GError **error);
void conversion_free(Conversion *conversion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversion, conversion_free)

gboolean conversion_is_ciphertext(GBytes *stored);

/*
 * Whether the driver's name or commands, or `stored` if it is not NULL, tell of encryption. Pure.
 */
gboolean conversion_encrypts(const Conversion *conversion, const char *driver, GBytes *stored);

/*
 * Whether a file with that driver may only be stored through it. Git ignores a driver that is not
 * set up, and so do we, unless it is one for encryption or Git LFS. Pure.
 */
gboolean conversion_needs(const Conversion *conversion, const char *driver);

/* Whether the driver is Git LFS, and that is installed. */
gboolean conversion_is_own_lfs(const char *driver);

gboolean conversion_is_attributes_file(const char *path);
