#include "run/failures.h"

#include <stdlib.h>
#include <string.h>

void hd_failures_add(hd_failures *failures, uint32_t kernel, const hd_error *error)
{
    hd_lock(&failures->lock);
    const size_t count = failures->list.count;
    if (count == 0 || failures->list.items[count - 1].kernel != kernel)
        (void)hd_vector_push(&failures->list, (hd_failure){kernel, *error});
    hd_unlock(&failures->lock);
}

static int by_kernel(const void *left, const void *right)
{
    const hd_failure *a = left, *b = right;
    return a->kernel == b->kernel  ? strcmp(a->error.message, b->error.message)
           : a->kernel < b->kernel ? -1
                                   : 1;
}

/* Gives every rank the failures of all. */
static bool share(hd_failures *failures, hd_machine *machine)
{
    const size_t own = failures->list.count;
    for (size_t i = 0; machine->rank > 0 && i < own; i++)
        hd_error_prefix(&failures->list.items[i].error, "rank %u", machine->rank);
    for (uint32_t rank = 0; machine->size > 1 && rank < machine->size; rank++) {
        size_t count = own;
        hd_channel_broadcast(machine->channel, &count, sizeof count, rank);
        if (count == 0)
            continue;
        const size_t added = rank == machine->rank ? 0 : count;
        hd_error ignored = {0};
        if (!hd_machine_agree(machine, hd_vector_reserve(&failures->list, added), &ignored))
            return false;
        hd_failure *place = failures->list.items + (added ? failures->list.count : 0);
        hd_channel_broadcast(machine->channel, place, count * sizeof *place, rank);
        failures->list.count += added;
    }
    return true;
}

char *hd_failures_gather(hd_failures *failures, hd_machine *machine, hd_error *first)
{
    if (!share(failures, machine) || failures->list.count == 0)
        return NULL;
    hd_failure *all = failures->list.items;
    const size_t count = failures->list.count;
    qsort(all, count, sizeof *all, by_kernel);
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += strlen(all[i].error.message) + 1;
    *first = all[0].error;
    char *lines = malloc(bytes), *end = lines;
    for (size_t i = 0; lines && i < count; i++)
        if (i == 0 || all[i].kernel != all[i - 1].kernel)
            end = stpcpy(stpcpy(end, i ? "\n" : ""), all[i].error.message);
    return lines;
}
