/* The MPI channel's state. */
#ifndef HD_MPI_CHANNEL_H
#define HD_MPI_CHANNEL_H

#include <mpi.h>

#include "base/vector.h"
#include "run/channel.h"

/* What a request is for. */
typedef struct hd_request_note {
    enum { HD_INBOX, HD_POSTED, HD_SENDING, HD_RECEIVING } kind;
    void *cookie; /* of a posted message: its copy */
} hd_request_note;

struct hd_channel {
    MPI_Comm comm; /* a duplicate, so that the program's own messages cannot meet ours */
    uint32_t rank, size;
    uint32_t largest_tag;
    bool allows_threads;

    /* Side by side, for MPI_Testsome. */
    HD_VECTOR(MPI_Request) requests;
    HD_VECTOR(hd_request_note) notes;
    HD_VECTOR(int) ended;
    HD_VECTOR(MPI_Status) statuses;

    _Alignas(8) char inbox[HD_MESSAGE_BYTES];
};

/* Aborts unless `code` is MPI_SUCCESS. */
void hd_channel_check(hd_channel *channel, int code);

/* Starts and ends the standing receive for messages. */
void hd_channel_listen(hd_channel *channel);
void hd_channel_stop_listening(hd_channel *channel);

#endif
