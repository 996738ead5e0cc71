/* The double is only worth something if it catches mistakes, so these make some. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "tests/cuda_double/machine.h"
#include "tests/support/suite.h"

enum { BYTES = 4 * sizeof(double) };

static cudaStream_t stream;
static double *device, *pinned;

static void set_up(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setenv("CUDA_DOUBLE_DEVICES", "2", 1);
    setenv("CUDA_DOUBLE_MEMORY", "1M", 1);
    ck_assert_int_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    ck_assert_int_eq(cudaMalloc((void **)&device, BYTES), cudaSuccess);
    ck_assert_int_eq(cudaHostAlloc((void **)&pinned, BYTES, cudaHostAllocDefault), cudaSuccess);
}

static cudaError_t download(void *host, size_t bytes)
{
    return cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream);
}

START_TEST(work_runs_late_and_fresh_memory_is_nan)
{
    pinned[0] = 1;
    ck_assert_int_eq(download(pinned, BYTES), cudaSuccess);
    ck_assert_double_eq(pinned[0], 1);
    ck_assert_int_eq(cudaStreamSynchronize(stream), cudaSuccess);
    ck_assert(isnan(pinned[0]) && isnan(((float *)pinned)[2]));
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    double pageable[4];
    void *large = NULL;
    cublasHandle_t handle = NULL;
    const double one = 1;
    ck_assert_int_eq(download(pageable, BYTES), cudaErrorInvalidValue);
    ck_assert_int_eq(download(pinned, BYTES + 1), cudaErrorInvalidValue);
    ck_assert_int_eq(cudaMalloc(&large, 1 << 20), cudaErrorMemoryAllocation);
    ck_assert_int_eq(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
    ck_assert_int_eq(cublasDsyrk_64(handle, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, 2, 2, &one, device,
                                    1, &one, device, 2),
                     CUBLAS_STATUS_INVALID_VALUE);
    ck_assert_int_eq(cublasDestroy(handle), CUBLAS_STATUS_SUCCESS);
    ck_assert_int_eq(cudaSetDevice(1), cudaSuccess);
    ck_assert_int_eq(download(pinned, BYTES), cudaErrorInvalidResourceHandle);
}
END_TEST

START_TEST(a_fault_is_sticky_on_every_device)
{
    cuda_double_fault("cudaMemcpyAsync:1");
    ck_assert_int_eq(download(pinned, BYTES), cudaSuccess);
    ck_assert_int_eq(cudaStreamSynchronize(stream), cudaErrorIllegalAddress);
    ck_assert_int_eq(cudaSetDevice(1), cudaErrorIllegalAddress);
}
END_TEST

static void die_quietly(int expected)
{
    signal(expected, SIG_DFL); /* a sanitizer would catch it */
    ck_assert_ptr_nonnull(freopen("/dev/null", "w", stderr));
}

START_TEST(the_host_cannot_touch_device_memory)
{
    die_quietly(SIGSEGV);
    *(volatile double *)device = 1;
}
END_TEST

START_TEST(memory_cannot_be_freed_under_its_work)
{
    die_quietly(SIGABRT);
    ck_assert_int_eq(download(pinned, BYTES), cudaSuccess);
    ck_assert_int_eq(cudaFree(device), cudaSuccess);
    (void)cudaStreamSynchronize(stream);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("CUDA double");
    TCase *group = tcase_create("strictness");
    tcase_add_checked_fixture(group, set_up, NULL);
    tcase_add_test(group, work_runs_late_and_fresh_memory_is_nan);
    tcase_add_test(group, bad_arguments_are_refused);
    tcase_add_test(group, a_fault_is_sticky_on_every_device);
    tcase_add_test_raise_signal(group, the_host_cannot_touch_device_memory, SIGSEGV);
    tcase_add_test_raise_signal(group, memory_cannot_be_freed_under_its_work, SIGABRT);
    suite_add_tcase(suite, group);
    return suite;
}
