// The words and bytes that a float is cut into keep all digits of its derivative. Where two functions each
// cut one word, the adjoints never meet, and reverse mode stops.
// RUN: %clang_ad -O0 %s -lm -o %t && %t
// RUN: %clang_ad -O2 %s -lm -o %t && %t && %t apart
// RUN: %clang_ad -O2 -fplugin-arg-ad-no-inline %s -lm -o %t && %t
// RUN: not --crash %t apart 2>&1 | FileCheck %s
#include "modes.h"

#include <stdint.h>

static uint64_t bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static double from_bits(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static void put(unsigned char *to, uint64_t bits) {
    to[0] = bits >> 56, to[1] = bits >> 48, to[2] = bits >> 40, to[3] = bits >> 32;
    to[4] = bits >> 24, to[5] = bits >> 16, to[6] = bits >> 8, to[7] = bits;
}

static double get(const unsigned char *from) {
    uint64_t bits = 0;
    for (int i = 0; i < 8; i++)
        bits = bits << 8 | from[i];
    return from_bits(bits);
}

static double big_endian(const double *x) {
    unsigned char *packet = malloc(32);
    put(packet + opaque_int(1), bits_of(x[0] * x[1]));
    double y = x[0] * sin(get(packet + opaque_int(1)));
    free(packet);
    return y;
}

static uint32_t high(double x) { return bits_of(x) >> 32; }
// CHECK: floats_in_pieces.c:[[#@LINE+1]]:{{.*}} a floating number is moved in pieces
static uint32_t low(double x) { return (uint32_t)bits_of(x); }

static double apart(const double *x) {
    return sin(from_bits((uint64_t)high(x[0] * x[1]) << 32 | low(x[0] * x[1])));
}

int main(int argc, char **argv) {
    (void)argv;
    CHECK_MODES_LIKE(big_endian, big_endian, any_point(), 2, 1e-9);
    if (argc > 1)
        CHECK_MODES_LIKE(apart, apart, any_point(), 2, 1e-9);
    return check_status();
}
