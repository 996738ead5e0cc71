#include "tests/arrays.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/files.h"
#include "tests/support/scratch.h"

static void enter_scratch(void)
{
    ck_assert_int_eq(chdir(scratch_folder()), 0);
}

TCase *case_in_scratch(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, enter_scratch, scratch_remove);
    suite_add_tcase(suite, tests);
    return tests;
}

void write_bytes(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

hd_view read_box(hd_source *source, const int64_t *origin, const hd_shape *shape)
{
    const size_t bytes = (size_t)(hd_shape_size(shape) + 1) * sizeof(double);
    hd_view box = hd_view_dense(malloc(bytes), source->dtype, shape);
    ck_assert_ptr_nonnull(box.data);
    memset(box.data, 0xff, bytes); /* NaN, so that a gap shows */
    memcpy(box.origin, origin, (size_t)shape->ndim * sizeof *origin);
    hd_error error;
    ck_assert_msg(source->read(source, &box, &error), "%s", error.message);
    return box;
}

double element(const hd_view *view, int64_t index)
{
    return hd_element(view->data, view->dtype, index);
}

void expect_array(hd_source *source, const char *expected)
{
    const hd_view whole = read_box(source, (int64_t[HEDDLE_MAX_DIMS]){0}, &source->shape);
    hd_text found = hd_shape_text(&source->shape);
    for (int64_t i = 0; i < hd_shape_size(&whole.shape); i++)
        hd_text_add(&found, " %.15g", element(&whole, i));
    free(whole.data);
    ck_assert_str_eq(found.text, expected);
}

void expect_file(const char *path, const char *expected)
{
    hd_source *source = NULL;
    hd_error error;
    ck_assert_msg(hd_file_source(path, &source, &error), "%s", error.message);
    expect_array(source, expected);
    source->destroy(source);
}

void expect_error(const hd_error *error, heddle_status status, const char *part)
{
    ck_assert_msg(strstr(error->message, part), "no `%s` in `%s`", part, error->message);
    ck_assert_int_eq(error->status, status);
}

void expect_refusal(const char *path, const char *part)
{
    hd_source *source = NULL;
    hd_error error;
    ck_assert_msg(!hd_file_source(path, &source, &error), "accepted in spite of `%s`", part);
    expect_error(&error, HEDDLE_INVALID, path);
    expect_error(&error, HEDDLE_INVALID, part);
}
