/* The C types of the basic elements that the language has no short name for. */
#pragma once

#include <float.h>

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
typedef __float128 quad;
#endif
