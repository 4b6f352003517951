/* The folder that holds all the slots of one state folder. */
#pragma once

#include <glib.h>

/* Finds it, or chooses and makes it. */
char *root_find(GError **error);

/* Those beside it whose state folder is gone, or uses another now. */
GPtrArray *root_list_orphans(void);

/* Removes it and all in it, unless it lies in the state folder. */
gboolean root_remove(GError **error);
