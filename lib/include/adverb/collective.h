#ifndef ADVERB_COLLECTIVE_H
#define ADVERB_COLLECTIVE_H

#include "types.h"

#endif
