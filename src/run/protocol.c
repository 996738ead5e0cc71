#include "run/protocol.h"

void hd_post(hd_channel *channel, uint32_t peer, hd_header header, const void *items, size_t count,
             size_t item_bytes)
{
    const size_t most = (HD_MESSAGE_BYTES - sizeof header) / item_bytes;
    const hd_header partial = {header.flags & ~(uint32_t)HD_LAST_MESSAGE, header.starving};
    const char *next = items;
    for (; count > most; count -= most, next += most * item_bytes)
        hd_channel_post(channel, peer, &partial, sizeof partial, next, most * item_bytes);
    hd_channel_post(channel, peer, &header, sizeof header, next, count * item_bytes);
}
