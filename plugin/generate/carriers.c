/* An integer may carry floats of a type that only run time knows, or pieces of them. Its adjoint is then
 * *marked*: a pair of the adjoint's bits and their marks, which moves and shifts treat alike. Only a sum of
 * two, a load and a store look at the marks. An integer that is *cut* has a marked adjoint too, so that its
 * pieces are joined, and not added as numbers. */
#include "plugin/generate/untyped.h"

#include "runtime/contexts/marks.h"

/* build_sum joins these two without marks, which keeps the type in sight of an outer derivative. */
static bool is_only_halved(Value whole, Block block) {
    unsigned half = LLVMGetIntTypeWidth(LLVMTypeOf(whole)) / 2, lows = 0, highs = 0, all = 0;
    each_use (use, whole) {
        Value user = LLVMGetUser(use);
        all += block_of(user) == block ? 1 : 2;
        lows += opcode_of(user) == LLVMTrunc && LLVMGetIntTypeWidth(LLVMTypeOf(user)) == half;
        highs += opcode_of(user) == LLVMLShr &&
                 operand(user, 1) == LLVMConstInt(LLVMTypeOf(whole), half, false);
    }
    return lows == 1 && highs == 1 && all == 2;
}

void find_cut_integers(Derivation *derivation) {
    const Activity *activity = derivation->activity;
    vec_each (piece, &derivation->program->instructions) {
        if (operation_of(derivation->program, *piece) != OPERATION_BITS ||
            !is_active(activity, *piece) || bit_operation_of(*piece) != BITS_SHIFT ||
            carried_float(derivation, *piece))
            continue;
        Value whole = operand(*piece, 0);
        if (is_active(activity, whole) && !has_marked_adjoint(derivation, whole) &&
            !is_only_halved(whole, block_of(*piece)))
            set_add(derivation->arena, &derivation->untyped.cut_integers, whole);
    }
}

/* Only a piece with the exponent is a number by itself. */
void check_joined(Derivation *derivation, Builder builder, Value value, Value adjoint) {
    if (!adjoint || !is_struct(LLVMTypeOf(adjoint)) ||
        !set_has(&derivation->untyped.cut_integers, value))
        return;
    Module module = derivation->unit->module;
    unsigned width = 8 * (unsigned)stored_bytes(module, carried_float(derivation, value));
    Type lane = LLVMIntTypeInContext(context_of(value), width);
    Value marks = LLVMBuildExtractValue(builder, adjoint, 1, "");
    Type lanes = recut(module, LLVMTypeOf(marks), lane);
    marks = LLVMBuildBitCast(builder, marks, lanes, "");
    Value top = LLVMBuildLShr(builder, marks,
                              constant_splat(lanes, LLVMConstInt(lane, width - 8, false)), "");
    Value is_stray = LLVMBuildAnd(builder, LLVMBuildIsNotNull(builder, marks, ""),
                                  LLVMBuildIsNull(builder, top, ""), "");
    fail_if(derivation, builder, build_any(builder, is_stray), pieces_problem(derivation, value));
}

bool has_marked_adjoint(const Derivation *derivation, Value value) {
    if (LLVMIsAFunction(value))
        value = returned_value(routine_of(derivation->program, value));
    if (!value || !is_reverse(derivation) || !is_integer(LLVMTypeOf(value)) ||
        LLVMGetIntTypeWidth(LLVMTypeOf(value)) % 8 || !derivation->unit->target->has_shadow_map)
        return false;
    return !carried_float(derivation, value) || set_has(&derivation->untyped.cut_integers, value) ||
           (derivation->untyped.marks_kinds && kinds_of(derivation->types, value) & KIND_UNKNOWN);
}

Type adjoint_type(const Derivation *derivation, Value value) {
    Type bits = derivative_type(derivation,
                                LLVMIsAFunction(value) ? result_type(value) : LLVMTypeOf(value));
    return has_marked_adjoint(derivation, value)
               ? LLVMStructTypeInContext(derivation->unit->context, (Type[]){bits, bits}, 2, false)
               : bits;
}

Value adjoint_bits(Builder builder, Value adjoint) {
    return is_struct(LLVMTypeOf(adjoint)) ? LLVMBuildExtractValue(builder, adjoint, 0, "")
                                          : adjoint;
}

Value build_marked(Builder builder, Value bits, Value marks) {
    Type types[] = {LLVMTypeOf(bits), LLVMTypeOf(bits)};
    Value pair = LLVMGetPoison(LLVMStructTypeInContext(context_of(bits), types, 2, false));
    return LLVMBuildInsertValue(builder, LLVMBuildInsertValue(builder, pair, bits, 0, ""), marks, 1,
                                "");
}

Value mark_as(const Derivation *derivation, Builder builder, Value bits, Type element) {
    unsigned kind = element ? mark_for(derivation, kind_of_type(element)) : MARK_UNKNOWN;
    kind = kind == MARK_FLOAT || kind == MARK_DOUBLE ? kind : MARK_UNKNOWN;
    unsigned bytes =
        kind == MARK_UNKNOWN ? 1 : (unsigned)stored_bytes(derivation->unit->module, element);
    uint64_t pattern = 0;
    for (unsigned i = 0; i < bytes; i++)
        pattern |= (uint64_t)(kind + i) << 8 * i;
    Type lane = LLVMIntTypeInContext(context_of(bits), 8 * bytes);
    Type lanes = recut(derivation->unit->module, LLVMTypeOf(bits), lane);
    Value is_there = LLVMBuildIsNotNull(builder, LLVMBuildBitCast(builder, bits, lanes, ""), "");
    Value marks = LLVMBuildSelect(builder, is_there,
                                  constant_splat(lanes, LLVMConstInt(lane, pattern, false)),
                                  LLVMConstNull(lanes), "");
    return build_marked(builder, bits, LLVMBuildBitCast(builder, marks, LLVMTypeOf(bits), ""));
}

Value as_adjoint_of(const Derivation *derivation, Builder builder, Value value, Value adjoint) {
    if (!adjoint)
        return LLVMConstNull(adjoint_type(derivation, value));
    if (!has_marked_adjoint(derivation, value))
        return adjoint_bits(builder, adjoint);
    if (is_struct(LLVMTypeOf(adjoint)))
        return adjoint;
    return mark_as(derivation, builder, adjoint,
                   LLVMIsAFunction(value) ? NULL : carried_float(derivation, value));
}

/* A marked adjoint, in memory for the runtime. */
typedef struct {
    Value bits, marks;
} Slots;

static Slots spill(Derivation *derivation, Builder builder, Value adjoint) {
    Value slots[2];
    for (unsigned i = 0; i < 2; i++)
        slots[i] = in_lane_slot(
            derivation, builder,
            to_lanes(derivation, builder, LLVMBuildExtractValue(builder, adjoint, i, "")));
    return (Slots){slots[0], slots[1]};
}

static Value reload(Derivation *derivation, Builder builder, Slots slots) {
    Value bits = to_derivative(derivation, builder, load_slot(builder, slots.bits));
    return build_marked(builder, bits,
                        to_derivative(derivation, builder, load_slot(builder, slots.marks)));
}

Value build_marked_sum(Derivation *derivation, Builder builder, Value a, Value b, Value where) {
    Slots sum = spill(derivation, builder, a), term = spill(derivation, builder, b);
    int64_t bytes = stored_bytes(derivation->unit->module, LLVMGetAllocatedType(term.bits));
    call_runtime(derivation, builder, "__ad_run_merge",
                 (Value[]){sum.bits, sum.marks, term.bits, term.marks, build_i64(derivation, bytes),
                           build_collision_text(derivation, where)});
    return reload(derivation, builder, sum);
}

bool moves_marked_adjoint(const Derivation *derivation, Value access) {
    Value value = LLVMIsALoadInst(access) ? access : operand(access, 0);
    return is_active(derivation->activity, value) && has_marked_adjoint(derivation, value) &&
           points_to_collapsed(derivation->types, accessed_pointer(access));
}

static Slots exchange(Derivation *derivation, Builder builder, const char *helper, Value access,
                      Value adjoint) {
    Place place = place_of(derivation, access, accessed_pointer(access));
    Slots slots = spill(derivation, builder, adjoint);
    Value bytes = unless_constant(builder, place, build_i64(derivation, accessed_bytes(access)));
    call_runtime(derivation, builder, helper,
                 (Value[]){tape_at(derivation, access), place.shadow, slots.bits, slots.marks,
                           bytes, build_i64(derivation, derivation->untyped.usual_kind),
                           build_collision_text(derivation, access)});
    return slots;
}

void give_marked_adjoint(Derivation *derivation, Builder builder, Value load, Value adjoint) {
    Value held = hold_shadows(derivation, builder, load);
    exchange(derivation, builder, "__ad_run_give", load, adjoint);
    release_shadows(derivation, builder, held);
}

Value take_marked_adjoint(Derivation *derivation, Builder builder, Value store) {
    Value zero = LLVMConstNull(adjoint_type(derivation, operand(store, 0)));
    return reload(derivation, builder, exchange(derivation, builder, "__ad_run_take", store, zero));
}
