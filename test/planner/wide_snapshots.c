// An address in a snapshot takes less tape than a 16-byte number, but is no use without the snapshot.
// REQUIRES: x86_64
// RUN: %check
#include "modes.h"

#ifdef __SIZEOF_FLOAT128__
typedef __float128 Wide;
#else
typedef long double Wide;
#endif

enum { N = 5 };

/* Only the first load of the tile is needed again. */
static void consume(int n, Wide *restrict x, Wide *restrict y) {
    for (int i = 0; i < n; i++)
        y[i] = x[i] * x[i] + exp((double)x[i + 1]);
    for (int i = 0; i <= n; i++)
        x[i] = 0;
}

int main(void) {
    Wide x[N + 1] = {1, 2, 3, 4, 5, 6}, dx[N + 1] = {0}, y[N], dy[N] = {1, 1, 1, 1, 1};
    __ad_autodiff(consume, opaque_int(N), x, dx, y, dy);
    for (int i = 1; i < N; i++)
        check_close("adjoint", (double)dx[i], 2 * (i + 1) + exp(i + 1), TOL_EXACT);
    return check_status();
}
