/* What a library rule gets beyond a user's, by the convention of <ad/rules.h>. */
#include "plugin/generate/ruled/calls.h"

#include "rules/described.h"

enum { STATE_ACTIVE = 1, STATE_OVERWRITTEN = 2 };

/* A slot with the tangent of each floating argument; a null pointer for a constant. */
static Value *tangent_slots(Derivation *derivation, Value call, unsigned lane) {
    Builder builder = derivation->builder;
    Value *slots = arena_array(derivation->arena, Value, operand_count(call));
    for (unsigned i = 0; i < operand_count(call); i++) {
        Type type = LLVMTypeOf(operand(call, i));
        if (!is_float(type))
            continue;
        Value tangent = tangent_of(derivation, operand(call, i));
        slots[i] = tangent ? build_entry_alloca(builder, type) : null_pointer(derivation);
        if (tangent)
            LLVMBuildStore(builder, lane_of(derivation, builder, tangent, lane), slots[i]);
    }
    return slots;
}

static Values tangent_pairs(Derivation *derivation, Value call, const RuledCall *ruled,
                            unsigned lane) {
    Values arguments = {0};
    add_pairs(derivation->arena, &arguments, call, &ruled->directions[lane],
              tangent_slots(derivation, call, lane));
    return arguments;
}

/* Returns the tangent of the result, or null. */
static Value call_after(Derivation *derivation, Value call, const RuledCall *ruled, unsigned lane) {
    Builder builder = derivation->builder;
    Values arguments = tangent_pairs(derivation, call, ruled, lane);
    Value slot = is_float(LLVMTypeOf(call)) ? zeroed_slot(builder, LLVMTypeOf(call)) : NULL;
    if (!is_void(LLVMTypeOf(call)))
        vec_push(derivation->arena, &arguments, call);
    if (slot)
        vec_push(derivation->arena, &arguments, slot);
    call_rule(derivation->arena, builder, rules_of(derivation, call)->after, &arguments,
              &ruled->directions[lane]);
    return slot ? load_slot(builder, slot) : NULL;
}

void call_before(Derivation *derivation, Value call, const RuledCall *ruled) {
    const UserRules *rules = rules_of(derivation, call);
    for (unsigned lane = 0; rules->before && lane < derivation->width; lane++) {
        Values arguments = tangent_pairs(derivation, call, ruled, lane);
        call_rule(derivation->arena, derivation->builder, rules->before, &arguments,
                  &ruled->directions[lane]);
    }
}

void surround_with_tangents(Derivation *derivation, Value call, const RuledCall *ruled,
                            Value *lanes) {
    const UserRules *rules = rules_of(derivation, call);
    call_before(derivation, call, ruled);
    position_after(derivation->builder, call);
    for (unsigned lane = 0; rules->after && lane < derivation->width; lane++)
        lanes[lane] = call_after(derivation, call, ruled, lane);
}

Value build_argument_state(Derivation *derivation, Value call, const RuledCall *ruled,
                           unsigned index) {
    Builder builder = derivation->builder;
    Type type = LLVMInt32TypeInContext(derivation->unit->context);
    Value argument = operand(call, index);
    if (is_float(LLVMTypeOf(argument)))
        return LLVMConstInt(type, is_active(derivation->activity, argument) ? STATE_ACTIVE : 0,
                            false);
    if (described_argument(call, index).use == USE_VALUE)
        return NULL;
    Value state =
        LLVMBuildSelect(builder, build_is_overwritten(derivation, call, index),
                        LLVMConstInt(type, STATE_OVERWRITTEN, false), LLVMConstNull(type), "");
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        Value has_shadow = LLVMBuildIsNotNull(builder, ruled->directions[lane].shadows[index], "");
        state = LLVMBuildOr(builder, state, LLVMBuildZExt(builder, has_shadow, type, ""), "");
    }
    return state;
}

Value build_argument_extent(const Session *session, Builder builder, Value call, unsigned index) {
    Arena *arena = session->unit->arena;
    Value extent = user_rules_of(session, callee_of(call))->extent;
    if (!extent)
        return NULL;
    Values arguments = {0};
    vec_push(arena, &arguments,
             LLVMConstInt(LLVMInt32TypeInContext(session->unit->context), index, false));
    for (unsigned i = 0; i < operand_count(call); i++)
        vec_push(arena, &arguments, operand(call, i));
    return build_call(builder, extent, arguments.at, arguments.count);
}
