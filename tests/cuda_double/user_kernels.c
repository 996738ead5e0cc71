/* The driver's loading of compiled code. It takes NVRTC's real cubins and cannot run them, so the
 * one entry that it knows, the sample job's, has a stand-in here. */
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop
#include <elf.h>
#include <string.h>

#include "tests/cuda_double/launch.h"
#include "tests/cuda_double/machine.h"

typedef struct axpy_args {
    const double *x, *y;
    double *out;
    int64_t n;
    double a;
} axpy_args;

static void axpy(const void *args, int64_t index, int64_t count)
{
    const axpy_args *given = args;
    for (; index < given->n; index += count)
        given->out[index] += given->a * given->x[index] + given->y[index];
}

static void start_grid(void)
{
}

static const cd_kernel axpy_kernel = {"axpy", sizeof(axpy_args), axpy, start_grid, .words = 5};
static char with_axpy, without_axpy;

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
                           void **jitOptionsValues, unsigned int numJitOptions,
                           CUlibraryOption *libraryOptions, void **libraryOptionValues,
                           unsigned int numLibraryOptions)
{
    CD_ENTER_OR(CUDA_ERROR_OPERATING_SYSTEM);
    const Elf64_Ehdr *header = code;
    if (jitOptions || jitOptionsValues || numJitOptions || libraryOptions || libraryOptionValues ||
        numLibraryOptions)
        cd_abort("options for loading are not modelled");
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_machine != EM_CUDA)
        return CUDA_ERROR_INVALID_IMAGE;
    *library = (CUlibrary)(memmem(code, header->e_shoff, "\0axpy", 6) ? &with_axpy : &without_axpy);
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name)
{
    if (library != (CUlibrary)&with_axpy || strcmp(name, axpy_kernel.name) != 0)
        return CUDA_ERROR_NOT_FOUND;
    *pKernel = (CUkernel)&axpy_kernel;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t paramIndex, size_t *paramOffset,
                              size_t *paramSize)
{
    if (paramIndex >= ((const cd_kernel *)kernel)->words)
        return CUDA_ERROR_INVALID_VALUE;
    *paramSize = sizeof(uint64_t);
    *paramOffset = paramIndex * sizeof(uint64_t);
    return CUDA_SUCCESS;
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value)
{
    cd_abort("attribute %d of kernel %p cannot be set to %d: that is not modelled", (int)attr, func,
             value);
}
