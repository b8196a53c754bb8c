/* What the host's runtime takes from its C library. */
#include "runtime/failure.h"

#include <stddef.h>

_Noreturn void __assertfail(const char *message, const char *file, unsigned line,
                            const char *function, size_t character_bytes);
double lgamma(double x);
float lgammaf(float x);

/* The launch ends with cudaErrorAssert, and the message is printed at the next synchronisation. */
_Noreturn void __ad_fail(const char *message) { __assertfail(message, "libad", 0, "", 1); }

/* The runtime has no use for the sign. */
INLINED double lgamma_r(double x, int *sign) { return (void)sign, lgamma(x); }
INLINED float lgammaf_r(float x, int *sign) { return (void)sign, lgammaf(x); }
