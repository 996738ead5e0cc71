/* All device code. */
#ifndef HD_GPU_KERNELS_H
#define HD_GPU_KERNELS_H

#include "gpu/ops/attend_kernels.h"
#include "gpu/ops/cholesky_kernels.h"
#include "gpu/ops/convolution_kernels.h"
#include "gpu/ops/copy_kernels.h"
#include "gpu/ops/distance_kernels.h"
#include "gpu/ops/elementwise_kernels.h"
#include "gpu/ops/generate_kernels.h"
#include "gpu/ops/householder_kernels.h"
#include "gpu/ops/measure_kernels.h"
#include "gpu/ops/pivoting_kernels.h"
#include "gpu/ops/product_kernels.h"
#include "gpu/ops/spectral_kernels.h"
#include "gpu/ops/spin_kernels.h"
#include "gpu/ops/triangular_kernels.h"

#endif
