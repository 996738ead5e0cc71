#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "io/calibration_file.h"
#include "ops/registry.h"
#include "report/op_reference.h"
#include "report/shares.h"
#include "run/calibrator.h"

const char *heddle_version(void)
{
    return PACKAGE_VERSION;
}

heddle *heddle_create(void)
{
    heddle *context = calloc(1, sizeof *context);
    if (context)
        (void)hd_settings_read_environment(&context->settings, &context->environment);
    return context;
}

void heddle_destroy(heddle *context)
{
    if (!context)
        return;
    hd_machine_stop(&context->machine);
    hd_registry_clear(&context->registry);
    free(context->totals.ops.items);
    free(context->failures);
    free(context->text);
    free(context);
}

const char *heddle_error(const heddle *context)
{
    if (!context)
        return "out of memory";
    const char *message = context->error.message, *lines = context->failures;
    const size_t length = strlen(message);
    return lines && strncmp(lines, message, length) == 0 && lines[length] == '\n' ? lines : message;
}

heddle_status heddle_configure(heddle *context, const char *name, const char *value)
{
    if (name && value && strcmp(name, "plugin") == 0)
        return hd_status(context, hd_load_plugin(context, value));
    hd_settings changed = context->settings;
    bool ok = name && value ? hd_settings_set(&changed, name, value, &context->error)
                            : hd_invalid(&context->error, "a setting needs a name and a value");
    if (ok && context->machine.is_shared &&
        (changed.threads != context->settings.threads ||
         changed.memory != context->settings.memory))
        ok = hd_invalid(&context->error, "%s cannot change once the context is in use", name);
    if (ok)
        context->settings = changed;
    return hd_status(context, ok);
}

static heddle_status start(heddle *context, int communicator)
{
    const hd_error *held = context->untold.status ? &context->untold : &context->environment;
    const bool valid = held->status == HEDDLE_OK;
    if (!hd_machine_connect(&context->machine, communicator, &context->error))
        return context->error.status;
    if (!valid)
        context->error = *held;
    context->untold.status = HEDDLE_OK;
    return hd_status(context, hd_machine_agree(&context->machine, valid, &context->error));
}

heddle_status heddle_start(heddle *context)
{
    return start(context, HEDDLE_AS_LAUNCHED);
}

heddle_status heddle_start_on(heddle *context, int communicator)
{
    if (context->machine.size > 0)
        return hd_status(context, hd_invalid(&context->error, "the context has already started"));
    return start(context, communicator);
}

int heddle_rank(const heddle *context)
{
    return (int)context->machine.rank;
}

int heddle_ranks(const heddle *context)
{
    return (int)HD_MAX(context->machine.size, 1);
}

void heddle_interrupt(heddle *context, bool save)
{
    /* Relaxed: it is only a request, which the pump polls for. */
    atomic_fetch_or_explicit(&context->machine.interrupted,
                             save ? HD_SAVE_AND_STOP : HD_STOP_AT_ONCE, memory_order_relaxed);
}

const char *hd_answer(heddle *context, void (*print)(FILE *file, const void *subject),
                      const void *subject)
{
    size_t length = 0;
    free(context->text);
    context->text = NULL;
    FILE *file = open_memstream(&context->text, &length);
    if (file)
        print(file, subject);
    const bool whole = file && !ferror(file);
    if (file && fclose(file) == 0 && whole && context->text)
        return context->text;
    (void)hd_out_of_memory(&context->error);
    return NULL;
}

static heddle_status answer_into(heddle *context, void (*print)(FILE *file, const void *subject),
                                 const void *subject, const char **text)
{
    const char *answer = hd_answer(context, print, subject);
    if (answer)
        *text = answer;
    return hd_status(context, answer != NULL);
}

heddle_status heddle_topology(heddle *context, bool json, const char **text)
{
    if (heddle_start(context) != HEDDLE_OK ||
        !hd_machine_share(&context->machine, &context->settings,
                          hd_device_of(&context->settings) != HD_DEVICE_CPU, &context->error))
        return context->error.status;
    return answer_into(context, json ? hd_print_shares_json : hd_print_shares, &context->machine,
                       text);
}

heddle_status heddle_calibrate(heddle *context, bool force, bool json, const char **text)
{
    hd_machine *machine = &context->machine;
    hd_error *error = &context->error;
    if (heddle_start(context) != HEDDLE_OK ||
        !hd_machine_share(machine, &context->settings,
                          hd_device_of(&context->settings) != HD_DEVICE_CPU, error))
        return error->status;
    hd_calibration *calibration = NULL;
    bool ok = force || hd_calibration_find(hd_own_share(machine), &calibration, error);
    if (ok && !calibration)
        ok = machine->under_way
                 ? hd_invalid(error, "nothing can be measured while a graph is running")
                 : hd_machine_prepare(machine, true, error) &&
                       hd_calibrate(machine, &context->settings, &calibration, error);
    ok = hd_machine_agree(machine, ok, error) &&
         answer_into(context, json ? hd_print_calibration_json : hd_print_calibration, calibration,
                     text) == HEDDLE_OK;
    free(calibration);
    return hd_status(context, ok);
}

heddle_status heddle_ops(heddle *context, const char *op, const char **text)
{
    hd_op_choice choice = {&context->registry, NULL};
    if (op && !hd_op_find(&context->registry, op, &choice.op, &context->error))
        return context->error.status;
    return answer_into(context, hd_print_ops, &choice, text);
}

bool heddle_describe_setting(size_t index, heddle_setting_info *info)
{
    return hd_settings_describe(index, &info->name, &info->form, &info->help);
}
