/*
 * Tagged messages and requests. Include <adverb.h> rather than this file.
 *
 * Tags run from 0 to INT_MAX. Messages from one rank to another in one group are matched in the
 * order they were sent, and receives in the order they were posted. Any status may be null.
 */
#ifndef ADVERB_MESSAGE_H
#define ADVERB_MESSAGE_H

#include "types.h"

/** Send; may wait for the receive. Ownership: the buffer is yours again on return. */
ADV_API adv_result adv_send(adv_group *group, adv_data data, int rank, int tag);

/** Send, and wait until the receive has started. Ownership: as adv_send(). */
ADV_API adv_result adv_ssend(adv_group *group, adv_data data, int rank, int tag);

/**
 * Receive; rank may be ADV_ANY_SOURCE and tag ADV_ANY_TAG. A longer message fills the buffer,
 * loses the rest and gives ADV_ERR_TRUNCATED. Ownership: the buffer is yours again on return.
 */
ADV_API adv_result adv_recv(adv_group *group, adv_data data, int rank, int tag, adv_status *status);

/**
 * Start adv_send(). *request is null if it has finished already.
 * Ownership: the buffer is lent until adv_test() or adv_wait() completes the request.
 */
ADV_API adv_result adv_isend(adv_group *group, adv_data data, int rank, int tag,
                             adv_request **request);

/** Start adv_ssend(). Ownership: as adv_isend(). */
ADV_API adv_result adv_issend(adv_group *group, adv_data data, int rank, int tag,
                              adv_request **request);

/** Start adv_recv(). Ownership: as adv_isend(). */
ADV_API adv_result adv_irecv(adv_group *group, adv_data data, int rank, int tag,
                             adv_request **request);

/** Wait for a message and describe it. Ownership: it stays queued for a receive. */
ADV_API adv_result adv_probe(adv_group *group, int rank, int tag, adv_status *status);

/** adv_probe() without waiting. Ownership: as adv_probe(). */
ADV_API adv_result adv_iprobe(adv_group *group, int rank, int tag, bool *found, adv_status *status);

/**
 * Wait for a request and return its result. A null *request is complete.
 * Ownership: frees it and clears *request, unless it is persistent.
 */
ADV_API adv_result adv_wait(adv_request **request, adv_status *status);

/** adv_wait() on each; returns the first failure. Ownership: as adv_wait(). */
ADV_API adv_result adv_wait_all(adv_request **requests, size_t count, adv_status *statuses);

/** Move traffic, and do adv_wait() if that needs no waiting. Ownership: as adv_wait() if *done. */
ADV_API adv_result adv_test(adv_request **request, bool *done, adv_status *status);

/**
 * Withdraw a send or receive that has not been matched; its status tells whether that worked.
 * Ownership: the request must still be completed.
 */
ADV_API adv_result adv_cancel(adv_request *request);

/** Run a persistent request once more. Ownership: its buffers are lent until it completes. */
ADV_API adv_result adv_start(adv_request *request);

/** Free a persistent request that is not running. Ownership: clears *request. */
ADV_API adv_result adv_request_free(adv_request **request);

#endif
