#include "base/thread.h"

#include <signal.h>

#include "base/numbers.h"

enum { LEAST_STACK_BYTES = 2 << 20 };

static sigset_t outside_signals(void)
{
    static const int own[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};
    sigset_t outside;
    sigfillset(&outside);
    for (size_t i = 0; i < HD_COUNT(own); i++)
        sigdelset(&outside, own[i]);
    return outside;
}

int hd_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    size_t stack_bytes = 0;
    int code = pthread_attr_init(&attributes);
    if (code != 0)
        return code;
    pthread_attr_getstacksize(&attributes, &stack_bytes);
    pthread_attr_setstacksize(&attributes, HD_MAX(stack_bytes, LEAST_STACK_BYTES));
    const sigset_t outside = outside_signals();
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &outside, &before);
    code = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return code;
}
