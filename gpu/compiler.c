#include "gpu/compiler.h"

#include <nvrtc.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cache.h"
#include "base/names.h"
#include "base/numbers.h"
#include "gpu/libraries.h"

#define FUNCTIONS(X)                                                                               \
    X(nvrtcVersion)                                                                                \
    X(nvrtcCreateProgram)                                                                          \
    X(nvrtcDestroyProgram)                                                                         \
    X(nvrtcCompileProgram)                                                                         \
    X(nvrtcGetErrorString)                                                                         \
    X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)

static struct nvrtc {
    FUNCTIONS(HD_LIBRARY_FIELD)
} nvrtc;

#define SYMBOL(function) {#function, offsetof(struct nvrtc, function)},
static const hd_symbol symbols[] = {FUNCTIONS(SYMBOL)};

/* A cached file is the cubin, and then its hash. */
static void *read_cached(const char *path)
{
    FILE *file = fopen(path, "rbe");
    struct stat status;
    uint64_t hash = 0;
    if (!file)
        return NULL;
    const bool has_code = fstat(fileno(file), &status) == 0 && (size_t)status.st_size > sizeof hash;
    const size_t bytes = has_code ? (size_t)status.st_size - sizeof hash : 0;
    void *cubin = bytes ? malloc(bytes) : NULL;
    const bool is_whole = cubin && fread(cubin, bytes, 1, file) &&
                          fread(&hash, sizeof hash, 1, file) && hash == hd_hash(0, cubin, bytes);
    (void)fclose(file);
    if (is_whole)
        return cubin;
    free(cubin);
    return NULL;
}

static void write_cached(const char *path, const void *cubin, size_t bytes)
{
    char draft[PATH_MAX + 8];
    (void)snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    for (char *slash = strchr(draft + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(draft, 0777);
        *slash = '/';
    }
    const uint64_t hash = hd_hash(0, cubin, bytes);
    const int file = mkstemp(draft);
    if (file < 0)
        return;
    const bool is_whole = write(file, cubin, bytes) == (ssize_t)bytes &&
                          write(file, &hash, sizeof hash) == sizeof hash;
    if (close(file) != 0 || !is_whole || rename(draft, path) != 0)
        (void)unlink(draft);
}

/* The log's lines that state an error, each of which starts with a file and a line. */
static bool fail_with_log(nvrtcProgram program, nvrtcResult status, hd_error *error)
{
    char found[HD_MESSAGE_SIZE] = "", *rest = NULL;
    size_t bytes = 0;
    char *log = nvrtc.nvrtcGetProgramLogSize(program, &bytes) ? NULL : calloc(1, bytes + 1);
    if (log && nvrtc.nvrtcGetProgramLog(program, log) == NVRTC_SUCCESS)
        for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
            const size_t used = strlen(found);
            if (strstr(line, "error:"))
                (void)snprintf(found + used, sizeof found - used, "%s%s", used ? "; " : "", line);
        }
    free(log);
    return hd_invalid(error, "its source does not compile: %s",
                      *found ? found : nvrtc.nvrtcGetErrorString(status));
}

static bool run_nvrtc(const hd_cuda_params *params, int capability, void **cubin, size_t *bytes,
                      hd_error *error)
{
    char target[32], folder[PATH_MAX];
    const char *slash = strrchr(params->path, '/');
    (void)snprintf(target, sizeof target, "--gpu-architecture=sm_%d", capability);
    (void)snprintf(folder, sizeof folder, "-I%.*s", slash ? (int)(slash + 1 - params->path) : 1,
                   slash ? params->path : ".");
    const char *const options[] = {target, folder};
    nvrtcProgram program = NULL;
    if (nvrtc.nvrtcCreateProgram(&program, params->source, params->path, 0, NULL, NULL))
        return hd_out_of_memory(error);
    const nvrtcResult status = nvrtc.nvrtcCompileProgram(program, HD_COUNT(options), options);
    const bool ok = status ? fail_with_log(program, status, error)
                           : (!nvrtc.nvrtcGetCUBINSize(program, bytes) &&
                              (*cubin = malloc(*bytes)) && !nvrtc.nvrtcGetCUBIN(program, *cubin)) ||
                                 hd_out_of_memory(error);
    (void)nvrtc.nvrtcDestroyProgram(&program);
    return ok;
}

bool hd_compile(const hd_cuda_params *params, int capability, void **cubin, hd_error *error)
{
    int versions[] = {capability, 0, 0};
    if (!hd_library_load(HD_LIBRARY_FILE("libnvrtc", CUBLAS_VER_MAJOR), symbols, HD_COUNT(symbols),
                         &nvrtc, error))
        return false;
    (void)nvrtc.nvrtcVersion(&versions[1], &versions[2]);
    const uint64_t key =
        hd_hash(hd_hash(0, versions, sizeof versions), params->source, strlen(params->source));
    char path[PATH_MAX];
    /* The key would not notice a change in another file. */
    const bool caches =
        !strstr(params->source, "include") && hd_cache_path("kernel", key, "cubin", path);
    size_t bytes = 0;
    *cubin = caches ? read_cached(path) : NULL;
    if (*cubin)
        return true;
    if (!run_nvrtc(params, capability, cubin, &bytes, error)) {
        free(*cubin);
        *cubin = NULL;
        return false;
    }
    if (caches)
        write_cached(path, *cubin, bytes);
    return true;
}
