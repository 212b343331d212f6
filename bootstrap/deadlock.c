/*
 * Proving a deadlock by waves down the tree and back; activity.h states the proof. The root starts
 * one only while it is stuck itself, and a rank that is not stuck does not pass it on. A stopped
 * rank holds the wave up until it resumes.
 */
#include "clock.h"
#include "watch.h"

enum { WAVE_INTERVAL_MS = 400, WAVES_ALIKE = 3, LOOKS_BETWEEN_WAVES = 2 };

static void schedule_wave(struct watch *watch)
{
    loop_timer_start(watch->tree.loop, &watch->waves.timer, WAVE_INTERVAL_MS * NS_PER_MS);
}

static void judge(struct watch *watch)
{
    const struct wave_tally *tally = &watch->waves.tally;
    const struct wave_tally *previous = &watch->waves.previous;

    /* Epochs only grow, so an equal sum means that every one is equal. */
    if (!tally->all_stuck || tally->sent != tally->received)
        watch->waves.alike = 0;
    else
        watch->waves.alike = tally->epochs == previous->epochs ? watch->waves.alike + 1 : 1;
    watch->waves.previous = *tally;
    if (watch->waves.alike >= WAVES_ALIKE && tally->all_looked)
        census_request(watch, true);
    else
        schedule_wave(watch);
}

static void answer_if_complete(struct watch *watch)
{
    if (watch->waves.unanswered)
        return;
    if (watch_rank(watch) == 0)
        judge(watch);
    else
        tree_send(&watch->tree, neighbour_bit(PARENT), FRAME_TALLY, &watch->waves.tally,
                  sizeof watch->waves.tally);
}

static void join_wave(struct watch *watch)
{
    const struct activity activity = watch_activity(watch);

    watch->waves.tally = (struct wave_tally){
        .all_stuck = activity.stuck && !watch->tree.missing,
        .all_looked = activity.looks >= watch->waves.looks + LOOKS_BETWEEN_WAVES,
        .epochs = activity.epoch,
        .sent = activity.sent,
        .received = activity.received,
    };
    watch->waves.looks = activity.looks;
    if (watch->waves.tally.all_stuck)
        watch->waves.unanswered =
            tree_send(&watch->tree, tree_children(&watch->tree), FRAME_WAVE, NULL, 0);
    answer_if_complete(watch);
}

static void start_wave(struct loop_timer *timer)
{
    struct watch *watch = container_of(timer, struct watch, waves.timer);

    if (!watch->leaving.is_over)
        join_wave(watch);
}

void deadlock_start(struct watch *watch)
{
    watch->waves.timer.fire = start_wave;
    if (watch_rank(watch) == 0)
        schedule_wave(watch);
}

void deadlock_on_frame(struct watch *watch, int neighbour, const struct frame *frame)
{
    struct wave_tally *tally = &watch->waves.tally;
    struct wave_tally below;

    if (frame->kind == FRAME_WAVE) {
        join_wave(watch);
        return;
    }
    frame_read(frame, &below, sizeof below);
    tally->all_stuck &= below.all_stuck;
    tally->all_looked &= below.all_looked;
    tally->epochs += below.epochs;
    tally->sent += below.sent;
    tally->received += below.received;
    watch->waves.unanswered &= ~neighbour_bit(neighbour);
    answer_if_complete(watch);
}
