/* What accesses to collapsed memory contribute. Its cells record no targets, and their kinds say only
 * how this access takes the bytes. Whatever is stored there is collapsed too, and a pointer that is
 * loaded stands for all of that. An integer may carry floats or a pointer, unless C's types say not. */
#include "typeanalysis/solver.h"

#include "ir/metadata.h"
#include "typeanalysis/ranges.h"

static bool is_in_union(Value address) {
    for (; opcode_of(address) == LLVMGetElementPtr; address = operand(address, 0))
        if (is_union(LLVMGetGEPSourceElementType(address)) || is_union(addressed_type(address)))
            return true;
    return false;
}

static bool is_member(Value address) {
    return indexed_struct(address) && operand_count(address) > 2 &&
           !address_step(address, operand_count(address) - 1).index;
}

bool is_declared_integer(Value access, Type type) {
    int64_t bytes = accessed_bytes(access);
    AccessType declared = metadata_of(access, INTEGER_MEMBER) ? ACCESS_MEMBER : access_type(access);
    if (declared != ACCESS_UNTAGGED)
        return declared == ACCESS_MEMBER || (declared == ACCESS_SCALAR && bytes != 8);
    Value address = accessed_pointer(access);
    return opcode_of(address) == LLVMGetElementPtr && addressed_type(address) == type &&
           !is_in_union(address) && ((bytes != 1 && bytes != 8) || is_member(address));
}

/* One integer that is seen to carry more than its type says casts doubt on all of its size. */
static bool is_integral(Solver *solver, Value access, Value value, bool is_punned) {
    Type type = LLVMTypeOf(value);
    int64_t size = (int64_t)1 << modulo(accessed_bytes(access), 32);
    if (!is_integer(type) || solver->punned_sizes & size || !is_declared_integer(access, type))
        return false;
    if (is_punned) {
        solver->punned_sizes |= size;
        schedule_all(solver, &solver->types->program->instructions);
    }
    return !is_punned;
}

static void note_kinds(const Cells *cells, Kinds kinds) {
    vec_each (cell, cells)
        (*cell)->content.held |= kinds;
}

/* A context's pointees have names, which tell a table from a workspace and keep declared types. */
static void load_pointer(Solver *solver, Value load, Cell *cell) {
    Targets universal = universal_targets(solver);
    bool is_named = false;
    if (is_unfolded(solver, cell->object) && is_pointer(LLVMTypeOf(load)))
        for (unsigned i = 0; i < cell->overlaps.count; i++) {
            Cell *source = cell->overlaps.at[i];
            if (!source->unit)
                continue;
            assume_outside_content(solver, source, load);
            add_to_value(solver, load, KIND_POINTER, &source->content.targets);
            is_named |= source->content.targets.count > 0;
        }
    if (!is_named)
        add_to_any_value(solver, load, is_pointer(LLVMTypeOf(load)) ? 0 : KIND_POINTER, &universal);
}

void evaluate_collapsed_load(Solver *solver, Value load, Access *access) {
    Type type = LLVMTypeOf(load);
    Kinds expected = value_content(solver, load)->expected, kinds = kind_of_type(type);
    access->is_integral =
        is_integral(solver, load, load, expected & (KINDS_FLOATING | KIND_POINTER));
    if (is_integer(type) && !access->is_integral)
        kinds |= KIND_UNKNOWN | (expected & KINDS_WHOLE_FLOATS);
    note_kinds(&access->read, kinds);
    add_to_value(solver, load, kinds, NULL);
    bool is_moved_on = kinds & KIND_UNKNOWN && expected & (KIND_POINTER | KIND_UNKNOWN);
    if (kinds & KIND_POINTER || is_moved_on)
        vec_each (cell, &access->read)
            load_pointer(solver, load, *cell);
}

/* Not only what an integer from collapsed memory is given, in case it is a pointer. */
static bool has_own_target(const Content *content) {
    return content->targets.count > (content->is_widened ? 1 : 0);
}

void evaluate_collapsed_store(Solver *solver, Value store, Access *access) {
    Value value = operand(store, 0);
    const Content *content = value_content(solver, value);
    access->is_integral = is_integral(solver, store, value,
                                      content->held & KINDS_FLOATING || has_own_target(content));
    bool is_untyped = is_integer(LLVMTypeOf(value)) && !access->is_integral;
    note_kinds(&access->written,
               is_untyped ? content->held | KIND_UNKNOWN : kind_of_type(LLVMTypeOf(value)));
    store_in_collapsed(solver, &content->targets);
    if (is_untyped)
        expect_of_value(solver, value, KIND_UNKNOWN | KIND_CHARS);
}

/* Copies between collapsed memory and other. */

static void receive(Solver *solver, Cell *cell, Kinds kinds) {
    Targets universal = universal_targets(solver);
    add_to_cell(solver, cell, kinds, kinds & KIND_POINTER ? &universal : NULL);
}

/* The destination gets what either side is declared to hold, and what it is used as. */
void copy_from_collapsed(Solver *solver, Value copy, Target to) {
    Object *object = to.object;
    Memory *memory = &solver->types->memory;
    Extent range = copied_extent(to, copy), ignored;
    add_object_user(solver, object, copy);
    if (object->shape && object->shape->bytes && !object->shape->is_guess) {
        vec_each (field, &object->shape->fields)
            if (extents_overlap(field_everywhere(object->shape, field), range))
                receive(solver,
                        memory_cell(memory, object, field_everywhere(object->shape, field),
                                    field->unit),
                        field->kind);
    } else {
        Kinds kind = declared_element(&value_content(solver, operand(copy, 1))->targets);
        int64_t unit = kind == KIND_UNKNOWN ? 1 : sole_float_bytes(kind);
        receive(solver, memory_cell(memory, object, (Extent){each_scalar(range, unit), unit}, unit),
                kind);
    }
    vec_each (cell, &object->cells) {
        Kinds expected = (*cell)->content.expected & ~(Kinds)KIND_INTEGER;
        if (!expected || !extent_within_range(*cell, to, copy, &ignored))
            continue;
        if (expected & KIND_UNKNOWN && cell_held(*cell) & KIND_UNKNOWN)
            collapse(solver, object);
        receive(solver, *cell, expected & ~(Kinds)KIND_UNKNOWN);
    }
}

void copy_to_collapsed(Solver *solver, Value copy, Target from) {
    Extent ignored;
    add_object_user(solver, from.object, copy);
    vec_each (cell, &from.object->cells)
        if (extent_within_range(*cell, from, copy, &ignored)) {
            assume_outside_content(solver, *cell, copy);
            store_in_collapsed(solver, &(*cell)->content.targets);
        }
}
