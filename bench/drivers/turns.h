/* Times two tasks against each other. */
#ifndef TURNS_H
#define TURNS_H

#include "../workloads/harness.h"

struct task {
    const char *name;
    void (*run)(void);
};

/* Seconds for one call, from a batch that grows until it lasts BATCH_SECONDS. */
static double time_task(const struct task *task, long *calls) {
    void (*volatile run)(void) = task->run;
    for (;; *calls *= 2) {
        double start = seconds_now();
        for (long i = 0; i < *calls; i++)
            run();
        double elapsed = seconds_now() - start;
        if (elapsed >= BATCH_SECONDS)
            return elapsed / (double)*calls;
    }
}

/* Prints a line in the form of harness.h, with the time of each task's fastest batch. */
static void time_in_turns(const char *name, struct task first, struct task second) {
    const struct task tasks[] = {first, second};
    long calls[] = {1, 1};
    double best[] = {INFINITY, INFINITY}, deadline = seconds_now() + TIMING_SECONDS;
    for (int pass = 0; pass < 3 || seconds_now() < deadline; pass++)
        for (int k = 0; k < 2; k++)
            best[k] = fmin(best[k], time_task(&tasks[k], &calls[k]));
    printf("%s %s=%.3e %s=%.3e\n", name, first.name, best[0], second.name, best[1]);
}

#endif
