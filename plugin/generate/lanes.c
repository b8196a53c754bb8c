/* Under a width, each direction has shadows of its own, but the same code. So that code is built once.
 *
 * A value *has lanes* if it stands for one value in each direction. Lanes start at a call of `ad.bundle`,
 * which lists them, or at an instruction that is asked to have them. They pass to every user, and end at
 * a call of `ad.lane`, which picks one, or of `ad.vector`, which gathers all. `widen` copies each such
 * instruction for the further lanes, right behind itself, and resolves the calls. That keeps the meaning
 * as long as no lane reads what another writes, so a stack slot that takes lanes must have them too. */
#include "plugin/generate/derivation.h"

static Value build_marker(Derivation *derivation, Builder builder, Values *list, const char *name,
                          Type result, Value *arguments, unsigned count) {
    Type types[WIDEST], any = LLVMFunctionType(result, NULL, 0, false);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    Value callee = LLVMGetNamedFunction(derivation->unit->module, name);
    callee = callee ? callee : LLVMAddFunction(derivation->unit->module, name, any);
    vec_push(derivation->arena, list,
             LLVMBuildCall2(builder, LLVMFunctionType(result, types, count, false), callee,
                            arguments, count, ""));
    return vec_last(list);
}

static bool is_marker(Value value, const char *name) {
    return LLVMIsACallInst(value) && strcmp(name_of(LLVMGetCalledValue(value)), name) == 0;
}

Value bundle(Derivation *derivation, Builder builder, const Value *lanes) {
    return derivation->width == 1
               ? lanes[0]
               : build_marker(derivation, builder, &derivation->lanes.sources, "ad.bundle",
                              LLVMTypeOf(lanes[0]), (Value *)lanes, derivation->width);
}

Value lane_index(Derivation *derivation, Builder builder) {
    Value indices[WIDEST] = {0};
    for (unsigned lane = 0; lane < derivation->width; lane++)
        indices[lane] = build_i64(derivation, lane);
    return bundle(derivation, builder, indices);
}

Value in_each_lane(Derivation *derivation, Value instruction) {
    if (derivation->width > 1)
        vec_push(derivation->arena, &derivation->lanes.sources, instruction);
    return instruction;
}

Value in_lane_slot(Derivation *derivation, Builder builder, Value value) {
    return in_each_lane(derivation, in_new_slot(builder, value));
}

Value pick_lane(Derivation *derivation, Builder builder, Value value, unsigned lane) {
    if (derivation->width == 1 || !LLVMIsAInstruction(value))
        return value;
    return build_marker(derivation, builder, &derivation->lanes.ends, "ad.lane", LLVMTypeOf(value),
                        (Value[]){value, build_i64(derivation, lane)}, 2);
}

void pick_lanes(Derivation *derivation, Builder builder, Value value, Value *lanes) {
    for (unsigned lane = 0; lane < derivation->width; lane++)
        lanes[lane] = pick_lane(derivation, builder, value, lane);
}

void push_lanes(Derivation *derivation, Builder builder, Value value, Values *list) {
    for (unsigned lane = 0; lane < derivation->width; lane++)
        vec_push(derivation->arena, list, pick_lane(derivation, builder, value, lane));
}

Value to_derivative(Derivation *derivation, Builder builder, Value value) {
    return derivation->width == 1
               ? value
               : build_marker(derivation, builder, &derivation->lanes.ends, "ad.vector",
                              LLVMVectorType(LLVMTypeOf(value), derivation->width), &value, 1);
}

Value to_lanes(Derivation *derivation, Builder builder, Value derivative) {
    return derivation->width == 1
               ? derivative
               : LLVMBuildExtractElement(builder, derivative, lane_index(derivation, builder), "");
}

/* Widening. */

static Value in_lane(const Map *copies_of, Value value, unsigned lane) {
    const Value *copies = (const Value *)map_get(copies_of, value);
    return is_marker(value, "ad.bundle") ? operand(value, lane) : copies ? copies[lane] : value;
}

static Value *copy_for_lanes(Derivation *derivation, Value instruction) {
    Map *notes[] = {&derivation->primal_load_of, &derivation->primal_phi_of,
                    &derivation->scopes.classes_of};
    Value *copies = arena_array(derivation->arena, Value, derivation->width);
    position_before(derivation->builder, instruction);
    LLVMPositionBuilder(derivation->builder, block_of(instruction),
                        LLVMGetNextInstruction(instruction));
    copies[0] = instruction;
    for (unsigned lane = 1; lane < derivation->width; lane++) {
        LLVMInsertIntoBuilder(derivation->builder,
                              copies[lane] = LLVMInstructionClone(instruction));
        for (unsigned i = 0; i < COUNT_OF(notes); i++)
            if (map_get(notes[i], instruction))
                map_set(derivation->arena, notes[i], copies[lane], map_get(notes[i], instruction));
    }
    return copies;
}

static Value resolve_end(Derivation *derivation, const Map *copies_of, Value end) {
    if (is_marker(end, "ad.lane"))
        return in_lane(copies_of, operand(end, 0),
                       (unsigned)LLVMConstIntGetZExtValue(operand(end, 1)));
    position_before(derivation->builder, end);
    Value vector = LLVMGetPoison(LLVMTypeOf(end));
    for (unsigned lane = 0; lane < derivation->width; lane++)
        vector = build_with_lane(derivation->builder, vector, lane,
                                 in_lane(copies_of, operand(end, 0), lane));
    return vector;
}

void widen(Derivation *derivation) {
    Arena *arena = derivation->arena;
    Values all = {0};
    Set has_lanes = {0};
    Map copies_of = {0};
    vec_each (source, &derivation->lanes.sources)
        if (set_add(arena, &has_lanes, *source))
            vec_push(arena, &all, *source);
    for (unsigned i = 0; i < all.count; i++)
        each_use (use, all.at[i]) {
            Value user = LLVMGetUser(use);
            ASSERT(!LLVMIsATerminatorInst(user) && !is_marker(user, "ad.bundle"));
            ASSERT(!derivation->program || !is_in_program(derivation->program, user));
            if (!is_marker(user, "ad.lane") && !is_marker(user, "ad.vector") &&
                set_add(arena, &has_lanes, user))
                vec_push(arena, &all, user);
        }
    vec_each (instruction, &all)
        if (!is_marker(*instruction, "ad.bundle"))
            map_set(arena, &copies_of, *instruction,
                    (void *)copy_for_lanes(derivation, *instruction));
    vec_each (instruction, &all) {
        Value *copies = (Value *)map_get(&copies_of, *instruction);
        for (unsigned lane = 0; copies && lane < derivation->width; lane++)
            for (unsigned i = 0; i < operand_count(*instruction); i++)
                LLVMSetOperand(copies[lane], i,
                               in_lane(&copies_of, operand(copies[lane], i), lane));
    }
    /* The last first, as a lane that has been picked would seem to have lanes again. */
    vec_each_reversed (end, &derivation->lanes.ends)
        replace_instruction(*end, resolve_end(derivation, &copies_of, *end));
    vec_each (instruction, &all)
        if (!map_get(&copies_of, *instruction))
            LLVMInstructionEraseFromParent(*instruction);
    derivation->lanes.sources = derivation->lanes.ends = (Values){0};
    const char *markers[] = {"ad.bundle", "ad.lane", "ad.vector"};
    for (unsigned i = 0; i < COUNT_OF(markers); i++) {
        Value marker = LLVMGetNamedFunction(derivation->unit->module, markers[i]);
        if (marker)
            LLVMDeleteFunction(marker);
    }
}
