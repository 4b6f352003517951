#pragma once

/* Listens on the ports that the job has asked for, and hands the sockets out over `channel`. */
void listeners_hand_out(int channel);
