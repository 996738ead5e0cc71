/* Predicts how long launches take. It starts from a cost model, and learns the ratio of measured
 * to modelled time for each kind of launch, size and node. */
#ifndef HD_PLAN_PREDICTOR_H
#define HD_PLAN_PREDICTOR_H

#include "plan/cost.h"

typedef struct hd_predictor hd_predictor;

/* What a prediction depends on, besides the node. */
typedef struct hd_cost {
    double modelled_s;
    uint32_t kind, size;
} hd_cost;

/* NULL when out of memory. */
hd_predictor *hd_predictor_create(uint32_t node_count);
void hd_predictor_destroy(hd_predictor *predictor);

/* A bit of `variant`. What a node's GPUs achieve tells nothing of launches that need its cores. */
enum { HD_SUITS_GPUS = 1 << 16 };

/* Where a node is known to take `slowness` times as long as the model says: for the launches that
 * suit GPUs, or else for the others. */
void hd_predictor_assume(hd_predictor *predictor, uint32_t node, bool with_gpus, double slowness);
/* The inverse of the slowness that was assumed with GPUs, or 0. */
double hd_assumed_gain(const hd_predictor *predictor, uint32_t node);

/* Launches share a kind when they have the same routine, dtype and `variant`. False when out of
 * memory. */
bool hd_predictor_classify(hd_predictor *predictor, const hd_routine *routine, heddle_dtype dtype,
                           uint32_t variant, double modelled_s, hd_cost *cost);

double hd_predict(const hd_predictor *predictor, const hd_cost *cost, uint32_t node);
/* How many launches of this kind and size it has learnt from on the node, up to those it keeps. */
uint32_t hd_predictor_samples(const hd_predictor *predictor, const hd_cost *cost, uint32_t node);
void hd_predictor_learn(hd_predictor *predictor, const hd_cost *cost, uint32_t node,
                        double measured_s);

#endif
