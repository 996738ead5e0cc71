/* ScaLAPACK ships no header. Its Fortran routines take the lengths of strings last. */
#ifndef HD_MPI_SCALAPACK_H
#define HD_MPI_SCALAPACK_H

#include <mpi.h>
#include <stddef.h>

int Csys2blacs_handle(MPI_Comm comm);
void Cfree_blacs_system_handle(int handle);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridmap(int *context, int *ranks, int leading, int rows, int columns);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_gridexit(int context);
int numroc_(const int *n, const int *block, const int *place, const int *first, const int *places);

/* The arrays hold doubles, and for pssyevd_ floats. */
void pdsyevd_(const char *job, const char *triangle, const int *n, void *a, const int *a_row,
              const int *a_column, const int *a_descriptor, void *values, void *z, const int *z_row,
              const int *z_column, const int *z_descriptor, void *work, const int *work_length,
              int *integers, const int *integer_count, int *info, size_t job_length,
              size_t triangle_length);
__typeof__(pdsyevd_) pssyevd_;

#endif
