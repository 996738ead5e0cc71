/* Messages and tile transfers, none of which blocks. */
#include <stdlib.h>
#include <string.h>

#include "mpi/channel.h"

enum { MESSAGE_TAG = 0 };

static MPI_Request *new_request(hd_channel *channel, hd_request_note note)
{
    if (!hd_vector_push(&channel->requests, MPI_REQUEST_NULL) ||
        !hd_vector_push(&channel->notes, note))
        hd_channel_abort(channel, "out of memory");
    return &channel->requests.items[channel->requests.count - 1];
}

static int tag_of(const hd_channel *channel, uint64_t serial)
{
    return (int)(1 + serial % channel->largest_tag);
}

void hd_channel_listen(hd_channel *channel)
{
    MPI_Request *request = new_request(channel, (hd_request_note){HD_INBOX, NULL});
    HD_MPI(channel, MPI_Irecv(channel->inbox, sizeof channel->inbox, MPI_BYTE, MPI_ANY_SOURCE,
                              MESSAGE_TAG, channel->comm, request));
}

void hd_channel_stop_listening(hd_channel *channel)
{
    for (size_t i = 0; i < channel->requests.count; i++)
        HD_MPI(channel, MPI_Cancel(&channel->requests.items[i]));
    HD_MPI(channel,
           MPI_Waitall((int)channel->requests.count, channel->requests.items, MPI_STATUSES_IGNORE));
}

void hd_channel_post(hd_channel *channel, uint32_t peer, const void *header, size_t header_bytes,
                     const void *body, size_t body_bytes)
{
    char *copy = malloc(header_bytes + body_bytes);
    if (!copy)
        hd_channel_abort(channel, "out of memory");
    memcpy(copy, header, header_bytes);
    if (body_bytes)
        memcpy(copy + header_bytes, body, body_bytes);
    MPI_Request *request = new_request(channel, (hd_request_note){HD_POSTED, copy});
    int has_left = 0;
    hd_mpi_enter();
    const int code = MPI_Isend(copy, (int)(header_bytes + body_bytes), MPI_BYTE, (int)peer,
                               MESSAGE_TAG, channel->comm, request);
    /* A short one mostly has, and would otherwise take up the next poll's first look. */
    hd_mpi_leave(channel, code ? code : MPI_Test(request, &has_left, MPI_STATUS_IGNORE));
    if (has_left) {
        channel->requests.count = --channel->notes.count;
        free(copy);
    }
}

void hd_channel_send(hd_channel *channel, uint32_t peer, uint64_t serial, const void *data,
                     size_t bytes, void *cookie)
{
    MPI_Request *request = new_request(channel, (hd_request_note){HD_SENDING, cookie});
    HD_MPI(channel, MPI_Isend(data, (int)bytes, MPI_BYTE, (int)peer, tag_of(channel, serial),
                              channel->comm, request));
}

void hd_channel_receive(hd_channel *channel, uint32_t peer, uint64_t serial, void *data,
                        size_t bytes, void *cookie)
{
    MPI_Request *request = new_request(channel, (hd_request_note){HD_RECEIVING, cookie});
    HD_MPI(channel, MPI_Irecv(data, (int)bytes, MPI_BYTE, (int)peer, tag_of(channel, serial),
                              channel->comm, request));
}

static void report(hd_channel *channel, hd_request_note note, const MPI_Status *status,
                   const hd_channel_events *events)
{
    int bytes = 0;
    if (note.kind == HD_INBOX || note.kind == HD_RECEIVING)
        HD_MPI(channel, MPI_Get_count(status, MPI_BYTE, &bytes));
    if (note.kind == HD_INBOX) {
        events->message(events->context, (uint32_t)status->MPI_SOURCE, channel->inbox,
                        (size_t)bytes);
        hd_channel_listen(channel);
    } else if (note.kind == HD_POSTED) {
        free(note.cookie);
    } else {
        events->transferred(events->context, note.cookie, note.kind == HD_RECEIVING && bytes == 0);
    }
}

/* A rank that found no memory for a tile has failed, and receives it into nothing. */
static void check_status(hd_channel *channel, const MPI_Status *status)
{
    int class = MPI_SUCCESS;
    hd_mpi_enter();
    MPI_Error_class(status->MPI_ERROR, &class);
    hd_mpi_leave(channel, class == MPI_ERR_TRUNCATE ? MPI_SUCCESS : status->MPI_ERROR);
}

static bool poll_once(hd_channel *channel, const hd_channel_events *events)
{
    const size_t tested = channel->requests.count;
    if (!hd_vector_reserve(&channel->ended, tested) ||
        !hd_vector_reserve(&channel->statuses, tested))
        hd_channel_abort(channel, "out of memory");
    int count = 0;
    hd_mpi_enter();
    const int code = MPI_Testsome((int)tested, channel->requests.items, &count,
                                  channel->ended.items, channel->statuses.items);
    hd_mpi_leave(channel, code == MPI_ERR_IN_STATUS ? MPI_SUCCESS : code);
    if (count <= 0)
        return false;
    for (int i = 0; i < count; i++) {
        const int index = channel->ended.items[i];
        if (code == MPI_ERR_IN_STATUS)
            check_status(channel, &channel->statuses.items[i]);
        channel->requests.items[index] = MPI_REQUEST_NULL;
        report(channel, channel->notes.items[index], &channel->statuses.items[i], events);
    }
    size_t kept = 0;
    for (size_t i = 0; i < channel->requests.count; i++)
        if (channel->requests.items[i] != MPI_REQUEST_NULL) {
            channel->requests.items[kept] = channel->requests.items[i];
            channel->notes.items[kept++] = channel->notes.items[i];
        }
    channel->requests.count = channel->notes.count = kept;
    return true;
}

bool hd_channel_poll(hd_channel *channel, const hd_channel_events *events)
{
    /* Open MPI makes progress only after it has looked, so what that ends takes a second look.
     * The rounds are bounded, so that a flood of messages cannot hold up the caller. */
    bool ended = false;
    for (uint32_t round = 0; round < channel->size + 8; round++) {
        if (events->suffices && events->suffices(events->context))
            break;
        if (poll_once(channel, events))
            ended = true;
        else if (round > 0)
            break;
    }
    return ended;
}

size_t hd_channel_pending(const hd_channel *channel)
{
    return channel->requests.count - 1;
}
