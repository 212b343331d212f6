#include "rail_card.h"
#include "errors.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

size_t rail_card_bytes(const struct rail_card *card)
{
    return offsetof(struct rail_card, rails) + card->rail_count * sizeof card->rails[0];
}

adv_result rail_card_fetch(struct directory *directory, int rank, struct rail_card *card)
{
    char bytes[CARD_MAX] = {0};
    size_t count;
    const adv_result result = directory->ops->lookup(directory, rank, CARD_VERBS, bytes, &count);

    if (result != ADV_OK)
        return result;
    if (count == 0)
        return error_set(ADV_ERR_DEVICE,
                         "rank %d has no usable RDMA adapter; run 'adverb-info' on its host, and "
                         "if it has none, set up soft-RoCE there with 'rdma link add rxe0 type "
                         "rxe netdev eth0'",
                         rank);
    memcpy(card, bytes, sizeof *card);
    if (card->rail_count > RAILS_MAX || count != rail_card_bytes(card))
        return error_set(ADV_ERR_DEVICE, "rank %d runs another version of Adverb", rank);
    return ADV_OK;
}

static unsigned pair_in_order(const struct rail_card *first, const struct rail_card *second,
                              bool across_routers, struct rail_pair *pairs)
{
    bool taken[RAILS_MAX] = {false};
    unsigned count = 0;

    for (uint8_t i = 0; i < first->rail_count; i++)
        for (uint8_t j = 0; j < second->rail_count; j++) {
            const struct rail_address *a = &first->rails[i];
            const struct rail_address *b = &second->rails[j];
            if (taken[j] || a->is_infiniband != b->is_infiniband ||
                (a->network != b->network && !across_routers))
                continue;
            taken[j] = true;
            pairs[count++] = (struct rail_pair){i, j};
            break;
        }
    return count;
}

unsigned rail_card_pair(const struct rail_card *mine, const struct rail_card *theirs, bool leads,
                        struct rail_pair pairs[RAILS_MAX])
{
    const struct rail_card *first = leads ? mine : theirs;
    const struct rail_card *second = leads ? theirs : mine;
    unsigned count = pair_in_order(first, second, false, pairs);

    /* Subnets may be separate fabrics, so only ranks that share none try a route between them. */
    if (count == 0)
        count = pair_in_order(first, second, true, pairs);
    for (unsigned i = 0; i < count && !leads; i++)
        pairs[i] = (struct rail_pair){.mine = pairs[i].theirs, .theirs = pairs[i].mine};
    return count;
}

struct address_text rail_address_text(const struct rail_address *address)
{
    struct address_text name;
    struct in6_addr gid;

    memcpy(&gid, address->gid, sizeof gid);
    if (address->is_infiniband)
        snprintf(name.text, sizeof name.text, "LID %u", address->lid);
    else if (IN6_IS_ADDR_V4MAPPED(&gid))
        inet_ntop(AF_INET, &gid.s6_addr[12], name.text, sizeof name.text);
    else
        inet_ntop(AF_INET6, &gid, name.text, sizeof name.text);
    return name;
}
