/* A shadow starts as zeros and lasts until the derivative is done with it. It is on the stack where
 * that is safe, with the program's own allocator where it is freed by the program or left to the
 * caller, and otherwise on the tape, which needs no `free`. */
#include "plugin/generate/derivation.h"

#include "ir/bridge.h"
#include "plugin/generate/budget/reruns.h"
#include "plugin/generate/contexts/mapped.h"
#include "plugin/generate/cuda/shadows.h"
#include "rules/cuda.h"
#include "rules/library.h"

enum { LARGEST_STACK_SHADOW = 1 << 16, CACHE_LINE = 64 };

static bool is_heap_shadowed(const Derivation *derivation, Value pointer) {
    vec_each (target, targets_of(derivation->types, pointer))
        if (set_has(&derivation->heap_shadowed, target->object))
            return true;
    return false;
}

/* What a context points to may be freed under a name that does not tell where its shadow is. */
static bool shares_heap_with_map(const Derivation *derivation) {
    if (!uses_map(derivation->activity) || derivation->reruns)
        return false;
    vec_each (object, &derivation->types->memory.objects)
        if ((*object)->kind == OBJECT_HEAP && (*object)->worlds & (WORLD_CONTEXT | WORLD_GLOBAL))
            return true;
    return false;
}

/* Whether a call that frees or measures memory does so to the shadow too. `realloc` asks the allocator
 * how large a shadow is, unless they are all made large enough. */
static bool is_mirrored(const Derivation *derivation, Value call, Value pointer) {
    if (is_void(LLVMTypeOf(call)))
        return is_heap_shadowed(derivation, pointer);
    vec_each (target, targets_of(derivation->types, pointer))
        if (caller_sees_shadow(target->object))
            return true;
    return !derivation->pads_shadows || is_heap_shadowed(derivation, pointer);
}

static bool prefers_heap(const Derivation *derivation, const Object *object) {
    if (object->kind != OBJECT_HEAP || !has_shadow(derivation->activity, object))
        return false;
    if (is_tracked(derivation, object))
        return true;
    /* Forward mode frees a shadow with its primal, unless that may outlive the call. */
    return object->worlds & WORLD_SHADOWED ||
           (!is_reverse(derivation) && !object->worlds && !derivation->pads_shadows);
}

/* All that one `free` may release must be alike. */
void place_heap_shadows(Derivation *derivation) {
    derivation->pads_shadows = shares_heap_with_map(derivation);
    vec_each (object, &derivation->types->memory.objects)
        if (prefers_heap(derivation, *object))
            set_add(derivation->arena, &derivation->heap_shadowed, *object);
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (call, &derivation->program->instructions) {
            Value pointer = heap_operand(derivation->program, *call);
            if (!pointer || !is_mirrored(derivation, *call, pointer))
                continue;
            vec_each (target, targets_of(derivation->types, pointer))
                if (target->object->kind == OBJECT_HEAP &&
                    has_shadow(derivation->activity, target->object))
                    changed |=
                        set_add(derivation->arena, &derivation->heap_shadowed, target->object);
        }
    }
}

static Value times(Builder builder, Value size, unsigned factor) {
    return factor == 1
               ? size
               : LLVMBuildMul(builder, size, LLVMConstInt(LLVMTypeOf(size), factor, false), "");
}

static Value allocate_alike(Derivation *derivation, Value allocation, unsigned factor) {
    Builder builder = derivation->builder;
    Value shadow = LLVMInstructionClone(allocation);
    Value sizes[2];
    size_operands(allocation, sizes);
    /* An alignment may be the same constant as the size, and comes before it. */
    unsigned index = operand_count(allocation) - 1;
    while (operand(allocation, index) != sizes[0])
        index--;
    LLVMSetOperand(shadow, index, times(builder, sizes[0], factor));
    LLVMInsertIntoBuilder(builder, shadow);
    if (LLVMIsAAllocaInst(shadow) && factor > 1)
        LLVMSetAlignment(shadow, CACHE_LINE);
    if (LLVMIsACallInst(allocation)) {
        Value failed = LLVMBuildAnd(builder, LLVMBuildIsNull(builder, shadow, ""),
                                    LLVMBuildIsNotNull(builder, allocation, ""), "");
        fail_if(derivation, builder, failed,
                (Problem){allocation, "no memory for the shadow of this allocation",
                          "give the program more memory"});
    }
    return shadow;
}

static bool fits_stack(const Derivation *derivation, const Body *body, Value alloca) {
    bool is_small = constant_size(alloca) <= LARGEST_STACK_SHADOW / derivation->width;
    if (is_reverse(derivation))
        return body->is_combined && is_static_alloca(alloca) && is_small;
    return is_small || !is_static_alloca(alloca) || !body->routine->runs_once;
}

Shadows allocate_shadows(Derivation *derivation, Body *body, Value allocation) {
    Builder builder = derivation->builder;
    Value zero = constant_i64(derivation->unit->context, 0);
    bool on_stack = LLVMIsAAllocaInst(allocation);
    bool is_alike =
        on_stack ? fits_stack(derivation, body, allocation)
                 : set_has(&derivation->heap_shadowed, object_of(derivation->types, allocation));
    position_after(builder, allocation);
    unsigned factor = is_interleaved(derivation, allocation) ? derivation->width : 1;
    bool is_padded = derivation->pads_shadows && !is_alike && !on_stack &&
                     !is_user_allocation(allocation) && !calls_named(allocation, "__ad_");
    Value bytes = times(builder,
                        is_padded ? runtime_call(&derivation->session->runtime, builder,
                                                 "__ad_usable_size", &allocation)
                                  : build_size(builder, allocation),
                        factor);
    if (!on_stack)
        bytes = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, allocation, ""), zero, bytes, "");
    if (is_tracked(derivation, object_of(derivation->types, allocation)))
        return allocate_tracked_shadows(derivation, body, allocation, bytes,
                                        derivation->width / factor);
    Shadows shadows = new_shadows(derivation);
    for (unsigned lane = 0; lane < derivation->width / factor; lane++) {
        if (is_cuda_memory_call(allocation)) {
            shadows[lane] = allocate_alike(derivation, allocation, factor);
            adopt_cuda_shadow(derivation, body, allocation, shadows[lane], bytes);
            continue;
        }
        if (is_nn_buffer(allocation)) {
            shadows[lane] = allocate_nn_shadow(derivation, body, allocation, bytes);
            continue;
        }
        shadows[lane] = is_alike
                            ? allocate_alike(derivation, allocation, factor)
                            : allocate_on_tape(derivation, builder, body->tape,
                                               constant_i64(derivation->unit->context, 1), bytes);
        if (!is_alike || !calls_named(allocation, "calloc"))
            build_clear(builder, shadows[lane], bytes);
    }
    return factor > 1 ? all_lanes(derivation, shadows[0]) : shadows;
}

static void free_later(Derivation *derivation, Body *body, Value call, Value pointer) {
    Value release = user_release_of(call);
    if (frees_tracked(derivation, call)) {
        free_tracked(derivation, body, pointer, release);
        return;
    }
    runtime_call(&derivation->session->runtime, derivation->builder,
                 release ? "__ad_tape_free_with" : "__ad_tape_free_later",
                 (Value[]){body->tape, pointer, release});
}

/* `realloc` copies what both the memory and its shadow can give. */
static void measure_shadows(Derivation *derivation, Value call, Shadows shadows) {
    Builder builder = derivation->builder;
    Values users = {0};
    each_use (use, call)
        vec_push(derivation->arena, &users, LLVMGetUser(use));
    position_after(builder, call);
    Value least = call;
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        Value size = build_call(builder, callee_of(call), &shadows[lane], 1);
        least = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, size, least, ""), size,
                                least, "");
    }
    vec_each (user, &users)
        replace_operand(*user, call, least);
}

void mirror_heap_call(Derivation *derivation, Body *body, Value call) {
    Builder builder = derivation->builder;
    Value pointer = heap_operand(derivation->program, call);
    if (!needs_shadow(derivation->activity, pointer))
        return;
    Place place = place_of(derivation, call, pointer);
    if (!is_mirrored(derivation, call, pointer))
        return;
    position_before(builder, call);
    place.shadows = unless_mapped(derivation, pointer, place.shadows);
    if (!is_void(LLVMTypeOf(call))) {
        measure_shadows(derivation, call, place.shadows);
        return;
    }
    for (unsigned lane = 0; lane < (place.is_interleaved ? 1 : derivation->width); lane++) {
        Value is_own = LLVMBuildICmp(builder, LLVMIntEQ, place.shadows[lane], pointer, "");
        Value shadow = LLVMBuildSelect(builder, is_own, LLVMConstNull(LLVMTypeOf(pointer)),
                                       place.shadows[lane], "");
        if (is_reverse(derivation)) {
            free_later(derivation, body, call, shadow);
            continue;
        }
        Value mirrored = LLVMInstructionClone(call);
        LLVMInsertIntoBuilder(builder, mirrored);
        replace_operand(mirrored, pointer, shadow);
    }
}

/* Memory that others can point to may be read again under another name. */
static bool is_retained(const Derivation *derivation, Value pointer) {
    vec_each (target, targets_of(derivation->types, pointer))
        if (target->object->worlds || set_has(&derivation->retained, target->object))
            return true;
    return false;
}

void postpone_frees(Derivation *derivation, Body *body) {
    vec_each (call, &body->routine->instructions) {
        Value pointer = heap_operand(derivation->program, *call);
        if (!pointer || !is_void(LLVMTypeOf(*call)) || is_done_once(derivation, *call) ||
            !(is_retained(derivation, pointer) || frees_tracked(derivation, *call)))
            continue;
        position_before(derivation->builder, *call);
        free_later(derivation, body, *call, pointer);
        vec_push(derivation->arena, &derivation->obsolete, *call);
    }
}
