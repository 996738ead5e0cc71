#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/numbers.h"
#include "base/text.h"

const char *const hd_device_names[] = {"auto", "cpu", "gpu", NULL};
static const char *const strategy_names[] = {"balanced", "performance", "memory", "compatible",
                                             NULL};

#define QUOTED(number) #number
#define DEFAULT(number) " (default: " QUOTED(number) ")"

typedef struct setting {
    const char *name, *form, *help;
    enum { COUNT, BYTES, CHOICE, FLAG, SECONDS, FOLDER } kind;
    size_t offset;
    uint64_t most;
    const char *const *choices;
    bool per_rank;
} setting;

static const setting table[] = {
    {"threads", "N", "threads for each rank (default: one on each of its cores)", COUNT,
     offsetof(hd_settings, threads), .most = 1024, .per_rank = true},
    {"tile", "N", "edge of a square tile (default: from the job and the machine)", COUNT,
     offsetof(hd_settings, tile), .most = 1 << 24},
    {"device", "auto|cpu|gpu", "where kernels run (default: auto)", CHOICE,
     offsetof(hd_settings, device), .choices = hd_device_names},
    {"memory", "SIZE", "memory for each rank's tiles, such as 8G (default: from the machine)",
     BYTES, offsetof(hd_settings, memory), .per_rank = true},
    {"patience", "SECONDS", "say what is running once nothing has finished for this long", COUNT,
     offsetof(hd_settings, patience), .most = 1 << 24, .per_rank = true},
    {"checkpoint", "DIR", "keep checkpoints there, and resume from the last", FOLDER,
     offsetof(hd_settings, checkpoint), .most = 0},
    {"checkpoint-interval", "SECONDS",
     "time between them (default: 60, or 20 times what one takes)", SECONDS,
     offsetof(hd_settings, checkpoint_interval), .most = 0},
    {"no-fuse", NULL, "give each elementwise kernel a pass of its own", FLAG,
     offsetof(hd_settings, no_fuse), .most = 0},
    {"keep-going", NULL, "after a kernel fails, still run all that does not depend on it", FLAG,
     offsetof(hd_settings, keep_going), .most = 0},
    {"strategy", "NAME", "balanced (default), performance, memory or compatible", CHOICE,
     offsetof(hd_settings, strategy), .choices = strategy_names},
    {"fixed-model", NULL, "do not correct the choice between CPU and GPU from live timings", FLAG,
     offsetof(hd_settings, fixed_model), .most = 0},
    {"gpu-start-ms", "N", "modelled CPU time from which GPUs are started" DEFAULT(HD_GPU_START_MS),
     COUNT, offsetof(hd_settings, gpu_start_ms), .most = 1 << 30},
    {"gpu-min-elements", "N",
     "uncalibrated, smaller tiles stay on the CPU" DEFAULT(HD_GPU_MIN_ELEMENTS), COUNT,
     offsetof(hd_settings, gpu_min_elements), .most = 1ULL << 48},
    {"gpu-min-product", "N", "the same for a product's m*n*k" DEFAULT(HD_GPU_MIN_PRODUCT), COUNT,
     offsetof(hd_settings, gpu_min_product), .most = 1ULL << 53},
    {"spill-percent", "N",
     "uncalibrated, work leaves a side that is busier" DEFAULT(HD_SPILL_PERCENT), COUNT,
     offsetof(hd_settings, spill_percent), .most = 1 << 20},
    {"calibration-ms", "N", "the most that a calibration should take" DEFAULT(HD_CALIBRATION_MS),
     COUNT, offsetof(hd_settings, calibration_ms), .most = 1 << 24},
};

static bool parse_count(const char *text, uint64_t most, uint64_t *count, hd_error *error)
{
    char *rest = NULL;
    errno = 0;
    const uint64_t value = strtoull(text, &rest, 10);
    if (errno || *rest || value < 1 || value > most)
        return hd_invalid(error, "must be a whole number from 1 to %" PRIu64 ", not \"%.100s\"",
                          most, text);
    *count = value;
    return true;
}

static bool parse_size(const char *text, uint64_t *bytes, hd_error *error)
{
    uint64_t value = 0;
    if (!hd_parse_bytes(text, &value) || value == 0)
        return hd_invalid(error, "must be a size such as 512M or 8G, not \"%.100s\"", text);
    *bytes = value;
    return true;
}

static bool parse_flag(const char *text, bool *flag, hd_error *error)
{
    static const char *const words[] = {"false", "true", "0", "1", NULL};
    int choice = 0;
    if (!hd_parse_choice(words, text, &choice, error))
        return false;
    *flag = choice % 2;
    return true;
}

static bool parse_seconds(const char *text, double *seconds, hd_error *error)
{
    char *rest = NULL;
    const double value = strtod(text, &rest);
    if (*rest || !(value > 0))
        return hd_invalid(error, "must be a positive number of seconds, not \"%.100s\"", text);
    *seconds = value;
    return true;
}

enum { FOLDER_SIZE = sizeof((hd_settings *)NULL)->checkpoint };

static bool parse_folder(const char *text, char *folder, hd_error *error)
{
    if (!*text || strlen(text) >= FOLDER_SIZE)
        return hd_invalid(error, "must be a folder's name of 1 to %d bytes", FOLDER_SIZE - 1);
    memcpy(memset(folder, 0, FOLDER_SIZE), text, strlen(text) + 1);
    return true;
}

static bool apply(hd_settings *settings, const setting *entry, const char *value, hd_error *error)
{
    void *field = (char *)settings + entry->offset;
    switch (entry->kind) {
    case COUNT:
        return parse_count(value, entry->most, field, error);
    case BYTES:
        return parse_size(value, field, error);
    case FLAG:
        return parse_flag(value, field, error);
    case SECONDS:
        return parse_seconds(value, field, error);
    case FOLDER:
        return parse_folder(value, field, error);
    case CHOICE:
        break;
    }
    return hd_parse_choice(entry->choices, value, field, error);
}

bool hd_settings_set(hd_settings *settings, const char *name, const char *value, hd_error *error)
{
    hd_suggestion nearest = {.word = name};
    for (size_t i = 0; i < HD_COUNT(table); i++) {
        if (strcmp(table[i].name, name) == 0)
            return apply(settings, &table[i], value, error) || hd_fail_in(error, "%s", name);
        hd_suggestion_offer(&nearest, table[i].name);
    }
    return hd_invalid(error, "unknown setting \"%.100s\"%s", name,
                      hd_suggestion_text(&nearest).text);
}

bool hd_settings_read_environment(hd_settings *settings, hd_error *error)
{
    for (size_t i = 0; i < HD_COUNT(table); i++) {
        hd_text variable = {"HEDDLE_"};
        for (const char *c = table[i].name; *c; c++)
            hd_text_add(&variable, "%c", *c == '-' ? '_' : toupper((unsigned char)*c));
        const char *value = getenv(variable.text);
        if (value && *value && !apply(settings, &table[i], value, error))
            return hd_fail_in(error, "%s", variable.text);
    }
    return true;
}

uint64_t hd_settings_hash(const hd_settings *settings)
{
    static const size_t sizes[] = {
        [COUNT] = sizeof(uint64_t), [BYTES] = sizeof(uint64_t), [CHOICE] = sizeof(int),
        [FLAG] = sizeof(bool),      [SECONDS] = sizeof(double), [FOLDER] = FOLDER_SIZE};
    uint64_t hash = 0;
    for (size_t i = 0; i < HD_COUNT(table); i++)
        if (!table[i].per_rank)
            hash = hd_hash(hash, (const char *)settings + table[i].offset, sizes[table[i].kind]);
    return hash;
}

bool hd_settings_describe(size_t index, const char **name, const char **form, const char **help)
{
    if (index >= HD_COUNT(table))
        return false;
    *name = table[index].name;
    *form = table[index].form;
    *help = table[index].help;
    return true;
}
