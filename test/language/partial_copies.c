// A copy whose size only run time knows may cover a struct up to the used part of its last array.
// RUN: %check
// RUN: not --crash %t beyond 2>&1 | FileCheck %s
// RUN: not --crash %t next struct 2>&1 | FileCheck %s --check-prefix=NEXT
#include "modes.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double origin[2];
    int count;
    double points[8];
} Path;

static Path path_through(const double *x) {
    return (Path){{x[0], x[1]}, 3, {x[0] * x[1], sin(x[0]), x[1] * x[1]}};
}

static double copies_the_used_part(const double *x) {
    Path path = path_through(x), copy = {0};
    memcpy(&copy, &path, offsetof(Path, points) + opaque_int(path.count) * sizeof(double));
    return copy.origin[1] * copy.points[0] + copy.points[opaque_int(2)];
}

static int words = 2;

static double copies_words(const double *x) {
    Path path = path_through(x), copy = {0};
    // CHECK: partial_copies.c:[[@LINE+1]]:5: error: this copy starts in one member of a struct
    memcpy(copy.origin, path.origin, words * sizeof(double));
    return copy.origin[1] * (copy.points[0] + path.points[1]);
}

typedef struct {
    double place[2];
    long id;
    double mass;
} Body;

#define COPY_WORDS(to, from, count) memcpy(to, from, opaque_int(count) * sizeof(double))

/* Each of these copies runs on, and no derivative is in its way. */
static double runs_on_harmlessly(const double *x) {
    static const Body start = {{1, 2}, 3, 4};
    static char snapshot[sizeof start];
    Body a, b = {{x[0], x[1]}, 1, x[0] * x[1]};
    COPY_WORDS(&a, &start, 4);
    a.place[opaque_int(1)] *= x[0];
    a.mass *= x[1];
    COPY_WORDS(snapshot, &a, 4);
    COPY_WORDS(&b, &a, 3);
    return b.place[opaque_int(1)] * b.mass * b.id * a.mass;
}

static double resets(const double *x) {
    static const Body start = {{1, 2}, 3, 4};
    Body body = {{x[0], x[1]}, 1, x[0]};
    double before = body.place[opaque_int(1)] * body.mass;
    COPY_WORDS(&body, &start, 4);
    return before + body.mass * x[1];
}

static void squares_mass(Body *to, const Body *from) {
    COPY_WORDS(to, from, 4);
    to->mass *= to->mass;
}

typedef struct {
    double place[2];
    long id;
} Point;

static double copies_two_points(const double *x) {
    Point points[2] = {{{x[0], x[1]}, 1}, {{x[1], x[0]}, 2}}, copies[2];
    // NEXT: partial_copies.c:[[@LINE+1]]:5: error: this copy starts in one member of a struct
    COPY_WORDS(copies, points, 6);
    return copies[opaque_int(0)].place[0] * copies[opaque_int(1)].place[0];
}

int main(int argc, char **argv) {
    (void)argv;
    words = argc == 2 ? 4 : 2;
    CHECK_MODES(copies_the_used_part, 2);
    CHECK_MODES(copies_words, 2);
    CHECK_MODES(runs_on_harmlessly, 2);
    CHECK_MODES(resets, 2);
    Body to = {0}, tangent = {0};
    __ad_fwddiff(squares_mass, &to, &tangent, &(Body){.mass = 3}, &(Body){.mass = 1});
    check_close("between the caller's shadows", tangent.mass, 6, 0);
    if (argc == 3)
        CHECK_MODES(copies_two_points, 2);
    return check_status();
}
