/* How ranks reach one another. mpi/ implements it. One thread at a time may use a channel;
 * channels take turns at MPI among themselves. */
#ifndef HD_RUN_CHANNEL_H
#define HD_RUN_CHANNEL_H

#include "base/error.h"

/* The most bytes in one message, and in one transfer. */
enum { HD_MESSAGE_BYTES = 32 << 10, HD_TRANSFER_BYTES = 1 << 30 };

typedef struct hd_channel hd_channel;

/* These may post messages and start transfers. */
typedef struct hd_channel_events {
    void *context;
    void (*message)(void *context, uint32_t peer, const void *data, size_t bytes);
    /* `empty` tells that a receive got nothing, which is how a failed rank says so. */
    void (*transferred)(void *context, void *cookie, bool empty);
    bool (*suffices)(void *context); /* optional: true once the rest can wait for another poll */
} hd_channel_events;

/* True under mpirun or srun, and in a program that has started MPI itself. */
bool hd_channel_wanted(void);

/* Collective. `communicator` is as for heddle_start_on(). Starts MPI if the program has not, and
 * then ends it when the program exits. */
bool hd_channel_open(int communicator, hd_channel **channel, hd_error *error);
/* Collective. The same ranks, with messages and transfers of their own. */
hd_channel *hd_channel_duplicate(hd_channel *channel);
void hd_channel_close(hd_channel *channel);

uint32_t hd_channel_rank(const hd_channel *channel);
uint32_t hd_channel_size(const hd_channel *channel);

/* When threads other than the program's own may use MPI. */
typedef enum hd_mpi_access {
    HD_CALLER_ONLY,
    HD_WITHIN_CALLS, /* while the program waits in heddle */
    HD_ANY_TIME
} hd_mpi_access;

hd_mpi_access hd_channel_access(const hd_channel *channel);

/* Has collective calls do `chore` as they wait. */
void hd_channel_while_waiting(hd_channel *channel, void (*chore)(void *), void *context);

/* Collective. They do not burn a core while they wait. */
void hd_channel_gather_all(hd_channel *channel, const void *mine, size_t bytes, void *all);
void hd_channel_broadcast(hd_channel *channel, void *data, size_t bytes, uint32_t root);

/* None of the rest blocks, between these two. The first is false while a gang launch has MPI. */
bool hd_channels_begin_round(void);
void hd_channels_end_round(void);

/* Sends a copy of a header and a body as one message. A peer gets messages in order. */
void hd_channel_post(hd_channel *channel, uint32_t peer, const void *header, size_t header_bytes,
                     const void *body, size_t body_bytes);

/* A send meets the receive with its `serial`; several with one serial meet in order. */
void hd_channel_send(hd_channel *channel, uint32_t peer, uint64_t serial, const void *data,
                     size_t bytes, void *cookie);
void hd_channel_receive(hd_channel *channel, uint32_t peer, uint64_t serial, void *data,
                        size_t bytes, void *cookie);

/* Moves everything along, and reports what has ended. True if anything has. */
bool hd_channel_poll(hd_channel *channel, const hd_channel_events *events);

/* Messages and transfers that have not ended. */
size_t hd_channel_pending(const hd_channel *channel);

/* The last resort when this rank cannot keep its side of the protocol, and the others would
 * wait for it for ever: it ends all ranks. */
_Noreturn void hd_channel_abort(hd_channel *channel, const char *reason);

#endif
