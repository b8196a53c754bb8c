/* The rules of FFTW 3, for one precision.
 *
 * Hooks on the planners give each plan a record, with its transform and its two arrays. The model of a
 * call looks those up, and hands them to one kernel with a rule. */
#define _GNU_SOURCE /* for a recursive mutex */

#include "runtime/fftw/grid.h"
#include "runtime/handles.h"
#include "runtime/spin.h"
#include "runtime/workspace.h"

#include <ad/rules.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

/* Rules take the arguments of their call, whether they need them or not. */
#pragma clang diagnostic ignored "-Wunused-parameter"

#include "runtime/fftw/transforms.inc"

#include "runtime/fftw/planners.inc"

#include "runtime/fftw/rules.inc"

/* Running a plan. */

static Transform *__ad_once_find_transform(Plan plan, ad_site site) {
    need_hooks();
    Transform *transform = __ad_record_of(&STATE, plan)->facts;
    if (!transform)
        __ad_fail_at(site, "libad has not seen this plan of FFTW's being made",
                     "make it with the basic, advanced or guru interface, but not guru64, split "
                     "or MPI; and link FFTW as a shared library");
    if (!runs_upwards(&transform->problem))
        __ad_fail_at(site, "this plan of FFTW's has a negative stride",
                     "reverse the array with a loop, and give the plan positive strides");
    if (!transform->plan)
        atomic_compare_exchange_strong(&transform->plan, &(Plan){NULL}, plan);
    return transform;
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_transform, "value site", 0);

static void execute_on(Plan plan, Real *in, Real *out) {
    execute(__ad_once_find_transform(plan, NULL), in, out, in);
}

#define NEW_ARRAY_CALL(name)                                                                       \
    static void model_##name(Plan plan, Real *in, Real *out) { execute_on(plan, in, out); }        \
    AD_MODEL(FFTW(name), model_##name)

NEW_ARRAY_CALL(execute_dft);
NEW_ARRAY_CALL(execute_dft_r2c);
NEW_ARRAY_CALL(execute_dft_c2r);
NEW_ARRAY_CALL(execute_r2r);

#define FAMILY STATE
#include "runtime/loans.inc"

static Record *__ad_once_find_with_arrays(Plan plan, ad_site site) {
    Record *record = __ad_record_of(&STATE, plan);
    __ad_loans_check(record, site);
    return record;
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_with_arrays, "value site", 0);

static void model_execute(Plan plan) {
    enum { FEWEST_NUMBERS = 3 }; /* so a struct of a few parameters is left alone */
    NAMED(__ad_, borrows)(FEWEST_NUMBERS);
    void **kept = __ad_kept_by(__ad_once_find_with_arrays(plan, NULL));
    execute_on(plan, kept[IN], kept[OUT]);
}
AD_MODEL(FFTW(execute), model_execute);

/* Memory. */

static Real *allocate_reals(size_t count) { return FFTW(malloc)(count * sizeof(Real)); }
static Real *allocate_pairs(size_t count) { return FFTW(malloc)(count * 2 * sizeof(Real)); }

#define ALLOCATOR(allocate, release) AD_ALLOCATOR(allocate, release)

ALLOCATOR(FFTW(malloc), FFTW(free));
AD_MODEL(FFTW(alloc_real), allocate_reals);
AD_MODEL(FFTW(alloc_complex), allocate_pairs);
AD_WITHOUT_DERIVATIVE(FFTW(alignment_of), "value", 0);
