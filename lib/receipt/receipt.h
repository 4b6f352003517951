/* The receipt in the message of a gate's merge commit. Pure. */
#pragma once

#include "landing.pb-c.h"

#include <glib.h>

/* As git revert writes it, at the start of a line. */
#define RECEIPT_REVERTS "This reverts commit "

/* The whole message. Whatever `title` says, it closes no issue and forges no trailer. */
char *receipt_message(const Receipt *receipt, const char *title);

/* The task that a message claims to land, or NULL. */
char *receipt_claim(const char *message);

/*
 * The message for a delivery that is applied again to another base. It names the task, but has no
 * receipt, since the new tree was not tested.
 */
char *receipt_carried(const char *message, const char *task);

/* The task that a message claims, or that receipt_carried() named in it; or NULL. */
char *receipt_delivery(const char *message);

/*
 * NULL, with ERROR_INVALID, unless the message has one whole receipt. One that has no grade is read
 * as `unknown`, with a caution that says so.
 */
Receipt *receipt_parse(const char *message, GError **error);

/* Tells a brief from another that has the same id. */
char *receipt_brief_digest(const Brief *brief);

/*
 * Tells the checklist of an item from other lists, in any clone: by its path in the repository, or
 * else by its name. It is empty for a brief that is no item.
 */
char *receipt_list_digest(const Brief *brief, const RepoConfig *repo);

/* `text` as one line that is safe in a commit message: "Fixes #12" becomes "Fixes issue 12". */
char *receipt_safe_line(const char *text);

/* Whether a whole message closes no issue, claims no task and reverts no commit. */
gboolean receipt_is_harmless(const char *message);
