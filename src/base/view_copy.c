/* Copying between strided views. Their axes are merged as far as they go, and two of those that
 * are left are copied as a plane. */
#include <stdlib.h>

#include "base/numbers.h"
#include "base/view.h"

enum {
    /* A transposition goes in strips this wide, so that the lines it reads stay in the cache. */
    STRIP = 8,
    /* Rows shorter than this do not repay a call each. */
    SHORT_ROW = 8,
    /* A strided conversion packs this many elements at a time. */
    PACKED = 1024
};

typedef struct axis {
    int64_t length, to, from; /* the last two are strides */
} axis;

typedef struct plane {
    char *to;
    const char *from;
    axis rows, columns;
} plane;

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is one. */
#define DEFINE_MOVE(name, type)                                                                    \
    HD_FORMULA void name##_strip(plane p, int64_t first, int64_t width, int64_t to, int64_t from)  \
    {                                                                                              \
        typedef type __attribute__((may_alias)) bits;                                              \
        for (int64_t row = 0; row < p.rows.length; row++) {                                        \
            bits *out = (bits *)p.to + row * p.rows.to + first * to;                               \
            const bits *in = (const bits *)p.from + row * p.rows.from + first * from;              \
            _Pragma("omp simd") for (int64_t j = 0; j < width; j++) out[j * to] = in[j * from];    \
        }                                                                                          \
    }                                                                                              \
    HD_VECTORISED static void name(plane p)                                                        \
    {                                                                                              \
        const axis along = p.columns;                                                              \
        int64_t done = 0;                                                                          \
        if (along.length < SHORT_ROW)                                                              \
            for (; done < along.length; done++)                                                    \
                name##_strip(p, done, 1, along.to, along.from);                                    \
        else if (along.to == 1 && along.from == -1)                                                \
            name##_strip(p, 0, done = along.length, 1, -1);                                        \
        else if (along.to == 1 && llabs(p.rows.from) < llabs(along.from))                          \
            for (; done + STRIP <= along.length; done += STRIP)                                    \
                name##_strip(p, done, STRIP, 1, along.from);                                       \
        if (done < along.length)                                                                   \
            name##_strip(p, done, along.length - done, along.to, along.from);                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_MOVE(move_64, uint64_t)
DEFINE_MOVE(move_32, uint32_t)
DEFINE_MOVE(move_16, uint16_t)
DEFINE_MOVE(move_8, uint8_t)

static void move(plane p, heddle_dtype dtype)
{
    static void (*const by_size[])(plane) = {
        [1] = move_8, [2] = move_16, [4] = move_32, [8] = move_64};
    by_size[hd_dtype_size(dtype)](p);
}

/* The plane from its element (`row`, `column`) on. */
static plane moved_on(plane p, heddle_dtype to, heddle_dtype from, int64_t row, int64_t column)
{
    p.to += (row * p.rows.to + column * p.columns.to) * (int64_t)hd_dtype_size(to);
    p.from += (row * p.rows.from + column * p.columns.from) * (int64_t)hd_dtype_size(from);
    return p;
}

static void convert_strided(plane p, heddle_dtype to, heddle_dtype from)
{
    _Alignas(HD_CACHE_LINE) char packed[PACKED * sizeof(double)], converted[sizeof packed];
    const int64_t width =
        HD_MIN(p.columns.length, PACKED / HD_MIN(p.rows.length, (int64_t)2 * STRIP));
    for (int64_t row = 0; row < p.rows.length; row += PACKED / width)
        for (int64_t column = 0; column < p.columns.length; column += width) {
            const int64_t rows = HD_MIN(PACKED / width, p.rows.length - row);
            const int64_t columns = HD_MIN(width, p.columns.length - column);
            const plane at = moved_on(p, to, from, row, column);
            move(
                (plane){
                    packed, at.from, {rows, columns, p.rows.from}, {columns, 1, p.columns.from}},
                from);
            hd_convert(converted, to, packed, from, rows * columns);
            move((plane){at.to, converted, {rows, p.rows.to, columns}, {columns, p.columns.to, 1}},
                 to);
        }
}

static void copy_plane(plane p, heddle_dtype to, heddle_dtype from)
{
    if (p.columns.to == 1 && p.columns.from == 1 && p.columns.length >= SHORT_ROW)
        for (int64_t row = 0; row < p.rows.length; row++) {
            const plane at = moved_on(p, to, from, row, 0);
            hd_convert(at.to, to, at.from, from, p.columns.length);
        }
    else if (to == from)
        move(p, to);
    else
        convert_strided(p, to, from);
}

/* Gives the axes from the last to the first, and at least two. */
static int merge_axes(const hd_view *to, const hd_view *from, axis *axes)
{
    int count = 0;
    for (int i = to->shape.ndim - 1; i >= 0; i--) {
        const axis next = {to->shape.dim[i], to->stride[i], from->stride[i]};
        axis *last = count ? &axes[count - 1] : NULL;
        if (last && next.to == last->to * last->length && next.from == last->from * last->length)
            last->length *= next.length;
        else if (next.length > 1)
            axes[count++] = next;
    }
    while (count < 2)
        axes[count++] = (axis){1, INT32_MAX, INT32_MAX};
    return count;
}

void hd_view_copy(const hd_view *to, const hd_view *from)
{
    hd_view target = *to, source = *from;
    if (!hd_view_intersect(&target, from) || !hd_view_intersect(&source, to))
        return;
    axis axes[HEDDLE_MAX_DIMS];
    const int count = merge_axes(&target, &source, axes);
    /* The plane's rows are the axis along which the source is most closely packed. */
    for (int i = 2; i < count && axes[0].from != 1; i++)
        if (llabs(axes[i].from) < llabs(axes[1].from)) {
            const axis closer = axes[i];
            axes[i] = axes[1];
            axes[1] = closer;
        }
    const int outer = count - 2;
    for (int i = 0; i < outer; i++) {
        target.shape.dim[i] = axes[count - 1 - i].length;
        target.stride[i] = axes[count - 1 - i].to;
        source.stride[i] = axes[count - 1 - i].from;
    }
    int64_t index[HEDDLE_MAX_DIMS] = {0};
    do {
        copy_plane((plane){hd_view_at(&target, index, outer), hd_view_at(&source, index, outer),
                           axes[1], axes[0]},
                   to->dtype, from->dtype);
    } while (hd_index_next(index, &target.shape, outer));
}
