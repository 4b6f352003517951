/* A digest of a commit's runner settings, which tells when the generic canary must run again. */
#pragma once

#include "check_job.pb-c.h"
#include "process/job.h"

/* SettingsDigest → SettingsDigest. */
extern const JobKind settings_job;

/* One file's part of the digest. It ignores the project's version and its dependencies. Pure. */
guint64 settings_digest_of_file(const char *path, const char *text);
