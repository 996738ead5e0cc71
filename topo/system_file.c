#include "topo/system_file.h"

#include <limits.h>

FILE *hd_system_open(const char *folder, const char *name)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < PATH_MAX ? fopen(path, "re") : NULL;
}

const char *hd_system_line(const char *folder, const char *name, char *line, int size)
{
    FILE *file = hd_system_open(folder, name);
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    return line;
}
