#include "run/pump.h"

#include "base/clock.h"

static bool is_root(const hd_flow *flow)
{
    return flow->worker.crew->machine->rank == 0;
}

static void on_message(void *context, uint32_t peer, const void *data, size_t bytes)
{
    hd_flow *flow = context;
    const hd_header *header = data;
    bytes -= sizeof *header;
    if (header->flags & HD_PARCEL) {
        hd_parcel_arrived(&flow->worker, peer, (const hd_parcel *)(header + 1));
        return;
    }
    if (is_root(flow)) {
        hd_coordinator_hear(&flow->coordinator, peer, *header, (const hd_completion *)(header + 1),
                            bytes / sizeof(hd_completion));
        return;
    }
    if (header->flags & HD_STOPPING)
        hd_worker_stop(&flow->worker);
    flow->heard_last |= (header->flags & HD_LAST_MESSAGE) != 0;
    hd_deliver(&flow->worker, (const uint32_t *)(header + 1), bytes / sizeof(uint32_t));
}

static void on_transfer(void *context, void *cookie, bool empty)
{
    (void)context;
    hd_transfer_ended(cookie, empty);
}

static bool has_released(void *context)
{
    return ((hd_flow *)context)->worker.crew->released != NULL;
}

bool hd_flow_listen(hd_flow *flow, bool is_idle)
{
    hd_worker *worker = &flow->worker;
    if (!worker->channel)
        return false;
    const bool has_transfers = hd_has_transfers(worker);
    const double start_s = has_transfers ? hd_now() : 0;
    const bool moved =
        hd_channel_poll(worker->channel, &(hd_channel_events){flow, on_message, on_transfer,
                                                              is_idle ? has_released : NULL});
    if (moved && has_transfers)
        worker->notes.figures.moving_s += hd_now() - start_s;
    return moved;
}

static void coordinate(hd_flow *flow, hd_header news)
{
    hd_intake *intake = &flow->worker.intake;
    hd_coordinator_hear(&flow->coordinator, 0, news, intake->completions.items,
                        intake->completions.count);
    intake->completions.count = 0;
    hd_coordinator_step(&flow->coordinator);
}

static void report(hd_flow *flow, hd_header news)
{
    hd_intake *intake = &flow->worker.intake;
    if (flow->reported.flags & HD_LAST_MESSAGE)
        return;
    if (flow->heard_last && hd_worker_is_drained(&flow->worker))
        news.flags |= HD_LAST_MESSAGE;
    if (news.flags == flow->reported.flags && news.starving == flow->reported.starving &&
        (intake->completions.count == 0 || hd_now() < flow->reported_s + HD_BATCH_SECONDS))
        return;
    hd_post(flow->worker.channel, 0, news, intake->completions.items, intake->completions.count,
            sizeof(hd_completion));
    intake->completions.count = 0;
    flow->reported = news;
    flow->reported_s = hd_now();
}

bool hd_flow_advance(hd_flow *flow, uint32_t starving)
{
    hd_heed_interruption(&flow->worker);
    hd_notes_take(&flow->worker);
    hd_header news = {hd_worker_is_stopping(&flow->worker) ? HD_STOPPING : 0U, starving};
    if (atomic_load_explicit(&flow->worker.crew->machine->interrupted, memory_order_relaxed))
        news.flags |= HD_ASKED_TO_SAVE;
    (is_root(flow) ? coordinate : report)(flow, news);
    return hd_take_in(&flow->worker);
}

bool hd_flow_is_over(const hd_flow *flow)
{
    const bool is_silent = is_root(flow)
                               ? flow->coordinator.has_ended && flow->coordinator.ranks_left == 0
                               : flow->reported.flags & HD_LAST_MESSAGE;
    return is_silent && hd_worker_is_drained(&flow->worker) &&
           !(flow->worker.channel && hd_channel_pending(flow->worker.channel));
}
