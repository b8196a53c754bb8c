// The locks of the C library order the reverse sweep. ThreadSanitizer does not know those of C11, so
// this stands apart from ordering.c.
// RUN: %check_threads
#include "teams.h"

#include <sched.h>
#include <semaphore.h>
#include <threads.h>

enum { N = 12 };

static mtx_t mutex;
static sem_t semaphore;

/* Yielding inside the lock makes the threads alternate. */
static double library_locks(const double *x) {
    double first = x[0], second = x[1];
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < N; i++) {
        if (mtx_trylock(&mutex) != thrd_success)
            mtx_lock(&mutex);
        first *= 1 + x[i] / 4;
        sched_yield();
        mtx_unlock(&mutex);
        sem_wait(&semaphore);
        second *= 1 + x[i] / 3;
        sem_post(&semaphore);
    }
    return first * second;
}

int main(void) {
    mtx_init(&mutex, mtx_plain);
    sem_init(&semaphore, 0, 1);
    CHECK_MODES(library_locks, N);
    return check_status();
}
