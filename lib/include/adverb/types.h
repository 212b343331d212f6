/* The types that all of Adverb's calls share. Include <adverb.h> rather than this file. */
#ifndef ADVERB_TYPES_H
#define ADVERB_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define ADV_API extern "C" __attribute__((visibility("default")))
#else
#define ADV_API __attribute__((visibility("default")))
#endif

typedef struct adv_context adv_context; /**< One rank's membership of a job. */
typedef struct adv_group adv_group;     /**< An ordered set of ranks with its own traffic. */
typedef struct adv_layout adv_layout;   /**< Where an element's bytes lie in memory. */
typedef struct adv_request adv_request; /**< An operation in progress. */

typedef enum adv_result {
    ADV_OK,
    ADV_ERR_ARGUMENT,    /**< A null pointer, bad handle or value out of range. */
    ADV_ERR_RANK,        /**< Not a rank of the group. */
    ADV_ERR_TAG,         /**< A negative tag. */
    ADV_ERR_TRUNCATED,   /**< The message was longer than the receive buffer. */
    ADV_ERR_STATE,       /**< The call is not allowed at this point. */
    ADV_ERR_RANGE,       /**< An access outside a window. */
    ADV_ERR_MEMORY,      /**< Memory could not be allocated or pinned. */
    ADV_ERR_SETTING,     /**< A bad ADVERB_* setting or tuning file. */
    ADV_ERR_LAUNCHER,    /**< The job's other ranks could not be found. */
    ADV_ERR_DEVICE,      /**< No usable RDMA adapter. */
    ADV_ERR_SYSTEM,      /**< The operating system refused something. */
    ADV_ERR_UNSUPPORTED, /**< Adverb does not do this. */
} adv_result;

enum { ADV_ANY_SOURCE = -2, ADV_ANY_TAG = -1 };

/** A buffer: count elements of a layout at base, or count plain bytes if layout is null. */
typedef struct adv_data {
    void *base;
    size_t count;
    const adv_layout *layout;
} adv_data;

static inline adv_data adv_data_of(void *base, size_t count, const adv_layout *layout)
{
    const adv_data data = {base, count, layout};
    return data;
}

/* A parameter of type const void * would make compilers warn that a receive reads its buffer. */
#ifdef __cplusplus
#define ADV_BASE_OF(pointer) const_cast<void *>(static_cast<const void *>(pointer))
#else
#define ADV_BASE_OF(pointer) ((void *)(uintptr_t)(const void *){pointer})
#endif

/** count elements of layout at base, which may point to const if the call only reads it. */
#define adv_array(base, count, layout) adv_data_of(ADV_BASE_OF(base), count, layout)

/** The plain bytes [base, base + length). */
#define adv_bytes(base, length) adv_array(base, length, NULL)

/** What a receive or probe found. */
typedef struct adv_status {
    int source;     /**< The sender's rank in the group. */
    int tag;        /**< The sender's tag. */
    size_t length;  /**< Bytes stored by a receive; bytes waiting for a probe. */
    bool cancelled; /**< adv_cancel() took effect; the other fields mean nothing. */
} adv_status;

#endif
