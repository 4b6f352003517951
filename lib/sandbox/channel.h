/*
 * The channel between a job and nightshift-init, a stream socket. This header needs only libc.
 *
 *     job:  a uint32_t size, then that many bytes of "NAME=value\0" to add to the environment
 *     init: CHANNEL_LISTENER, with a socket, for each address that it was asked to listen on
 *     init: CHANNEL_COUNTERS, with its network's /proc/net/snmp, if it was asked for any
 *     init: CHANNEL_SERVICE_READY for each service in turn, or CHANNEL_SERVICE_FAILED and no more
 *     init: CHANNEL_LISTENER again, for each decoy
 *     init: CHANNEL_STARTED, and when the command has ended, one byte with its status
 *
 * When the job closes its end, or dies, init kills all that the command started, and exits.
 * As SANDBOX_RESOURCE_PROGRAM it first sends a resource's name, and the job's answer is the grant.
 */
#pragma once

#define CHANNEL_FD 3
#define CHANNEL_STARTED 'S'
#define CHANNEL_LISTENER 'L'
#define CHANNEL_COUNTERS 'C'
#define CHANNEL_SERVICE_READY 'R'
#define CHANNEL_SERVICE_FAILED 'F'

/* In the job's environment for init: a service's number from 0, and its NAME, RUN or READY. */
#define CHANNEL_SERVICE_VARIABLE "NIGHTSHIFT_SERVICE_%d_%s"
#define CHANNEL_MOST_SERVICES 16

/* Likewise, set if a server of the machine's could answer in place of a service. */
#define CHANNEL_SHARED_VARIABLE "NIGHTSHIFT_SHARED_NETWORK"

/* Likewise, set if the command is to yield the processor and memory to everything else. */
#define CHANNEL_YIELD_VARIABLE "NIGHTSHIFT_YIELD"

/* In the job's environment for init: the loopback ports to listen on, with spaces between. */
#define CHANNEL_PORTS_VARIABLE "NIGHTSHIFT_PORTS"

/* The first of those, which is GATEWAY_PORT. */
#define CHANNEL_PROXY_PORT 61080

/* As CHANNEL_PORTS_VARIABLE, for ports to take only once the services have taken theirs. */
#define CHANNEL_DECOYS_VARIABLE "NIGHTSHIFT_DECOYS"

/* Followed by the path of a socket, where a descriptor cannot be inherited. */
#define CHANNEL_CONNECT_OPTION "--connect"

/* Where our own files appear inside a sandbox. */
#define SANDBOX_ROOT "/run/nightshift"

/* With `resources` configured, `nightshift-hold NAME COMMAND...` is on the PATH inside. */
#define SANDBOX_RESOURCE_PROGRAM "nightshift-hold"
#define CHANNEL_RESOURCE_VARIABLE "NIGHTSHIFT_HOLD_SOCKET"
