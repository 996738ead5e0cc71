/* A tile on this node, for as long as commands use it. */
#ifndef HD_RUN_BUFFER_H
#define HD_RUN_BUFFER_H

#include "base/numbers.h"
#include "run/executor.h"
#include "run/pool.h"

/* What one reader, or the slot itself, and what one writer add to a buffer's `uses`. */
#define HD_READER_USE ((uint64_t)1)
#define HD_WRITER_USE ((uint64_t)1 << 32)

typedef struct hd_buffer {
    /* What compute threads touch has a cache line of its own. */
    _Alignas(HD_CACHE_LINE) hd_block block;
    uint32_t numa;
    bool borrowed;              /* its host memory is the program's: no other tile may take it */
    bool spoiled;               /* a failure has left it without its value */
    _Alignas(8) char small[24]; /* the memory of a tiny tile */

    /* Only the pump changes these. */
    _Alignas(HD_CACHE_LINE) _Atomic uint64_t uses;
    struct hd_task *writer; /* the last command that writes it, until that is retired */
    uint64_t reserved;
    bool kept;
    struct hd_buffer *next_free;
} hd_buffer;

static inline hd_buffer *hd_buffer_of(hd_block *block)
{
    return (hd_buffer *)block;
}

static inline bool hd_buffer_is_small(const hd_buffer *buffer)
{
    return buffer->block.bytes <= sizeof buffer->small;
}

/* Memory is taken only when something is about to write it: it is then on the writer's NUMA node,
 * and often a tile that has just left, still in the cache. */
static inline bool hd_buffer_provide(hd_buffer *buffer, hd_pool *pool, uint32_t numa,
                                     hd_error *error)
{
    if (buffer->block.host)
        return true;
    buffer->numa = numa;
    buffer->block.host =
        hd_buffer_is_small(buffer) ? buffer->small : hd_pool_take(pool, buffer->block.bytes, numa);
    return buffer->block.host ||
           hd_fail(error, "out of memory for a tile of %zu bytes", buffer->block.bytes);
}

#endif
