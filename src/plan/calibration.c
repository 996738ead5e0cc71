#include "plan/calibration.h"

#include <math.h>

#define WINNING_SHARE 0.95
#define DEFAULT_CROSSOVER_FLOPS 1e8
#define DEFAULT_CROSSOVER_ELEMENTS 1024

const char *const hd_probe_names[] = {"gemm", "potrf", "xtwx", "elementwise", "reduction"};

/* Work is factor × size ^ power. */
static const struct {
    double factor, power;
} laws[] = {{2, 3}, {1.0 / 3, 3}, {HD_XTWX_COLUMNS * HD_XTWX_COLUMNS, 1}, {1, 1}, {1, 1}};

double hd_probe_work(hd_probe probe, double size)
{
    return laws[probe].factor * pow(size, laws[probe].power);
}

static double size_of(hd_probe probe, double work)
{
    return pow(work / laws[probe].factor, 1 / laws[probe].power);
}

static const hd_curve *curve_of(const hd_speeds *speeds, hd_probe probe, heddle_dtype dtype)
{
    return &speeds->curves[probe][dtype != HEDDLE_F64];
}

static double seconds_at(const hd_curve *curve, double size, double power)
{
    if (curve->count == 0)
        return 0;
    uint32_t above = 0;
    while (above < curve->count && curve->samples[above].size < size)
        above++;
    const hd_sample *near = &curve->samples[above ? above - 1 : 0];
    if (above > 0 && above < curve->count)
        power = log(near[1].seconds / near->seconds) / log(near[1].size / near->size);
    return near->seconds * pow(size / near->size, power);
}

double hd_probe_seconds(const hd_speeds *speeds, hd_probe probe, heddle_dtype dtype, double work)
{
    return seconds_at(curve_of(speeds, probe, dtype), size_of(probe, work), laws[probe].power);
}

double hd_copy_seconds(const hd_curve *direction, double bytes)
{
    return seconds_at(direction, bytes, 1);
}

static double last_rate(const hd_speeds *speeds, hd_probe probe, heddle_dtype dtype)
{
    const hd_curve *curve = curve_of(speeds, probe, dtype);
    if (curve->count == 0)
        return 0;
    const hd_sample *last = &curve->samples[curve->count - 1];
    return hd_probe_work(probe, last->size) / last->seconds;
}

double hd_flops_per_s(const hd_speeds *speeds, heddle_dtype dtype)
{
    return last_rate(speeds, HD_PROBE_GEMM, dtype);
}

double hd_bytes_per_s(const hd_speeds *speeds)
{
    return 3 * sizeof(double) * last_rate(speeds, HD_PROBE_ELEMENTWISE, HEDDLE_F64);
}

double hd_round_trip_seconds(const hd_speeds *gpu, hd_probe probe, heddle_dtype dtype, double size)
{
    const double square = size * size, width = (double)hd_dtype_size(dtype);
    const double read[] = {2 * square, square, size * (HD_XTWX_COLUMNS + 1), 2 * size, size};
    const double written[] = {square, square, HD_XTWX_COLUMNS * HD_XTWX_COLUMNS, size, 1};
    return gpu->latency_s + hd_copy_seconds(&gpu->upload, read[probe] * width) +
           seconds_at(curve_of(gpu, probe, dtype), size, laws[probe].power) +
           hd_copy_seconds(&gpu->download, written[probe] * width);
}

hd_crossover hd_find_crossover(const hd_speeds *cpu, const hd_speeds *gpu, hd_probe probe,
                               heddle_dtype dtype)
{
    const hd_curve *host = curve_of(cpu, probe, dtype), *device = curve_of(gpu, probe, dtype);
    const hd_curve *tried = device->count > host->count ? device : host;
    uint32_t first = tried->count;
    for (; device->count > 0 && first > 0; first--) {
        const double size = tried->samples[first - 1].size;
        if (hd_round_trip_seconds(gpu, probe, dtype, size) >
            WINNING_SHARE * seconds_at(host, size, laws[probe].power))
            break;
    }
    if (first < tried->count) {
        const double size = tried->samples[first].size;
        return (hd_crossover){true, size, hd_probe_work(probe, size)};
    }
    const double largest = first ? hd_probe_work(probe, tried->samples[first - 1].size) : 0;
    const double work =
        fmax(2 * largest,
             probe < HD_PROBE_ELEMENTWISE ? DEFAULT_CROSSOVER_FLOPS : DEFAULT_CROSSOVER_ELEMENTS);
    return (hd_crossover){false, ceil(size_of(probe, work)), work};
}
