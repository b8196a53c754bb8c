/* Sends and receives. Derivatives leave where a send starts, and arrive where a
 * receive is complete; adjoints go back between the same two points. */
#include "runtime/mpi/model.h"

static void send_derivatives(const void *buffer, int count, MPI_Datatype type, int destination,
                             int tag, MPI_Comm comm) {
    Message *message = __ad_mpi_open_pair(SEND, destination, tag, comm, NULL);
    __ad_mpi_block(message, INPUT, count, type);
    reads(message, buffer);
    finish(message);
}

static Message *open_receive(void *buffer, int count, MPI_Datatype type, int source, int tag,
                             MPI_Comm comm) {
    Message *message = __ad_mpi_open_pair(RECEIVE, source, tag, comm, NULL);
    __ad_mpi_block(message, OUTPUT, count, type);
    writes(message, buffer);
    return message;
}

static void receive_derivatives(Message *receive) {
    while (receive) {
        Message *arrival = __ad_mpi_next_arrival(receive);
        receive = arrival == receive ? NULL : receive;
        finish(arrival);
    }
}

static void finish_receive(Message *receive, const MPI_Status *status) {
    if (__ad_mpi_received(receive, status))
        receive_derivatives(receive);
    else
        finish(receive);
}

#define BLOCKING_SEND(f)                                                                           \
    static int model_of_##f(const void *buffer, int count, MPI_Datatype type, int destination,     \
                            int tag, MPI_Comm comm) {                                              \
        send_derivatives(buffer, count, type, destination, tag, comm);                             \
        return f(buffer, count, type, destination, tag, comm);                                     \
    }                                                                                              \
    MODELLED(f, V V V V V V)

#define IMMEDIATE_SEND(f)                                                                          \
    static int model_of_##f(const void *buffer, int count, MPI_Datatype type, int destination,     \
                            int tag, MPI_Comm comm, MPI_Request *request) {                        \
        send_derivatives(buffer, count, type, destination, tag, comm);                             \
        return f(buffer, count, type, destination, tag, comm, request);                            \
    }                                                                                              \
    MODELLED(f, V V V V V V W)

BLOCKING_SEND(MPI_Send);
BLOCKING_SEND(MPI_Ssend);
BLOCKING_SEND(MPI_Bsend);
BLOCKING_SEND(MPI_Rsend);
IMMEDIATE_SEND(MPI_Isend);
IMMEDIATE_SEND(MPI_Issend);
IMMEDIATE_SEND(MPI_Ibsend);
IMMEDIATE_SEND(MPI_Irsend);

static int model_of_MPI_Recv(void *buffer, int count, MPI_Datatype type, int source, int tag,
                             MPI_Comm comm, MPI_Status *status) {
    MPI_Status own, *seen = status == MPI_STATUS_IGNORE ? &own : status;
    Message *receive = open_receive(buffer, count, type, source, tag, comm);
    int error = MPI_Recv(buffer, count, type, source, tag, comm, seen);
    finish_receive(receive, seen);
    return error;
}
MODELLED(MPI_Recv, V V V V V V W);

static int model_of_MPI_Sendrecv(const void *input, int input_count, MPI_Datatype input_type,
                                 int destination, int input_tag, void *output, int count,
                                 MPI_Datatype type, int source, int tag, MPI_Comm comm,
                                 MPI_Status *status) {
    MPI_Status own, *seen = status == MPI_STATUS_IGNORE ? &own : status;
    send_derivatives(input, input_count, input_type, destination, input_tag, comm);
    Message *receive = open_receive(output, count, type, source, tag, comm);
    int error = MPI_Sendrecv(input, input_count, input_type, destination, input_tag, output, count,
                             type, source, tag, comm, seen);
    finish_receive(receive, seen);
    return error;
}
MODELLED(MPI_Sendrecv, V V V V V V V V V V V W);

static int model_of_MPI_Sendrecv_replace(void *buffer, int count, MPI_Datatype type,
                                         int destination, int input_tag, int source, int tag,
                                         MPI_Comm comm, MPI_Status *status) {
    MPI_Status own, *seen = status == MPI_STATUS_IGNORE ? &own : status;
    send_derivatives(buffer, count, type, destination, input_tag, comm);
    Message *receive = open_receive(buffer, count, type, source, tag, comm);
    int error =
        MPI_Sendrecv_replace(buffer, count, type, destination, input_tag, source, tag, comm, seen);
    finish_receive(receive, seen);
    return error;
}
MODELLED(MPI_Sendrecv_replace, V V V V V V V V W);

static int model_of_MPI_Irecv(void *buffer, int count, MPI_Datatype type, int source, int tag,
                              MPI_Comm comm, MPI_Request *request) {
    Message *receive = open_receive(buffer, count, type, source, tag, comm);
    int error = MPI_Irecv(buffer, count, type, source, tag, comm, request);
    post(receive, request);
    return error;
}
MODELLED(MPI_Irecv, V V V V V V W);
