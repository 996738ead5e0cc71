#include "plan/predictor.h"
#include "tests/support/suite.h"

static const hd_routine product = {.name = "product"}, factor = {.name = "factor"};
static hd_predictor *predictor;

static void set_up(void)
{
    predictor = hd_predictor_create(3);
}

static void tear_down(void)
{
    hd_predictor_destroy(predictor);
}

static hd_cost cost_of(const hd_routine *routine, double modelled_s)
{
    hd_cost cost;
    ck_assert(hd_predictor_classify(predictor, routine, HEDDLE_F64, 0, modelled_s, &cost));
    return cost;
}

static void measure(hd_cost cost, uint32_t node, double seconds, int times)
{
    for (int i = 0; i < times; i++)
        hd_predictor_learn(predictor, &cost, node, seconds);
}

static void expect(hd_cost cost, uint32_t node, double seconds)
{
    ck_assert_double_eq_tol(hd_predict(predictor, &cost, node), seconds, seconds * 0.01);
}

START_TEST(it_starts_from_the_model_and_learns_each_op_and_size)
{
    const hd_cost small = cost_of(&product, 1e-4);
    const hd_cost large = cost_of(&product, 1e-2);
    const hd_cost other = cost_of(&factor, 1e-4);
    expect(small, 0, 1e-4);
    measure(small, 0, 3e-4, 4);
    expect(small, 0, 3e-4);
    expect(small, 1, 3e-4);
    expect(large, 0, 3e-2);
    expect(other, 0, 1e-4);
    measure(large, 0, 0.5e-2, 4);
    expect(large, 0, 0.5e-2);
    expect(small, 0, 3e-4);
}
END_TEST

START_TEST(one_outlier_does_not_move_it)
{
    const hd_cost cost = cost_of(&product, 1e-3);
    measure(cost, 0, 1e-3, _i);
    measure(cost, 0, 0.5, 1);
    for (int after = 0; after < 12; after++) {
        expect(cost, 0, 1e-3);
        expect(cost, 1, 1e-3);
        expect(cost_of(&factor, 1e-3), 0, 1e-3);
        measure(cost, 0, 1e-3, 1);
    }
}
END_TEST

START_TEST(a_node_that_stays_slow_moves_it)
{
    const hd_cost cost = cost_of(&product, 1e-3);
    for (int round = 0; round < 40; round++)
        for (uint32_t node = 0; node < 3; node++)
            measure(cost, node, round >= 20 && node == 2 ? 4e-3 : 1e-3, 1);
    expect(cost, 0, 1e-3);
    expect(cost, 2, 4e-3);
    const hd_cost unseen = cost_of(&factor, 1e-3);
    ck_assert_double_gt(hd_predict(predictor, &unseen, 2), 3 * hd_predict(predictor, &unseen, 0));
    measure(cost, 2, 1e-3, 8);
    expect(cost, 2, 1e-3);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("predictor");
    TCase *tests = tcase_create("learning");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, it_starts_from_the_model_and_learns_each_op_and_size);
    tcase_add_loop_test(tests, one_outlier_does_not_move_it, 0, 12);
    tcase_add_test(tests, a_node_that_stays_slow_moves_it);
    suite_add_tcase(suite, tests);
    return suite;
}
