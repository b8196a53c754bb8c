// The second half refuses shadows of pointers that the first was not given.
// RUN: %check
// RUN: not --crash %t pointer 2>&1 | FileCheck %s
// RUN: not --crash %t stride 2>&1 | FileCheck %s
// RUN: not --crash %t wrt 2>&1 | FileCheck %s
#include "modes.h"

double weight = 5;

static double f(const double *x, double y) { return weight * *x * y; }

int main(int argc, char **argv) {
    char other = argc > 1 ? *argv[1] : 0;
    double x = 3, dx[3] = {0}, dw[3] = {0}, dy[2] = {0}, unused[2];
    ad_tape *tape = __ad_augment(f, ad_width, 2, ad_wrt, &weight, &dw[0], &dw[1], 1, ad_dupv, 8, &x,
                                 dx, ad_dup, 2.0, &unused[0], &unused[1]);
    // CHECK: error_other_shadow.c:[[@LINE+1]]:{{.*}} this tape was made with other shadows
    __ad_reverse(f, tape, ad_width, 2, ad_wrt, &weight, &dw[0], &dw[1 + (other == 'w')], 1, ad_dupv,
                 other == 's' ? 16 : 8, &x, dx + (other == 'p'), ad_dup, 2.0, &dy[0], &dy[1]);
    check_array("by x", dx, (double[]){10, 10, 0}, 3, 0);
    check_array("by the weight", dw, (double[]){6, 6, 0}, 3, 0);
    check_array("by y, which goes where the second half says", dy, (double[]){15, 15}, 2, 0);
    return check_status();
}
