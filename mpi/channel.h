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
    hd_mpi_access access;
    void (*chore)(void *);
    void *chore_context;

    /* Side by side, for MPI_Testsome. */
    HD_VECTOR(MPI_Request) requests;
    HD_VECTOR(hd_request_note) notes;
    HD_VECTOR(int) ended;
    HD_VECTOR(MPI_Status) statuses;

    _Alignas(8) char inbox[HD_MESSAGE_BYTES];
};

/* Every MPI call goes between these two, since MPI may allow only one at a time in a process. The
 * second aborts unless `code` is MPI_SUCCESS. */
void hd_mpi_enter(void);
void hd_mpi_leave(hd_channel *channel, int code);

/* The same for calls that block for long. Meanwhile the pumps of this process stand aside. */
void hd_mpi_seize(void);
void hd_mpi_yield(void);

/* A gang needs the floor on all its ranks first. Gangs of two contexts could otherwise each seize
 * MPI on one rank, and wait for the other's. Nor is it free while a channel is being opened: Open
 * MPI would not make the gang's communicators before that one, which a rank may have yet to start.
 */
bool hd_mpi_try_floor(void);
void hd_mpi_leave_floor(void);

#define HD_MPI(channel, call) (hd_mpi_enter(), hd_mpi_leave(channel, call))

/* Waits for a request without burning a core, and without keeping other threads from MPI. */
void hd_mpi_await(hd_channel *channel, MPI_Request *request);

/* Starts and ends the standing receive for messages. */
void hd_channel_listen(hd_channel *channel);
void hd_channel_stop_listening(hd_channel *channel);

#endif
