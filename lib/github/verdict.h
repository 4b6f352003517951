/* From GitHub's lists to the verdict on one commit. Pure. */
#pragma once

#include "base/json.h"
#include "github/github.h"

typedef struct {
    const char *commit;
    const json_t *check_runs;
    const json_t *statuses;      /* the latest of each context */
    const json_t *workflow_runs; /* may be NULL */
} CiFacts;

/* Without an excerpt. `*out_failure` is lent the first failed check run or status, or NULL. */
CiVerdict *verdict_on(const GithubConfig *config, const CiFacts *facts, const json_t **out_failure);

/* The part of an Actions log that leads up to its last error, without the timestamps. */
char *verdict_excerpt(const char *log);
