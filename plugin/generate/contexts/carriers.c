/* An integer may carry floats of a type that only run time knows, or pieces of them. Its adjoint is then
 * *marked*: a pair of the adjoint's bits and their marks, which moves and shifts treat alike. Only a sum of
 * two, a load and a store look at the marks. An integer that is *cut* has a marked adjoint too, so that its
 * pieces are joined, and not added as numbers. */
#include "plugin/generate/contexts/untyped.h"

#include "plugin/generate/contexts/mapped.h"
#include "plugin/generate/threads/threads.h"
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
            set_add(derivation->arena, &derivation->cut_integers, whole);
    }
}

/* Only a piece with the exponent is a number by itself. */
void check_joined(Derivation *derivation, Builder builder, Value value, Value adjoint) {
    if (!adjoint || !is_struct(LLVMTypeOf(adjoint)) || !set_has(&derivation->cut_integers, value))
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
        LLVMGetIntTypeWidth(LLVMTypeOf(value)) % 8 || !runs_on_host(derivation->unit->module))
        return false;
    return !carried_float(derivation, value) || set_has(&derivation->cut_integers, value) ||
           (derivation->marks_kinds && kinds_of(derivation->types, value) & KIND_UNKNOWN);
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

/* One direction of a marked adjoint, in memory for the runtime. */
typedef struct {
    Value bits, marks;
} Slots;

static Slots spill(const Derivation *derivation, Builder builder, Value adjoint, unsigned lane) {
    Value bits = LLVMBuildExtractValue(builder, adjoint, 0, ""),
          marks = LLVMBuildExtractValue(builder, adjoint, 1, "");
    return (Slots){in_new_slot(builder, lane_of(derivation, builder, bits, lane)),
                   in_new_slot(builder, lane_of(derivation, builder, marks, lane))};
}

static Value reload(const Derivation *derivation, Builder builder, const Slots *slots) {
    Value bits[WIDEST], marks[WIDEST];
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        bits[lane] = load_slot(builder, slots[lane].bits);
        marks[lane] = load_slot(builder, slots[lane].marks);
    }
    return build_marked(builder, from_lanes(derivation, builder, bits),
                        from_lanes(derivation, builder, marks));
}

Value build_marked_sum(Derivation *derivation, Builder builder, Value a, Value b, Value where) {
    Slots sums[WIDEST];
    Value message = build_collision_text(derivation, builder, where);
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        sums[lane] = spill(derivation, builder, a, lane);
        Slots term = spill(derivation, builder, b, lane);
        int64_t bytes = stored_bytes(derivation->unit->module, LLVMGetAllocatedType(term.bits));
        call_map(derivation, builder, "__ad_run_merge",
                 (Value[]){sums[lane].bits, sums[lane].marks, term.bits, term.marks,
                           constant_i64(context_of(a), bytes), message});
    }
    return reload(derivation, builder, sums);
}

bool moves_marked_adjoint(const Derivation *derivation, Value access) {
    Value value = LLVMIsALoadInst(access) ? access : operand(access, 0);
    return is_active(derivation->activity, value) && has_marked_adjoint(derivation, value) &&
           points_to_collapsed(derivation->types, accessed_pointer(access));
}

static void call_on_lane(Derivation *derivation, Builder builder, const char *helper, Place place,
                         unsigned lane, Slots slots) {
    Context context = derivation->unit->context;
    Value access = place.instruction, bytes = constant_i64(context, accessed_bytes(access));
    if (place.is_constant)
        bytes = LLVMBuildSelect(builder, place.is_constant, constant_i64(context, 0), bytes, "");
    call_map(derivation, builder, helper,
             (Value[]){tape_at(derivation, access), place.shadows[lane], slots.bits, slots.marks,
                       bytes, constant_i64(context, derivation->usual_kind),
                       build_collision_text(derivation, builder, access)});
}

void give_marked_adjoint(Derivation *derivation, Builder builder, Value load, Value adjoint) {
    Place place = place_of(derivation, load, operand(load, 0));
    Value held = hold_shadows(derivation, builder, load);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        call_on_lane(derivation, builder, "__ad_run_give", place, lane,
                     spill(derivation, builder, adjoint, lane));
    release_shadows(derivation, builder, held);
}

Value take_marked_adjoint(Derivation *derivation, Builder builder, Value store) {
    Place place = place_of(derivation, store, operand(store, 1));
    Value zero = LLVMConstNull(adjoint_type(derivation, operand(store, 0)));
    Slots slots[WIDEST];
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        slots[lane] = spill(derivation, builder, zero, lane);
        call_on_lane(derivation, builder, "__ad_run_take", place, lane, slots[lane]);
    }
    return reload(derivation, builder, slots);
}
