#include <errno.h>
#include <signal.h>
#include <string.h>

#include "cli/cli.h"

static const command *const commands[] = {
    &run_command,  &check_command, &plan_command, &calibrate_command,
    &topo_command, &ops_command,   NULL};

static void print_usage(FILE *file)
{
    (void)fputs("heddle runs a DAG of numerical kernels, alone or under mpirun or srun.\n\n", file);
    for (const command *const *c = commands; *c; c++)
        (void)fprintf(file, "  heddle %-9s %-5s %s\n", (*c)->name,
                      (*c)->operand ? (*c)->operand : "", (*c)->help);
    (void)fputs("\nheddle COMMAND --help lists a command's options.\n", file);
}

/* Every rank finds the same fault, so they first learn which of them is to say it. */
static bool speaks(heddle *context)
{
    (void)heddle_start(context);
    return heddle_rank(context) == 0;
}

static void print_failure(const char *lines)
{
    do {
        const size_t length = strcspn(lines, "\n");
        (void)fprintf(stderr, "heddle: %.*s\n", (int)length, lines);
        lines += length;
    } while (*lines++);
}

static heddle_status run_chosen(const command *chosen, int argc, char **argv, heddle *context)
{
    arguments given = {0};
    heddle_status status = HEDDLE_OK;
    if (!parse_arguments(chosen, argc, argv, context, &given)) {
        status = HEDDLE_INVALID;
        if (speaks(context))
            (void)fprintf(stderr, "heddle: %s\n", given.complaint);
        complain_if_left_waiting(context, given.complaint);
    } else if (given.help) {
        if (speaks(context)) {
            printf("heddle %s %s: %s\n\n", chosen->name, chosen->operand ? chosen->operand : "",
                   chosen->help);
            print_options(stdout, chosen->options);
        }
    } else {
        status = heddle_start(context);
        status = status == HEDDLE_OK ? chosen->run(context, &given) : status;
        if (status != HEDDLE_OK && heddle_rank(context) == 0)
            print_failure(heddle_error(context));
    }
    clear_arguments(&given);
    return status;
}

static heddle_status dispatch(int argc, char **argv, heddle *context)
{
    const char *word = argc > 1 ? argv[1] : "";
    for (const command *const *c = commands; *c; c++)
        if (strcmp((*c)->name, word) == 0)
            return run_chosen(*c, argc - 1, argv + 1, context);
    const bool version = strcmp(word, "--version") == 0;
    const bool help =
        strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
    if (speaks(context)) {
        if (version)
            printf("heddle %s\n", heddle_version());
        else if (help || !*word)
            print_usage(help ? stdout : stderr);
        else
            (void)fprintf(stderr, "heddle: unknown command \"%s\"; see heddle --help\n", word);
    }
    return version || help ? HEDDLE_OK : HEDDLE_INVALID;
}

int main(int argc, char **argv)
{
    restore_cpus();
    heddle *context = heddle_create();
    if (!context) {
        (void)fprintf(stderr, "heddle: %s\n", heddle_error(context));
        return HEDDLE_FAILED;
    }
    await_save_requests(context);
    heddle_status status = dispatch(argc, argv, context);
    /* Before MPI ends: after that, the first rank to exit with a failure kills the others. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == HEDDLE_OK) {
        (void)fprintf(stderr, "heddle: cannot write to standard output: %s\n", strerror(errno));
        status = HEDDLE_FAILED;
    }
    (void)signal(SIGUSR1, SIG_IGN);
    heddle_destroy(context);
    return (int)status;
}
