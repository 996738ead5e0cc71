#include "plan/predictor.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* Sizes are octaves of modelled time, upward from 2^-25 s. */
enum { SIZES = 32, SMALLEST_EXPONENT = -25, SAMPLES = 8 };

/* The mean of the last few samples without the largest. So one outlier counts for nothing, even
 * as the first sample, and a lasting change takes over within SAMPLES launches. */
typedef struct ratio {
    float samples[SAMPLES];
    float value; /* 0 until there are two samples */
    uint32_t seen;
} ratio;

typedef struct kind {
    const hd_routine *routine;
    heddle_dtype dtype;
    uint32_t variant, tiny_ones;
    ratio any_size, anywhere[SIZES]; /* over all nodes, with their slowness divided out */
    ratio *by_node;                  /* SIZES for each node */
} kind;

typedef struct node_speed {
    ratio slowness[2]; /* against the others: at what only cores do, and at what suits GPUs */
    double gain;       /* as assumed of the second; or 0 */
} node_speed;

struct hd_predictor {
    uint32_t node_count, last_kind;
    HD_VECTOR(kind) kinds;
    node_speed nodes[];
};

static bool suits_gpus(const kind *k)
{
    return k->variant & HD_SUITS_GPUS;
}

static void observe(ratio *r, double sample)
{
    r->samples[r->seen % SAMPLES] = (float)sample;
    r->seen = r->seen + 1 == 2 * SAMPLES ? SAMPLES : r->seen + 1;
    float largest = 0;
    float rest = 0;
    for (int i = 0; i < SAMPLES; i++) {
        rest += HD_MIN(r->samples[i], largest);
        largest = HD_MAX(r->samples[i], largest);
    }
    if (r->seen > 1)
        r->value = rest / (float)(HD_MIN(r->seen, SAMPLES) - 1);
}

static double value_or(const ratio *r, double fallback)
{
    return r->value > 0 ? r->value : fallback;
}

hd_predictor *hd_predictor_create(uint32_t node_count)
{
    hd_predictor *predictor = calloc(1, sizeof *predictor + node_count * sizeof(node_speed));
    if (predictor)
        predictor->node_count = node_count;
    return predictor;
}

void hd_predictor_destroy(hd_predictor *predictor)
{
    if (!predictor)
        return;
    for (size_t i = 0; i < predictor->kinds.count; i++)
        free(predictor->kinds.items[i].by_node);
    free(predictor->kinds.items);
    free(predictor);
}

void hd_predictor_assume(hd_predictor *predictor, uint32_t node, bool with_gpus, double slowness)
{
    for (int i = 0; i < SAMPLES; i++)
        observe(&predictor->nodes[node].slowness[with_gpus], slowness);
    if (with_gpus)
        predictor->nodes[node].gain = 1 / slowness;
}

double hd_assumed_gain(const hd_predictor *predictor, uint32_t node)
{
    return predictor->nodes[node].gain;
}

static bool find_kind(hd_predictor *predictor, const hd_routine *routine, heddle_dtype dtype,
                      uint32_t variant)
{
    for (size_t tried = 0; tried < predictor->kinds.count; tried++) {
        const kind *known = &predictor->kinds.items[predictor->last_kind];
        if (known->routine == routine && known->dtype == dtype && known->variant == variant)
            return true;
        if (++predictor->last_kind == predictor->kinds.count)
            predictor->last_kind = 0;
    }
    const kind added = {routine, dtype, variant,
                        .by_node = calloc(predictor->node_count, SIZES * sizeof(ratio))};
    if (!added.by_node || !hd_vector_push(&predictor->kinds, added)) {
        free(added.by_node);
        return false;
    }
    predictor->last_kind = (uint32_t)predictor->kinds.count - 1;
    return true;
}

bool hd_predictor_classify(hd_predictor *predictor, const hd_routine *routine, heddle_dtype dtype,
                           uint32_t variant, double modelled_s, hd_cost *cost)
{
    if (!find_kind(predictor, routine, dtype, variant))
        return false;
    modelled_s = HD_MAX(modelled_s, HD_CALL_SECONDS);
    uint64_t bits = 0;
    memcpy(&bits, &modelled_s, sizeof bits);
    const int size = (int)(bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1) - SMALLEST_EXPONENT;
    *cost = (hd_cost){modelled_s, predictor->last_kind, (uint32_t)HD_MIN(size, SIZES - 1)};
    return true;
}

double hd_predict(const hd_predictor *predictor, const hd_cost *cost, uint32_t node)
{
    const kind *k = &predictor->kinds.items[cost->kind];
    const ratio *here = &k->by_node[node * SIZES + cost->size];
    if (here->value > 0)
        return cost->modelled_s * here->value;
    return cost->modelled_s * value_or(&k->anywhere[cost->size], value_or(&k->any_size, 1)) *
           value_or(&predictor->nodes[node].slowness[suits_gpus(k)], 1);
}

uint32_t hd_predictor_samples(const hd_predictor *predictor, const hd_cost *cost, uint32_t node)
{
    const kind *k = &predictor->kinds.items[cost->kind];
    return HD_MIN(k->by_node[node * SIZES + cost->size].seen, SAMPLES);
}

void hd_predictor_learn(hd_predictor *predictor, const hd_cost *cost, uint32_t node,
                        double measured_s)
{
    /* Shorter launches are mostly overhead, which tells nothing of other sizes or of the node. */
    const double telling_s = 10e-6;
    kind *k = &predictor->kinds.items[cost->kind];
    ratio *here = &k->by_node[node * SIZES + cost->size];
    const bool is_tiny = measured_s < telling_s && cost->modelled_s < telling_s;
    /* Learning from each of those would cost more than it could save. */
    if (is_tiny && here->seen >= SAMPLES && ++k->tiny_ones % SAMPLES != 0)
        return;
    const double sample = HD_MAX(measured_s, HD_CALL_SECONDS) / cost->modelled_s;
    observe(here, sample);
    if (is_tiny)
        return;
    ratio *anywhere = &k->anywhere[cost->size];
    ratio *of_node = &predictor->nodes[node].slowness[suits_gpus(k)];
    const double slowness = value_or(of_node, 1);
    if (predictor->node_count > 1 && anywhere->value > 0)
        observe(of_node, sample / anywhere->value);
    observe(anywhere, sample / slowness);
    if (cost->modelled_s >= telling_s)
        observe(&k->any_size, sample / slowness);
}
