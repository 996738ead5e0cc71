/* Gang launches: all ranks call ScaLAPACK together. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "mpi/channel.h"
#include "mpi/scalapack.h"
#include "ops/blas_library.h"
#include "ops/spectral.h"

#define FUNCTIONS(X)                                                                               \
    X(Csys2blacs_handle)                                                                           \
    X(Cfree_blacs_system_handle) X(Cblacs_gridinit) X(Cblacs_gridexit) X(pdsyevd_) X(pssyevd_)

#define FIELD(function) __typeof__(function) *(function);
static struct {
    FUNCTIONS(FIELD)
} scalapack;
static bool is_loaded;

static bool find_functions(void *library)
{
    bool found = true;
#define FIND(function) found &= (*(void **)&scalapack.function = dlsym(library, #function)) != NULL;
    FUNCTIONS(FIND)
    return found;
}

/* Not at the start, which it would slow. A program's own ScaLAPACK comes first. */
static void load(void)
{
    is_loaded = find_functions(RTLD_DEFAULT);
    void *library =
        is_loaded || !*HD_SCALAPACK_FILE ? NULL : dlopen(HD_SCALAPACK_FILE, RTLD_LAZY | RTLD_LOCAL);
    is_loaded |= library && find_functions(library);
}

bool hd_scalapack_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded;
}

/* True on all members, which then have the floor, or false on all. */
static bool muster(const hd_call *call)
{
    enum { ABANDONED, CROWDED_OUT, READY };
    hd_channel *channel = call->channel;
    for (unsigned seed = (unsigned)(uint64_t)(hd_now() * 1e6);;) {
        const bool is_able = call->out[call->out_count - 1].data && !call->abandoned(call);
        const bool has_floor = is_able && hd_mpi_try_floor();
        int state = is_able ? CROWDED_OUT + has_floor : ABANDONED;
        MPI_Request request = MPI_REQUEST_NULL;
        HD_MPI(channel,
               MPI_Iallreduce(MPI_IN_PLACE, &state, 1, MPI_INT, MPI_MIN, channel->comm, &request));
        hd_mpi_await(channel, &request);
        if (has_floor && state != READY)
            hd_mpi_leave_floor();
        if (state != CROWDED_OUT)
            return state == READY;
        /* For a random time, so that two gangs fall out of step. */
        hd_sleep(10e-3 * rand_r(&seed) / RAND_MAX);
    }
}

static int64_t integer_count(const hd_eigh_gang *gang)
{
    return (int64_t)hd_round_up((uint64_t)(7 * gang->n + 8 * gang->spread->deal[1].places + 2),
                                HD_CACHE_LINE);
}

/* The integers, the eigenvalues, and pdsyevd's documented need for the largest part. That forgets
 * the back-transformation's panels. */
int64_t hd_eigh_gang_workspace(const hd_eigh_gang *gang)
{
    const int64_t *part = gang->matrix.layout->shape.dim, block = gang->spread->deal[0].block;
    return integer_count(gang) + gang->n + 1 + 8 * gang->n + 2 * part[1] * part[2] +
           block * (3 * gang->n + 4 * block);
}

static int call_syevd(const hd_call *call, void *values, void *work)
{
    const hd_eigh_gang *gang = call->params;
    const hd_deal *deal = gang->spread->deal;
    const int n = (int)gang->n, block = (int)deal->block, one = 1,
              integers = (int)integer_count(gang);
    const int length = (int)hd_eigh_gang_workspace(gang) - integers - n;
    const int handle = scalapack.Csys2blacs_handle(call->channel->comm);
    int grid = handle, info = 0;
    scalapack.Cblacs_gridinit(&grid, "Row", (int)deal[0].places, (int)deal[1].places);
    const int descriptor[] = {1, grid, n, n, block, block, 0, 0, (int)call->out->shape.dim[2]};
    (call->out->dtype == HEDDLE_F32 ? scalapack.pssyevd_ : scalapack.pdsyevd_)(
        "V", "L", &n, call->out->data, &one, &one, descriptor, values,
        call->out[call->out_count - 1].data, &one, &one, descriptor, work, &length, call->scratch,
        &integers, &info, 1, 1);
    scalapack.Cblacs_gridexit(grid);
    scalapack.Cfree_blacs_system_handle(handle);
    return info;
}

static bool eigh(const hd_call *call, hd_error *error)
{
    if (!muster(call)) {
        error->status = HEDDLE_OK;
        return false;
    }
    const hd_eigh_gang *gang = call->params;
    const size_t size = hd_dtype_size(call->out->dtype), values_bytes = (size_t)gang->n * size;
    char *values = (char *)call->scratch + (size_t)integer_count(gang) * size;
    hd_mpi_seize();
    hd_blas_widen(call->flags);
    const int info = call_syevd(call, values, values + values_bytes);
    hd_blas_narrow(call->flags);
    hd_mpi_yield();
    hd_mpi_leave_floor();
    if (call->channel->rank == 0)
        memcpy(call->out[1].data, values, values_bytes);
    return hd_judge_spectrum(info, values, gang->n, call->out->dtype, error);
}

const hd_routine hd_eigh_gang_routine = {.name = "eigh_gang", .cpu = eigh};
