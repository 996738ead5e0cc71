#include "topo/allowance.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "topo/system_file.h"

enum { NUMBER_SIZE = 64, MEBIBYTE = 1 << 20 };

/* 0 stands for no limit, which cgroups write as "max" or -1. */
static uint64_t positive_number(const char *text)
{
    const long long number = text ? strtoll(text, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

static uint64_t number_in(const char *group, const char *name)
{
    char line[NUMBER_SIZE];
    return positive_number(hd_system_line(group, name, line, sizeof line));
}

static void lower(uint64_t *limit, uint64_t to)
{
    if (to > 0 && to < *limit)
        *limit = to;
}

static void lower_to_quota(hd_limits *limits, uint64_t quota, uint64_t period)
{
    if (period > 0)
        lower(&limits->cores, (quota + period - 1) / period);
}

static void read_unified(hd_limits *limits, const char *group)
{
    lower(&limits->memory, number_in(group, "memory.max"));
    lower(&limits->memory, number_in(group, "memory.high"));
    char line[NUMBER_SIZE];
    hd_system_line(group, "cpu.max", line, sizeof line);
    lower_to_quota(limits, positive_number(line), positive_number(strchr(line, ' ')));
}

static void read_v1_memory(hd_limits *limits, const char *group)
{
    lower(&limits->memory, number_in(group, "memory.limit_in_bytes"));
}

static void read_v1_cpu(hd_limits *limits, const char *group)
{
    lower_to_quota(limits, number_in(group, "cpu.cfs_quota_us"),
                   number_in(group, "cpu.cfs_period_us"));
}

static bool in_comma_list(const char *list, const char *word)
{
    for (;; list++) {
        const size_t length = strcspn(list, ",");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        list += length;
        if (!*list)
            return false;
    }
}

/* Our group in the hierarchy of `controller`, from lines of "number:controllers:group". */
static bool find_group(const char *root, const char *controller, char group[PATH_MAX])
{
    FILE *file = hd_system_open(root, "proc/self/cgroup");
    if (!file)
        return false;
    bool found = false;
    for (char line[PATH_MAX]; !found && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        found = rest && in_comma_list(controllers, controller);
        if (found)
            snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n"));
    }
    fclose(file);
    return found;
}

typedef struct mount {
    const char *top; /* the group that shows at `point`: in a container, seldom "/" */
    const char *point, *type, *options;
} mount;

/* "id parent device top point flags [tags...] - type source options" */
static bool parse_mount(char *line, mount *parsed)
{
    char *tail = strstr(line, " - ");
    if (!tail)
        return false;
    tail += strlen(" - ");
    parsed->type = strsep(&tail, " ");
    strsep(&tail, " ");
    parsed->options = strsep(&tail, "\n");
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    parsed->top = strsep(&line, " ");
    parsed->point = strsep(&line, " ");
    return parsed->options && parsed->point;
}

/* A limit binds all groups below its own, so this reads each ancestor that the mount shows. */
static void read_hierarchy(hd_limits *limits, const char *root, const mount *mounted,
                           const char *controller, void (*read)(hd_limits *, const char *))
{
    char group[PATH_MAX], path[PATH_MAX];
    const size_t hidden = strcmp(mounted->top, "/") == 0 ? 0 : strlen(mounted->top);
    if (!find_group(root, controller, group) || strncmp(group, mounted->top, hidden) != 0 ||
        snprintf(path, sizeof path, "%s%s%s/", root, mounted->point, group + hidden) >= PATH_MAX)
        return;
    char *below_point = path + strlen(root) + strlen(mounted->point);
    for (char *slash; (slash = strrchr(below_point, '/'));) {
        *slash = '\0';
        read(limits, path);
    }
}

static void read_cgroups(hd_limits *limits, const char *root)
{
    FILE *file = hd_system_open(root, "proc/self/mountinfo");
    if (!file)
        return;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        mount mounted;
        if (!parse_mount(line, &mounted))
            continue;
        const bool v1 = strcmp(mounted.type, "cgroup") == 0;
        if (v1 && in_comma_list(mounted.options, "memory"))
            read_hierarchy(limits, root, &mounted, "memory", read_v1_memory);
        if (v1 && in_comma_list(mounted.options, "cpu"))
            read_hierarchy(limits, root, &mounted, "cpu", read_v1_cpu);
        if (strcmp(mounted.type, "cgroup2") == 0)
            read_hierarchy(limits, root, &mounted, "", read_unified);
    }
    free(line);
    fclose(file);
}

/* Some clusters set no cgroup, and instead poll a job's memory and kill it. */
static void read_slurm(hd_limits *limits)
{
    lower(&limits->memory, positive_number(getenv("SLURM_MEM_PER_NODE")) * MEBIBYTE);
    lower(&limits->memory, positive_number(getenv("SLURM_MEM_PER_CPU")) * MEBIBYTE *
                               positive_number(getenv("SLURM_CPUS_ON_NODE")));
}

void hd_limits_lower(hd_limits *limits, const char *root)
{
    read_cgroups(limits, root);
    read_slurm(limits);
}
