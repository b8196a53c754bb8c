/* The calls that complete requests. Derivatives arrive before the program learns of that. */
#include "runtime/mpi/model.h"

static void finish_request(const MPI_Request *request) {
    for (Message *message = NULL; (message = __ad_mpi_awaited(request));)
        finish(__ad_mpi_next_arrival(message));
}

static int model_of_MPI_Wait(MPI_Request *request, MPI_Status *status) {
    finish_request(request);
    return MPI_Wait(request, status);
}
MODELLED(MPI_Wait, W W);

static int model_of_MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses) {
    for (int i = 0; i < count; i++)
        finish_request(&requests[i]);
    return MPI_Waitall(count, requests, statuses);
}
MODELLED(MPI_Waitall, V W W);

/* A real call could complete a receive unseen, so these look first, and then wait. */

static int model_of_MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    *flag = __ad_mpi_are_complete(1, request);
    return *flag ? MPI_Wait(request, status) : MPI_SUCCESS;
}
AD_MODEL(MPI_Test, model_of_MPI_Test);

static int model_of_MPI_Testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses) {
    *flag = __ad_mpi_are_complete(count, requests);
    return *flag ? MPI_Waitall(count, requests, statuses) : MPI_SUCCESS;
}
AD_MODEL(MPI_Testall, model_of_MPI_Testall);

static int model_of_MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status) {
    int error = MPI_Request_get_status(request, flag, status);
    if (*flag)
        finish_request(&request);
    return error;
}
MODELLED(MPI_Request_get_status, V W W);

/* Here it is the real call that chooses. */

static int finish_completed(int error, const MPI_Request *requests) {
    for (Message *message = NULL; (message = __ad_mpi_completed(requests));)
        finish(__ad_mpi_next_arrival(message));
    return error;
}

static int model_of_MPI_Testany(int count, MPI_Request *requests, int *index, int *flag,
                                MPI_Status *status) {
    return finish_completed(__ad_mpi_complete_any(count, requests, index, flag, status), requests);
}
AD_MODEL(MPI_Testany, model_of_MPI_Testany);

static int model_of_MPI_Waitany(int count, MPI_Request *requests, int *index, MPI_Status *status) {
    return model_of_MPI_Testany(count, requests, index, NULL, status);
}
AD_MODEL(MPI_Waitany, model_of_MPI_Waitany);

#define SOME(f, waits)                                                                             \
    static int model_of_##f(int count, MPI_Request *requests, int *done, int *indices,             \
                            MPI_Status *statuses) {                                                \
        int error = __ad_mpi_complete_some(count, requests, done, indices, statuses, waits);       \
        return finish_completed(error, requests);                                                  \
    }                                                                                              \
    AD_MODEL(f, model_of_##f)

SOME(MPI_Waitsome, true);
SOME(MPI_Testsome, false);
