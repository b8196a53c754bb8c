/* The rules of what a solve's model calls. A product by the inverse of a constant matrix is linear. */
#include "runtime/solve/factors.h"

#include <ad/rules.h>

/* Rules take the arguments of their call, whether they need them or not. */
#pragma clang diagnostic ignored "-Wunused-parameter"

#define DEFINE_RULES(Real, word)                                                                   \
    static void tangent_##Real(const Factors *factors, void *none, Real *vector, Real *tangent,    \
                               int is_transposed) {                                                \
        __ad_solve_by_##Real(factors, tangent, is_transposed);                                     \
    }                                                                                              \
                                                                                                   \
    static void reverse_##Real(const void *saved, const Factors *factors, void *none,              \
                               Real *vector, Real *adjoint, int is_transposed) {                   \
        __ad_solve_by_##Real(factors, adjoint, !is_transposed);                                    \
    }                                                                                              \
                                                                                                   \
    static size_t extent_##Real(int index, const Factors *factors, Real *vector,                   \
                                int is_transposed) {                                               \
        return index ? (size_t)factors->unknowns * sizeof *vector : bytes_of_factors(factors);     \
    }                                                                                              \
                                                                                                   \
    static size_t checked_##Real(int index, const Real *unknowns, const Real *step, int64_t count, \
                                 const char *site) {                                               \
        return index < 2 ? (size_t)count * sizeof *step : 0;                                       \
    }                                                                                              \
                                                                                                   \
    static void keep_tangent_##Real(Real *unknowns, Real *tangent, int64_t count) {}               \
    static void keep_adjoint_##Real(const void *saved, Real *unknowns, Real *adjoint,              \
                                    int64_t count) {}                                              \
                                                                                                   \
    static size_t written_##Real(int index, Real *unknowns, int64_t count) {                       \
        return (size_t)count * sizeof *unknowns;                                                   \
    }                                                                                              \
                                                                                                   \
    AD_LIBRARY_RULE(__ad_once_solve_wrote_##Real, "writes:" word " value", keep_tangent_##Real, 0, \
                    0, keep_adjoint_##Real, written_##Real);                                       \
    AD_LIBRARY_RULE(__ad_solve_by_##Real, "reads:int writes:" word " value", 0, tangent_##Real, 0, \
                    reverse_##Real, extent_##Real);                                                \
    AD_WITHOUT_DERIVATIVE(__ad_once_solve_check_##Real,                                            \
                          "reads:" word " reads:" word " value reads:int", checked_##Real);

DEFINE_RULES(float, "f32")
DEFINE_RULES(double, "f64")

static size_t taken(int index, Factors *factors, size_t bytes) { return bytes; }

AD_WITHOUT_DERIVATIVE(__ad_once_solve_take_factors, "fills:int value", taken);
