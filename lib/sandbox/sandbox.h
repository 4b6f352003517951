/*
 * Runs one command, with all that it starts, in isolation. It blocks: in a service, use it from a
 * job. When the call returns, or its process dies, nothing of the command is left running.
 *
 * Inside are the system's folders, the user's toolchains, the `sandbox` lists and the programs that
 * the command names; a private HOME and /tmp; and a user that is not root. The state folder never
 * is. Most callers want slot_run() in slot/slot.h, which fills in the place.
 */
#pragma once

#include "config/config.pb-c.h"
#include "gateway/routes.h"
#include "sandbox/channel.h"

#include <glib.h>

/* A copy of PATH, inside. */
#define SANDBOX_PATH_VARIABLE "NIGHTSHIFT_PATH"

typedef struct {
    const char *from; /* skipped if it does not exist */
    const char *to;   /* unset: the same path; may start with "~/" */
    gboolean writable;
} SandboxMount;

typedef struct {
    const char *name; /* relative to HOME; its folders are made */
    const char *text;
} SandboxFile;

/* What a run is doing. The strings are lent, and "" where there is none. */
typedef struct {
    gint64 elapsed_ms;       /* without the time spent waiting */
    const char *waiting_for; /* a resource or a service; the timeout stands still meanwhile */
    const char *acquired;    /* the resource that it has had for longest */
    gint64 acquired_ms;
    const char *overdue; /* the last resource that was taken back at its deadline */
    const char *child;   /* the command line of the newest process under the command */
    gint64 child_ms;     /* and its age; looked at every few seconds */
} SandboxProgress;

/* A piece of output, as it comes: any bytes, cut anywhere. */
typedef void (*SandboxOutput)(gpointer data, const char *bytes, gsize size);

/* Called four times a second. Returns FALSE to end the run. */
typedef gboolean (*SandboxTick)(gpointer data, const SandboxProgress *progress);

/* All optional. */
typedef struct {
    SandboxOutput out, err; /* without `err`, both streams go to `out`, in their true order */
    SandboxTick tick;
    gpointer data;
} SandboxWatch;

/* What a run may reach beside what the config allows. All optional; gateway/policy.h has rules. */
typedef struct {
    gboolean for_agent;
    const ModelRoutes *routes;      /* from sandbox_routes_new(); they work under any `network` */
    const char *const *model_hosts; /* rules; they hold under `network: false` too */
    GPtrArray *learned;             /* if set, the run may reach new hosts, which are added here */
    GPtrArray *refused;             /* gains a rule for each host that was refused */
    const GPtrArray *decoys; /* rules for local ports to listen on, only to see who is refused */
} SandboxNetwork;

/*
 * Only one of `command` and `argv` is required. Vectors end with NULL, arrays with a zeroed item.
 */
typedef struct {
    const char *command;     /* for sh -c */
    const char *const *argv; /* with `command`: its "$@" */
    const char *input;       /* standard input; unset, it is empty */
    const char *const *env;  /* "NAME=value"; or "NAME", to pass ours on if it is set */
    const SandboxMount *mounts;
    const SandboxFile *home_files;
    gboolean read_only;     /* the tree */
    gboolean needs_network; /* the machine's own, whatever the config says */
    SandboxNetwork network;
    const char *const *resources;  /* acquired before it starts, released when it ends */
    const RepoConfig *services_of; /* if set, its `services` are ready before the command starts */
    gint64 timeout_ms;             /* 0: none */
    SandboxWatch watch;
} SandboxSpec;

/* The folders that a run works in. */
typedef struct {
    const Config *config;
    const char *tree;    /* the working directory */
    const char *tree_at; /* where that appears */
    const char *home;    /* unset: one of our own git steps, which gets the system and no more */
    const char *control; /* for sockets and the like; not visible as a whole */
    const SandboxMount *mounts; /* these may lie in the state folder */
    const char *repo;           /* whose known hosts it may reach; may be unset */
} SandboxPlace;

typedef enum {
    SANDBOX_EXITED,
    SANDBOX_TIMED_OUT,  /* by `timeout_ms`, or by the deadline of one of `resources` */
    SANDBOX_STOPPED,    /* by `tick` */
    SANDBOX_NO_SERVICE, /* one did not get ready, so the command never ran; the output says why */
} SandboxEnd;

#define SANDBOX_TAIL_BYTES 8192

typedef struct {
    SandboxEnd end;
    int status; /* as a shell gives it; 127 for a missing program, and never 0 unless it exited */
    gint64 elapsed_ms; /* without the time spent waiting */
    gint64 waited_ms;
    const char *service;        /* with SANDBOX_NO_SERVICE: its name, lent by the config */
    gboolean found_port_closed; /* on its private loopback, so it may have wanted the machine's */
    char tail[SANDBOX_TAIL_BYTES + 1]; /* the end of both streams, raw: show it with text_tail() */
} SandboxResult;

/* The user's home, which is also where a sandbox has its own. */
char *sandbox_user_home(void);

/* Whether commands have the machine's own network, and so no gateway. */
gboolean sandbox_shares_network(const Config *config, gboolean needs_network);

/* An empty set of model routes for one run that does not set `needs_network`. */
ModelRoutes *sandbox_routes_new(const Config *config, GError **error);

/* Fails only by our own fault or the machine's, never because the command failed. */
gboolean sandbox_run(const SandboxPlace *place, const SandboxSpec *spec, SandboxResult *out_result,
                     GError **error);

/* One line about a run that ended with SANDBOX_NO_SERVICE, with the last words of the service. */
char *sandbox_explain_no_service(const SandboxResult *result);

/* Starts a real sandbox. If that fails, the error says why and how to fix it. Needs no state. */
gboolean sandbox_probe(const Config *config, GError **error);

/*
 * Pure. Refuses `sandbox`, `services` and `resources` settings that make no sense, naming the key.
 */
gboolean sandbox_validate(const Config *config, GError **error);
