#include "run/gpu_loader.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"

#define MODULE_FILE "heddle-cuda.so"

bool hd_gpu_module_load(const hd_gpu_module **module, hd_error *error)
{
    char found[PATH_MAX];
    const char *path = secure_getenv("HEDDLE_GPU_MODULE");
    if (!path || !*path) {
        if (!hd_find_own_file(".libs", MODULE_FILE, found))
            return hd_fail(error, "heddle was built without CUDA (there is no %s)", found);
        path = found;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const hd_gpu_module *loaded = library ? dlsym(library, HD_GPU_MODULE_SYMBOL) : NULL;
    if (!loaded)
        return hd_fail(error, "cannot load the CUDA module: %s", dlerror());
    if (strcmp(loaded->version, PACKAGE_VERSION) != 0)
        return hd_fail(error, "%s belongs to heddle %s, not to " PACKAGE_VERSION, path,
                       loaded->version);
    *module = loaded;
    return true;
}
