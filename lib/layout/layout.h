/*
 * A layout: what the rest of the library may know of it, and how one is made.
 * Layouts never change once made, so any thread may read them.
 */
#pragma once

#include "adverb/layout.h"
#include "compiler.h"

#include <stdatomic.h>

/* How deep layouts may nest once simplified. It bounds every recursion over them. */
enum { LAYOUT_DEPTH_MAX = 1000 };

/* No size, offset or bound is larger than this, so that a few of them add up without overflow. */
#define LAYOUT_BYTES_MAX ((ptrdiff_t)1 << 60)

struct piece;

struct adv_layout {
    size_t size;                       /* Bytes of data in one element. */
    ptrdiff_t lower, extent;           /* Element i's offsets count from base + i * extent. */
    ptrdiff_t true_lower, true_extent; /* The range that the data touches; 0, 0 without data. */
    adv_element element;               /* What all the data consists of, or ADV_ELEMENT_MIXED. */
    bool solid;                        /* One element is a single run, at true_lower. */
    bool dense;                        /* So is an array of any length. */
    bool predefined;

    /* For lib/layout alone. */
    bool lower_fixed, upper_fixed; /* The bound was set, rather than found from the data. */
    unsigned alignment, depth;
    unsigned runs; /* In one element; it stops counting at UINT_MAX. */
    atomic_size_t references;
    size_t piece_count;
    const struct piece *pieces;

    /* An irregular list of short runs is copied without a branch for each: its stream is cut into
     * blocks of place_bytes, and these are their distances from true_lower. Otherwise null. */
    uint32_t *places;
    size_t place_bytes;
};

extern const adv_layout layout_elements[ADV_ELEMENT_MIXED];

/* Bounds without data, for MPI_LB and MPI_UB. */
extern const adv_layout layout_lower_marker, layout_upper_marker;

static inline const adv_layout *layout_of(adv_element element)
{
    return &layout_elements[element];
}

/* Keep a layout alive while an operation uses it. Null and predefined ones are ignored. */
void layout_retain(const adv_layout *layout);
void layout_release(const adv_layout *layout);

/* For a holder: whether there is another. Pairs with the other's layout_release(). */
static inline bool layout_is_shared(const adv_layout *layout)
{
    return atomic_load_explicit(&layout->references, memory_order_acquire) > 1;
}

/*
 * The constructors follow MPI's rules for bounds. Each gives one reference, or sets error_text().
 */

/* count * extent; on overflow, a value that the constructors refuse if it matters. */
static inline ptrdiff_t scaled(ptrdiff_t count, ptrdiff_t extent)
{
    ptrdiff_t bytes;

    return __builtin_mul_overflow(count, extent, &bytes) ? PTRDIFF_MAX : bytes;
}

/* count blocks of length elements, whose starts are stride_bytes apart. */
adv_result layout_strided(size_t count, size_t length, ptrdiff_t stride_bytes,
                          const adv_layout *element, const adv_layout **result);

/* Gives field number index of a list. */
typedef adv_field field_reader(const void *list, size_t index);

/* count fields in turn. If padded, the extent is rounded up as for a C struct. */
adv_result layout_listed(size_t count, field_reader *read, const void *list, bool padded,
                         const adv_layout **result);

/* The data of old, with the bounds given. */
adv_result layout_resized(const adv_layout *old, ptrdiff_t lower, ptrdiff_t extent,
                          const adv_layout **result);
