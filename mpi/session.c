/* Starting and ending MPI, and the collective calls. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "mpi/channel.h"

static atomic_int open_channels;
static atomic_bool started_here;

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

static bool start_mpi(int *level, hd_error *error)
{
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (ended)
        return hd_fail(error, "MPI has ended and cannot start again; to use one context after "
                              "another, call MPI_Init_thread first");
    if (!started) {
        if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, level) != MPI_SUCCESS)
            return hd_fail(error, "MPI could not start");
        started_here = true;
    }
    MPI_Query_thread(level);
    return true;
}

bool hd_channel_open(hd_channel **channel, hd_error *error)
{
    hd_channel *opened = calloc(1, sizeof *opened);
    int level = 0;
    if (!opened)
        return hd_out_of_memory(error);
    if (!start_mpi(&level, error)) {
        free(opened);
        return false;
    }
    open_channels++;
    int rank = 0;
    int size = 0;
    int found = 0;
    int *largest_tag = NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &opened->comm);
    MPI_Comm_set_errhandler(opened->comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(opened->comm, &rank);
    MPI_Comm_size(opened->comm, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest_tag, &found);
    opened->rank = (uint32_t)rank;
    opened->size = (uint32_t)size;
    opened->largest_tag = found ? (uint32_t)*largest_tag : INT16_MAX;
    opened->allows_threads = level >= MPI_THREAD_SERIALIZED;
    hd_channel_listen(opened);
    *channel = opened;
    return true;
}

void hd_channel_close(hd_channel *channel)
{
    if (!channel)
        return;
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended) {
        hd_channel_stop_listening(channel);
        MPI_Comm_free(&channel->comm);
    }
    free(channel->requests.items);
    free(channel->notes.items);
    free(channel->ended.items);
    free(channel->statuses.items);
    free(channel);
    if (--open_channels == 0 && started_here && !ended)
        MPI_Finalize();
}

uint32_t hd_channel_rank(const hd_channel *channel)
{
    return channel->rank;
}

uint32_t hd_channel_size(const hd_channel *channel)
{
    return channel->size;
}

bool hd_channel_allows_threads(const hd_channel *channel)
{
    return channel->allows_threads;
}

void hd_channel_abort(hd_channel *channel, const char *reason)
{
    (void)fprintf(stderr, "heddle: rank %u: %s\n", channel->rank, reason);
    MPI_Abort(channel->comm, HEDDLE_FAILED);
    _Exit(HEDDLE_FAILED);
}

void hd_channel_check(hd_channel *channel, int code)
{
    if (code == MPI_SUCCESS)
        return;
    char reason[MPI_MAX_ERROR_STRING] = "MPI failed";
    int length = 0;
    MPI_Error_string(code, reason, &length);
    hd_channel_abort(channel, reason);
}

/* MPI_Wait alone would spin for as long as the slowest rank takes. */
static void doze_until_done(hd_channel *channel, MPI_Request request)
{
    const double start = hd_now();
    for (;;) {
        int done = 0;
        hd_channel_check(channel, MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE));
        if (done)
            return;
        const double waited = hd_now() - start;
        if (waited > 200e-6)
            hd_sleep(HD_MIN(waited / 16, 1e-3));
    }
}

void hd_channel_gather_all(hd_channel *channel, const void *mine, size_t bytes, void *all)
{
    MPI_Request request = MPI_REQUEST_NULL;
    hd_channel_check(channel, MPI_Iallgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                                             channel->comm, &request));
    doze_until_done(channel, request);
    hd_channel_check(channel, MPI_Wait(&request, MPI_STATUS_IGNORE));
}

void hd_channel_broadcast(hd_channel *channel, void *data, size_t bytes, uint32_t root)
{
    MPI_Request request = MPI_REQUEST_NULL;
    hd_channel_check(channel,
                     MPI_Ibcast(data, (int)bytes, MPI_BYTE, (int)root, channel->comm, &request));
    doze_until_done(channel, request);
    hd_channel_check(channel, MPI_Wait(&request, MPI_STATUS_IGNORE));
}
