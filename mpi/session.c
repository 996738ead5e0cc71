/* Starting and ending MPI, and the collective calls. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "mpi/channel.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rounds = PTHREAD_RWLOCK_INITIALIZER;
static pthread_rwlock_t floor_lock = PTHREAD_RWLOCK_INITIALIZER;
static atomic_int open_channels;
static bool started_here;

void hd_mpi_enter(void)
{
    pthread_mutex_lock(&turn);
}

void hd_mpi_leave(hd_channel *channel, int code)
{
    char reason[MPI_MAX_ERROR_STRING];
    int length = 0;
    if (code != MPI_SUCCESS && MPI_Error_string(code, reason, &length) != MPI_SUCCESS)
        (void)snprintf(reason, sizeof reason, "MPI failed with code %d", code);
    pthread_mutex_unlock(&turn);
    if (code != MPI_SUCCESS)
        hd_channel_abort(channel, reason);
}

void hd_mpi_seize(void)
{
    pthread_rwlock_wrlock(&rounds);
    pthread_mutex_lock(&turn);
}

void hd_mpi_yield(void)
{
    pthread_mutex_unlock(&turn);
    pthread_rwlock_unlock(&rounds);
}

bool hd_mpi_try_floor(void)
{
    return pthread_rwlock_trywrlock(&floor_lock) == 0;
}

void hd_mpi_leave_floor(void)
{
    pthread_rwlock_unlock(&floor_lock);
}

bool hd_channels_begin_round(void)
{
    return pthread_rwlock_tryrdlock(&rounds) == 0;
}

void hd_channels_end_round(void)
{
    pthread_rwlock_unlock(&rounds);
}

bool hd_channel_wanted(void)
{
    /* SLURM_PROCID proves nothing: a plain batch script has it too. */
    static const char *const marks[] = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"};
    int started = 0;
    MPI_Initialized(&started);
    for (size_t i = 0; i < HD_COUNT(marks); i++)
        started |= getenv(marks[i]) != NULL;
    return started;
}

/* A rank that exits with a channel open has given up, and must not wait for the others. */
static void end_mpi(void)
{
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended && open_channels == 0)
        MPI_Finalize();
}

/* Open MPI takes these signals over, to print a stack trace. */
static int init_keeping_signals(int *level)
{
    static const int taken[] = {SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
    struct sigaction before[HD_COUNT(taken)];
    for (size_t i = 0; i < HD_COUNT(taken); i++)
        sigaction(taken[i], NULL, &before[i]);
    const int code = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, level);
    for (size_t i = 0; i < HD_COUNT(taken); i++)
        sigaction(taken[i], &before[i], NULL);
    return code;
}

static bool start_mpi(int communicator, MPI_Comm *comm, hd_mpi_access *access, hd_error *error)
{
    int started = 0;
    int ended = 0;
    int level = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (ended)
        return hd_fail(error, "MPI has already ended");
    if (!started) {
        if (init_keeping_signals(&level) != MPI_SUCCESS)
            return hd_fail(error, "MPI could not start");
        started_here = true;
        (void)atexit(end_mpi);
    }
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_SERIALIZED)
        *access = HD_CALLER_ONLY;
    else
        *access = started_here || level == MPI_THREAD_MULTIPLE ? HD_ANY_TIME : HD_WITHIN_CALLS;
    *comm = communicator == HEDDLE_AS_LAUNCHED ? MPI_COMM_WORLD : MPI_Comm_f2c(communicator);
    return (*comm && *comm != MPI_COMM_NULL) ||
           hd_invalid(error, "%d is not a communicator that this rank belongs to", communicator);
}

/* `waiter` has the chore to do meanwhile. */
static void join(hd_channel *channel, MPI_Comm comm, hd_channel *waiter)
{
    int rank = 0;
    int size = 0;
    int found = 0;
    int *largest_tag = NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    open_channels++;
    channel->comm = comm;
    pthread_rwlock_rdlock(&floor_lock);
    HD_MPI(channel, MPI_Comm_idup(comm, &channel->comm, &request));
    hd_mpi_await(waiter, &request);
    hd_mpi_leave_floor();
    hd_mpi_enter();
    MPI_Comm_set_errhandler(channel->comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(channel->comm, &rank);
    MPI_Comm_size(channel->comm, &size);
    hd_mpi_leave(channel, MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest_tag, &found));
    channel->rank = (uint32_t)rank;
    channel->size = (uint32_t)size;
    channel->largest_tag = found ? (uint32_t)*largest_tag : INT16_MAX;
    hd_channel_listen(channel);
}

bool hd_channel_open(int communicator, hd_channel **channel, hd_error *error)
{
    hd_channel *opened = calloc(1, sizeof *opened);
    if (!opened)
        return hd_out_of_memory(error);
    MPI_Comm comm = MPI_COMM_NULL;
    hd_mpi_enter();
    const bool ok = start_mpi(communicator, &comm, &opened->access, error);
    hd_mpi_leave(opened, MPI_SUCCESS);
    if (!ok) {
        free(opened);
        return false;
    }
    join(opened, comm, opened);
    *channel = opened;
    return true;
}

hd_channel *hd_channel_duplicate(hd_channel *channel)
{
    hd_channel *twin = calloc(1, sizeof *twin);
    if (!twin)
        hd_channel_abort(channel, "out of memory");
    twin->access = channel->access;
    join(twin, channel->comm, channel);
    return twin;
}

void hd_channel_close(hd_channel *channel)
{
    if (!channel)
        return;
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended) {
        hd_channel_stop_listening(channel);
        HD_MPI(channel, MPI_Comm_free(&channel->comm));
    }
    free(channel->requests.items);
    free(channel->notes.items);
    free(channel->ended.items);
    free(channel->statuses.items);
    free(channel);
    open_channels--;
}

uint32_t hd_channel_rank(const hd_channel *channel)
{
    return channel->rank;
}

uint32_t hd_channel_size(const hd_channel *channel)
{
    return channel->size;
}

hd_mpi_access hd_channel_access(const hd_channel *channel)
{
    return channel->access;
}

void hd_channel_while_waiting(hd_channel *channel, void (*chore)(void *), void *context)
{
    channel->chore = chore;
    channel->chore_context = context;
}

void hd_channel_abort(hd_channel *channel, const char *reason)
{
    (void)fprintf(stderr, "heddle: rank %u: %s\n", channel->rank, reason);
    MPI_Abort(channel->comm, HEDDLE_FAILED);
    _Exit(HEDDLE_FAILED);
}

void hd_mpi_await(hd_channel *channel, MPI_Request *request)
{
    const double start = hd_now();
    for (;;) {
        int done = 0;
        HD_MPI(channel, MPI_Test(request, &done, MPI_STATUS_IGNORE));
        if (done)
            return;
        if (channel->chore)
            channel->chore(channel->chore_context);
        const double waited = hd_now() - start;
        if (waited > 200e-6)
            hd_sleep(HD_MIN(waited / 16, 1e-3));
    }
}

void hd_channel_gather_all(hd_channel *channel, const void *mine, size_t bytes, void *all)
{
    MPI_Request request = MPI_REQUEST_NULL;
    HD_MPI(channel, MPI_Iallgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                                   channel->comm, &request));
    hd_mpi_await(channel, &request);
}

void hd_channel_broadcast(hd_channel *channel, void *data, size_t bytes, uint32_t root)
{
    MPI_Request request = MPI_REQUEST_NULL;
    HD_MPI(channel, MPI_Ibcast(data, (int)bytes, MPI_BYTE, (int)root, channel->comm, &request));
    hd_mpi_await(channel, &request);
}
