/* Users' kernels. Each source stays loaded, for all GPUs of its kind, until the process ends. */
#include "ops/cuda.h"

#include <cuda.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/vector.h"
#include "gpu/compiler.h"
#include "gpu/routines.h"

enum { DEFAULT_GROUP_THREADS = 256 };

#define FUNCTIONS(X) X(cuLibraryLoadData) X(cuLibraryGetKernel) X(cuKernelGetParamInfo)

static struct driver {
    FUNCTIONS(HD_LIBRARY_FIELD)
} driver;

#define SYMBOL(function) {#function, offsetof(struct driver, function)},
static const hd_symbol symbols[] = {FUNCTIONS(SYMBOL)};

typedef struct loaded {
    uint64_t key;
    CUlibrary library;
} loaded;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static HD_VECTOR(loaded) sources;

static bool load(const hd_cuda_params *params, int capability, CUlibrary *library, hd_error *error)
{
    const uint64_t place = hd_hash((uint64_t)capability, params->path, strlen(params->path));
    const uint64_t key = hd_hash(place, params->source, strlen(params->source));
    for (size_t i = 0; i < sources.count; i++)
        if (sources.items[i].key == key) {
            *library = sources.items[i].library;
            return true;
        }
    void *cubin = NULL;
    if (!hd_library_load(hd_driver_file, symbols, HD_COUNT(symbols), &driver, error) ||
        !hd_compile(params, capability, &cubin, error))
        return false;
    const CUresult status = driver.cuLibraryLoadData(library, cubin, NULL, NULL, 0, NULL, NULL, 0);
    free(cubin);
    if (status != CUDA_SUCCESS)
        return hd_fail(error, "cannot load the code of %s (CUDA error %d)", params->path,
                       (int)status);
    return hd_vector_push(&sources, (loaded){key, *library}) || hd_out_of_memory(error);
}

/* CUDA reads as many parameters as the entry has, whatever it is given. */
static bool check_parameters(CUkernel kernel, const hd_call *call, hd_error *error)
{
    const hd_cuda_params *params = call->params;
    const size_t arrays = call->in_count + 1, given = arrays + params->arg_count;
    size_t count = 0, offset = 0, bytes = 0;
    for (; driver.cuKernelGetParamInfo(kernel, count, &offset, &bytes) == CUDA_SUCCESS; count++)
        if (count < given &&
            bytes != (count < arrays ? sizeof(void *) : params->args[count - arrays].bytes))
            return hd_invalid(error, "parameter %zu of %s takes %zu bytes, unlike what it is given",
                              count + 1, params->entry, bytes);
    return count == given ||
           hd_invalid(error,
                      "%s has %zu parameters, but the inputs, the result and the args make %zu",
                      params->entry, count, given);
}

static bool find_entry(const hd_gpu_call *on, CUkernel *kernel, hd_error *error)
{
    const hd_cuda_params *params = on->call->params;
    CUlibrary library = NULL;
    pthread_mutex_lock(&lock);
    const bool ok =
        load(params, 10 * on->lane->device->major + on->lane->device->minor, &library, error) &&
        (driver.cuLibraryGetKernel(kernel, library, params->entry) == CUDA_SUCCESS ||
         hd_invalid(error, "%s has no extern \"C\" __global__ function %s", params->path,
                    params->entry)) &&
        check_parameters(*kernel, on->call, error);
    pthread_mutex_unlock(&lock);
    return ok;
}

/* Here, so that compiling does not count as the launch's time. */
static bool compile_first(hd_gpu_call *on, hd_error *error)
{
    CUkernel kernel = NULL;
    return find_entry(on, &kernel, error);
}

static bool launch(hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    const hd_cuda_params *params = call->params;
    const struct cudaDeviceProp *device = on->lane->device;
    void *args[HD_MOST_CUDA_INPUTS + 1 + HD_MOST_CUDA_ARGS], **next = args;
    for (uint32_t i = 0; i < call->in_count; i++)
        *next++ = &call->in[i].data;
    *next++ = &call->out->data;
    for (uint32_t i = 0; i < params->arg_count; i++)
        *next++ = (void *)&params->args[i].value;
    if (params->shared_bytes > device->sharedMemPerBlockOptin)
        return hd_invalid(error, "shared_bytes is %zu, but a work group has at most %zu",
                          params->shared_bytes, device->sharedMemPerBlockOptin);
    const uint32_t threads = on->threads_per_group ? on->threads_per_group : DEFAULT_GROUP_THREADS;
    const int64_t covering = HD_MAX(hd_ceil_div(hd_shape_size(&call->out->shape), threads), 1);
    const uint32_t groups =
        on->work_groups ? on->work_groups : (uint32_t)HD_MIN(covering, INT32_MAX);
    CUkernel kernel = NULL;
    /* The default limit covers the entry's static shared memory too, so any amount may pass it. */
    return find_entry(on, &kernel, error) &&
           (params->shared_bytes == 0 ||
            HD_CUDA(error, cudaFuncSetAttribute, kernel,
                    cudaFuncAttributeMaxDynamicSharedMemorySize, (int)params->shared_bytes)) &&
           hd_gpu_zero(on->lane, call->out, error) &&
           hd_gpu_lane_launch_grid(on->lane, kernel, args, groups, threads, params->shared_bytes,
                                   error);
}

const hd_gpu_routine hd_gpu_cuda = {
    .name = "cuda", .enqueue = launch, .size_scratch = compile_first};
