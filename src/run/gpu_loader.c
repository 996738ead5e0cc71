#include "run/gpu_loader.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MODULE_FILE "heddle-cuda.so"

static bool find_module(char path[PATH_MAX])
{
    /* A command in its build tree has the module beside it. */
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0 &&
        snprintf(path, PATH_MAX, "%s/.libs/" MODULE_FILE, dirname(program)) < PATH_MAX &&
        access(path, F_OK) == 0)
        return true;
    return snprintf(path, PATH_MAX, "%s/" MODULE_FILE, HD_MODULE_DIR) < PATH_MAX &&
           access(path, F_OK) == 0;
}

bool hd_gpu_module_load(const hd_gpu_module **module, hd_error *error)
{
    char found[PATH_MAX];
    const char *path = secure_getenv("HEDDLE_GPU_MODULE");
    if (!path || !*path) {
        if (!find_module(found))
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
