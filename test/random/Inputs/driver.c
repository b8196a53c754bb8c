/* Calls each program in each mode that was built, and compares with the oracle's numbers. */
#include "harness.h"
#include <fenv.h>
#include <unistd.h>

enum { WRONG_NUMBERS = 3, STOPPED = 4 };
enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

double *kept;
uintptr_t kept_address;

static int mismatches, checks_begun;
static const struct program *current;
static const char *executable;

static void compare(const struct program *p, const struct mode *mode, const char *what,
                    const double *got, const double *want, int count) {
    for (int i = 0; i < count; i++) {
        if (isnan(want[i]) || fabs(got[i] - want[i]) <= p->tolerance)
            continue;
        printf("%s: %s[%d] is %.12g, expected %.12g, for seed %d\n", mode->name, what, i, got[i],
               want[i], p->seed);
        mismatches++;
    }
}

static void compare_state(const struct program *p, const struct mode *mode, const char *what,
                          struct state *s, const double *want) {
    gather(s->cells, &s->model, s->scalar);
    compare(p, mode, what, s->cells, want, SLOTS);
}

/* `global` is the program's global array, or what stands for it in a shadow. */
static double *locate(struct state *s, double *global, int offset) {
    return offset < CELLS ? s->cells + offset : global + (offset - CELLS);
}

static void unpack(struct state *s, const struct program *p, const double *slots, double *global) {
    double *weights = locate(s, global, p->offsets[AT_WEIGHTS]);
    *s = (struct state){.x = locate(s, global, p->offsets[AT_X]),
                        .y = locate(s, global, p->offsets[AT_Y]),
                        .c = locate(s, global, p->offsets[AT_C]),
                        .model = {.weights = weights, .user = s->values, .history = s->history},
                        .values = {{NUMBER, {0}}, {POINTER, {.pointer = weights}}}};
    memcpy(s->cells, slots, sizeof s->cells);
    s->scalar = scatter(slots, &s->model);
}

/* The constants and indices stay in the program's read-only data, where a store faults. */
static void prepare(struct state *s, const struct program *p) {
    unpack(s, p, p->inputs, p->scratch);
    s->n = s->model.count = p->n;
    s->model.order = p->order;
    if (!p->is_hostile)
        s->c = (double *)p->constants;
    memcpy(s->history, p->constants, sizeof s->history);
    memcpy(p->scratch, p->initial_scratch, sizeof p->initial_scratch);
    *p->calls = 0;
    kept = locate(s, p->scratch, p->offsets[AT_KEPT]);
    kept_address = (uintptr_t)kept;
}

/* No operation of the source raises a flag, but the optimiser may speculate one that does. */
static int runs_without_flags(const struct program *p) {
    struct state s;
    prepare(&s, p);
    feclearexcept(FE_ALL_EXCEPT);
    p->plain(&s, NULL, p->constants);
    kept = NULL;
    return !fetestexcept(TRAPS);
}

/* A hostile program may stop with an error. A new process then makes the checks that are left. */
static void go_on(const char *message) {
    int are_apart = 1;
    for (int i = 0; i < OFFSETS; i++)
        are_apart &= current->offsets[i] == i * LENGTH;
    if (are_apart && strstr(message, "the other access"))
        printf("overlap: none is there, for seed %d\n", current->seed), mismatches++;
    printf("seed %d stops: %s\n", current->seed, message);
    fflush(stdout);
    if (mismatches)
        _exit(WRONG_NUMBERS);
    char skipped[16];
    snprintf(skipped, sizeof skipped, "%d", checks_begun);
    execl(executable, executable, skipped, (char *)NULL);
}

static void check(const struct program *p, const struct mode *mode) {
    int traps = p->is_hostile && runs_without_flags(p) ? TRAPS : 0;
    struct state primal, shadows[MAX_SHADOWS];
    prepare(&primal, p);
    for (int k = 0; k < mode->shadows; k++)
        unpack(&shadows[k], p, mode->before[k], shadows[k].spare);
    current = p;
    ad_set_error_handler(p->is_hostile ? go_on : NULL);

    feenableexcept(traps);
    mode->entry(&primal, shadows, p->constants);
    fedisableexcept(traps);
    kept = NULL;

    compare_state(p, mode, "output", &primal, p->outputs);
    compare(p, mode, "scratch", p->scratch, p->final_scratch, LENGTH);
    compare(p, mode, "history", primal.history, p->final_history, LENGTH);
    compare(p, mode, "calls", &(double){*p->calls}, &(double){p->final_calls}, 1);
    for (int k = 0; k < mode->shadows; k++) {
        char name[32];
        snprintf(name, sizeof name, "shadow[%d]", k);
        compare_state(p, mode, name, &shadows[k], mode->after[k]);
    }
}

void multiply(double jacobian[SLOTS][SLOTS], struct state *d) {
    double products[2][SLOTS] = {0};
    for (int i = 0; i < SLOTS; i++)
        for (int j = 0; j < SLOTS; j++) {
            products[0][i] += jacobian[i][j] * d[0].cells[j];
            products[1][j] += d[1].cells[i] * jacobian[i][j];
        }
    for (int k = 0; k < 2; k++) {
        memcpy(d[k].cells, products[k], sizeof products[k]);
        d[k].scalar = scatter(d[k].cells, &d[k].model);
    }
}

void start_again(struct state *s) { prepare(s, current); }

void compare_entries(const ad_sparse *sparse, double dense[SLOTS][SLOTS], int is_mirrored) {
    double entries[SLOTS][SLOTS] = {0};
    for (int64_t line = 0; line < SLOTS; line++)
        for (int64_t k = sparse->starts[line]; k < sparse->starts[line + 1]; k++) {
            int64_t row = sparse->by_columns ? sparse->indices[k] : line;
            int64_t column = sparse->by_columns ? line : sparse->indices[k];
            entries[row][column] = sparse->values[k];
            if (is_mirrored)
                entries[column][row] = sparse->values[k];
        }
    for (int row = 0; row < SLOTS; row++)
        compare(current, &(struct mode){.name = "sparse"}, "row", entries[row], dense[row], SLOTS);
    memcpy(dense, entries, sizeof entries);
}

int main(int argc, char **argv) {
    executable = argv[0];
    long skipped = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    /* The second round shows what the first left behind in shadows of globals, or in the tape. */
    for (int round = 0; round < 2 && !mismatches; round++)
        for (const struct program *const *p = programs; *p; p++)
            for (const struct mode *mode = (*p)->modes; mode->entry; mode++)
                if (++checks_begun > skipped)
                    check(*p, mode);
    if (mismatches)
        return WRONG_NUMBERS;
    return skipped ? STOPPED : 0;
}
