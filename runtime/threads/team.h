/* Teams of threads, on libomp. Only derivatives that use OpenMP refer to any of this. */
#ifndef AD_RUNTIME_THREADS_TEAM_H
#define AD_RUNTIME_THREADS_TEAM_H

#include "runtime/failure.h"
#include "runtime/spin.h"
#include "runtime/tape.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    COMPANY_UNKNOWN, /* in no team of a derivative's, but perhaps in one of the caller's */
    COMPANY_NONE,    /* no other thread adds to a shadow now */
    COMPANY_OTHERS,
} Company;

/* What a thread knows of its innermost team. */
typedef struct {
    Company company;
    int index, size;
    pthread_barrier_t *barrier; /* null in a team of OpenMP's */
} Member;

extern _Thread_local Member __ad_member;

/* A thread's place among all teams of a derivative, which is the same in each run. */
typedef struct {
    uint32_t team; /* a hash of the seat that started it */
    int index, size;
} Seat;

/* Of the thread that owns a child tape. */
Seat __ad_team_seat(const Tape *tape);

int omp_get_num_threads(void);
int omp_get_thread_num(void);
int omp_in_parallel(void);

/* Runs `run` on each thread of a team of up to `size`; of no fewer if `is_exact`. */
void __ad_team_fork(void (*run)(void *), void *data, int size, int is_exact);

static INLINED inline bool is_alone(void) {
    Company company = __ad_member.company;
    return company == COMPANY_NONE || (company == COMPANY_UNKNOWN && !omp_in_parallel());
}

/* Whether another thread could run a task. */
static inline bool can_defer(void) { return !__ad_member.barrier && omp_get_num_threads() > 1; }

/* A lock with a cache line of its own. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_bool is_taken;
} Lock;

#endif
