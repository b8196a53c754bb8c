/* Where a pointer turns out constant, a load gives zero and a store goes to a sink on the stack.
 * Both are selects, so the control flow stays as the analyses saw it. */
#include "plugin/generate/derivation.h"

#include "ir/bridge.h"
#include "plugin/generate/contexts/mapped.h"

/* The caller's shadows and the tape promise no more, whatever the primal does. */
enum { SHADOW_ALIGNMENT = 8 };

static Value build_constancy(Derivation *derivation, Value base, Value user) {
    Value shadow = shadows_of(derivation, base, user)[0];
    Builder builder = LLVMCreateBuilderInContext(derivation->unit->context);
    Value definition = LLVMIsAInstruction(shadow) ? shadow : LLVMIsAInstruction(base);
    if (!definition)
        position_at_entry(builder, function_of(user));
    else if (LLVMIsAInstruction(base) && bridge_comes_before(definition, base))
        position_after(builder, base);
    else
        position_after(builder, definition);
    Value is_constant = LLVMBuildICmp(builder, LLVMIntEQ, base, shadow, "");
    LLVMDisposeBuilder(builder);
    return is_constant;
}

Place place_of(Derivation *derivation, Value instruction, Value pointer) {
    if (claimed_source(derivation, instruction, pointer))
        return *claimed_source(derivation, instruction, pointer);
    return unclaimed_place_of(derivation, instruction, pointer);
}

Place unclaimed_place_of(Derivation *derivation, Value instruction, Value pointer) {
    Place place = {.instruction = instruction,
                   .shadows = shadows_of(derivation, pointer, instruction),
                   .is_interleaved = is_interleaved(derivation, pointer)};
    if (!may_be_constant(derivation->activity, pointer))
        return place;
    remark(derivation->unit, instruction, "checks at run time whether this memory has a shadow");
    Value base = base_of(pointer);
    place.is_constant = map_get(&derivation->constancy_of, base);
    if (!place.is_constant)
        place.is_constant = build_constancy(derivation, base, instruction);
    if (!LLVMIsAConstant(base))
        map_set(derivation->arena, &derivation->constancy_of, base, place.is_constant);
    return place;
}

static Value describe(Derivation *derivation, Value access, Place place) {
    unsigned alignment = LLVMGetAlignment(place.instruction);
    LLVMSetAlignment(access, alignment < SHADOW_ALIGNMENT ? alignment : SHADOW_ALIGNMENT);
    if (!place.is_constant || place.is_never_primal)
        classify_access(derivation, access, SIDE_SHADOW, place.instruction);
    return access;
}

static Value lane_address(Builder builder, Place place, unsigned lane, Type type) {
    if (!place.is_interleaved)
        return place.shadows[lane];
    return LLVMBuildGEP2(builder, type, place.shadows[0],
                         (Value[]){constant_i64(LLVMGetTypeContext(type), lane)}, 1, "");
}

Value load_lane(Derivation *derivation, Builder builder, Place place, unsigned lane, Type type) {
    return describe(derivation,
                    LLVMBuildLoad2(builder, type, lane_address(builder, place, lane, type), ""),
                    place);
}

Value lane_destination(Builder builder, Place place, unsigned lane, Type type) {
    Value address = lane_address(builder, place, lane, type);
    if (!place.is_constant)
        return address;
    return LLVMBuildSelect(builder, place.is_constant, build_entry_alloca(builder, type), address,
                           "");
}

void store_lane(Derivation *derivation, Builder builder, Place place, unsigned lane, Value value) {
    Value address = lane_destination(builder, place, lane, LLVMTypeOf(value));
    describe(derivation, LLVMBuildStore(builder, value, address), place);
}

Value load_derivative(Derivation *derivation, Builder builder, Place place, Type primal) {
    if (place.is_interleaved)
        return load_lane(derivation, builder, place, 0, derivative_type(derivation, primal));
    Value lanes[WIDEST] = {0};
    for (unsigned lane = 0; lane < derivation->width; lane++)
        lanes[lane] = load_lane(derivation, builder, place, lane, primal);
    Value derivative = from_lanes(derivation, builder, lanes);
    if (!place.is_constant)
        return derivative;
    return LLVMBuildSelect(builder, place.is_constant, LLVMConstNull(LLVMTypeOf(derivative)),
                           derivative, "");
}

void store_derivative(Derivation *derivation, Builder builder, Place place, Value derivative) {
    if (place.is_interleaved) {
        store_lane(derivation, builder, place, 0, derivative);
        return;
    }
    for (unsigned lane = 0; lane < derivation->width; lane++)
        store_lane(derivation, builder, place, lane,
                   lane_of(derivation, builder, derivative, lane));
}

void add_to_derivative(Derivation *derivation, Builder builder, Place place, Value derivative) {
    Value load = place.instruction;
    Value old = load_derivative(derivation, builder, place, LLVMTypeOf(load));
    store_derivative(derivation, builder, place,
                     build_sum(derivation, builder, old, derivative, load));
}
