#include "tests/cuda_double/memory.h"

#include <search.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"
#include "tests/cuda_double/stream.h"

enum { ALIGNMENT = 256 };

static const uint32_t POISON = 0x7ff9beef;

/* Its pages are between two that always fault, and it ends as near to the second as it can. */
typedef struct allocation {
    char *data;
    size_t bytes;
    char *pages;
    size_t page_bytes;
    int place;
    uint64_t serial;
    bool exists;   /* its stream has got as far as allocating it */
    bool is_freed; /* by the caller; its stream may not have got that far */
} allocation;

struct CUmemPoolHandle_st {
    int device;
};

static void *allocations;
static uint64_t last_serial;

static int compare_ranges(const void *first, const void *second)
{
    const allocation *a = first, *b = second;
    if ((uintptr_t)a->data + a->bytes <= (uintptr_t)b->data)
        return -1;
    return (uintptr_t)b->data + b->bytes <= (uintptr_t)a->data;
}

static allocation *allocation_at(const void *address)
{
    const allocation key = {.data = (char *)address, .bytes = 1};
    allocation **found = tfind(&key, &allocations, compare_ranges);
    return found ? *found : NULL;
}

static size_t guard_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void protect(const allocation *memory, bool exposed)
{
    const bool is_open = exposed || memory->place == CD_PINNED;
    if (mprotect(memory->pages, memory->page_bytes, is_open ? PROT_READ | PROT_WRITE : PROT_NONE))
        cd_abort("cannot protect memory");
}

void cd_poison(void *data, size_t bytes)
{
    for (size_t at = 0; at + sizeof POISON <= bytes; at += sizeof POISON)
        memcpy((char *)data + at, &POISON, sizeof POISON);
}

static bool is_poison(const char *from, const char *to)
{
    for (; from + sizeof POISON <= to; from += sizeof POISON)
        if (memcmp(from, &POISON, sizeof POISON) != 0)
            return false;
    return true;
}

static cudaError_t allocate(void **data, size_t bytes, int place, bool exists)
{
    const size_t rounded = hd_round_up(bytes, ALIGNMENT), guard = guard_bytes();
    if (bytes == 0)
        cd_abort("an allocation of no bytes");
    if (place != CD_PINNED) {
        if (rounded > cd.memory - cd.used[place])
            return cudaErrorMemoryAllocation;
        cd.used[place] += rounded;
    }
    allocation *memory = cd_new_object(sizeof *memory);
    const size_t page_bytes = hd_round_up(bytes, guard);
    char *mapping =
        mmap(NULL, page_bytes + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        cd_abort("out of host memory");
    *memory = (allocation){.data = mapping + guard + page_bytes - rounded,
                           .bytes = bytes,
                           .pages = mapping + guard,
                           .page_bytes = page_bytes,
                           .place = place,
                           .serial = ++last_serial,
                           .exists = exists};
    protect(memory, true);
    /* Large pinned buffers are mostly never used, and touching them would slow every test. */
    cd_poison(memory->pages, place == CD_PINNED ? guard : page_bytes);
    protect(memory, false);
    if (!tsearch(memory, &allocations, compare_ranges))
        cd_abort("out of host memory");
    *data = memory->data;
    return cudaSuccess;
}

static void deallocate(allocation *memory)
{
    if (!memory->exists && cd.sticky == cudaSuccess)
        cd_abort("memory is freed before its stream has allocated it");
    if (memory->place != CD_PINNED) {
        protect(memory, true);
        if (!is_poison(memory->pages, memory->data) ||
            !is_poison(memory->data + hd_round_up(memory->bytes, sizeof POISON),
                       memory->pages + memory->page_bytes))
            cd_abort("a write beside an allocation of %zu bytes", memory->bytes);
        cd.used[memory->place] -= hd_round_up(memory->bytes, ALIGNMENT);
    }
    tdelete(memory, &allocations, compare_ranges);
    munmap(memory->pages - guard_bytes(), memory->page_bytes + 2 * guard_bytes());
    cd_delete_object(memory);
}

static allocation *mark_freed(const void *data, bool is_pinned)
{
    allocation *memory = allocation_at(data);
    if (!memory || memory->data != data || memory->is_freed ||
        (memory->place == CD_PINNED) != is_pinned)
        cd_abort("a free of what is not such an allocation");
    memory->is_freed = true;
    return memory;
}

bool cd_refer(const void *address, size_t bytes, int place, cd_reference *reference)
{
    const allocation *memory = allocation_at(address);
    if (!memory || memory->is_freed || memory->place != place ||
        bytes > memory->bytes - (size_t)((const char *)address - memory->data))
        return false;
    *reference = (cd_reference){address, memory->serial};
    return true;
}

bool cd_expose(cd_reference reference, bool exposed)
{
    const allocation *memory = allocation_at(reference.address);
    if (!memory || memory->serial != reference.serial || !memory->exists)
        return false;
    protect(memory, exposed);
    return true;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    CD_ENTER_RUNTIME();
    *free = cd.memory - cd.used[cd_current_device];
    *total = cd.memory;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    CD_ENTER_RUNTIME();
    return allocate(devPtr, size, cd_current_device, true);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned int flags)
{
    CD_ENTER_RUNTIME();
    return flags == cudaHostAllocDefault ? allocate(pHost, size, CD_PINNED, true)
                                         : cudaErrorInvalidValue;
}

/* The real ones may wait for the device, but do not promise to. */
cudaError_t cudaFree(void *devPtr)
{
    CD_ENTER(status);
    if (devPtr)
        deallocate(mark_freed(devPtr, false));
    return status;
}

cudaError_t cudaFreeHost(void *ptr)
{
    CD_ENTER(status);
    deallocate(mark_freed(ptr, true));
    return status;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *memPool, const struct cudaMemPoolProps *poolProps)
{
    CD_ENTER_RUNTIME();
    if (poolProps->allocType != cudaMemAllocationTypePinned ||
        poolProps->location.type != cudaMemLocationTypeDevice)
        return cudaErrorInvalidValue;
    *memPool = cd_new_object(sizeof **memPool);
    (*memPool)->device = poolProps->location.id;
    return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool)
{
    CD_ENTER(status);
    cd_delete_object(memPool);
    return status;
}

/* These pools keep no free memory, so there is nothing to set or to trim. */
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value)
{
    CD_ENTER_RUNTIME();
    return memPool && value && attr == cudaMemPoolAttrReleaseThreshold ? cudaSuccess
                                                                       : cudaErrorInvalidValue;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t memPool, size_t minBytesToKeep)
{
    CD_ENTER_RUNTIME();
    (void)minBytesToKeep;
    return memPool ? cudaSuccess : cudaErrorInvalidValue;
}

static void come_into_being(const void *args)
{
    allocation *memory = allocation_at(*(void *const *)args);
    if (memory)
        memory->exists = true;
}

cudaError_t cudaMallocFromPoolAsync(void **ptr, size_t size, cudaMemPool_t memPool,
                                    cudaStream_t stream)
{
    CD_ENTER_RUNTIME();
    cd.used[memPool->device] += cd.crowd;
    cd.crowd = 0;
    const cudaError_t status = allocate(ptr, size, memPool->device, false);
    if (status == cudaSuccess)
        cd_enqueue(stream, &(cd_work){.run = come_into_being}, ptr, sizeof *ptr);
    return status;
}

static void pass_away(const void *args)
{
    deallocate(allocation_at(*(void *const *)args));
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream)
{
    CD_ENTER(status);
    mark_freed(devPtr, false);
    cd_enqueue(hStream, &(cd_work){.run = pass_away}, &devPtr, sizeof devPtr);
    return status;
}
