/* The routine behind attention: one step of an online softmax. For each query it keeps the largest
 * score so far, and the sums of exp(score - largest) with and without the values as factors. */
#ifndef HD_OPS_ATTEND_H
#define HD_OPS_ATTEND_H

#include "base/numbers.h"
#include "ops/online_softmax.h"
#include "ops/routine.h"

/* The axes of Q, K, V and the result. */
enum { HD_BATCH, HD_HEADS, HD_TOKENS, HD_FEATURES };

enum {
    HD_ATTEND_FIRST = 1, /* the outputs hold nothing yet */
    HD_ATTEND_LAST = 2   /* out[0] is divided by the weights' sum */
};

/* The params start with this. */
typedef struct hd_attention {
    double scale;
    int64_t group; /* query heads for each head of K and V */
    bool causal;
} hd_attention;

/* "attend": adds the keys in[1] and the values in[2] to the result out[0] and the totals out[1] of
 * the queries in[0]. The queries' heads are whole groups, or a part of one, and the keys' heads are
 * those groups'. All are packed, and have one dtype. Without keys, the result is 0. */
extern const hd_routine hd_attend_routine;

/* How many of the keys are seen by the queries before token `end` of the whole sequence. */
static inline int64_t hd_keys_seen(const hd_attention *attention, const hd_view *keys, int64_t end)
{
    const int64_t count = keys->shape.dim[HD_TOKENS];
    return attention->causal ? HD_MIN(count, end - keys->origin[HD_TOKENS]) : count;
}

/* The scratch that the CPU's code needs, for keys and values with this many features together. */
uint64_t hd_attend_scratch_bytes(int64_t features);

#endif
