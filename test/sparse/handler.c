// A matrix stays usable, and leaks nothing, after a handler has left its call. Its numbers travel as bits.
// REQUIRES: asan
// RUN: %clang_ad -O0 -fsanitize=address %s -lm -o %t && %t
#include "sparse.h"

#include <setjmp.h>

enum { N = 12 };

static double x[N], y[N], dense[N * N];
static ad_sparse matrix;
static jmp_buf way_back;

static void leave(const char *message) { longjmp(way_back, strstr(message, "frozen") ? 1 : 2); }

static void shifted(const double *in, double *out, int shift) {
    for (int i = 0; i < N; i++) {
        union {
            double number;
            unsigned long bits;
        } both = {in[i]};
        both.bits ^= 1UL << 63;
        out[i] = both.number * in[(i + shift) % N];
    }
}

/* Returns the entries in each row, or 0 after an error. */
static long attempt(int shift, bool is_frozen) {
    __ad_jacobian(shifted, ad_into, dense, ad_input, x, N, ad_output, y, N, shift);
    matrix.frozen = is_frozen;
    if (setjmp(way_back) == 1)
        return 0;
    __ad_jacobian(shifted, ad_into, &matrix, ad_input, x, N, ad_output, y, N, shift);
    check_sparse("shifted", &matrix, dense, -1, -1, 0);
    return matrix.count / N;
}

int main(void) {
    fill(x, N, 1);
    ad_set_error_handler(leave);
    check_true("found", attempt(1, true) == 2);
    check_true("refused each time", !attempt(2, true) && !attempt(2, true));
    check_true("the old path", attempt(1, true) == 2);
    check_true("grown", attempt(2, false) == 3);
    ad_sparse_free(&matrix);
    ad_sparse_free(&matrix);
    return check_status();
}
