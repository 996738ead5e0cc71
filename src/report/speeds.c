#include "report/speeds.h"

#include <stdlib.h>

#include "run/calibrator.h"

hd_rank_speeds *hd_gather_speeds(hd_machine *machine, bool is_wanted)
{
    hd_machine_broadcast(machine, &is_wanted, sizeof is_wanted);
    if (!is_wanted)
        return NULL;
    hd_error ignored = {0};
    hd_rank_speeds *all = calloc(machine->size, sizeof *all);
    if (!hd_machine_agree(machine, all != NULL, &ignored)) {
        free(all);
        return NULL;
    }
    hd_rank_speeds own = {0};
    hd_calibration *found = NULL;
    if (hd_calibration_find(hd_own_share(machine), &found, &ignored) && found) {
        own = (hd_rank_speeds){true, found->gpu_count > 0, .cpu = found->cpu};
        if (own.has_gpu)
            own.gpu = found->gpus[0];
        free(found);
    }
    hd_machine_gather(machine, &own, sizeof own, all);
    return all;
}
