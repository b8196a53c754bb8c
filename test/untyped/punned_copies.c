// Unions that hold floats or pointers are copied through an integer member, or through the pointer.
// RUN: %check
#include "widths.h"

#include <stdint.h>

typedef union {
    double number;
    double *pointer;
    uint64_t bits;
} Slot;

#define DEFINE_COPY(member)                                                                        \
    static void through_##member(double *x) {                                                      \
        int one = opaque_int(1);                                                                   \
        double multiples[4];                                                                       \
        Slot from[64], to[64];                                                                     \
        for (int i = 0; i < 4; i++)                                                                \
            multiples[i] = x[0] * (i + 1);                                                         \
        for (int i = 0; i < 4; i++)                                                                \
            if ((i + one) & 1)                                                                     \
                from[i].number = x[0] * x[1] * (i + 1);                                            \
            else                                                                                   \
                from[i].pointer = &multiples[i];                                                   \
        for (int i = 0; i < 3 + one; i++)                                                          \
            to[(i + 2 * one) & 3].member = from[i].member;                                         \
        for (int i = 0; i < 4; i++)                                                                \
            x[1] += (i + one) & 1 ? to[i].number : *to[i].pointer;                                 \
    }

DEFINE_COPY(bits)
DEFINE_COPY(pointer)

int main(void) {
    CHECK_WIDTH(through_bits, 2, 2);
    CHECK_WIDTH(through_pointer, 2, 2);
    return check_status();
}
