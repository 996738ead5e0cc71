/* A block whose pages have gone back to the system reads as zeros, which shows what the pool keeps.
 */
#include "run/pool.h"
#include "tests/support/suite.h"

enum { BLOCK = 1 << 20, BLOCKS = 64 };

static int count_kept(uint64_t budget, size_t other_bytes)
{
    hd_pool *pool = hd_pool_create(1, budget);
    char *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        *(blocks[i] = hd_pool_take(pool, BLOCK, 0)) = 1;
    for (int i = 0; i < BLOCKS; i++)
        hd_pool_give(pool, blocks[i], BLOCK, 0);
    ck_assert_uint_eq(hd_pool_take_peak(pool), (uint64_t)BLOCKS * BLOCK);
    ck_assert_ptr_nonnull(hd_pool_take(pool, other_bytes, 0));
    int kept = 0;
    for (int i = 0; i < BLOCKS; i++)
        kept += *blocks[i];
    hd_pool_destroy(pool);
    return kept;
}

START_TEST(freed_pages_outlast_a_reading_of_the_peak)
{
    ck_assert_int_eq(count_kept(UINT64_MAX, (size_t)2 * BLOCK), BLOCKS);
}
END_TEST

START_TEST(freed_pages_make_way_within_the_budget)
{
    ck_assert_int_eq(count_kept((uint64_t)BLOCKS * BLOCK, (size_t)16 * BLOCK), BLOCKS - 16);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pool");
    TCase *tests = tcase_create("reuse");
    tcase_add_test(tests, freed_pages_outlast_a_reading_of_the_peak);
    tcase_add_test(tests, freed_pages_make_way_within_the_budget);
    suite_add_tcase(suite, tests);
    return suite;
}
