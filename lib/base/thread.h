/* The library's own threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* With every signal blocked, so that the application's handlers never run on it. Sets errno. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* How many threads this process has; 0 without /proc. */
int process_thread_count(void);
