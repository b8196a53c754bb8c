// A rerun finds the state that no plain load or store shows: that of generators, of atomic updates,
// and the globals of a rule.
// RUN: %clang_ad -O2 %s -lm -o %t && %t
#include "budget.h"

#include <stdatomic.h>

enum { STEPS = 3000, BUDGET = 20 * KIB };

/* For a function with a call under AD_RERUN. */
#define CHECK_RERUN(f)                                                                             \
    do {                                                                                           \
        double x[] = {0.7, 0.4}, along[] = {1, 0.5}, dx[2] = {0};                                  \
        double slope = __ad_fwddiff(f, x, along);                                                  \
        __ad_autodiff(f, x, dx);                                                                   \
        check_close(#f, dot(dx, along, 2), slope, 1e-10);                                          \
    } while (0)

static double shake(double y, unsigned *seed) { return sin(y * (1 + rand_r(seed) % 7 * 0.1)); }
AD_RERUN(shake);

static double shaken(double *x) {
    unsigned seed = 3;
    return shake(shake(shake(x[0], &seed) + x[1], &seed), &seed);
}

// Its counters are gone when the step ends.
static double count_down(double y, int depth) {
    atomic_int counts[64];
    for (int i = 0; i < 64; i++)
        counts[i] = 0;
    for (int i = 0; i < 64; i++)
        atomic_fetch_add(&counts[i * depth % 64], 1);
    return depth ? sin(count_down(y, depth - 1)) / counts[0] : y;
}

static double counted(double *x) {
    for (int t = 0; t < STEPS; t++)
        x[0] += 1e-3 * count_down(x[0] * x[1], 3);
    return x[0];
}

static double gain;

static double amplify(double x) { return gain * x * x; }

static double amplify_tangent(double x, double dx, double *dresult) {
    *dresult = 2 * gain * x * dx;
    return amplify(x);
}

static double amplify_augment(ad_tape *tape, double **slope, double x) {
    *slope = ad_allocate(tape, sizeof **slope);
    **slope = 2 * gain * x;
    return amplify(x);
}

static void amplify_reverse(const double *slope, double x, double *dx, double dresult) {
    (void)x;
    *dx += *slope * dresult;
}

AD_TANGENT_RULE(amplify, amplify_tangent);
AD_ADJOINT_RULE(amplify, amplify_augment, amplify_reverse);

// Only the rule reads what this writes.
static double scheduled(double y) {
    for (int t = 0; t < STEPS; t++) {
        gain = 1e-3 * (t % 5);
        y += amplify(sin(y));
    }
    return y;
}

static void set_gain(int t) { gain = 1e-3 * (t % 5); }
AD_INACTIVE(set_gain);

static double steered(double *x) {
    for (int t = 0; t < STEPS; t++) {
        set_gain(t);
        x[0] += amplify(sin(x[0] + x[1]));
    }
    return x[0];
}

// The caller points `setting` to the gain.
static double tuned(double y, double *setting) {
    for (int t = 0; t < STEPS; t++) {
        *setting = 1e-3 * (t % 5);
        y += amplify(sin(y));
    }
    return y;
}

static double steady(double y) {
    for (int t = 0; t < STEPS; t++)
        y += amplify(sin(y));
    return y;
}

static double stage(double y) { return sin(amplify(y)); }
AD_RERUN(stage);

static double staged(double *x) {
    double y = x[0];
    for (int k = 0; k < 3; k++) {
        gain = 1 + k;
        y += stage(y * x[1]);
    }
    return y;
}

static double restaged(double *x) {
    double y = x[0];
    for (int k = 0; k < 3; k++) {
        set_gain(k + 1);
        y += 100 * stage(y * x[1]);
    }
    return y;
}

static double retuned(double y, double *setting) {
    for (int k = 0; k < 3; k++) {
        *setting = 1 + k;
        y += stage(y);
    }
    return y;
}

// The caller passes each buffer twice.
static double imported(double y, FILE *file, double *number, const double *same_number, char *text,
                       const char *same_text) {
    fseek(file, 0, SEEK_SET);
    for (int t = 0; t < STEPS / 3; t++) {
        sprintf(text, "%d", t % 7);
        if (fread(number, sizeof *number, 1, file))
            y += (*same_number + 1e-4 * (*same_text - '0')) * sin(y * y * y);
    }
    return y;
}

static void check_second_names(void) {
    check_close("tuned", __ad_autodiff(tuned, ad_budget, BUDGET, 0.7, ad_const, &gain),
                __ad_fwddiff(tuned, 0.7, 1.0, ad_const, &gain), 1e-10);
    check_close("retuned", __ad_autodiff(retuned, 0.7, ad_const, &gain),
                __ad_fwddiff(retuned, 0.7, 1.0, ad_const, &gain), 1e-10);
    FILE *file = tmpfile();
    char text[16];
    double number;
    for (int t = 0; t < STEPS / 3; t++)
        fwrite(&(double){1e-4 * (t % 5)}, sizeof number, 1, file);
#define BUFFERS ad_const, file, ad_const, &number, ad_const, &number, ad_const, text, ad_const, text
    check_close("imported", __ad_autodiff(imported, ad_budget, 2 * BUDGET, 0.7, BUFFERS),
                __ad_fwddiff(imported, 0.7, 1.0, BUFFERS), 1e-10);
}

double table[500] = {2};

static double look_up(double x) { return table[(int)x] * x; }

static double look_up_augment(ad_tape *tape, double **slope, double x) {
    *slope = ad_allocate(tape, sizeof **slope);
    **slope = table[(int)x];
    return look_up(x);
}

AD_ADJOINT_RULE(look_up, look_up_augment, amplify_reverse);

static double halve(double x) { return look_up(x) / 4; }
AD_RERUN(halve);

static double looks_up_often(double x) {
    for (int k = 0; k < 10; k++)
        x = halve(x);
    return x;
}

int main(void) {
    CHECK_RERUN(shaken);
    CHECK_BUDGET(counted, 2, BUDGET);

    check_close("scheduled", __ad_autodiff(scheduled, ad_budget, BUDGET, 0.7),
                __ad_fwddiff(scheduled, 0.7, 1.0), 1e-10);
    CHECK_BUDGET(steered, 2, BUDGET);
    CHECK_RERUN(staged);
    CHECK_RERUN(restaged);
    check_second_names();
    ad_tape_peak();
    check_close("table", __ad_autodiff(looks_up_often, 0.5), 1.0 / 1024, 0);
    check_close("a table that stays is not copied", ad_tape_peak() < sizeof table, 1, 0);

    gain = 1e-3;
    double slope = __ad_fwddiff(steady, 0.7, 1.0);
    ad_tape *tape = __ad_augment(steady, ad_budget, BUDGET, 0.7);
    gain = 5;
    check_close("changed between the halves", __ad_reverse(steady, tape, 0.7), slope, 1e-10);
    check_close("and handed back so", gain, 5, 0);
    return check_status();
}
