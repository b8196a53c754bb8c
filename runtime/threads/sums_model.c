/* What threads add to shared shadows, in terms of one operation that an outer derivative knows. */
#include "runtime/reals.h"
#include "runtime/threads/sums.h"

#include <stdint.h>

void __ad_model___ad_sums_begin(Sums *sums, int must_add_in_place) {
    (void)sums, (void)must_add_in_place;
}

void __ad_model___ad_sums_end(Sums *sums) { (void)sums; }

#define DEFINE_MODELS(name, Real)                                                                  \
    char *__ad_model___ad_sums_open_##name(Sums *sums, char *shadow, int64_t low, int64_t high) {  \
        (void)sums, (void)low, (void)high;                                                         \
        return shadow;                                                                             \
    }                                                                                              \
                                                                                                   \
    void __ad_model___ad_sums_add_##name(char *address, Real adjoint, const char *shadow,          \
                                         const char *sum) {                                        \
        (void)shadow, (void)sum;                                                                   \
        __ad_team_add_##name(address, adjoint);                                                    \
    }

EACH_REAL(DEFINE_MODELS)
