#include "cli/cli.h"

static heddle_status calibrate(heddle *context, const arguments *given)
{
    const char *text = NULL;
    const heddle_status status = heddle_calibrate(context, given->force, given->json, &text);
    if (status == HEDDLE_OK && heddle_rank(context) == 0)
        (void)fputs(text, stdout);
    return status;
}

const command calibrate_command = {.name = "calibrate",
                                   .help =
                                       "measure this node, and show where its GPUs start to win",
                                   .options = FORCE_OPTION | JSON_OPTION | SETTING_OPTIONS,
                                   .run = calibrate};
