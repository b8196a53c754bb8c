/* Starts teams and tasks. A reverse sweep needs as many threads as its forward sweep had, since they
 * wait for each other. If OpenMP grants fewer, as it may inside another region, plain threads stand
 * in. */
#include "runtime/threads/team.h"

#include <stdint.h>
#include <stdlib.h>

typedef struct {
    int32_t reserved, flags, more_reserved[2];
    const char *source;
} Location;

typedef struct {
    void (*run)(void *);
    void *data;
    int size;
    bool is_exact, starts_alone, has_run;
} Fork;

typedef struct {
    void *shared;
    void *for_libomp[4];
    void (*run)(void *);
    void *data;
} Task;

int __kmpc_global_thread_num(const Location *location);
void __kmpc_push_num_threads(const Location *location, int thread, int count);
void __kmpc_fork_call(const Location *location, int count, void (*run)(int *, int *, Fork *), ...);
void __kmpc_barrier(const Location *location, int thread);
Task *__kmpc_omp_task_alloc(const Location *location, int thread, int flags, size_t bytes,
                            size_t shared_bytes, int (*entry)(int thread, Task *task));
int __kmpc_omp_task(const Location *location, int thread, Task *task);
void __kmpc_omp_task_begin_if0(const Location *location, int thread, Task *task);
void __kmpc_omp_task_complete_if0(const Location *location, int thread, Task *task);
int __kmpc_omp_taskwait(const Location *location, int thread);

enum { FROM_COMPILER = 2 };
enum { TIED = 1, FINAL = 2 };
static const Location nowhere = {.flags = FROM_COMPILER, .source = ";unknown;unknown;0;0;;"};

_Thread_local Member __ad_member;

static void run_member(const Fork *fork, int index, int size, pthread_barrier_t *barrier) {
    Member outer = __ad_member;
    __ad_member = (Member){size == 1 && fork->starts_alone ? COMPANY_NONE : COMPANY_OTHERS, index,
                           size, barrier};
    fork->run(fork->data);
    __ad_member = outer;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libomp fixes the prototype */
static void run_in_openmp(int *thread, int *bound, Fork *fork) {
    (void)thread, (void)bound;
    int size = omp_get_num_threads(), index = omp_get_thread_num();
    if (fork->is_exact && size != fork->size)
        return;
    run_member(fork, index, size, NULL);
    if (index == 0 && fork->is_exact)
        fork->has_run = true;
}

typedef struct {
    pthread_t thread;
    const Fork *fork;
    int index;
    pthread_barrier_t *barrier;
} StandIn;

static void *run_stand_in(void *own) {
    const StandIn *stand_in = own;
    run_member(stand_in->fork, stand_in->index, stand_in->fork->size, stand_in->barrier);
    return NULL;
}

static void fork_stand_ins(const Fork *fork) {
    static const char no_threads[] =
        "libad: error: cannot start as many threads as the forward sweep had\n"
        "  way out: raise the limit on threads, or lower OMP_NUM_THREADS";
    pthread_barrier_t barrier;
    StandIn *team = calloc((size_t)fork->size, sizeof *team);
    if (!team || pthread_barrier_init(&barrier, NULL, (unsigned)fork->size))
        __ad_fail(no_threads);
    for (int i = 1; i < fork->size; i++) {
        team[i] = (StandIn){.fork = fork, .index = i, .barrier = &barrier};
        __ad_fail_if(pthread_create(&team[i].thread, NULL, run_stand_in, &team[i]), no_threads);
    }
    run_member(fork, 0, fork->size, &barrier);
    for (int i = 1; i < fork->size; i++)
        pthread_join(team[i].thread, NULL);
    pthread_barrier_destroy(&barrier);
    free(team);
}

void __ad_team_fork(void (*run)(void *), void *data, int size, int is_exact) {
    Fork fork = {run, data, size, is_exact, is_alone(), false};
    __kmpc_push_num_threads(&nowhere, __kmpc_global_thread_num(&nowhere), size);
    __kmpc_fork_call(&nowhere, 1, run_in_openmp, &fork);
    if (is_exact && !fork.has_run)
        fork_stand_ins(&fork);
}

INLINED int64_t __ad_team_index(void) { return __ad_member.index; }

void __ad_team_barrier(void) {
    if (__ad_member.barrier)
        pthread_barrier_wait(__ad_member.barrier);
    else
        __kmpc_barrier(&nowhere, __kmpc_global_thread_num(&nowhere));
}

/* libomp reuses a task's memory in ways that ThreadSanitizer cannot see. So only these two functions
 * touch it, and instrumented code gets a block of its own to read. */
#define UNSANITIZED __attribute__((noinline, disable_sanitizer_instrumentation))

UNSANITIZED static int run_task(int thread, Task *task) {
    (void)thread;
    task->run(task->data);
    free(task->data);
    return 0;
}

UNSANITIZED void __ad_task_spawn(void (*run)(void *), void *data, size_t bytes) {
    void *copy = can_defer() ? malloc(bytes) : NULL;
    if (!copy) {
        run(data);
        return;
    }
    int thread = __kmpc_global_thread_num(&nowhere);
    Task *task = __kmpc_omp_task_alloc(&nowhere, thread, TIED, sizeof *task, 0, run_task);
    task->run = run;
    task->data = __builtin_memcpy(copy, data, bytes);
    __kmpc_omp_task(&nowhere, thread, task);
}

void __ad_task_join(void) {
    if (can_defer())
        __kmpc_omp_taskwait(&nowhere, __kmpc_global_thread_num(&nowhere));
}

/* Between these two, libomp takes the thread to be in a task that was not deferred. The task passes
 * through generated code as an integer, so that no analysis sees memory in it. */

intptr_t __ad_task_begin(int is_final) {
    int thread = __kmpc_global_thread_num(&nowhere);
    Task *task = __kmpc_omp_task_alloc(&nowhere, thread, TIED | (is_final ? FINAL : 0),
                                       sizeof *task, 0, run_task);
    __kmpc_omp_task_begin_if0(&nowhere, thread, task);
    return (intptr_t)task;
}

void __ad_task_complete(intptr_t task) {
    __ad_task_join(); /* nobody else can wait for its children */
    __kmpc_omp_task_complete_if0(&nowhere, __kmpc_global_thread_num(&nowhere),
                                 (Task *)task); /* NOLINT(performance-no-int-to-ptr) */
}

void __ad_team_require_one(const char *message) {
    __ad_fail_if(omp_get_num_threads() > 1, message);
}

/* Makes an atomic operation and its derivative one step. An outer derivative takes it again. */

Lock __ad_atomics_lock;
_Thread_local unsigned __ad_atomics_depth;

void __ad_team_lock(void) {
    if (__ad_atomics_depth++ == 0)
        take_lock(&__ad_atomics_lock.is_taken);
}

void __ad_team_unlock(void) {
    if (--__ad_atomics_depth == 0)
        drop_lock(&__ad_atomics_lock.is_taken);
}
