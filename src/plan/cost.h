/* The cost model: a launch's time from its arithmetic and the bytes that it touches. */
#ifndef HD_PLAN_COST_H
#define HD_PLAN_COST_H

#include "ops/program.h"

#define HD_CALL_SECONDS 50e-9

/* Of one core, or one GPU. */
typedef struct hd_rates {
    double flops_per_s; /* in f64 */
    double bytes_per_s;
} hd_rates;

static const hd_rates hd_typical_rates = {40e9, 20e9};

static inline double hd_seconds_at(const hd_program *program, const hd_launch *launch,
                                   const hd_rates *rates)
{
    /* It only stands for work, and says how long that takes. */
    if (launch->routine->ignores_inputs)
        return HD_MAX(launch->seconds, HD_CALL_SECONDS);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < hd_launch_input_count(launch); i++)
        bytes += program->tile_bytes.items[launch->reads[i].id];
    for (uint32_t i = 0; i < launch->write_count; i++)
        bytes += program->tile_bytes.items[launch->writes[i].id];
    const double flops = launch->flops * (hd_launch_dtype(launch) == HEDDLE_F64 ? 1 : 0.5);
    return HD_CALL_SECONDS + launch->seconds + flops * (1 / rates->flops_per_s) +
           (double)bytes * (1 / rates->bytes_per_s);
}

/* Before anything is measured. */
static inline double hd_modelled_seconds(const hd_program *program, const hd_launch *launch)
{
    return hd_seconds_at(program, launch, &hd_typical_rates);
}

#endif
