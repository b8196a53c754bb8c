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

/* Plans from before the entry call. plugin/handles has the root lend its arrays to them. */

/* The next plan after `previous` whose array on that side starts in the range. With `is_member`, the
 * range starts where `start` points to, and that pointer may never have been set. */
static Record *__ad_once_find_borrower(Record *previous, Side side, char *start, size_t bytes,
                                       int is_member) {
    uintptr_t first = is_member && start ? *(uintptr_t *)start : (uintptr_t)start;
    Record *record = previous ? previous->older : __ad_record_newest();
    for (; record && first; record = record->older)
        if (record->family == &STATE && record->facts &&
            (uintptr_t)record->kept[side] - first < bytes)
            return record;
    return NULL;
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_borrower, "value value value value value", 0);

static size_t __ad_once_find_offset(const Record *record, Side side, char *start) {
    return (uintptr_t)record->kept[side] - (uintptr_t)start;
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_offset, "value value value", 0);

/* These store the addresses that a record has already, now with their shadows. */
void NAMED(__ad_, lend)(char *array, size_t bytes) {
    for (Side side = IN; side <= OUT; side++)
        for (Record *at = NULL; (at = __ad_once_find_borrower(at, side, array, bytes, false));)
            __ad_kept_by(at)[side] = array + __ad_once_find_offset(at, side, array);
}

void NAMED(__ad_, lend_member)(Real **member) {
    for (Side side = IN; side <= OUT; side++)
        for (Record *at = NULL; (at = __ad_once_find_borrower(at, side, (char *)member, 1, true));)
            __ad_kept_by(at)[side] = *member;
}

/* It marks the programs that need those, and brings them along. */
void NAMED(__ad_, borrows)(void) {
    void *volatile needed[] = {NAMED(__ad_, lend), NAMED(__ad_, lend_member)};
    (void)needed;
}
AD_WITHOUT_DERIVATIVE(NAMED(__ad_, borrows), "", 0);

static void model_execute(Plan plan) {
    NAMED(__ad_, borrows)();
    void **kept = __ad_kept_by(__ad_once_find_record(plan));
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
