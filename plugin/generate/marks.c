/* The usual kind is that of the adjoints which nothing can mark: the caller's seeds, and what rules add.
 * If there are none, it is the one that is loaded in most places. */
#include "plugin/generate/untyped.h"

#include "activity/ruled.h"
#include "rules/described.h"
#include "runtime/contexts/marks.h"

unsigned mark_for(const Derivation *derivation, Kinds kind) {
    Kinds long_double = derivation->unit->target->has_x87 ? KIND_EXTENDED : KIND_QUAD;
    return kind == KIND_FLOAT    ? MARK_FLOAT
           : kind == KIND_DOUBLE ? MARK_DOUBLE
           : kind == long_double ? MARK_LONG_DOUBLE
                                 : MARK_UNKNOWN;
}

/* The one kind of float that a value is or carries, or 0. */
static Kinds sole_kind(const Derivation *derivation, Value value) {
    Type type =
        is_integer(LLVMTypeOf(value)) ? carried_float(derivation, value) : LLVMTypeOf(value);
    return type ? kind_of_type(type) & KINDS_WHOLE_FLOATS : 0;
}

static bool is_untyped_move(const Derivation *derivation, Value instruction) {
    const Access *access = access_of(derivation->types, instruction);
    if (LLVMIsALoadInst(instruction))
        return any_collapsed(&access->read) && is_active(derivation->activity, instruction) &&
               is_integer(LLVMTypeOf(instruction));
    if (LLVMIsAStoreInst(instruction))
        return any_collapsed(&access->written) && is_integer(LLVMTypeOf(operand(instruction, 0))) &&
               is_active(derivation->activity, operand(instruction, 0));
    return operation_of(derivation->program, instruction) == OPERATION_COPY &&
           any_collapsed(&access->read) && any_collapsed(&access->written) &&
           writes_derivatives(derivation->activity, instruction);
}

/* Copies of a variable size, and of bytes that are not seen to become floats, are taken to move all of a number. */
static bool may_cut_number(const Derivation *derivation, Value move) {
    int64_t bytes = is_load_or_store(move) ? accessed_bytes(move) : constant_size(move);
    return !LLVMIsAStoreInst(move) && bytes < (int64_t)sizeof(double) &&
           (bytes > 1 || kinds_of(derivation->types, move) & KINDS_WHOLE_FLOATS);
}

/* With KIND_UNKNOWN where a declaration leaves that open. */
static Kinds declared_kinds(Arena *arena, const Shape *shape, Set *seen) {
    if (!shape)
        return KIND_UNKNOWN;
    Kinds kinds = 0;
    if (set_add(arena, seen, shape))
        vec_each (field, &shape->fields)
            kinds |= field->kind == KIND_POINTER ? declared_kinds(arena, field->pointee, seen)
                                                 : field->kind;
    return kinds;
}

static Kinds kinds_of_seeds(const Derivation *derivation) {
    Kinds kinds = 0;
    Set seen = {0};
    vec_each (wrt, &derivation->request->wrts)
        vec_each (field, &wrt->shape->fields)
            kinds |= field->kind & KINDS_WHOLE_FLOATS;
    vec_each (object, &derivation->types->memory.objects)
        if (is_collapsed(*object) && caller_sees_shadow(*object))
            kinds |=
                declared_kinds(derivation->arena, (*object)->home ? (*object)->shape : NULL, &seen);
    return kinds;
}

static Kinds kinds_of_rule(const Derivation *derivation, Value call) {
    Kinds kinds = 0;
    for (unsigned i = 0; i < operand_count(call); i++) {
        Argument argument = described_argument(call, i);
        if (!rule_takes_shadow(derivation->activity, call, i) ||
            !points_to_collapsed(derivation->types, operand(call, i)))
            continue;
        kinds |= argument.element && is_float(argument.element) && !holds_reals(argument)
                     ? kind_of_type(argument.element)
                     : KIND_UNKNOWN;
    }
    return kinds;
}

/* Unknown bytes are taken to hold what the program computes with. */
static Kinds or_all(Kinds kinds, Kinds all) {
    return (kinds | (kinds & KIND_UNKNOWN ? all : 0)) & KINDS_WHOLE_FLOATS;
}

void choose_usual_kind(Derivation *derivation) {
    Kinds all = 0, ruled = 0;
    long doubles_over_floats = 0;
    vec_each (entry, &derivation->program->instructions) {
        Value instruction = *entry;
        if (is_untyped_move(derivation, instruction)) {
            derivation->untyped.marks_kinds = true;
            derivation->untyped.cuts_numbers |= may_cut_number(derivation, instruction);
        }
        if (uses_rule(derivation->activity, instruction))
            ruled |= kinds_of_rule(derivation, instruction);
        Kinds kind =
            is_active(derivation->activity, instruction) ? sole_kind(derivation, instruction) : 0;
        all |= kind;
        if (LLVMIsALoadInst(instruction) &&
            points_to_collapsed(derivation->types, operand(instruction, 0)))
            doubles_over_floats += (kind == KIND_DOUBLE) - (kind == KIND_FLOAT);
    }
    Kinds seeds = kinds_of_seeds(derivation), unmarked = or_all(seeds | ruled, all);
    if (unmarked && sole_float_bytes(unmarked))
        derivation->untyped.usual_kind = mark_for(derivation, unmarked);
    else if (unmarked || (seeds | ruled) & KIND_UNKNOWN)
        /* A rule leaves the marks of what it overwrites, which misleads if another has another type. */
        derivation->untyped.usual_kind =
            ruled && !sole_float_bytes(or_all(ruled, all)) ? MARK_UNKNOWN : MARK_NONE;
    else
        derivation->untyped.usual_kind = doubles_over_floats < 0 ? MARK_FLOAT : MARK_DOUBLE;
}

void mark_adjoints(Derivation *derivation, Builder builder, Value instruction, Value shadow,
                   Value count, int64_t step, Kinds kind) {
    if (derivation->untyped.marks_kinds)
        call_runtime(derivation, builder, "__ad_marks_set",
                     (Value[]){tape_at(derivation, instruction), shadow, count,
                               build_i64(derivation, step),
                               build_i64(derivation, sole_float_bytes(kind)),
                               build_i64(derivation, mark_for(derivation, kind)),
                               build_i64(derivation, derivation->untyped.usual_kind)});
}

static bool is_unusual(const Derivation *derivation, Value access, Value value) {
    Kinds kind = sole_kind(derivation, value);
    return derivation->untyped.marks_kinds &&
           points_to_collapsed(derivation->types, accessed_pointer(access)) &&
           (!kind || mark_for(derivation, kind) != derivation->untyped.usual_kind ||
            LLVMGetAlignment(access) < sole_float_bytes(kind));
}

void mark_adjoint_of_load(Derivation *derivation, Builder builder, Value load) {
    if (!is_unusual(derivation, load, load))
        return;
    Kinds kind = sole_kind(derivation, load);
    int64_t bytes = sole_float_bytes(kind);
    Value count = build_i64(derivation, (accessed_bytes(load) + bytes - 1) / bytes);
    mark_adjoints(derivation, builder, load, shadow_of(derivation, operand(load, 0), load), count,
                  bytes, kind);
}

static void build_clear_marks(Derivation *derivation, Builder builder, Value instruction,
                              Value shadow, Value bytes, bool with_pieces) {
    if (derivation->untyped.marks_kinds)
        call_runtime(derivation, builder, "__ad_marks_clear",
                     (Value[]){tape_at(derivation, instruction), shadow, bytes,
                               build_i64(derivation, with_pieces)});
}

void clear_marks(Derivation *derivation, Builder builder, Value instruction, Value shadow,
                 Value bytes) {
    build_clear_marks(derivation, builder, instruction, shadow, bytes, true);
}

void settle_pieces(Derivation *derivation, Builder builder, Value store, Place place) {
    Value value = operand(store, 0);
    Kinds kind = sole_kind(derivation, value);
    if (!derivation->untyped.cuts_numbers ||
        !points_to_collapsed(derivation->types, operand(store, 1)) ||
        (kind != KIND_FLOAT && kind != KIND_DOUBLE) ||
        accessed_bytes(store) != sole_float_bytes(kind))
        return;
    Value bytes = unless_constant(builder, place, build_i64(derivation, accessed_bytes(store)));
    unsigned mark = is_active(derivation->activity, value) ? mark_for(derivation, kind) : MARK_NONE;
    call_runtime(derivation, builder, "__ad_run_settle",
                 (Value[]){tape_at(derivation, store), place.shadow, bytes,
                           build_i64(derivation, mark), build_collision_text(derivation, store)});
}

void clear_marks_of_store(Derivation *derivation, Builder builder, Value store) {
    if (!is_unusual(derivation, store, operand(store, 0)))
        return;
    build_clear_marks(derivation, builder, store, shadow_of(derivation, operand(store, 1), store),
                      build_i64(derivation, accessed_bytes(store)),
                      !is_active(derivation->activity, operand(store, 0)));
}

Value build_collision_text(Derivation *derivation, Value instruction) {
    return build_problem_text(
        derivation,
        (Problem){instruction,
                  "only a part of a floating number is used, or nothing tells its type, so its "
                  "adjoints cannot be added",
                  "move it whole, by assignment or with memcpy, and pass it by a typed pointer"});
}

/* The kind of float that a copy's destination is declared to hold, or that either pointer steps over. */
static Kinds copied_kind(const Derivation *derivation, Value copy) {
    for (unsigned side = 0; side < 2; side++) {
        Value pointer = operand(copy, side);
        if (LLVMIsAGetElementPtrInst(pointer) && is_float(LLVMGetGEPSourceElementType(pointer)))
            return kind_of_type(LLVMGetGEPSourceElementType(pointer));
    }
    return declared_element(targets_of(derivation->types, operand(copy, 0)));
}

/* Where there is no usual kind, nothing else marks a seed that is only copied. */
static void mark_seeds(Derivation *derivation, Builder builder, Value copy, Value to, Value bytes) {
    Kinds kind = derivation->untyped.usual_kind == MARK_NONE ? copied_kind(derivation, copy) : 0;
    if (sole_float_bytes(kind))
        call_runtime(derivation, builder, "__ad_marks_presume",
                     (Value[]){tape_at(derivation, copy), to, bytes,
                               build_i64(derivation, mark_for(derivation, kind))});
}

void return_bytes(Derivation *derivation, Builder builder, Value copy, Value to, Value from,
                  Value bytes) {
    Value held = hold_shadows(derivation, builder, copy);
    mark_seeds(derivation, builder, copy, to, bytes);
    call_runtime(derivation, builder, "__ad_run_return_bytes",
                 (Value[]){tape_at(derivation, copy), to, from, bytes,
                           build_i64(derivation, derivation->untyped.usual_kind),
                           build_collision_text(derivation, copy)});
    release_shadows(derivation, builder, held);
}
