/* The portable data representation: big-endian, IEEE, and with sizes that the standard fixes. */
#pragma once

#include "datatype_record.h"

/* Convert whole elements between a buffer and external_size bytes for each. */
int external32_pack(const struct datatype *type, const struct cursor *from, char *to);
void external32_unpack(const struct datatype *type, const struct cursor *to, const char *from);
