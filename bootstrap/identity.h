/* Telling hosts, jobs and their ranks apart. */
#pragma once

#include "directory.h"

/* The same for processes that share abstract Unix sockets: one boot, one network namespace. */
uint64_t network_id(void);

/* For the launcher's name of a job. */
uint64_t job_id_of(const char *name);

adv_result random_fill(void *bytes, size_t count);

/* SipHash-2-4 under the secret's first 16 bytes: shows that the sender knows the secret, without
 * giving it away. */
uint64_t secret_sign(const uint8_t secret[SECRET_BYTES], const void *bytes, size_t count);
