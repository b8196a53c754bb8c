/* The prototypes of a derivative's functions, which `Body` shows, and the calls and returns that go with them.
 *
 * `survey` finds the functions that need a reverse sweep: those with work for it, and their callers. `declare` gives
 * each routine an empty function with the new prototype. The code stays in the routine, so that the analyses remain
 * true, and borrows the new parameters. Each call gets a new one beside it. `emit` adds the returns, moves the code
 * into the new functions, and only then erases what has been replaced. */
#include "plugin/generate/environment.h"
#include "plugin/generate/rule_calls.h"
#include "plugin/generate/untyped.h"

#include "rules/described.h"

bool has_reverse_work(const Derivation *derivation, Value instruction) {
    return set_has(&derivation->ordered, instruction) || has_adjoint(derivation, instruction);
}

bool has_adjoint(const Derivation *derivation, Value instruction) {
    const Activity *activity = derivation->activity;
    if (called_routine(derivation->program, instruction))
        return body_of(derivation, callee_of(instruction))->has_reverse_sweep;
    if (call_kind(instruction) == CALL_RULED)
        return calls_rule(derivation, instruction);
    if (is_active(activity, instruction))
        return true;
    switch (operation_of(derivation->program, instruction)) {
    case OPERATION_STORE:
    case OPERATION_COPY:
    case OPERATION_FILL:
        return writes_derivatives(activity, instruction);
    case OPERATION_RETURN:
        return is_active(activity, function_of(instruction));
    case OPERATION_ALLOCATE:
        if (is_mapped_allocation(derivation, instruction))
            return true;
        /* Only a tape that serves again would find the adjoints of calloc's zeros. */
        return derivation->request->mode == MODE_AUGMENT && needs_shadow(activity, instruction) &&
               writes_derivatives(activity, instruction);
    default:
        return false;
    }
}

static void mark_reverse_sweep(Derivation *derivation, Body *body) {
    if (body->has_reverse_sweep)
        return;
    body->has_reverse_sweep = true;
    vec_each (call, &body->routine->call_sites)
        mark_reverse_sweep(derivation, body_of(derivation, function_of(*call)));
}

static void mark_certain(Derivation *derivation, Body *body) {
    if (!body->is_guessed)
        return;
    body->is_guessed = false;
    vec_each (call, &body->routine->instructions)
        if (called_routine(derivation->program, *call) && !is_guess(*call))
            mark_certain(derivation, body_of(derivation, callee_of(*call)));
}

void survey_bodies(Derivation *derivation) {
    const Program *program = derivation->program;
    find_rule_limits(derivation);
    vec_each (routine, &program->routines) {
        Body *body = arena_new(derivation->arena, Body);
        *body = (Body){.routine = *routine, .is_guessed = true};
        map_set(derivation->arena, &derivation->body_of, (*routine)->function, body);
        vec_push(derivation->arena, &derivation->bodies, body);
    }
    Body *root = body_of(derivation, program_root(program)->function);
    mark_certain(derivation, root);
    if (!is_reverse(derivation))
        return;
    vec_each (instruction, &program->instructions)
        if (has_reverse_work(derivation, *instruction))
            mark_reverse_sweep(derivation, body_of(derivation, function_of(*instruction)));
    root->is_combined = root->has_reverse_sweep && derivation->request->mode == MODE_REVERSE;
}

static int add_types(Arena *arena, Types *types, bool is_wanted, Type type, unsigned count) {
    if (!is_wanted)
        return ABSENT;
    for (unsigned i = 0; i < count; i++)
        vec_push(arena, types, type);
    return (int)(types->count - count);
}

static Type struct_of(const Derivation *derivation, const Types *members) {
    return LLVMStructTypeInContext(derivation->unit->context, members->at, members->count, false);
}

Type adjoints_type(const Derivation *derivation, Value function) {
    Types members = {0};
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        Value parameter = LLVMGetParam(function, i);
        if (is_active(derivation->activity, parameter))
            vec_push(derivation->arena, &members, adjoint_type(derivation, parameter));
    }
    return struct_of(derivation, &members);
}

static Type lay_out_result(const Derivation *derivation, Body *body) {
    Arena *arena = derivation->arena;
    Value function = body->routine->function;
    Type type = result_type(function);
    bool has_tangent = !is_reverse(derivation) && is_active(derivation->activity, function);
    Types members = {0};
    ResultLayout *result = &body->result;
    /* Without it, what only the result needs is gone before the loops are tuned. */
    bool is_wanted = body->routine->call_sites.count || derivation->request->primal;
    result->primal = add_types(arena, &members, is_wanted && !is_void(type), type, 1);
    result->tangent = add_types(arena, &members, has_tangent,
                                has_tangent ? derivative_type(derivation, type) : NULL, 1);
    result->shadows = add_types(arena, &members, returns_shadow(derivation->activity, function),
                                type, derivation->width);
    result->record = add_types(arena, &members, body->has_reverse_sweep && !body->is_combined,
                               pointer_type(derivation->unit->context), 1);
    result->adjoints =
        add_types(arena, &members, body->is_combined, adjoints_type(derivation, function), 1);
    return struct_of(derivation, &members);
}

static Types lay_out_parameters(const Derivation *derivation, Body *body) {
    Arena *arena = derivation->arena;
    Value function = body->routine->function;
    unsigned count = LLVMCountParams(function);
    Types types = {0};
    for (unsigned i = 0; i < count; i++)
        vec_push(arena, &types, LLVMTypeOf(LLVMGetParam(function, i)));
    vec_push(arena, &types, pointer_type(derivation->unit->context));
    body->tangent_parameter = arena_array(arena, int, count);
    body->shadow_parameter = arena_array(arena, int, count);
    for (unsigned i = 0; i < count; i++) {
        Value parameter = LLVMGetParam(function, i);
        Type type = LLVMTypeOf(parameter);
        body->tangent_parameter[i] = add_types(
            arena, &types, !is_reverse(derivation) && is_active(derivation->activity, parameter),
            derivative_type(derivation, type), 1);
        body->shadow_parameter[i] = add_types(
            arena, &types, needs_shadow(derivation->activity, parameter), type, derivation->width);
    }
    return types;
}

static void add_seed(const Derivation *derivation, Value function, Types *parameters) {
    if (is_active(derivation->activity, function))
        vec_push(derivation->arena, parameters, adjoint_type(derivation, function));
}

Value seed_of(const Body *body) {
    return LLVMGetLastParam(body->is_combined ? body->function : body->reverse);
}

static Value declare_like(Arena *arena, const Routine *routine, const char *role, Type result,
                          const Types *parameters) {
    Value original = routine->function;
    Value function = function_like(original, result, parameters);
    const char *stem = name_of(original);
    const char *name = arena_format(arena, "%.*s.%s", (int)strcspn(stem, "."), stem, role);
    LLVMSetValueName2(function, name, strlen(name));
    make_public(function);
    /* What was too much to inline before is more so now. */
    if (routine->call_sites.count && !is_guess(routine->call_sites.at[0]))
        add_attribute(function, LLVMAttributeFunctionIndex, "noinline");
    return function;
}

void declare_bodies(Derivation *derivation) {
    Arena *arena = derivation->arena;
    derivation->copy.has_failed = !report_findings(derivation);
    if (derivation->copy.has_failed)
        return;
    derivation->has_infinities = may_make_infinities(derivation);
    derivation->has_jumps = may_use_jumps(derivation);
    derivation->untyped.adopts_pointers = adopts_pointers(derivation);
    if (is_reverse(derivation))
        choose_usual_kind(derivation);
    find_cut_integers(derivation);
    vec_each (routine, &derivation->program->routines) {
        Value original = (*routine)->function;
        Body *body = body_of(derivation, original);
        Types parameters = lay_out_parameters(derivation, body);
        if (body->is_combined)
            add_seed(derivation, original, &parameters);
        const char *role = body->is_combined        ? "gradient"
                           : is_reverse(derivation) ? "augmented"
                                                    : "tangent";
        body->function =
            declare_like(arena, *routine, role, lay_out_result(derivation, body), &parameters);
        body->tape = LLVMGetParam(body->function, LLVMCountParams(original));
        if (body->result.record == ABSENT)
            continue;
        parameters = (Types){0};
        vec_push(arena, &parameters, pointer_type(derivation->unit->context));
        add_seed(derivation, original, &parameters);
        body->reverse = declare_like(arena, *routine, "adjoint",
                                     adjoints_type(derivation, original), &parameters);
        add_mark(body->reverse, READS_TAPE, "");
    }
    find_watched_sites(derivation);
    plan_claims(derivation);
}

Value *zero_arguments(const Derivation *derivation, Value function) {
    Value *arguments = arena_array(derivation->arena, Value, LLVMCountParams(function));
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        arguments[i] = LLVMConstNull(LLVMTypeOf(LLVMGetParam(function, i)));
    return arguments;
}

/* The tangents start as zeros, for tangent.c to fill in. */
void replace_call(Derivation *derivation, Body *caller, Value call) {
    Builder builder = derivation->builder;
    const Body *callee = body_of(derivation, callee_of(call));
    Value *arguments = zero_arguments(derivation, callee->function), replacement = NULL;
    arguments[operand_count(call)] = caller->tape;
    position_before(builder, call);
    for (unsigned i = 0; i < operand_count(call); i++) {
        arguments[i] = operand(call, i);
        if (callee->shadow_parameter[i] != ABSENT)
            pick_lanes(derivation, builder, shadow_of(derivation, operand(call, i), call),
                       arguments + callee->shadow_parameter[i]);
    }
    each_hook (hook, derivation->session, call)
        replacement = replacement ? replacement : hook(derivation, caller, call, arguments);
    if (!replacement)
        replacement =
            build_call(builder, callee->function, arguments, LLVMCountParams(callee->function));
    map_set(derivation->arena, &derivation->call_of, call, replacement);
}

static Value with_member(Builder builder, Value result, int index, Value member) {
    return index == ABSENT ? result
                           : LLVMBuildInsertValue(builder, result, member, (unsigned)index, "");
}

void gather_results(Derivation *derivation) {
    Builder builder = derivation->builder;
    vec_each (entry, &derivation->bodies) {
        Body *body = *entry;
        if (!body->routine->exit)
            continue;
        Value exit = LLVMGetBasicBlockTerminator(body->routine->exit->block);
        Value returned = returned_value(body->routine);
        Values shadows = {0};
        position_before(builder, exit);
        body->results = LLVMGetPoison(result_type(body->function));
        if (body->result.tangent != ABSENT)
            body->results = with_member(
                builder, body->results, body->result.tangent,
                or_zero(derivation, tangent_of(derivation, returned), LLVMTypeOf(returned)));
        if (body->result.shadows != ABSENT)
            push_lanes(derivation, builder, shadow_of(derivation, returned, exit), &shadows);
        for (unsigned i = 0; i < shadows.count; i++)
            body->results =
                with_member(builder, body->results, body->result.shadows + (int)i, shadows.at[i]);
    }
}

static void build_return(Derivation *derivation, Body *body) {
    Builder builder = derivation->builder;
    Value exit = LLVMGetBasicBlockTerminator(body->routine->exit->block);
    const ResultLayout *layout = &body->result;
    position_before(builder, exit);
    if (body->is_combined) {
        LLVMBuildBr(builder, body->first_reverse_block);
        LLVMPositionBuilderAtEnd(builder, body->last_reverse_block);
    }
    Value result =
        with_member(builder, body->results, layout->primal, returned_value(body->routine));
    result = with_member(builder, result, layout->record, body->record);
    LLVMBuildRet(builder, with_member(builder, result, layout->adjoints, body->adjoints));
    vec_push(derivation->arena, &derivation->obsolete, exit);
}

static void retire_call(Derivation *derivation, Value call) {
    position_before(derivation->builder, call);
    if (!is_void(LLVMTypeOf(call)))
        LLVMReplaceAllUsesWith(
            call,
            LLVMBuildExtractValue(derivation->builder, map_get(&derivation->call_of, call), 0, ""));
    vec_push(derivation->arena, &derivation->obsolete, call);
}

static void finish_function(Derivation *derivation, Value function) {
    if (!function)
        return;
    declare_scopes(derivation, function);
    if (derivation->shadows.constancy_of.count)
        add_mark(function, GUARDS_CONSTANTS, "");
    vec_push(derivation->arena, &derivation->session->generated, function);
}

void finish_bodies(Derivation *derivation) {
    const Program *program = derivation->program;
    vec_each (body, &derivation->bodies)
        if ((*body)->routine->exit)
            build_return(derivation, *body);
    retire_ruled_calls(derivation);
    vec_each (instruction, &program->instructions)
        if (called_routine(program, *instruction))
            retire_call(derivation, *instruction);
        else if (is_load_or_store(*instruction))
            classify_access(derivation, *instruction, SIDE_PRIMAL, *instruction);
    vec_each (routine, &program->routines) {
        Body *body = body_of(derivation, (*routine)->function);
        move_function((*routine)->function, body->function);
        finish_function(derivation, body->function);
        finish_function(derivation, body->reverse);
    }
    vec_each (instruction, &derivation->obsolete)
        LLVMInstructionEraseFromParent(*instruction);
}
