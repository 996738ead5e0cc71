/* cuBLAS and cuSOLVER. They are most of a gigabyte, so they are loaded when a GPU is opened, and
 * not with the module: listing the GPUs, or finding none, stays quick. */
#ifndef HD_GPU_LIBRARIES_H
#define HD_GPU_LIBRARIES_H

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cusolverDn.h>

#include "base/error.h"

/* cuBLAS links cuBLASLt, so the functions of both are found through it. */
#define HD_CUBLAS_FUNCTIONS(X)                                                                     \
    X(cublasCreate_v2)                                                                             \
    X(cublasDestroy_v2)                                                                            \
    X(cublasSetStream_v2)                                                                          \
    X(cublasLtMatmul)                                                                              \
    X(cublasLtMatmulAlgoGetHeuristic)                                                              \
    X(cublasLtMatmulDescInit_internal)                                                             \
    X(cublasLtMatmulDescSetAttribute)                                                              \
    X(cublasLtMatmulPreferenceInit_internal)                                                       \
    X(cublasLtMatmulPreferenceSetAttribute)                                                        \
    X(cublasLtMatrixLayoutInit_internal)                                                           \
    X(cublasLtMatrixLayoutSetAttribute)                                                            \
    X(cublasDgemm_v2_64)                                                                           \
    X(cublasSgemm_v2_64)                                                                           \
    X(cublasDgemmStridedBatched_64)                                                                \
    X(cublasSgemmStridedBatched_64)                                                                \
    X(cublasDsyrk_v2_64)                                                                           \
    X(cublasSsyrk_v2_64)                                                                           \
    X(cublasDtrsm_v2_64)                                                                           \
    X(cublasStrsm_v2_64)

#define HD_CUSOLVER_FUNCTIONS(X)                                                                   \
    X(cusolverDnCreate)                                                                            \
    X(cusolverDnDestroy)                                                                           \
    X(cusolverDnDsyevd_bufferSize)                                                                 \
    X(cusolverDnSsyevd_bufferSize)                                                                 \
    X(cusolverDnDsyevd)                                                                            \
    X(cusolverDnSsyevd)                                                                            \
    X(cusolverDnDgesvd_bufferSize)                                                                 \
    X(cusolverDnSgesvd_bufferSize)                                                                 \
    X(cusolverDnDgesvd)                                                                            \
    X(cusolverDnSgesvd)                                                                            \
    X(cusolverDnSetStream)                                                                         \
    X(cusolverDnDgeqrf_bufferSize)                                                                 \
    X(cusolverDnSgeqrf_bufferSize)                                                                 \
    X(cusolverDnDgeqrf)                                                                            \
    X(cusolverDnSgeqrf)                                                                            \
    X(cusolverDnDgetrf_bufferSize)                                                                 \
    X(cusolverDnSgetrf_bufferSize)                                                                 \
    X(cusolverDnDgetrf)                                                                            \
    X(cusolverDnSgetrf)                                                                            \
    X(cusolverDnDpotrf_bufferSize)                                                                 \
    X(cusolverDnSpotrf_bufferSize)                                                                 \
    X(cusolverDnDpotrf)                                                                            \
    X(cusolverDnSpotrf)

#define HD_LIBRARY_FIELD(function) __typeof__(function) *(function);
typedef struct hd_libraries {
    HD_CUBLAS_FUNCTIONS(HD_LIBRARY_FIELD)
    HD_CUSOLVER_FUNCTIONS(HD_LIBRARY_FIELD)
} hd_libraries;

/* What the dynamic loader is asked for. */
extern const char hd_cublas_file[], hd_cusolver_file[];

/* They stay loaded until the process ends. */
bool hd_libraries_load(hd_libraries *libraries, hd_error *error);

/* For the libraries that only some runs need. */
extern const char hd_driver_file[], hd_cupti_file[];

typedef struct hd_symbol {
    const char *name;
    size_t offset;
} hd_symbol;

/* Fills in the table's function pointers, at the symbols' offsets. */
bool hd_library_load(const char *file, const hd_symbol *symbols, size_t count, void *table,
                     hd_error *error);

#define HD_QUOTED(number) #number
#define HD_LIBRARY_FILE(name, major) name ".so." HD_QUOTED(major)

bool hd_cublas_ok(cublasStatus_t status, const char *function, hd_error *error);
bool hd_cusolver_ok(cusolverStatus_t status, const char *function, hd_error *error);

#endif
