/* Keeps open pages up to date. While none is open, it reads nothing. */
#pragma once

#include "http.h"
#include "service/service.h"

typedef struct PagePush PagePush;

PagePush *push_new(Service *service, Http *http);
void push_free(PagePush *push);

/* Makes `request` a stream, which starts with the whole state. */
void push_subscribe(PagePush *push, PageRequest *request);

/* Returns whether any page wants to know. */
gboolean push_hear(PagePush *push, const Event *event);

/* The night's view has changed in a way that makes no event. */
void push_recount(PagePush *push);

/* Sends what has changed. It paces itself. */
void push_step(PagePush *push);
