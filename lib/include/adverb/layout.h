/*
 * Layouts say where data lies in memory; operations say how reductions combine it.
 * Include <adverb.h> rather than this file.
 *
 * A layout is a sequence of bytes at given offsets, and an extent: the distance from one element
 * of an array to the next. Two ranks may describe the same sequence with different layouts.
 *
 * Threads: layouts and operations never change and belong to no context. Any thread may make, use
 * and free them.
 */
#ifndef ADVERB_LAYOUT_H
#define ADVERB_LAYOUT_H

#include "types.h"

/** The basic elements. A pair is the C struct of a value and then its index. */
typedef enum adv_element {
    ADV_ELEMENT_BYTE,
    ADV_ELEMENT_BOOL,
    ADV_ELEMENT_INT8,
    ADV_ELEMENT_INT16,
    ADV_ELEMENT_INT32,
    ADV_ELEMENT_INT64,
    ADV_ELEMENT_INT128,
    ADV_ELEMENT_UINT8,
    ADV_ELEMENT_UINT16,
    ADV_ELEMENT_UINT32,
    ADV_ELEMENT_UINT64,
    ADV_ELEMENT_FLOAT,
    ADV_ELEMENT_DOUBLE,
    ADV_ELEMENT_LONG_DOUBLE,
    ADV_ELEMENT_QUAD, /**< IEEE binary128. */
    ADV_ELEMENT_FLOAT_COMPLEX,
    ADV_ELEMENT_DOUBLE_COMPLEX,
    ADV_ELEMENT_LONG_DOUBLE_COMPLEX,
    ADV_ELEMENT_QUAD_COMPLEX,
    ADV_ELEMENT_SHORT_INT,
    ADV_ELEMENT_INT_INT,
    ADV_ELEMENT_LONG_INT,
    ADV_ELEMENT_FLOAT_INT,
    ADV_ELEMENT_DOUBLE_INT,
    ADV_ELEMENT_LONG_DOUBLE_INT,
    ADV_ELEMENT_FLOAT_FLOAT,
    ADV_ELEMENT_DOUBLE_DOUBLE,
    ADV_ELEMENT_MIXED, /**< Not an element: a layout with several kinds, or none. */
} adv_element;

/** The layout of one basic element. Ownership: lives for ever. */
ADV_API const adv_layout *adv_layout_of(adv_element element);

#define ADV_BYTE adv_layout_of(ADV_ELEMENT_BYTE)
#define ADV_BOOL adv_layout_of(ADV_ELEMENT_BOOL)
#define ADV_INT adv_layout_of(ADV_ELEMENT_INT32)
#define ADV_INT8 adv_layout_of(ADV_ELEMENT_INT8)
#define ADV_INT16 adv_layout_of(ADV_ELEMENT_INT16)
#define ADV_INT32 adv_layout_of(ADV_ELEMENT_INT32)
#define ADV_INT64 adv_layout_of(ADV_ELEMENT_INT64)
#define ADV_UINT8 adv_layout_of(ADV_ELEMENT_UINT8)
#define ADV_UINT16 adv_layout_of(ADV_ELEMENT_UINT16)
#define ADV_UINT32 adv_layout_of(ADV_ELEMENT_UINT32)
#define ADV_UINT64 adv_layout_of(ADV_ELEMENT_UINT64)
#define ADV_FLOAT adv_layout_of(ADV_ELEMENT_FLOAT)
#define ADV_DOUBLE adv_layout_of(ADV_ELEMENT_DOUBLE)
#define ADV_DOUBLE_COMPLEX adv_layout_of(ADV_ELEMENT_DOUBLE_COMPLEX)
#define ADV_INT_INT adv_layout_of(ADV_ELEMENT_INT_INT)
#define ADV_DOUBLE_INT adv_layout_of(ADV_ELEMENT_DOUBLE_INT)

/** count elements of a layout, starting offset bytes from the base. */
typedef struct adv_field {
    ptrdiff_t offset;
    size_t count;
    const adv_layout *layout;
} adv_field;

/**
 * count blocks of length elements each, whose starts are stride elements apart.
 * Ownership: free *result with adv_layout_free(). element may be freed at once.
 */
ADV_API adv_result adv_layout_strided(size_t count, size_t length, ptrdiff_t stride,
                                      const adv_layout *element, const adv_layout **result);

/**
 * count blocks; block i is the lengths[i] elements from element starts[i] on. Null lengths are
 * all 1. Ownership: as adv_layout_strided(); the arrays are not kept.
 */
ADV_API adv_result adv_layout_indexed(size_t count, const size_t *lengths, const ptrdiff_t *starts,
                                      const adv_layout *element, const adv_layout **result);

/**
 * count fields of any layouts, in a record whose extent is given: sizeof, for a C struct.
 * Ownership: as adv_layout_indexed().
 */
ADV_API adv_result adv_layout_record(size_t count, const adv_field *fields, ptrdiff_t extent,
                                     const adv_layout **result);

/** Ownership: clears *layout. Operations and layouts that use it are not disturbed. */
ADV_API adv_result adv_layout_free(const adv_layout **layout);

/** The bytes of data in one element of the layout. Null means plain bytes, here and below. */
ADV_API size_t adv_layout_size(const adv_layout *layout);

/** The bytes from one element of an array to the next. */
ADV_API ptrdiff_t adv_layout_extent(const adv_layout *layout);

/** Copy bytes [offset, offset + length) of the data's sequence out. Ownership: nothing is kept. */
ADV_API adv_result adv_pack(adv_data from, size_t offset, void *to, size_t length);

/** The reverse of adv_pack(). Ownership: nothing is kept. */
ADV_API adv_result adv_unpack(adv_data to, size_t offset, const void *from, size_t length);

typedef struct adv_op adv_op; /**< How a reduction combines two values. */

/** Integers wrap around. Minimum and maximum keep the left value unless the right one beats it. */
typedef enum adv_op_kind {
    ADV_OP_MAX,
    ADV_OP_MIN,
    ADV_OP_SUM,
    ADV_OP_PRODUCT,
    ADV_OP_LOGICAL_AND,
    ADV_OP_BIT_AND,
    ADV_OP_LOGICAL_OR,
    ADV_OP_BIT_OR,
    ADV_OP_LOGICAL_XOR,
    ADV_OP_BIT_XOR,
    ADV_OP_MIN_LOC, /**< On pairs; a tie goes to the lower index. */
    ADV_OP_MAX_LOC,
    ADV_OP_REPLACE, /**< The right value. */
    ADV_OP_KEEP,    /**< The left value. */
    ADV_OP_USER,    /**< Made by adv_op_create(). */
} adv_op_kind;

/** A predefined operation. Ownership: lives for ever. */
ADV_API const adv_op *adv_op_of(adv_op_kind kind);

#define ADV_MAX adv_op_of(ADV_OP_MAX)
#define ADV_MIN adv_op_of(ADV_OP_MIN)
#define ADV_SUM adv_op_of(ADV_OP_SUM)
#define ADV_PRODUCT adv_op_of(ADV_OP_PRODUCT)
#define ADV_LOGICAL_AND adv_op_of(ADV_OP_LOGICAL_AND)
#define ADV_LOGICAL_OR adv_op_of(ADV_OP_LOGICAL_OR)
#define ADV_LOGICAL_XOR adv_op_of(ADV_OP_LOGICAL_XOR)
#define ADV_BIT_AND adv_op_of(ADV_OP_BIT_AND)
#define ADV_BIT_OR adv_op_of(ADV_OP_BIT_OR)
#define ADV_BIT_XOR adv_op_of(ADV_OP_BIT_XOR)
#define ADV_MIN_LOC adv_op_of(ADV_OP_MIN_LOC)
#define ADV_MAX_LOC adv_op_of(ADV_OP_MAX_LOC)
#define ADV_REPLACE adv_op_of(ADV_OP_REPLACE)
#define ADV_KEEP adv_op_of(ADV_OP_KEEP)

/**
 * Sets right[i] to left[i] combined with right[i], for count elements of the reduction's layout.
 * Unless it commutes, left comes from lower ranks. It must be associative, and not communicate.
 */
typedef void adv_op_function(const void *left, void *right, size_t count, void *argument);

/** Ownership: free *result with adv_op_free(). argument must outlive the reductions that use it. */
ADV_API adv_result adv_op_create(adv_op_function *function, void *argument, bool commutative,
                                 const adv_op **result);

/** Ownership: clears *op. Reductions that use it are not disturbed. */
ADV_API adv_result adv_op_free(const adv_op **op);

#endif
