/* What the models of MPI calls share. A model describes its call, names its buffers, makes the real
 * call, and exchanges part 0: that does nothing, but its derivatives do. */
#ifndef AD_RUNTIME_MPI_MODEL_H
#define AD_RUNTIME_MPI_MODEL_H

#include "runtime/mpi/message.h"

/* Words for the rules' descriptions. Requests, statuses and other handles count as integers. */
#define V "value "
#define R "reads:int "
#define W "writes:int "

#define INERT(f, words) AD_LIBRARY_RULE(f, words, 0, 0, 0, 0, 0)

/* Within its model, the function is the real one. The model has shown what that does to buffers. */
#define MODELLED(f, words)                                                                         \
    AD_MODEL(f, model_of_##f);                                                                     \
    INERT(f, words)

static inline void reads(Message *message, const void *buffer) {
    __ad_mpi_check_reach(message, INPUT, buffer, SIZE_MAX);
    __ad_mpi_reads(buffer, __ad_mpi_span(message, INPUT), message, INPUT, 0, 0);
}

static inline void writes(Message *message, void *buffer) {
    __ad_mpi_check_reach(message, OUTPUT, buffer, SIZE_MAX);
    __ad_mpi_writes(buffer, __ad_mpi_span(message, OUTPUT), message, OUTPUT, 0, 0);
}

static inline void finish(Message *message) {
    __ad_mpi_exchange(message, 0, AT_END, false);
    __ad_mpi_close(message);
}

/* After the real call has made the request. */
static inline void post(Message *message, const MPI_Request *request) {
    if (!__ad_mpi_posted(message, request))
        finish(message);
}

#endif
