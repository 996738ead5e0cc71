/* The major versions whose headers the module was compiled with. */
#include "gpu/libraries.h"

#define QUOTED(number) #number
#define LIBRARY_FILE(name, major) name ".so." QUOTED(major)

const char hd_cublas_file[] = LIBRARY_FILE("libcublas", CUBLAS_VER_MAJOR);
const char hd_cusolver_file[] = LIBRARY_FILE("libcusolver", CUSOLVER_VER_MAJOR);
