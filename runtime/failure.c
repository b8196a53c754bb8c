#include "runtime/failure.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef void Handler(const char *message);

Handler *_Atomic __ad_error_handler;

Handler *ad_set_error_handler(Handler *handler) {
    return __c11_atomic_exchange(&__ad_error_handler, handler, __ATOMIC_SEQ_CST);
}

_Noreturn void __ad_fail(const char *message) {
    Handler *handler = __ad_error_handler;
    if (handler)
        handler(message);
    else
        fprintf(stderr, "%s\n", message);
    abort();
}

_Noreturn void __ad_fail_at(const char *site, const char *cause, const char *way_out) {
    char message[4096];
    site = site ? site : "libad: error: \t\n  way out: ";
    const char *gap = __builtin_strrchr(site, '\t');
    snprintf(message, sizeof message, "%.*s%s%s%s", (int)(gap - site), site, cause, gap + 1,
             way_out);
    __ad_fail(message);
}

INLINED void __ad_fail_if(int condition, const char *message) {
    if (__builtin_expect(condition, 0))
        __ad_fail(message);
}

/* An empty array may be null, and its shadow too. */

INLINED void __ad_check_null(const void *primal, const void *shadow, const char *message) {
    if (__builtin_expect(!shadow, 0) && primal)
        __ad_fail(message);
}

INLINED void __ad_check_shadow(const void *primal, const void *shadow, const char *message) {
    if (__builtin_expect(!shadow || shadow == primal, 0) && primal)
        __ad_fail(message);
}

INLINED void __ad_check_apart(const void *a, size_t a_bytes, const void *b, size_t b_bytes,
                              const char *message) {
    uintptr_t distance = (uintptr_t)b - (uintptr_t)a;
    __ad_fail_if(a_bytes && b_bytes && (distance < a_bytes || -distance < b_bytes), message);
}
