/* OpenBLAS's process-wide state. */
#ifndef HD_OPS_BLAS_LIBRARY_H
#define HD_OPS_BLAS_LIBRARY_H

#include "base/text.h"

/* "OpenBLAS 0.3.21" */
hd_text hd_blas_version(void);

/* The name of the kernels that OpenBLAS chose for this CPU. */
const char *hd_blas_kernels(void);

/* The name of kernels that use more of this CPU than `kernels` do, or NULL. */
const char *hd_better_blas_kernels(const char *kernels);

/* Holds OpenBLAS at one thread, until the last holder gives the program its own number back. */
void hd_blas_hold(void);
void hd_blas_release(void);

/* Around a call that keeps `cores` cores to itself: lets OpenBLAS use those of them that the thread
 * is bound to, unless or until another run holds it too. */
void hd_blas_widen(unsigned cores);
void hd_blas_narrow(unsigned cores);

/* OpenBLAS has buffers for this many callers at once. Where there are more threads, each call goes
 * between these two. */
enum { HD_BLAS_CALLERS = 128 };
void hd_blas_enter(void);
void hd_blas_leave(void);

#endif
