/* What a user can set on a context. Each setting is declared once, in settings.c. */
#ifndef HD_BASE_SETTINGS_H
#define HD_BASE_SETTINGS_H

#include "base/error.h"

typedef enum hd_device { HD_DEVICE_AUTO, HD_DEVICE_CPU, HD_DEVICE_GPU } hd_device;

extern const char *const hd_device_names[];

/* 0 leaves the choice to heddle. */
typedef struct hd_settings {
    uint64_t threads;
    uint64_t tile;
    uint64_t memory;
    uint64_t patience;
    int device; /* an hd_device */
    bool keep_going;
    double checkpoint_interval;
    char checkpoint[1024]; /* empty for none */
} hd_settings;

bool hd_settings_set(hd_settings *settings, const char *name, const char *value, hd_error *error);

/* Applies each HEDDLE_<NAME> variable that is set. */
bool hd_settings_read_environment(hd_settings *settings, hd_error *error);

/* Of the settings that all ranks must agree on. */
uint64_t hd_settings_hash(const hd_settings *settings);

/* The name, the form of the value (NULL for a flag) and the help of setting `index`. False past the
 * last. */
bool hd_settings_describe(size_t index, const char **name, const char **form, const char **help);

#endif
