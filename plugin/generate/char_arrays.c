/* The forward sweep asks whether a `char` array holds text, while its bytes are still there. The reverse
 * sweep hands the answer to runtime/char_arrays.c, which moves the adjoints. */
#include "plugin/generate/char_arrays.h"

/* Arrays in a row, as the runtime takes them. */
typedef struct {
    Value bytes, step, length;
} Arrays;

static Value ask_is_text(Derivation *derivation, Value primal, Value shadow, int64_t offset,
                         Arrays arrays) {
    Builder builder = derivation->builder;
    Value distance = build_i64(derivation, offset);
    return call_runtime(derivation, builder, "__ad_chars_are_text",
                        (Value[]){build_offset(builder, primal, distance),
                                  build_offset(builder, shadow, distance), arrays.bytes,
                                  arrays.step, arrays.length});
}

static void return_chars(Derivation *derivation, Builder builder, Value reader, Value to,
                         Value from, Arrays arrays, Value is_text) {
    Problem problem = {reader,
                       "a char array that is only copied has adjoints on both sides, and nothing "
                       "tells their type, so they cannot be added",
                       "declare numbers there with their real type; or zero this array in the "
                       "shadows, except for the seeds of numbers"};
    Value held = hold_shadows(derivation, builder, reader);
    call_runtime(derivation, builder, "__ad_run_return_chars",
                 (Value[]){to, from, arrays.bytes, arrays.step, arrays.length, is_text,
                           build_problem_text(derivation, problem)});
    release_shadows(derivation, builder, held);
}

void return_copied_chars(Derivation *derivation, Builder builder, Value copy, const Run *run,
                         Value to, Value from, Value bytes) {
    Builder forward = derivation->builder;
    Value offset = build_i64(derivation, run->offset), endless = build_i64(derivation, UNBOUNDED);
    position_before(forward, copy);
    bytes = build_intrinsic(forward, "llvm.umin", LLVMTypeOf(bytes),
                            (Value[]){bytes, build_i64(derivation, run->end)}, 2);
    bytes =
        build_intrinsic(forward, "llvm.usub.sat", LLVMTypeOf(bytes), (Value[]){bytes, offset}, 2);
    Arrays arrays = run->step == run->unit ? (Arrays){bytes, endless, endless}
                                           : (Arrays){bytes, build_i64(derivation, run->step),
                                                      build_i64(derivation, run->unit)};
    Value is_text = ask_is_text(derivation, operand(copy, 1), from, run->offset, arrays);
    return_chars(derivation, builder, copy, build_offset(builder, to, offset),
                 build_offset(builder, from, offset), arrays, is_text);
}

/* The pointer that an index or a loop starts from, or null. */
static Value walked_from(const Derivation *derivation, Value pointer) {
    if (LLVMIsAGetElementPtrInst(pointer))
        return operand(pointer, 0);
    const Loop *loop = LLVMIsAPHINode(pointer) ? loop_of(derivation->program, pointer) : NULL;
    for (unsigned i = 0; loop && i < LLVMCountIncoming(pointer); i++)
        if (LLVMGetIncomingBlock(pointer, i) == loop->preheader->block)
            return LLVMGetIncomingValue(pointer, i);
    return NULL;
}

/* The `char` array at `offset` from a pointer, and the distance to its start, if those are always the same. */
static const Field *array_at(const Derivation *derivation, Value pointer, int64_t offset,
                             int64_t *distance) {
    const Field *found = NULL;
    vec_each (target, targets_of(derivation->types, pointer)) {
        const Shape *shape = target->object->shape;
        int64_t at = target->position.anchor + offset;
        const Field *field = shape && !roams(shape, target->position) ? field_at(shape, at) : NULL;
        if (!field || field->kind != KIND_UNKNOWN)
            return NULL;
        Position start = field->extent.start;
        at = (shape->is_open_ended ? at : modulo(at, shape->bytes)) - start.low;
        at = start.stride > 1 ? at % start.stride : at;
        if (found && (*distance != offset - at || found->extent.bytes != field->extent.bytes))
            return NULL;
        found = field;
        *distance = offset - at;
    }
    return found;
}

/* A word of a small struct may start with another member. */
static Value ask_is_in_text(Derivation *derivation, Value load) {
    int64_t distance = 0;
    for (Value pointer = operand(load, 0); pointer; pointer = walked_from(derivation, pointer)) {
        const Field *array = NULL;
        for (int64_t i = 0; !array && i < accessed_bytes(load); i++)
            array = array_at(derivation, pointer, i, &distance);
        if (!array)
            continue;
        Value shadow = shadow_of(derivation, pointer, load);
        Value length = build_i64(derivation, array->extent.bytes);
        position_before(derivation->builder, load);
        return ask_is_text(derivation, pointer, shadow, distance, (Arrays){length, length, length});
    }
    return build_i64(derivation, false);
}

Value build_chars_sum(Derivation *derivation, Builder builder, Value a, Value b, Value load) {
    Value length = build_i64(derivation, accessed_bytes(load));
    Value sum =
        in_lane_slot(derivation, builder, to_lanes(derivation, builder, adjoint_bits(builder, a)));
    Value term =
        in_lane_slot(derivation, builder, to_lanes(derivation, builder, adjoint_bits(builder, b)));
    return_chars(derivation, builder, load, term, sum, (Arrays){length, length, length},
                 ask_is_in_text(derivation, load));
    return as_adjoint_of(derivation, builder, load,
                         to_derivative(derivation, builder, load_slot(builder, sum)));
}

void return_loaded_chars(Derivation *derivation, Builder builder, Value load, Value adjoint) {
    Place place = place_of(derivation, load, operand(load, 0));
    Value length = build_i64(derivation, accessed_bytes(load));
    Value bytes = unless_constant(builder, place, length);
    return_chars(derivation, builder, load,
                 in_lane_slot(derivation, builder, to_lanes(derivation, builder, adjoint)),
                 place.shadow, (Arrays){bytes, length, length}, ask_is_in_text(derivation, load));
}
