// What depends on handles, or on another rank, ends the program with a message at the call.
// REQUIRES: openmpi
// RUN: %clang_ad -O1 %s %openmpi_flags -lm -o %t
// RUN: %openmpi_run -n 2 %t 2>&1 | FileCheck %s
#include <ad.h>
#include <mpi.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf resume;
static int rank;

static void report(const char *message) {
    if (rank == 0)
        puts(message);
    longjmp(resume, 1);
}

#define TRY(call)                                                                                  \
    if (!setjmp(resume))                                                                           \
    call

static double into_constant(double x, double *constant) {
    // CHECK: errors_at_run_time.c:[[@LINE+4]]:5: error: active numbers are received in constant
    // CHECK-NEXT: called from {{.*}}errors_at_run_time.c:
    // CHECK-NEXT: way out: give that memory a shadow
    // CHECK: errors_at_run_time.c:[[@LINE+1]]:5: error: a rank receives these active numbers in
    MPI_Allreduce(&x, constant, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return *constant * x;
}

static double product(double x) {
    double y = 0;
    // CHECK: errors_at_run_time.c:[[@LINE+1]]:5: error: active numbers go into a reduction that
    MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_PROD, MPI_COMM_WORLD);
    return y;
}

static double as_bytes(double x) {
    // CHECK: errors_at_run_time.c:[[@LINE+1]]:5: error: active memory is sent with a datatype of bytes
    MPI_Send(&x, sizeof x, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
    return x;
}

static void backwards(double *x, MPI_Datatype type) {
    // CHECK: errors_at_run_time.c:[[@LINE+1]]:5: error: derivatives cannot follow
    MPI_Send(x + 1, 1, type, 1 - rank, 0, MPI_COMM_WORLD);
}

static void at_bottom(double *x, MPI_Datatype type) {
    // CHECK: errors_at_run_time.c:[[@LINE+1]]:5: error: derivatives cannot follow the absolute
    MPI_Sendrecv(MPI_BOTTOM, 1, type, 0, 0, x, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
}

// The type reaches over four numbers.
static double strided(double x, int count, MPI_Datatype type) {
    double *numbers = calloc(count, sizeof *numbers), local[4] = {x};
    *numbers = x;
    // CHECK: errors_at_run_time.c:[[@LINE+3]]:5: error: a displacement leads out of the object
    // CHECK: errors_at_run_time.c:[[@LINE+1]]:5: error: a displacement leads out of the object
    MPI_Bcast(numbers, 1, type, 0, MPI_COMM_WORLD);
    MPI_Bcast(local + 1, 1, type, 0, MPI_COMM_WORLD);
    return numbers[0] * local[1];
}

static double sent_and_summed(double x, int sums) {
    double y = x;
    // CHECK: errors_at_run_time.c:[[@LINE+3]]:9: error: another rank has sent the derivative
    // CHECK: errors_at_run_time.c:[[@LINE+4]]:9: error: another rank has sent the derivative
    if (sums)
        MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    else if (rank == 0)
        MPI_Send(&x, 1, MPI_DOUBLE, 1, 3, MPI_COMM_WORLD);
    else
        MPI_Recv(&y, 1, MPI_DOUBLE, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return x * y;
}

// Both ranks may take the older tape first, but not one alone.
// CHECK: oldest first: 3 6
static void reverse_two(int sums, int first) {
    ad_tape *tapes[2];
    static double slopes[2];
    for (int k = 0; k < 2; k++)
        tapes[k] = __ad_augment(sent_and_summed, k + 1.0, sums);
    for (volatile int i = 0; i < 2; i++)
        TRY(slopes[i ^ first] = __ad_reverse(sent_and_summed, tapes[i ^ first], 0.0, sums));
    if (rank == 0 && !sums && !first)
        printf("oldest first: %g %g\n", slopes[0], slopes[1]);
}

static double swap(double x, MPI_Comm comm) {
    // CHECK: errors_at_run_time.c:[[@LINE+2]]:5: error: this communicator was made where libad
    // CHECK: way out: call MPI_Barrier
    MPI_Sendrecv_replace(&x, 1, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
    return x * x;
}

// CHECK: after a barrier: 6
static double swap_after_barrier(double x, MPI_Comm comm) {
    MPI_Barrier(comm);
    return swap(x, comm);
}

static void unfinished(double *x, MPI_Request *request) {
    // CHECK: errors_at_run_time.c:[[@LINE+1]]:5: error: the differentiated function returns before
    MPI_Irecv(x, 1, MPI_DOUBLE, 1 - rank, 7, MPI_COMM_WORLD, request);
}

static double unmatched(double x) {
    // CHECK: error: a derivative was sent to this rank and never received
    MPI_Send(&x, 1, MPI_DOUBLE, 1 - rank, 8, MPI_COMM_WORLD);
    return x;
}

static void report_and_end(const char *message) {
    if (rank == 0)
        puts(message);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Abort(MPI_COMM_WORLD, 0);
}

int main(int argc, char **argv) {
    static double x[2], dx[2];
    static MPI_Request request;
    static MPI_Datatype type;
    static MPI_Comm hidden;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_vector(2, 1, -1, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    PMPI_Comm_dup(MPI_COMM_WORLD, &hidden);
    ad_set_error_handler(report);

    TRY(__ad_fwddiff(into_constant, 1.0, 1.0, ad_const, x));
    TRY(__ad_autodiff(into_constant, 1.0, ad_const, x));
    TRY(__ad_autodiff(product, 1.0));
    TRY(__ad_autodiff(as_bytes, 1.0));
    TRY(__ad_autodiff(backwards, x, dx, ad_const, type));
    MPI_Type_create_hindexed(1, (int[]){1}, (MPI_Aint[]){(MPI_Aint)x}, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    TRY(__ad_fwddiff(at_bottom, x, dx, ad_const, type));
    MPI_Type_vector(2, 1, 3, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    TRY(__ad_autodiff(strided, 1.0, 4, ad_const, type));
    TRY(__ad_fwddiff(strided, 1.0, 1.0, 3, ad_const, type));
    reverse_two(1, rank);
    reverse_two(0, !rank);
    reverse_two(0, 0);
    TRY(__ad_autodiff(swap, 3.0, ad_const, hidden));
    double slope = __ad_autodiff(swap_after_barrier, 3.0, ad_const, hidden);
    if (rank == 0)
        printf("after a barrier: %g\n", slope);
    TRY(__ad_fwddiff(unfinished, x, dx, ad_const, &request));

    ad_set_error_handler(report_and_end);
    __ad_fwddiff(unmatched, 1.0, 1.0);
    MPI_Recv(x + 1, 1, MPI_DOUBLE, 1 - rank, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
}
