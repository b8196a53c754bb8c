/* The private sums of one thread, during the reverse sweep of one loop. */
#ifndef AD_RUNTIME_THREADS_SUMS_H
#define AD_RUNTIME_THREADS_SUMS_H

#include "runtime/tape.h"

typedef struct Sum Sum;

typedef struct {
    Tape memory;
    Sum *first;
    int company; /* to go back to, if the thread holds every lock */
} Sums;

#endif
