/* Functions that partial derivatives call and libm lacks. Each has a rule in rules/table.c, and is
 * linked only after the last derivative has been made, so no body here is ever differentiated. */

/* B(2k) / (2k)! for k = 1 to 10, as fractions so that every width rounds them once. */
#define BERNOULLI_TERMS                                                                            \
    TERM(1, 12)                                                                                    \
    TERM(-1, 720)                                                                                  \
    TERM(1, 30240)                                                                                 \
    TERM(-1, 1209600)                                                                              \
    TERM(1, 47900160)                                                                              \
    TERM(-691, 1307674368000)                                                                      \
    TERM(1, 74724249600)                                                                           \
    TERM(-3617, 10670622842880000)                                                                 \
    TERM(43867, 5109094217170944000)                                                               \
    TERM(-174611, 802857662698291200000.0L)
#define TERM(numerator, denominator) (REAL)(numerator) / (REAL)(denominator),

#define TEMPLATE "special.inc"
#include "each_width.h"

#ifdef __FLOAT128__
#define REAL __float128
#define DIGITS 113
#define W(name) name##f128
#include "special.inc"
#endif
