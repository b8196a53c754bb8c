// No derivative passes through the name of an inactive variable or member.
// RUN: %check
#include "check.h"

double __enzyme_autodiff(void *, ...);
double __enzyme_fwddiff(void *, ...);

#define INACTIVE __attribute__((enzyme_inactive))

INACTIVE double history[3];
static INACTIVE _Thread_local double latest;
static double listed;
struct Cell {
    double value;
    INACTIVE float estimate;
};

static double power(double x) {
    INACTIVE double local = x;
    struct Cell cell = {x, 0};
    cell.estimate = (float)x;
    history[opaque_int(1)] = latest = x;
    listed += x;
    double product = cell.value * cell.estimate * local * history[1] * latest * listed;
    listed = 0;
    return product;
}

void *__enzyme_inactive_global = &listed;

int main(void) {
    check_close("reverse", __enzyme_autodiff(power, 2.0), 32, 0);
    check_close("forward", __enzyme_fwddiff(power, 2.0, 1.0), 32, 0);
    return check_status();
}
