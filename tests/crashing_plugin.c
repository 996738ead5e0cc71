/* A plugin whose op ends its process past the first row of tiles: by a signal, or with none by
 * exit(0). */
#include <signal.h>
#include <stdlib.h>

#include "heddle.h"

static bool crash(heddle_call *call)
{
    if (call->out->origin[0] == 0)
        return true;
    if (call->params[0] == 0)
        exit(0);
    return raise((int)call->params[0]) == 0;
}

static const heddle_op ops[] = {
    {"crash", NULL, 1, {{"signal", 0, NULL}}, .mapped = true, .updates = true, .cpu = crash}};

HEDDLE_PLUGIN(ops);
