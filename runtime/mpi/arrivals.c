/* Receives that have been posted, and whose derivatives are still to be exchanged.
 *
 * Between two ranks, derivatives with one tag must be exchanged in the order of their messages,
 * which is that of posting, not of waiting. So a receive first waits for every earlier one that
 * could have taken its message. That cannot block: each such receive has been matched already. */
#include "runtime/mpi/state.h"

/* The oldest first. A request is known by its value, wherever the program keeps it. */
struct {
    Lock lock;
    Message *first, *last;
    uint64_t posted;
} __ad_mpi_pending;

/* For a rerun, integers too must be logged when they have arrived. */
static bool enlist(Message *receive) {
    if (!(__ad_running_step() ? receive->sides[OUTPUT].span : receive->sides[OUTPUT].bytes))
        return false;
    lock(&__ad_mpi_pending.lock);
    receive->serial = __ad_mpi_pending.posted++;
    *(__ad_mpi_pending.last ? &__ad_mpi_pending.last->next : &__ad_mpi_pending.first) = receive;
    __ad_mpi_pending.last = receive;
    unlock(&__ad_mpi_pending.lock);
    return true;
}

static void delist(const Message *receive) {
    lock(&__ad_mpi_pending.lock);
    Message **link = &__ad_mpi_pending.first, *previous = NULL;
    for (; *link != receive; link = &previous->next)
        previous = *link;
    *link = receive->next;
    if (!*link)
        __ad_mpi_pending.last = previous;
    unlock(&__ad_mpi_pending.lock);
}

static void learn_from(Message *receive, const MPI_Status *status) {
    Buffer *buffer = &receive->sides[OUTPUT];
    MPI_Count bytes = 0;
    MPI_Get_elements_x(status, MPI_BYTE, &bytes);
    size_t rest = bytes % buffer->element_bytes;
    if (rest && buffer->element_float_bytes != buffer->element_bytes)
        __ad_fail_at(receive->site, "a message ends inside a datatype of floats and integers",
                     "send whole elements, or receive with the sender's datatype");
    buffer->bytes = bytes / buffer->element_bytes * buffer->element_float_bytes + rest;
    receive->peer = status->MPI_SOURCE;
    receive->tag = status->MPI_TAG;
    receive->is_matched = true;
}

/* Leaves the request for the program to complete. */
static bool is_complete(MPI_Request request, MPI_Status *status) {
    int flag = 0;
    MPI_Request_get_status(request, &flag, status);
    return flag;
}

static void await(Message *receive) {
    MPI_Status status;
    while (!receive->is_matched)
        if (is_complete(receive->request, &status))
            learn_from(receive, &status);
}

bool __ad_mpi_posted(Message *receive, const MPI_Request *request) {
    receive->request = *request;
    return enlist(receive);
}

bool __ad_mpi_received(Message *receive, const MPI_Status *status) {
    receive->request = MPI_REQUEST_NULL;
    if (!enlist(receive))
        return false;
    learn_from(receive, status);
    return true;
}

static Message *find_awaited(const MPI_Request *request) {
    if (*request == MPI_REQUEST_NULL)
        return NULL;
    lock(&__ad_mpi_pending.lock);
    Message *receive = __ad_mpi_pending.first;
    while (receive && receive->request != *request)
        receive = receive->next;
    unlock(&__ad_mpi_pending.lock);
    return receive;
}

Message *__ad_mpi_awaited(const MPI_Request *request) {
    return __ad_mpi_replay_choice(__ad_mpi_is_rerun() ? NULL : find_awaited(request));
}

static bool could_take(const Message *rival, const Message *receive) {
    return rival->channel == receive->channel && (rival->channel || rival->comm == receive->comm) &&
           (rival->peer == receive->peer || rival->peer == MPI_ANY_SOURCE) &&
           (rival->tag == receive->tag || rival->tag == MPI_ANY_TAG);
}

/* The receive itself, if no earlier one could have taken its message. */
static Message *first_rival(const Message *receive) {
    lock(&__ad_mpi_pending.lock);
    Message *rival = __ad_mpi_pending.first;
    while (!could_take(rival, receive))
        rival = rival->next;
    unlock(&__ad_mpi_pending.lock);
    return rival;
}

static Message *take_arrival(Message *receive) {
    await(receive);
    for (Message *rival = NULL; (rival = first_rival(receive)) != receive;) {
        await(rival);
        if (could_take(rival, receive))
            receive = rival;
    }
    delist(receive);
    return receive;
}

Message *__ad_mpi_next_arrival(Message *receive) {
    return __ad_mpi_replay_choice(__ad_mpi_is_rerun() ? NULL : take_arrival(receive));
}

int __ad_mpi_wait_any(int count, MPI_Request *requests, int *index, MPI_Status *status,
                      MPI_Request *completed) {
    MPI_Status own, *seen = status == MPI_STATUS_IGNORE ? &own : status;
    MPI_Request *before = resized(NULL, count * sizeof(MPI_Request));
    for (int i = 0; i < count; i++)
        before[i] = requests[i];
    int error = MPI_Waitany(count, requests, index, seen);
    *completed = *index == MPI_UNDEFINED ? MPI_REQUEST_NULL : before[*index];
    free(before);
    Message *receive = find_awaited(completed);
    if (receive)
        learn_from(receive, seen);
    return error;
}

bool __ad_mpi_are_complete(int count, const MPI_Request *requests) {
    MPI_Status status;
    for (int i = 0; i < count; i++)
        if (!is_complete(requests[i], &status))
            return false;
    return true;
}

uint64_t __ad_remote_enter(void) {
    lock(&__ad_mpi_pending.lock);
    uint64_t posted = __ad_mpi_pending.posted;
    unlock(&__ad_mpi_pending.lock);
    return posted;
}

/* Where any thread may call MPI, a newer receive may be another thread's. */
static bool has_many_threads(void) {
    int level = 0;
    MPI_Query_thread(&level);
    return level == MPI_THREAD_MULTIPLE;
}

void __ad_remote_leave(uint64_t entered) {
    lock(&__ad_mpi_pending.lock);
    const Message *last = __ad_mpi_pending.last;
    ad_site site = last && last->serial >= entered ? last->site : NULL;
    unlock(&__ad_mpi_pending.lock);
    if (site && !has_many_threads())
        __ad_fail_at(site, "the differentiated function returns before this receive is complete",
                     "wait for its request in that function");
}
