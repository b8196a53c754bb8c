// The shadow of an array or a struct takes room where it is used, and belongs to one call.
// REDEFINE: %{flags} = -pthread
// RUN: %check
#include "modes.h"

#include <pthread.h>

extern double unsized[];
__asm__(".pushsection .bss\n.globl unsized\n.balign 16\nunsized: .zero 8000\n.popsection");

static double through_unsized(const double *x) {
    for (int i = 0; i < opaque_int(1000); i++)
        unsized[i] = x[i % 2] * x[0];
    return unsized[opaque_int(801)] * unsized[2];
}

static double rows[2][4];
static pthread_barrier_t meeting;

static void meet(void) { pthread_barrier_wait(&meeting); }
AD_INACTIVE(meet);

/* The other thread makes its whole call while this one waits. */
static double in_row(double x, int row) {
    for (int i = 0; i < opaque_int(4); i++)
        rows[row][i] = x * x;
    for (int i = 0; row == 0 && i < 2; i++)
        meet();
    return rows[row][opaque_int(3)] * x;
}

static struct {
    double first, second;
} pair;

static double in_member(double x, int is_second) {
    double *own = is_second ? &pair.second : &pair.first;
    *own = x * x;
    for (int i = 0; !is_second && i < 2; i++)
        meet();
    return *own * x;
}

static void *other_thread(void *slope) {
    meet();
    *(double *)slope = __ad_fwddiff(in_row, 3.0, 1.0, 1);
    meet();
    meet();
    *(double *)slope += __ad_fwddiff(in_member, 3.0, 1.0, 1);
    meet();
    return NULL;
}

static double rate(double x, int n) {
    double work[20000];
    for (int i = 0; i < n; i++)
        work[i] = x * (i + 1);
    return work[n - 1];
}

static double stepped(double x, double (*f)(double, int)) {
    for (int t = 0; t < 1000; t++)
        x += 1e-4 * f(x, opaque_int(10));
    return x;
}

static void grid(const double *p, double *y, int cells) {
    double u[cells][cells];
    for (int i = 0; i < cells; i++)
        for (int j = 0; j < cells; j++)
            u[i][j] = p[i % 32] * p[j % 32];
    for (int k = 0; k < 32; k++)
        y[k] = u[k][k];
}

int main(void) {
    CHECK_MODES(through_unsized, 2);

    pthread_t thread;
    double second = 0;
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&thread, NULL, other_thread, &second);
    check_close("first thread", __ad_fwddiff(in_row, 2.0, 1.0, 0), 12, TOL_EXACT);
    check_close("a member for each", __ad_fwddiff(in_member, 2.0, 1.0, 0), 12, TOL_EXACT);
    pthread_join(thread, NULL);
    check_close("second thread", second, 2 * 27, TOL_EXACT);

    double (*volatile f)(double, int) = rate;
    ad_tape_peak();
    check_close("large local", __ad_autodiff(stepped, 1.0, f), pow(1.001, 1000), 1e-10);
    check_true("its tape", ad_tape_peak() < 4 << 20);

    double p[32], y[32], J[32][32];
    fill(p, 32, 1);
    __ad_jacobian(grid, ad_into, *J, ad_input, p, 32, ad_output, y, 32, opaque_int(200));
    check_close("wide shadow of a variable array", J[31][31], 2 * p[31], TOL_EXACT);
    return check_status();
}
