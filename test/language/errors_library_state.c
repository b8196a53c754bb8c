// A library without a body may keep an active number, and give it back by a later call or a pointer.
// RUN: %check_error
#include <ad.h>
#include <stdlib.h>

double *library_state(void);
void library_set(double value);

static double through_earlier_result(double x) {
    const double *state = library_state();
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value goes into 'library_set'
    library_set(x);
    return *state;
}

void library_register(double (*callback)(void));
double library_run(void);
static double shared;

static double read_shared(void) { return shared; }

static double through_earlier_callback(double x) {
    shared = x;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active global may be read by 'library_run'
    return library_run();
}

static double through_rebased_pointer(double x, size_t n) {
    double *old = calloc(n, sizeof *old), *grown = calloc(2 * n, sizeof *grown), *cursor = old + 1;
    grown[n] = x;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: a pointer is moved by the distance between two
    cursor = (double *)((char *)cursor + ((char *)(grown + 1) - (char *)(old + 1)));
    *cursor += x;
    return cursor[n - 1];
}

void library_compute(double x, void *result);
void library_get(void *result);

/* The program itself puts no number into these variables. */
static double through_fresh_variable(double x) {
    double y;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value goes into 'library_compute'
    library_compute(x, &y);
    return y;
}

static double through_fresh_member(double x) {
    struct {
        int count;
        double value;
    } *result = malloc(sizeof *result);
    result->count = 1;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value goes into 'library_compute'
    library_compute(x, result);
    return result->value;
}

static double through_fresh_pointer(double x) {
    double *result;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value goes into 'library_compute'
    library_compute(x, &result);
    return *result;
}

static double through_later_output(double x) {
    double y = 0;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value goes into 'library_set'
    library_set(x);
    library_get(&y);
    return y;
}

static double through_library_buffer(double x, size_t n) {
    double *buffer;
    library_get(&buffer);
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value is stored
    buffer[n] = x;
    return buffer[0];
}

double slopes_through_outputs(double x, size_t n) {
    return __ad_autodiff(through_fresh_variable, x) + __ad_fwddiff(through_fresh_member, x, 1.0) +
           __ad_autodiff(through_fresh_pointer, x) + __ad_autodiff(through_later_output, x) +
           __ad_autodiff(through_library_buffer, x, n);
}

double slopes(double x, size_t n) {
    library_register(read_shared);
    return __ad_autodiff(through_earlier_result, x) + __ad_autodiff(through_earlier_callback, x) +
           __ad_autodiff(through_rebased_pointer, x, n);
}
