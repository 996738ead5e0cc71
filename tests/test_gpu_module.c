/* The GPU module's interface, on the CUDA double. Most of the tests are in tests/gpu/. */
#include <string.h>

#include "tests/gpu/rig.h"

START_TEST(it_lists_each_device_without_opening_any)
{
    set_up_double(2, 1 << 30, 1);
    hd_gpu_info infos[HD_MAX_GPUS];
    size_t count = 0;
    hd_error error;
    ck_assert(module->list(infos, &count, &error));
    ck_assert_uint_eq(count, 2);
    ck_assert_int_eq(infos[1].ordinal, 1);
    ck_assert_str_eq(infos[1].uuid, "GPU-d0000000-0000-0000-0000-000000000001");
    ck_assert_str_eq(infos[1].pci, "0000:e1:00.0");
    ck_assert_str_eq(infos[1].name, "CUDA double");
    ck_assert_uint_eq(infos[1].memory, 1 << 30);
    ck_assert_int_eq(cuda_double_count().live_objects, 0);
}
END_TEST

START_TEST(it_says_why_it_cannot_open)
{
    hd_error error;
    set_up_double(0, 1 << 30, 1);
    ck_assert(!try_to_open(&error));
    ck_assert_ptr_nonnull(strstr(error.message, "shows no GPU"));

    set_up_double(2, 1 << 30, 1);
    cuda_double_crowd(1, 1000);
    ck_assert(!try_to_open(&error));
    ck_assert_ptr_nonnull(strstr(error.message, "GPU 1 (CUDA double) failed: out of memory"));
}
END_TEST

/* Asking for a kernel's attributes loads it. Warming four lanes asks only 8 times. */
START_TEST(opening_loads_the_kernels_that_it_does_not_launch)
{
    hd_error error;
    set_up_double(1, 1 << 30, 1);
    cuda_double_fail_call("cudaFuncGetAttributes:30");
    ck_assert(!try_to_open(&error));
    ck_assert_ptr_nonnull(strstr(error.message, "in cudaFuncGetAttributes"));
}
END_TEST

/* No machine has this GPU, so it gets as far as the first call that needs one. */
START_TEST(the_real_module_finds_every_function_of_the_real_libraries)
{
    const hd_gpu_info absent = {.ordinal = 9999, .name = "absent"};
    hd_error error;
    load_module(".libs/heddle-cuda.so");
    ck_assert(!module->open(&absent, 1, &host, &gpus, &error));
    ck_assert_msg(strstr(error.message, "GPU 9999 (absent) failed") &&
                      strstr(error.message, "in cudaSetDevice"),
                  "%s", error.message);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("GPU module");
    TCase *group = add_group(suite, "opening");
    tcase_add_test(group, it_lists_each_device_without_opening_any);
    tcase_add_test(group, it_says_why_it_cannot_open);
    tcase_add_test(group, opening_loads_the_kernels_that_it_does_not_launch);
    tcase_add_test(group, the_real_module_finds_every_function_of_the_real_libraries);
    add_residency_tests(suite);
    add_launch_tests(suite);
    add_failure_tests(suite);
    return suite;
}
