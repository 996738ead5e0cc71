#include "cli/cli.h"

static heddle_status plan(heddle *context, const arguments *given)
{
    heddle_graph *graph = heddle_graph_create(context);
    heddle_load(graph, given->operand, &given->job);
    const heddle_form form = given->dot ? HEDDLE_DOT : given->json ? HEDDLE_JSON : HEDDLE_TEXT;
    const heddle_status status = heddle_plan(graph, given->cluster, form, stdout);
    heddle_graph_destroy(graph);
    return status;
}

const command plan_command = {"plan",
                              "JOB",
                              "predict a job's schedule, time and memory",
                              true,
                              JOB_OPTIONS | PLAN_OPTIONS | JSON_OPTION | SETTING_OPTIONS,
                              plan};
