/* Tells the runtime what a step allocates and frees. A later step may hold a pointer to such a *tracked* block, so the
 * runtime decides when it is freed, and may hand a rerun the block of an earlier run in the place of a new one. */
#include "plugin/budget/reruns.h"

#include "rules/cuda.h"
#include "rules/library.h"

bool is_tracked(const Reruns *reruns, const Object *object) {
    return reruns->step && object->kind == OBJECT_HEAP && !is_transient(reruns, object);
}

static Value or_null(const Derivation *derivation, Value function) {
    return function ? function : LLVMConstNull(pointer_type(derivation->unit->context));
}

bool free_tracked(Derivation *derivation, const Body *body, Value call, Value memory) {
    if (!body->runs_again || !reruns_of(derivation)->step)
        return false;
    build_runtime_call(derivation, "__ad_budget_free",
                       (Value[]){body->tape, memory, or_null(derivation, user_release_of(call))});
    return true;
}

void track_frees(Derivation *derivation) {
    const Reruns *reruns = reruns_of(derivation);
    vec_each (body, &reruns->bodies)
        vec_each (call, &(*body)->routine->instructions) {
            Value memory = heap_operand(derivation->program, *call);
            if (!memory || !is_void(LLVMTypeOf(*call)))
                continue;
            position_before(derivation->builder, *call);
            if (set_has(&reruns->skipped, *call)) {
                set_add(derivation->arena, &derivation->settled, *call);
            } else if (free_tracked(derivation, *body, *call, memory)) {
                set_add(derivation->arena, &derivation->settled, *call);
                vec_push(derivation->arena, &derivation->obsolete, *call);
            }
        }
}

/* Only a shadow that the caller may come to own is from the program's own allocator. */
Value allocate_tracked_shadow(Derivation *derivation, Builder builder, Value tape,
                              const Object *object, Value allocation, Value bytes) {
    if (!is_tracked(reruns_of(derivation), object))
        return NULL;
    bool is_callers = object->worlds & WORLD_SHADOWED;
    Value release = is_callers ? user_release_for(allocation) : NULL;
    Value shadow =
        is_cuda_memory_call(allocation)
            ? call_runtime(derivation, builder, "__ad_cuda_budget_shadow",
                           (Value[]){tape, allocation, bytes, build_i64(derivation, is_callers),
                                     operand(allocation, 1), operand(allocation, 2),
                                     operand(allocation, 3)})
            : call_runtime(derivation, builder, "__ad_budget_shadow",
                           (Value[]){tape, allocation, bytes,
                                     or_null(derivation, release ? callee_of(allocation) : NULL),
                                     or_null(derivation, release),
                                     build_i64(derivation, is_callers)});
    return is_interleaved(derivation, allocation) ? shadow : in_each_lane(derivation, shadow);
}

static void note_transient(Derivation *derivation, const Body *body, Value allocation) {
    Builder builder = derivation->builder;
    position_before(builder, LLVMGetBasicBlockTerminator(block_of(allocation)));
    Value bytes = build_size(builder, allocation);
    build_runtime_call(derivation, "__ad_budget_transient",
                       (Value[]){body->tape, allocation, bytes});
    if (!needs_shadow(derivation->activity, allocation) ||
        object_of(derivation->types, allocation)->is_mapped)
        return;
    unsigned lanes = is_interleaved(derivation, allocation) ? derivation->width : 1;
    bytes = LLVMBuildMul(builder, bytes, build_i64(derivation, lanes), "");
    build_runtime_call(derivation, "__ad_budget_transient",
                       (Value[]){body->tape, shadow_of(derivation, allocation, allocation), bytes});
}

/* Such as to align it, after which its shadow fits only that very address. */
static Set find_objects_used_as_bits(const Derivation *derivation) {
    Set objects = {0};
    vec_each (bits, &derivation->program->instructions)
        if (operation_of(derivation->program, *bits) == OPERATION_BITS ||
            has_trait(derivation->program, *bits, TRAIT_MASKS_ADDRESS))
            for (unsigned i = 0; i < operand_count(*bits); i++)
                vec_each (target, targets_of(derivation->types, operand(*bits, i)))
                    set_add(derivation->arena, &objects, target->object);
    return objects;
}

void track_allocations(Derivation *derivation) {
    Reruns *reruns = reruns_of(derivation);
    if (!reruns->bodies.count)
        return;
    reruns->used_as_bits = find_objects_used_as_bits(derivation);
    vec_each (body, &reruns->bodies)
        vec_each (allocation, &(*body)->routine->instructions) {
            if (operation_of(derivation->program, *allocation) != OPERATION_ALLOCATE)
                continue;
            const Object *object = object_of(derivation->types, *allocation);
            if (is_tracked(reruns, object))
                vec_push(derivation->arena, &reruns->blocks, (Allocation){*body, *allocation});
            else if (set_has(&reruns->transients, object) ||
                     (is_collapsed(object) && is_transient(reruns, object)))
                note_transient(derivation, *body, *allocation);
        }
}

void reuse_blocks(Reruns *reruns) {
    Derivation *derivation = reruns->derivation;
    Builder builder = derivation->builder;
    Context context = derivation->unit->context;
    vec_each (block, &reruns->blocks) {
        Value call = block->instruction, release = user_release_for(call);
        bool has_contents = has_trait(derivation->program, call, TRAIT_ZEROES);
        const Object *object = object_of(derivation->types, call);
        bool must_stay = set_has(&reruns->used_as_bits, object) || is_collapsed(object);
        if (is_cuda_memory_call(call)) { /* which is always aligned alike */
            release = runtime_declare(&derivation->session->runtime, "__ad_cuda_release");
            must_stay = false;
        }
        position_after(builder, call);
        Value memory = build_runtime_call(
            derivation, "__ad_budget_allocated",
            (Value[]){block->body->tape, or_null(derivation, NULL), build_size(builder, call),
                      or_null(derivation, release), constant_i64(context, has_contents),
                      constant_i64(context, must_stay)});
        LLVMReplaceAllUsesWith(call, memory);
        LLVMSetOperand(memory, 1, call);
    }
}
