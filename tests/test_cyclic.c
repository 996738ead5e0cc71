/* ScaLAPACK's matrices as inputs and outputs, on whatever ranks it is started on. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "mpi/scalapack.h"
#include "tests/support/graphs.h"
#include "tests/support/suite.h"

enum { PADDING = 3, UNTOUCHED = -7 };

static int rank, ranks;

typedef struct matrix {
    int descriptor[9];
    int count[2], places[2], place[2];
    double *values;
} matrix;

/* The same on all ranks. */
static int draw(int least, int most)
{
    static unsigned short state[3] = {4, 5, 6};
    return least + (int)(erand48(state) * (most - least + 1));
}

/* Of any shape and order, and on any of the ranks. -1 on the others. */
static int any_grid(int places[2])
{
    places[0] = draw(1, ranks);
    places[1] = draw(0, 3) ? ranks / places[0] : 1;
    int members[ranks];
    const int first = draw(0, ranks - 1), step = draw(0, 1) ? 1 : ranks - 1;
    for (int i = 0; i < ranks; i++)
        members[i] = (first + i * step) % ranks;
    int grid = Csys2blacs_handle(MPI_COMM_WORLD);
    Cblacs_gridmap(&grid, members, places[0], places[0], places[1]);
    return grid;
}

static matrix any_matrix(int rows, int columns)
{
    static const int blocks[] = {1, 2, 3, 5, 8, 16, 100};
    matrix m = {{1, 0, rows, columns}, .place = {-1, -1}};
    m.descriptor[1] = any_grid(m.places);
    if (m.descriptor[1] >= 0)
        Cblacs_gridinfo(m.descriptor[1], &m.places[0], &m.places[1], &m.place[0], &m.place[1]);
    for (int axis = 0; axis < 2; axis++) {
        int *entries = &m.descriptor[axis];
        entries[4] = blocks[draw(0, HD_COUNT(blocks) - 1)];
        entries[6] = draw(0, m.places[axis] - 1);
        if (m.place[0] >= 0)
            m.count[axis] =
                numroc_(&entries[2], &entries[4], &m.place[axis], &entries[6], &m.places[axis]);
    }
    m.descriptor[8] = m.count[0] + 1 + rank % PADDING;
    m.values = malloc(sizeof(double) * (size_t)(m.descriptor[8] * m.count[1] + 1));
    ck_assert_ptr_nonnull(m.values);
    return m;
}

static void release(const matrix *m)
{
    free(m->values);
    if (m->descriptor[1] >= 0)
        Cblacs_gridexit(m->descriptor[1]);
}

/* Where entry `at` of this rank's memory is in the whole matrix. -1 in the padding. */
static int index_of(const matrix *m, int axis, int at)
{
    const int local = axis == 0 ? at % m->descriptor[8] : at / m->descriptor[8];
    const int block = m->descriptor[4 + axis], places = m->places[axis];
    const int turn = (m->place[axis] - m->descriptor[6 + axis] + places) % places;
    return local < m->count[axis] ? (local / block * places + turn) * block + local % block : -1;
}

#define FOR_ENTRIES(m, i, j, value)                                                                \
    for (double *(value) = (m).values;                                                             \
         (value) < (m).values + (ptrdiff_t)(m).descriptor[8] * (m).count[1]; (value)++)            \
        for (int(i) = index_of(&(m), 0, (int)((value) - (m).values)),                              \
            (j) = index_of(&(m), 1, (int)((value) - (m).values)), once = 1;                        \
             once; once = 0)

static void use_tile(int tile)
{
    char text[16];
    snprintf(text, sizeof text, "%d", tile);
    new_graph();
    expect_ok(heddle_configure(context, "tile", text));
}

static bool is_in(heddle_triangle triangle, int64_t i, int64_t j)
{
    return triangle == HEDDLE_WHOLE || (triangle == HEDDLE_LOWER ? i >= j : i <= j);
}

START_TEST(a_submatrix_moves_between_any_two_layouts)
{
    for (int round = 0; round < 40; round++) {
        const int rows = draw(0, 30), columns = draw(0, 30);
        heddle_layout from = {.start = {draw(0, 4), draw(0, 4)}};
        heddle_layout to = {.ndim = 2,
                            .start = {draw(0, 4), draw(0, 4)},
                            .triangle = (heddle_triangle)(draw(0, 1) * draw(1, 2)),
                            .transposed = draw(0, 1)};
        to.shape[to.transposed] = rows;
        to.shape[!to.transposed] = columns;
        const matrix a = any_matrix(rows + (int)from.start[0], columns + (int)from.start[1]);
        const matrix b = any_matrix((int)to.shape[0] + 5, (int)to.shape[1] + 5);
        FOR_ENTRIES(a, i, j, value)
        *value = (double)(100 * (i - from.start[0]) + j - from.start[1]);
        FOR_ENTRIES(b, i, j, value)
        *value = UNTOUCHED + 0 * (i + j);
        from.data = a.values;
        from.descriptor = a.descriptor;
        to.data = b.values;
        to.descriptor = b.descriptor;
        use_tile(draw(3, 17));
        heddle_output_to(graph, heddle_input_from(graph, "A", &from), &to);
        expect_ok(heddle_run(graph));
        FOR_ENTRIES(b, i, j, value)
        {
            const int64_t at[] = {i - to.start[0], j - to.start[1]};
            const bool inside = at[0] >= 0 && at[0] < to.shape[0] && at[1] >= 0 &&
                                at[1] < to.shape[1] && is_in(to.triangle, at[0], at[1]);
            const int64_t expected =
                inside ? 100 * at[to.transposed] + at[!to.transposed] : UNTOUCHED;
            if (*value != (double)expected)
                ck_abort_msg("round %d: (%d, %d) is %g", round, i, j, *value);
        }
        release(&a);
        release(&b);
    }
}
END_TEST

/* The factor of min(i, j) + 1 is all ones, exactly. */
START_TEST(cholesky_works_in_place_on_either_triangle_and_replays)
{
    for (int round = 0; round < 12; round++) {
        const int n = draw(1, 40);
        const matrix a = any_matrix(n, n);
        const heddle_layout layout = {a.values, .descriptor = a.descriptor,
                                      .triangle = round % 2 ? HEDDLE_UPPER : HEDDLE_LOWER,
                                      .transposed = round % 2};
        use_tile(draw(3, 17));
        heddle_output_to(graph, KERNEL("L", "cholesky", heddle_input_from(graph, "A", &layout)),
                         &layout);
        heddle_keep_plan(graph, 0, NULL);
        for (int scale = 1; scale <= 2; scale++) {
            FOR_ENTRIES(a, i, j, value)
            *value =
                i >= 0 && is_in(layout.triangle, i, j) ? scale * scale * (fmin(i, j) + 1) : NAN;
            expect_ok(heddle_run(graph));
            FOR_ENTRIES(a, i, j, value)
            if (i >= 0 && is_in(layout.triangle, i, j) ? *value != scale : !isnan(*value))
                ck_abort_msg("round %d: (%d, %d) is %g", round, i, j, *value);
        }
        release(&a);
    }
}
END_TEST

START_TEST(a_fixed_matrix_is_read_once)
{
    enum { N = 20 };
    for (int round = 0; round < 6; round++) {
        const matrix a = any_matrix(N, N), y = any_matrix(N, 1);
        double x[N] = {0};
        FOR_ENTRIES(a, i, j, value)
        *value = 100 * i + j;
        use_tile(7);
        const heddle_array fixed =
            heddle_input_from(graph, "A", &(heddle_layout){a.values, .descriptor = a.descriptor});
        const heddle_array vector = heddle_input(graph, "x", x, HEDDLE_F64, 1, (int64_t[]){N});
        heddle_output_to(graph, KERNEL("y", "matmul", fixed, vector),
                         &(heddle_layout){y.values, .descriptor = y.descriptor});
        heddle_keep_plan(graph, 1, &fixed);
        for (int run = 1; run <= 3; run++) {
            x[N - 1] = run;
            expect_ok(heddle_run(graph));
            FOR_ENTRIES(y, i, j, value)
            ck_assert(i < 0 || *value == run * (100 * i + j + N - 1));
            FOR_ENTRIES(a, i, j, value)
            *value = i - j;
        }
        release(&a);
        release(&y);
    }
}
END_TEST

static void expect_refusal(const heddle_layout *layout, const char *text)
{
    new_graph();
    heddle_input_from(graph, "A", layout);
    expect_failure(heddle_run(graph), HEDDLE_INVALID, text);
}

START_TEST(a_bad_descriptor_on_one_rank_is_refused_on_all)
{
    static const struct {
        int entry, value;
        const char *text;
    } faults[] = {{0, 501, "type is 501"},
                  {4, 0, "must be positive"},
                  {7, 99, "outside its"},
                  {8, 3, "leading dimension is 3"},
                  {1, -1, "BLACS grid"}};
    int grid = Csys2blacs_handle(MPI_COMM_WORLD);
    Cblacs_gridinit(&grid, "Row", 1, ranks);
    double data[4 * 4] = {0};
    for (size_t i = 0; i < HD_COUNT(faults); i++) {
        int descriptor[] = {1, grid, 4, 4, 1, 1, 0, 0, 4};
        if (rank == ranks - 1)
            descriptor[faults[i].entry] = faults[i].value;
        expect_refusal(&(heddle_layout){data, .descriptor = descriptor}, faults[i].text);
    }
    const int uneven[] = {1, grid, 4, 4, 1 + rank, 1, 0, 0, 4};
    expect_refusal(&(heddle_layout){data, .descriptor = uneven, .start = {5}},
                   "does not lie within");
    if (ranks > 1)
        expect_refusal(&(heddle_layout){data, .descriptor = uneven}, "differs from the others'");
    Cblacs_gridexit(grid);
}
END_TEST

START_TEST(each_half_of_the_ranks_has_a_grid_and_a_context_of_its_own)
{
    MPI_Comm half;
    int size;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    MPI_Comm_size(half, &size);
    int grid = Csys2blacs_handle(half), row, ignored;
    Cblacs_gridinit(&grid, "Col", size, 1);
    Cblacs_gridinfo(grid, &ignored, &ignored, &row, &ignored);
    double own = rank, all[size];
    expect_ok(heddle_start_on(context, MPI_Comm_c2f(half)));
    const heddle_layout column = {&own, .descriptor = (int[]){1, grid, size, 1, 1, 1, 0, 0, 1}};
    heddle_output_to(graph, heddle_input_from(graph, NULL, &column),
                     &(heddle_layout){all, .ndim = 2, {size, 1}, .rank = HEDDLE_ALL_RANKS});
    expect_ok(heddle_run(graph));
    for (int i = 0; i < size; i++)
        ck_assert(all[i] == rank + 2 * (row - i));
    Cblacs_gridexit(grid);
    MPI_Comm_free(&half);
}
END_TEST

static void end_mpi(void)
{
    MPI_Finalize();
}

Suite *test_suite(void)
{
    MPI_Init(NULL, NULL);
    atexit(end_mpi);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Suite *suite = suite_create("block-cyclic");
    TCase *tests = graph_case(suite, "block-cyclic");
    tcase_add_test(tests, a_submatrix_moves_between_any_two_layouts);
    tcase_add_test(tests, cholesky_works_in_place_on_either_triangle_and_replays);
    tcase_add_test(tests, a_fixed_matrix_is_read_once);
    tcase_add_test(tests, a_bad_descriptor_on_one_rank_is_refused_on_all);
    tcase_add_test(tests, each_half_of_the_ranks_has_a_grid_and_a_context_of_its_own);
    return suite;
}
