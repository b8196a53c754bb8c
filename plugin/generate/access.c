/* Where a pointer turns out constant, a load gives zero and a store goes to a sink on the stack.
 * Both are selects, so the control flow stays as the analyses saw it. */
#include "plugin/generate/untyped.h"

#include "ir/bridge.h"
#include "ir/metadata.h"

/* The caller's shadows and the tape promise no more, whatever the primal does. */
enum { SHADOW_ALIGNMENT = 8 };

static Value build_constancy(Derivation *derivation, Value base, Value user) {
    Value shadow = shadow_of(derivation, base, user);
    Builder builder = LLVMCreateBuilderInContext(derivation->unit->context);
    Value definition = LLVMIsAInstruction(shadow) ? shadow : LLVMIsAInstruction(base);
    if (!definition)
        position_at_entry(builder, function_of(user));
    else if (LLVMIsAInstruction(base) && bridge_comes_before(definition, base))
        position_after(builder, base);
    else
        position_after(builder, definition);
    Value is_constant =
        LLVMBuildICmp(builder, LLVMIntEQ, base, pick_lane(derivation, builder, shadow, 0), "");
    LLVMDisposeBuilder(builder);
    return is_constant;
}

Place place_of(Derivation *derivation, Value instruction, Value pointer) {
    const Place *claimed = claimed_source(derivation, instruction, pointer);
    return claimed ? *claimed : unclaimed_place_of(derivation, instruction, pointer);
}

Place unclaimed_place_of(Derivation *derivation, Value instruction, Value pointer) {
    Place place = {.instruction = instruction,
                   .shadow = shadow_of(derivation, pointer, instruction),
                   .is_interleaved = is_interleaved(derivation, pointer)};
    if (!may_be_constant(derivation->activity, pointer))
        return place;
    remark(derivation->unit, instruction, "checks at run time whether this memory has a shadow");
    Value base = base_of(pointer);
    place.is_constant = map_get(&derivation->shadows.constancy_of, base);
    if (!place.is_constant)
        place.is_constant = build_constancy(derivation, base, instruction);
    if (!LLVMIsAConstant(base))
        map_set(derivation->arena, &derivation->shadows.constancy_of, base, place.is_constant);
    return place;
}

Value unless_constant(Builder builder, Place place, Value value) {
    Value zero = LLVMConstNull(LLVMTypeOf(value));
    return place.is_constant ? LLVMBuildSelect(builder, place.is_constant, zero, value, "") : value;
}

static Value describe(Derivation *derivation, Value access, Place place) {
    unsigned alignment = LLVMGetAlignment(place.instruction);
    LLVMSetAlignment(access, alignment < SHADOW_ALIGNMENT ? alignment : SHADOW_ALIGNMENT);
    if (derivation->width > 1)
        set_metadata(access, HOLDS_DIRECTIONS, LLVMMDNodeInContext2(context_of(access), NULL, 0));
    if (!place.is_constant || place.is_never_primal)
        classify_access(derivation, access, SIDE_SHADOW, place.instruction);
    return access;
}

static Value lane_address(Derivation *derivation, Builder builder, Place place, Type type) {
    return place.is_interleaved ? LLVMBuildGEP2(builder, type, place.shadow,
                                                (Value[]){lane_index(derivation, builder)}, 1, "")
                                : place.shadow;
}

static Value or_sink(Builder builder, Place place, Value address, Type type) {
    return place.is_constant ? LLVMBuildSelect(builder, place.is_constant,
                                               build_entry_alloca(builder, type), address, "")
                             : address;
}

Value load_lanes(Derivation *derivation, Builder builder, Place place, Type type) {
    Value address = lane_address(derivation, builder, place, type);
    return describe(derivation, LLVMBuildLoad2(builder, type, address, ""), place);
}

void store_lanes(Derivation *derivation, Builder builder, Place place, Value value) {
    Type type = LLVMTypeOf(value);
    Value address = or_sink(builder, place, lane_address(derivation, builder, place, type), type);
    describe(derivation, LLVMBuildStore(builder, value, address), place);
}

Value load_derivative(Derivation *derivation, Builder builder, Place place, Type primal) {
    Type type = derivative_type(derivation, primal);
    if (place.is_interleaved)
        return describe(derivation, LLVMBuildLoad2(builder, type, place.shadow, ""), place);
    Value lanes = load_lanes(derivation, builder, place, primal);
    return unless_constant(builder, place, to_derivative(derivation, builder, lanes));
}

void store_derivative(Derivation *derivation, Builder builder, Place place, Value derivative) {
    Value value = place.is_interleaved ? derivative : to_lanes(derivation, builder, derivative);
    place.is_interleaved = false;
    store_lanes(derivation, builder, place, value);
}

Pieces one_piece(Value start, Value bytes) {
    return (Pieces){start, constant_i64(context_of(start), 1), bytes, bytes};
}

void touch_pointers(Derivation *derivation, Value instruction, Pieces shadow, bool is_written) {
    each_hook (touch, derivation->session, touch_pointers)
        touch(derivation, instruction, shadow, is_written);
}

/* Shadows that threads share. The transpose of a read is an addition, which must not race. */

bool reads_with_others(const Derivation *derivation, Value instruction) {
    each_hook (is_shared, derivation->session, is_shared_read)
        if (is_shared(derivation, instruction))
            return true;
    return false;
}

Value hold_shadows(Derivation *derivation, Builder builder, Value reader) {
    return reads_with_others(derivation, reader)
               ? call_runtime(derivation, builder, "__ad_team_hold", NULL)
               : NULL;
}

void release_shadows(Derivation *derivation, Builder builder, Value held) {
    if (held)
        call_runtime(derivation, builder, "__ad_team_release", &held);
}

void build_atomic_addition(Session *session, Builder builder, Value address, Value value) {
    const char *name =
        arena_format(session->unit->arena, "__ad_team_add_%s",
                     spell_kinds(session->unit->arena, kind_of_type(LLVMTypeOf(value))));
    runtime_call(&session->runtime, builder, name, (Value[]){address, value});
}

static void add_shared(Derivation *derivation, Builder builder, Value access, Value address,
                       Value value) {
    if (derivation->request->traces) {
        join_atomically(derivation, builder, access, address, value);
        return;
    }
    each_hook (add, derivation->session, add_shared)
        if (add(derivation, builder, access, address, value))
            return;
    remark(derivation->unit, access,
           "adds the adjoint of this read atomically, as other threads may read the same");
    build_atomic_addition(derivation->session, builder, address, value);
}

void add_among_threads(Derivation *derivation, Builder builder, Place place, Value primal,
                       Value derivative) {
    Type type = LLVMTypeOf(primal), element = carried_float(derivation, primal);
    Type floats = recut(derivation->unit->module, type, element);
    Value all = LLVMBuildBitCast(builder, to_lanes(derivation, builder, derivative), floats, "");
    Value start = or_sink(builder, place, lane_address(derivation, builder, place, type), type);
    for (unsigned i = 0; i < (is_vector(floats) ? member_count(floats) : 1); i++)
        add_shared(
            derivation, builder, place.instruction,
            i ? LLVMBuildGEP2(builder, element, start, (Value[]){build_i64(derivation, i)}, 1, "")
              : start,
            is_vector(floats) ? build_lane(builder, all, i) : all);
}

void add_adjoint(Derivation *derivation, Builder builder, Value load, Value adjoint) {
    Place place = place_of(derivation, load, operand(load, 0));
    if (reads_with_others(derivation, load) && carried_float(derivation, load)) {
        add_among_threads(derivation, builder, place, load, adjoint);
        return;
    }
    Value held = hold_shadows(derivation, builder, load);
    Value old = load_derivative(derivation, builder, place, LLVMTypeOf(load));
    store_derivative(derivation, builder, place,
                     build_sum(derivation, builder, old, adjoint, load));
    release_shadows(derivation, builder, held);
}
