/* The host's reverse sweep only queues work, and runtime/cuda/order.c says when it waits. Here it is told where
 * an entry call starts and ends, and where other rules come between.
 *
 * A number that a kernel takes would cost a wait for each launch, to get its adjoint. If it stays the same in a
 * loop, that is summed on the device, and joins the host's adjoint once the loop has been reversed. */
#include "plugin/cuda/device.h"

#include "plugin/generate/rule_calls.h"
#include "rules/cuda.h"
#include "rules/described.h"
#include "runtime/cuda/launch.h"
#include "runtime/cuda/order.h"

static bool may_be_shared(const Cells *cells) {
    vec_each (cell, cells) {
        const Object *object = (*cell)->object;
        if (object->kind == OBJECT_HEAP ? is_cuda_memory_call(object->origin)
                                        : object->kind != OBJECT_STACK)
            return true;
    }
    return false;
}

/* Whether anything but launches and CUDA's copies may touch the shadow of managed or pinned memory. */
static bool host_shares_shadows(const Derivation *derivation) {
    vec_each (entry, &derivation->program->instructions) {
        const Access *access = access_of(derivation->types, *entry);
        if (!is_ruled_launch(*entry) && !is_cuda_memory_call(*entry) &&
            (may_be_shared(&access->read) || may_be_shared(&access->written)) &&
            has_reverse_work(derivation, *entry))
            return true;
    }
    return false;
}

void enter_host_derivative(Derivation *derivation, Builder builder, Part part) {
    if (!device_of(derivation)->uses_cuda)
        return;
    unsigned facts = part == PART_WHOLE ? 0 : CALL_IS_SPLIT;
    if (is_reverse(derivation))
        facts |= CALL_IS_REVERSE | (host_shares_shadows(derivation) ? CALL_SHARES_MEMORY : 0);
    call_runtime(derivation, builder, "__ad_cuda_enter", (Value[]){build_i64(derivation, facts)});
}

/* The tape is released before the request's call, which holds the place of all this code. */
void leave_host_derivative(Derivation *derivation, Builder builder, Part part) {
    if (!device_of(derivation)->uses_cuda)
        return;
    call_runtime(derivation, builder, "__ad_cuda_leave", NULL);
    if (part == PART_WHOLE)
        position_after(builder, derivation->request->call);
    call_runtime(derivation, builder, "__ad_cuda_close", NULL);
    if (part == PART_WHOLE)
        position_before(builder, derivation->request->call);
}

/* Sums. */

typedef struct {
    Values numbers;
    Value room;
} Sums;

/* The outermost loop around a launch in which that operand is an active number that stays the same. */
static const Loop *summing_loop(const Sweep *sweep, Value launch, unsigned index) {
    Value number = operand(launch, index);
    if (sweep->derivation->width > 1 || !is_float(LLVMTypeOf(number)) ||
        !is_active(sweep->derivation->activity, number))
        return NULL;
    const Loop *found = NULL, *own = loop_of(sweep->program, number);
    for (const Loop *loop = loop_of(sweep->program, launch); loop && !loop_contains(loop, own);
         loop = loop->parent)
        found = loop;
    return found;
}

static const Sums *sums_of(Sweep *sweep, const Loop *loop) {
    Map *known = &device_of(sweep->derivation)->sums_of;
    Sums *sums = map_get(known, loop);
    if (sums)
        return sums;
    sums = arena_new(sweep->arena, Sums);
    map_set(sweep->arena, known, loop, sums);
    for (unsigned step = loop->first_step; step <= loop->last_step; step++) {
        Value launch = sweep->routine->instructions.at[step];
        for (unsigned i = 0; is_ruled_launch(launch) && i < operand_count(launch); i++)
            if (summing_loop(sweep, launch, i) == loop && sums->numbers.count < MOST_SUMS)
                add_once(sweep->arena, &sums->numbers, operand(launch, i));
    }
    Type word = LLVMInt64TypeInContext(sweep->derivation->unit->context);
    if (sums->numbers.count)
        sums->room = build_entry_alloca(sweep->builder, LLVMArrayType2(word, SUMS_WORDS));
    return sums;
}

void reach_loop_of_launches(Sweep *sweep, const Loop *loop, bool is_done) {
    Derivation *derivation = sweep->derivation;
    const Sums *sums = device_of(derivation)->uses_cuda ? sums_of(sweep, loop) : NULL;
    if (!sums || !sums->room)
        return;
    call_runtime(derivation, sweep->builder,
                 is_done ? "__ad_cuda_close_sums" : "__ad_cuda_open_sums", (Value[]){sums->room});
    if (!is_done)
        return;
    for (unsigned i = 0; i < sums->numbers.count; i++) {
        Value number = sums->numbers.at[i];
        Value sum = call_runtime(derivation, sweep->builder, "__ad_cuda_value_of_sum",
                                 (Value[]){sums->room, build_i64(derivation, i)});
        contribute(sweep, number, LLVMBuildFPCast(sweep->builder, sum, LLVMTypeOf(number), ""));
    }
    flush_adjoints(sweep);
}

/* The name of its sum, or null. */
static Value name_sum(Sweep *sweep, Value launch, unsigned index) {
    const Loop *loop = summing_loop(sweep, launch, index);
    const Sums *sums = loop ? sums_of(sweep, loop) : NULL;
    for (unsigned i = 0; sums && i < sums->numbers.count; i++)
        if (sums->numbers.at[i] == operand(launch, index))
            return call_runtime(sweep->derivation, sweep->builder, "__ad_cuda_name_sum",
                                (Value[]){sums->room, build_i64(sweep->derivation, i)});
    return NULL;
}

bool reverse_ruled_call(Sweep *sweep, Value call) {
    Derivation *derivation = sweep->derivation;
    RuledCall *ruled =
        device_of(derivation)->uses_cuda ? map_get(&derivation->ruled_call_of, call) : NULL;
    if (!ruled)
        return false;
    if (!is_ruled_on_device(call))
        call_runtime(derivation, sweep->builder, "__ad_cuda_yield", NULL);
    if (!is_ruled_launch(call))
        return false;
    ruled->adjoints = arena_array(sweep->arena, Value, operand_count(call));
    for (unsigned i = 0; i < operand_count(call); i++)
        ruled->adjoints[i] = name_sum(sweep, call, i);
    return false;
}
