/* What the host's runtime takes from its C library. */
#include "runtime/failure.h"

#include <stddef.h>

_Noreturn void __assertfail(const char *message, const char *file, unsigned line,
                            const char *function, size_t character_bytes);
int vprintf(const char *format, const char **arguments);
double lgamma(double x);
float lgammaf(float x);

/* The launch ends with cudaErrorAssert, and the message is printed at the next synchronisation. */
_Noreturn void __ad_fail(const char *message) { __assertfail(message, "libad", 0, "", 1); }

/* Once for each file. A device can print only to the standard output. */
void __ad_kernel_warn_if(int condition, const char *message) {
    static int has_warned;
    if (condition && !__atomic_load_n(&has_warned, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&has_warned, 1, __ATOMIC_RELAXED))
        vprintf("%s\n", &message);
}

/* The runtime has no use for the sign. */
INLINED double lgamma_r(double x, int *sign) { return (void)sign, lgamma(x); }
INLINED float lgammaf_r(float x, int *sign) { return (void)sign, lgammaf(x); }
