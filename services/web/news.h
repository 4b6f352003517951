/* Keeps open pages up to date. While none is open, it reads nothing. */
#pragma once

#include "http.h"
#include "service/service.h"

typedef struct News News;

News *news_new(Service *service, Http *http);
void news_free(News *news);

/* Makes `request` a stream, which starts with the whole state. */
void news_subscribe(News *news, Request *request);

/* Returns whether any page wants to know. */
gboolean news_hear(News *news, const Event *event);

/* Sends what has changed. It paces itself. */
void news_step(News *news);
