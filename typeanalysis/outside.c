/* Memory that was there before the call: the caller's, globals, and what they point to. It is
 * unfolded only as far as the program follows its pointers. */
#include "typeanalysis/solver.h"

#include "ir/bridge.h"
#include "rules/device.h"

static void declare_cells(Solver *solver, Object *object) {
    Memory *memory = &solver->types->memory;
    if (!object->shape || object->shape->bytes == 0) {
        Extent everything = {position_steps(1, -UNBOUNDED, UNBOUNDED), 1};
        memory_cell(memory, object, everything, 1)->content.held = KIND_UNKNOWN;
        return;
    }
    vec_each (field, &object->shape->fields) {
        Cell *cell =
            memory_cell(memory, object, field_everywhere(object->shape, field), field->unit);
        if (!cell->field || field->kind == KIND_POINTER)
            cell->field = field;
        cell->content.held |= field->kind == KIND_UNKNOWN ? KIND_INTEGER : field->kind;
        cell->content.expected |= field->kind & ~(Kinds)KIND_UNKNOWN;
    }
}

static Object *outside_object(Solver *solver, Value origin, EscapeSet home, const Shape *shape) {
    Object *object = add_object(solver, OBJECT_OUTSIDE, origin, home, shape);
    if (home == WORLD_GLOBAL)
        collapse(solver, object);
    declare_cells(solver, object);
    return object;
}

bool is_unfolded(const Solver *solver, const Object *object) {
    return object->kind == OBJECT_OUTSIDE && object->home & (WORLD_CONTEXT | WORLD_GLOBAL) &&
           object->origin && solver->precision != COLLAPSE_ALL;
}

Object *inner_map_object(Solver *solver, Value call) {
    if (!object_of(solver->types, call))
        map_set(solver->arena, &solver->types->object_of, call,
                outside_object(solver, call, WORLD_CONTEXT, NULL));
    return object_of(solver->types, call);
}

/* All elements of a table share their cells, which keeps long tables cheap. */
static void add_pointers_in(Solver *solver, Object *object, Value constant, Position place) {
    Type type = LLVMTypeOf(constant);
    if (!holds_pointers(type) || LLVMIsNull(constant) || LLVMIsUndef(constant))
        return;
    if (is_pointer(type)) {
        int64_t bytes = stored_bytes(solver->module, type);
        Cell *cell = memory_cell(&solver->types->memory, object, (Extent){place, bytes}, bytes);
        add_to_cell(solver, cell, KIND_POINTER, &value_content(solver, constant)->targets);
        return;
    }
    bool is_table = !is_struct(type);
    for (unsigned i = 0, count = member_count(type); i < count; i++) {
        Position step = is_table
                            ? position_steps(member_offset(solver->module, type, 1), 0, count - 1)
                            : position_exact(member_offset(solver->module, type, i));
        add_pointers_in(solver, object, LLVMGetAggregateElement(constant, i),
                        position_sum(place, step));
    }
}

void add_initial_pointers(Solver *solver, Object *global) {
    Value variable = LLVMIsAGlobalVariable(global->origin);
    if (variable && LLVMGetInitializer(variable))
        add_pointers_in(solver, global, LLVMGetInitializer(variable), position_exact(0));
}

static const Input *input_naming(const TypeFacts *types, Value global) {
    for (unsigned i = 0; i < LLVMCountParams(program_root(types->program)->function); i++)
        if (types->inputs[i].global == global)
            return &types->inputs[i];
    return NULL;
}

static bool is_string_literal(Value global) {
    Value text = LLVMIsAGlobalVariable(global) ? LLVMGetInitializer(global) : NULL;
    return text && LLVMIsGlobalConstant(global) && LLVMGetLinkage(global) == LLVMPrivateLinkage &&
           LLVMIsAConstantDataArray(text) && LLVMIsConstantString(text);
}

/* Nothing is gained by telling string literals apart, and programs have long tables of them. */
Object *global_object(Solver *solver, Value global) {
    TypeFacts *types = solver->types;
    bool is_text = is_string_literal(global);
    Object *object = is_text ? solver->literals : object_of(types, global);
    if (object)
        return object;
    bool is_variable = LLVMIsAGlobalVariable(global);
    const Input *input = input_naming(types, global);
    object = add_object(solver, is_variable ? OBJECT_GLOBAL : OBJECT_FUNCTION, global,
                        input ? input->world : WORLD_GLOBAL, NULL);
    map_set(solver->arena, &types->object_of, global, object);
    if (!is_variable)
        return object;
    if (is_text)
        solver->literals = object;
    if (is_shared_workspace(global, types->program->entry_call))
        object->worlds = 0;
    object->shape =
        shape_of_variable(solver->arena, solver->module, LLVMGlobalGetValueType(global));
    if (input && input->shape && (!object->shape || input->shape->bytes >= object->shape->bytes))
        object->shape = input->shape;
    if (!input && has_mark(program_root(types->program)->function, MAPS_GLOBALS) &&
        !object_is_read_only(object) && bridge_address_escapes(global))
        collapse(solver, object);
    declare_cells(solver, object);
    return object;
}

static Object *input_object(Solver *solver, Value parameter, const Input *input) {
    if (input->global)
        return value_content(solver, input->global)->targets.at[0].object;
    /* Whoever passes bare bytes with a shadow has floats in them somewhere. */
    const Shape *shape = input->shape;
    if (shape && shape->fields.count == 1 && shape->fields.at[0].kind == KIND_UNKNOWN)
        shape = NULL;
    Object *object = outside_object(solver, parameter, input->world, shape);
    object->is_private = input->is_private;
    return object;
}

void add_inputs(Solver *solver) {
    TypeFacts *types = solver->types;
    types->foreign = outside_object(solver, NULL, WORLD_CONSTANT, NULL);
    types->universal = outside_object(solver, NULL, WORLD_CONTEXT, NULL);
    Value root = program_root(types->program)->function;
    for (unsigned i = 0; i < LLVMCountParams(root); i++) {
        Value parameter = LLVMGetParam(root, i);
        if (!is_pointer(LLVMTypeOf(parameter))) {
            /* A number from the caller can still be an address. */
            add_to_value(solver, parameter, KIND_INTEGER, NULL);
            continue;
        }
        Object *object = input_object(solver, parameter, &types->inputs[i]);
        map_set(solver->arena, &types->object_of, parameter, object);
        add_target(solver, parameter, (Target){object, .position = position_exact(0)});
    }
}

/* The world of what others may have left a pointer to. Memory with a shadow has one for all that it
 * reaches. A global that the program may only read holds its initialiser and nothing else. */
static EscapeSet pointee_world(const Object *object) {
    if (object_is_read_only(object) && object->home == WORLD_GLOBAL &&
        !LLVMIsDeclaration(object->origin))
        return 0;
    if (object->home)
        return object->home == WORLD_SCRATCH ? WORLD_CONSTANT : object->home;
    return object->worlds & (object->worlds & WORLD_SHADOWED ? WORLD_SHADOWED : WORLD_CONSTANT);
}

static Object *pointee_by(Solver *solver, const void *key, const Field *field, Value reader,
                          EscapeSet world) {
    typedef struct {
        Object *by_world[WORLD_CONTEXT + 1];
    } Pointees;
    Pointees *known = map_get(&solver->pointees, key);
    if (!known) {
        known = arena_new(solver->arena, Pointees);
        map_set(solver->arena, &solver->pointees, key, known);
    }
    if (!known->by_world[world])
        known->by_world[world] =
            outside_object(solver, reader, world, field ? field->pointee : NULL);
    return known->by_world[world];
}

/* One object for each declared shape, or else for each load, keeps linked structures finite. In a
 * context the load goes first, which tells a table from a workspace of the same type. */
static Object *pointee_of(Solver *solver, const Cell *cell, Value reader, EscapeSet world) {
    const Field *field = cell->field;
    if (!field || (world == WORLD_CONTEXT && LLVMIsALoadInst(reader))) {
        Object *object = pointee_by(solver, reader, field, reader, world);
        if (!field || object->shape == field->pointee)
            return object;
    }
    return pointee_by(solver, field, field, reader, world);
}

static bool is_declared(const Cell *cell, Kinds kinds) {
    vec_each (other, &cell->overlaps)
        if ((*other)->field && ((*other)->field->kind & kinds))
            return true;
    return false;
}

/* Uses tell what memory holds where no declaration does. An integer may be a pointer in hiding. */
static void hold_what_is_expected(Solver *solver, Cell *cell) {
    Kinds expected = cell->content.expected & ~(Kinds)KIND_CHARS;
    if (!(expected & ~cell->content.held))
        return;
    if (is_declared(cell, KINDS_FLOATING | KIND_POINTER))
        return;
    add_to_cell(solver, cell, is_declared(cell, KIND_INTEGER) ? expected & KIND_POINTER : expected,
                NULL);
}

void assume_outside_content(Solver *solver, Cell *cell, Value reader) {
    if (is_collapsed(cell->object) && !is_unfolded(solver, cell->object)) {
        Targets universal = universal_targets(solver);
        if (cell->content.held & KIND_POINTER)
            add_to_cell(solver, cell, 0, &universal);
        return;
    }
    EscapeSet world = pointee_world(cell->object);
    if (!world)
        return;
    if (cell->object->home)
        hold_what_is_expected(solver, cell);
    else if (world == WORLD_CONSTANT && cell->content.expected & KIND_POINTER)
        add_to_cell(solver, cell, KIND_POINTER, NULL); /* unseen code may have filled it in */
    if (cell->pointee || !(cell->content.held & KIND_POINTER) ||
        (!cell->field && is_declared(cell, KIND_POINTER)))
        return;
    cell->pointee = pointee_of(solver, cell, reader, world);
    Target start = {cell->pointee, .position = position_exact(0)};
    add_to_cell(solver, cell, KIND_POINTER, &(Targets){&start, 1, 1});
}
