#include "topo/split.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { SEARCH_TABLES = 3 };

bool hd_split_init(hd_split *split, size_t rank_count, size_t item_count)
{
    const size_t pairs = rank_count * item_count;
    uint32_t *tables =
        calloc(pairs + item_count + (1 + SEARCH_TABLES) * rank_count, sizeof *tables);
    if (!tables)
        return false;
    *split = (hd_split){rank_count,
                        item_count,
                        tables,
                        tables + pairs,
                        tables + pairs + item_count,
                        tables + pairs + item_count + rank_count};
    return true;
}

void hd_split_clear(hd_split *split)
{
    free(split->liking);
    *split = (hd_split){0};
}

/* Gets `needy` one more item: a free one, or another rank's that can be replaced in the same way.
 * This is the breadth-first search of bipartite matching. */
static bool gain_item(hd_split *split, uint32_t needy)
{
    uint32_t *queue = split->search, *asked_by = queue + split->rank_count,
             *asked_for = asked_by + split->rank_count;
    memset(asked_by, 0xff, split->rank_count * sizeof *asked_by); /* HD_NONE */
    queue[0] = asked_by[needy] = needy;

    for (size_t next = 0, count = 1; next < count; next++) {
        uint32_t rank = queue[next];
        for (uint32_t item = 0; item < split->item_count; item++) {
            const uint32_t owner = split->owner[item];
            if (!*hd_split_liking(split, rank, item))
                continue;
            if (owner == HD_NONE) {
                for (split->owner[item] = rank; rank != needy; rank = asked_by[rank])
                    split->owner[asked_for[rank]] = asked_by[rank];
                split->held[needy]++;
                return true;
            }
            if (asked_by[owner] == HD_NONE) {
                asked_by[owner] = rank;
                asked_for[owner] = item;
                queue[count++] = owner;
            }
        }
    }
    return false;
}

/* How much better `rank` likes the item than its owner does. */
static int64_t gain_of(const hd_split *split, uint32_t rank, size_t item)
{
    const int64_t liking = *hd_split_liking(split, rank, item);
    return liking ? liking - *hd_split_liking(split, split->owner[item], item) : INT64_MIN / 2;
}

static bool swap_item(hd_split *split, size_t item)
{
    bool swapped = false;
    for (size_t other = item + 1; other < split->item_count; other++) {
        const uint32_t first = split->owner[item], second = split->owner[other];
        if (second == HD_NONE || gain_of(split, second, item) + gain_of(split, first, other) <= 0)
            continue;
        split->owner[item] = second;
        split->owner[other] = first;
        swapped = true;
    }
    return swapped;
}

/* A gift to a rank that holds one less leaves the counts as even as they were. */
static bool give_item(hd_split *split, size_t item)
{
    bool given = false;
    for (uint32_t rank = 0; rank < split->rank_count; rank++) {
        const uint32_t owner = split->owner[item];
        if (split->held[rank] >= split->held[owner] || gain_of(split, rank, item) <= 0)
            continue;
        split->held[owner]--;
        split->held[rank]++;
        split->owner[item] = rank;
        given = true;
    }
    return given;
}

void hd_split_deal(hd_split *split)
{
    for (size_t item = 0; item < split->item_count; item++)
        split->owner[item] = HD_NONE;

    /* A rank that misses a round can never gain again. */
    size_t left = split->item_count;
    for (uint32_t round = 0; round < split->item_count; round++)
        for (uint32_t rank = 0; rank < split->rank_count && left > 0; rank++)
            left -= split->held[rank] == round && gain_item(split, rank);

    for (bool traded = true; traded;) {
        traded = false;
        for (size_t item = 0; item < split->item_count; item++)
            if (split->owner[item] != HD_NONE) {
                traded |= swap_item(split, item);
                traded |= give_item(split, item);
            }
    }
}
