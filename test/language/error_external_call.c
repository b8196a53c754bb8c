// An active value goes into a function whose body is in no file the compiler sees, which must be
// refused at that call.
// RUN: %check_error
#include <ad.h>

#include "check.h"

double tabulated_drag(double speed);

static double force(double speed) {
    // CHECK: error_external_call.c:[[#@LINE+1]]:{{[0-9]+}}: error: {{.*}}tabulated_drag
    double drag = tabulated_drag(speed);
    return speed * speed * drag;
}

static double power(double speed) { return force(speed) * speed; }

int main(void) {
    printf("%g\n", __ad_autodiff(power, opaque(3)));
    return check_status();
}
