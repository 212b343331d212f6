/*
 * Connecting lanes on demand. Each side makes its queue pair once and keeps it; the handshake only
 * carries hellos across, and is repeated until both sides know that both have joined. Unless noted,
 * these run under the loop's lock.
 */
#pragma once

#include "connection.h"

/* transport_ops' connect, and the same for a further lane. These two take the lock themselves. */
adv_result dial_connect(struct transport *transport, int rank, struct link **link);
void dial_from_engine(struct lane *lane);

/* The lane that a hello is for, now being dialled; null if it comes from outside the job. */
struct lane *dial_answer(struct verbs *verbs, const struct hello *hello);

/* Connects the queue pair, unless that has been done. False: it failed, and will be tried again. */
bool dial_join(struct lane *lane, const struct hello *theirs, struct ibv_ah_attr path,
               uint16_t pkey_index, enum ibv_mtu path_mtu);

/* Both sides have joined. */
void dial_finish(struct lane *lane);

/* Stops all dialling, and later frees all connections. */
void dial_stop_all(struct verbs *verbs);
void dial_close_all(struct verbs *verbs);

/* dial_direct.c: hellos as datagrams, which need no IP address. Opening fills the address. */
adv_result greeter_open(struct rail *rail);
adv_result greeter_start(struct rail *rail);
void greeter_close(struct rail *rail);
void greeter_dial(struct lane *lane);

/* dial_cm.c: hellos as rdma_cm's private data, with the path that it resolves. */
adv_result cm_listen(struct rail *rail);
adv_result cm_start(struct verbs *verbs);
void cm_close(struct verbs *verbs);
void cm_dial(struct lane *lane);
void cm_hang_up(struct lane *lane);
void cm_notice_traffic(const struct lane *lane);
