// The check for overlaps is exact in nests, in callees and behind indices: arrays that interleave pass,
// and one shared number stops the program.
// RUN: %check
// RUN: not --crash %t 1 2>&1 | FileCheck %s --check-prefix=WRITTEN
// RUN: not --crash %t 2 2>&1 | FileCheck %s --check-prefix=WRITTEN
// RUN: not --crash %t 3 2>&1 | FileCheck %s --check-prefix=WRITTEN
// RUN: not --crash %t 4 2>&1 | FileCheck %s --check-prefix=WRITTEN
// RUN: not --crash %t 5 2>&1 | FileCheck %s --check-prefix=CONTEXT
// RUN: not --crash %t 6 2>&1 | FileCheck %s --check-prefix=CONTEXT
// RUN: not --crash %t 7 2>&1 | FileCheck %s --check-prefix=SHADOW
// RUN: not --crash %t 8 2>&1 | FileCheck %s --check-prefix=NAMED
// RUN: not --crash %t 9 2>&1 | FileCheck %s --check-prefix=WRITTEN
// WRITTEN: overlaps_anywhere.c:{{.*}} error: this memory is also written through a pointer
// WRITTEN-NEXT: the other access is at {{.*}}overlaps_anywhere.c
// CONTEXT: overlaps_anywhere.c:{{.*}} error: a context or a global leads to an argument
// SHADOW: overlaps_anywhere.c:{{.*}} error: the shadow of this memory is also that of other memory
// NAMED: overlaps_anywhere.c:{{.*}} error: an ad_const argument leads to numbers that ad_wrt names
#include "modes.h"

enum { ROWS = 300, COLUMNS = 6 };

static double block(double a, double *out, const double *in, int rows, int columns, int lead) {
    double sum = 0;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            sum += out[i * lead + j] = a * in[i * lead + j];
    return sum;
}

static double gathered(double a, double *out, const double *in, const int *at, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        if (at[i] >= 0)
            sum += out[i] = a * in[at[i]];
    return sum;
}

static double recursive(double a, double *out, const double *in, int n) {
    if (!n)
        return 0;
    *out = a * *in;
    return *out + sin(recursive(a, out + 2, in + 2, n - 1));
}

typedef struct {
    double *in, *out;
} Layer;

static double layered(double a, const Layer *layer, int n) {
    return block(a, layer->out, layer->in, 1, n, 0);
}

static double spread(double a, const Layer *layer, const int *at, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += *layer->out = a * layer->in[at[i]];
    return sum;
}

typedef struct {
    double before, rates[2], after;
} Model;

static double members(const double *rates, const Model *model, int own) {
    return model->before * rates[0] + model->after * rates[1] + (own ? model->rates[1] : 0);
}

static double *table;

static double looked_up(const double *x, int n, int i) {
    double sum = 0;
    for (int k = 0; k < n; k++)
        sum += x[k];
    return sum * table[i];
}

static double kept_between(double *work, const double *in, const Model *model) {
    work[0] = model->before;
    return work[0] * in[0];
}

int main(int argc, char **argv) {
    static double u[ROWS * COLUMNS], du[ROWS * COLUMNS], other[ROWS * COLUMNS];
    int mistake = argc > 1 ? *argv[1] - '0' : 0, n = opaque_int(3), lead = opaque_int(COLUMNS);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        u[i] = 1;

    double *right = u + 3 - (mistake == 1);
    check_close("blocks side by side",
                __ad_autodiff(block, 2.0, right, du, ad_const, u, ROWS, n, lead), 3 * ROWS,
                TOL_EXACT);
    int at[] = {2, -1, mistake == 2 ? 3 : 0};
    check_close("indices",
                __ad_fwddiff(gathered, 2.0, 1.0, u + 3, du, ad_const, u, ad_const, at, n), 2,
                TOL_EXACT);
    u[6] = u[8] = 1;
    check_close(
        "every other number",
        __ad_fwddiff(recursive, 2.0, 1.0, u + 7 + (mistake == 3), du, ad_const, u + 6, n - 1),
        1 + cos(2), TOL_EXACT);
    memset(du, 0, sizeof du);
    Layer layer = {u, u + (mistake == 4 ? 2 : 3)}, shadow = {du, other};
    check_close("inner pointers", __ad_autodiff(layered, 2.0, &layer, &shadow, n), 3, TOL_EXACT);

    enum { LONG = 100000 };
    double *wide = calloc(LONG + 1, sizeof *wide);
    Layer ends = {wide, wide + (mistake == 9 ? LONG / 2 : LONG)};
    shadow.in = calloc(LONG, sizeof *wide);
    wide[0] = wide[LONG - 1] = 1;
    check_close(
        "a long table",
        __ad_fwddiff(spread, 2.0, 1.0, &ends, &shadow, ad_const, (int[]){0, LONG - 1}, n - 1), 2,
        TOL_EXACT);
    free(wide);
    free(shadow.in);

    Model model = {2, {1, 1}, 3};
    double rates[2] = {0};
    __ad_autodiff(members, model.rates, rates, ad_context, &model, opaque_int(mistake == 5));
    check_array("a member of a context", rates, (double[]){2, 3}, 2, TOL_EXACT);
    table = u;
    memset(du, 0, sizeof du);
    __ad_autodiff(looked_up, u + 1, du, n, opaque_int(mistake == 6 ? 2 : 0));
    check_array("beside a global's table", du, (double[]){1, 1, 1}, 3, TOL_EXACT);

    if (mistake == 7)
        __ad_autodiff(block, 2.0, u + 100, du, u, du, 1, n, 0);
    double work = 0, before = 0;
    __ad_autodiff(kept_between, ad_wrt, &model.before, &before, 1, ad_const, &work, ad_const,
                  mistake == 8 ? &model.before : &model.after, ad_context, &model);
    check_close("a constant beside ad_wrt", before, 3, TOL_EXACT);
    return check_status();
}
