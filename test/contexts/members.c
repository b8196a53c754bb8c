// One claim serves the members of a struct, across the edge of a block too, and each call finds the shadows zero again.
// RUN: %check
// RUN: %clang_ad -O0 -fplugin-arg-ad-no-inline -fplugin-arg-ad-print=linearise -c %s -o %t.o | FileCheck %s
#include "contexts.h"

typedef struct {
    double position, padding[20], speed, force, energy;
} Body;

typedef struct {
    double x[3];
    Body *bodies[2];
} World;

// CHECK-LABEL: define {{.*}}@kick
// CHECK-COUNT-2: call {{.*}} @__ad_map_claim_scalar(
// CHECK-NOT: @__ad_map_claim
// CHECK: {{^}}}

NOINLINE static void kick(Body *body, double x, double y) {
    body->speed = x * y;
    body->position = x + y;
    body->force = x - y;
    body->energy = x * x;
}

static double step(void *handle) {
    World *w = handle;
    double sum = 0;
    for (int i = 0; i < opaque_int(2); i++) {
        Body *body = w->bodies[i];
        kick(body, w->x[i], w->x[2]);
        sum += body->position * body->speed + body->force * body->energy;
    }
    return sum;
}

/* The two bodies lie 1 GiB apart, and so take turns in one entry of the map's cache. */
int main(void) {
    enum { FAR = 1 << 30 };
    char *memory = malloc(FAR + 1024);
    if (!memory)
        abort();
    for (int offset = 0; offset < 512; offset += 64) {
        World w = {.bodies = {(Body *)(memory + offset), (Body *)(memory + FAR + offset)}};
        CHECK_CONTEXT(step, &w, w.x, 3);
    }
    free(memory);
    return check_status();
}
