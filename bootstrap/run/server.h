/* The PMI-1 server that adverb-run's ranks talk to. */
#pragma once

#include "job.h"

/* Reads and answers what the rank has sent. */
void server_serve(struct job *job, struct rank *rank);

/* Asks rank 0 for a report on who waits for whom. False if the job is not at that point. */
bool server_ask_report(struct job *job);
void server_destroy(struct job *job);
