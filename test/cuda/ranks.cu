// Two ranks send each other their devices' buffers, whose derivatives the host cannot touch.
// REQUIRES: openmpi
// RUN: %clang_cuda %openmpi_cflags %s -c -o %t.o
// RUN: %clang_cuda %openmpi_cflags --cuda-device-only -S -emit-llvm %s -o %t.device.ll
// RUN: %python %root/test/cuda/emulate.py %t.device.ll %t.host.ll
// RUN: %clang -w %cuda_headers %t.o %t.host.ll -xc %S/Inputs/aware_mpi.inc -xnone %cuda_emulator %openmpi_flags -o %t
// RUN: %openmpi_run -n 2 %t
#define OMPI_SKIP_MPICXX
#include "device.h"

#include <mpi.h>

enum { SIDE = 16, CELLS = SIDE * SIDE, STEPS = 16 };

static int rank;
static MPI_Datatype column;

static __host__ __device__ void mix_row(int row, double *u) {
    for (int i = row * SIDE + 1; i < (row + 1) * SIDE; i++)
        u[i] = 0.7 * u[i] + 0.3 * sin(u[i - 1] * u[i]);
}

static __global__ void mix(double *u) { mix_row((int)threadIdx.x, u); }

template <bool IsOnDevice> static void simulate(double *u) {
    for (int t = 0; t < opaque_int(STEPS); t++) {
        MPI_Sendrecv(u + SIDE - 1, 1, column, 1 - rank, 0, u, 1, column, 1 - rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (IsOnDevice) {
            mix<<<1, SIDE>>>(u);
            MUST(cudaDeviceSynchronize());
        } else {
            for (int row = 0; row < SIDE; row++)
                mix_row(row, u);
        }
    }
    if (rank)
        MPI_Allreduce(u + 3, u, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    else
        MPI_Allreduce(u + 6, u + 1, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_vector(SIDE, 1, SIDE, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    CHECK_LAUNCHES(double, simulate<true>, simulate<false>, CELLS);
    check_mode<double>(
        "budget", "adjoint", CELLS,
        [](double *x, double *dx) { __ad_autodiff(simulate<true>, ad_budget, 24000, x, dx); },
        [](double *x, double *dx) { __ad_autodiff(simulate<false>, x, dx); });
    MPI_Finalize();
    return check_status();
}
