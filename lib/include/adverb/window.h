#ifndef ADVERB_WINDOW_H
#define ADVERB_WINDOW_H

#include "types.h"

#endif
