/* The numbers that `ad_wrt` names may be part of a larger array, whose shadow must be in one piece.
 * So their derivatives spend the call in the map, like those of their neighbours. For each `ad_wrt`, the
 * derivation's `kept` values hold its count, the caller's shadows and the map's. */
#include "access/hull.h"
#include "plugin/contexts/undo.h"
#include "plugin/generate/entry.h"
#include "plugin/generate/mapped.h"

static void fail_at_entry(Derivation *derivation, Value condition, const char *cause,
                          const char *way_out) {
    Problem problem = {derivation->request->call, cause, way_out};
    runtime_fail_if(&derivation->session->runtime, derivation->builder, condition,
                    describe_problem(derivation->unit, problem, NULL));
}

static Value build_count(Derivation *derivation, const Wrt *wrt) {
    Builder builder = derivation->builder;
    Value call = derivation->request->call, zero = build_i64(derivation, 0);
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
        Value distance = bytes_between(builder, start, pointer);
        fail_at_entry(
            derivation, LLVMBuildICmp(builder, LLVMIntULT, distance, bytes, ""),
            "memory that is written has a shadow under 'ad_wrt' and another as an argument",
            "pass that argument under ad_context");
    }
}

static void bind(Derivation *derivation, const Wrt *wrt) {
    Builder builder = derivation->builder;
    Values *kept = &derivation->kept;
    Value numbers = operand(derivation->request->call, wrt->value),
          count = build_count(derivation, wrt);
    Value bytes = LLVMBuildMul(builder, count, build_i64(derivation, wrt->shape->bytes), "");
    Value mapped = find_in_map(derivation, builder, kept->at[0], numbers);
    check_second_shadows(derivation, numbers, bytes);
    if (derivation->activity->suspects.count)
        build_runtime_call(derivation, "__ad_overlap_name",
                           (Value[]){overlaps_on(builder, kept->at[0]), numbers, bytes});
    claim_bytes(derivation, pick_lane(derivation, builder, mapped, 0), bytes);
    vec_push(derivation->arena, kept, count);
    push_lanes(derivation, builder, bundle_operands(derivation, wrt->shadows), kept);
    push_lanes(derivation, builder, mapped, kept);
}

static void move_field(Derivation *derivation, Builder builder, const Shape *shape,
                       const Field *field, Value to, Value from, Value count) {
    const char *helper = arena_format(derivation->arena, "__ad_run_%s_%s",
                                      is_reverse(derivation) ? "move_adjoints" : "copy_tangents",
                                      spell_kinds(derivation->arena, field->kind));
    Position start = field->extent.start;
    Value offset = build_i64(derivation, start.low);
    int64_t rows = start.stride ? (start.high - start.low) / start.stride + 1 : 1;
    call_runtime(derivation, builder, helper,
                 (Value[]){build_offset(builder, to, offset), build_offset(builder, from, offset),
                           count, build_i64(derivation, shape->bytes), build_i64(derivation, rows),
                           build_i64(derivation, start.stride),
                           build_i64(derivation, field->extent.bytes / field->unit)});
}

static void move_numbers(Derivation *derivation, Builder builder, unsigned index, bool enters) {
    const Shape *shape = derivation->request->wrts.at[index].shape;
    const Value *binding = &derivation->kept.at[1 + index * (1 + 2 * derivation->width)];
    Value own = bundle(derivation, builder, binding + 1);
    Value mapped = bundle(derivation, builder, binding + 1 + derivation->width);
    vec_each (field, &shape->fields)
        if (field->kind & KINDS_WHOLE_FLOATS)
            move_field(derivation, builder, shape, field, enters ? mapped : own,
                       enters ? own : mapped, binding[0]);
}

static void enter(Derivation *derivation, Builder builder, Part part) {
    const Request *request = derivation->request;
    if (request->undo) {
        build_runtime_call(
            derivation, "__ad_undo_open",
            (Value[]){derivation->kept.at[0], operand(request->call, request->undo)});
        /* Its frame then lies below the entry call's, which tells its variables from the caller's. */
        add_attribute(derivation->bodies.at[0]->function, LLVMAttributeFunctionIndex, "noinline");
    }
    for (unsigned i = 0; uses_map(derivation->activity) && i < request->wrts.count; i++) {
        if (part != PART_SECOND)
            bind(derivation, &request->wrts.at[i]);
        if (part != PART_FIRST)
            move_numbers(derivation, builder, i, true);
    }
}

static bool may_change_tangents(const Derivation *derivation, const Wrt *wrt) {
    vec_each (object, &derivation->types->memory.objects)
        if (is_collapsed(*object) && object_is_written(*object))
            return !wrt->has_constant_shadows;
    return false;
}

static void leave(Derivation *derivation, Builder builder, Part part) {
    const Request *request = derivation->request;
    for (unsigned i = 0; uses_map(derivation->activity) && i < request->wrts.count; i++)
        if (part != PART_FIRST &&
            (is_reverse(derivation) || may_change_tangents(derivation, &request->wrts.at[i])))
            move_numbers(derivation, builder, i, false);
    if (request->undo)
        build_runtime_call(derivation, "__ad_undo_close", derivation->kept.at);
}

const Feature contexts_feature = {.after[STAGE_LINEARISE] = log_changes,
                                  .enter = enter,
                                  .leave = leave,
                                  .judge_sweep = judge_sweep};
