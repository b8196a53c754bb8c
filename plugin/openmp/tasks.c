/* A task becomes a team call that may be deferred: see ir/program.h. One with dependences or a false
 * `if` clause is a plain call, as the standard allows. runtime/threads/tasks.c is the rest. */
#include "plugin/openmp/regions.h"

#include "ir/bridge.h"

/* The operands of the calls that allocate a task, and of those that start it. */
enum { FLAGS = 2, TASK_BYTES, SHARED_BYTES, ENTRY };
enum { TASK = 2, LOOP_IF, LOOP_CLAUSE = 8, LOOP_SIZE, LOOP_IS_STRICT };
enum { MALLOC_ALIGNMENT = 16, IS_FINAL = 2 };

static bool allocates_task(Value call) { return calls_function(call, "__kmpc_omp_task_alloc"); }

/* A function of a task and a chunk's first and last iteration, after a team's size if it is a
 * team's. The builder is left inside. */
static Value open_function(Builder builder, Value allocation, bool is_team) {
    Context context = context_of(allocation);
    Type wide = LLVMInt64TypeInContext(context);
    Type types[] = {LLVMInt32TypeInContext(context), pointer_type(context), wide, wide};
    Value function =
        function_like(operand(allocation, ENTRY), LLVMVoidTypeInContext(context),
                      &(Types){types + !is_team, COUNT_OF(types) - !is_team, COUNT_OF(types)});
    const char *name = name_of(function_of(allocation));
    LLVMSetValueName2(function, name, strlen(name));
    open_block(builder, function);
    return function;
}

/* Only `final` makes the flags a variable, by adding a bit to the constant ones. */
static Value constant_flags(Value allocation) {
    Value flags = operand(allocation, FLAGS);
    return LLVMIsAConstant(flags)     ? flags
           : LLVMIsASelectInst(flags) ? operand(flags, 2)
                                      : operand(flags, 1);
}

/* The callee among the arguments is then called directly, so that inlining sees any recursion. */
static void call_inlined(Session *session, Value before, const char *name, Value *arguments) {
    runtime_define(&session->runtime, name);
    position_before(session->unit->builder, before);
    bridge_inline_call(runtime_call(&session->runtime, session->unit->builder, name, arguments));
    position_before(session->unit->builder, before);
}

/* Only such a module pays for telling libomp of each task. */
static bool observes_tasks(Value allocation) {
    each_use (use, callee_of(allocation)) {
        Value call = LLVMGetUser(use);
        int64_t flags = IS_FINAL;
        if (!allocates_task(call))
            continue;
        constant_integer(operand(call, FLAGS), &flags);
        if (flags & IS_FINAL)
            return true;
    }
    return LLVMGetNamedFunction(module_of(allocation), "omp_in_explicit_task") != NULL;
}

static void note_flags(Session *session, Value task) {
    if (observes_tasks(task))
        runtime_call(&session->runtime, session->unit->builder, "__ad_run_task_note_flags",
                     (Value[]){task, operand(task, FLAGS)});
}

static void await_if_included(Session *session, Value allocation) {
    if (observes_tasks(allocation))
        runtime_call(&session->runtime, session->unit->builder, "__ad_run_task_await", NULL);
}

/* Clang passes only the size of a task, which is a multiple of the alignment of its private copies. */
static unsigned task_alignment(Value allocation) {
    return 1U << __builtin_ctzll(LLVMConstIntGetZExtValue(operand(allocation, TASK_BYTES)));
}

static void run_entry(Session *session, Value before, Value allocation, Value task) {
    call_inlined(session, before,
                 observes_tasks(allocation) ? "__ad_run_task_in_scope" : "__ad_run_task",
                 (Value[]){task, operand(allocation, ENTRY), constant_flags(allocation)});
}

static void run_to_end(Session *session, Value before, Value allocation, Value task) {
    run_entry(session, before, allocation, task);
    runtime_call(&session->runtime, session->unit->builder, "__ad_run_task_end",
                 (Value[]){task, constant_flags(allocation)});
}

static Value build_task_function(Session *session, Value allocation) {
    Value function = open_function(session->unit->builder, allocation, true);
    run_to_end(session, LLVMBuildRetVoid(session->unit->builder), allocation,
               LLVMGetParam(function, 1));
    return function;
}

/* Clang's `duplicate` runs copy constructors, and notes the last chunk for `lastprivate`. */
static Value build_chunk_function(Session *session, Value allocation, Value duplicate) {
    Builder builder = session->unit->builder;
    Value function = open_function(builder, allocation, true),
          bytes = operand(allocation, TASK_BYTES);
    Type byte = LLVMInt8TypeInContext(session->unit->context);
    Value copy =
        LLVMBuildAlloca(builder, LLVMArrayType2(byte, LLVMConstIntGetZExtValue(bytes)), "");
    LLVMSetAlignment(copy, task_alignment(allocation));
    LLVMBuildMemCpy(builder, copy, 1, LLVMGetParam(function, 1), 1, bytes);
    Value is_last =
        runtime_call(&session->runtime, builder, "__ad_run_task_range",
                     (Value[]){copy, LLVMGetParam(function, 2), LLVMGetParam(function, 3)});
    if (LLVMIsAFunction(duplicate))
        build_call(builder, duplicate, (Value[]){copy, LLVMGetParam(function, 1), is_last}, 3);
    run_entry(session, LLVMBuildRetVoid(builder), allocation, copy);
    runtime_call(&session->runtime, builder, "__ad_run_task_destroy",
                 (Value[]){copy, constant_flags(allocation)});
    return function;
}

static void build_spawn(Builder builder, Value function, Value task, Value first, Value last) {
    Value one = LLVMConstInt(LLVMTypeOf(LLVMGetParam(function, 0)), 1, false);
    add_mark(build_call(builder, function, (Value[]){one, task, first, last}, 4), TEAM_MARK,
             TEAM_IS_TASK);
}

/* An untied task also starts itself, to ask for its next part. */
void start_task(Session *session, Value call) {
    Value task = operand(call, TASK), zero = constant_i64(session->unit->context, 0);
    if (!allocates_task(task))
        return;
    Value function = build_task_function(session, task);
    position_before(session->unit->builder, call);
    note_flags(session, task);
    build_spawn(session->unit->builder, function, task, zero, zero);
    await_if_included(session, task);
}

void start_task_loop(Session *session, Value call) {
    Builder builder = session->unit->builder;
    Value task = operand(call, TASK);
    note_flags(session, task);
    Value chunk = build_chunk_function(session, task, operand(call, operand_count(call) - 1));
    Value spawn = open_function(builder, task, false);
    build_spawn(builder, chunk, LLVMGetParam(spawn, 0), LLVMGetParam(spawn, 1),
                LLVMGetParam(spawn, 2));
    await_if_included(session, task);
    LLVMBuildRetVoid(builder);
    Value is_strict = calls_function(call, "__kmpc_taskloop_5")
                          ? operand(call, LOOP_IS_STRICT)
                          : constant_i64(session->unit->context, 0);
    call_inlined(session, call, "__ad_run_task_chunks",
                 (Value[]){task, spawn, constant_flags(task), operand(call, LOOP_IF),
                           operand(call, LOOP_CLAUSE), operand(call, LOOP_SIZE), is_strict});
}

void run_task_now(Session *session, Value call) {
    note_flags(session, operand(call, TASK));
    run_to_end(session, call, operand(call, TASK), operand(call, TASK));
}

/* Clang calls the entry itself, which leaves the further parts of an untied task undone. */
void complete_task(Session *session, Value call) {
    Value entry_call = LLVMGetPreviousInstruction(call);
    run_task_now(session, call);
    LLVMInstructionEraseFromParent(entry_call);
}

static Value build_allocation(Builder builder, Value bytes, unsigned alignment) {
    Type pointer = pointer_type(context_of(bytes));
    if (alignment <= MALLOC_ALIGNMENT)
        return build_named_call(builder, "malloc", pointer, &bytes, 1);
    Value arguments[] = {LLVMConstInt(LLVMTypeOf(bytes), alignment, false), bytes};
    return build_named_call(builder, "aligned_alloc", pointer, arguments, 2);
}

void allocate_tasks(Builder builder, Value function) {
    each_instruction (call, function) {
        if (!allocates_task(call))
            continue;
        position_before(builder, call);
        Value task = build_allocation(builder, operand(call, TASK_BYTES), task_alignment(call));
        LLVMBuildStore(builder, build_allocation(builder, operand(call, SHARED_BYTES), 1), task);
        replace_instruction(call, task);
    }
}
