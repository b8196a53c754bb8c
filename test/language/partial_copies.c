// A copy whose size only run time knows may cover a struct up to the used part of its last array.
// RUN: %check
// RUN: not --crash %t beyond 2>&1 | FileCheck %s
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

int main(int argc, char **argv) {
    (void)argv;
    words = argc > 1 ? 4 : 2;
    CHECK_MODES(copies_the_used_part, 2);
    CHECK_MODES(copies_words, 2);
    return check_status();
}
