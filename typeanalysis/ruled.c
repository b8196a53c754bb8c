/* What a call with a rule contributes to the type analysis. It touches an array from the pointer on,
 * and a context as a whole, along with all that its pointers reach. */
#include "typeanalysis/solver.h"

#include "rules/described.h"

typedef struct {
    Solver *solver;
    Value call;
    bool reads, writes;
    Access *access; /* of one argument */
    Set seen;       /* cells and objects */
} Reach;

static void touch(Reach *reach, Object *object, Extent extent, int64_t unit, Kinds held) {
    Solver *solver = reach->solver;
    Cell *cell = memory_cell(&solver->types->memory, object, extent, unit);
    add_to_cell(solver, cell, held, NULL);
    expect_of_cell(solver, cell, held & KINDS_WHOLE_FLOATS);
    if (!set_add(solver->arena, &reach->seen, cell))
        return;
    if (reach->reads)
        vec_push(solver->arena, &reach->access->read, cell);
    if (reach->writes && !object_is_read_only(object))
        vec_push(solver->arena, &reach->access->written, cell);
}

/* An array that starts in a member of a struct ends with that member. */
static Extent array_extent(Target target, Kinds kind, int64_t unit) {
    const Shape *shape = target.object->shape;
    if (shape)
        vec_each (field, &shape->fields)
            if (field->kind == kind &&
                extents_overlap(field->extent, (Extent){position_exact(target.position.anchor), 1}))
                return field_everywhere(shape, field);
    return (Extent){position_sum(target.position, position_steps(unit, 0, UNBOUNDED)), unit};
}

static void touch_array(Reach *reach, Target target, Type element) {
    if (is_void(element)) {
        touch(reach, target.object, (Extent){target.position, UNBOUNDED}, 0, 0);
        return;
    }
    Kinds kind = kind_of_type(element);
    int64_t unit = allocated_bytes(reach->solver->module, element);
    Extent extent = array_extent(target, kind, unit);
    if (is_float(element))
        touch(reach, target.object, extent, unit, kind);
    else
        touch(reach, target.object, extent, 0, 0);
}

/* The callee may put floats where the program itself never looks. */
static void declare_floats(Reach *reach, Object *object) {
    if (!object->shape || !object->shape->bytes) {
        touch(reach, object, (Extent){position_steps(1, -UNBOUNDED, UNBOUNDED), 1}, 1,
              KIND_UNKNOWN);
        return;
    }
    vec_each (field, &object->shape->fields)
        if (field->kind & (KINDS_WHOLE_FLOATS | KIND_UNKNOWN))
            touch(reach, object, field_everywhere(object->shape, field), field->unit, field->kind);
}

static void touch_context(Reach *reach, Object *object) {
    Solver *solver = reach->solver;
    if (object->kind == OBJECT_FUNCTION || !set_add(solver->arena, &reach->seen, object))
        return;
    add_object_user(solver, object, reach->call);
    if (!object->home && (reach->writes || is_collapsed(object)))
        declare_floats(reach, object);
    for (unsigned i = 0; i < object->cells.count; i++) {
        Cell *cell = object->cells.at[i];
        if (!cell->unit)
            continue;
        assume_outside_content(solver, cell, reach->call);
        touch(reach, object, cell->extent, cell->unit,
              reach->writes ? cell->content.expected & KINDS_WHOLE_FLOATS : 0);
        vec_each (target, &cell->content.targets)
            touch_context(reach, target->object);
    }
}

/* Floats whose width only run time tells are what the program takes them for. */
static void touch_reals(Reach *reach, Target target) {
    touch(reach, target.object, (Extent){target.position, UNBOUNDED}, 0, 0);
    if (reach->writes)
        touch_context(reach, target.object);
}

static void touch_argument(Solver *solver, Value call, unsigned index, Access *access) {
    Argument argument = described_argument(call, index);
    Reach reach = {solver, call, argument.use != USE_FILLS, is_written(argument), access, {0}};
    access->read.count = access->written.count = 0;
    vec_each (target, &value_content(solver, operand(call, index))->targets)
        if (argument.use == USE_VALUE || target->object->kind == OBJECT_FUNCTION)
            continue;
        else if (holds_reals(argument))
            touch_reals(&reach, *target);
        else if (argument.element)
            touch_array(&reach, *target, argument.element);
        else
            touch_context(&reach, target->object);
}

void evaluate_ruled_call(Solver *solver, Value call) {
    Access *access = instruction_access(solver, call);
    if (!access->of_argument)
        access->of_argument = arena_array(solver->arena, Access, operand_count(call));
    for (unsigned i = 0; i < operand_count(call); i++) {
        touch_argument(solver, call, i, &access->of_argument[i]);
        vec_each (cell, &access->of_argument[i].read)
            vec_push(solver->arena, &access->read, *cell);
        vec_each (cell, &access->of_argument[i].written)
            vec_push(solver->arena, &access->written, *cell);
    }
    add_foreign_result(solver, call);
}
