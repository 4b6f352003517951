/* The processes that init starts, and their descendants, which it inherits. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The statuses of timeout(1) and env(1). */
enum {
    STATUS_CUT_OFF = 124,
    STATUS_OUR_FAULT = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
};

typedef struct {
    pid_t pid;
    int status; /* as a shell gives it, once it has ended */
    bool has_ended;
} Child;

/* Call it first. From then on every wait ends when `channel` closes. */
void children_prepare(int channel);

/* With an `output` other than -1, the child writes there and reads nothing. */
void children_start(Child *child, char *const *argv, int output);

/*
 * Waits until a child ends, or for about `timeout_ms` (-1: no limit), and notes who has ended.
 * Returns false if init should stop instead: the channel is closed, or it was told to by a signal.
 */
bool children_wait(int timeout_ms);

/* 128 plus the signal that told init to stop, or -1. */
int children_stop_status(void);

/* Leaves no descendant alive. */
void children_kill_all(void);
