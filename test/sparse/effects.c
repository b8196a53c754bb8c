// Contexts, globals, scratch and output are as after one plain call, however many sweeps there are.
// RUN: %check
// RUN: %t | FileCheck %s
// RUN: %clang_ad -O2 %link_ad %s -lm -o %t && %t
#include "sparse.h"

enum { N = 24 };

typedef struct {
    double *state, *rate, *flux;
    int calls;
} Model;

static double x[N], y[N], work[N], dense[N * N];
static Model model = {x, y, work, 0};
static int steps;

static void move_to(int point) {
    fill(x, N, point);
    model.calls = steps = 0;
    srand(1);
}

static void advance(Model *own) {
    own->calls++;
    for (int i = 0; i < N; i++)
        own->flux[i] = own->calls * own->state[i] * own->state[(i + 1) % N];
    for (int i = 0; i < N; i++)
        own->rate[i] = own->flux[i] - own->flux[(i + N - 1) % N];
}

static int talk(const double *in, double *out, double *scratch, int is_loud) {
    if (is_loud)
        printf("step %d\n", steps);
    steps++;
    for (int i = 0; i < N; i++)
        scratch[i] = steps * in[i];
    for (int i = 0; i < N; i++)
        out[i] = sin(scratch[N - 1 - i]);
    return 5;
}

static void draw(const double *in, double *out) {
    for (int i = 0; i < N; i++)
        out[i] = in[i] * in[rand() % N];
}

/* The input is a global, which these also reach by its name and through a table. */
static void by_name(const double *in, double *out) {
    for (int i = 0; i < N; i++)
        out[i] = in[i] * x[(i + 1) % N];
}

static void by_table(const double *in, double *out, int which) {
    static const double *const table[] = {x, work};
    for (int i = 0; i < N; i++)
        out[i] = in[i] * table[which][(i + 1) % N];
}

int main(void) {
    CHECK_SPARSE(__ad_jacobian, by_name, 2L * N, 2, 0, ad_input, x, N, ad_output, y, N);
    check_close("by name", dense[1], x[0], 0);
    CHECK_SPARSE(__ad_jacobian, by_table, 2L * N, 2, 0, ad_input, x, N, ad_output, y, N,
                 opaque_int(0));
    check_close("by table", dense[1], x[0], 0);
    CHECK_SPARSE(__ad_jacobian, advance, 3L * N, 3, TOL_EXACT, ad_input, x, N, ad_output, y, N,
                 ad_context, &model);
    check_true("one call", model.calls == 1);
    CHECK_SPARSE(__ad_jacobian, talk, N, 1, TOL_EXACT, ad_input, x, N, ad_output, y, N, ad_scratch,
                 work, sizeof work, 0);
    CHECK_SPARSE(__ad_jacobian, draw, -1, -1, TOL_EXACT, ad_input, x, N, ad_output, y, N);

    ad_sparse matrix = {0};
    int status = 0;
    // CHECK: step 0
    // CHECK-NOT: step
    __ad_jacobian(talk, ad_into, &matrix, ad_primal, &status, ad_input, x, N, ad_output, y, N,
                  ad_scratch, work, sizeof work, 1);
    check_true("one step", steps == 1 && status == 5 && y[0] == sin(x[N - 1]));
    ad_sparse_free(&matrix);
    return check_status();
}
