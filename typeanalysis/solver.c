#include "typeanalysis/solver.h"

#include "typeanalysis/threads.h"

static void schedule(Solver *solver, Value instruction) {
    if (is_in_program(solver->types->program, instruction) &&
        set_add(solver->arena, &solver->is_pending, instruction))
        vec_push(solver->arena, &solver->pending, instruction);
}

static void schedule_all(Solver *solver, const Values *instructions) {
    vec_each (instruction, instructions)
        schedule(solver, *instruction);
}

static void schedule_around_cell(Solver *solver, const Cell *cell) {
    vec_each (other, &cell->overlaps)
        schedule_all(solver, &(*other)->users);
    schedule_all(solver, &cell->object->copies);
}

static void describe_constant(Solver *solver, Value constant, Content *content) {
    if (LLVMIsAGlobalAlias(constant)) {
        *content = *value_content(solver, LLVMAliasGetAliasee(constant));
    } else if (LLVMIsAGlobalValue(constant)) {
        content->held = KIND_POINTER;
        targets_add(solver->arena, &content->targets,
                    (Target){global_object(solver, constant), position_exact(0)});
    } else if (LLVMIsAConstantExpr(constant)) {
        /* Only initialisers keep such expressions, so the place in the global is of no interest. */
        const Content *base = value_content(solver, operand(constant, 0));
        content->held = base->held;
        vec_each (target, &base->targets)
            targets_add(solver->arena, &content->targets, (Target){target->object, anywhere});
    } else if (LLVMIsAConstantInt(constant) && !LLVMIsNull(constant)) {
        content->held = KIND_INTEGER;
    }
}

Content *value_content(Solver *solver, Value value) {
    Content *content = map_get(&solver->types->content_of, value);
    if (content)
        return content;
    content = arena_new(solver->arena, Content);
    map_set(solver->arena, &solver->types->content_of, value, content);
    if (!is_integer(LLVMTypeOf(value)))
        content->held = kind_of_type(LLVMTypeOf(value));
    if (LLVMIsAConstant(value))
        describe_constant(solver, value, content);
    return content;
}

Access *instruction_access(Solver *solver, Value instruction) {
    Access *access = map_get(&solver->types->access_of, instruction);
    if (!access) {
        access = arena_new(solver->arena, Access);
        map_set(solver->arena, &solver->types->access_of, instruction, access);
    }
    access->read.count = access->written.count = 0;
    return access;
}

static void schedule_users(Solver *solver, Value value) {
    each_use (use, value)
        schedule(solver, LLVMGetUser(use));
}

void add_to_any_value(Solver *solver, Value value, Kinds held, const Targets *targets) {
    if (content_add(solver->arena, value_content(solver, value), held, targets))
        schedule_users(solver, value);
}

void add_to_value(Solver *solver, Value value, Kinds held, const Targets *targets) {
    Type type = LLVMTypeOf(value);
    if (is_void(type) || is_float(type) || !LLVMTypeIsSized(type))
        return;
    if (stored_bytes(solver->module, type) >= 8)
        add_to_any_value(solver, value, is_pointer(type) ? 0 : held, targets);
    else
        add_to_any_value(solver, value, is_pointer(type) ? 0 : held & ~(Kinds)KIND_POINTER, NULL);
}

void add_target(Solver *solver, Value value, Target target) {
    add_to_value(solver, value, KIND_POINTER, &(Targets){&target, 1, 1});
}

void expect_of_value(Solver *solver, Value value, Kinds expected) {
    if (!is_integer(LLVMTypeOf(value)) || LLVMIsAConstant(value))
        return;
    Content *content = value_content(solver, value);
    if (!(expected & ~content->expected))
        return;
    content->expected |= expected;
    if (LLVMIsAArgument(value))
        schedule_all(solver, &routine_of(solver->types->program, function_of(value))->call_sites);
    else
        schedule(solver, value);
}

void add_to_cell(Solver *solver, Cell *cell, Kinds held, const Targets *targets) {
    if (!content_add(solver->arena, &cell->content, held, targets))
        return;
    schedule_around_cell(solver, cell);
    expose(solver, &cell->content.targets, cell->object->worlds);
}

void expect_of_cell(Solver *solver, Cell *cell, Kinds expected) {
    if (!(expected & ~cell->content.expected))
        return;
    cell->content.expected |= expected;
    schedule_around_cell(solver, cell);
}

void expose(Solver *solver, const Targets *targets, Worlds worlds) {
    vec_each (target, targets) {
        Object *object = target->object;
        if (!(worlds & ~object->worlds) || object_is_read_only(object))
            continue;
        object->worlds |= worlds;
        schedule_all(solver, &object->copies);
        vec_each (cell, &object->cells) {
            schedule_all(solver, &(*cell)->users);
            expose(solver, &(*cell)->content.targets, worlds);
        }
    }
}

void adopt_shape(Solver *solver, Target target, const Shape *shape) {
    Object *object = target.object;
    if (object->shape || object == solver->types->foreign || !shape->bytes ||
        target.position.anchor != 0 || roams(shape, target.position))
        return;
    Shape *adopted = arena_new(solver->arena, Shape);
    *adopted = *shape;
    adopted->is_declared = false;
    object->shape = adopted;
    if (object->kind != OBJECT_HEAP)
        return;
    map_set(solver->arena, &solver->adopted, object->origin, adopted);
    vec_each (cell, &object->cells)
        solver->has_adopted_late |= (*cell)->unit && roams(shape, (*cell)->extent.start);
}

static void evaluate(Solver *solver, Value instruction) {
    switch (operation_of(solver->types->program, instruction)) {
    case OPERATION_NONE:
    case OPERATION_ARITHMETIC:
        add_to_value(solver, instruction, KIND_INTEGER, NULL);
        break;
    case OPERATION_MOVE:
        evaluate_move(solver, instruction);
        break;
    case OPERATION_ADDRESS:
        evaluate_address(solver, instruction);
        break;
    case OPERATION_BITS:
        evaluate_bits(solver, instruction);
        break;
    case OPERATION_LOAD:
        evaluate_load(solver, instruction);
        break;
    case OPERATION_STORE:
        evaluate_store(solver, instruction);
        break;
    case OPERATION_ALLOCATE:
        evaluate_allocation(solver, instruction);
        break;
    case OPERATION_FREE:
        value_content(solver, heap_operand(solver->types->program, instruction));
        break;
    case OPERATION_COPY:
        evaluate_copy(solver, instruction);
        break;
    case OPERATION_FILL:
        evaluate_fill(solver, instruction);
        break;
    case OPERATION_CALL:
        evaluate_call(solver, instruction);
        break;
    case OPERATION_RULED:
        evaluate_ruled_call(solver, instruction);
        break;
    case OPERATION_RETURN:
        evaluate_return(solver, instruction);
        break;
    case OPERATION_INERT:
        evaluate_inert(solver, instruction);
        break;
    case OPERATION_OPAQUE:
        evaluate_opaque(solver, instruction);
        break;
    }
}

static void solve(Solver *solver) {
    while (solver->pending.count) {
        Values round = solver->pending;
        solver->pending = (Values){0};
        vec_each (instruction, &round) {
            set_remove(solver->arena, &solver->is_pending, *instruction);
            evaluate(solver, *instruction);
        }
    }
}

/* An address that came as a plain number points to memory of which nothing is known. */
static void add_unexplained_addresses(Solver *solver) {
    vec_each (instruction, &solver->types->program->instructions)
        if (LLVMIsAIntToPtrInst(*instruction) && !targets_of(solver->types, *instruction)->count)
            add_target(solver, *instruction, (Target){solver->types->foreign, anywhere});
}

static void index_accesses(TypeFacts *types) {
    Arena *arena = types->memory.arena;
    vec_each (instruction, &types->program->instructions) {
        const Access *access = access_of(types, *instruction);
        vec_each (cell, &access->read)
            vec_push(arena, &(*cell)->readers, *instruction);
        vec_each (cell, &access->written)
            vec_push(arena, &(*cell)->writers, *instruction);
    }
}

static Solver solve_program(Program *program, const Input *inputs, Map adopted, Map headers) {
    Arena *arena = program->unit->arena;
    TypeFacts *types = arena_new(arena, TypeFacts);
    *types = (TypeFacts){.program = program,
                         .inputs = inputs,
                         .memory = {.arena = arena},
                         .layout_of = arena_new(arena, Map)};
    Solver solver = {.types = types,
                     .arena = arena,
                     .module = program->unit->module,
                     .adopted = adopted,
                     .headers = headers};
    schedule_all(&solver, &program->instructions);
    add_inputs(&solver);
    solve(&solver);
    add_unexplained_addresses(&solver);
    do {
        solve(&solver);
        type_remote_buffers(&solver);
    } while (solver.pending.count);
    index_accesses(types);
    return solver;
}

TypeFacts *analyse_types(Program *program, const Input *inputs) {
    Solver solver = solve_program(program, inputs, (Map){0}, (Map){0});
    Map headers = find_headers(solver.types);
    if (solver.has_adopted_late || headers.count)
        solver = solve_program(program, inputs, solver.adopted, headers);
    find_threads(solver.types);
    return solver.types;
}
