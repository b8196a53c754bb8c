/* The numbers that `ad_wrt` names may be part of a larger array, whose shadow must be in one piece.
 * So their derivatives spend the call in the map, like those of their neighbours. */
#include "plugin/generate/contexts/mapped.h"

/* The bindings are the tape, and for each `ad_wrt` its count, the caller's shadows and the map's. */

static unsigned binding_size(const Derivation *derivation) { return 1 + 2 * derivation->width; }

static void fail_at_entry(Derivation *derivation, Value condition, const char *cause,
                          const char *way_out) {
    Problem problem = {derivation->request->call, cause, way_out};
    runtime_fail_if(&derivation->session->runtime, derivation->builder, condition,
                    describe_problem(derivation->unit, problem, NULL));
}

static Value build_count(Derivation *derivation, const Wrt *wrt) {
    Builder builder = derivation->builder;
    Value call = derivation->request->call, zero = constant_i64(derivation->unit->context, 0);
    Value count = LLVMBuildIntCast2(builder, operand(call, wrt->count), LLVMTypeOf(zero), true, "");
    Value is_own = LLVMBuildICmp(builder, LLVMIntEQ, operand(call, wrt->value),
                                 operand(call, wrt->shadows), "");
    if (derivation->request->runtime_activity)
        count = LLVMBuildSelect(builder, is_own, zero, count, "");
    Value is_bad =
        LLVMBuildOr(builder, is_own, LLVMBuildICmp(builder, LLVMIntSLT, count, zero, ""), "");
    for (unsigned i = wrt->value; i < wrt->shadows + derivation->width; i++)
        is_bad = LLVMBuildOr(builder, is_bad, LLVMBuildIsNull(builder, operand(call, i), ""), "");
    fail_at_entry(
        derivation, LLVMBuildAnd(builder, is_bad, LLVMBuildIsNotNull(builder, count, ""), ""),
        "'ad_wrt' has a negative count, a null pointer, or its numbers as their own shadow",
        "pass the numbers, a shadow for each direction, and how many there are");
    return count;
}

/* Adjoints that reach two shadows of one number add up, but a write would go to only one. */
static void check_second_shadows(Derivation *derivation, Value start, Value bytes) {
    const Request *request = derivation->request;
    Builder builder = derivation->builder;
    Value root = program_root(derivation->program)->function;
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++) {
        const Object *object = object_of(derivation->types, LLVMGetParam(root, i));
        if (!object || !(object->home & (WORLD_SHADOWED | WORLD_SCRATCH)) ||
            !object_is_written(object))
            continue;
        Value pointer = operand(request->call, request->groups[i].value);
        Value distance =
            LLVMBuildSub(builder, LLVMBuildPtrToInt(builder, pointer, LLVMTypeOf(bytes), ""),
                         LLVMBuildPtrToInt(builder, start, LLVMTypeOf(bytes), ""), "");
        fail_at_entry(
            derivation, LLVMBuildICmp(builder, LLVMIntULT, distance, bytes, ""),
            "memory that is written has a shadow under 'ad_wrt' and another as an argument",
            "pass that argument under ad_context");
    }
}

static void bind(Derivation *derivation, const Wrt *wrt, Values *bindings) {
    Builder builder = derivation->builder;
    Context context = derivation->unit->context;
    Value call = derivation->request->call, count = build_count(derivation, wrt);
    Value bytes = LLVMBuildMul(builder, count, constant_i64(context, wrt->shape->bytes), "");
    Shadows mapped = find_in_map(derivation, builder, bindings->at[0], operand(call, wrt->value));
    check_second_shadows(derivation, operand(call, wrt->value), bytes);
    if (derivation->activity->suspects.count)
        build_runtime_call(
            derivation, "__ad_overlap_name",
            (Value[]){overlaps_on(builder, bindings->at[0]), operand(call, wrt->value), bytes});
    claim_bytes(derivation, mapped[0], bytes);
    vec_push(derivation->arena, bindings, count);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        vec_push(derivation->arena, bindings, operand(call, wrt->shadows + lane));
    for (unsigned lane = 0; lane < derivation->width; lane++)
        vec_push(derivation->arena, bindings, mapped[lane]);
}

Values open_map(Derivation *derivation, Value tape) {
    Values bindings = {0};
    if (!uses_map(derivation->activity))
        return bindings;
    build_runtime_call(derivation, "__ad_map_open",
                       (Value[]){tape, constant_i64(derivation->unit->context, derivation->width)});
    vec_push(derivation->arena, &bindings, tape);
    vec_each (wrt, &derivation->request->wrts)
        bind(derivation, wrt, &bindings);
    return bindings;
}

static void move_field(Derivation *derivation, Builder builder, const Shape *shape,
                       const Field *field, Value to, Value from, Value count) {
    Context context = derivation->unit->context;
    const char *helper = arena_format(derivation->arena, "__ad_run_%s_%s",
                                      is_reverse(derivation) ? "move_adjoints" : "copy_tangents",
                                      spell_kinds(derivation->arena, field->kind));
    Position start = field->extent.start;
    Value offset = constant_i64(context, start.low);
    int64_t rows = start.stride ? (start.high - start.low) / start.stride + 1 : 1;
    call_map(derivation, builder, helper,
             (Value[]){build_offset(builder, to, offset), build_offset(builder, from, offset),
                       count, constant_i64(context, shape->bytes), constant_i64(context, rows),
                       constant_i64(context, start.stride),
                       constant_i64(context, field->extent.bytes / field->unit)});
}

static void move_numbers(Derivation *derivation, Builder builder, const Values *bindings,
                         unsigned index, bool enters) {
    const Shape *shape = derivation->request->wrts.at[index].shape;
    const Value *binding = &bindings->at[1 + index * binding_size(derivation)];
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        Value own = binding[1 + lane], mapped = binding[1 + derivation->width + lane];
        vec_each (field, &shape->fields)
            if (field->kind & KINDS_WHOLE_FLOATS)
                move_field(derivation, builder, shape, field, enters ? mapped : own,
                           enters ? own : mapped, binding[0]);
    }
}

void enter_map(Derivation *derivation, Builder builder, const Values *bindings) {
    for (unsigned i = 0; bindings->count && i < derivation->request->wrts.count; i++)
        move_numbers(derivation, builder, bindings, i, true);
}

static bool may_change_tangents(const Derivation *derivation, const Wrt *wrt) {
    vec_each (object, &derivation->types->memory.objects)
        if (is_collapsed(*object) && object_is_written(*object))
            return !wrt->has_constant_shadows;
    return false;
}

void leave_map(Derivation *derivation, Builder builder, const Values *bindings) {
    const Request *request = derivation->request;
    if (!bindings->count)
        return;
    for (unsigned i = 0; i < request->wrts.count; i++)
        if (is_reverse(derivation) || may_change_tangents(derivation, &request->wrts.at[i]))
            move_numbers(derivation, builder, bindings, i, false);
    if (derivation->marks_kinds)
        call_map(derivation, builder, "__ad_marks_check_pieces", bindings->at);
    /* A tape that is kept may serve again. */
    call_map(derivation, builder,
             request->mode == MODE_AUGMENT ? "__ad_run_wipe_map" : "__ad_map_leave",
             (Value[]){bindings->at[0]});
}

static Value packed_word(Builder builder, Value packed, unsigned index) {
    return build_offset(builder, packed, constant_i64(context_of(packed), 8 * (int64_t)index));
}

Value pack_bindings(Derivation *derivation, const Values *bindings, Value record) {
    Builder builder = derivation->builder;
    Context context = derivation->unit->context;
    if (!bindings->count)
        return record;
    Value packed =
        allocate_on_tape(derivation, builder, bindings->at[0],
                         constant_i64(context, bindings->count + 1), constant_i64(context, 8));
    for (unsigned i = 0; i <= bindings->count; i++)
        LLVMBuildStore(builder, i < bindings->count ? bindings->at[i] : record,
                       packed_word(builder, packed, i));
    return packed;
}

Value unpack_bindings(Builder builder, Values *bindings, Value packed) {
    if (!bindings->count)
        return packed;
    for (unsigned i = 0; i < bindings->count; i++)
        bindings->at[i] = LLVMBuildLoad2(builder, LLVMTypeOf(bindings->at[i]),
                                         packed_word(builder, packed, i), "");
    return LLVMBuildLoad2(builder, LLVMTypeOf(packed),
                          packed_word(builder, packed, bindings->count), "");
}
