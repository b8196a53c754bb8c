/* A worklist of instructions over facts that only grow: kinds and targets flow forwards, and what a value is used
 * as flows backwards. The program is solved once more if the first solution has shown shapes or headers that would
 * have kept accesses apart, and with everything collapsed if the work passes its limit. */
#include "typeanalysis/solver.h"

#include "rules/cuda.h"
#include "typeanalysis/threads.h"

/* Steps of work, for any program and for each of its instructions, after which all is collapsed. */
enum { WORK_AT_LEAST = 30000000, WORK_FOR_EACH = 1000 };

static void schedule(Solver *solver, Value instruction) {
    if (is_in_program(solver->types->program, instruction) &&
        set_add(solver->arena, &solver->is_pending, instruction))
        vec_push(solver->arena, &solver->pending, instruction);
}

void schedule_all(Solver *solver, const Values *instructions) {
    vec_each (instruction, instructions)
        schedule(solver, *instruction);
    solver->types->memory.work += instructions->count;
}

void add_cell_user(Solver *solver, Cell *cell, Value instruction) {
    if (set_add(solver->arena, &cell->has_user, instruction))
        vec_push(solver->arena, &cell->users, instruction);
}

void add_object_user(Solver *solver, Object *object, Value instruction) {
    if (set_add(solver->arena, &object->has_copy, instruction))
        vec_push(solver->arena, &object->copies, instruction);
}

Object *add_object(Solver *solver, ObjectKind kind, Value origin, EscapeSet home,
                   const Shape *shape) {
    Object *object = memory_add_object(&solver->types->memory, kind, origin, home);
    object->shape = shape;
    if (solver->precision == COLLAPSE_ALL)
        collapse(solver, object);
    return object;
}

static void schedule_around_cell(Solver *solver, const Cell *cell) {
    vec_each (other, &cell->overlaps)
        schedule_all(solver, &(*other)->users);
    schedule_all(solver, &cell->object->copies);
}

static void describe_constant(Solver *solver, Value constant, Content *content) {
    if (LLVMIsAGlobalAlias(constant)) {
        content_add(solver, content, KIND_POINTER,
                    &value_content(solver, LLVMAliasGetAliasee(constant))->targets);
    } else if (LLVMIsAGlobalValue(constant)) {
        Target start = {global_object(solver, constant), .position = position_exact(0)};
        content_add(solver, content, KIND_POINTER, &(Targets){&start, 1, 1});
        add_initial_pointers(solver, start.object);
    } else if (LLVMIsAConstantExpr(constant)) {
        /* Only initialisers keep such expressions, so the place in the global is of no interest. */
        const Content *base = value_content(solver, operand(constant, 0));
        content->held = base->held;
        vec_each (target, &base->targets)
            content_add(solver, content, 0, &(Targets){&target->object->whole, 1, 1});
    } else if (LLVMIsAConstantInt(constant) && !LLVMIsNull(constant)) {
        content->held = KIND_INTEGER;
    }
}

Content *value_content(Solver *solver, Value value) {
    Content *content = map_get(&solver->types->content_of, value);
    if (content)
        return content;
    content = arena_new(solver->arena, Content);
    content->value = value;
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

void schedule_users(Solver *solver, Value value) {
    if (!LLVMIsAConstant(value) || LLVMIsAGlobalValue(value))
        each_use (use, value)
            schedule(solver, LLVMGetUser(use));
}

void add_to_any_value(Solver *solver, Value value, Kinds held, const Targets *targets) {
    if (content_add(solver, value_content(solver, value), held, targets))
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
    if (!content_add(solver, &cell->content, held, targets))
        return;
    schedule_around_cell(solver, cell);
    expose(solver, &cell->content.targets, cell->object->worlds);
    if (is_collapsed(cell->object))
        store_in_collapsed(solver, &cell->content.targets);
}

void expect_of_cell(Solver *solver, Cell *cell, Kinds expected) {
    if (expected & KIND_CHARS && meets_char_array(cell))
        add_to_cell(solver, cell, KIND_CHARS, NULL);
    if (!(expected & ~cell->content.expected))
        return;
    cell->content.expected |= expected;
    schedule_around_cell(solver, cell);
}

void adopt_shape(Solver *solver, Target target, const Shape *shape) {
    Object *object = target.object;
    if (object->shape || !object->origin || !shape->bytes || target.position.anchor != 0 ||
        roams(shape, target.position))
        return;
    Shape *adopted = arena_new(solver->arena, Shape);
    *adopted = *shape;
    adopted->is_declared = false;
    adopted->is_guess = true;
    object->shape = adopted;
    if (object->kind != OBJECT_HEAP || is_collapsed(object))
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

static bool is_out_of_time(const Solver *solver) {
    return solver->types->memory.work > solver->most_work;
}

static void solve(Solver *solver) {
    for (Values round = {0}; solver->pending.count && !is_out_of_time(solver);) {
        Values spare = {round.at, 0, round.capacity};
        round = solver->pending;
        solver->pending = spare;
        vec_each (instruction, &round) {
            set_remove(solver->arena, &solver->is_pending, *instruction);
            if (!is_out_of_time(solver))
                evaluate(solver, *instruction);
        }
    }
}

/* An address that came as a plain number points to memory of which nothing is known. */
static void add_unexplained_addresses(Solver *solver) {
    vec_each (instruction, &solver->types->program->instructions)
        if (LLVMIsAIntToPtrInst(*instruction) && !targets_of(solver->types, *instruction)->count)
            add_target(solver, *instruction,
                       (Target){solver->types->foreign, .position = anywhere});
}

static void index_accesses(TypeFacts *types) {
    Arena *arena = types->memory.arena;
    vec_each (cell, &types->memory.cells)
        (*cell)->readers.count = (*cell)->writers.count = 0;
    vec_each (instruction, &types->program->instructions) {
        const Access *access = access_of(types, *instruction);
        vec_each (cell, &access->read)
            vec_push(arena, &(*cell)->readers, *instruction);
        vec_each (cell, &access->written)
            vec_push(arena, &(*cell)->writers, *instruction);
    }
}

static void finish(Solver *solver) {
    TypeFacts *types = solver->types;
    do {
        solve(solver);
        type_remote_buffers(solver);
    } while (solver->pending.count && !is_out_of_time(solver));
    find_guests(solver);
    index_accesses(types);
    types->layout_of = arena_new(solver->arena, Map);
    find_threads(types);
}

static Solver *solve_program(Program *program, const Input *inputs, Solver settings) {
    Arena *arena = program->arena;
    TypeFacts *types = arena_new(arena, TypeFacts);
    Solver *solver = memcpy(arena_new(arena, Solver), &settings, sizeof settings);
    *types =
        (TypeFacts){.program = program,
                    .inputs = inputs,
                    .memory = {.arena = arena},
                    .can_give_up = program->unit->target->has_shadow_map && !uses_cuda(program),
                    .solver = solver};
    solver->types = types;
    solver->arena = arena;
    solver->module = program->unit->module;
    vec_each (call, &program->instructions)
        types->has_stops |= has_trait(program, *call, TRAIT_STOPS);
    if (!types->can_give_up)
        solver->precision = COLLAPSE_AS_NEEDED;
    solver->most_work = types->can_give_up && solver->precision != COLLAPSE_ALL
                            ? WORK_AT_LEAST + (uint64_t)WORK_FOR_EACH * program->instructions.count
                            : UINT64_MAX;
    types->has_given_up = solver->precision == COLLAPSE_ALL;
    schedule_all(solver, &program->instructions);
    add_inputs(solver);
    solve(solver);
    add_unexplained_addresses(solver);
    finish(solver);
    return solver;
}

TypeFacts *analyse_types(Program *program, const Input *inputs, Precision precision) {
    Solver *solver = solve_program(program, inputs, (Solver){.precision = precision});
    Map headers = is_out_of_time(solver) ? (Map){0} : find_headers(solver->types);
    if (!is_out_of_time(solver) && (solver->has_adopted_late || headers.count))
        solver = solve_program(program, inputs,
                               (Solver){.adopted = solver->adopted, .headers = headers});
    if (is_out_of_time(solver))
        solver = solve_program(program, inputs, (Solver){.precision = COLLAPSE_ALL});
    return solver->types;
}

/* What follows from a collapse only makes the graph smaller, so it has no limit. */
bool collapse_objects(TypeFacts *types, const Objects *objects) {
    bool is_new = false;
    vec_each (object, objects)
        if (!is_collapsed(*object) && (*object)->kind != OBJECT_FUNCTION) {
            collapse(types->solver, *object);
            is_new = true;
        }
    types->solver->most_work = UINT64_MAX;
    if (is_new)
        finish(types->solver);
    return is_new;
}
