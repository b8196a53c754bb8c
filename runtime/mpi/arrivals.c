/* Receives and non-blocking collectives that have been posted, and whose derivatives are still to come.
 *
 * Between two ranks, derivatives with one tag must be exchanged in the order of their messages,
 * which is that of posting, not of waiting. So a receive first waits for every earlier one that
 * could have taken its message. That cannot block: each such receive has been matched already.
 *
 * Adjoints of collectives depart where those ended, and all ranks must start them in one order. So a
 * collective first waits for the earlier ones on its communicator. That blocks no more than the
 * collective itself may: until all ranks have started it, and so the earlier ones too. */
#include "runtime/mpi/state.h"

/* The oldest first. A request is known by its value, wherever the program keeps it. */
struct {
    Lock lock;
    Message *first, *last;
    uint64_t posted;
} __ad_mpi_pending;

/* For a rerun, integers too must be logged when they have arrived. */
static bool enlist(Message *message) {
    const Buffer *output = &message->sides[OUTPUT];
    if (!(__ad_running_step() ? output->span : output->count) &&
        !(is_collective(message) && message->channel))
        return false;
    lock(&__ad_mpi_pending.lock);
    message->serial = __ad_mpi_pending.posted++;
    *(__ad_mpi_pending.last ? &__ad_mpi_pending.last->next : &__ad_mpi_pending.first) = message;
    __ad_mpi_pending.last = message;
    unlock(&__ad_mpi_pending.lock);
    return true;
}

static void delist(const Message *message) {
    lock(&__ad_mpi_pending.lock);
    Message **link = &__ad_mpi_pending.first, *previous = NULL;
    for (; *link != message; link = &previous->next)
        previous = *link;
    *link = message->next;
    if (!*link)
        __ad_mpi_pending.last = previous;
    unlock(&__ad_mpi_pending.lock);
}

static void learn_from(Message *message, const MPI_Status *status) {
    Buffer *buffer = &message->sides[OUTPUT];
    message->is_matched = true;
    if (is_collective(message))
        return;
    MPI_Count bytes = 0;
    MPI_Get_elements_x(status, MPI_BYTE, &bytes);
    Contents contents = buffer->layout.contents;
    size_t rest = bytes % buffer->element_bytes, width = bytes_in(contents);
    if (rest && contents &&
        (contents & (contents - 1) || buffer->element_count * width != buffer->element_bytes))
        __ad_fail_at(message->site, "a message ends inside a datatype of mixed types",
                     "send whole elements, or receive with the sender's datatype");
    buffer->count =
        bytes / buffer->element_bytes * buffer->element_count + (contents ? rest / width : 0);
    message->peer = status->MPI_SOURCE;
    message->tag = status->MPI_TAG;
}

/* Leaves the request for the program to complete. */
static bool is_complete(MPI_Request request, MPI_Status *status) {
    int flag = 0;
    MPI_Request_get_status(request, &flag, status);
    return flag;
}

static void await(Message *message) {
    MPI_Status status;
    while (!message->is_matched)
        if (is_complete(message->request, &status))
            learn_from(message, &status);
}

bool __ad_mpi_posted(Message *message, const MPI_Request *request) {
    message->request = *request;
    return enlist(message);
}

bool __ad_mpi_received(Message *receive, const MPI_Status *status) {
    receive->request = MPI_REQUEST_NULL;
    if (!enlist(receive))
        return false;
    learn_from(receive, status);
    return true;
}

/* The first after `previous`. Requests that were complete from the start may all have one value. */
static Message *find_awaited(MPI_Request request, const Message *previous) {
    if (request == MPI_REQUEST_NULL)
        return NULL;
    lock(&__ad_mpi_pending.lock);
    Message *message = previous ? previous->next : __ad_mpi_pending.first;
    while (message && message->request != request)
        message = message->next;
    unlock(&__ad_mpi_pending.lock);
    return message;
}

Message *__ad_mpi_awaited(const MPI_Request *request) {
    return __ad_mpi_replay_choice(__ad_mpi_is_rerun() ? NULL : find_awaited(*request, NULL));
}

void __ad_mpi_check_not_awaited(const MPI_Request *request, ad_site site) {
    if (find_awaited(*request, NULL))
        __ad_fail_at(site, "this request is freed while its receive is under way",
                     "wait for it first");
}

static bool could_take(const Message *rival, const Message *message) {
    if (is_collective(rival) || is_collective(message))
        return rival == message || (is_collective(rival) && is_collective(message) &&
                                    rival->channel && rival->channel == message->channel);
    return rival->channel == message->channel && (rival->channel || rival->comm == message->comm) &&
           (rival->peer == message->peer || rival->peer == MPI_ANY_SOURCE) &&
           (rival->tag == message->tag || rival->tag == MPI_ANY_TAG);
}

/* The message itself, if it is pending and no earlier one comes before it. */
static Message *first_rival(const Message *message) {
    lock(&__ad_mpi_pending.lock);
    Message *rival = __ad_mpi_pending.first;
    while (rival && !could_take(rival, message))
        rival = rival->next;
    unlock(&__ad_mpi_pending.lock);
    return rival;
}

static Message *take_arrival(Message *message) {
    await(message);
    for (Message *rival = NULL; (rival = first_rival(message)) != message;) {
        await(rival);
        if (could_take(rival, message))
            message = rival;
    }
    delist(message);
    return message;
}

Message *__ad_mpi_next_arrival(Message *message) {
    return __ad_mpi_replay_choice(__ad_mpi_is_rerun() ? NULL : take_arrival(message));
}

Message *__ad_mpi_next_before(Message *collective) {
    Message *rival = __ad_mpi_is_rerun() ? NULL : first_rival(collective);
    return __ad_mpi_replay_choice(rival ? take_arrival(rival) : NULL);
}

/* The real call overwrites the requests that it completes. */
static MPI_Request *copy_requests(int count, const MPI_Request *requests) {
    MPI_Request *copy = resized(NULL, count * sizeof(MPI_Request));
    for (int i = 0; i < count; i++)
        copy[i] = requests[i];
    return copy;
}

static void note_completed(MPI_Request request, const MPI_Status *status,
                           const MPI_Request *requests) {
    for (Message *message = NULL; (message = find_awaited(request, message));) {
        learn_from(message, status);
        message->completed_in = requests;
    }
}

int __ad_mpi_complete_any(int count, MPI_Request *requests, int *index, int *flag,
                          MPI_Status *status) {
    MPI_Status own, *seen = status == MPI_STATUS_IGNORE ? &own : status;
    MPI_Request *before = copy_requests(count, requests);
    int error = flag ? MPI_Testany(count, requests, index, flag, seen)
                     : MPI_Waitany(count, requests, index, seen);
    if (*index != MPI_UNDEFINED)
        note_completed(before[*index], seen, requests);
    free(before);
    return error;
}

int __ad_mpi_complete_some(int count, MPI_Request *requests, int *done, int *indices,
                           MPI_Status *statuses, int waits) {
    MPI_Status *own = statuses == MPI_STATUSES_IGNORE ? resized(NULL, count * sizeof *own) : NULL;
    MPI_Status *seen = own ? own : statuses;
    MPI_Request *before = copy_requests(count, requests);
    int error = (waits ? MPI_Waitsome : MPI_Testsome)(count, requests, done, indices, seen);
    for (int i = 0; *done != MPI_UNDEFINED && i < *done; i++)
        note_completed(before[indices[i]], &seen[i], requests);
    free(before);
    free(own);
    return error;
}

Message *__ad_mpi_completed(const MPI_Request *requests) {
    lock(&__ad_mpi_pending.lock);
    Message *message = __ad_mpi_is_rerun() || !requests ? NULL : __ad_mpi_pending.first;
    while (message && message->completed_in != requests)
        message = message->next;
    unlock(&__ad_mpi_pending.lock);
    return __ad_mpi_replay_choice(message);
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
        __ad_fail_at(site, "the differentiated function returns before this call is complete",
                     "wait for its request in that function");
}
