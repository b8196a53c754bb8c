/* A shadow starts as zeros and lasts until the derivative is done with it. It is on the stack where
 * that is safe, with the program's own allocator where it is freed by the program or left to the
 * caller, and otherwise on the tape, which needs no `free`. That of a mapped object is in the map,
 * where it must be told from the shadows of earlier objects at the same address. */
#include "plugin/generate/untyped.h"

#include "ir/bridge.h"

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
bool shadow_on_heap(Derivation *derivation, const Object *object) {
    if (!is_allocated_with_shadow(derivation, object))
        return false;
    if (is_collapsed(object) && object->worlds & WORLD_SHADOWED)
        set_add(derivation->arena, &derivation->heap_shadowed, derivation->types->universal);
    return set_add(derivation->arena, &derivation->heap_shadowed, object);
}

/* Forward mode frees a shadow with its primal, unless that may outlive the call. All that one `free` may
 * release must be alike. */
void place_heap_shadows(Derivation *derivation) {
    vec_each (object, &derivation->types->memory.objects)
        if ((*object)->worlds & WORLD_SHADOWED || (!is_reverse(derivation) && !(*object)->worlds))
            shadow_on_heap(derivation, *object);
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (call, &derivation->program->instructions) {
            Value pointer = heap_operand(derivation->program, *call);
            if (!pointer || !is_mirrored(derivation, *call, pointer))
                continue;
            vec_each (target, targets_of(derivation->types, pointer))
                changed |= shadow_on_heap(derivation, target->object);
        }
    }
}

static Value times(Builder builder, Value size, unsigned factor) {
    return factor == 1
               ? size
               : LLVMBuildMul(builder, size, LLVMConstInt(LLVMTypeOf(size), factor, false), "");
}

Value allocate_alike(Derivation *derivation, Value allocation, unsigned factor) {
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
           (!is_static_alloca(alloca) && !derivation->unit->target->has_fast_heap);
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
        call_runtime(derivation, builder, "__ad_map_wipe", (Value[]){shadow, bytes});
}

static Value map_shadow(Derivation *derivation, Body *body, Value allocation, Value bytes) {
    Builder builder = derivation->builder;
    Value shadow = find_in_map(derivation, builder, body->tape, allocation);
    if (!is_reverse(derivation))
        wipe_shadow(derivation, builder, allocation, shadow, bytes);
    else if (uses_pointer_table(derivation->activity) &&
             may_hold(object_of(derivation->types, allocation), KIND_POINTER))
        build_runtime_call(derivation, "__ad_map_forget_pointers",
                           (Value[]){body->tape, shadow, bytes});
    return shadow;
}

void reverse_mapped_allocation(Derivation *derivation, Builder builder, Value allocation) {
    Value shadow = shadow_of(derivation, allocation, allocation);
    position_after(derivation->builder, allocation);
    Value bytes = build_allocated_bytes(derivation->builder, allocation);
    wipe_shadow(derivation, builder, allocation, shadow, bytes);
    clear_marks(derivation, builder, allocation, shadow, bytes);
}

Value shadow_by_feature(Derivation *derivation, Builder builder, Value tape, const Object *object,
                        Value memory, Value bytes) {
    each_hook (allocate, derivation->session, allocate) {
        Value shadow = allocate(derivation, builder, tape, object, memory, bytes);
        if (shadow)
            return shadow;
    }
    return NULL;
}

Value allocate_shadow(Derivation *derivation, Body *body, Value allocation) {
    Builder builder = derivation->builder;
    const Object *object = object_of(derivation->types, allocation);
    unsigned factor = is_interleaved(derivation, allocation) ? derivation->width : 1;
    position_after(builder, allocation);
    Value bytes = times(builder, build_allocated_bytes(builder, allocation), factor);
    if (object->is_mapped)
        return map_shadow(derivation, body, allocation, bytes);
    Value shadow = shadow_by_feature(derivation, builder, body->tape, object, allocation, bytes);
    if (shadow)
        return shadow;
    bool is_alike = LLVMIsAAllocaInst(allocation) ? fits_stack(derivation, body, allocation)
                                                  : set_has(&derivation->heap_shadowed, object);
    shadow = is_alike ? allocate_alike(derivation, allocation, factor)
                      : allocate_on_tape(derivation, builder, body->tape, build_i64(derivation, 1),
                                         bytes);
    if (!is_alike || !has_trait(derivation->program, allocation, TRAIT_ZEROES) ||
        is_user_allocation(allocation))
        build_clear(builder, shadow, bytes);
    return factor == 1 ? in_each_lane(derivation, shadow) : shadow;
}

static void free_later(Derivation *derivation, const Body *body, Value call, Value memory) {
    each_hook (hook, derivation->session, release)
        if (hook(derivation, body, call, memory))
            return;
    Value release = user_release_of(call);
    build_runtime_call(derivation, release ? "__ad_tape_free_with" : "__ad_tape_free_later",
                       (Value[]){body->tape, memory, release});
}

/* `realloc` copies what both the memory and its shadow can give. */
static void measure_shadow(Derivation *derivation, Value call, Value shadow) {
    Builder builder = derivation->builder;
    Values users = users_of(derivation->arena, call), sizes = {0};
    position_after(builder, call);
    push_lanes(derivation, builder, build_call(builder, callee_of(call), &shadow, 1), &sizes);
    Value least = call;
    vec_each (size, &sizes)
        least = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, *size, least, ""),
                                *size, least, "");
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
    Value shadow = unless_mapped(derivation, pointer, place.shadow);
    if (!is_void(LLVMTypeOf(call))) {
        measure_shadow(derivation, call, shadow);
        return;
    }
    Value is_own = LLVMBuildICmp(builder, LLVMIntEQ, shadow, pointer, "");
    shadow = LLVMBuildSelect(builder, is_own, LLVMConstNull(LLVMTypeOf(pointer)), shadow, "");
    if (is_reverse(derivation)) {
        free_later(derivation, body, call, shadow);
        return;
    }
    Value mirrored = LLVMInstructionClone(call);
    LLVMInsertIntoBuilder(builder, mirrored);
    replace_operand(mirrored, pointer, shadow);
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
        if (!pointer || !is_void(LLVMTypeOf(*call)) || set_has(&derivation->settled, *call) ||
            !is_retained(derivation, pointer))
            continue;
        position_before(derivation->builder, *call);
        free_later(derivation, body, *call, pointer);
        vec_push(derivation->arena, &derivation->obsolete, *call);
    }
}
