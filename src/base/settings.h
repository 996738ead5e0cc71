/* What a user can set on a context. Each setting is declared once, in settings.c. */
#ifndef HD_BASE_SETTINGS_H
#define HD_BASE_SETTINGS_H

#include "base/error.h"

typedef enum hd_device { HD_DEVICE_AUTO, HD_DEVICE_CPU, HD_DEVICE_GPU } hd_device;

extern const char *const hd_device_names[];

typedef enum hd_strategy {
    HD_BALANCED,
    HD_PERFORMANCE,
    HD_LEAST_MEMORY,
    HD_COMPATIBLE
} hd_strategy;

/* The defaults of the settings with these names. */
#define HD_GPU_START_MS 500
#define HD_CALIBRATION_MS 4000
#define HD_GPU_MIN_ELEMENTS 1024
#define HD_GPU_MIN_PRODUCT 102400
#define HD_SPILL_PERCENT 80

/* 0 leaves the choice to heddle. */
typedef struct hd_settings {
    uint64_t threads;
    uint64_t tile;
    uint64_t memory;
    uint64_t patience;
    int device; /* an hd_device */
    bool keep_going;
    bool no_fuse;
    double checkpoint_interval;
    char checkpoint[1024]; /* empty for none */
    int strategy;          /* an hd_strategy */
    bool fixed_model;
    uint64_t gpu_start_ms, calibration_ms;
    uint64_t gpu_min_elements, gpu_min_product, spill_percent;
} hd_settings;

static inline uint64_t hd_or_default(uint64_t setting, uint64_t fallback)
{
    return setting ? setting : fallback;
}

/* With the strategy applied. */
static inline hd_device hd_device_of(const hd_settings *settings)
{
    return settings->strategy == HD_COMPATIBLE ? HD_DEVICE_CPU : (hd_device)settings->device;
}

bool hd_settings_set(hd_settings *settings, const char *name, const char *value, hd_error *error);

/* Applies each HEDDLE_<NAME> variable that is set. */
bool hd_settings_read_environment(hd_settings *settings, hd_error *error);

/* Of the settings that all ranks must agree on. */
uint64_t hd_settings_hash(const hd_settings *settings);

/* The name, the form of the value (NULL for a flag) and the help of setting `index`. False past the
 * last. */
bool hd_settings_describe(size_t index, const char **name, const char **form, const char **help);

#endif
