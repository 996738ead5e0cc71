/* Users' own ops, and the plugins that bring them. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "api/handles.h"
#include "ops/user_op.h"

#define STRING_OF(name) #name
#define SYMBOL_OF(macro) STRING_OF(macro)

heddle_status heddle_define(heddle *context, const heddle_op *op)
{
    return hd_status(context, op ? hd_registry_add(&context->registry, op, &context->error)
                                 : hd_invalid(&context->error, "an op cannot be NULL"));
}

const char *heddle_current_kernel(void)
{
    const hd_kernel *kernel = hd_user_kernel_in_call();
    if (!kernel)
        return NULL;
    return kernel->id ? kernel->id : kernel->signature->name;
}

static bool hash_file(const char *path, uint64_t *hash, hd_error *error)
{
    FILE *file = fopen(path, "rbe");
    char piece[1 << 14];
    for (size_t bytes = 0; file && (bytes = fread(piece, 1, sizeof piece, file)) > 0;)
        *hash = hd_hash(*hash, piece, bytes);
    const bool ok = (file && !ferror(file)) || hd_invalid(error, "%s", strerror(errno));
    if (file)
        fclose(file);
    return ok;
}

/* A plugin that has loaded stays: it may have threads, or exit handlers. */
static bool load(hd_registry *registry, const char *path, hd_error *error)
{
    uint64_t hash = 0;
    if (!hash_file(path, &hash, error))
        return false;
    /* Without a slash, dlopen() would search the system's folders instead. */
    char file[PATH_MAX + 2];
    snprintf(file, sizeof file, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return hd_invalid(error, "%s", dlerror());
    const heddle_plugin *plugin = dlsym(library, SYMBOL_OF(HEDDLE_PLUGIN_SYMBOL));
    if (!plugin || plugin->op_bytes != sizeof(heddle_op)) {
        dlclose(library);
        return hd_invalid(error, "it has no HEDDLE_PLUGIN() of this version's heddle.h");
    }
    const hd_registry before = *registry;
    for (size_t i = 0; i < plugin->count; i++)
        if (!hd_registry_add(registry, &plugin->ops[i], error)) {
            registry->ops.count = before.ops.count;
            registry->hash = before.hash;
            return false;
        }
    registry->hash += hash;
    return true;
}

bool hd_load_plugin(heddle *context, const char *path)
{
    if (load(&context->registry, path, &context->error))
        return true;
    hd_error_prefix(&context->error, "plugin %s", path);
    if (context->untold.status == HEDDLE_OK)
        context->untold = context->error;
    return false;
}

bool hd_has_same_ops(heddle *context)
{
    uint64_t first = context->registry.hash;
    hd_machine_broadcast(&context->machine, &first, sizeof first);
    return first == context->registry.hash ||
           hd_invalid(&context->error, "its own ops or its plugins differ from rank 0's");
}
