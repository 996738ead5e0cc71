/* An op that the user has defined through heddle.h. */
#ifndef HD_OPS_USER_OP_H
#define HD_OPS_USER_OP_H

#include "ops/op.h"

/* Checks the definition, and makes an op that lives in the arena. */
bool hd_user_op_make(const heddle_op *definition, hd_arena *arena, const hd_op **op,
                     hd_error *error);

bool hd_is_user_op_without_cuda(const hd_op *op);

/* The kernel whose user's function this thread is in, or NULL. */
const hd_kernel *hd_user_kernel_in_call(void);

/* Of all in the op's definition that ranks can compare. */
uint64_t hd_user_op_hash(const hd_op *op);

#endif
