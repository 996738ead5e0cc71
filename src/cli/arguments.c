#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

enum {
    OUT,
    SET,
    INPUT,
    PLUGIN,
    REPORT,
    TRACE,
    QUIET,
    ORDER,
    CLUSTER,
    DOT,
    JSON,
    FORCE,
    HELP,
    OWN_OPTIONS
};
enum { MOST_OPTIONS = 64, FIRST_CODE = 256 };

typedef struct option_entry {
    heddle_setting_info text; /* its form is NULL for a flag */
    unsigned group;
} option_entry;

static const option_entry own_options[] = {
    [OUT] = {{"out", "DIR", "folder for the outputs, created if absent (default: .)"}, RUN_OPTIONS},
    [SET] = {{"set", "NAME=NUMBER", "override one of the job's params"}, JOB_OPTIONS},
    [INPUT] = {{"input", "NAME=FILE", "read an input from another file"}, JOB_OPTIONS},
    [PLUGIN] = {{"plugin", "FILE.so", "load ops of your own"}, JOB_OPTIONS | PLUGIN_OPTION},
    [REPORT] = {{"report", "FILE", "write what the run did: figures (.json) or a page (.html)"},
                RUN_OPTIONS},
    [TRACE] = {{"trace", "FILE.json", "write every launch and transfer, for Perfetto"},
               RUN_OPTIONS},
    [QUIET] = {{"quiet", NULL, "print nothing but errors"}, RUN_OPTIONS},
    [ORDER] = {{"order", NULL, "print only the kernel ids, in dependency order"}, ORDER_OPTION},
    [CLUSTER] = {{"cluster", "FILE", "the nodes and network to plan for (default: this machine)"},
                 PLAN_OPTIONS},
    [DOT] = {{"dot", NULL, "print the DAG for Graphviz"}, PLAN_OPTIONS},
    [JSON] = {{"json", NULL, "print JSON"}, JSON_OPTION},
    [FORCE] = {{"force", NULL, "measure again, whatever the cache holds"}, FORCE_OPTION},
    [HELP] = {{"help", NULL, "show this help"}, ~0U},
};

/* The command's own options, and then the library's settings. */
static bool option_at(size_t index, option_entry *entry)
{
    if (index < OWN_OPTIONS) {
        *entry = own_options[index];
        return true;
    }
    entry->group = SETTING_OPTIONS;
    return index < MOST_OPTIONS && heddle_describe_setting(index - OWN_OPTIONS, &entry->text);
}

void print_options(FILE *file, unsigned groups)
{
    option_entry entry;
    for (size_t i = 0; option_at(i, &entry); i++) {
        if (!(entry.group & groups))
            continue;
        const int width =
            fprintf(file, "  --%s %s", entry.text.name, entry.text.form ? entry.text.form : "");
        (void)fprintf(file, "%*s%s\n", width < 26 ? 26 - width : 2, "", entry.text.help);
    }
}

__attribute__((format(printf, 2, 3))) static void complain(arguments *given, const char *format,
                                                           ...)
{
    va_list rest;
    va_start(rest, format);
    (void)vsnprintf(given->complaint, sizeof given->complaint, format, rest);
    va_end(rest);
}

static void take_option(size_t index, const char *value, heddle *context, arguments *given)
{
    option_entry entry;
    if (index == OUT)
        given->job.out_dir = value;
    else if (index == SET)
        given->params[given->job.param_count++] = value;
    else if (index == INPUT)
        given->inputs[given->job.input_count++] = value;
    else if (index == PLUGIN) /* heddle_start() tells all ranks of a failure */
        (void)heddle_configure(context, "plugin", value);
    else if (index == REPORT)
        given->reports[given->report_count++] = value;
    else if (index == TRACE)
        given->trace = value;
    else if (index == QUIET)
        given->quiet = true;
    else if (index == ORDER)
        given->order = true;
    else if (index == CLUSTER)
        given->cluster = value;
    else if (index == DOT)
        given->dot = true;
    else if (index == JSON)
        given->json = true;
    else if (index == FORCE)
        given->force = true;
    else if (index == HELP)
        given->help = true;
    else if (option_at(index, &entry) &&
             heddle_configure(context, entry.text.name, value ? value : "true") != HEDDLE_OK)
        complain(given, "--%s", heddle_error(context));
    given->has_checkpoint |= option_at(index, &entry) && strcmp(entry.text.name, "checkpoint") == 0;
}

static void take_operand(const command *chosen, const char *word, arguments *given)
{
    if (given->operand || !chosen->operand)
        complain(given, "unexpected argument \"%s\"; see heddle %s --help", word, chosen->name);
    given->operand = word;
}

static void list_options(unsigned groups, struct option *options)
{
    option_entry entry;
    for (size_t i = 0; option_at(i, &entry); i++)
        if (entry.group & groups || i == HELP)
            *options++ =
                (struct option){entry.text.name, entry.text.form ? required_argument : no_argument,
                                NULL, FIRST_CODE + (int)i};
}

bool parse_arguments(const command *chosen, int argc, char **argv, heddle *context,
                     arguments *given)
{
    struct option options[MOST_OPTIONS + 1] = {{0}};
    list_options(chosen->options, options);
    given->job.params = given->params = calloc((size_t)argc, sizeof *given->params);
    given->job.inputs = given->inputs = calloc((size_t)argc, sizeof *given->inputs);
    given->reports = calloc((size_t)argc, sizeof *given->reports);
    if (!given->params || !given->inputs || !given->reports) {
        complain(given, "out of memory");
        return false;
    }
    while (!given->complaint[0]) {
        const char *word = argv[optind];
        const int code = getopt_long(argc, argv, "-:h", options, NULL);
        if (code == -1)
            break;
        if (code == 1)
            take_operand(chosen, optarg, given);
        else if (code == ':')
            complain(given, "%s needs a value", word);
        else if (code == '?')
            complain(given, "unknown option \"%s\"; see heddle %s --help", word, chosen->name);
        else
            take_option(code == 'h' ? HELP : (size_t)(code - FIRST_CODE), optarg, context, given);
    }
    for (; !given->complaint[0] && optind < argc; optind++)
        take_operand(chosen, argv[optind], given);
    if (!given->complaint[0] && !given->help && chosen->needs_operand && !given->operand)
        complain(given, "usage: heddle %s %s [options]", chosen->name, chosen->operand);
    return !given->complaint[0];
}

void clear_arguments(arguments *given)
{
    free(given->params);
    free(given->inputs);
    free(given->reports);
}
