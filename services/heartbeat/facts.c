#include "facts.h"

#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "store/runs.h"
#include "store/tasks.h"

#include <sys/statvfs.h>

#define FRONT_OF_QUEUE 50

static guint
count_reviews_on_work_lanes(Txn *txn, const RolesConfig *roles)
{
    if (roles->review == NULL || !text_among(roles->review, roles->work, roles->n_work))
        return 0;

    const GPtrArray *reviewing = tasks_in(txn, TASK__STATE__REVIEWING, FRONT_OF_QUEUE);
    guint count = 0;

    FOR_EACH (Task, task, reviewing)
        count += task->wait == WAIT__NOTHING;
    return count;
}

void
facts_read_demand(HealthFacts *facts, Txn *txn)
{
    facts->night = txn_get(txn, night, STORE_CURRENT);
    facts->reserve = tasks_count(txn, TASK__STATE__RESERVE);
    /* In the order in which tasks move, so that one which moves meanwhile is not missed. */
    facts->lanes_wanted = tasks_count(txn, TASK__STATE__QUEUED);
    facts->lanes_wanted += tasks_count(txn, TASK__STATE__WORKING);
    facts->lanes_wanted += count_reviews_on_work_lanes(txn, facts->config->roles);
}

void
facts_read(HealthFacts *facts, Txn *txn)
{
    facts_read_demand(facts, txn);
    facts->alerts = txn_all(txn, alert);
    facts->agents = txn_all(txn, agent_state);
    facts->queued = tasks_in(txn, TASK__STATE__QUEUED, FRONT_OF_QUEUE);
    facts->reviewing = tasks_in(txn, TASK__STATE__REVIEWING, FRONT_OF_QUEUE);
    facts->gating = tasks_in(txn, TASK__STATE__GATING, 0);
    facts->board = tasks_in(txn, TASK__STATE__BOARD, FRONT_OF_QUEUE);
    facts->runs = runs_claimed(txn);
    facts->activities = txn_all(txn, activity);
    facts->repo_states = txn_all(txn, repo_state);
}

static void
measure(GPtrArray *disks, GHashTable *seen, const char *path)
{
    struct statvfs disk;

    if (path != NULL && statvfs(path, &disk) == 0 && disk.f_blocks > 0 &&
        g_hash_table_add(seen, GSIZE_TO_POINTER(disk.f_fsid)))
        g_ptr_array_add(disks,
                        g_memdup2(&(Disk){ path, disk.f_bavail * disk.f_frsize }, sizeof(Disk)));
}

GPtrArray *
facts_measure_disks(const Config *config)
{
    GPtrArray *disks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree char *slots = site_slots();

    measure(disks, seen, site_state());
    measure(disks, seen, g_intern_string(slots));
    for (gsize i = 0; i < config->n_repos; i++)
        measure(disks, seen, config->repos[i]->path);
    return disks;
}
