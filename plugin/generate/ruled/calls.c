/* Calls of the user's rules, by the convention of docs/user-rules.md.
 *
 *     tangent(arguments and derivatives, &tangent of the result) -> result
 *     augment(tape, &saved, arguments) -> result
 *     reverse(saved, arguments and derivatives, adjoint of the result)
 *
 * A rule knows one direction, so it runs once for each. library_calls.c has what differs for the
 * rules that libad ships. */
#include "plugin/generate/ruled/calls.h"

#include "activity/ruled.h"
#include "plugin/generate/contexts/mapped.h"
#include "rules/described.h"

const UserRules *rules_of(const Derivation *derivation, Value call) {
    return user_rules_of(derivation->session, callee_of(call));
}

Value null_pointer(const Derivation *derivation) {
    return LLVMConstNull(pointer_type(derivation->unit->context));
}

static Value null_if_own(Builder builder, Value shadow, Value primal) {
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, shadow, primal, ""),
                           LLVMConstNull(LLVMTypeOf(shadow)), shadow, "");
}

/* A member of a struct, or a sink on the stack if the pointer to the struct is null. */
static Value member_address(Builder builder, Value pointer, int64_t offset) {
    Value sink = build_entry_alloca(builder, LLVMTypeOf(pointer));
    return LLVMBuildSelect(
        builder, LLVMBuildIsNull(builder, pointer, ""), sink,
        build_offset(builder, pointer, constant_i64(context_of(pointer), offset)), "");
}

static Value load_member(Builder builder, Value pointer, int64_t offset) {
    Value member =
        LLVMBuildLoad2(builder, LLVMTypeOf(pointer), member_address(builder, pointer, offset), "");
    LLVMSetAlignment(member, 1);
    return member;
}

/* Returns the patches that put the old pointers back. Last first, as two may be for one place. */
static Patches apply_patches(Arena *arena, Builder builder, const Patches *patches) {
    Patches old = {0};
    for (unsigned i = patches->count; i > 0; i--) {
        const Patch *patch = &patches->at[i - 1];
        vec_push(arena, &old,
                 (Patch){patch->shadow, patch->offset,
                         load_member(builder, patch->shadow, patch->offset)});
        Value address = member_address(builder, patch->shadow, patch->offset);
        LLVMSetAlignment(LLVMBuildStore(builder, patch->pointer, address), 1);
    }
    return old;
}

Value call_rule(Arena *arena, Builder builder, Value rule, const Values *arguments,
                const Direction *direction) {
    Patches old = apply_patches(arena, builder, &direction->patches);
    Value result = build_call(builder, rule, arguments->at, arguments->count);
    apply_patches(arena, builder, &old);
    return result;
}

static void add_shadow(Derivation *derivation, Value call, unsigned index, RuledCall *ruled) {
    const Activity *activity = derivation->activity;
    Builder builder = derivation->builder;
    Value pointer = operand(call, index);
    Shadows shadows = place_of(derivation, call, pointer).shadows;
    InnerPointers inner = unfit_inner_pointers(activity, call, index, is_reverse(derivation));
    position_before(builder, call);
    shadows = claim_argument(derivation, call, index, shadows);
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        Direction *direction = &ruled->directions[lane];
        Value shadow = may_be_constant(activity, pointer)
                           ? null_if_own(builder, shadows[lane], pointer)
                           : shadows[lane];
        direction->shadows[index] = shadow;
        vec_each (offset, &inner.offsets)
            vec_push(derivation->arena, &direction->patches,
                     (Patch){shadow, *offset,
                             null_if_own(builder, load_member(builder, shadow, *offset),
                                         load_member(builder, pointer, *offset))});
    }
}

/* Whether anything goes in that has not turned out constant. */
static Value build_has_active_input(Derivation *derivation, Value call, const Value *shadows) {
    Builder builder = derivation->builder;
    Value any = LLVMConstNull(LLVMInt1TypeInContext(derivation->unit->context));
    for (unsigned i = 0; i < operand_count(call); i++)
        if (shadows[i] && described_argument(call, i).use != USE_FILLS)
            any = LLVMBuildOr(builder, any, LLVMBuildIsNotNull(builder, shadows[i], ""), "");
        else if (is_varied(derivation->activity, operand(call, i)))
            return constant_true(derivation->unit->context);
    return any;
}

static void check_outputs(Derivation *derivation, Value call, const Value *shadows) {
    Builder builder = derivation->builder;
    for (unsigned i = 0; i < operand_count(call); i++) {
        if (!rule_must_have_shadow(derivation->activity, call, i))
            continue;
        Value is_constant = LLVMBuildAnd(builder, LLVMBuildIsNull(builder, shadows[i], ""),
                                         LLVMBuildIsNotNull(builder, operand(call, i), ""), "");
        Value is_varied = build_has_active_input(derivation, call, shadows);
        fail_if(derivation, builder, LLVMBuildAnd(builder, is_constant, is_varied, ""),
                constant_output_problem(derivation->activity, call, i));
    }
}

/* Leaves the builder before the call. */
static RuledCall *open_call(Derivation *derivation, Value call) {
    RuledCall *ruled = arena_new(derivation->arena, RuledCall);
    map_set(derivation->arena, &derivation->ruled_call_of, call, ruled);
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        Value *shadows = arena_array(derivation->arena, Value, operand_count(call));
        for (unsigned i = 0; i < operand_count(call); i++)
            if (described_argument(call, i).use != USE_VALUE)
                shadows[i] = null_pointer(derivation);
        ruled->directions[lane].shadows = shadows;
    }
    for (unsigned i = 0; i < operand_count(call); i++)
        if (rule_takes_shadow(derivation->activity, call, i) &&
            needs_shadow(derivation->activity, operand(call, i)))
            add_shadow(derivation, call, i, ruled);
    position_before(derivation->builder, call);
    if (is_remote_call(call))
        supply_arguments(derivation, call, ruled);
    else
        check_outputs(derivation, call, ruled->directions[0].shadows);
    return ruled;
}

void add_pairs(Arena *arena, Values *arguments, Value call, const Direction *direction,
               const Value *numbers) {
    for (unsigned i = 0; i < operand_count(call); i++) {
        Value supplied = direction->supplied ? direction->supplied[i] : NULL;
        vec_push(arena, arguments, supplied ? supplied : operand(call, i));
        if (direction->shadows[i] || numbers[i])
            vec_push(arena, arguments, numbers[i] ? numbers[i] : direction->shadows[i]);
    }
}

Value zeroed_slot(Builder builder, Type type) {
    Value slot = build_entry_alloca(builder, type);
    LLVMBuildStore(builder, LLVMConstNull(type), slot);
    return slot;
}

/* Returns the tangent of the result, or null. */
static Value call_tangent_rule(Derivation *derivation, Value call, RuledCall *ruled,
                               unsigned lane) {
    Builder builder = derivation->builder;
    Value *tangents = arena_array(derivation->arena, Value, operand_count(call));
    for (unsigned i = 0; i < operand_count(call); i++) {
        Type type = LLVMTypeOf(operand(call, i));
        if (is_float(type))
            tangents[i] =
                lane_of(derivation, builder,
                        or_zero(derivation, tangent_of(derivation, operand(call, i)), type), lane);
    }
    Values arguments = {0};
    add_pairs(derivation->arena, &arguments, call, &ruled->directions[lane], tangents);
    Value slot = is_float(LLVMTypeOf(call)) ? zeroed_slot(builder, LLVMTypeOf(call)) : NULL;
    if (slot)
        vec_push(derivation->arena, &arguments, slot);
    ruled->replacement = call_rule(derivation->arena, builder, rules_of(derivation, call)->tangent,
                                   &arguments, &ruled->directions[lane]);
    return slot ? load_slot(builder, slot) : NULL;
}

Value build_ruled_tangent(Derivation *derivation, Value call) {
    RuledCall *ruled = open_call(derivation, call);
    Value lanes[WIDEST] = {0};
    if (is_library_call(call))
        surround_with_tangents(derivation, call, ruled, lanes);
    else
        for (unsigned lane = 0; lane < derivation->width; lane++)
            lanes[lane] = call_tangent_rule(derivation, call, ruled, lane);
    return is_active(derivation->activity, call) && lanes[0]
               ? from_lanes(derivation, derivation->builder, lanes)
               : NULL;
}

static void call_augmented_rule(Derivation *derivation, Body *body, Value call, RuledCall *ruled) {
    Builder builder = derivation->builder;
    Value slot = zeroed_slot(builder, pointer_type(derivation->unit->context));
    Values arguments = {(Value[]){body->tape, slot}, 2, 2};
    for (unsigned i = 0; i < operand_count(call); i++) {
        Value state =
            is_library_call(call) ? build_argument_state(derivation, call, ruled, i) : NULL;
        vec_push(derivation->arena, &arguments, operand(call, i));
        if (rules_of(derivation, call)->augment_takes_shadows)
            state = ruled->directions[0].shadows[i];
        if (state)
            vec_push(derivation->arena, &arguments, state);
    }
    ruled->replacement =
        build_call(builder, rules_of(derivation, call)->augment, arguments.at, arguments.count);
    ruled->saved = load_slot(builder, slot);
}

static Cells touched_cells(const Derivation *derivation, Value call) {
    const Access *access = access_of(derivation->types, call);
    Cells cells = {0};
    vec_each (cell, &access->read)
        vec_push(derivation->arena, &cells, *cell);
    vec_each (cell, &access->written)
        vec_push(derivation->arena, &cells, *cell);
    return cells;
}

void augment_ruled_call(Derivation *derivation, Body *body, Value call) {
    RuledCall *ruled = open_call(derivation, call);
    ruled->saved = null_pointer(derivation);
    if (is_remote_call(call))
        call_before(derivation, call, ruled);
    if (rules_of(derivation, call)->augment)
        call_augmented_rule(derivation, body, call, ruled);
    Cells cells = touched_cells(derivation, call);
    vec_each (cell, &cells)
        set_add(derivation->arena, &derivation->retained, (*cell)->object);
}

/* A library rule is spared the adjoints of constants. */
static bool takes_adjoint(const Derivation *derivation, Value call, unsigned index) {
    Value argument = operand(call, index);
    return is_float(LLVMTypeOf(argument)) &&
           (!is_library_call(call) || is_active(derivation->activity, argument));
}

/* Returns a slot with the adjoint of each floating argument. */
static Value *call_reverse_rule(Sweep *sweep, Value call, unsigned lane, Value seed) {
    const RuledCall *ruled = map_get(&sweep->derivation->ruled_call_of, call);
    Value *slots = arena_array(sweep->arena, Value, operand_count(call));
    for (unsigned i = 0; i < operand_count(call); i++)
        if (takes_adjoint(sweep->derivation, call, i))
            slots[i] = zeroed_slot(sweep->builder, LLVMTypeOf(operand(call, i)));
        else if (is_float(LLVMTypeOf(operand(call, i))))
            slots[i] = null_pointer(sweep->derivation);
    Values arguments = {(Value[]){ruled->saved}, 1, 1};
    add_pairs(sweep->arena, &arguments, call, &ruled->directions[lane], slots);
    if (seed)
        vec_push(sweep->arena, &arguments, lane_of(sweep->derivation, sweep->builder, seed, lane));
    call_rule(sweep->arena, sweep->builder, rules_of(sweep->derivation, call)->reverse, &arguments,
              &ruled->directions[lane]);
    return slots;
}

void reverse_ruled_call(Sweep *sweep, Value call) {
    Derivation *derivation = sweep->derivation;
    Type type = LLVMTypeOf(call);
    Value seed = is_float(type) ? or_zero(derivation, take_adjoint(sweep, call), type) : NULL;
    Value *slots[WIDEST] = {0}, lanes[WIDEST] = {0};
    for (unsigned lane = 0; lane < derivation->width; lane++)
        slots[lane] = call_reverse_rule(sweep, call, lane, seed);
    for (unsigned i = 0; i < operand_count(call); i++) {
        if (!takes_adjoint(derivation, call, i))
            continue;
        for (unsigned lane = 0; lane < derivation->width; lane++)
            lanes[lane] = load_slot(sweep->builder, slots[lane][i]);
        contribute(sweep, operand(call, i), from_lanes(derivation, sweep->builder, lanes));
    }
}

/* A reverse rule may read a local variable after its function has returned. */
static void keep_locals(Derivation *derivation, Value call, Set *moved) {
    Cells cells = touched_cells(derivation, call);
    vec_each (cell, &cells) {
        const Object *object = (*cell)->object;
        if (object->kind != OBJECT_STACK || !set_add(derivation->arena, moved, object))
            continue;
        Body *body = body_of(derivation, function_of(object->origin));
        if (!body->is_combined || !is_static_alloca(object->origin))
            move_to_tape(derivation, body, object->origin);
    }
}

void retire_ruled_calls(Derivation *derivation) {
    Set moved = {0};
    vec_each (call, &derivation->program->instructions) {
        const RuledCall *ruled = map_get(&derivation->ruled_call_of, *call);
        if (!ruled)
            continue;
        if (is_reverse(derivation))
            keep_locals(derivation, *call, &moved);
        if (!ruled->replacement)
            continue;
        if (!is_void(LLVMTypeOf(*call)))
            LLVMReplaceAllUsesWith(*call, ruled->replacement);
        vec_push(derivation->arena, &derivation->obsolete, *call);
    }
}
