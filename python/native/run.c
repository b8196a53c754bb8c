/* A derivative's error calls a handler that must not return. On the calling thread it jumps back.
 *
 * No jump may leave a parallel region. So a kernel with threads runs on a thread of its own, the *runner*, and on
 * copies of its operands. A thread that meets an error wakes the caller and sleeps for ever, and its team and the
 * copies are given up. */
#include "python/native/run.h"

#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 4096, RUNNER_STACK = 64 << 20 };

static _Thread_local char message[LONGEST_MESSAGE];
static _Thread_local jmp_buf *recovery;

static void run_samples(const Plan *plan, char *const *operands, int64_t axis) {
    if (axis == plan->rank) {
        plan->kernel(plan->sizes, operands);
        return;
    }
    char *own[plan->operands + 1];
    memset(own, 0, sizeof own);
    for (int64_t sample = 0; sample < plan->samples[axis]; sample++) {
        for (int64_t i = 0; i < plan->operands; i++)
            own[i] = operands[i] + sample * plan->strides[axis * plan->operands + i];
        run_samples(plan, own, axis + 1);
    }
}

static void jump_back(const char *text) {
    snprintf(message, sizeof message, "%s", text);
    if (recovery)
        longjmp(*recovery, 1);
    fprintf(stderr, "%s\n", text);
}

static const char *run_here(const Plan *plan, char *const *operands) {
    jmp_buf own, *outer = recovery;
    plan->set_handler(jump_back);
    if (setjmp(own)) {
        recovery = outer;
        return message;
    }
    recovery = &own;
    run_samples(plan, operands, 0);
    recovery = outer;
    return NULL;
}

typedef struct {
    pid_t process; /* a child of `fork` has no such thread */
    sem_t has_work, is_done;
    const Plan *plan;
    char **operands;
    atomic_bool has_failed;
    char message[LONGEST_MESSAGE];
} Runner;

static pthread_mutex_t runner_lock = PTHREAD_MUTEX_INITIALIZER;
static Runner *_Atomic runner;

static void give_up(const char *text) {
    Runner *own = runner;
    if (own && !atomic_exchange(&own->has_failed, true)) {
        snprintf(own->message, sizeof own->message, "%s", text);
        sem_post(&own->is_done);
    }
    for (;;)
        pause();
}

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore))
        continue;
}

static void *serve(void *argument) {
    Runner *own = argument;
    for (;;) {
        wait_for(&own->has_work);
        own->plan->set_handler(give_up);
        run_samples(own->plan, own->operands, 0);
        sem_post(&own->is_done);
    }
    return NULL;
}

static Runner *start_runner(void) {
    Runner *own = calloc(1, sizeof *own);
    pthread_attr_t attributes;
    pthread_t thread;
    if (!own)
        return NULL;
    own->process = getpid();
    sem_init(&own->has_work, 0, 0);
    sem_init(&own->is_done, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, RUNNER_STACK);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int status = pthread_create(&thread, &attributes, serve, own);
    pthread_attr_destroy(&attributes);
    if (status)
        free(own);
    return status ? NULL : own;
}

/* The pointers and what they point to are one block. */
static char **copy_operands(const Plan *plan, char *const *operands) {
    enum { ALIGNMENT = 16 };
    size_t starts[plan->operands + 1], end = (size_t)plan->operands * sizeof(char *);
    for (int64_t i = 0; i < plan->operands; i++) {
        starts[i] = (end + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        end = starts[i] + (size_t)plan->bytes[i];
    }
    char **copies = malloc(end + 1);
    for (int64_t i = 0; copies && i < plan->operands; i++)
        copies[i] = memcpy((char *)copies + starts[i], operands[i], (size_t)plan->bytes[i]);
    return copies;
}

static const char *run_on_runner(const Plan *plan, char *const *operands) {
    if (!runner || runner->process != getpid())
        runner = start_runner();
    Runner *own = runner;
    if (!own || !(own->operands = copy_operands(plan, operands)))
        return "libad: error: no memory or no thread for this call";
    own->plan = plan;
    sem_post(&own->has_work);
    wait_for(&own->is_done);
    if (own->has_failed) {
        runner = NULL;
        return memcpy(message, own->message, sizeof message);
    }
    for (int64_t i = plan->inputs; i < plan->operands; i++)
        memcpy(operands[i], own->operands[i], (size_t)plan->bytes[i]);
    free(own->operands);
    return NULL;
}

const char *run_plan(const Plan *plan, char *const *operands) {
    for (int64_t i = plan->inputs; i < plan->operands; i++)
        memset(operands[i], 0, (size_t)plan->bytes[i]);
    if (plan->lock)
        pthread_mutex_lock(plan->lock);
    if (plan->has_threads)
        pthread_mutex_lock(&runner_lock);
    const char *error = (plan->has_threads ? run_on_runner : run_here)(plan, operands);
    if (plan->has_threads)
        pthread_mutex_unlock(&runner_lock);
    if (plan->lock)
        pthread_mutex_unlock(plan->lock);
    return error;
}
