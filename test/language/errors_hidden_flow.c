// A derivative that would pass where the plugin cannot follow it is refused.
// RUN: %check_error
#include <ad.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t box(double x);
void attach(double *parameters);
double evaluate(void);
void execute(void *plan);

static double boxed(double x) {
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value goes into 'box'
    uint64_t bits = box(x);
    double y;
    memcpy(&y, &bits, sizeof y);
    return x * y;
}

static double parameters[1];

static double *slot(void) { return parameters; }

static double attached(double x) {
    parameters[0] = x * x;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: 'evaluate' {{.*}} may have kept a pointer
    return x * evaluate();
}

static double planned(double *data, void *plan) {
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: 'execute' {{.*}} may have kept a pointer
    execute(plan);
    return data[0] * data[1];
}

static double printed(double x) {
    char text[40];
    snprintf(text, sizeof text, "%.17g", x);
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active number comes back from text
    return x * strtod(text, NULL);
}

static double copied(double x) {
    char text[40], line[60], last[60];
    snprintf(text, sizeof text, "%.17g", x);
    snprintf(line, sizeof line, "%s metres", text);
    memcpy(last, line, strlen(line) + 1);
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active number comes back from text
    return x * strtod(strtok(last, " "), NULL);
}

static void format(char *text, size_t room, const char *pattern, ...) {
    va_list list;
    va_start(list, pattern);
    vsnprintf(text, room, pattern, list);
    va_end(list);
}

static double listed(double x) {
    char text[40];
    format(text, sizeof text, "%.17g", x);
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active number comes back from text
    return x * strtod(text, NULL);
}

static double stored(double x, FILE *file) {
    double y = 0;
    fwrite(&x, sizeof x, 1, file);
    fseek(file, 0, SEEK_SET);
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active number comes back from text or from a file
    return fread(&y, sizeof y, 1, file) ? x * y : 0;
}

static double state[4];

static void reset(void) { memset(state, 0, sizeof state); }
AD_INACTIVE(reset);

static double overwritten(double x, int i) {
    state[i] = x;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: the inactive function 'reset' writes over the active global 'state'
    reset();
    return state[0];
}

static double doubled(const double *x) { return *(double *)x *= 2; }

static double doubled_tangent(const double *x, const double *dx, double *result) {
    *result = 2 * *dx;
    return doubled(x);
}
AD_TANGENT_RULE(doubled, doubled_tangent);

static double despite_const(double x) {
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: argument 1 of 'doubled' is declared const, but
    double y = doubled(&x);
    return x + y;
}

double derive(double *data, double *shadow, void *plan, FILE *file, int i) {
    attach(slot());
    __ad_autodiff(planned, data, shadow, ad_const, plan);
    __ad_fwddiff(despite_const, 1.0, 1.0);
    __ad_autodiff(copied, 1.0);
    __ad_autodiff(listed, 1.0);
    return __ad_autodiff(boxed, 1.0) + __ad_autodiff(attached, 1.0) + __ad_autodiff(printed, 1.0) +
           __ad_autodiff(stored, 1.0, ad_const, file) + __ad_fwddiff(overwritten, 1.0, 1.0, i);
}
