/* What loads, stores and copies contribute to the type analysis. */
#include "typeanalysis/solver.h"

#include "typeanalysis/ranges.h"

/* Copies in a cycle would shift cells for ever. Past these limits a cell covers all the shifts. */
enum { MOST_SHIFTS = 12, MOST_CELLS = 1024 };

static void add_cell_once(Arena *arena, Cells *cells, Cell *cell) {
    vec_each (known, cells)
        if (*known == cell)
            return;
    vec_push(arena, cells, cell);
}

/* A typed access that roams over a struct stays in the array where it is anchored. Wide integers
 * are left to roam, since programs copy whole structs by the word. */
static Cell *scalar_cell(Solver *solver, Target target, Type type) {
    Object *object = target.object;
    int64_t unit = (is_integer(type) ? stored_bytes : allocated_bytes)(solver->module, type);
    Extent extent = {target.position, unit};
    bool is_vague = object->shape && roams(object->shape, target.position);
    const Field *field = is_vague ? field_around(object->shape, target.position) : NULL;
    if (field && field->kind == kind_of_type(type) && field->unit == unit &&
        !(is_integer(type) && unit >= 8))
        extent = field_everywhere(object->shape, field);
    else if (is_float(type))
        extent = behind_header(solver, target, extent);
    return memory_cell(&solver->types->memory, object, extent, unit);
}

static void add_scalar_cells(Solver *solver, Cells *cells, Value instruction, Type type) {
    Targets targets = value_content(solver, accessed_pointer(instruction))->targets;
    vec_each (target, &targets)
        if (target->object->kind != OBJECT_FUNCTION)
            add_cell_once(solver->arena, cells, scalar_cell(solver, *target, type));
}

void add_ranges(Solver *solver, Cells *cells, Value pointer, int64_t bytes) {
    vec_each (target, &value_content(solver, pointer)->targets)
        if (target->object->kind != OBJECT_FUNCTION)
            add_cell_once(solver->arena, cells,
                          memory_cell(&solver->types->memory, target->object,
                                      range_extent(*target, bytes), 0));
}

static bool is_struct_member(Value pointer) {
    return LLVMIsAGetElementPtrInst(pointer) && is_struct(LLVMGetGEPSourceElementType(pointer));
}

/* What an integer load gets from a cell. Only bytes and words, moved outside any struct, are taken
 * for a copy of the unknown. */
static Kinds kinds_loaded(Value load, const Cell *own, const Cell *source) {
    Kinds held = source->content.held;
    if (held & KIND_UNKNOWN) {
        held |= KIND_INTEGER;
        if ((own->unit != 1 && own->unit != 8) || is_struct_member(operand(load, 0)))
            held &= ~(Kinds)KIND_UNKNOWN;
    }
    if (held & KINDS_WHOLE_FLOATS && own->unit % source->unit != 0)
        held = (held & ~(Kinds)KINDS_WHOLE_FLOATS) | KIND_FRAGMENT;
    return held;
}

static bool starts_in_char_array(Target target) {
    const Shape *shape = target.object->shape;
    const Field *field = shape && shape->fields.count > 1 && target.position.anchor >= 0
                             ? field_at(shape, target.position.anchor)
                             : NULL;
    return field && field->kind == KIND_UNKNOWN;
}

/* A copy or a swap by bytes moves pointers, too. One of a `char` array is taken to stay in that. */
static bool moves_bytes_of_pointers(Solver *solver, Value load) {
    if (accessed_bytes(load) != 1 || !is_integer(LLVMTypeOf(load)))
        return false;
    each_use (use, load)
        if (!LLVMIsAStoreInst(LLVMGetUser(use)))
            return false;
    vec_each (target, &value_content(solver, operand(load, 0))->targets)
        if (!starts_in_char_array(*target))
            return true;
    return false;
}

void evaluate_load(Solver *solver, Value load) {
    Type type = LLVMTypeOf(load);
    Access *access = instruction_access(solver, load);
    add_scalar_cells(solver, &access->read, load, type);
    bool is_piece = moves_bytes_of_pointers(solver, load);
    vec_each (read, &access->read) {
        Cell *cell = *read;
        expect_of_cell(solver, cell,
                       is_integer(type) ? value_content(solver, load)->expected
                                        : kind_of_type(type));
        if (cell->object->home && !is_integer(type))
            add_to_cell(solver, cell, kind_of_type(type), NULL);
        if (is_float(type))
            continue;
        add_once(solver->arena, &cell->users, load);
        for (unsigned i = 0; i < cell->overlaps.count; i++) {
            Cell *source = cell->overlaps.at[i];
            if (source->unit == 0 && !source->content.held)
                continue;
            assume_outside_content(solver, source, load);
            (is_piece ? add_to_any_value : add_to_value)(
                solver, load, source->unit ? kinds_loaded(load, cell, source) : KIND_POINTER,
                &source->content.targets);
        }
    }
}

void evaluate_store(Solver *solver, Value store) {
    Value value = operand(store, 0);
    const Content *content = value_content(solver, value);
    Access *access = instruction_access(solver, store);
    add_scalar_cells(solver, &access->written, store, LLVMTypeOf(value));
    vec_each (written, &access->written) {
        add_to_cell(solver, *written, content->held, &content->targets);
        if (!is_integer(LLVMTypeOf(value)))
            continue;
        add_once(solver->arena, &(*written)->users, store);
        expect_of_value(solver, value, cell_expected(*written) & ~(Kinds)KIND_INTEGER);
    }
}

/* The cell of `to` that a copy gives the contents of `cell`, or null if the copy misses it. */
static Cell *counterpart(Solver *solver, const Cell *cell, Target from, Target to, Value copy) {
    Extent extent;
    if (!extent_within_range(cell, from, copy, &extent))
        return NULL;
    extent = extent_placed(extent, cell->unit, to, copy);
    if (cell->content.held & KINDS_WHOLE_FLOATS)
        extent = behind_header(solver, to, extent);
    Memory *memory = &solver->types->memory;
    Cell *found = memory_find_cell(to.object, extent, cell->unit);
    if (found)
        return found;
    bool is_shifted = !position_same_offsets(extent.start, cell->extent.start);
    if (cell->shifts >= MOST_SHIFTS || to.object->cells.count >= MOST_CELLS)
        extent.start = position_widened(extent.start, cell->extent.start);
    found = memory_cell(memory, to.object, extent, cell->unit);
    found->shifts = cell->shifts + is_shifted;
    return found;
}

static void copy_between(Solver *solver, Value copy, Target from, Target to) {
    const Shape *shape = from.object->shape;
    if (shape && shape->fields.count > 1 && shape->bytes == constant_size(copy))
        adopt_shape(solver, to, shape);
    add_once(solver->arena, &from.object->copies, copy);
    add_once(solver->arena, &to.object->copies, copy);
    vec_each (entry, &to.object->cells) {
        Kinds expected = (*entry)->content.expected & ~(Kinds)KIND_INTEGER;
        Cell *source = expected ? counterpart(solver, *entry, to, from, copy) : NULL;
        if (source)
            expect_of_cell(solver, source, expected);
    }
    vec_each (entry, &from.object->cells) {
        Extent ignored;
        if (!extent_within_range(*entry, from, copy, &ignored))
            continue;
        assume_outside_content(solver, *entry, copy);
        const Content *content = &(*entry)->content;
        if (content->held)
            add_to_cell(solver, counterpart(solver, *entry, from, to, copy), content->held,
                        &content->targets);
    }
}

static void add_copied_ranges(Solver *solver, Cells *cells, Value copy, const Targets *targets) {
    vec_each (target, targets)
        add_cell_once(
            solver->arena, cells,
            memory_cell(&solver->types->memory, target->object, copied_extent(*target, copy), 0));
}

void evaluate_copy(Solver *solver, Value copy) {
    const Targets *destinations = &value_content(solver, operand(copy, 0))->targets;
    const Targets *sources = &value_content(solver, operand(copy, 1))->targets;
    Access *access = instruction_access(solver, copy);
    add_copied_ranges(solver, &access->written, copy, destinations);
    add_copied_ranges(solver, &access->read, copy, sources);
    vec_each (to, destinations)
        vec_each (from, sources)
            copy_between(solver, copy, *from, *to);
    if (is_pointer(LLVMTypeOf(copy)))
        pass_moved(solver, operand(copy, 0), copy, position_exact(0));
    else
        add_to_value(solver, copy, KIND_INTEGER, NULL);
}
