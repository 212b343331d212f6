/* Buffered sends. */
#pragma once

#include "posting.h"

/* Inside the engine. Sends from a copy; MPI_ERR_BUFFER if the attached buffer has no room
 * for it. */
int send_buffered(const struct posting *send);

/* Frees a communicator's buffer, which is empty since each copy holds the communicator. */
void send_buffer_free(struct send_buffer *buffer);

/* After the engine has closed: frees the copies that were never received. */
void send_buffers_close(void);
