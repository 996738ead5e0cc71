#include "topo/launcher.h"

#include <ctype.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "topo/system_file.h"

/* As they stand in options and in variables, after canonical(). --map-by alone does not count:
 * it says where ranks go, and leaves the width of their binding at the default. */
static const char *const binding_words[] = {
    "bind_to",   "bindto",   "binding_policy", "cpu_set", "cpu_list", "slot_list",
    "cpus_per_", "rankfile", ":pe=",           "pe_list", NULL};
static const char *const binding_variables[] = {"OMPI_MCA_hwloc_", "OMPI_MCA_rmaps_",
                                                "OMPI_MCA_orte_rankfile", "PRTE_MCA_", NULL};
static const char *const binding_programs[] = {"taskset", "numactl", "hwloc_bind", "likwid_pin",
                                               NULL};
static const char *const mpirun_names[] = {"mpirun", "mpiexec", "orterun", "prterun", NULL};
static const char *const daemon_names[] = {"orted", "prte", NULL};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static int canonical(char letter)
{
    return letter == '-' ? '_' : tolower((unsigned char)letter);
}

static bool mentions_any(const char *text, const char *const *words)
{
    for (; text && *text; text++)
        for (const char *const *word = words; *word; word++) {
            size_t same = 0;
            while ((*word)[same] && canonical(text[same]) == (*word)[same])
                same++;
            if (!(*word)[same])
                return true;
        }
    return false;
}

static bool environment_asks_for_binding(void)
{
    for (char **variable = environ; *variable; variable++)
        if (starts_with_any(*variable, binding_variables) && mentions_any(*variable, binding_words))
            return true;
    return mentions_any(getenv("OMPI_COMMAND"), binding_programs) ||
           mentions_any(getenv("OMPI_ARGV"), binding_programs);
}

typedef struct process {
    char folder[32], name[32];
    pid_t parent;
} process;

static bool read_process(pid_t id, process *found)
{
    /* "id (name) state parent ...", where the name may hold anything. */
    char line[256];
    snprintf(found->folder, sizeof found->folder, "/proc/%d", id);
    hd_system_line(found->folder, "stat", line, sizeof line);
    const char *open = strchr(line, '('), *close = strrchr(line, ')');
    if (!open || !close || strlen(close) <= strlen(") S "))
        return false;
    snprintf(found->name, sizeof found->name, "%.*s", (int)(close - open - 1), open + 1);
    found->parent = (pid_t)strtol(close + strlen(") S "), NULL, 10);
    return true;
}

/* Open MPI 5 tells its ranks nothing of its options. */
static bool options_ask_for_binding(const process *mpirun)
{
    FILE *file = hd_system_open(mpirun->folder, "cmdline");
    if (!file)
        return true;
    const char *program = getenv("OMPI_COMMAND");
    char *argument = NULL;
    bool asked = false;
    for (size_t size = 0; !asked && getdelim(&argument, &size, '\0', file) > 0;) {
        if (program && strcmp(basename(argument), basename(program)) == 0)
            break;
        asked = mentions_any(argument, binding_words);
    }
    free(argument);
    fclose(file);
    return asked;
}

hd_binding_origin hd_binding_find_origin(const hd_cpus bound, hd_cpus launcher)
{
    const bool version_4 = getenv("OMPI_MCA_orte_bound_at_launch") != NULL;
    if ((!version_4 && !getenv("PRTE_LAUNCHED")) || environment_asks_for_binding())
        return HD_BINDING_CHOSEN;

    process ancestor;
    for (pid_t id = getppid(); id > 0 && read_process(id, &ancestor); id = ancestor.parent) {
        if (strcmp(ancestor.name, "slurmstepd") == 0 ||
            sched_getaffinity(id, sizeof(hd_cpus), (cpu_set_t *)launcher) != 0)
            break;
        if (starts_with_any(ancestor.name, mpirun_names))
            return !version_4 && options_ask_for_binding(&ancestor) ? HD_BINDING_CHOSEN
                                                                    : HD_BINDING_DEFAULT;
        if (starts_with_any(ancestor.name, daemon_names))
            return version_4 ? HD_BINDING_DEFAULT : HD_BINDING_UNKNOWN;
        /* A script stands between the launcher and us, and has bound us anew. */
        if (memcmp(launcher, bound, sizeof(hd_cpus)) != 0)
            break;
    }
    return HD_BINDING_CHOSEN;
}
