/* The family of <ad/nn.h>: a model for each layer, and a rule for each kernel of kernels.h. */
#include "runtime/nn/kernels.h"

#include <ad/rules.h>

/* Rules take the arguments of their call, whether they need them or not. */
#pragma clang diagnostic ignored "-Wunused-parameter"

AD_ALLOCATOR(ad_nn_alloc, ad_nn_free);

#define INTEGERS_ONLY(f, words) AD_LIBRARY_RULE(f, words, 0, 0, 0, 0, 0)

INTEGERS_ONLY(__ad_nn_at, "value value");
INTEGERS_ONLY(ad_nn_count, "reads:int");
INTEGERS_ONLY(ad_nn_conv_shape, "fills:int reads:int reads:int reads:int");
INTEGERS_ONLY(ad_nn_pool_shape, "fills:int reads:int reads:int");
INTEGERS_ONLY(__ad_nn_plan_conv, "writes:int reads:int reads:int");
INTEGERS_ONLY(__ad_nn_plan_pool, "writes:int value reads:int");
INTEGERS_ONLY(__ad_nn_plan_dense, "writes:int reads:int");
INTEGERS_ONLY(__ad_nn_plan_matmul, "writes:int reads:int value");
INTEGERS_ONLY(__ad_nn_plan_gather, "writes:int value value");
INTEGERS_ONLY(__ad_nn_plan_permute, "writes:int reads:int");
INTEGERS_ONLY(__ad_nn_plan_sum, "writes:int value value");
INTEGERS_ONLY(__ad_nn_plan_broadcast, "writes:int reads:int");
INTEGERS_ONLY(__ad_nn_plan_table, "reads:int value value");
INTEGERS_ONLY(__ad_nn_part, "value value");
INTEGERS_ONLY(__ad_nn_kind, "value");
INTEGERS_ONLY(__ad_nn_elements, "value value");
INTEGERS_ONLY(__ad_nn_memo_bytes, "value");
INTEGERS_ONLY(__ad_nn_copy_memo, "value fills:int reads:int");

/* The tape itself is ordinary memory, which a device cannot use, and is kept between calls only up
 * to a limit. So it serves only where a budget has to count the bytes. */
static void *buffer_on_tape(ad_tape *tape, size_t bytes) {
    if (ad_has_budget(tape))
        return ad_allocate(tape, bytes);
    void *buffer = ad_nn_alloc(bytes);
    ad_release_with(tape, buffer, ad_nn_free);
    return buffer;
}

/* A memo that an inner derivative has asked for lasts, and serves the outer one too. */
static int32_t *memo_for_reverse(ad_tape *tape, PlanId plan, int32_t *memo, bool is_needed) {
    return memo || !is_needed ? memo : buffer_on_tape(tape, __ad_nn_memo_bytes(plan));
}

static size_t memo_bytes(PlanId plan, const int32_t *memo) {
    return memo ? __ad_nn_memo_bytes(plan) : 0;
}

static bool is_softmax(Kind kind) { return kind == KIND_SOFTMAX || kind == KIND_LOG_SOFTMAX; }

#define TEMPLATE "runtime/nn/rules.inc"
#include "runtime/nn/each_real.h"
