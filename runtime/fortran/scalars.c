/* Models of the elemental intrinsics that flang leaves to its runtime. */
#include <math.h>
#include <stdint.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_MODELS(kind, Real, f, digits)                                                       \
    Real __ad_model__FortranAModReal##kind(Real a, Real p, const char *file, int line) {           \
        return (void)file, (void)line, __builtin_fmod##f(a, p);                                    \
    }                                                                                              \
                                                                                                   \
    Real __ad_model__FortranAModuloReal##kind(Real a, Real p, const char *file, int line) {        \
        Real rest = __builtin_fmod##f(a, p);                                                       \
        return (void)file, (void)line, rest != 0 && (rest < 0) != (p < 0) ? rest + p : rest;       \
    }                                                                                              \
                                                                                                   \
    Real __ad_model__FortranAFraction##kind(Real x) { return __builtin_frexp##f(x, &(int){0}); }   \
                                                                                                   \
    Real __ad_model__FortranAScale##kind(Real x, int64_t power) {                                  \
        return __builtin_ldexp##f(x, power < -9999 ? -9999 : power > 9999 ? 9999 : (int)power);    \
    }                                                                                              \
                                                                                                   \
    Real __ad_model__FortranASetExponent##kind(Real x, int64_t power) {                            \
        return __ad_model__FortranAScale##kind(__ad_model__FortranAFraction##kind(x), power);      \
    }                                                                                              \
                                                                                                   \
    Real __ad_model__FortranARRSpacing##kind(Real x) {                                             \
        return __ad_model__FortranASetExponent##kind(__builtin_fabs##f(x), digits);                \
    }                                                                                              \
                                                                                                   \
    Real __ad_model__FortranANearest##kind(Real x, _Bool is_upwards) {                             \
        return __builtin_nextafter##f(x, is_upwards ? __builtin_inff() : -__builtin_inff());       \
    }

/* By squaring, so that a base of zero has its derivatives. */
#define DEFINE_POWER(name, Number, Integer)                                                        \
    Number __ad_model__FortranA##name(Number base, Integer power) {                                \
        Number result = 1;                                                                         \
        for (Integer rest = power; rest; rest /= 2) {                                              \
            result = rest % 2 ? result * base : result;                                            \
            base = rest / 2 ? base * base : base;                                                  \
        }                                                                                          \
        return power < 0 ? 1 / result : result;                                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* From 10 on, the product would cancel in its derivative, and the asymptotic series is exact. */
double __ad_model__FortranAErfcScaled8(double x) {
    if (x < 10)
        return __builtin_exp(x * x) * __builtin_erfc(x);
    double sum = 1;
    for (int k = 14; k > 0; k--)
        sum = 1 - (k - 0.5) / (x * x) * sum;
    return sum / (x * __builtin_sqrt(M_PI));
}

float __ad_model__FortranAErfcScaled4(float x) { return (float)__ad_model__FortranAErfcScaled8(x); }

DEFINE_MODELS(4, float, f, __FLT_MANT_DIG__)
DEFINE_MODELS(8, double, , __DBL_MANT_DIG__)
DEFINE_POWER(FPow4i, float, int32_t)
DEFINE_POWER(FPow4k, float, int64_t)
DEFINE_POWER(FPow8i, double, int32_t)
DEFINE_POWER(FPow8k, double, int64_t)
DEFINE_POWER(cpowi, _Complex float, int32_t)
DEFINE_POWER(cpowk, _Complex float, int64_t)
DEFINE_POWER(zpowi, _Complex double, int32_t)
DEFINE_POWER(zpowk, _Complex double, int64_t)
