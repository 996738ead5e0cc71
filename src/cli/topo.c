#include "cli/cli.h"

static heddle_status topo(heddle *context, const arguments *given)
{
    const char *text = NULL;
    const heddle_status status = heddle_topology(context, given->json, &text);
    if (status == HEDDLE_OK && heddle_rank(context) == 0)
        (void)fputs(text, stdout);
    return status;
}

const command topo_command = {"topo",
                              NULL,
                              "show the cores, memory and GPUs that each rank will use",
                              false,
                              JSON_OPTION | SETTING_OPTIONS,
                              topo};
