/* Collectives as flat reads and writes of a board. */
#pragma once

#include "board.h"
#include "run.h"

/* Does the whole collective, or nothing and false if it is better left to a schedule. */
bool flat_run(struct board *board, const struct call *call);

/* flat_run() for the kinds whose blocks differ in length. */
void flat_run_varying(struct board *board, const struct call *call);
