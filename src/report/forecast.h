/* Telling what a job would do. */
#ifndef HD_REPORT_FORECAST_H
#define HD_REPORT_FORECAST_H

#include "plan/simulate.h"
#include "report/json.h"

typedef struct hd_prediction {
    const hd_program *program;
    const hd_cluster_model *model;
    bool is_calibrated, is_described;
    hd_forecast forecast;
    hd_json json;
} hd_prediction;

void hd_print_forecast(FILE *file, const hd_prediction *prediction);

/* A schedule can be too long to hold, so its launches are printed as the simulation starts them,
 * by an onlooker whose context is the prediction, and its figures afterwards. */
void hd_print_simulated_launch(void *prediction, const hd_simulated_launch *launch);
void hd_print_forecast_json(hd_prediction *prediction);

/* The graph of kernels, for Graphviz. */
void hd_print_dot(FILE *file, const hd_graph *graph);

#endif
