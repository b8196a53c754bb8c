// What looks like work on an exponent, but has a slope that is not known, ends the program.
// RUN: %check
// RUN: not --crash %t head 2>&1 | FileCheck %s --check-prefix=HEAD
// RUN: not --crash %t mask 2>&1 | FileCheck %s --check-prefix=MASK
// RUN: not --crash %t product 2>&1 | FileCheck %s --check-prefix=PRODUCT
#include "idioms.h"

static double trick(double x, char which, uint64_t mask) {
    if (which == 'h') /* a short head without its tail */
        // HEAD: error_bit_tricks.c:[[#@LINE+1]]:{{[0-9]+}}: error: integer arithmetic on the bits
        return FLOAT(BITSF(x) & 0xffff0000) * 3;
    if (which == 'm')
        // MASK: error_bit_tricks.c:[[#@LINE+1]]:{{[0-9]+}}: error: integer arithmetic on the bits
        return DOUBLE((BITS(x) & mask) | BITS(1));
    if (which == 'p')
        // PRODUCT: error_bit_tricks.c:[[#@LINE+1]]:{{[0-9]+}}: error: integer arithmetic on the bits
        return (double)((BITS(x) & 0xfffffffffffff) * 1000 >> 20);
    return x * x;
}

int main(int argc, char **argv) {
    char which = argc > 1 ? *argv[1] : 0;
    uint64_t mask = (1ull << opaque_int(52)) - 1;
    check_close("no trick", __ad_autodiff(trick, opaque(1.3), which, mask), 2.6, TOL_EXACT);
    return check_status();
}
