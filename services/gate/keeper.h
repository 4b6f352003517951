/*
 * The gate's work for one repository. The search decides and the target lands; the keeper carries
 * facts to the one and orders to the other. All that it holds can be lost: a successor starts from
 * the store and tests again.
 */
#pragma once

#include "base/backoff.h"
#include "base/list.h"
#include "search/search.h"
#include "target.h"
#include "task/task.h"

typedef struct Duty Duty;
typedef struct Lander Lander;

typedef struct {
    Service *service;
    char *name;
    Target *target;

    Config *config; /* as it was when the search began */
    RepoConfig *repo;
    Search *search; /* NULL while the repository is not ours */
    char *night, *round, *url;
    char *base;             /* the commit that the search calls the target */
    gboolean on_main_line;  /* which is RepoState.tip */
    gboolean opened;        /* this round's opening check is done */
    GHashTable *tasks;      /* id → Task, for each change in the search */
    GHashTable *sound_tips; /* commits that were seen to pass in this round */
    GHashTable *landed_by;  /* commit → search_count_landed() when it was the base */

    GPtrArray *chains;     /* merged onto `base` */
    GPtrArray *merges;     /* chains in the making */
    GPtrArray *executions; /* the search's runs */
    Duty *duty;
    Lander *lander;

    RepoState__Health health;
    char *distrust;      /* why a check is not believed, or NULL */
    gboolean canary_due; /* something has changed that may have repaired it */
    gboolean duties_due;
    GPtrArray *held; /* ids */
    Backoff recheck, faults;
    char *fault; /* the latest, until something works again */
    gboolean disk_full;

    /* Not in the store yet. */
    GPtrArray *news; /* of News */
    guint *listed;   /* for each check, the target's run that the known-red list reflects */
    gboolean fix_tasks_due;
} Keeper;

Keeper *keeper_new(Service *service, const char *name);
void keeper_free(gpointer data);
void keeper_step(Keeper *keeper);

/* The tip is now `base`, so nothing merged onto the old one can be used. */
void keeper_rebase(Keeper *keeper, const char *base);
