#include "run/spreads.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

/* What one rank says of one spread. It has no padding, so that it compares as bytes. */
typedef struct account {
    int64_t triangle, everywhere, rank, has_descriptor; /* the same on all ranks */
    hd_deal deal[2];                                    /* the same within the grid */
    int64_t place, is_shared, has_data;
} account;

static account account_of(const hd_graph *graph, const hd_spread *spread)
{
    account own = {spread->triangle,
                   spread->everywhere,
                   spread->rank,
                   spread->has_descriptor,
                   {spread->deal[0], spread->deal[1]},
                   spread->own_place,
                   false,
                   spread->local.data || hd_shape_size(&spread->local.shape) == 0};
    for (size_t i = 0; i < graph->spreads.count && !own.is_shared; i++) {
        const hd_spread *other = graph->spreads.items[i];
        own.is_shared = other->is_output != spread->is_output && hd_spreads_overlap(spread, other);
    }
    return own;
}

/* Each rank's account of one spread. */
typedef struct accounts {
    const account *first;
    size_t step;
    uint32_t ranks;
} accounts;

static const account *account_by(accounts all, uint32_t rank)
{
    return &all.first[rank * all.step];
}

static bool find_ranks(hd_spread *spread, accounts all, hd_error *error)
{
    const account *model = NULL;
    int64_t found = 0;
    for (uint32_t rank = 0; rank < all.ranks; rank++) {
        const account *said = account_by(all, rank);
        if (said->place < 0)
            continue;
        model = model ? model : said;
        if (memcmp(said->deal, model->deal, sizeof said->deal) != 0)
            return hd_invalid(error, "the descriptor or grid of rank %u differs from the others'",
                              rank);
        found++;
    }
    if (!model)
        return hd_invalid(error, "no rank is in the descriptor's BLACS grid");
    memcpy(spread->deal, model->deal, sizeof spread->deal);
    const int64_t places = hd_spread_places(spread);
    if (!spread->ranks && !(spread->ranks = hd_table((size_t)places, sizeof *spread->ranks)))
        return hd_out_of_memory(error);
    memset(spread->ranks, 0xff, (size_t)places * sizeof *spread->ranks);
    int64_t filled = 0;
    for (uint32_t rank = 0; rank < all.ranks; rank++) {
        const int64_t place = account_by(all, rank)->place;
        if (place >= 0) {
            filled += spread->ranks[place] == HD_NONE;
            spread->ranks[place] = rank;
        }
    }
    return (found == places && filled == places) ||
           hd_invalid(error,
                      "the context's ranks must hold each of the %lld processes of the "
                      "descriptor's BLACS grid once: see heddle_start_on()",
                      (long long)places);
}

static bool settle(hd_spread *spread, accounts all, hd_error *error)
{
    spread->is_shared = false;
    for (uint32_t rank = 0; rank < all.ranks; rank++) {
        const account *said = account_by(all, rank);
        if (memcmp(said, all.first, offsetof(account, deal)) != 0)
            return hd_invalid(error, "its layout on rank %u differs from rank 0's", rank);
        if (!said->has_data &&
            (spread->everywhere || spread->has_descriptor || spread->rank == rank))
            return hd_invalid(error, "its data cannot be NULL on rank %u", rank);
        spread->is_shared |= said->is_shared != 0;
    }
    if (spread->has_descriptor)
        return find_ranks(spread, all, error);
    return spread->rank < all.ranks ||
           hd_invalid(error, "it lies on rank %u, but the last rank is %u", spread->rank,
                      all.ranks - 1);
}

static bool blame(const hd_graph *graph, const hd_spread *spread, hd_error *error)
{
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const hd_output *output = &graph->outputs.items[i];
        if (output->sink->spread == spread)
            return hd_fail_in(
                error, "the output of %s",
                hd_kernel_text(graph, graph->arrays.items[output->array].kernel).text);
    }
    for (uint32_t i = 0; i < graph->kernels.count; i++)
        if (graph->kernels.items[i].source && graph->kernels.items[i].source->spread == spread)
            return hd_fail_in(error, "%s", hd_kernel_text(graph, i).text);
    return false;
}

bool hd_settle_spreads(hd_machine *machine, const hd_graph *graph, hd_error *error)
{
    const size_t count = graph->spreads.count;
    if (count == 0)
        return true;
    account *own = hd_table(count * (machine->size + 1), sizeof *own);
    bool ok = hd_machine_agree(machine, own || hd_out_of_memory(error), error) && own;
    if (ok) {
        for (size_t i = 0; i < count; i++)
            own[i] = account_of(graph, graph->spreads.items[i]);
        hd_machine_gather(machine, own, count * sizeof *own, own + count);
        for (size_t i = 0; ok && i < count; i++)
            ok = settle(graph->spreads.items[i], (accounts){own + count + i, count, machine->size},
                        error) ||
                 blame(graph, graph->spreads.items[i], error);
        ok = hd_machine_agree(machine, ok, error);
    }
    free(own);
    return ok;
}
