/* Numbers that MPI passes as an int, an MPI_Aint or an MPI_Count, so that one body serves all. */
#pragma once

#include "entry.h"

#include <limits.h>

enum number_kind { NUMBER_INT, NUMBER_ADDRESS, NUMBER_COUNT, NUMBER_KINDS };

struct numbers {
    enum number_kind kind;
    const void *values;
    MPI_Count length;
    const char *name;
};

/* An argument: one number, or an array of them. */
#define NUMBER_KIND(value) \
    _Generic((value), int : NUMBER_INT, MPI_Aint : NUMBER_ADDRESS, MPI_Count : NUMBER_COUNT)
#define ONE(value)                              \
    {                                           \
        NUMBER_KIND(value), &(value), 1, #value \
    }
#define MANY(values, length)                            \
    {                                                   \
        NUMBER_KIND(*(values)), values, length, #values \
    }

static inline MPI_Count number_at(const struct numbers *numbers, size_t index)
{
    if (numbers->kind == NUMBER_INT)
        return ((const int *)numbers->values)[index];
    if (numbers->kind == NUMBER_ADDRESS)
        return ((const MPI_Aint *)numbers->values)[index];
    return ((const MPI_Count *)numbers->values)[index];
}

static inline MPI_Count number(const struct numbers *numbers)
{
    return number_at(numbers, 0);
}

static inline size_t number_bytes(enum number_kind kind)
{
    return kind == NUMBER_INT ? sizeof(int) : sizeof(MPI_Count);
}

/* Where an answer goes. An int that cannot hold it gets MPI_UNDEFINED. */
struct answer {
    enum number_kind kind;
    void *to;
    const char *name;
};

#define TO(pointer) ((struct answer){NUMBER_KIND(*(pointer)), pointer, #pointer})

static inline int store(struct answer answer, MPI_Count value)
{
    const int error = check_pointer(answer.to, answer.name);

    if (error)
        return error;
    if (answer.kind == NUMBER_INT)
        *(int *)answer.to = value <= INT_MAX ? (int)value : MPI_UNDEFINED;
    else if (answer.kind == NUMBER_ADDRESS)
        *(MPI_Aint *)answer.to = value;
    else
        *(MPI_Count *)answer.to = value;
    return MPI_SUCCESS;
}
