/* Persistent requests. Starting one is a send or a receive, but names only the request.
 *
 * So each has a record, as runtime/handles.h describes, which keeps its buffer. Hooks make those of the
 * requests from before the entry call, in whatever file or library that happens. */
#include "runtime/mpi/state.h"

#include "runtime/handles.h"
#include "runtime/mpi/model.h"

/* The facts of a record. */
typedef struct {
    Pattern pattern;
    int count, peer, tag;
    MPI_Datatype type; /* a copy, since the program may free its own */
    MPI_Comm comm;
} Persistent;

char __ad_mpi_requests; /* stands for the family */
_Thread_local bool __ad_mpi_is_in_model;

#define FAMILY __ad_mpi_requests
#define NAMED(before, name) before##mpi_##name
#include "runtime/loans.inc"

static Record *record_of(MPI_Request request) {
    return __ad_record_of(&FAMILY, (void *)(uintptr_t)request); // NOLINT(performance-no-int-to-ptr)
}

static void drop_facts(Record *record) {
    Persistent *facts = record->facts;
    if (facts)
        PMPI_Type_free(&facts->type);
    free(facts);
}

static Record *note_request(MPI_Request request, Persistent given) {
    Record *record = record_of(request);
    Persistent *facts = resized(NULL, sizeof *facts);
    *facts = given;
    PMPI_Type_contiguous(1, given.type, &facts->type);
    MPI_Aint lower = 0, extent = 0, true_extent = 0;
    PMPI_Type_get_extent(given.type, &lower, &extent);
    PMPI_Type_get_true_extent(given.type, &lower, &true_extent);
    bool is_empty = given.count <= 0 || given.peer == MPI_PROC_NULL;
    drop_facts(record);
    record->facts = facts;
    record->arrays[0] =
        (KeptArray){.bytes = is_empty ? 0 : (given.count - 1) * extent + lower + true_extent};
    return record;
}

/* Making one. In a derivative, it is the model that stores the buffer in the record. */

#define EACH_MAKER(X)                                                                              \
    X(Send_init, SEND, const)                                                                      \
    X(Ssend_init, SEND, const)                                                                     \
    X(Bsend_init, SEND, const) X(Rsend_init, SEND, const) X(Recv_init, RECEIVE, )

#define MESSAGE void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define MESSAGE_NAMES buffer, count, type, peer, tag, comm

static Record *__ad_once_find_record(const MPI_Request *request) { return record_of(*request); }
INERT(__ad_once_find_record, R);

static void need_request_hooks(void);

#define DEFINE_MAKER(name, pattern, qualifier)                                                     \
    int __ad_hook_MPI_##name(qualifier MESSAGE, MPI_Request *request) {                            \
        __typeof__(&PMPI_##name) next = __ad_mpi_next_definition("MPI_" #name, PMPI_##name);       \
        int error = next(MESSAGE_NAMES, request);                                                  \
        if (error == MPI_SUCCESS && !__ad_mpi_is_in_model)                                         \
            note_request(*request, (Persistent){pattern, count, peer, tag, type, comm})->kept[0] = \
                (void *)buffer;                                                                    \
        return error;                                                                              \
    }                                                                                              \
    static int __ad_once_##name(qualifier MESSAGE, MPI_Request *request) {                         \
        need_request_hooks();                                                                      \
        __ad_mpi_is_in_model = true;                                                               \
        int error = MPI_##name(MESSAGE_NAMES, request);                                            \
        __ad_mpi_is_in_model = false;                                                              \
        if (error == MPI_SUCCESS)                                                                  \
            note_request(*request, (Persistent){pattern, count, peer, tag, type, comm});           \
        return error;                                                                              \
    }                                                                                              \
    AD_WITHOUT_DERIVATIVE(__ad_once_##name, V V V V V V W, bytes_of_request);                      \
    static int model_of_MPI_##name(qualifier MESSAGE, MPI_Request *request) {                      \
        int error = __ad_once_##name(MESSAGE_NAMES, request);                                      \
        if (error == MPI_SUCCESS)                                                                  \
            *__ad_kept_by(__ad_once_find_record(request)) = (void *)buffer;                        \
        return error;                                                                              \
    }                                                                                              \
    AD_MODEL(MPI_##name, model_of_MPI_##name);

/* NOLINTNEXTLINE(misc-unused-parameters): it takes all the arguments of its call. */
static size_t bytes_of_request(int index, MESSAGE, MPI_Request *request) {
    return sizeof(MPI_Request);
}

EACH_MAKER(DEFINE_MAKER)

/* Freeing one. */

int __ad_hook_MPI_Request_free(MPI_Request *request) {
    __typeof__(&PMPI_Request_free) next =
        __ad_mpi_next_definition("MPI_Request_free", PMPI_Request_free);
    if (request) {
        Record *record = record_of(*request);
        drop_facts(record);
        __ad_record_forget(record);
    }
    return next(request);
}

static int model_of_MPI_Request_free(MPI_Request *request) {
    __ad_mpi_check_not_awaited(request, NULL);
    return MPI_Request_free(request);
}
MODELLED(MPI_Request_free, W);

static void need_request_hooks(void) {
#define LIST_MAKER(name, ...) __ad_hook_MPI_##name,
    static void *const hooks[] = {EACH_MAKER(LIST_MAKER) __ad_hook_MPI_Request_free};
    void *const *volatile reference = hooks;
    (void)reference;
}

/* Starting one. A rerun opens the message again, but finds the record in other hands. */

Message *__ad_mpi_open_persistent(const Record *record, ad_site site) {
    need_request_hooks();
    if (__ad_mpi_is_rerun())
        return __ad_mpi_open_pair(SEND, 0, 0, MPI_COMM_NULL, site);
    const Persistent *facts = record->facts;
    if (!facts)
        __ad_fail_at(site, "libad has not seen this request being made",
                     "make it with MPI_Send_init, MPI_Recv_init or their kin, and define no "
                     "wrapper of those; or start it in a function with AD_INACTIVE");
    Message *message =
        __ad_mpi_open_pair(facts->pattern, facts->peer, facts->tag, facts->comm, site);
    __ad_mpi_block(message, facts->pattern == SEND ? INPUT : OUTPUT, facts->count, facts->type);
    if (__ad_mpi_arithmetic(message))
        __ad_loans_check(record, site);
    return message;
}
INERT(__ad_mpi_open_persistent, V "site");

bool __ad_mpi_is_send(const Message *message) { return message->pattern == SEND; }
INERT(__ad_mpi_is_send, V);

static int model_of_MPI_Start(MPI_Request *request) {
    NAMED(__ad_, borrows)(1);
    Record *record = __ad_once_find_record(request);
    void *buffer = *__ad_kept_by(record);
    Message *message = __ad_mpi_open_persistent(record, NULL);
    if (__ad_mpi_is_send(message)) {
        reads(message, buffer);
        finish(message);
        return MPI_Start(request);
    }
    writes(message, buffer);
    int error = MPI_Start(request);
    post(message, request);
    return error;
}
MODELLED(MPI_Start, W);

/* The standard lets a library start them in any order, and this is the one that libraries have. */
static int model_of_MPI_Startall(int count, MPI_Request *requests) {
    int error = MPI_SUCCESS;
    for (int i = 0; i < count && error == MPI_SUCCESS; i++)
        error = MPI_Start(&requests[i]);
    return error;
}
AD_MODEL(MPI_Startall, model_of_MPI_Startall);
