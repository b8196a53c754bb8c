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
} Walk;

static void touch(Walk *walk, Object *object, Extent extent, int64_t unit, Kinds held) {
    Solver *solver = walk->solver;
    Cell *cell = memory_cell(&solver->types->memory, object, extent, unit);
    add_to_cell(solver, cell, held, NULL);
    expect_of_cell(solver, cell, held & KINDS_WHOLE_FLOATS);
    if (!set_add(solver->arena, &walk->seen, cell))
        return;
    if (walk->reads)
        vec_push(solver->arena, &walk->access->read, cell);
    if (walk->writes && !object_is_read_only(object))
        vec_push(solver->arena, &walk->access->written, cell);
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

static void touch_array(Walk *walk, Target target, Type element) {
    if (is_void(element)) {
        touch(walk, target.object, (Extent){target.position, UNBOUNDED}, 0, 0);
        return;
    }
    Kinds kind = kind_of_type(element);
    int64_t unit = allocated_bytes(walk->solver->module, element);
    Extent extent = array_extent(target, kind, unit);
    if (is_float(element))
        touch(walk, target.object, extent, unit, kind);
    else
        touch(walk, target.object, extent, 0, 0);
}

/* The callee may put floats where the program itself never looks. */
static void declare_floats(Walk *walk, Object *object) {
    if (!object->shape || !object->shape->bytes) {
        touch(walk, object, (Extent){position_steps(1, -UNBOUNDED, UNBOUNDED), 1}, 1, KIND_UNKNOWN);
        return;
    }
    vec_each (field, &object->shape->fields)
        if (field->kind & (KINDS_WHOLE_FLOATS | KIND_UNKNOWN))
            touch(walk, object, field_everywhere(object->shape, field), field->unit, field->kind);
}

static void touch_context(Walk *walk, Object *object) {
    Solver *solver = walk->solver;
    if (object->kind == OBJECT_FUNCTION || !set_add(solver->arena, &walk->seen, object))
        return;
    add_object_user(solver, object, walk->call);
    if (!object->home && (walk->writes || is_collapsed(object)))
        declare_floats(walk, object);
    for (unsigned i = 0; i < object->cells.count; i++) {
        Cell *cell = object->cells.at[i];
        if (!cell->unit)
            continue;
        assume_outside_content(solver, cell, walk->call);
        touch(walk, object, cell->extent, cell->unit,
              walk->writes ? cell->content.expected & KINDS_WHOLE_FLOATS : 0);
        vec_each (target, &cell->content.targets)
            touch_context(walk, target->object);
    }
}

/* Floats whose width only run time tells are what the program takes them for. */
static void touch_reals(Walk *walk, Target target) {
    touch(walk, target.object, (Extent){target.position, UNBOUNDED}, 0, 0);
    if (walk->writes)
        touch_context(walk, target.object);
}

static void touch_argument(Solver *solver, Value call, unsigned index, Access *access) {
    Argument argument = described_argument(call, index);
    Walk walk = {solver, call, argument.use != USE_FILLS, is_written(argument), access, {0}};
    access->read.count = access->written.count = 0;
    vec_each (target, &value_content(solver, operand(call, index))->targets)
        if (argument.use == USE_VALUE || target->object->kind == OBJECT_FUNCTION)
            continue;
        else if (holds_reals(argument))
            touch_reals(&walk, *target);
        else if (argument.element)
            touch_array(&walk, *target, argument.element);
        else
            touch_context(&walk, target->object);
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
