/* One kernel, uncut, whose launches run one by one on a chosen device and are timed. It goes
 * through the op's own rules, so calibration times the very code that jobs run. */
#ifndef HD_RUN_TRIAL_H
#define HD_RUN_TRIAL_H

#include "plan/calibration.h"
#include "run/crew.h"

/* All zeros is an empty one. */
typedef struct hd_trial {
    hd_machine *machine;
    uint32_t numa;
    hd_graph graph;
    hd_program program;
    hd_buffer *tiles;
    hd_dispatch dispatch;
    hd_view result;
    hd_block *result_block;
} hd_trial;

/* Makes the inputs. It must be cleared even if this fails. */
bool hd_trial_init(hd_trial *trial, hd_machine *machine, hd_probe probe, heddle_dtype dtype,
                   int64_t size, hd_error *error);
void hd_trial_clear(hd_trial *trial);

/* On the calling thread where `gpu` is NULL. `seconds` is 0 if the GPU lacks the code or the
 * room. The result then lies where it was made. */
bool hd_trial_run(hd_trial *trial, hd_executor *gpu, double *seconds, hd_error *error);

/* Readies a launch that belongs to no run, but for its blocks. */
void hd_trial_describe(hd_dispatch *dispatch, const hd_stage *stage, uint32_t chain, uint32_t step);

/* Frees a tile that is no worker's, wherever it lies. */
void hd_buffer_clear(const hd_machine *machine, hd_buffer *buffer);

/* Hands an executor the work, and waits for its end. */
bool hd_run_and_wait(hd_executor *gpu, hd_work *work, hd_error *error);

#endif
