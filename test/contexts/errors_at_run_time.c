// What only run time can tell of ad_wrt and of a Jacobian's context.
// RUN: %clang_ad -O1 %s -lm -o %t
// RUN: not --crash %t count 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not --crash %t twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: not --crash %t halves 2>&1 | FileCheck %s --check-prefix=HALVES
// RUN: not --crash %t global 2>&1 | FileCheck %s --check-prefix=GLOBAL
// RUN: not --crash %t nested 2>&1 | FileCheck %s --check-prefix=NESTED
#include <ad.h>
#include <string.h>

static void step(double *const *handle, double *y) { y[0] *= handle[0][1]; }

static double corner(double *x) {
    double y = 2, J[2];
    __ad_jacobian(step, ad_into, J, ad_forward, ad_width, 1, ad_input, x, 2, ad_context, &x,
                  ad_output, &y, 1);
    return J[1] * y;
}

static double named, *to_named;

static void point_at(double **pointer, double *target) { *pointer = target; }

static double by_both(double x) {
    named = x;
    return *(volatile double *)&named * to_named[0];
}

int main(int argc, char **argv) {
    double x[2] = {1, 2}, dx[2] = {0}, y = 3, dy = 1, *handle = x;
    // COUNT: errors_at_run_time.c:[[@LINE+2]]:{{.*}} 'ad_wrt' has a negative count
    if (strcmp(argv[1], "count") == 0)
        __ad_autodiff(step, ad_wrt, x, dx, -argc, ad_context, &handle, &y, &dy);
    // TWICE: has a shadow under 'ad_wrt' and another as an argument
    if (strcmp(argv[1], "twice") == 0)
        __ad_autodiff(step, ad_wrt, x, dx, 2, ad_context, &handle, x, dx);
    // HALVES: was made with other arguments
    if (strcmp(argv[1], "halves") == 0) {
        ad_tape *tape = __ad_augment(step, ad_context, &handle, &y, &dy);
        __ad_reverse(step, tape, ad_wrt, x, dx, 2, ad_context, &handle, &y, &dy);
    }
    point_at(&to_named, &named);
    // GLOBAL: leads into the active global 'named'
    if (strcmp(argv[1], "global") == 0)
        __ad_autodiff(by_both, 2.0);
    // NESTED: cannot be differentiated again
    if (strcmp(argv[1], "nested") == 0)
        __ad_autodiff(corner, x, dx);
}
