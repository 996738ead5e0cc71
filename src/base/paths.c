#include "base/paths.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool hd_make_folders_above(char *path)
{
    bool ok = true;
    for (char *slash = strchr(path + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = access(path, F_OK) == 0 || mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST;
        *slash = '/';
    }
    return ok;
}

bool hd_find_own_file(const char *built_in, const char *name, char path[PATH_MAX])
{
    char program[PATH_MAX] = "";
    struct stat own, found;
    /* Where a program lies in a shared folder, another user's file is no part of its build. */
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0 &&
        stat("/proc/self/exe", &own) == 0 &&
        snprintf(path, PATH_MAX, "%s/%s/%s", dirname(program), built_in, name) < PATH_MAX &&
        lstat(path, &found) == 0 && found.st_uid == own.st_uid)
        return true;
    return snprintf(path, PATH_MAX, "%s/%s", HD_MODULE_DIR, name) < PATH_MAX &&
           access(path, F_OK) == 0;
}
