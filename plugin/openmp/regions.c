/* A parallel region becomes a team call: see ir/program.h. The analyses and the generators take it
 * for a call like any other, and so does an outer derivative. Real forks come back at the end. */
#include "plugin/openmp/regions.h"

#include "ir/bridge.h"

/* Clang's function for a region takes two addresses of thread numbers first. */
enum { NUMBER_PARAMETERS = 2, FORK_REGION = 2, PUSHED_COUNT = 2 };

static bool is_fork(Value call) { return calls_function(call, "__kmpc_fork_call*"); }
/* Where an `if` clause is false, the region's function is called directly after this. */
static bool is_serial_start(Value call) {
    return calls_function(call, "__kmpc_serialized_parallel");
}

static Value function_run_by(Value call) {
    return is_fork(call) ? LLVMIsAFunction(operand(call, FORK_REGION)) : callee_of(call);
}

static Value next_call(Value instruction) {
    do
        instruction = LLVMGetNextInstruction(instruction);
    while (instruction && !LLVMIsACallInst(instruction));
    return instruction;
}

/* The count of a `num_threads` clause, which is pushed on the way to its region; or null. */
static Value pushed_count(Arena *arena, Value from, Set *seen) {
    for (Value at = from; (at = LLVMGetPreviousInstruction(at));) {
        if (calls_function(at, "__kmpc_push_num_threads"))
            return operand(at, PUSHED_COUNT);
        if (is_fork(at) || is_serial_start(at) || is_team_call(at))
            return NULL;
    }
    each_use (use, LLVMBasicBlockAsValue(block_of(from))) {
        Value branch = LLVMIsATerminatorInst(LLVMGetUser(use));
        Value count =
            branch && set_add(arena, seen, branch) ? pushed_count(arena, branch, seen) : NULL;
        if (count)
            return count;
    }
    return NULL;
}

static Value build_size_wanted(Unit *unit, Value start) {
    Type size = LLVMInt32TypeInContext(unit->context);
    if (is_serial_start(start))
        return LLVMConstInt(size, 1, false);
    Value count = pushed_count(unit->arena, start, &(Set){0});
    return count ? count : build_named_call(unit->builder, "omp_get_max_threads", size, NULL, 0);
}

/* Takes over the body of a region's private clone. */
static Value make_team_function(Copy *copy, Value region, Value location) {
    Unit *unit = copy->unit;
    Builder builder = unit->builder;
    Type integer = LLVMInt32TypeInContext(unit->context);
    Types parameters = {0};
    vec_push(unit->arena, &parameters, integer);
    for (unsigned i = NUMBER_PARAMETERS; i < LLVMCountParams(region); i++)
        vec_push(unit->arena, &parameters, pointer_type(unit->context));
    Value function = function_like(region, result_type(region), &parameters);
    bridge_move_body(region, function);

    position_at_entry(builder, function);
    Value number = in_new_slot(
        builder, build_named_call(builder, "__kmpc_global_thread_num", integer, &location, 1));
    for (unsigned i = 0; i < LLVMCountParams(region); i++) {
        Value old = LLVMGetParam(region, i);
        Value passed = i < NUMBER_PARAMETERS ? number : LLVMGetParam(function, i - 1);
        LLVMReplaceAllUsesWith(old, is_pointer(LLVMTypeOf(old))
                                        ? passed
                                        : LLVMBuildLoad2(builder, LLVMTypeOf(old), passed, ""));
    }
    vec_each (entry, &copy->functions)
        if (*entry == region)
            *entry = function;
    forget_function(copy, region);
    LLVMDeleteFunction(region);
    return function;
}

/* A region that cannot be copied stays as it is, which is an error only if a derivative meets it. */
static bool import_region(Copy *copy, Value start) {
    Unit *unit = copy->unit;
    Value call = is_fork(start) ? start : next_call(start);
    Value original = call ? function_run_by(call) : NULL;
    Value region =
        original && !LLVMIsDeclaration(original) ? import_function(copy, original) : NULL;
    if (!region)
        return false;
    Value function = make_team_function(copy, region, operand(start, 0));
    position_before(unit->builder, call);
    Values arguments = {0};
    vec_push(unit->arena, &arguments, build_size_wanted(unit, start));
    for (unsigned i = is_fork(call) ? FORK_REGION + 1 : NUMBER_PARAMETERS; i < operand_count(call);
         i++) {
        Value argument = operand(call, i);
        vec_push(unit->arena, &arguments,
                 is_pointer(LLVMTypeOf(argument)) ? argument
                                                  : in_new_slot(unit->builder, argument));
    }
    add_mark(build_call(unit->builder, function, arguments.at, arguments.count), TEAM_MARK, "");
    if (call != start) {
        LLVMInstructionEraseFromParent(next_call(call));
        LLVMInstructionEraseFromParent(start);
    }
    LLVMInstructionEraseFromParent(call);
    return true;
}

bool import_regions(Copy *copy, Value function, const Set *returning) {
    Values starts = {0};
    each_instruction (call, function)
        if ((is_fork(call) || is_serial_start(call)) && set_has(returning, block_of(call)))
            vec_push(copy->unit->arena, &starts, call);
    bool changed = false;
    vec_each (start, &starts)
        changed |= import_region(copy, *start);
    return changed;
}

static Value build_thread_start(Unit *unit, Value callee, Type packed) {
    Types parameters = {(Type[]){pointer_type(unit->context)}, 1, 1};
    Value start = function_like(callee, LLVMVoidTypeInContext(unit->context), &parameters);
    Builder builder = unit->builder;
    open_block(builder, start);
    unsigned count = member_count(packed);
    Value *arguments = arena_array(unit->arena, Value, count);
    for (unsigned i = 0; i < count; i++)
        arguments[i] =
            LLVMBuildLoad2(builder, member_type(packed, i),
                           LLVMBuildStructGEP2(builder, packed, LLVMGetParam(start, 0), i, ""), "");
    build_call(builder, callee, arguments, count);
    LLVMBuildRetVoid(builder);
    return start;
}

static void lower_team_call(Session *session, Value call) {
    Unit *unit = session->unit;
    Builder builder = unit->builder;
    Types members = {0};
    for (unsigned i = 0; i < operand_count(call); i++)
        vec_push(unit->arena, &members, LLVMTypeOf(operand(call, i)));
    Type packed = LLVMStructTypeInContext(unit->context, members.at, members.count, false);
    Value start = build_thread_start(unit, callee_of(call), packed);
    position_before(builder, call);
    Value data = build_entry_alloca(builder, packed);
    for (unsigned i = 0; i < members.count; i++)
        LLVMBuildStore(builder, operand(call, i),
                       LLVMBuildStructGEP2(builder, packed, data, i, ""));
    Value bytes = constant_i64(unit->context, allocated_bytes(unit->module, packed));
    Value is_exact =
        constant_i64(unit->context, strcmp(mark_of(call, TEAM_MARK), TEAM_IS_EXACT) == 0);
    if (is_task_call(call))
        runtime_call(&session->runtime, builder, "__ad_task_spawn", (Value[]){start, data, bytes});
    else
        runtime_call(&session->runtime, builder, "__ad_team_fork",
                     (Value[]){start, data, operand(call, 0), is_exact});
    LLVMInstructionEraseFromParent(call);
}

void lower_team_calls(Session *session) {
    each_function (function, session->unit->module)
        each_instruction (call, function)
            if (is_team_call(call))
                lower_team_call(session, call);
}
