/* What a rank and one of its keepers say to each other, over the keeper's standard input.
 *
 * The rank sends an order and gets an answer. One byte more, before the answer, asks the program to
 * stop. The end of the stream means that the rank is done, or dead. */
#ifndef HD_KEEPER_PROTOCOL_H
#define HD_KEEPER_PROTOCOL_H

#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#define HD_KEEPER_NAME "exec-keeper"

typedef struct hd_order {
    cpu_set_t cpus[8];
    size_t text_count, text_bytes; /* these follow: the log's path, the folder, and then argv */
    bool ignores_usr1;
} hd_order;

typedef enum hd_keeper_step { HD_OPENING_LOG, HD_ENTERING_FOLDER, HD_STARTING } hd_keeper_step;

typedef struct hd_answer {
    int cause; /* an errno, or 0 if the program ran */
    hd_keeper_step step;
    int status; /* from waitpid() */
} hd_answer;

static inline bool hd_keeper_send(int socket, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t sent = send(socket, (const char *)data + done, bytes - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

static inline bool hd_keeper_receive(int socket, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t got = recv(socket, (char *)data + done, bytes - done, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

#endif
