// A pointer that moves by bytes, or comes from a table, may lead to any member of its struct. `mempcpy`
// gives the end of its copy.
// RUN: %check
// RUN: %clang_ad -O2 -D_FORTIFY_SOURCE=2 %s -lm -o %t && %t
// RUN: %clang_ad -O1 -fno-builtin %s -lm -o %t && %t
#define _GNU_SOURCE
#include "modes.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double place[3];
    long id;
    double speed[3];
} Body;

static double by_offset(const double *x) {
    Body body = {{1, 2, 3}, 4, {x[0] * x[1], x[1]}};
    return *(double *)((char *)&body + opaque_int(1) * offsetof(Body, speed));
}

static double by_number(const double *x) {
    Body body = {{1, 2, 3}, 4, {x[0] * x[1], x[1]}};
    return *(double *)((uintptr_t)&body + opaque_int(1) * offsetof(Body, speed));
}

static double by_walk(const double *x) {
    Body body = {{1, 2, 3}, 4, {x[0] * x[1], x[1]}};
    double sum = 0;
    const char *next = (const char *)&body;
    for (int i = 0; i < opaque_int(2); i++, next += offsetof(Body, speed))
        sum += *(const double *)next;
    return sum;
}

static double by_table(const double *x) {
    struct {
        double first[4];
        long count;
        Body a, b, c;
    } s = {.c.speed[2] = x[0] * x[1]};
    const double *table[] = {s.first,   s.a.place, s.a.speed, s.b.place,
                             s.b.speed, s.c.place, s.c.speed};
    return table[opaque_int(6)][2];
}

static double appended(const double *x) {
    double head[2] = {1, 2}, tail = x[0] * x[1], all[4] = {0};
    double *end = mempcpy(mempcpy(all, head, opaque_int(2) * sizeof *head), &tail, sizeof tail);
    *end = x[1];
    return all[2] * all[3];
}

int main(void) {
    CHECK_MODES(by_offset, 2);
    CHECK_MODES(by_number, 2);
    CHECK_MODES(by_walk, 2);
    CHECK_MODES(by_table, 2);
    CHECK_MODES(appended, 2);
    return check_status();
}
