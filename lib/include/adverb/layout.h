#ifndef ADVERB_LAYOUT_H
#define ADVERB_LAYOUT_H

#include "types.h"

#endif
