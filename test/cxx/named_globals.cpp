// A global has the shadow that the entry call gives it, also where fn gets a part of it.
// RUN: %check
#include "check.h"
#include <ad.h>

struct First {
    double a;
};
struct Second {
    double b;
    double scaled() const;
};
struct Both : First, Second {
    double c;
};

static Both both = {{2}, {3}, 5};
static double product(const Second *part) { return both.a * part->b * both.c; }
double Second::scaled() const { return b * both.a; }

static double array[] = {2, 3, 5};
static double &middle = array[1];
static double times_first(const double &x) { return x * array[0]; }

thread_local Both local;
static double local_product(const Second &part) { return local.a * part.b; }

int main() {
    Both shadow = {}, tangent = {{1}, {10}, 100};
    __ad_autodiff(product, &both, &shadow);
    check_close("first base", shadow.a, 15, TOL_EXACT);
    check_close("second base", shadow.b, 10, TOL_EXACT);
    check_close("member", shadow.c, 6, TOL_EXACT);
    check_close("method", __ad_fwddiff(&Second::scaled, &both, &tangent), 23, TOL_EXACT);

    local = both;
    check_close("thread_local", __ad_fwddiff(local_product, &local, &tangent), 23, TOL_EXACT);

    double slope = 0;
    __ad_autodiff(times_first, &middle, &slope);
    check_close("reference to an element", slope, 2, TOL_EXACT);
    return check_status();
}
