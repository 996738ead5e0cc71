#include "run/pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/pages.h"
#include "base/vector.h"

/* Smaller tiles come from malloc. Larger ones are rounded up to one of 32 sizes in each octave. */
enum { SMALLEST_CARVED = 32 << 10, SIZE_BITS = 5, SIZES = 64 << SIZE_BITS, REGION = 64 << 20 };

typedef struct region {
    void *start;
    size_t bytes;
} region;

/* The free blocks of one size. The first `cold` have given their pages back to the system. */
typedef struct shelf {
    HD_VECTOR(void *) blocks;
    size_t cold, block_bytes;
} shelf;

typedef struct numa_pool {
    pthread_mutex_t lock;
    char *next;
    size_t left;
    HD_VECTOR(region) regions;
    HD_VECTOR(shelf) shelves;
    uint16_t shelf_of_size[SIZES]; /* counted from 1 */
} numa_pool;

/* The counters are statistics and order nothing, so they are relaxed. */
struct hd_pool {
    uint64_t budget, page;
    _Atomic uint64_t used, shelved;
    _Atomic uint64_t peak, highest; /* of `used`: since the peak was last taken, and ever */
    uint32_t numa_count;
    numa_pool numa[];
};

hd_pool *hd_pool_create(uint32_t numa_nodes, uint64_t budget)
{
    hd_pool *pool = calloc(1, sizeof *pool + numa_nodes * sizeof(numa_pool));
    if (!pool)
        return NULL;
    pool->budget = budget;
    pool->page = (uint64_t)sysconf(_SC_PAGESIZE);
    pool->numa_count = numa_nodes;
    for (uint32_t i = 0; i < numa_nodes; i++)
        pthread_mutex_init(&pool->numa[i].lock, NULL);
    return pool;
}

void hd_pool_destroy(hd_pool *pool)
{
    for (uint32_t i = 0; pool && i < pool->numa_count; i++) {
        numa_pool *part = &pool->numa[i];
        for (size_t r = 0; r < part->regions.count; r++)
            munmap(part->regions.items[r].start, part->regions.items[r].bytes);
        for (size_t s = 0; s < part->shelves.count; s++)
            free(part->shelves.items[s].blocks.items);
        free(part->regions.items);
        free(part->shelves.items);
        pthread_mutex_destroy(&part->lock);
    }
    free(pool);
}

static shelf *shelf_for(const hd_pool *pool, numa_pool *part, size_t bytes)
{
    bytes = hd_round_up(bytes, pool->page);
    const int shift = 63 - __builtin_clzll(bytes) - SIZE_BITS;
    const size_t steps = ((bytes - 1) >> shift) + 1;
    uint16_t *number = &part->shelf_of_size[((size_t)(shift - 1) << SIZE_BITS) + steps];
    if (*number == 0 && hd_vector_push(&part->shelves, (shelf){.block_bytes = steps << shift}))
        *number = (uint16_t)part->shelves.count;
    return *number ? &part->shelves.items[*number - 1] : NULL;
}

static void *carve(numa_pool *part, size_t bytes)
{
    if (bytes > part->left) {
        const size_t usable = HD_MAX(bytes, REGION / bytes * bytes);
        region mapped = {NULL, usable + HD_HUGE_PAGE};
        if (!hd_vector_reserve(&part->regions, 1))
            return NULL;
        mapped.start =
            mmap(NULL, mapped.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped.start == MAP_FAILED)
            return NULL;
        hd_prefer_huge_pages(mapped.start, mapped.bytes);
        part->regions.items[part->regions.count++] = mapped;
        part->next = (char *)mapped.start + -(uintptr_t)mapped.start % HD_HUGE_PAGE;
        part->left = usable;
    }
    part->left -= bytes;
    part->next += bytes;
    return part->next - bytes;
}

/* Before fresh pages are touched: shelved blocks of other sizes must not add much to the peak. */
static void cool(hd_pool *pool, numa_pool *part)
{
    const uint64_t used = atomic_load_explicit(&pool->used, memory_order_relaxed);
    const uint64_t highest = atomic_load_explicit(&pool->highest, memory_order_relaxed);
    const uint64_t limit = HD_MIN(highest + highest / 8 + REGION / 2, pool->budget);
    for (size_t s = 0; s < part->shelves.count; s++) {
        shelf *kept = &part->shelves.items[s];
        while (kept->cold < kept->blocks.count &&
               used + atomic_load_explicit(&pool->shelved, memory_order_relaxed) > limit) {
            (void)madvise(kept->blocks.items[kept->cold++], kept->block_bytes, MADV_DONTNEED);
            atomic_fetch_sub_explicit(&pool->shelved, kept->block_bytes, memory_order_relaxed);
        }
    }
}

static void *take_block(hd_pool *pool, numa_pool *part, size_t bytes)
{
    shelf *kept = shelf_for(pool, part, bytes);
    if (!kept)
        return NULL;
    if (kept->cold < kept->blocks.count) {
        atomic_fetch_sub_explicit(&pool->shelved, kept->block_bytes, memory_order_relaxed);
        return kept->blocks.items[--kept->blocks.count];
    }
    cool(pool, part);
    if (kept->cold == 0)
        return carve(part, kept->block_bytes);
    kept->cold--;
    return kept->blocks.items[--kept->blocks.count];
}

static void raise_to(_Atomic uint64_t *mark, uint64_t level)
{
    uint64_t seen = atomic_load_explicit(mark, memory_order_relaxed);
    while (seen < level && !atomic_compare_exchange_weak_explicit(
                               mark, &seen, level, memory_order_relaxed, memory_order_relaxed))
        ;
}

void *hd_pool_take(hd_pool *pool, size_t bytes, uint32_t numa)
{
    const uint64_t used = atomic_fetch_add_explicit(&pool->used, bytes, memory_order_relaxed);
    raise_to(&pool->peak, used + bytes);
    raise_to(&pool->highest, used + bytes);
    void *memory = NULL;
    if (bytes < SMALLEST_CARVED) {
        memory = aligned_alloc(HD_CACHE_LINE, hd_round_up(bytes, HD_CACHE_LINE));
    } else {
        pthread_mutex_lock(&pool->numa[numa].lock);
        memory = take_block(pool, &pool->numa[numa], bytes);
        pthread_mutex_unlock(&pool->numa[numa].lock);
    }
    if (!memory)
        atomic_fetch_sub_explicit(&pool->used, bytes, memory_order_relaxed);
    return memory;
}

void hd_pool_give(hd_pool *pool, void *memory, size_t bytes, uint32_t numa)
{
    if (!memory)
        return;
    atomic_fetch_sub_explicit(&pool->used, bytes, memory_order_relaxed);
    if (bytes < SMALLEST_CARVED) {
        free(memory);
        return;
    }
    pthread_mutex_lock(&pool->numa[numa].lock);
    shelf *kept = shelf_for(pool, &pool->numa[numa], bytes);
    if (kept && hd_vector_push(&kept->blocks, memory))
        atomic_fetch_add_explicit(&pool->shelved, kept->block_bytes, memory_order_relaxed);
    else
        (void)madvise(memory, bytes, MADV_DONTNEED);
    pthread_mutex_unlock(&pool->numa[numa].lock);
}

uint64_t hd_pool_take_peak(hd_pool *pool)
{
    return atomic_exchange_explicit(
        &pool->peak, atomic_load_explicit(&pool->used, memory_order_relaxed), memory_order_relaxed);
}
