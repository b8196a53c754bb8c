/* A shadow starts as zeros and lasts until the derivative is done with it. It is on the stack where
 * that is safe, with the program's own allocator where it is freed by the program or left to the
 * caller, and otherwise on the tape, which needs no `free`. That of a mapped object is in the map,
 * where it must be told from the shadows of earlier objects at the same address. */
#include "plugin/generate/derivation.h"

#include "ir/bridge.h"
#include "plugin/generate/budget/reruns.h"
#include "plugin/generate/contexts/mapped.h"
#include "plugin/generate/contexts/untyped.h"
#include "plugin/generate/cuda/shadows.h"
#include "rules/cuda.h"

enum { LARGEST_STACK_SHADOW = 1 << 16, CACHE_LINE = 64, LARGEST_CLEARED_VARIABLE = 256 };

static bool is_heap_shadowed(const Derivation *derivation, Value pointer) {
    vec_each (target, targets_of(derivation->types, pointer))
        if (set_has(&derivation->heap_shadowed, target->object))
            return true;
    return points_to_collapsed(derivation->types, pointer) &&
           set_has(&derivation->heap_shadowed, derivation->types->universal);
}

/* Whether a call that frees or measures memory does so to the shadow too. */
static bool is_mirrored(const Derivation *derivation, Value call, Value pointer) {
    return !is_void(LLVMTypeOf(call)) || is_heap_shadowed(derivation, pointer);
}

static bool is_allocated_with_shadow(const Derivation *derivation, const Object *object) {
    return object->kind == OBJECT_HEAP && !object->is_mapped &&
           has_shadow(derivation->activity, object);
}

/* The universal object stands for a guest here, too. */
static bool shadow_on_heap(Derivation *derivation, const Object *object) {
    if (is_collapsed(object) && object->worlds & WORLD_SHADOWED)
        set_add(derivation->arena, &derivation->heap_shadowed, derivation->types->universal);
    return set_add(derivation->arena, &derivation->heap_shadowed, object);
}

static bool prefers_heap(const Derivation *derivation, const Object *object) {
    if (!is_allocated_with_shadow(derivation, object))
        return false;
    if (is_tracked(derivation, object))
        return true;
    /* Forward mode frees a shadow with its primal, unless that may outlive the call. */
    return object->worlds & WORLD_SHADOWED || (!is_reverse(derivation) && !object->worlds);
}

/* All that one `free` may release must be alike. */
void place_heap_shadows(Derivation *derivation) {
    vec_each (object, &derivation->types->memory.objects)
        if (prefers_heap(derivation, *object))
            shadow_on_heap(derivation, *object);
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (call, &derivation->program->instructions) {
            Value pointer = heap_operand(derivation->program, *call);
            if (!pointer || !is_mirrored(derivation, *call, pointer))
                continue;
            vec_each (target, targets_of(derivation->types, pointer))
                if (is_allocated_with_shadow(derivation, target->object))
                    changed |= shadow_on_heap(derivation, target->object);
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
    bool repeats = !body->routine->runs_once || loop_of(derivation->program, alloca);
    return is_small || repeats || (!is_static_alloca(alloca) && derivation->width == 1) ||
           (!is_static_alloca(alloca) && !runs_on_host(derivation->unit->module));
}

/* None, if it has failed. */
static Value build_allocated_bytes(Builder builder, Value allocation) {
    Value bytes = build_size(builder, allocation);
    if (LLVMIsAAllocaInst(allocation))
        return bytes;
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, allocation, ""),
                           LLVMConstNull(LLVMTypeOf(bytes)), bytes, "");
}

bool is_mapped_allocation(const Derivation *derivation, Value instruction) {
    const Object *object = object_of(derivation->types, instruction);
    return object && object->is_mapped && !object->home && may_hold(object, KINDS_FLOATING) &&
           needs_shadow(derivation->activity, instruction);
}

static void wipe_shadow(Derivation *derivation, Builder builder, Value allocation, Value shadow,
                        Value bytes) {
    if (LLVMIsAAllocaInst(allocation) && constant_size(allocation) <= LARGEST_CLEARED_VARIABLE)
        build_clear(builder, shadow, bytes);
    else
        call_map(derivation, builder, "__ad_map_wipe", (Value[]){shadow, bytes});
}

static Shadows map_shadows(Derivation *derivation, Body *body, Value allocation) {
    Builder builder = derivation->builder;
    const Object *object = object_of(derivation->types, allocation);
    Shadows shadows = find_in_map(derivation, builder, body->tape, allocation);
    Value bytes = build_allocated_bytes(builder, allocation);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        if (!is_reverse(derivation))
            wipe_shadow(derivation, builder, allocation, shadows[lane], bytes);
        else if (uses_pointer_table(derivation->activity) && may_hold(object, KIND_POINTER))
            build_runtime_call(derivation, "__ad_map_forget_pointers",
                               (Value[]){body->tape, shadows[lane], bytes});
    return shadows;
}

void reverse_mapped_allocation(Derivation *derivation, Builder builder, Value allocation) {
    Shadows shadows = shadows_of(derivation, allocation, allocation);
    position_after(derivation->builder, allocation);
    Value bytes = build_allocated_bytes(derivation->builder, allocation);
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        wipe_shadow(derivation, builder, allocation, shadows[lane], bytes);
        clear_marks(derivation, builder, allocation, shadows[lane], bytes);
    }
}

Shadows allocate_shadows(Derivation *derivation, Body *body, Value allocation) {
    Builder builder = derivation->builder;
    bool on_stack = LLVMIsAAllocaInst(allocation);
    bool is_alike =
        on_stack ? fits_stack(derivation, body, allocation)
                 : set_has(&derivation->heap_shadowed, object_of(derivation->types, allocation));
    position_after(builder, allocation);
    if (object_of(derivation->types, allocation)->is_mapped)
        return map_shadows(derivation, body, allocation);
    unsigned factor = is_interleaved(derivation, allocation) ? derivation->width : 1;
    Value bytes = times(builder, build_allocated_bytes(builder, allocation), factor);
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
        if (has_trait(derivation->program, allocation, TRAIT_DEVICE_MEMORY)) {
            shadows[lane] = allocate_nn_shadow(derivation, body, allocation, bytes);
            continue;
        }
        shadows[lane] = is_alike
                            ? allocate_alike(derivation, allocation, factor)
                            : allocate_on_tape(derivation, builder, body->tape,
                                               constant_i64(derivation->unit->context, 1), bytes);
        if (!is_alike || !has_trait(derivation->program, allocation, TRAIT_ZEROES) ||
            is_user_allocation(allocation))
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
