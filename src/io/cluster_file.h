/* A cluster as a user describes it to `heddle plan`. */
#ifndef HD_IO_CLUSTER_FILE_H
#define HD_IO_CLUSTER_FILE_H

#include "plan/model.h"

/* What the file leaves out is as in `here`. `model` has its network's defaults and no groups, and
 * the caller frees those that it gets. */
bool hd_cluster_read(const char *path, const hd_node_group *here, hd_cluster_model *model,
                     hd_error *error);

#endif
