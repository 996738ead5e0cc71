#include "ops/blas_library.h"

#include <cblas.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t seat_freed = PTHREAD_COND_INITIALIZER;
static int holders, program_threads, callers;

const char *hd_blas_kernels(void)
{
    return openblas_get_corename();
}

void hd_blas_hold(void)
{
    pthread_mutex_lock(&lock);
    if (holders++ == 0) {
        program_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
    pthread_mutex_unlock(&lock);
}

void hd_blas_release(void)
{
    pthread_mutex_lock(&lock);
    if (--holders == 0)
        openblas_set_num_threads(program_threads);
    pthread_mutex_unlock(&lock);
}

void hd_blas_enter(void)
{
    pthread_mutex_lock(&lock);
    while (callers == HD_BLAS_CALLERS)
        pthread_cond_wait(&seat_freed, &lock);
    callers++;
    pthread_mutex_unlock(&lock);
}

void hd_blas_leave(void)
{
    pthread_mutex_lock(&lock);
    callers--;
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&seat_freed);
}
