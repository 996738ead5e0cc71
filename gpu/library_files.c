/* The major versions whose headers the module was compiled with. */
#include "gpu/libraries.h"

const char hd_cublas_file[] = HD_LIBRARY_FILE("libcublas", CUBLAS_VER_MAJOR);
const char hd_cusolver_file[] = HD_LIBRARY_FILE("libcusolver", CUSOLVER_VER_MAJOR);
const char hd_driver_file[] = "libcuda.so.1";
const char hd_cupti_file[] = HD_LIBRARY_FILE("libcupti", CUBLAS_VER_MAJOR);
