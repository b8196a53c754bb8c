/* Makes two calls of an ordinary MPI reach the emulated device's memory, as a CUDA-aware one would. */
#include "emulator.h"

#include <mpi.h>

int MPI_Sendrecv(const void *from, int sent, MPI_Datatype sent_type, int receiver, int sent_tag,
                 void *to, int count, MPI_Datatype type, int sender, int tag, MPI_Comm comm,
                 MPI_Status *status) {
    emulator_open_memory(true);
    int error = PMPI_Sendrecv(from, sent, sent_type, receiver, sent_tag, to, count, type, sender,
                              tag, comm, status);
    emulator_open_memory(false);
    return error;
}

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
    emulator_open_memory(true);
    int error = PMPI_Allreduce(from, to, count, type, op, comm);
    emulator_open_memory(false);
    return error;
}
