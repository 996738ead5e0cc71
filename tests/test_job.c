#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/job.h"
#include "tests/arrays.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#define INPUT(spec) "{'inputs': {'x': " spec "}, 'kernels': []}"
#define KERNEL(members) "{'kernels': [{'id': 'k', 'op': 'spin', " members "}]}"
#define OUTPUTS(outputs)                                                                           \
    "{'inputs': {'x': {'values': 1}, 'y': {'values': 2}}, 'outputs': " outputs "}"

static hd_graph graph;
static hd_job_facts facts;
static hd_job_options options;
static hd_error error;

static void clear(void)
{
    hd_graph_clear(&graph);
    hd_job_facts_clear(&facts);
}

static void reset(void)
{
    clear();
    options = (hd_job_options){0};
}

/* An apostrophe in `text` stands for a double quote. */
static bool load(const char *text)
{
    char *json = strdup(text);
    ck_assert_ptr_nonnull(json);
    for (char *c = json; (c = strchr(c, '\''));)
        *c = '"';
    scratch_write("jobs/j.json", json);
    scratch_write("jobs/t.csv", "a,b,c\n1,2,3\n4,,6\n7,8,NA\n");
    free(json);
    clear();
    return hd_job_load("jobs/j.json", &options, &graph, &facts, &error);
}

static void expect_loaded(const char *text)
{
    ck_assert_msg(load(text), "%s", error.message);
}

static void expect_refused(const char *text, const char *part)
{
    ck_assert_msg(!load(text), "accepted in spite of `%s`", part);
    expect_error(&error, HEDDLE_INVALID, "jobs/j.json");
    expect_error(&error, HEDDLE_INVALID, part);
}

static const hd_kernel *kernel(const char *id)
{
    uint32_t index = 0;
    ck_assert_msg(hd_graph_find_kernel(&graph, id, &index, &error), "%s", error.message);
    return &graph.kernels.items[index];
}

static const hd_kernel *dependency(const char *id, uint32_t place)
{
    return &graph.kernels.items[hd_dependency(&graph, kernel(id), place)];
}

static const struct {
    const char *text, *part;
} refusals[] = {
    {" \n", "is empty"},
    {"[]", "expected a JSON object, not a list"},
    {"{}", "no \"kernels\""},
    {"\a{}", "line 1, column 1: syntax error"},
    {"{'kernels': []} x", "line 1, column 17: syntax error"},
    {"{'kernels': [\n  {'id': 'a'", "line 2, column 13: syntax error: the file ends too early"},
    {"{'kernels': [],\n}", "line 2, column 1: syntax error at `}`; JSON allows no comma"},
    {"{'kernels': [\n{'id': 'a', }]}", "line 2, column 13: syntax error at `}]}`; JSON allows no"},
    {"{'kernels': [\n{'id': 'a' 'op': 'spin'}]}", "line 2, column 12: syntax error"},
    {"{'kernels': [\n{'id': a', 'op': 'spin'}\n]}", "line 2, column 8: syntax error"},
    {"{'kernels': [\n{id: 'a'}]}", "line 2, column 2: syntax error"},
    {"{\n// note\n'kernels': []}", "line 2, column 1: syntax error at `// note`; JSON has no"},
    {"{'heddle': 1x, 'kernels': []}", "line 1, column 13: syntax error"},
    {"{'heddle': , 'kernels': []}", "line 1, column 12: syntax error"},
    {"{'stages': [], 'heddle': 2}", "\"heddle\" is 2"},
    {"{'heddle': '1', 'kernels': []}", "must be the number 1, not a string"},
    {"{'kernels': [],\n'kernels': []}", "line 2: duplicate key \"kernels\""},
    {"{'heddle': 1,\n'kernals': []}", "line 2: unknown key \"kernals\"; did you mean \"kernels\"?"},
    {"{'kernels': {}}", "\"kernels\" must be a list"},
    {"{'kernels': [7]}", "a kernel must be an object, not a number"},
    {"{'kernels': [{'op': 'spin'}]}", "needs an \"id\""},
    {"{'kernels': [{'id': 'a', 'Op': 'spin'}]}", "unknown key \"Op\"; did you mean \"op\"?"},
    {"{'kernels': [{'id': 1.5, 'op': 'spin'}]}", "an id must be a string"},
    {"{'kernels': [{'id': '../a', 'op': 'spin'}]}", "cannot hold"},
    {"{'kernels': [{'id': 'a\\u0000b', 'op': 'spin'}]}", "\\u0000"},
    {"{'kernels': [{'id': 'a', 'op': 'matmull'}]}", "did you mean \"matmul\"?"},
    {"{'kernels': [{'id': 'a', 'op': 'spin'},\n{'id': 'a', 'op': 'spin'}]}",
     "line 2: duplicate id"},
    {"{'kernels': [\n{'id': 'a', 'op': 'spin', 'in': ['gramm']},\n{'id': 'gram', 'op': 'spin'}]}",
     "line 2: kernel \"a\" (spin): \"in\": unknown id \"gramm\"; did you mean \"gram\"?"},
    {"{'kernels': [{'id': 'a', 'op': 'fill', 'shape': [1e300]}]}", "\"shape\": must be from"},
    {"{'kernels': [{'id': 'a', 'op': 'fill', 'shape': [[2]]}]}", "must be a list of whole"},
    {KERNEL("'us': 1, 'us': 2"), "duplicate key \"us\""},
    {KERNEL("'us': 1e999"), "\"us\" is too large"},
    {KERNEL("'us': '5'"), "\"us\": must be a number"},
    {KERNEL("'us': null"), "\"us\": must be a number"},
    {KERNEL("'us': '$t'"), "unknown param \"t\""},
    {KERNEL("'in': ['$t']"), "unknown param \"t\""},
    {KERNEL("'priorty': {}"), "did you mean \"priority\"?"},
    {KERNEL("'in': 'x'"), "\"in\" must be a list"},
    {KERNEL("'in': [null]"), "expected an id or a number, not null"},
    {KERNEL("'after': ['z']"), "\"after\": unknown id \"z\""},
    {"{'params': {'a': 1, 'a': 2}, 'kernels': []}", "duplicate param"},
    {"{'params': {'a': '1'}, 'kernels': []}", "must be a number"},
    {INPUT("'t.csv', 'x': 't.csv'"), "duplicate id \"x\""},
    {INPUT("5"), "input \"x\": expected a path"},
    {INPUT("'absent.npy'"), "input \"x\": cannot open jobs/absent.npy"},
    {INPUT("'t.csv'"), "input \"x\": jobs/t.csv, line 3, column 2"},
    {INPUT("{'file': 't.csv', 'colums': []}"), "did you mean \"columns\"?"},
    {INPUT("{'file': 't.csv', 'columns': [1, 2]}"), "names no column"},
    {INPUT("{'file': 't.csv', 'column': 3}"), "\"#3\""},
    {INPUT("{'file': 't.csv', 'column': 'a', 'columns': ['a']}"), "not both"},
    {INPUT("{'file': 't.csv', 'missing': 'skip'}"), "must be error, nan or drop"},
    {INPUT("{'file': 't.csv', 'delimiter': 'tab'}"), "must be one of"},
    {INPUT("{'file': 't.csv', 'skip': 1}, 'y': {'file': 't.csv', 'skip': 2}"), "\"skip\" differs"},
    {INPUT("{'file': 'a.npy', 'column': 'a'}"), "only to a .csv"},
    {INPUT("{'dtype': 'f32'}"), "either \"file\" or \"values\""},
    {INPUT("{'values': [[1, 2], [3]]}"), "entry 2: the rows differ in length"},
    {INPUT("{'values': [1, [2]]}"), "entry 2: expected a number"},
    {INPUT("{'values': [[[[[[[1]]]]]]]}"), "at most 6 dimensions"},
    {OUTPUTS("['z']"), "unknown id \"z\""},
    {OUTPUTS("['x', 'x']"), "two outputs"},
    {OUTPUTS("{'x': 'a/b.npy', 'y': './a//b.npy'}"), "two outputs"},
    {OUTPUTS("{'x': 'a.npy', 'x': 'b.npy'}"), "duplicate key \"x\""},
    {OUTPUTS("{'x': 'a/../../x.npy'}"), "must stay within"},
    {OUTPUTS("{'x': '/x.npy'}"), "must stay within"},
    {OUTPUTS("{'x': 'x.txt'}"), "unknown format"},
};

START_TEST(refuses_with_place_and_cause)
{
    expect_refused(refusals[_i].text, refusals[_i].part);
}
END_TEST

START_TEST(sections_and_kernels_come_in_any_order)
{
    options.out_dir = "out";
    expect_loaded("\xef\xbb\xbf{'outputs': [5, 'x'], 'kernels': ["
                  "{'id': 'sum', 'op': 'add', 'in': ['5', 5], 'after': [5], 'priority': 'high'},"
                  "{'op': 'mul', 'id': 5, 'in': ['$k', 'x']}],"
                  "'inputs': {'x': {'values': 1}}, 'params': {'k': 3}, 'heddle': 1}\n");
    ck_assert_ptr_eq(dependency("sum", 0), kernel("5"));
    ck_assert_double_eq(dependency("sum", 1)->values[0].number, 5);
    ck_assert_ptr_eq(dependency("sum", 2), kernel("5"));
    ck_assert_int_eq(kernel("sum")->priority, HD_HIGH);
    ck_assert_double_eq(dependency("5", 0)->values[0].number, 3);
    ck_assert_uint_eq(graph.kernels.count, 5);
    ck_assert_str_eq(graph.outputs.items[0].sink->path, "out/5.npy");
    ck_assert_int_ne(access("out", F_OK), 0);
}
END_TEST

START_TEST(reads_inline_values)
{
    expect_loaded("{'inputs': {'s': {'values': 2}, 'e': {'values': [[], []]},"
                  "'m': {'values': [[1, 2], [true, 0.1]], 'dtype': 'f32'}}, 'kernels': []}");
    expect_array(kernel("s")->source, "() 2");
    expect_array(kernel("e")->source, "(2, 0)");
    expect_array(kernel("m")->source, "(2, 2) 1 2 1 0.100000001490116");
}
END_TEST

START_TEST(params_stand_for_numbers_and_can_be_set)
{
    const char *job = "{'params': {'n': 2, 'ell': 0.5}, 'inputs': {'v': {'values': ['$ell']},"
                      "'X': {'file': 't.csv', 'columns': ['$ell', 'a']}},"
                      "'kernels': [{'id': 'f', 'op': 'fill', 'shape': [3, '$n']}]}";
    const char *assignment = "n=4e1";
    options = (hd_job_options){.params = &assignment, .param_count = 1};
    expect_loaded(job);
    expect_array(kernel("v")->source, "(1) 0.5");
    expect_array(kernel("X")->source, "(3, 2) 0.5 1 0.5 4 0.5 7");
    ck_assert_int_eq(kernel("f")->values[0].list->items[1], 40);
    ck_assert_str_eq(facts.params.items[0].name, "n");
    ck_assert_double_eq(facts.params.items[0].value, 40);
    assignment = "el=1";
    expect_refused(job, "--set el=1: unknown param \"el\"; did you mean \"ell\"?");
    assignment = "n=nan";
    expect_refused(job, "not a finite number");
    assignment = "n";
    expect_refused(job, "--set n: expected");
}
END_TEST

START_TEST(an_override_replaces_only_that_file)
{
    const char *job =
        INPUT("{'file': 't.csv', 'column': 'a'}, 'y': {'file': 't.csv', 'column': 'a'}");
    const char *assignment = "x=other.csv";
    options = (hd_job_options){.inputs = &assignment, .input_count = 1};
    scratch_write("other.csv", "b,a\n0,9\n");
    expect_loaded(job);
    expect_array(kernel("x")->source, "(1) 9");
    expect_array(kernel("y")->source, "(3) 1 4 7");
    assignment = "X=other.csv";
    expect_refused(job, "unknown input \"X\"; did you mean \"x\"?");
}
END_TEST

START_TEST(drop_removes_a_row_from_every_input_of_the_file)
{
    expect_loaded(INPUT("{'file': 't.csv', 'column': 'a', 'missing': 'drop'},"
                        "'y': {'file': '../jobs/t.csv', 'columns': ['#2', 1]}"));
    expect_array(kernel("x")->source, "(2) 1 7");
    expect_array(kernel("y")->source, "(2, 2) 2 1 8 1");
    ck_assert_uint_eq(facts.drops.count, 1);
    ck_assert_int_eq(facts.drops.items[0].rows, 1);
}
END_TEST

START_TEST(nan_holds_for_its_own_input_only)
{
    expect_loaded(INPUT("{'file': 't.csv', 'columns': ['b', 'c'], 'missing': 'nan'}"));
    expect_array(kernel("x")->source, "(3, 2) 2 3 nan 6 8 nan");
    ck_assert_uint_eq(facts.drops.count, 0);
    expect_refused(
        INPUT("{'file': 't.csv', 'missing': 'nan'}, 'y': {'file': 't.csv', 'column': 'c'}"),
        "input \"y\": jobs/t.csv, line 4, column 3");
}
END_TEST

START_TEST(loads_a_long_chain_written_backwards)
{
    enum { LENGTH = 200000 };
    FILE *file = fopen("chain.json", "w");
    ck_assert_ptr_nonnull(file);
    fputs("{\"kernels\": [", file);
    for (int i = LENGTH - 1; i > 0; i--)
        fprintf(file, "{\"id\": \"%d\", \"op\": \"spin\", \"in\": [\"%d\"]},\n", i, i - 1);
    fputs("{\"id\": \"0\", \"op\": \"spin\"}]}", file);
    ck_assert_int_eq(fclose(file), 0);
    ck_assert_msg(hd_job_load("chain.json", NULL, &graph, &facts, &error), "%s", error.message);
    ck_assert_uint_eq(graph.kernels.count, LENGTH);
    ck_assert_ptr_eq(dependency("12345", 0), kernel("12344"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("job");
    TCase *tests = case_in_scratch(suite, "job");
    tcase_add_checked_fixture(tests, NULL, reset);
    tcase_add_loop_test(tests, refuses_with_place_and_cause, 0, HD_COUNT(refusals));
    tcase_add_test(tests, sections_and_kernels_come_in_any_order);
    tcase_add_test(tests, reads_inline_values);
    tcase_add_test(tests, params_stand_for_numbers_and_can_be_set);
    tcase_add_test(tests, an_override_replaces_only_that_file);
    tcase_add_test(tests, drop_removes_a_row_from_every_input_of_the_file);
    tcase_add_test(tests, nan_holds_for_its_own_input_only);
    tcase_add_test(tests, loads_a_long_chain_written_backwards);
    return suite;
}
