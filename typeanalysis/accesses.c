/* What loads, stores and copies contribute to the type analysis. */
#include "typeanalysis/solver.h"

#include "ir/metadata.h"
#include "typeanalysis/ranges.h"

/* Copies in a cycle would shift cells for ever. Past these limits a cell covers all the shifts. */
enum { MOST_SHIFTS = 12, MOST_CELLS = 1024, MOST_MEMBERS = 256 };
enum { COPY_WORK = 16 }; /* for each cell, against one comparison of two */

static void add_cell_once(Arena *arena, Cells *cells, Cell *cell) {
    vec_each (known, cells)
        if (*known == cell)
            return;
    vec_push(arena, cells, cell);
}

/* A declared member always gets its own. */
static bool has_too_many_cells(const Object *object) {
    return object->cells.count >= MOST_CELLS + (object->shape ? object->shape->fields.count : 0);
}

/* Where nothing tells collapsed memory apart, all accesses of one size share a cell. */
static Cell *cell_at(Solver *solver, Object *object, Extent extent, int64_t unit) {
    if (is_collapsed(object) && !is_unfolded(solver, object))
        extent = (Extent){anywhere, unit ? unit : UNBOUNDED};
    else if (unit && has_too_many_cells(object) && !extent.start.stride &&
             !memory_find_cell(&solver->types->memory, object, extent, unit))
        extent.start = position_sum(extent.start, position_steps(unit, -UNBOUNDED, UNBOUNDED));
    Cell *cell = memory_cell(&solver->types->memory, object, extent, unit);
    if (!unit && is_collapsed(object) && may_hold(object, KINDS_FLOATING))
        cell->content.held |= KIND_UNKNOWN;
    return cell;
}

static bool indexes_array(Value pointer) {
    return LLVMIsAGetElementPtrInst(pointer) && is_compound(LLVMGetGEPSourceElementType(pointer));
}

static bool indexes_chars(Value pointer) {
    return indexes_array(pointer) && operand_count(pointer) > 2 &&
           !LLVMIsAConstant(operand(pointer, operand_count(pointer) - 1)) &&
           address_step(pointer, operand_count(pointer) - 1).bytes == 1;
}

static const Field *char_array_at(Target target) {
    const Shape *shape = target.object->shape;
    const Field *field = shape && shape->fields.count > 1 && target.position.anchor >= 0
                             ? field_at(shape, target.position.anchor)
                             : NULL;
    return field && field->kind == KIND_UNKNOWN ? field : NULL;
}

static bool is_only_counted_with(Value load) {
    each_use (use, load) {
        LLVMOpcode opcode = opcode_of(LLVMGetUser(use));
        if (opcode != LLVMAdd && opcode != LLVMMul && opcode != LLVMICmp &&
            opcode != LLVMGetElementPtr)
            return false;
    }
    return LLVMIsALoadInst(load);
}

/* A typed access that roams over a struct stays in the array where it is anchored. Wide integers behind
 * a bare pointer are left to roam if they may be stored, since programs copy whole structs by the word. */
static Extent scalar_extent(Solver *solver, Value access, Target target, Type type, int64_t unit) {
    Value pointer = accessed_pointer(access);
    const Shape *shape = target.object->shape;
    Extent extent = {target.position, unit};
    bool is_vague = shape && roams(shape, target.position);
    const Field *field = is_vague ? field_around(shape, target.position) : NULL;
    if (field && field->kind == kind_of_type(type) && field->unit == unit &&
        (!is_integer(type) || unit < 8 || indexes_array(pointer) || is_only_counted_with(access)))
        return field_everywhere(shape, field);
    if (is_vague && unit == 1 && indexes_chars(pointer) && char_array_at(target) &&
        !shape->is_guess)
        return field_everywhere(shape, char_array_at(target));
    return is_float(type) ? behind_header(solver, target, extent) : extent;
}

/* Strides alone would not tell a member from its neighbours. */
static bool may_touch_field(const Shape *shape, const Field *field, Extent extent) {
    bool is_in_first = extent.start.low >= 0 && extent.start.high + extent.bytes <= shape->bytes;
    return extents_overlap(is_in_first ? field->extent : field_everywhere(shape, field), extent);
}

/* A float or a pointer that may be anywhere in a declared struct is in a member of its own type.
 * Not so if it is volatile, as the twin of an integer is. */
static bool add_members(Solver *solver, Cells *cells, Target target, Type type, Extent extent) {
    const Shape *shape = target.object->shape;
    if (is_integer(type) || !shape || shape->is_guess || shape->fields.count > MOST_MEMBERS ||
        is_collapsed(target.object) || !roams(shape, extent.start))
        return false;
    bool is_declared = false;
    vec_each (field, &shape->fields) {
        if (!may_touch_field(shape, field, extent))
            continue;
        if (field->kind == KIND_UNKNOWN)
            return false;
        is_declared |= field->kind == kind_of_type(type);
    }
    vec_each (field, &shape->fields)
        if (field->kind == kind_of_type(type) && may_touch_field(shape, field, extent))
            add_cell_once(
                solver->arena, cells,
                cell_at(solver, target.object, field_everywhere(shape, field), field->unit));
    return is_declared;
}

/* A vector of directions is taken for any one of its elements. */
static void add_scalar_cells(Solver *solver, Cells *cells, Value instruction, Type whole) {
    Type type = scalar_type(whole);
    Targets targets = value_content(solver, accessed_pointer(instruction))->targets;
    int64_t unit = (is_integer(type) ? stored_bytes : allocated_bytes)(solver->module, type);
    vec_each (target, &targets) {
        if (target->object->kind == OBJECT_FUNCTION)
            continue;
        Target at = *target;
        if (is_vector(whole))
            at.position =
                position_sum(at.position, position_steps(unit, 0, member_count(whole) - 1));
        Extent extent = scalar_extent(solver, instruction, at, type, unit);
        if (LLVMGetVolatile(instruction) || !add_members(solver, cells, at, type, extent))
            add_cell_once(solver->arena, cells, cell_at(solver, target->object, extent, unit));
    }
    solver->types->memory.work += (uint64_t)cells->count * cells->count;
}

void add_ranges(Solver *solver, Cells *cells, Value pointer, int64_t bytes) {
    vec_each (target, &value_content(solver, pointer)->targets)
        if (target->object->kind != OBJECT_FUNCTION)
            add_cell_once(solver->arena, cells,
                          cell_at(solver, target->object, range_extent(*target, bytes), 0));
}

static bool is_struct_member(Value pointer) {
    return LLVMIsAGetElementPtrInst(pointer) && is_struct(LLVMGetGEPSourceElementType(pointer));
}

/* Floats that may be anywhere in a struct are not in the members that it declares as integers. */
static bool strays_over_integer(Value load, const Cell *own, const Cell *source) {
    const Shape *shape = own->object->shape;
    if (!shape || !roams(shape, source->extent.start) || roams(shape, own->extent.start))
        return false;
    const Field *field = field_at(shape, own->extent.start.anchor);
    return field && field->kind == KIND_INTEGER && is_declared_integer(load, LLVMTypeOf(load));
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
    if (held & KINDS_FLOATING && strays_over_integer(load, own, source))
        held &= ~(Kinds)KINDS_FLOATING;
    if (held & KINDS_WHOLE_FLOATS && own->unit % source->unit != 0)
        held = (held & ~(Kinds)KINDS_WHOLE_FLOATS) | KIND_FRAGMENT;
    return held;
}

/* A copy or a swap by bytes moves pointers, too. One that indexes a `char` array stays in that. */
static bool moves_bytes_of_pointers(Solver *solver, Value load) {
    if (!is_byte_move(load))
        return false;
    vec_each (target, &value_content(solver, operand(load, 0))->targets)
        if (!char_array_at(*target) || !indexes_array(operand(load, 0)))
            return true;
    return false;
}

void evaluate_load(Solver *solver, Value load) {
    Type type = LLVMTypeOf(load);
    Access *access = instruction_access(solver, load);
    add_scalar_cells(solver, &access->read, load, type);
    if (metadata_of(load, MERE_INTEGER)) {
        add_to_value(solver, load, KIND_INTEGER, NULL);
        access->is_integral = true;
        return;
    }
    if (any_collapsed(&access->read)) {
        evaluate_collapsed_load(solver, load, access);
        return;
    }
    bool is_piece = moves_bytes_of_pointers(solver, load);
    vec_each (read, &access->read) {
        Cell *cell = *read;
        expect_of_cell(solver, cell,
                       is_integer(type) ? value_content(solver, load)->expected
                                        : kind_of_type(type));
        if (cell->object->home && !is_integer(type))
            add_to_cell(solver, cell, kind_of_type(type), NULL);
        if (is_floating(type))
            continue;
        add_cell_user(solver, cell, load);
        solver->types->memory.work += cell->overlaps.count;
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
    access->is_integral = metadata_of(store, MERE_INTEGER);
    if (access->is_integral)
        return;
    if (any_collapsed(&access->written)) {
        evaluate_collapsed_store(solver, store, access);
        return;
    }
    vec_each (written, &access->written) {
        add_to_cell(solver, *written, content->held, &content->targets);
        if (!is_integer(LLVMTypeOf(value)))
            continue;
        add_cell_user(solver, *written, store);
        expect_of_value(solver, value, cell_expected(*written) & ~(Kinds)KIND_INTEGER);
        expect_stored_chars(solver, value, *written);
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
    Cell *found = memory_find_cell(memory, to.object, extent, cell->unit);
    if (found)
        return found;
    bool is_shifted = !position_same_offsets(extent.start, cell->extent.start);
    if (cell->shifts >= MOST_SHIFTS || has_too_many_cells(to.object))
        extent.start = position_widened(extent.start, cell->extent.start);
    found = memory_cell(memory, to.object, extent, cell->unit);
    found->shifts = cell->shifts + is_shifted;
    return found;
}

static void copy_between(Solver *solver, Value copy, Target from, Target to) {
    const Shape *shape = from.object->shape;
    if (shape && shape->fields.count > 1 && shape->bytes == constant_size(copy))
        adopt_shape(solver, to, shape);
    add_object_user(solver, from.object, copy);
    add_object_user(solver, to.object, copy);
    solver->types->memory.work +=
        COPY_WORK * (uint64_t)(from.object->cells.count + to.object->cells.count);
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
        add_cell_once(solver->arena, cells,
                      cell_at(solver, target->object, copied_extent(*target, copy), 0));
}

void evaluate_copy(Solver *solver, Value copy) {
    const Targets *destinations = &value_content(solver, operand(copy, 0))->targets;
    const Targets *sources = &value_content(solver, operand(copy, 1))->targets;
    Access *access = instruction_access(solver, copy);
    add_copied_ranges(solver, &access->written, copy, destinations);
    add_copied_ranges(solver, &access->read, copy, sources);
    bool to_collapsed = any_collapsed(&access->written),
         from_collapsed = any_collapsed(&access->read);
    if (!from_collapsed)
        expect_copied_chars(solver, copy);
    if (to_collapsed && !from_collapsed)
        vec_each (from, sources)
            copy_to_collapsed(solver, copy, *from);
    if (!to_collapsed)
        vec_each (to, destinations) {
            if (from_collapsed)
                copy_from_collapsed(solver, copy, *to);
            else
                vec_each (from, sources)
                    copy_between(solver, copy, *from, *to);
        }
    if (has_trait(solver->types->program, copy, TRAIT_GIVES_END))
        pass_moved(solver, operand(copy, 0), copy, index_position(operand(copy, 2), 1, 0));
    else if (is_pointer(LLVMTypeOf(copy)))
        pass_moved(solver, operand(copy, 0), copy, position_exact(0));
    else
        add_to_value(solver, copy, KIND_INTEGER, NULL);
}
