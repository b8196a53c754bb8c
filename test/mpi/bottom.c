// Absolute addresses have no shadows. Constants may be sent from them, with a warning.
// REQUIRES: openmpi
// RUN: %clang_ad -O1 %s %openmpi_flags -o %t
// RUN: %openmpi_run -n 1 %t > %t.out 2> %t.err
// RUN: FileCheck %s < %t.err
// RUN: grep -x 'slopes: 5 5' %t.out
#include <ad.h>
#include <mpi.h>
#include <stdio.h>

static double scaled(double x, MPI_Datatype type) {
    double scale = 0;
    // CHECK: bottom.c:[[@LINE+2]]:5: warning: the numbers at MPI_BOTTOM are taken for constants
    // CHECK-NOT: warning
    MPI_Sendrecv(MPI_BOTTOM, 1, type, 0, 0, &scale, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    return scale * x;
}

int main(int argc, char **argv) {
    static const double five = 5;
    MPI_Aint address = 0;
    MPI_Datatype type;
    MPI_Init(&argc, &argv);
    MPI_Get_address(&five, &address);
    MPI_Type_create_hindexed(1, (int[]){1}, &address, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    printf("slopes: %g %g\n", __ad_autodiff(scaled, 3.0, ad_const, type),
           __ad_fwddiff(scaled, 3.0, 1.0, ad_const, type));
    MPI_Finalize();
}
