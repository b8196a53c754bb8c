/* The steps of a solve's model, which are differentiated like the user's own code: see plugin/expand/solve.c. */
#include "runtime/failure.h"
#include "runtime/models/model.h"
#include "runtime/solve/factors.h"

/* Each derivative of a call adds 1 to its argument. */
INLINED int64_t __ad_solve_order(int64_t order) { return order; }

#define DEFINE_STEPS(Real)                                                                         \
    INLINED void __ad_run_forget_##Real(Real *unknowns, int64_t count) {                           \
        for (int64_t i = 0; i < count; i++)                                                        \
            unknowns[i] = stopped(unknowns[i]);                                                    \
    }                                                                                              \
                                                                                                   \
    INLINED void __ad_run_solved_##Real(Real *unknowns, int64_t count) {                           \
        __ad_once_solve_wrote_##Real(unknowns, count);                                             \
    }                                                                                              \
                                                                                                   \
    INLINED void __ad_run_newton_##Real(const Factors *factors, Real *unknowns, Real *residual,    \
                                        int64_t count, const char *site) {                         \
        __ad_solve_by_##Real(factors, residual, 0);                                                \
        __ad_once_solve_check_##Real(unknowns, residual, count, site);                             \
        for (int64_t i = 0; i < count; i++)                                                        \
            unknowns[i] = with_value(unknowns[i], unknowns[i] - residual[i]);                      \
    }

DEFINE_STEPS(float)
DEFINE_STEPS(double)
