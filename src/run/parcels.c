#include "run/parcels.h"

#include <string.h>

#include "run/protocol.h"
#include "run/worker.h"

void hd_send_parcel(hd_task *task, const void *data, size_t bytes)
{
    const hd_header header = {HD_PARCEL, 0};
    hd_parcel parcel = {task->transfer.serial, data == NULL, {0}};
    if (data)
        memcpy(parcel.data, data, bytes);
    hd_channel_post(task->worker->channel, task->transfer.peer, &header, sizeof header, &parcel,
                    sizeof parcel);
    hd_transfer_ended(task, false);
}

static hd_pigeonhole *hole_for(hd_worker *worker, hd_mailbox *mailbox, uint64_t serial)
{
    while (serial - mailbox->first_serial >= mailbox->holes.count)
        if (!hd_vector_push(&mailbox->holes, (hd_pigeonhole){.state = HD_VACANT}))
            hd_channel_abort(worker->channel, "out of memory");
    return &mailbox->holes.items[serial - mailbox->first_serial];
}

static void collect(hd_mailbox *mailbox, hd_pigeonhole *hole)
{
    memcpy(hole->task->operands[0].buffer->small, hole->parcel.data, sizeof hole->parcel.data);
    hole->state = HD_COLLECTED;
    hd_transfer_ended(hole->task, hole->parcel.is_spoiled);
    hd_pigeonhole *holes = mailbox->holes.items;
    while (mailbox->collected < mailbox->holes.count &&
           holes[mailbox->collected].state == HD_COLLECTED)
        mailbox->collected++;
    if (2 * mailbox->collected < mailbox->holes.count)
        return;
    mailbox->holes.count -= mailbox->collected;
    memmove(holes, holes + mailbox->collected, mailbox->holes.count * sizeof *holes);
    mailbox->first_serial += mailbox->collected;
    mailbox->collected = 0;
}

void hd_expect_parcel(hd_task *task)
{
    hd_mailbox *mailbox = &task->worker->intake.peers[task->transfer.peer].mailbox;
    hd_pigeonhole *hole = hole_for(task->worker, mailbox, task->transfer.serial);
    hole->task = task;
    if (hole->state == HD_ARRIVED)
        collect(mailbox, hole);
    else
        hole->state = HD_EXPECTED;
}

void hd_parcel_arrived(hd_worker *worker, uint32_t peer, const hd_parcel *parcel)
{
    hd_mailbox *mailbox = &worker->intake.peers[peer].mailbox;
    hd_pigeonhole *hole = hole_for(worker, mailbox, parcel->serial);
    hole->parcel = *parcel;
    if (hole->state == HD_EXPECTED)
        collect(mailbox, hole);
    else
        hole->state = HD_ARRIVED;
}
