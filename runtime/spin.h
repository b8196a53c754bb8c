/* Waiting for other threads, where that is seldom and short. */
#ifndef AD_RUNTIME_SPIN_H
#define AD_RUNTIME_SPIN_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { CACHE_LINE = 64 };

/* One round of waiting. The thread that is waited for may have no core of its own. */
static inline void wait_a_little(unsigned *rounds) {
    enum { BUSY_ROUNDS = 2000 };
    if (++*rounds > BUSY_ROUNDS)
        sched_yield();
}

static inline void take_lock(atomic_bool *is_taken) {
    unsigned rounds = 0;
    while (atomic_exchange_explicit(is_taken, true, memory_order_acquire))
        while (atomic_load_explicit(is_taken, memory_order_relaxed))
            wait_a_little(&rounds);
}

static inline void drop_lock(atomic_bool *is_taken) {
    atomic_store_explicit(is_taken, false, memory_order_release);
}

#endif
