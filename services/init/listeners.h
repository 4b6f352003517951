#pragma once

/* Listens on the ports that the job has asked for, and hands the sockets out over `channel`. */
void listeners_hand_out(int channel);

/* The same for the decoys, which must not take a port that a service needs. */
void listeners_hand_out_decoys(int channel);
