/* The native calls for layouts. */
// ranks: 2
#include "job.h"

enum { COUNT = 5000 };

static struct job job;

static void ranks_may_describe_data_differently(void)
{
    static double sent[COUNT][4], received[COUNT];
    static ptrdiff_t backwards[COUNT];
    const adv_layout *strided, *indexed;
    adv_request *request;

    for (int i = 0; i < COUNT; i++) {
        sent[i][0] = i + job.rank;
        backwards[i] = COUNT - 1 - i;
    }
    CHECK_OK(adv_layout_strided(COUNT, 1, 4, ADV_DOUBLE, &strided));
    CHECK_OK(adv_layout_indexed(COUNT, NULL, backwards, ADV_DOUBLE, &indexed));
    CHECK_OK(adv_irecv(job.world, adv_array(received, 1, indexed), !job.rank, 0, &request));
    CHECK_OK(adv_layout_free(&indexed));
    CHECK_OK(adv_send(job.world, adv_array(sent, 1, strided), !job.rank, 0));
    CHECK_OK(adv_layout_free(&strided));
    CHECK_OK(adv_wait(&request, NULL));
    for (int i = 0; i < COUNT; i++)
        CHECK(received[COUNT - 1 - i] == i + !job.rank);
}

static void a_record_packs_from_any_offset(void)
{
    struct person {
        int age;
        char name[3];
    } people[] = {{1, "ann"}, {2, "bob"}};
    const adv_field name = {offsetof(struct person, name), 3, NULL};
    const adv_layout *layout;
    char packed[4];

    CHECK_OK(adv_layout_record(1, &name, sizeof *people, &layout));
    CHECK(adv_layout_size(layout) == 3 && adv_layout_extent(layout) == sizeof *people);
    CHECK_OK(adv_pack(adv_array(people, 2, layout), 1, packed, 4));
    CHECK(memcmp(packed, "nnbo", 4) == 0);
    CHECK_OK(adv_unpack(adv_array(people, 2, layout), 2, "ar", 2));
    CHECK(people[0].name[2] == 'a' && people[1].name[0] == 'r' && people[1].age == 2);
    CHECK_REFUSED(adv_pack(adv_array(people, 2, layout), 3, packed, 4), ADV_ERR_ARGUMENT,
                  "outside");
    CHECK_OK(adv_layout_free(&layout));
}

static void misuse_is_refused(void)
{
    const adv_layout *layout;
    const adv_op *op;

    CHECK_REFUSED(adv_layout_strided(1, 1, 1, ADV_INT, NULL), ADV_ERR_ARGUMENT, "result");
    CHECK_REFUSED(adv_layout_strided(2, 1, PTRDIFF_MAX, ADV_INT, &layout), ADV_ERR_ARGUMENT,
                  "2^60");
    CHECK_REFUSED(adv_layout_indexed(1, NULL, NULL, ADV_INT, &layout), ADV_ERR_ARGUMENT, "starts");
    CHECK_REFUSED(adv_op_create(NULL, NULL, true, &op), ADV_ERR_ARGUMENT, "function");
    CHECK(!adv_layout_of(ADV_ELEMENT_MIXED) && !adv_op_of(ADV_OP_USER));
}

int main(void)
{
    job = job_join((adv_options){.errors_return = true});
    ranks_may_describe_data_differently();
    a_record_packs_from_any_offset();
    misuse_is_refused();
    adv_finalize(job.context);
    return 0;
}
