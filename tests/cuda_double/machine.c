/* The settings, the injected failures, and the questions about devices. */
#include "tests/cuda_double/machine.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "ops/formulas.h"

/* Few, so that grids are small and their threads stride. */
enum { SM_COUNT = 2 };

typedef struct trigger {
    char name[64];
    uint64_t countdown; /* 0: never */
} trigger;

cd_machine cd;
_Thread_local int cd_current_device;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_started;
static uint64_t seed, draws;
static trigger failing_call, fault;

void cd_abort(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("CUDA double: ", stderr);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, " (seed %llu)\n", (unsigned long long)seed);
    va_end(arguments);
    abort();
}

static uint64_t setting(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    uint64_t value = otherwise;
    if (text && strcmp(text, "0") == 0)
        return 0;
    if (text && !hd_parse_bytes(text, &value))
        cd_abort("%s is not a number", variable);
    return value;
}

static trigger parse_trigger(const char *text)
{
    trigger parsed = {"", 0};
    if (!text)
        return parsed;
    const char *colon = strchr(text, ':');
    if (!colon)
        cd_abort("\"%s\" is not NAME:N", text);
    snprintf(parsed.name, sizeof parsed.name, "%.*s", (int)(colon - text), text);
    parsed.countdown = strtoull(colon + 1, NULL, 10);
    return parsed;
}

static bool fires(trigger *armed, const char *name)
{
    return armed->countdown > 0 &&
           (strcmp(armed->name, "*") == 0 || strcmp(armed->name, name) == 0) &&
           --armed->countdown == 0;
}

static void start(void)
{
    const uint64_t devices = setting("CUDA_DOUBLE_DEVICES", 1);
    cd = (cd_machine){.device_count = (int)HD_MIN(devices, CUDA_DOUBLE_MAX_DEVICES),
                      .capability = (int)setting("CUDA_DOUBLE_CAPABILITY", 90),
                      .memory = setting("CUDA_DOUBLE_MEMORY", (uint64_t)8 << 30),
                      .registers = (int)setting("CUDA_DOUBLE_REGISTERS", 32),
                      .speed_percent = setting("CUDA_DOUBLE_SPEED", 0),
                      .crowd = setting("CUDA_DOUBLE_CROWD", 0),
                      .link_bytes_per_s = setting("CUDA_DOUBLE_LINK", 0)};
    seed = setting("CUDA_DOUBLE_SEED", 1);
    draws = 0;
    failing_call = parse_trigger(getenv("CUDA_DOUBLE_FAIL_CALL"));
    fault = parse_trigger(getenv("CUDA_DOUBLE_FAULT"));
    has_started = true;
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
    if (!has_started)
        start();
}

cudaError_t cd_enter(const char *function)
{
    take_lock();
    cd.counts.calls++;
    return fires(&failing_call, function) ? cudaErrorOperatingSystem : cd.sticky;
}

void cd_leave(const cudaError_t *entered)
{
    (void)entered;
    pthread_mutex_unlock(&lock);
}

uint64_t cd_random(uint64_t limit)
{
    return hd_random_bits(seed, draws++) % limit;
}

bool cd_is_fault(const char *name)
{
    return fires(&fault, name);
}

void *cd_new_object(size_t bytes)
{
    void *object = calloc(1, bytes);
    if (!object)
        cd_abort("out of host memory");
    cd.counts.live_objects++;
    return object;
}

void cd_delete_object(void *object)
{
    cd.counts.live_objects--;
    free(object);
}

#define LOCKED(...) (take_lock(), __VA_ARGS__, pthread_mutex_unlock(&lock))

void cuda_double_restart(void)
{
    LOCKED(start());
}

cuda_double_counts cuda_double_count(void)
{
    cuda_double_counts counts;
    LOCKED(counts = cd.counts);
    return counts;
}

void cuda_double_fail_call(const char *which)
{
    LOCKED(failing_call = parse_trigger(which));
}

void cuda_double_fault(const char *which)
{
    LOCKED(fault = parse_trigger(which));
}

void cuda_double_pause(bool paused)
{
    LOCKED(cd.paused = paused);
}

void cuda_double_crowd(int device, uint64_t left)
{
    LOCKED(cd.used[device] = HD_MAX(cd.used[device], cd.memory - left));
}

const char *cudaGetErrorString(cudaError_t error)
{
    switch (error) {
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorIllegalAddress:
        return "an illegal memory access was encountered";
    case cudaErrorOperatingSystem:
        return "an injected failure";
    default:
        return "the double refused the call";
    }
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    CD_ENTER_RUNTIME();
    if (cd.device_count == 0)
        return cudaErrorNoDevice;
    *count = cd.device_count;
    return cudaSuccess;
}

static bool is_device(int device)
{
    return device >= 0 && device < cd.device_count;
}

cudaError_t cudaSetDevice(int device)
{
    CD_ENTER_RUNTIME();
    if (!is_device(device))
        return cudaErrorInvalidDevice;
    cd_current_device = device;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    CD_ENTER_RUNTIME();
    if (!is_device(device))
        return cudaErrorInvalidDevice;
    *prop = (struct cudaDeviceProp){.name = "CUDA double",
                                    .uuid.bytes = {(char)0xd0, [15] = (char)device},
                                    .totalGlobalMem = cd.memory,
                                    .multiProcessorCount = SM_COUNT,
                                    .warpSize = 32,
                                    .major = cd.capability / 10,
                                    .minor = cd.capability % 10,
                                    .maxThreadsPerBlock = 1024,
                                    .maxThreadsPerMultiProcessor = 2048,
                                    .regsPerBlock = 64 << 10,
                                    .regsPerMultiprocessor = 64 << 10,
                                    .sharedMemPerBlock = 48 << 10,
                                    .sharedMemPerBlockOptin = 227 << 10,
                                    .sharedMemPerMultiprocessor = 228 << 10,
                                    .reservedSharedMemPerBlock = 1 << 10,
                                    .pciBusID = 0xe0 + device};
    return cudaSuccess;
}
