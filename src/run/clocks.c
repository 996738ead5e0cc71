/* No rank leaves a collective call before every rank has entered it. So each round bounds the
 * offset from both sides, whatever the delays, and the tightest bounds count. */
#include "run/clocks.h"

#include <math.h>

#include "base/clock.h"

enum { ROUNDS = 12 };

double hd_clock_offset(hd_machine *machine)
{
    if (machine->size == 1)
        return 0;
    struct {
        double entered[ROUNDS], left[ROUNDS];
    } own, root;
    for (int round = 0; round < ROUNDS; round++) {
        own.entered[round] = hd_now();
        (void)hd_machine_agree(machine, true, &(hd_error){0});
        own.left[round] = hd_now();
    }
    root = own;
    hd_machine_broadcast(machine, &root, sizeof root);
    double least = -INFINITY;
    double most = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        least = fmax(least, own.entered[round] - root.left[round]);
        most = fmin(most, own.left[round] - root.entered[round]);
    }
    return least <= 0 && most >= 0 ? 0 : (least + most) / 2;
}
