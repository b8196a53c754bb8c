// A differentiated function may install a signal's handler, read its flag and put the old one back.
// RUN: %check
#include "budget.h"
#include "modes.h"
#include <signal.h>

static volatile sig_atomic_t is_stopped;

static void stop(int number) { is_stopped = number; }

static double interruptible(double *x) {
    void (*before)(int) = signal(SIGINT, stop);
    struct sigaction action = {.sa_handler = stop}, old;
    sigemptyset(&action.sa_mask);
    sigaction(SIGTERM, &action, &old);
    double y = x[0];
    for (int t = 0; t < 3000 && !is_stopped; t++)
        y += 1e-3 * sin(y * x[1]);
    sigaction(SIGTERM, &old, NULL);
    signal(SIGINT, before);
    return y;
}

static double of_a_copy(const double *x) { return interruptible((double[]){x[0], x[1]}); }

int main(void) {
    signal(SIGINT, SIG_IGN);
    CHECK_MODES(of_a_copy, 2);
    CHECK_BUDGET(interruptible, 2, 16 * KIB);
    check_true("the old handler is back", signal(SIGINT, SIG_DFL) == SIG_IGN);
    return check_status();
}
