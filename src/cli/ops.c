#include "cli/cli.h"

static heddle_status ops(heddle *context, const arguments *given)
{
    const char *text = NULL;
    const heddle_status status = heddle_ops(context, given->operand, &text);
    if (status == HEDDLE_OK && heddle_rank(context) == 0)
        (void)fputs(text, stdout);
    return status;
}

const command ops_command = {"ops", "[OP]",        "list the ops and their attributes",
                             false, PLUGIN_OPTION, ops};
