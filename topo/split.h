/* Deals cores or GPUs out to ranks. Every rank gets the same answer from the same table. */
#ifndef HD_TOPO_SPLIT_H
#define HD_TOPO_SPLIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct hd_split {
    size_t rank_count, item_count;
    uint32_t *liking; /* by rank, then item: 0 where the rank cannot use it, else more is better */
    uint32_t *owner;  /* by item; HD_NONE where no rank can use it */
    uint32_t *held;   /* by rank: how many items it owns */
    uint32_t *search; /* scratch */
} hd_split;

/* All likings start at 0. False when out of memory. */
bool hd_split_init(hd_split *split, size_t rank_count, size_t item_count);
void hd_split_clear(hd_split *split);

static inline uint32_t *hd_split_liking(const hd_split *split, size_t rank, size_t item)
{
    return &split->liking[rank * split->item_count + item];
}

/* Makes the counts as even as they can be. Within that, no trade between two ranks would raise
 * the sum of the likings. */
void hd_split_deal(hd_split *split);

#endif
