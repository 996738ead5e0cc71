#include "gpu/libraries.h"

#include <dlfcn.h>
#include <string.h>

#include "base/numbers.h"
#include "gpu/tally.h"

#define SYMBOL(function) {#function, offsetof(hd_libraries, function)},
static const hd_symbol cublas_symbols[] = {HD_CUBLAS_FUNCTIONS(SYMBOL)};
static const hd_symbol cusolver_symbols[] = {HD_CUSOLVER_FUNCTIONS(SYMBOL)};

bool hd_library_load(const char *file, const hd_symbol *symbols, size_t count, void *table,
                     hd_error *error)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return hd_fail(error, "cannot load a CUDA library: %s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return hd_fail(error, "%s has no function %s", file, symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
    }
    return true;
}

bool hd_libraries_load(hd_libraries *libraries, hd_error *error)
{
    return hd_library_load(hd_cublas_file, cublas_symbols, HD_COUNT(cublas_symbols), libraries,
                           error) &&
           hd_library_load(hd_cusolver_file, cusolver_symbols, HD_COUNT(cusolver_symbols),
                           libraries, error);
}

static bool fail_in_library(const char *library, int status, bool lacks_memory,
                            const char *function, hd_error *error)
{
    return hd_fail(error, "%s (%s status %d in %s)",
                   lacks_memory ? "out of GPU memory" : "a library call failed", library, status,
                   function);
}

bool hd_cublas_ok(cublasStatus_t status, const char *function, hd_error *error)
{
    hd_thread_tally.used_library = true;
    return status == CUBLAS_STATUS_SUCCESS ||
           fail_in_library("cuBLAS", (int)status, status == CUBLAS_STATUS_ALLOC_FAILED, function,
                           error);
}

bool hd_cusolver_ok(cusolverStatus_t status, const char *function, hd_error *error)
{
    hd_thread_tally.used_library = true;
    return status == CUSOLVER_STATUS_SUCCESS ||
           fail_in_library("cuSOLVER", (int)status, status == CUSOLVER_STATUS_ALLOC_FAILED,
                           function, error);
}
