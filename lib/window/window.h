/*
 * Windows: memory that the members of a group read, write and update without its owner's help.
 * Ranks are ranks in the window's group. Unless noted, calls are made inside the engine and may
 * wait; one that fails sets error_text() and changes nothing. ADV_ERR_STATE is a call that does not
 * fit the current epoch.
 */
#pragma once

#include "adverb/window.h"
#include "group.h"
#include "reduce.h"

#include "window_state.h"

struct window_plan {
    enum window_flavour flavour;
    void *memory; /* WINDOW_CREATED only. */
    size_t bytes;
    size_t unit;       /* The bytes in one step of a displacement into this rank's part. */
    bool word_atomics; /* Accumulates on 64-bit integers are short. */
    bool apart;        /* The parts of a shared window need not follow each other. */
};

/* Collective. If one member fails, all do. */
adv_result window_open(adv_group *group, const struct window_plan *plan, adv_window **opened);

/* Whether no epoch stands in the way of window_free(), which is collective. */
adv_result window_check_idle(const adv_window *window);
void window_free(adv_window *window);

/* Frees what the program has left: once no rank communicates, and before the groups are freed. */
void windows_close(struct engine *engine);

/* A member's part as this rank can load and store it; null and 0 bytes if it cannot. */
struct window_part {
    void *memory;
    size_t bytes, unit;
};

adv_result window_part(adv_window *window, int rank, struct window_part *part);

/* ADV_ERR_UNSUPPORTED: the window is not dynamic. ADV_ERR_RANGE: the memory overlaps what is
 * attached, or is not attached. */
adv_result window_attach(adv_window *window, void *memory, size_t bytes);
adv_result window_detach(adv_window *window, const void *memory);

enum access_kind { ACCESS_PUT, ACCESS_GET, ACCESS_ACCUMULATE, ACCESS_FETCH, ACCESS_COMPARE_SWAP };

/* A fetch is an accumulate that first reads the old values. */
struct access {
    enum access_kind kind;
    int rank;
    ptrdiff_t displacement;
    struct cursor place;  /* At the target; its base is an offset from the displacement. */
    struct cursor source; /* Unused by a get, and with ADV_OP_KEEP. */
    struct cursor result; /* Unused by a put and an accumulate. */
    const void *expected; /* For a compare-and-swap, whose data is one integer. */
    const struct reduction *reduction; /* For all but put and get: not a user's, on one element. */
};

/* Whether an accumulate may combine a buffer with its place, whose layout is the reduction's. */
adv_result window_check_elements(const struct reduction *reduction, const adv_layout *buffer);

/* Starts an access. If request is not null it receives what completes when the caller's buffers
 * are free again, or null if they are already. The access is used up. */
adv_result window_access(adv_window *window, struct access *access, adv_request **request);

/* `last`: no access follows. `first`: none came before. Collective. */
adv_result window_fence(adv_window *window, bool first, bool last);

/* `unchecked`: the caller knows that the post has happened, or that no lock conflicts. */
adv_result window_post(adv_window *window, const int *origins, size_t count, bool unchecked);
adv_result window_start(adv_window *window, const int *targets, size_t count, bool unchecked);
adv_result window_complete(adv_window *window);
adv_result window_wait(adv_window *window);
adv_result window_test(adv_window *window, bool *done);
adv_result window_lock(adv_window *window, int rank, bool exclusive, bool unchecked);
adv_result window_unlock(adv_window *window, int rank);
adv_result window_lock_all(adv_window *window, bool unchecked);
adv_result window_unlock_all(adv_window *window);

/* How far accesses must have come: the caller's buffers are free, or the target has the data. */
enum completion { COMPLETE_HERE, COMPLETE_THERE };

adv_result window_flush(adv_window *window, int rank, enum completion completion);
adv_result window_flush_all(adv_window *window, enum completion completion);

/* Orders this rank's loads and stores against accesses. */
adv_result window_sync(adv_window *window);

#include "window_direct.h"
