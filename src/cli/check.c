#include <inttypes.h>

#include "cli/cli.h"

static void print_array(const heddle_array_info *info)
{
    int width =
        printf("%s%s%s", info->id, info->result ? "." : "", info->result ? info->result : "");
    printf("%*s%-18s", width < 16 ? 16 - width : 1, "", info->op ? info->op : "input");
    width = printf("(");
    for (size_t axis = 0; axis < info->ndim; axis++)
        width += printf("%s%" PRId64, axis ? ", " : "", info->shape[axis]);
    printf(")%*s%-7s%" PRIu64 " bytes\n", width < 20 ? 20 - width : 1, "", info->dtype_name,
           info->bytes);
}

static heddle_status check(heddle *context, const arguments *given)
{
    heddle_graph *graph = heddle_graph_create(context);
    heddle_load(graph, given->operand, &given->job);
    const heddle_status status = heddle_check(graph);
    heddle_array_info info;
    for (size_t i = 0;
         status == HEDDLE_OK && heddle_rank(context) == 0 && heddle_describe_array(graph, i, &info);
         i++) {
        if (info.id && !given->order)
            print_array(&info);
        else if (info.id && info.op && info.first_result)
            puts(info.id);
    }
    heddle_graph_destroy(graph);
    return status;
}

const command check_command = {
    "check", "JOB", "check a job without running it", true, JOB_OPTIONS | ORDER_OPTION, check};
