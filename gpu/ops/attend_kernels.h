#ifndef HD_GPU_OPS_ATTEND_KERNELS_H
#define HD_GPU_OPS_ATTEND_KERNELS_H

#include "gpu/kernel.h"
#include "ops/online_softmax.h"

/* A thread takes this many keys of one query, and neighbouring threads take neighbouring queries.
 */
enum { HD_KEYS_IN_RUN = 64 };

typedef struct hd_attend_args {
    hd_elements scores;             /* (heads, keys, tokens) */
    hd_elements run_tops, run_sums; /* (runs, queries) */
    hd_matrix out, totals;          /* a row for each query of each head */
    int64_t tokens, keys, runs;
    int64_t seen; /* the keys that the first token sees; each next one sees one more */
    double scale;
    bool first;
} hd_attend_args;

HD_ON_DEVICE int64_t hd_score_place(const hd_attend_args *args, int64_t query, int64_t key)
{
    return (query / args->tokens * args->keys + key) * args->tokens + query % args->tokens;
}

/* Scaled, masked, and rounded as its largest will be. */
HD_ON_DEVICE double hd_score(const hd_attend_args *args, int64_t query, int64_t key)
{
    if (key >= args->seen + query % args->tokens)
        return -INFINITY;
    const double score = args->scale * hd_load(args->scores, hd_score_place(args, query, key));
    return args->scores.single ? (float)score : score;
}

HD_ON_DEVICE double hd_largest_before(const hd_attend_args *args, int64_t query)
{
    return args->first ? -INFINITY : hd_entry(&args->totals, query, HD_LARGEST_SCORE);
}

HD_ON_DEVICE double hd_largest_now(const hd_attend_args *args, int64_t query)
{
    double largest = hd_largest_before(args, query);
    for (int64_t run = 0; run < args->runs; run++)
        largest = fmax(largest, hd_load(args->run_tops, run * args->out.rows + query));
    return largest;
}

HD_KERNEL(hd_top_scores_kernel, hd_attend_args)
{
    for (int64_t at = thread.index; at < args->runs * args->out.rows; at += thread.count) {
        const int64_t query = at % args->out.rows, first = at / args->out.rows * HD_KEYS_IN_RUN;
        double top = -INFINITY;
        for (int64_t key = first; key < first + HD_KEYS_IN_RUN && key < args->keys; key++)
            top = fmax(top, hd_score(args, query, key));
        hd_put(args->run_tops, at, top);
    }
}

HD_KERNEL(hd_weigh_scores_kernel, hd_attend_args)
{
    for (int64_t at = thread.index; at < args->runs * args->out.rows; at += thread.count) {
        const int64_t query = at % args->out.rows, first = at / args->out.rows * HD_KEYS_IN_RUN;
        const double shift = hd_score_shift(hd_largest_now(args, query));
        double sum = 0;
        for (int64_t key = first; key < first + HD_KEYS_IN_RUN && key < args->keys; key++) {
            const double score = hd_score(args, query, key) - shift;
            const double weight = args->scores.single ? expf((float)score) : exp(score);
            hd_put(args->scores, hd_score_place(args, query, key), weight);
            sum += weight;
        }
        hd_put(args->run_sums, at, sum);
    }
}

/* Brings the totals and the result so far to the new largest scores. */
HD_KERNEL(hd_update_totals_kernel, hd_attend_args)
{
    for (int64_t query = thread.index; query < args->out.rows; query += thread.count) {
        const double largest = hd_largest_now(args, query);
        const double fade = exp(hd_largest_before(args, query) - hd_score_shift(largest));
        double sum = args->first ? 0 : fade * hd_entry(&args->totals, query, HD_WEIGHT_SUM);
        for (int64_t run = 0; run < args->runs; run++)
            sum += hd_load(args->run_sums, run * args->out.rows + query);
        hd_set_entry(&args->totals, query, HD_LARGEST_SCORE, largest);
        hd_set_entry(&args->totals, query, HD_WEIGHT_SUM, sum);
        for (int64_t j = 0; !args->first && j < args->out.columns; j++)
            hd_set_entry(&args->out, query, j, fade * hd_entry(&args->out, query, j));
    }
}

HD_KERNEL(hd_divide_by_totals_kernel, hd_attend_args)
{
    const hd_matrix *out = &args->out;
    for (int64_t at = thread.index; at < out->rows * out->columns; at += thread.count)
        hd_put(out->elements, at,
               hd_load(out->elements, at) /
                   hd_entry(&args->totals, at / out->columns, HD_WEIGHT_SUM));
}

#endif
