/* Starting and ending the engine, and reading its counters. */
#pragma once

#include "engine.h"

/* Joins the job. On failure, error_text() has the cause and only engine_close() may follow.
 * engine->directory is set as soon as the rank is known. */
adv_result engine_open(struct engine *engine, const adv_options *options);

/* Inside the engine: returns once every rank has called it, and all traffic has arrived. */
void engine_quiesce(struct engine *engine);

/* Inside the engine, for good: reports messages never received under call's name, and frees. */
void engine_close(struct engine *engine, const char *call);

/* Inside the engine. */
void engine_count(struct engine *engine, struct counter_list *list);

/* Inside the engine: adv_register() and adv_deregister(). */
adv_result engine_register(struct engine *engine, void *memory, size_t bytes);
adv_result engine_deregister(struct engine *engine, void *memory);
