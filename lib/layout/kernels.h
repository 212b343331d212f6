/* The loops of the predefined reductions, by element and operation. Null where there is none. */
#pragma once

#include "reduce.h"

typedef reduce_kernel *const kernel_table[ADV_ELEMENT_MIXED][ADV_OP_REPLACE];

/* What vector instructions cannot do. */
extern kernel_table scalar_kernels;

/* The rest, in vectors of 16 bytes, which every processor has. */
extern kernel_table narrow_kernels;

/* The same kernels in the widest vectors that are of use on this processor. */
kernel_table *widest_kernels(void);
