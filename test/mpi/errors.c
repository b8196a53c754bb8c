// A call without a rule is refused if a derivative may leave or arrive through it.
// REQUIRES: openmpi
// RUN: not %clang_ad -O0 %openmpi_cflags %s -c -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang_ad -O2 %openmpi_cflags %s -c -o %t.o 2>&1 | FileCheck %s
#include <ad.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static double leaves(double x, MPI_Win window) {
    // CHECK: errors.c:[[@LINE+2]]:5: error: 'MPI_Put' has no derivative rule
    // CHECK: way out: use the sends, receives, waits and collectives
    MPI_Put(&x, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);
    return 0;
}

static double arrives(double x, MPI_Win window) {
    double sum = 0;
    // CHECK: errors.c:[[@LINE+1]]:5: error: 'MPI_Get' has no derivative rule
    MPI_Get(&sum, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);
    return sum * x;
}

static double completes_unseen(double x) {
    double y = 0;
    MPI_Request request;
    MPI_Irecv(&y, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
    // CHECK: errors.c:[[@LINE+1]]:5: error: 'MPI_Cancel' has no derivative rule
    MPI_Cancel(&request);
    return x * y;
}

// CHECK-NOT: error:
static double integers_only(double x) {
    int one = 1, before = 0;
    MPI_Reduce_local(&one, &before, 1, MPI_INT, MPI_SUM);
    return x * before * MPI_Wtick();
}

double all(MPI_Win window) {
    return __ad_autodiff(leaves, 1.0, ad_const, window) +
           __ad_autodiff(arrives, 1.0, ad_const, window) +
           __ad_fwddiff(completes_unseen, 1.0, 1.0) + __ad_autodiff(integers_only, 1.0);
}
