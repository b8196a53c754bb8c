/* Errors that only run time can tell. */
#ifndef AD_RUNTIME_FAILURE_H
#define AD_RUNTIME_FAILURE_H

/* Small functions that generated code calls in its loops. */
#define INLINED __attribute__((always_inline))

__attribute__((cold, noinline)) _Noreturn void __ad_fail(const char *message);
/* A site is a whole message without its way out, and with a tab in the place of its cause. */
__attribute__((cold)) _Noreturn void __ad_fail_at(const char *site, const char *cause,
                                                  const char *way_out);
void __ad_fail_if(int condition, const char *message);

#define NO_MEMORY                                                                                  \
    "libad: error: no memory for the tape\n"                                                       \
    "  way out: give the program more memory, or differentiate fewer steps at a time"

#endif
