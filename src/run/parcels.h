/* Tiny tiles and signals travel as messages, not as transfers. MPI would otherwise hold a posted
 * receive for each in the window, and search them all at every poll. For the pump. */
#ifndef HD_RUN_PARCELS_H
#define HD_RUN_PARCELS_H

#include "run/task.h"

typedef struct hd_parcel {
    uint64_t serial;
    uint64_t is_spoiled;
    char data[sizeof((hd_buffer *)NULL)->small];
} hd_parcel;

/* Where one parcel and its receive meet, whichever comes first. */
typedef struct hd_pigeonhole {
    enum { HD_VACANT, HD_EXPECTED, HD_ARRIVED, HD_COLLECTED } state;
    hd_task *task;
    hd_parcel parcel;
} hd_pigeonhole;

/* For one peer, from its oldest open serial on. All zeros is empty. */
typedef struct hd_mailbox {
    HD_VECTOR(hd_pigeonhole) holes;
    uint64_t first_serial;
    size_t collected; /* holes at the front */
} hd_mailbox;

static inline bool hd_is_parcel(uint32_t kind, const hd_buffer *buffer)
{
    return kind == HD_SIGNAL || buffer->reserved <= sizeof buffer->small;
}

/* Each may end a task, through hd_transfer_ended(). `data` is NULL for a spoiled tile. */
void hd_send_parcel(hd_task *task, const void *data, size_t bytes);
void hd_expect_parcel(hd_task *task);
void hd_parcel_arrived(struct hd_worker *worker, uint32_t peer, const hd_parcel *parcel);

#endif
