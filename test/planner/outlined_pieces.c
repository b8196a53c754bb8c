// Values, phis and stack memory must survive the division of a derivative into functions.
// REDEFINE: %{flags} = -fplugin-arg-ad-outline-all -fverify-intermediate-code
// RUN: %check
// RUN: %clang_ad -O2 -g %{flags} %s -lm -o %t && %t
#include "modes.h"
#include "widths.h"

// The phis of the header take each other's values, so their copies must be parallel.
static double rotating(const double *x) {
    double a = x[0], b = x[1], c = x[2], sum = 0;
    for (int i = 0; i < opaque_int(5); i++) {
        sum = sin(sum * a + 2 * b) * cos(c - a) + exp(-b * b) * tanh(sum + c) + sin(a * b) / 3;
        double first = a;
        a = b;
        b = c;
        c = first;
    }
    return sum + a - 2 * b;
}

// The old value of a variable is used after its new one is made, so the two cannot share a slot.
static double overlapping(const double *x) {
    double now = x[0], old = 0, sum = 0;
    for (int i = 0; i < opaque_int(4); i++) {
        old = now;
        now = sin(now * x[1]) + cos(now + x[2]) * exp(-sum * sum);
        if (i % 2)
            sum += tanh(now * x[0]) * sin(sum + x[1]) + cos(now * x[2]);
        sum += old * sin(now) + cos(old * sum) / (2 + sin(x[1] * old));
    }
    return sum * old + now;
}

// Each case changes one variable and passes on the others. Some fall through, or leave the loop.
static double machine(const double *x) {
    double a = x[0], b = x[1], c = x[2];
    for (int i = 0; i < opaque_int(20); i++) {
        double mixed = a * b - c, other = 0;
        switch (i * 5 % 7) {
        case 0:
            a = sin(mixed * x[0]) + cos(a);
            break;
        case 1:
            b = cos(b * x[1]) * sin(c);
            __attribute__((fallthrough));
        case 2:
            c = tanh(c + mixed) * x[2];
            break;
        case 3:
            other = sin(a * c) * exp(-b * b);
            break;
        case 4:
            if (i > 12)
                return a * b + c;
            continue;
        case 5:
            b = a;
            break;
        }
        a += other / 2;
    }
    return a + b + c;
}

// Arrays of variable length belong to the function itself, and fixed ones outlive a piece.
static double on_the_stack(const double *x) {
    double kept[3] = {x[0], x[1], x[2]};
    for (int n = 2; n < opaque_int(5); n++) {
        double row[n];
        for (int i = 0; i < n; i++)
            row[i] = sin(kept[i % 3] * x[0]) + i;
        kept[n % 3] = cos(row[n - 1] * row[0]) * exp(-kept[(n + 1) % 3]) + tanh(row[n / 2] * x[1]);
    }
    return kept[0] * kept[1] + kept[2];
}

// Each call has a frame of its own.
static double descend(const double *x, int depth) {
    double here = sin(x[depth % 3] * x[0]) * cos(x[1] + depth);
    return depth ? here * descend(x, depth - 1) + sin(here * descend(x, depth / 2)) : here;
}

static double recursive(const double *x) { return descend(x, opaque_int(4)); }

static void all(double *x) {
    x[0] = rotating(x) + on_the_stack(x);
    x[1] = machine(x) * overlapping(x);
}

int main(void) {
    CHECK_MODES(rotating, 3);
    CHECK_MODES(overlapping, 3);
    CHECK_MODES(machine, 3);
    CHECK_MODES(on_the_stack, 3);
    CHECK_MODES(recursive, 3);
    CHECK_WIDTH(all, 3, 3);
    return check_status();
}
