/* A frame in a ring is whole exactly when all of its bytes have landed, in whatever order. */
#include "frame.h"
#include "unit.h"

enum { PAYLOAD_MAX = 1024, SLOT_BYTES = sizeof(struct frame) + PAYLOAD_MAX };

struct slot {
    _Alignas(struct frame) uint8_t bytes[SLOT_BYTES];
};

static struct frame *frame_in(struct slot *slot)
{
    return (struct frame *)slot->bytes;
}

/* Bytes that make sums wrap, carry or vanish are far more likely than by chance. */
static void fill_awkwardly(void *memory, size_t bytes, uint64_t *random)
{
    static const uint8_t awkward[] = {0, 0x80, 0xff, 1};
    const size_t style = random_below(random, 6);

    for (size_t i = 0; i < bytes; i++)
        ((uint8_t *)memory)[i] = style < 4    ? awkward[style]
                                 : style == 4 ? awkward[random_below(random, 4)]
                                              : (uint8_t)random_next(random);
}

static void land_at_random(const struct slot *sent, size_t length, bool is_sealed, uint64_t *random)
{
    struct slot ring = {0};
    size_t order[SLOT_BYTES];

    for (size_t i = 0; i < length; i++) {
        const size_t other = random_below(random, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    assert_false(frame_is_whole(frame_in(&ring)));
    for (size_t i = 0; i < length; i++) {
        ring.bytes[order[i]] = sent->bytes[order[i]];
        assert_int_equal(frame_is_whole(frame_in(&ring)),
                         is_sealed && memcmp(ring.bytes, sent->bytes, length) == 0);
    }
}

static void try_frames(bool is_sealed)
{
    uint64_t random = test_seed();

    for (size_t round = 0; round < test_effort(2000, 10000, 500000); round++) {
        const size_t bytes = random_below(&random, round % 16 ? 41 : PAYLOAD_MAX + 1);
        char payload[PAYLOAD_MAX];
        struct slot sent;
        struct header header;
        uint32_t stamp;

        fill_awkwardly(&sent, sizeof sent, &random);
        fill_awkwardly(payload, bytes, &random);
        fill_awkwardly(&header, sizeof header, &random);
        fill_awkwardly(&stamp, sizeof stamp, &random);
        if (is_sealed) {
            frame_seal(frame_in(&sent), stamp, header, payload, bytes);
            assert_memory_equal(frame_in(&sent)->payload, payload, bytes);
        } else {
            frame_label(frame_in(&sent), stamp, header, bytes);
        }
        land_at_random(&sent, sizeof(struct frame) + bytes, is_sealed, &random);
    }
}

static void a_sealed_frame_is_whole_once_every_byte_is_right(void **state)
{
    (void)state;
    try_frames(true);
}

static void a_labelled_frame_is_never_whole(void **state)
{
    (void)state;
    try_frames(false);
}

static void sequence_numbers_wrap_and_ignore_credit_and_kind(void **state)
{
    const uint32_t last = UINT32_MAX << STAMP_SEQUENCE_SHIFT;
    const uint32_t loaded = last + (STAMP_CREDIT_MAX << STAMP_CREDIT_SHIFT) + STAMP_KIND_MASK;

    (void)state;
    assert_true(stamp_is_due(loaded, last));
    assert_false(stamp_is_due(loaded, 0));
    assert_int_equal(stamp_credit(loaded), STAMP_CREDIT_MAX);
    assert_int_equal(stamp_next(loaded), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sealed_frame_is_whole_once_every_byte_is_right),
        cmocka_unit_test(a_labelled_frame_is_never_whole),
        cmocka_unit_test(sequence_numbers_wrap_and_ignore_credit_and_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
