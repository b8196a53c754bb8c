/* The function under test in one width. All cases share it, which keeps the entry calls few. */

#if DIGITS == 24
#define MANGLED "f32"
#define MULTIPLY "__mulsc3"
#elif DIGITS == 53
#define MANGLED "f64"
#define MULTIPLY "__muldc3"
#elif DIGITS == 64
#define MANGLED "f80"
#define MULTIPLY "__mulxc3"
#else
#define MANGLED "f128"
#define MULTIPLY "__multc3"
#endif

REAL W(llvm_maxnum)(REAL, REAL) __asm__("llvm.maxnum." MANGLED);
REAL W(llvm_minnum)(REAL, REAL) __asm__("llvm.minnum." MANGLED);
REAL W(llvm_maximumnum)(REAL, REAL) __asm__("llvm.maximumnum." MANGLED);
REAL W(llvm_minimumnum)(REAL, REAL) __asm__("llvm.minimumnum." MANGLED);
REAL W(llvm_fmuladd)(REAL, REAL, REAL) __asm__("llvm.fmuladd." MANGLED);
REAL W(llvm_fence)(REAL) __asm__("llvm.arithmetic.fence." MANGLED);
int W(llvm_fptosi_sat)(REAL) __asm__("llvm.fptosi.sat.i32." MANGLED);
unsigned W(llvm_fptoui_sat)(REAL) __asm__("llvm.fptoui.sat.i32." MANGLED);

#if DIGITS < 64
REAL W(llvm_maximum)(REAL, REAL) __asm__("llvm.maximum." MANGLED);
REAL W(llvm_minimum)(REAL, REAL) __asm__("llvm.minimum." MANGLED);
#else
/* LLVM cannot select these for x86_fp80. */
#define llvm_maximuml fmaximuml
#define llvm_minimuml fminimuml
#endif

/* For `*`, clang calls this only when the plain formula gives NaN. */
_Complex REAL W(multiply)(REAL, REAL, REAL, REAL) __asm__(MULTIPLY);

#undef MANGLED
#undef MULTIPLY

static REAL W(evaluate)(int id, REAL x, REAL y, REAL z, REAL u) {
    _Complex REAL a = __builtin_complex(x, y), b = __builtin_complex(z, u), w;
    int n;
    switch (id) {
#define MIXED(value) (w = (value), __real__ w + 2 * __imag__ w)
#define CASE(name, low, high, expression)                                                          \
    case __LINE__:                                                                                 \
        return expression;
#define CASE_LIKE(name, low, high, expression, like, epsilon) CASE(name, low, high, expression)
#include "cases.def"
#undef CASE
#undef CASE_LIKE
    }
    return 0;
}

static inline REAL W(evaluate_at)(int id, const REAL *p) {
    return W(evaluate)(id, p[0], p[1], p[2], p[3]);
}

typedef struct {
    REAL at[INPUTS];
} W(Narrow);

static inline W(Narrow) W(narrow)(Vector v) {
    return (W(Narrow)){{v.at[0], v.at[1], v.at[2], v.at[3]}};
}
static inline Vector W(widen)(W(Narrow) v) {
    return (Vector){{v.at[0], v.at[1], v.at[2], v.at[3]}};
}
