/* What runs inside the private copy in the place of libomp's tasks. The layouts are clang's. */
#include <stdint.h>
#include <stdlib.h>

typedef struct Task Task;
typedef int Entry(int thread, Task *task);

struct Task {
    void *shared;
    Entry *entry;
    int part;
    Entry *destructors;
    intptr_t is_final; /* in the place of the priority, which is ignored */
    /* Of a taskloop: */
    int64_t first, last, step;
};

enum { IS_TIED = 1, IS_FINAL = 2, HAS_DESTRUCTORS = 8 };
enum { GRAINSIZE = 1, NUM_TASKS = 2 };
enum { CHUNKS_PER_THREAD = 10 }; /* without a clause */

int __kmpc_global_thread_num(const void *location);
int omp_get_num_threads(void);
void __ad_task_join(void);
int omp_in_final(void);
intptr_t __ad_task_begin(int is_final);
void __ad_task_complete(intptr_t task);

/* An untied task returns wherever another thread might take over, with the number of its next part. */
static inline __attribute__((always_inline)) void run_parts(Task *task, Entry *entry, int flags) {
    int thread = __kmpc_global_thread_num(NULL), part = 0;
    do {
        part = flags & IS_TIED ? 0 : task->part;
        entry(thread, task);
    } while (!(flags & IS_TIED) && part != task->part);
}

void __ad_run_task(Task *task, Entry *entry, int flags) { run_parts(task, entry, flags); }

/* Where the program can tell which task it is in, libomp is told too. It then includes the tasks that
 * a final one creates. */

void __ad_run_task_note_flags(Task *task, int flags) { task->is_final = flags & IS_FINAL; }

void __ad_run_task_in_scope(Task *task, Entry *entry, int flags) {
    intptr_t scope = __ad_task_begin((int)task->is_final);
    run_parts(task, entry, flags);
    __ad_task_complete(scope);
}

/* The reverse sweep learns from this join that included tasks ran in sequence. */
void __ad_run_task_await(void) {
    if (omp_in_final())
        __ad_task_join();
}

void __ad_run_task_destroy(Task *task, int flags) {
    if (flags & HAS_DESTRUCTORS)
        task->destructors(__kmpc_global_thread_num(NULL), task);
}

void __ad_run_task_end(Task *task, int flags) {
    __ad_run_task_destroy(task, flags);
    free(task->shared);
    free(task);
}

/* `task` is the chunk's own copy. Returns whether that is the last one. */
int __ad_run_task_range(Task *task, int64_t first, int64_t last) {
    int is_last = last == task->last;
    task->first = first;
    task->last = last;
    return is_last;
}

/* Iterations that share a task share its private variables, so the chunks are those of libomp.
 * Clang counts the iterations from 0, in steps of 1. */
void __ad_run_task_chunks(Task *task, void (*spawn)(Task *task, int64_t first, int64_t last),
                          int flags, int may_defer, int clause, int64_t size, int is_strict) {
    int64_t count = task->last + 1, grain = 0;
    int64_t chunks = (int64_t)CHUNKS_PER_THREAD * omp_get_num_threads();
    if (clause == NUM_TASKS && size > 0) {
        chunks = size;
    } else if (clause == GRAINSIZE && size > 0) {
        grain = is_strict || size >= count ? size : 0;
        chunks = grain ? (count - 1) / grain + 1 : count / size;
    }
    chunks = count < chunks ? count : chunks;
    for (int64_t index = 0, first = 0; index < chunks; index++) {
        int64_t end = first + (grain ? grain : count / chunks + (index < count % chunks));
        spawn(task, first, (end < count ? end : count) - 1);
        if (!may_defer)
            __ad_task_join();
        first = end;
    }
    __ad_task_join();
    __ad_run_task_end(task, flags);
}
