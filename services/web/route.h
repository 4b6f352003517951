/* One request, with what its handler needs. */
#pragma once

#include "base/json.h"
#include "jobs.h"
#include "push.h"
#include "task/task.h"

typedef struct {
    Service *service;
    PagePush *push;
    PageRequest *request;
    Txn *txn;
} Route;

/* These answer the request. route_answer_json() takes `value`. */
void route_refuse(const Route *route, HttpStatus status, const char *message);
void route_answer_json(const Route *route, json_t *value);
void route_answer_error(PageRequest *request, const GError *error);

/* If it returns NULL, it has answered. */
const Task *route_find_task(const Route *route, const char *id);

/* With the request's arguments. `task` may be NULL. */
void route_start_job(const Route *route, const JobKind *kind, const Task *task, JobDone done,
                     gpointer data);
