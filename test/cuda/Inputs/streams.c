/* Streams, events and graphs. Work waits in one list until something that follows it has to be done. While
 * a stream is captured, its work goes to the graph's list instead. */
#include "emulator.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct CUstream_st {
    struct CUstream_st *next;
    int device;
    bool is_blocking, is_destroyed, is_captured;
};

struct CUevent_st {
    unsigned long record; /* the number of the operation that recorded it last */
    double seconds;
    int device;
    bool is_captured;
};

typedef struct Operation {
    struct Operation *next;
    unsigned long number, awaited;
    int device;
    size_t bytes;
    cudaStream_t stream;
    EmulatorWork *work;
    max_align_t arguments[];
} Operation;

struct CUgraph_st {
    Operation *operations;
    cudaStream_t origin;
};

EmulatorCounts emulator_counts;

static cudaGraph_t capture;
static enum cudaStreamCaptureMode capture_mode;
static int running_device = -1;
static bool is_replaying, has_worked;
static struct CUstream_st *streams;
static Operation *waiting;
static unsigned long operation_count;
static cudaError_t last_status;

void emulator_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fputs("emulator: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    _exit(3);
}

cudaError_t emulator_status(cudaError_t status) {
    if (status != cudaSuccess)
        last_status = status;
    return status;
}

cudaError_t cudaPeekAtLastError(void) { return last_status; }

cudaError_t cudaGetLastError(void) {
    cudaError_t status = last_status;
    last_status = cudaSuccess;
    return status;
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess:
        return "no error";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInvalidValue:
        return "invalid argument";
    case cudaErrorInvalidResourceHandle:
        return "invalid resource handle";
    case cudaErrorStreamCaptureUnsupported:
        return "operation not permitted when stream is capturing";
    default:
        return "another error";
    }
}

int emulator_device_of(cudaStream_t stream) { return stream ? stream->device : emulator_device(); }
int emulator_running_device(void) { return running_device; }
bool emulator_is_captured(cudaStream_t stream) { return stream && stream->is_captured; }
bool emulator_is_restricted(void) {
    return capture && capture_mode != cudaStreamCaptureModeRelaxed;
}
bool emulator_is_replaying(void) { return is_replaying; }

bool emulator_is_stream(cudaStream_t stream) {
    for (cudaStream_t known = streams; known; known = known->next)
        if (known == stream)
            return !known->is_destroyed;
    return !stream;
}

static Operation *last_of(Operation *list, int device) {
    Operation *last = NULL;
    for (; list; list = list->next)
        last = device < 0 || list->device == device ? list : last;
    return last;
}

static Operation *link_to(Operation **list, Operation *operation) {
    while (*list)
        list = &(*list)->next;
    operation->next = NULL;
    return *list = operation;
}

static Operation *append(cudaStream_t stream, EmulatorWork *work, size_t bytes) {
    Operation *operation = malloc(sizeof *operation + bytes);
    if (!operation || !emulator_is_stream(stream))
        emulator_fail("work cannot be queued on this stream");
    if (capture && !stream)
        emulator_fail("work is queued on the null stream during a capture");
    *operation = (Operation){.number = ++operation_count,
                             .device = emulator_device_of(stream),
                             .bytes = bytes,
                             .stream = stream,
                             .work = work};
    return link_to(emulator_is_captured(stream) ? &capture->operations : &waiting, operation);
}

void emulator_enqueue(cudaStream_t stream, EmulatorWork *work, const void *arguments,
                      size_t bytes) {
    memcpy(append(stream, work, bytes)->arguments, arguments, bytes);
}

/* A device's default stream is ordered with every blocking one of that device. */
static bool precedes(const Operation *first, const Operation *second) {
    cudaStream_t a = first->stream, b = second->stream;
    return second->awaited == first->number ||
           (first->device == second->device &&
            (a == b || (!a && b->is_blocking) || (!b && a->is_blocking)));
}

/* Takes an operation out of its list, after all that precede it. Without `runs`, their work is dropped. */
static void finish(Operation **list, Operation *operation, bool runs) {
    Operation **link = list;
    while (*link != operation)
        if (precedes(*link, operation)) {
            finish(list, *link, runs);
            link = list;
        } else {
            link = &(*link)->next;
        }
    *link = operation->next;
    if (operation->work && runs) {
        running_device = operation->device;
        if (!has_worked)
            emulator_open_memory(has_worked = true);
        operation->work(operation->arguments);
        running_device = -1;
    }
    free(operation);
}

static cudaError_t end_wait(void) {
    emulator_counts.waits += has_worked;
    if (has_worked)
        emulator_open_memory(has_worked = false);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    if (!emulator_is_stream(stream))
        return emulator_status(cudaErrorInvalidResourceHandle);
    if (emulator_is_restricted() || emulator_is_captured(stream))
        return emulator_status(cudaErrorStreamCaptureUnsupported);
    finish(&waiting, append(stream, NULL, 0), true);
    return end_wait();
}

/* The newest work goes first, as far as it may. */
static void finish_all(Operation **list, int device) {
    for (Operation *last = NULL; (last = last_of(*list, device));)
        finish(list, last, true);
}

cudaError_t cudaDeviceSynchronize(void) {
    if (capture)
        return emulator_status(cudaErrorStreamCaptureUnsupported);
    finish_all(&waiting, emulator_device());
    return end_wait();
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority) {
    (void)priority;
    if (!pStream || flags > cudaStreamNonBlocking)
        return emulator_status(cudaErrorInvalidValue);
    *pStream = malloc(sizeof **pStream);
    **pStream = (struct CUstream_st){.next = streams,
                                     .device = emulator_device(),
                                     .is_blocking = flags != cudaStreamNonBlocking};
    streams = *pStream;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    return cudaStreamCreateWithPriority(pStream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream) {
    return cudaStreamCreateWithPriority(pStream, cudaStreamDefault, 0);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    if (!stream || !emulator_is_stream(stream))
        return emulator_status(cudaErrorInvalidResourceHandle);
    stream->is_destroyed = true;
    return cudaSuccess;
}

cudaError_t cudaStreamGetDevice(cudaStream_t hStream, int *device) {
    if (!emulator_is_stream(hStream))
        return emulator_status(cudaErrorInvalidResourceHandle);
    *device = emulator_device_of(hStream);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    (void)flags;
    *event = calloc(1, sizeof **event);
    (*event)->device = emulator_device();
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    for (Operation *operation = waiting; operation; operation = operation->next)
        if (operation->number == event->record) {
            finish(&waiting, operation, true);
            break;
        }
    return end_wait();
}

static void note_time(void *arguments) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    (*(cudaEvent_t *)arguments)->seconds = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    if (!event || !emulator_is_stream(stream) || event->device != emulator_device_of(stream))
        return emulator_status(cudaErrorInvalidResourceHandle);
    emulator_enqueue(stream, note_time, (const void *)&event, sizeof(cudaEvent_t));
    event->record = operation_count;
    event->is_captured = emulator_is_captured(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    if (!event || flags || !emulator_is_stream(stream))
        return emulator_status(cudaErrorInvalidResourceHandle);
    if (event->is_captured && stream && capture)
        stream->is_captured = true;
    if (event->is_captured != emulator_is_captured(stream))
        return emulator_status(cudaErrorStreamCaptureIsolation);
    append(stream, NULL, 0)->awaited = event->record;
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    if (!start->seconds || !end->seconds)
        return emulator_status(cudaErrorNotReady);
    *ms = (float)(1e3 * (end->seconds - start->seconds));
    return cudaSuccess;
}

/* Its memory stays, for a record that is still waiting. */
cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return emulator_status(event ? cudaSuccess : cudaErrorInvalidResourceHandle);
}

/* Graphs. An executable one is the graph itself, and neither is ever freed. */

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode) {
    enum cudaStreamCaptureMode old = capture_mode;
    capture_mode = *mode;
    *mode = old;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream,
                                  enum cudaStreamCaptureStatus *pCaptureStatus) {
    if (!emulator_is_stream(stream))
        return emulator_status(cudaErrorInvalidResourceHandle);
    *pCaptureStatus =
        emulator_is_captured(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    if (!stream || !emulator_is_stream(stream) || capture || mode != cudaStreamCaptureModeGlobal)
        return emulator_status(cudaErrorInvalidValue);
    capture = calloc(1, sizeof *capture);
    capture->origin = stream;
    stream->is_captured = true;
    return cudaSuccess;
}

static Operation *copy_of(const Operation *list) {
    Operation *copy = NULL;
    for (Operation **end = &copy; list; list = list->next, end = &(*end)->next)
        *end = memcpy(malloc(sizeof *list + list->bytes), list, sizeof *list + list->bytes);
    return copy;
}

/* All work must come before the end of the stream that began the capture. */
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    if (!capture || stream != capture->origin)
        return emulator_status(cudaErrorStreamCaptureUnmatched);
    append(stream, NULL, 0);
    Operation *rest = copy_of(capture->operations);
    finish(&rest, last_of(rest, -1), false);
    while (rest && !rest->work)
        rest = rest->next;
    for (cudaStream_t known = streams; known; known = known->next)
        known->is_captured = false;
    *pGraph = capture;
    capture = NULL;
    return emulator_status(rest ? cudaErrorStreamCaptureUnjoined : cudaSuccess);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags) {
    *pGraphExec = (cudaGraphExec_t)graph;
    return emulator_status(flags ? cudaErrorInvalidValue : cudaSuccess);
}

static void replay(void *arguments) {
    Operation *operations = copy_of((*(cudaGraph_t *)arguments)->operations);
    is_replaying = true;
    finish_all(&operations, -1);
    is_replaying = false;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    emulator_enqueue(stream, replay, (const void *)&graphExec, sizeof(cudaGraphExec_t));
    return cudaSuccess;
}
