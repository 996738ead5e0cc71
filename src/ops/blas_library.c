#include "ops/blas_library.h"

#include <cblas.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t seat_freed = PTHREAD_COND_INITIALIZER;
static int holders, program_threads, callers;

hd_text hd_blas_version(void)
{
    const char *config = openblas_get_config(), *number = config + strcspn(config, "0123456789");
    hd_text version = {""};
    hd_text_add(&version, "OpenBLAS %.*s", (int)strcspn(number, " "), number);
    return version;
}

const char *hd_blas_kernels(void)
{
    return openblas_get_corename();
}

#ifdef __x86_64__
static bool is_among(const char *kernels, const char *const *names)
{
    while (*names && strcasecmp(*names, kernels) != 0)
        names++;
    return *names != NULL;
}

/* A name that is not listed here is taken to be new. */
const char *hd_better_blas_kernels(const char *kernels)
{
    static const char *const without_avx2[] = {"Katmai",  "Prescott",    "Core2",     "Penryn",
                                               "Nehalem", "Sandybridge", "Barcelona", NULL};
    static const char *const with_avx2[] = {"Haswell", "Zen", NULL};
    const bool is_old = is_among(kernels, without_avx2);
    if (__builtin_cpu_supports("avx512vl") && (is_old || is_among(kernels, with_avx2)))
        return "SkylakeX";
    return __builtin_cpu_supports("avx2") && is_old ? "Haswell" : NULL;
}
#else
const char *hd_better_blas_kernels(const char *kernels)
{
    (void)kernels;
    return NULL;
}
#endif

void hd_blas_hold(void)
{
    pthread_mutex_lock(&lock);
    if (holders++ == 0)
        program_threads = openblas_get_num_threads();
    openblas_set_num_threads(1);
    pthread_mutex_unlock(&lock);
}

void hd_blas_release(void)
{
    pthread_mutex_lock(&lock);
    if (--holders == 0)
        openblas_set_num_threads(program_threads);
    pthread_mutex_unlock(&lock);
}

static void set_threads_if_alone(int threads)
{
    pthread_mutex_lock(&lock);
    if (holders == 1)
        openblas_set_num_threads(threads);
    pthread_mutex_unlock(&lock);
}

void hd_blas_widen(unsigned cores)
{
    cpu_set_t cpus;
    if (cores < 2)
        return;
    const bool is_crowded =
        sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) < (int)cores;
    set_threads_if_alone(is_crowded ? CPU_COUNT(&cpus) : (int)cores);
}

void hd_blas_narrow(unsigned cores)
{
    if (cores > 1)
        set_threads_if_alone(1);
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
