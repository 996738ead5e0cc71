#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"
#include "io/files.h"
#include "tests/arrays.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#define HEADER(type, shape) "{'descr': " type ", 'fortran_order': False, 'shape': " shape ", }"
#define BYTES(literal) literal, sizeof(literal) - 1

static void write_npy(int version, const char *header, const void *data, size_t size)
{
    FILE *file = fopen("a.npy", "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "\x93NUMPY%c%c%c%c", version, 0, (int)strlen(header), 0);
    if (version > 1)
        fprintf(file, "%c%c", 0, 0);
    fputs(header, file);
    fwrite(data, 1, size, file);
    ck_assert_int_eq(fclose(file), 0);
}

static hd_source *open_npy(void)
{
    hd_source *source = NULL;
    hd_error error;
    ck_assert_msg(hd_file_source("a.npy", &source, &error), "%s", error.message);
    return source;
}

static const struct {
    const char *header, *data;
    size_t size;
    heddle_dtype dtype;
    const char *expected;
} files[] = {
    {HEADER("'<f8'", "()"), BYTES("\0\0\0\0\0\0\xf8\x3f"), HEDDLE_F64, "() 1.5"},
    {HEADER("'>f8'", "(1,)"), BYTES("\x3f\xf8\0\0\0\0\0\0"), HEDDLE_F64, "(1) 1.5"},
    {HEADER("'<f4'", "(1L, 1L)"), BYTES("\0\0\xc0\xbf"), HEDDLE_F32, "(1, 1) -1.5"},
    {HEADER("'>f4'", "(1,)"), BYTES("\xbf\xc0\0\0"), HEDDLE_F32, "(1) -1.5"},
    {HEADER("'>f2'", "(4,)"), BYTES("\xbe\0\x7b\xff\x02\0\x7c\0"), HEDDLE_F16,
     "(4) -1.5 65504 3.0517578125e-05 inf"},
    {HEADER("'|b1'", "(2,)"), BYTES("\1\0"), HEDDLE_F64, "(2) 1 0"},
    {HEADER("'|i1'", "(1,)"), BYTES("\xfe"), HEDDLE_F64, "(1) -2"},
    {HEADER("'|u1'", "(1,)"), BYTES("\xfe"), HEDDLE_F64, "(1) 254"},
    {HEADER("'>i2'", "(1,)"), BYTES("\xff\xfe"), HEDDLE_F64, "(1) -2"},
    {HEADER("'<u2'", "(1,)"), BYTES("\xfe\xff"), HEDDLE_F64, "(1) 65534"},
    {HEADER("'<i4'", "(1,)"), BYTES("\xfe\xff\xff\xff"), HEDDLE_F64, "(1) -2"},
    {HEADER("'>u4'", "(1,)"), BYTES("\xff\xff\xff\xfe"), HEDDLE_F64, "(1) 4294967294"},
    {HEADER("'>i8'", "(1,)"), BYTES("\xff\xff\xff\xff\0\0\0\0"), HEDDLE_F64, "(1) -4294967296"},
    {HEADER("'<u8'", "(1,)"), BYTES("\0\0\0\0\0\0\0\x80"), HEDDLE_F64, "(1) 9.22337203685478e+18"},
    {HEADER("'<f8'", "(0, 3)"), BYTES(""), HEDDLE_F64, "(0, 3)"},
    {"{\"shape\":(2,3),\"fortran_order\":True,\"descr\":\"u1\"}", BYTES("\1\2\3\4\5\6"), HEDDLE_F64,
     "(2, 3) 1 3 5 2 4 6"},
};

static const struct {
    const char *header, *cause;
} refusals[] = {
    {HEADER("'<c16'", "(1,)"), "complex"},
    {HEADER("'|O'", "(1,)"), "objects"},
    {HEADER("'<U3'", "(1,)"), "strings"},
    {HEADER("[('a', '<f8')]", "(1,)"), "structured"},
    {HEADER("'<f8'", "(3,)"), "truncated: shape (3) needs 24 bytes, but 16 follow"},
    {HEADER("'<f8'", "(1, 1, 1, 1, 1, 1, 1)"), "at most 6 dimensions"},
    {HEADER("'<f8'", "(99999999999999999999, 2)"), "too large"},
    {HEADER("'<f8'", "(-1,)"), "damaged"},
    {HEADER("''", "(1,)"), "unknown type"},
    {"{'descr': '<f8', 'shape': (1,)}", "damaged"},
};

START_TEST(reads_every_type_in_every_version)
{
    for (int version = 1; version <= 3; version++) {
        write_npy(version, files[_i].header, files[_i].data, files[_i].size);
        hd_source *source = open_npy();
        ck_assert_int_eq(source->dtype, files[_i].dtype);
        expect_array(source, files[_i].expected);
        source->destroy(source);
    }
}
END_TEST

START_TEST(refuses_by_name)
{
    write_npy(1, refusals[_i].header, (char[16]){0}, 16);
    expect_refusal("a.npy", refusals[_i].cause);
}
END_TEST

START_TEST(refuses_other_files)
{
    expect_refusal("a.npy", "No such file");
    write_npy(4, HEADER("'<f8'", "(0,)"), BYTES(""));
    expect_refusal("a.npy", "version 4");
    write_npy(1, HEADER("'<f8'", "(0,)"), BYTES(""));
    for (off_t size = 20; size >= 0; size -= 4) {
        ck_assert_int_eq(truncate("a.npy", size), 0);
        expect_refusal("a.npy", "truncated");
    }
    scratch_write("a.npy", "1,2,3\n4,5,6\n7,8,9\n");
    expect_refusal("a.npy", "not a .npy file");
    ck_assert_int_eq(mkfifo("pipe.npy", S_IRWXU), 0);
    expect_refusal("pipe.npy", "a pipe");
    expect_refusal("a.xlsx", "unknown format");
}
END_TEST

/* Every element holds its own place in the file. Bit 0 of _i: Fortran order; bit 1: integers. */
START_TEST(reads_any_box)
{
    enum { PLANES = 5, ROWS = 17, COLUMNS = 900, SIZE = PLANES * ROWS * COLUMNS };
    static double reals[SIZE];
    static int64_t integers[SIZE];
    for (int i = 0; i < SIZE; i++)
        reals[i] = (double)(integers[i] = i);
    const bool fortran = _i & 1;
    hd_text header = {""};
    hd_text_add(&header, "{'descr': '=%c8', 'fortran_order': %s, 'shape': (%d, %d, %d)}",
                _i & 2 ? 'i' : 'f', fortran ? "True" : "False", PLANES, ROWS, COLUMNS);
    write_npy(1, header.text, _i & 2 ? (void *)integers : reals, sizeof reals);
    hd_source *source = open_npy();
    static const struct {
        int64_t origin[3];
        hd_shape shape;
    } boxes[] = {{{0, 0, 0}, {3, {PLANES, ROWS, COLUMNS}}},
                 {{1, 2, 0}, {3, {3, 4, COLUMNS}}},
                 {{0, 0, 3}, {3, {PLANES, ROWS, 890}}},
                 {{2, 1, 500}, {3, {3, 5, 9}}},
                 {{4, 6, 899}, {3, {1, 1, 1}}},
                 {{0, 3, 7}, {3, {PLANES, 1, 1}}}};
    for (size_t b = 0; b < HD_COUNT(boxes); b++) {
        const hd_view box = read_box(source, boxes[b].origin, &boxes[b].shape);
        int64_t index[HEDDLE_MAX_DIMS] = {0};
        do {
            const int64_t i = box.origin[0] + index[0];
            const int64_t j = box.origin[1] + index[1];
            const int64_t k = box.origin[2] + index[2];
            const int64_t place =
                fortran ? i + PLANES * (j + ROWS * k) : k + COLUMNS * (j + ROWS * i);
            if (*(double *)hd_view_at(&box, index, 3) != (double)place)
                ck_abort_msg("box %zu is wrong at element %d", b, (int)place);
        } while (hd_index_next(index, &box.shape, 3));
        free(box.data);
    }
    source->destroy(source);
}
END_TEST

START_TEST(reads_beyond_32_bits)
{
    write_npy(1, HEADER("'|u1'", "(5, 1000000000)"), BYTES(""));
    FILE *file = fopen("a.npy", "r+");
    ck_assert(file && fseeko(file, 4999999998, SEEK_END) == 0 && fputs("\7\11", file) >= 0);
    ck_assert_int_eq(fclose(file), 0);
    hd_source *source = open_npy();
    const hd_view box = read_box(source, (int64_t[]){3, 999999998}, &(hd_shape){2, {2, 2}});
    static const double expected[] = {0, 0, 7, 9};
    ck_assert_mem_eq(box.data, expected, sizeof expected);
    free(box.data);
    source->destroy(source);
}
END_TEST

START_TEST(notices_a_file_that_changed)
{
    write_npy(1, HEADER("'|u1'", "(1,)"), BYTES("\1"));
    hd_source *source = open_npy();
    write_npy(1, HEADER("'|u1'", "(2,)"), BYTES("\2\3"));
    double value = 0;
    const hd_view box = hd_view_dense(&value, HEDDLE_F64, &source->shape);
    hd_error error;
    ck_assert(!source->read(source, &box, &error));
    expect_error(&error, HEDDLE_INVALID, "a.npy has changed");
    source->destroy(source);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("npy");
    TCase *tests = case_in_scratch(suite, "npy");
    tcase_add_loop_test(tests, reads_every_type_in_every_version, 0, HD_COUNT(files));
    tcase_add_loop_test(tests, refuses_by_name, 0, HD_COUNT(refusals));
    tcase_add_test(tests, refuses_other_files);
    tcase_add_loop_test(tests, reads_any_box, 0, 4);
    tcase_add_test(tests, reads_beyond_32_bits);
    tcase_add_test(tests, notices_a_file_that_changed);
    return suite;
}
