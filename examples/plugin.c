/* Two ops for job files:
 *
 *     cc -shared -fPIC plugin.c $(pkg-config --cflags heddle) -lm -o plugin.so
 *     heddle run plugin.json --plugin plugin.so */
#include <heddle.h>
#include <math.h>
#include <stdio.h>

/* Mapped, so its tiles are spread over all cores and ranks. */
static bool box_cox(heddle_call *call)
{
    const double lambda = call->params[0];
    double *x = call->out->data;
    for (int64_t i = 0; i < call->out->size; i++) {
        if (!(x[i] > 0)) {
            snprintf(call->reason, sizeof call->reason, "%g is not positive", x[i]);
            return false;
        }
        x[i] = lambda == 0 ? log(x[i]) : expm1(lambda * log(x[i])) / lambda;
    }
    return true;
}

static bool trace_shape(heddle_call *call)
{
    call->out->ndim = 0;
    snprintf(call->reason, sizeof call->reason, "A must be a square matrix");
    return call->in->ndim == 2 && call->in->shape[0] == call->in->shape[1];
}

/* Not mapped, so it gets the whole matrix. */
static bool trace(heddle_call *call)
{
    const double *a = call->in->data;
    double sum = 0;
    for (int64_t i = 0; i < call->in->size; i += call->in->shape[0] + 1)
        sum += a[i];
    *(double *)call->out->data = sum;
    return true;
}

static const heddle_op ops[] = {
    {"box_cox",
     "the Box-Cox transform of each element",
     1,
     {{"lambda", 0, "the power"}},
     .mapped = true,
     .updates = true,
     .cpu = box_cox},
    {"trace", "the sum of the diagonal", 1, .shape = trace_shape, .cpu = trace},
};

HEDDLE_PLUGIN(ops);
