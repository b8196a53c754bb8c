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
    int is_last;
};

enum { IS_TIED = 1, IS_FINAL = 2, HAS_DESTRUCTORS = 8 };
enum { GRAINSIZE = 1, NUM_TASKS = 2 };
/* A thread that is done early can then help the others. */
enum { CHUNKS_PER_THREAD = 4 };

int __kmpc_global_thread_num(const void *location);
int omp_get_num_threads(void);
void __ad_task_join(void);
int __ad_task_is_final(void);
void __ad_task_set_final(int is_final);

/* An untied task returns wherever another thread might take over, with the number of its next part. */
static inline __attribute__((always_inline)) void run_parts(Task *task, Entry *entry, int flags) {
    int thread = __kmpc_global_thread_num(NULL), part = 0;
    do {
        part = flags & IS_TIED ? 0 : task->part;
        entry(thread, task);
    } while (!(flags & IS_TIED) && part != task->part);
}

void __ad_run_task(Task *task, Entry *entry, int flags) { run_parts(task, entry, flags); }

/* A final task waits for each task that it creates, and those are final too. */

void __ad_run_task_inherit(Task *task, int flags) {
    task->is_final = flags & IS_FINAL || __ad_task_is_final();
}

void __ad_run_task_in_scope(Task *task, Entry *entry, int flags) {
    int outer = __ad_task_is_final();
    __ad_task_set_final((int)task->is_final);
    run_parts(task, entry, flags);
    __ad_task_set_final(outer);
}

void __ad_run_task_await(void) {
    if (__ad_task_is_final())
        __ad_task_join();
}

void __ad_run_task_end(Task *task, int flags) {
    if (flags & HAS_DESTRUCTORS)
        task->destructors(__kmpc_global_thread_num(NULL), task);
    free(task->shared);
    free(task);
}

/* `task` is the chunk's own copy. */
void __ad_run_task_range(Task *task, int64_t first, int64_t last) {
    task->is_last = last == task->last;
    task->first = first;
    task->last = last;
}

/* The clauses count where they promise which iterations share a task. Copies of objects with
 * destructors cannot be made by bytes, so those stay in one chunk. Clang counts the iterations from
 * 0, in steps of 1. */
void __ad_run_task_chunks(Task *task, void (*spawn)(Task *task, int64_t first, int64_t last),
                          int flags, int may_defer, int clause, int64_t size, int is_strict) {
    int64_t count = task->last + 1, grain = 0;
    int64_t chunks = (int64_t)CHUNKS_PER_THREAD * omp_get_num_threads();
    if (flags & HAS_DESTRUCTORS || !may_defer) {
        chunks = 1;
    } else if (clause == NUM_TASKS && (is_strict || size == 1)) {
        chunks = size;
    } else if (clause == GRAINSIZE && size > 0 && (is_strict || size >= count)) {
        grain = size;
        chunks = (count - 1) / grain + 1;
    }
    chunks = count < chunks ? count : chunks;
    for (int64_t index = 0, first = 0; index < chunks; index++) {
        int64_t end = first + (grain ? grain : count / chunks + (index < count % chunks));
        spawn(task, first, (end < count ? end : count) - 1);
        first = end;
    }
    __ad_task_join();
    __ad_run_task_end(task, flags);
}
