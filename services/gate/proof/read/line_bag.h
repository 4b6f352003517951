/*
 * A multiset of lines, by which to tell what moved from what is new. Space around a line is
 * ignored.
 */
#pragma once

#include <glib.h>

GHashTable *line_bag_new(void);
void line_bag_add(GHashTable *bag, const char *line);

/* Takes one out. Returns whether there was one. */
gboolean line_bag_take(GHashTable *bag, const char *line);
