#ifndef HD_IO_CALIBRATION_FILE_H
#define HD_IO_CALIBRATION_FILE_H

#include <stdio.h>

#include "plan/calibration.h"

/* Reads what hd_print_calibration_json() wrote. After a failure `calibration` is undefined. */
bool hd_calibration_read(const char *path, hd_calibration *calibration, hd_error *error);

/* Each takes an hd_calibration. */
void hd_print_calibration_json(FILE *file, const void *calibration);
void hd_print_calibration(FILE *file, const void *calibration);

/* The members of that JSON object, for within another document. */
struct hd_json;
void hd_json_calibration(struct hd_json *json, const hd_speeds *cpu, const hd_speeds *gpus,
                         uint32_t gpu_count);

#endif
