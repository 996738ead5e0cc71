/* The messages between the coordinator and the workers of other ranks. Each has a header, and then
 * command words or completions. */
#ifndef HD_RUN_PROTOCOL_H
#define HD_RUN_PROTOCOL_H

#include "run/channel.h"

enum {
    HD_STOPPING = 1, /* some rank has failed */
    /* Nothing follows in this run. The coordinator says so once all launches have completed or
     * some rank has failed; a worker answers once it has drained. */
    HD_LAST_MESSAGE = 2,
    HD_ASKED_TO_SAVE = 4, /* and then to stop */
    HD_PARCEL = 8         /* from any worker to any other: see parcels.h */
};

typedef struct hd_header {
    uint32_t flags;
    uint32_t starving; /* a worker's threads that have long been idle */
} hd_header;

/* Posts a body of any length, cut between its items. Only the last part is HD_LAST_MESSAGE. */
void hd_post(hd_channel *channel, uint32_t peer, hd_header header, const void *items, size_t count,
             size_t item_bytes);

#endif
