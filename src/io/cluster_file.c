#include "io/cluster_file.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/calibration_file.h"
#include "io/json.h"

enum { MOST_NODES = 1 << 14, MOST_CORES = 1024, MOST_GPUS = 16 };

typedef struct reader {
    hd_content content;
    const hd_node_group *here;
    hd_cluster_model *model;
    const char *nodes_at, *network_at;
} reader;

static bool read_number(const cJSON *value, double least, double most, double *number,
                        hd_error *error)
{
    if (!cJSON_IsNumber(value) || !(value->valuedouble >= least && value->valuedouble <= most))
        return hd_invalid(error, "\"%s\" must be a number from %g to %g", value->string, least,
                          most);
    *number = value->valuedouble;
    return true;
}

static bool read_scaled(const cJSON *value, double unit, double *number, hd_error *error)
{
    const bool ok = read_number(value, 1e-6, 1e9, number, error);
    *number *= unit;
    return ok;
}

static bool read_count(const cJSON *value, uint32_t least, uint32_t most, uint32_t *count,
                       hd_error *error)
{
    double number = 0;
    if (!read_number(value, least, most, &number, error) || number != floor(number))
        return hd_invalid(error, "\"%s\" must be a whole number from %u to %u", value->string,
                          least, most);
    *count = (uint32_t)number;
    return true;
}

static bool read_size(const cJSON *value, uint64_t *bytes, hd_error *error)
{
    if (cJSON_IsNumber(value) && value->valuedouble >= 1 && value->valuedouble < 0x1p60)
        *bytes = (uint64_t)value->valuedouble;
    else if (!cJSON_IsString(value) || !hd_parse_bytes(value->valuestring, bytes) || *bytes == 0)
        return hd_invalid(error, "\"%s\" must be a size such as \"64G\"", value->string);
    return true;
}

/* Sorts an object's members by their place among `keys`. */
static bool find_members(const cJSON *object, const char *what, const char *const *keys,
                         const cJSON **members, hd_error *error)
{
    const cJSON *member = NULL;
    int key = 0;
    if (!cJSON_IsObject(object))
        return hd_invalid(error, "%s must be an object, not %s", what, hd_json_kind(object));
    cJSON_ArrayForEach (member, object) {
        if (!hd_json_find_key(keys, member->string, &key, error))
            return false;
        members[key] = member;
    }
    return true;
}

static bool read_gpu(const cJSON *object, hd_gpu_model *gpu, hd_error *error)
{
    enum { SMS, WARPS, MEMORY, GFLOPS, KEYS };
    static const char *const keys[] = {"sms", "warps_per_sm", "memory", "gflops", NULL};
    const cJSON *m[KEYS] = {NULL};
    const double flops_per_sm = gpu->flops_per_s / gpu->sms;
    if (!find_members(object, "\"gpu\"", keys, m, error) ||
        (m[SMS] && !read_count(m[SMS], 1, 1 << 16, &gpu->sms, error)))
        return false;
    gpu->flops_per_s = flops_per_sm * gpu->sms;
    return (!m[WARPS] || read_count(m[WARPS], 1, 1 << 16, &gpu->warps_per_sm, error)) &&
           (!m[MEMORY] || read_size(m[MEMORY], &gpu->memory, error)) &&
           (!m[GFLOPS] || read_scaled(m[GFLOPS], 1e9, &gpu->flops_per_s, error));
}

static bool read_calibration(const reader *r, const cJSON *value, hd_node_group *group,
                             hd_error *error)
{
    if (!cJSON_IsString(value))
        return hd_invalid(error, "\"calibration\" must be a file's name");
    const char *slash = *value->valuestring == '/' ? NULL : strrchr(r->content.path, '/');
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash - r->content.path) + 1 : 0,
                   r->content.path, value->valuestring);
    hd_calibration *calibration = malloc(sizeof *calibration);
    const bool ok =
        calibration ? hd_calibration_read(path, calibration, error) : hd_out_of_memory(error);
    if (ok)
        hd_calibrate_group(group, calibration);
    free(calibration);
    return ok;
}

static bool read_group(void *context, const hd_json_entry *entry, hd_error *error)
{
    enum { COUNT, CORES, SPEED, MEMORY, GPUS, GPU, GFLOPS, CALIBRATION, KEYS };
    static const char *const keys[] = {"count", "cores",           "speed",       "memory", "gpus",
                                       "gpu",   "gflops_per_core", "calibration", NULL};
    const reader *r = context;
    const cJSON *m[KEYS] = {NULL};
    hd_node_group group = *r->here;
    if (!find_members(entry->tree, "a node", keys, m, error))
        return false;
    group.count = 1;
    group.node.gpus = m[GPU] != NULL;
    if ((m[COUNT] && !read_count(m[COUNT], 1, MOST_NODES, &group.count, error)) ||
        (m[CORES] && !read_count(m[CORES], 1, MOST_CORES, &group.node.cores, error)) ||
        (m[SPEED] && !read_scaled(m[SPEED], 1, &group.speed, error)) ||
        (m[MEMORY] && !read_size(m[MEMORY], &group.node.memory, error)) ||
        (m[GPUS] && !read_count(m[GPUS], 0, MOST_GPUS, &group.node.gpus, error)) ||
        (m[GPU] && !read_gpu(m[GPU], &group.gpu, error)) ||
        (m[CALIBRATION] && !read_calibration(r, m[CALIBRATION], &group, error)) ||
        (m[GFLOPS] && !read_scaled(m[GFLOPS], 1e9, &group.rates.flops_per_s, error)))
        return false;
    if (m[MEMORY])
        group.node.memory = hd_memory_for_tiles(group.node.memory);
    if (hd_model_node_count(r->model) + group.count > MOST_NODES)
        return hd_invalid(error, "a cluster has at most %d nodes", MOST_NODES);
    return hd_vector_push(&r->model->groups, group) || hd_out_of_memory(error);
}

static bool read_network(void *context, const hd_json_entry *entry, hd_error *error)
{
    enum { LATENCY, RATE, KEYS };
    static const char *const keys[] = {"latency_us", "gb_per_s", NULL};
    hd_cluster_model *model = ((const reader *)context)->model;
    const cJSON *m[KEYS] = {NULL};
    double latency_us = model->latency_s * 1e6;
    const bool ok = find_members(entry->tree, "\"network\"", keys, m, error) &&
                    (!m[LATENCY] || read_number(m[LATENCY], 0, 1e9, &latency_us, error)) &&
                    (!m[RATE] || read_scaled(m[RATE], 1e9, &model->bytes_per_s, error));
    model->latency_s = latency_us * 1e-6;
    return ok;
}

static bool note_section(void *context, const hd_json_entry *entry, hd_error *error)
{
    static const char *const keys[] = {"nodes", "network", NULL};
    reader *r = context;
    int key = 0;
    if (!hd_json_find_key(keys, entry->key, &key, error))
        return false;
    *(key == 0 ? &r->nodes_at : &r->network_at) = entry->at;
    return key != 0 || *entry->at == '[' || hd_invalid(error, "\"nodes\" must be a list");
}

bool hd_cluster_read(const char *path, const hd_node_group *here, hd_cluster_model *model,
                     hd_error *error)
{
    reader r = {.here = here, .model = model};
    if (!hd_content_read(path, &r.content, error))
        return false;
    const bool ok =
        hd_json_outline(&r.content, note_section, &r, error) &&
        (!r.nodes_at || hd_json_walk(&r.content, r.nodes_at, read_group, &r, error)) &&
        (!r.network_at || hd_json_visit_value(&r.content, r.network_at, read_network, &r, error));
    free(r.content.text);
    return ok &&
           (model->groups.count > 0 || hd_invalid(error, "%s: a cluster needs \"nodes\"", path));
}
