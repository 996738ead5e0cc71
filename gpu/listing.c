#include "gpu/listing.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "gpu/libraries.h"
#include "gpu/tally.h"

static bool count_devices(int *count, hd_error *error)
{
    const cudaError_t status = cudaGetDeviceCount(count);
    if (status == cudaErrorNoDevice || (status == cudaSuccess && *count == 0))
        return hd_fail(error, "the NVIDIA driver shows no GPU to this process");
    if (status != cudaErrorInsufficientDriver && status != cudaErrorStubLibrary)
        return hd_cuda_ok(status, "cudaGetDeviceCount", error);
    /* CUDA gives one code for no driver and for an old one. */
    int version = 0;
    if (status == cudaErrorStubLibrary || cudaDriverGetVersion(&version) != cudaSuccess ||
        version == 0)
        return hd_fail(error, "no NVIDIA driver is installed");
    return hd_fail(error, "the NVIDIA driver supports CUDA %d.%d, but this build needs CUDA %d",
                   version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
}

/* As nvidia-smi prints it. */
static void format_uuid(const cudaUUID_t *uuid, char *text, size_t size)
{
    size_t length = (size_t)snprintf(text, size, "GPU");
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        length += (size_t)snprintf(text + length, size - length, "%s%02x", starts_group ? "-" : "",
                                   (unsigned char)uuid->bytes[i]);
    }
}

static bool describe(int ordinal, hd_gpu_info *gpu, hd_error *error)
{
    struct cudaDeviceProp properties;
    if (!HD_CUDA(error, cudaGetDeviceProperties, &properties, ordinal))
        return false;
    const int capability = 10 * properties.major + properties.minor;
    *gpu = (hd_gpu_info){.ordinal = ordinal,
                         .memory = properties.totalGlobalMem,
                         .capability = capability,
                         .limits = hd_warp_limits_of(&properties),
                         .most_group_threads = (uint32_t)properties.maxThreadsPerBlock,
                         .shared_bytes = (uint32_t)properties.sharedMemPerMultiprocessor,
                         .l2_bytes = (uint32_t)properties.l2CacheSize,
                         .ecc = properties.ECCEnabled,
                         .integrated = properties.integrated,
                         .mig = strstr(properties.name, "MIG") != NULL, /* no property tells */
                         .fp16 = capability >= 53,
                         .bf16 = capability >= 80,
                         .fp8 = capability >= 89,
                         .tensor_cores = capability >= 70 && !strstr(properties.name, "GTX")};
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
    (void)snprintf(gpu->libraries, sizeof gpu->libraries,
                   "driver %d, CUDA %d, cuBLAS %d, cuSOLVER %d", driver, CUDART_VERSION,
                   CUBLAS_VERSION, CUSOLVER_VERSION);
    format_uuid(&properties.uuid, gpu->uuid, sizeof gpu->uuid);
    (void)snprintf(gpu->pci, sizeof gpu->pci, "%04x:%02x:%02x.0", (uint16_t)properties.pciDomainID,
                   (uint8_t)properties.pciBusID, (uint8_t)properties.pciDeviceID);
    (void)snprintf(gpu->name, sizeof gpu->name, "%.*s", (int)sizeof gpu->name - 1, properties.name);
    return true;
}

bool hd_list_gpus(hd_gpu_info *gpus, size_t *count, hd_error *error)
{
    int found = 0;
    if (!count_devices(&found, error))
        return false;
    found = HD_MIN(found, HD_MAX_GPUS);
    for (int i = 0; i < found; i++)
        if (!describe(i, &gpus[i], error))
            return false;
    *count = (size_t)found;
    return true;
}
