/* Calls of the user's rules, by the convention of docs/user-rules.md.
 *
 *     tangent(arguments and derivatives, &tangent of the result) -> result
 *     augment(tape, &saved, arguments) -> result
 *     reverse(saved, arguments and derivatives, adjoint of the result)
 *
 * A rule knows one direction, so it runs in each lane. A library's rule, by the convention of
 * <ad/rules.h>, stands before and after the call in the place of `tangent`, and is told what is active. */
#include "plugin/generate/rule_calls.h"

#include "activity/ruled.h"
#include "rules/described.h"

enum { STATE_ACTIVE = 1, STATE_OVERWRITTEN = 2 };

const UserRules *rules_of(const Derivation *derivation, Value call) {
    return user_rules_of(derivation->session, callee_of(call));
}

static Value null_pointer(const Derivation *derivation) {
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

static Value call_rule(Derivation *derivation, Builder builder, Value rule, const Values *arguments,
                       const RuledCall *ruled) {
    Patches old = apply_patches(derivation->arena, builder, &ruled->patches);
    Value result =
        in_each_lane(derivation, build_call(builder, rule, arguments->at, arguments->count));
    apply_patches(derivation->arena, builder, &old);
    return result;
}

static void add_shadow(Derivation *derivation, RuledCall *ruled, unsigned index) {
    const Activity *activity = derivation->activity;
    Builder builder = derivation->builder;
    Value call = ruled->call, pointer = operand(call, index);
    Value shadow = place_of(derivation, call, pointer).shadow;
    InnerPointers inner = unfit_inner_pointers(activity, call, index, is_reverse(derivation));
    position_before(builder, call);
    shadow = claim_argument(derivation, call, index, shadow);
    if (may_be_constant(activity, pointer))
        shadow = null_if_own(builder, shadow, pointer);
    ruled->shadows[index] = shadow;
    vec_each (offset, &inner.offsets)
        vec_push(derivation->arena, &ruled->patches,
                 (Patch){shadow, *offset,
                         null_if_own(builder, load_member(builder, shadow, *offset),
                                     load_member(builder, pointer, *offset))});
}

/* Whether anything goes in that has not turned out constant. */
static Value build_has_active_input(Derivation *derivation, Value call, const Value *shadows) {
    Builder builder = derivation->builder;
    Value any = LLVMConstNull(LLVMInt1TypeInContext(derivation->unit->context));
    for (unsigned i = 0; i < operand_count(call); i++) {
        Argument argument = described_argument(call, i);
        if (shadows[i] && argument.use != USE_FILLS && !argument.is_relayed)
            any = LLVMBuildOr(builder, any, LLVMBuildIsNotNull(builder, shadows[i], ""), "");
        else if (is_varied(derivation->activity, operand(call, i)))
            return constant_true(derivation->unit->context);
    }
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
    Arena *arena = derivation->arena;
    unsigned count = operand_count(call);
    RuledCall *ruled = arena_new(arena, RuledCall);
    *ruled = (RuledCall){call, arena_array(arena, Value, count),
                         .supplied = arena_array(arena, Value, count)};
    map_set(arena, &derivation->ruled_call_of, call, ruled);
    for (unsigned i = 0; i < count; i++)
        if (rule_takes_shadow(derivation->activity, call, i) &&
            needs_shadow(derivation->activity, operand(call, i)))
            add_shadow(derivation, ruled, i);
        else if (described_argument(call, i).use != USE_VALUE)
            ruled->shadows[i] = null_pointer(derivation);
    position_before(derivation->builder, call);
    for (unsigned i = 0; i < count; i++)
        each_hook (supply, derivation->session, supply)
            ruled->supplied[i] =
                ruled->supplied[i] ? ruled->supplied[i] : supply(derivation, call, i);
    int later = supplied_argument(call, "later");
    if (later > 0)
        ruled->supplied[later] =
            build_i64(derivation,
                      (int64_t)entries_read_later(derivation->activity, call, (unsigned)later - 1));
    if (!is_remote_call(call))
        check_outputs(derivation, call, ruled->shadows);
    return ruled;
}

/* Adds the call's arguments, each followed by its entry of `numbers`, or else by its shadow. */
static void add_pairs(Arena *arena, Values *arguments, const RuledCall *ruled,
                      const Value *numbers) {
    for (unsigned i = 0; i < operand_count(ruled->call); i++) {
        vec_push(arena, arguments,
                 ruled->supplied[i] ? ruled->supplied[i] : operand(ruled->call, i));
        if (ruled->shadows[i] || numbers[i])
            vec_push(arena, arguments, numbers[i] ? numbers[i] : ruled->shadows[i]);
    }
}

static Value zeroed_slot(Derivation *derivation, Builder builder, Type type) {
    return in_lane_slot(derivation, builder, LLVMConstNull(type));
}

/* A library's rule takes the tangent of a number in a slot, and null for a constant. */
static Values tangent_pairs(Derivation *derivation, const RuledCall *ruled) {
    Builder builder = derivation->builder;
    Value call = ruled->call,
          *tangents = arena_array(derivation->arena, Value, operand_count(call));
    for (unsigned i = 0; i < operand_count(call); i++) {
        Type type = LLVMTypeOf(operand(call, i));
        Value tangent = is_float(type) ? tangent_of(derivation, operand(call, i)) : NULL;
        tangent = tangent ? to_lanes(derivation, builder, tangent) : NULL;
        if (is_float(type) && is_library_call(call))
            tangents[i] =
                tangent ? in_lane_slot(derivation, builder, tangent) : null_pointer(derivation);
        else if (is_float(type))
            tangents[i] = tangent ? tangent : LLVMConstNull(type);
    }
    Values arguments = {0};
    add_pairs(derivation->arena, &arguments, ruled, tangents);
    return arguments;
}

static void call_before(Derivation *derivation, const RuledCall *ruled) {
    Value rule = rules_of(derivation, ruled->call)->before;
    if (!rule)
        return;
    Values arguments = tangent_pairs(derivation, ruled);
    call_rule(derivation, derivation->builder, rule, &arguments, ruled);
}

Value build_ruled_tangent(Derivation *derivation, Value call) {
    Builder builder = derivation->builder;
    RuledCall *ruled = open_call(derivation, call);
    if (derivation->request->traces)
        return join_ruled_call(derivation, ruled);
    bool is_library = is_library_call(call);
    Value rule =
        is_library ? rules_of(derivation, call)->after : rules_of(derivation, call)->tangent;
    if (is_library) {
        call_before(derivation, ruled);
        position_after(builder, call);
    }
    if (!rule)
        return NULL;
    Values arguments = tangent_pairs(derivation, ruled);
    Value slot =
        is_float(LLVMTypeOf(call)) ? zeroed_slot(derivation, builder, LLVMTypeOf(call)) : NULL;
    if (is_library && !is_void(LLVMTypeOf(call)))
        vec_push(derivation->arena, &arguments, call);
    if (slot)
        vec_push(derivation->arena, &arguments, slot);
    Value result = call_rule(derivation, builder, rule, &arguments, ruled);
    ruled->replacement = is_library ? NULL : result;
    return slot && is_active(derivation->activity, call)
               ? to_derivative(derivation, builder, load_slot(builder, slot))
               : NULL;
}

/* The `ad_state` of an argument, or null if it has none. */
static Value build_argument_state(Derivation *derivation, const RuledCall *ruled, unsigned index) {
    Builder builder = derivation->builder;
    Type type = LLVMInt32TypeInContext(derivation->unit->context);
    Value call = ruled->call, argument = operand(call, index);
    if (is_float(LLVMTypeOf(argument)))
        return LLVMConstInt(type, is_active(derivation->activity, argument) ? STATE_ACTIVE : 0,
                            false);
    if (described_argument(call, index).use == USE_VALUE)
        return NULL;
    Value state =
        LLVMBuildSelect(builder, build_is_overwritten(derivation, call, index),
                        LLVMConstInt(type, STATE_OVERWRITTEN, false), LLVMConstNull(type), "");
    Value has_shadow =
        to_derivative(derivation, builder, LLVMBuildIsNotNull(builder, ruled->shadows[index], ""));
    return LLVMBuildOr(builder, state,
                       LLVMBuildZExt(builder, build_any(builder, has_shadow), type, ""), "");
}

static void call_augmented_rule(Derivation *derivation, Body *body, Value call, RuledCall *ruled) {
    Builder builder = derivation->builder;
    Value slot = in_new_slot(builder, null_pointer(derivation));
    Values arguments = {(Value[]){body->tape, slot}, 2, 2};
    for (unsigned i = 0; i < operand_count(call); i++) {
        Value state = is_library_call(call) ? build_argument_state(derivation, ruled, i) : NULL;
        vec_push(derivation->arena, &arguments, operand(call, i));
        if (rules_of(derivation, call)->augment_takes_shadows)
            state = ruled->shadows[i] ? pick_lane(derivation, builder, ruled->shadows[i], 0) : NULL;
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
        call_before(derivation, ruled);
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

Value *transpose_ruled_call(Derivation *derivation, Builder builder, Value call, Value seed) {
    const RuledCall *ruled = map_get(&derivation->ruled_call_of, call);
    Value *slots = arena_array(derivation->arena, Value, operand_count(call));
    for (unsigned i = 0; i < operand_count(call); i++)
        if (ruled->adjoints && ruled->adjoints[i])
            slots[i] = ruled->adjoints[i];
        else if (takes_adjoint(derivation, call, i))
            slots[i] = zeroed_slot(derivation, builder, LLVMTypeOf(operand(call, i)));
        else if (is_float(LLVMTypeOf(operand(call, i))))
            slots[i] = null_pointer(derivation);
    Values arguments = {(Value[]){ruled->saved}, 1, 1};
    add_pairs(derivation->arena, &arguments, ruled, slots);
    if (is_float(LLVMTypeOf(call)))
        vec_push(derivation->arena, &arguments,
                 to_lanes(derivation, builder, or_zero(derivation, seed, LLVMTypeOf(call))));
    call_rule(derivation, builder, rules_of(derivation, call)->reverse, &arguments, ruled);
    for (unsigned i = 0; i < operand_count(call); i++)
        slots[i] = takes_adjoint(derivation, call, i) && !(ruled->adjoints && ruled->adjoints[i])
                       ? to_derivative(derivation, builder, load_slot(builder, slots[i]))
                       : NULL;
    return slots;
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

Value function_called_for(const Derivation *derivation, Value call) {
    const UserRules *rules = rules_of(derivation, call);
    Value rule = is_reverse(derivation) ? rules->augment : rules->tangent;
    return calls_rule(derivation, call) ? rule : callee_of(call);
}

Effects effects_of_rule(const Derivation *derivation, Value call) {
    return is_library_call(call)
               ? (Effects){0}
               : effects_of(derivation->program, function_called_for(derivation, call));
}
