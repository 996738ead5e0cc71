/* Copies in one direction between ordinary host memory and a device, on a stream of their own.
 * They pass through a ring of pinned buffers, so the host fills or empties one buffer while the
 * link moves another. One thread at a time may use it. */
#ifndef HD_GPU_STAGING_H
#define HD_GPU_STAGING_H

#include "gpu/status.h"

enum { HD_STAGING_BUFFERS = 8, HD_STAGING_BUFFER_BYTES = 1 << 20 };

typedef struct hd_staging {
    cudaStream_t stream;
    char *pinned;
    cudaEvent_t moved[HD_STAGING_BUFFERS]; /* each buffer's last copy has ended */
    size_t uploaded;                       /* how many buffers so far */
} hd_staging;

/* On the current device, from all zeros. After a failure it still needs closing. */
bool hd_staging_open(hd_staging *staging, hd_error *error);
void hd_staging_close(hd_staging *staging);

/* Returns once `host` has been read. The bytes arrive in the order of the stream. */
bool hd_staging_upload(hd_staging *staging, void *device, const void *host, size_t bytes,
                       hd_error *error);

/* Returns once `host` is written. */
bool hd_staging_download(hd_staging *staging, void *host, const void *device, size_t bytes,
                         hd_error *error);

#endif
