#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "io/content.h"
#include "io/files.h"
#include "tests/arrays.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#define ASSERT_OK(call) ck_assert_msg(call, "%s", error.message)

static const hd_shape small = {2, {2, 3}};
static const hd_shape large = {2, {700, 900}};
static double small_values[] = {1, 0.1, -3, 4, 1e-9, 6.5};
static hd_error error;

static hd_sink *new_sink(const char *path)
{
    hd_sink *sink = NULL;
    ASSERT_OK(hd_file_sink(path, &sink, &error));
    return sink;
}

static bool open_on(hd_sink *sink, int rank, const hd_shape *shape)
{
    return sink->open(sink, &(hd_sink_start){*shape, HEDDLE_F64, rank, .run_token = 7}, &error);
}

static bool fill(hd_sink *sink, const hd_view *array)
{
    const hd_sink_start start = {array->shape, array->dtype, .run_token = 7};
    return sink->open(sink, &start, &error) && sink->write(sink, array, &error) &&
           sink->finish(sink, &error);
}

static void save(const char *path, hd_view array)
{
    hd_sink *sink = new_sink(path);
    ASSERT_OK(fill(sink, &array) && sink->publish(sink, &error));
    sink->destroy(sink);
}

static hd_view counting_array(const hd_shape *shape)
{
    double *values = calloc((size_t)hd_shape_size(shape), sizeof *values);
    for (int64_t i = 0; values && i < hd_shape_size(shape); i++)
        values[i] = (double)i;
    return hd_view_dense(values, HEDDLE_F64, shape);
}

static void expect_text(const char *path, const char *expected)
{
    hd_content content = {0};
    ASSERT_OK(hd_content_read(path, &content, &error));
    ck_assert_str_eq(content.text, expected);
    free(content.text);
}

static int files_here(void)
{
    DIR *folder = opendir(".");
    int count = -2;
    while (folder && readdir(folder))
        count++;
    ck_assert(folder && closedir(folder) == 0);
    return count;
}

static rlim_t set_limit(unsigned resource, rlim_t limit)
{
    struct rlimit limits;
    ck_assert_int_eq(getrlimit(resource, &limits), 0);
    const rlim_t before = limits.rlim_cur;
    limits.rlim_cur = limit;
    ck_assert_int_eq(setrlimit(resource, &limits), 0);
    return before;
}

START_TEST(writes_each_format)
{
    const hd_view matrix = hd_view_dense(small_values, HEDDLE_F64, &small);
    save("new/folder/a.csv", matrix);
    expect_text("new/folder/a.csv", "1,0.1,-3\n4,1e-09,6.5\n");
    save("a.TSV", matrix);
    expect_text("a.TSV", "1\t0.1\t-3\n4\t1e-09\t6.5\n");
    save("a.mtx", matrix);
    expect_text("a.mtx",
                "%%MatrixMarket matrix array real general\n2 3\n1\n4\n0.1\n1e-09\n-3\n6.5\n");
    save("a.npy", matrix);
    expect_file("a.npy", "(2, 3) 1 0.1 -3 4 1e-09 6.5");
    save("a.csv", hd_view_dense((float[]){0.1F, 2}, HEDDLE_F32, &(hd_shape){1, {2}}));
    expect_text("a.csv", "0.1\n2\n");
    save("a.csv", hd_view_dense(small_values, HEDDLE_F64, &(hd_shape){0}));
    expect_text("a.csv", "1\n");
}
END_TEST

START_TEST(writes_the_header_that_numpy_reads)
{
    save("a.npy", hd_view_dense((float[]){1, 2}, HEDDLE_F32, &(hd_shape){1, {2}}));
    char bytes[200] = "";
    FILE *file = fopen("a.npy", "r");
    ck_assert(file && fread(bytes, 1, sizeof bytes, file) == 128 + 8 && fclose(file) == 0);
    ck_assert_mem_eq(bytes, "\x93NUMPY\1\0\x76\0", 10);
    ck_assert_ptr_nonnull(strstr(bytes + 10, "f4', 'fortran_order': False, 'shape': (2,), }  "));
    ck_assert_int_eq(bytes[127], '\n');
}
END_TEST

START_TEST(ranks_share_a_large_file)
{
    const hd_view array = counting_array(&large);
    hd_sink *ranks[] = {new_sink("a.npy"), new_sink("a.npy")};
    for (int rank = 0; rank < 2; rank++)
        ASSERT_OK(open_on(ranks[rank], rank, &large) && ranks[rank]->parallel);
    for (int64_t i = 0; i < 12; i++) {
        hd_view tile = array;
        const hd_view box = {.shape = {2, {256, 256}}, .origin = {i / 4 * 256, i % 4 * 256}};
        ck_assert(hd_view_intersect(&tile, &box));
        ASSERT_OK(ranks[i % 2]->write(ranks[i % 2], &tile, &error));
    }
    ASSERT_OK(ranks[1]->finish(ranks[1], &error) && ranks[0]->finish(ranks[0], &error));
    ranks[1]->destroy(ranks[1]);
    expect_refusal("a.npy", "No such file");
    ASSERT_OK(ranks[0]->publish(ranks[0], &error));
    ranks[0]->destroy(ranks[0]);
    ck_assert_int_eq(files_here(), 1);

    hd_source *source = NULL;
    ASSERT_OK(hd_file_source("a.npy", &source, &error));
    const hd_view back = read_box(source, array.origin, &large);
    ck_assert(memcmp(back.data, array.data, (size_t)hd_shape_size(&large) * sizeof(double)) == 0);
    source->destroy(source);
    free(back.data);
    free(array.data);
}
END_TEST

START_TEST(a_rank_that_cannot_see_the_file_says_so)
{
    hd_sink *sink = new_sink("a.npy");
    ck_assert(!open_on(sink, 1, &large));
    expect_error(&error, HEDDLE_INVALID, "the folder must be shared");
    sink->destroy(sink);
}
END_TEST

START_TEST(a_failed_run_leaves_the_earlier_output)
{
    scratch_write("a.npy", "earlier");
    const hd_view array = counting_array(_i ? &large : &small);
    hd_sink *sink = new_sink("a.npy");
    for (int run = 0; run < 2; run++) {
        ASSERT_OK(fill(sink, &array));
        sink->close(sink);
        expect_text("a.npy", "earlier");
        ck_assert_int_eq(files_here(), 1);
    }
    sink->destroy(sink);
    free(array.data);
}
END_TEST

/* A limit on file size fails the same calls as a full disk. */
START_TEST(a_full_disk_fails_cleanly)
{
    const char *path = _i ? "a.npy" : "a.csv";
    scratch_write(path, "earlier");
    const hd_view array = counting_array(&large);
    hd_sink *sink = new_sink(path);
    signal(SIGXFSZ, SIG_IGN);
    const rlim_t before = set_limit(RLIMIT_FSIZE, 1 << 20);
    ck_assert(!fill(sink, &array));
    set_limit(RLIMIT_FSIZE, before);
    expect_error(&error, HEDDLE_FAILED, "File too large");
    expect_error(&error, HEDDLE_FAILED, path);
    sink->destroy(sink);
    expect_text(path, "earlier");
    ck_assert_int_eq(files_here(), 1);
    free(array.data);
}
END_TEST

START_TEST(bad_places_are_found_at_open)
{
    static const struct {
        const char *path, *cause;
    } cases[] = {{"folder.npy", "it is a directory"},
                 {"folder.npy/file/a.npy", "Not a directory"},
                 {"pipe.npy", "a pipe"},
                 {"a.csv", "at most 2 dimensions"}};
    scratch_write("folder.npy/file", "");
    ck_assert_int_eq(mkfifo("pipe.npy", S_IRWXU), 0);
    for (size_t i = 0; i < HD_COUNT(cases); i++) {
        hd_sink *sink = new_sink(cases[i].path);
        ck_assert(!open_on(sink, 0, &(hd_shape){3, {2, 2, 2}}));
        expect_error(&error, HEDDLE_INVALID, cases[i].cause);
        sink->destroy(sink);
    }
    ck_assert(!hd_file_check_writable("folder.npy", &error));
    ASSERT_OK(hd_file_check_writable("report.json", &error));
    ck_assert_int_eq(files_here(), 2);
}
END_TEST

START_TEST(outputs_hold_no_descriptors)
{
    enum { OUTPUTS = 200 };
    const rlim_t before = set_limit(RLIMIT_NOFILE, 64);
    const hd_view array = hd_view_dense(small_values, HEDDLE_F64, &small);
    hd_sink *sinks[OUTPUTS];
    for (int i = 0; i < OUTPUTS; i++) {
        hd_text path = {""};
        hd_text_add(&path, "%d.npy", i);
        sinks[i] = new_sink(path.text);
        ASSERT_OK(fill(sinks[i], &array));
    }
    for (int i = 0; i < OUTPUTS; i++) {
        ASSERT_OK(sinks[i]->publish(sinks[i], &error));
        sinks[i]->destroy(sinks[i]);
    }
    set_limit(RLIMIT_NOFILE, before);
    ck_assert_int_eq(files_here(), OUTPUTS);
}
END_TEST

static bool print_if_given(FILE *file, void *text, hd_error *failure)
{
    fputs(text ? text : "half", file);
    return text || hd_fail(failure, "gave up");
}

START_TEST(replaces_a_file_whole_or_not_at_all)
{
    scratch_write("r.json", "earlier");
    ck_assert_int_eq(chmod("r.json", S_IRUSR | S_IWUSR), 0);
    ck_assert(!hd_file_replace("r.json", print_if_given, NULL, &error));
    expect_text("r.json", "earlier");
    ASSERT_OK(hd_file_replace("r.json", print_if_given, "later", &error));
    expect_text("r.json", "later");
    struct stat status;
    ck_assert(stat("r.json", &status) == 0 && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0);
    ck_assert_int_eq(files_here(), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sink");
    TCase *tests = case_in_scratch(suite, "sink");
    tcase_add_test(tests, writes_each_format);
    tcase_add_test(tests, writes_the_header_that_numpy_reads);
    tcase_add_test(tests, ranks_share_a_large_file);
    tcase_add_test(tests, a_rank_that_cannot_see_the_file_says_so);
    tcase_add_loop_test(tests, a_failed_run_leaves_the_earlier_output, 0, 2);
    tcase_add_loop_test(tests, a_full_disk_fails_cleanly, 0, 2);
    tcase_add_test(tests, bad_places_are_found_at_open);
    tcase_add_test(tests, outputs_hold_no_descriptors);
    tcase_add_test(tests, replaces_a_file_whole_or_not_at_all);
    return suite;
}
