/* Calls each program in each mode that was built, and compares with the oracle's numbers. */
#include "harness.h"

enum { WRONG_NUMBERS = 3 };

static int mismatches;

static void compare(const struct program *p, const struct mode *mode, const char *what,
                    const double *got, const double *want, int count) {
    for (int i = 0; i < count; i++) {
        if (fabs(got[i] - want[i]) <= p->tolerance)
            continue;
        printf("%s: %s[%d] is %.12g, expected %.12g, for seed %d\n", mode->name, what, i, got[i],
               want[i], p->seed);
        mismatches++;
    }
}

static void unpack(struct state *s, const struct program *p, const double *slots) {
    *s = (struct state){
        .x = s->cells + p->offsets[0],
        .y = s->cells + p->offsets[1],
        .model.weights = s->cells + p->offsets[2],
        .model.bias = {slots[BIAS], slots[BIAS + 1]},
        .model.gain = (float)slots[GAIN],
        .model.user = s->values,
        .values = {{NUMBER, {slots[TAGGED]}}, {POINTER, {.pointer = s->cells + p->offsets[2]}}},
        .scalar = slots[SCALAR]};
    memcpy(s->cells, slots, sizeof s->cells);
}

static void compare_state(const struct program *p, const struct mode *mode, const char *what,
                          const struct state *s, const double *want) {
    double slots[SLOTS] = {[BIAS] = s->model.bias[0],
                           s->model.bias[1],
                           s->model.gain,
                           s->values[0].as.number,
                           s->scalar};
    memcpy(slots, s->cells, sizeof s->cells);
    compare(p, mode, what, slots, want, SLOTS);
}

/* The constants and indices stay in the program's read-only data, where a store faults. */
static void check(const struct program *p, const struct mode *mode) {
    struct state primal, shadows[MAX_SHADOWS];
    unpack(&primal, p, p->inputs);
    for (int k = 0; k < mode->shadows; k++)
        unpack(&shadows[k], p, mode->before[k]);
    primal.n = primal.model.count = p->n;
    primal.model.order = p->order;
    memcpy(p->scratch, p->initial_scratch, sizeof p->initial_scratch);
    *p->calls = 0;

    mode->entry(&primal, shadows, p->constants);

    compare_state(p, mode, "output", &primal, p->outputs);
    compare(p, mode, "scratch", p->scratch, p->final_scratch, LENGTH);
    compare(p, mode, "calls", &(double){*p->calls}, &(double){p->final_calls}, 1);
    for (int k = 0; k < mode->shadows; k++) {
        char name[32];
        snprintf(name, sizeof name, "shadow[%d]", k);
        compare_state(p, mode, name, &shadows[k], mode->after[k]);
    }
}

int main(void) {
    /* The second round shows what the first left behind in shadows of globals, or in the tape. */
    for (int round = 0; round < 2 && !mismatches; round++)
        for (const struct program *const *p = programs; *p; p++)
            for (const struct mode *mode = (*p)->modes; mode->entry; mode++)
                check(*p, mode);
    return mismatches ? WRONG_NUMBERS : 0;
}
