/* Clang's calls for the directives inside a region, reduced to those of rules/threads.h. */
#include "plugin/openmp/regions.h"

#include "ir/metadata.h"
#include "rules/callee.h"

/* Nearly every call starts with a location and a thread's number. */
enum { LOCATION, THREAD, FIRST };

static Value last_operand(Value call) { return operand(call, operand_count(call) - 1); }

static void call_with_lock_of(Builder builder, const char *name, Value call) {
    Value arguments[] = {operand(call, LOCATION), operand(call, THREAD), last_operand(call)};
    build_named_call(builder, name, LLVMVoidTypeInContext(context_of(call)), arguments, 3);
}

/* Of the ways that clang prepares, each thread takes the first: to add its part under a lock. */
static void start_reduction(Session *session, Value call) {
    call_with_lock_of(session->unit->builder, "__kmpc_critical", call);
    LLVMReplaceAllUsesWith(call, LLVMConstInt(LLVMTypeOf(call), 1, false));
}

static void end_reduction(Session *session, Value call) {
    call_with_lock_of(session->unit->builder, "__kmpc_end_critical", call);
}

/* The runtime writes to copies, so that the bounds of the loop are registers, and it can be counted. */
static void isolate_bounds(Session *session, Value call) {
    Builder builder = session->unit->builder;
    for (unsigned i = FIRST; i < operand_count(call); i++) {
        Value variable = LLVMIsAAllocaInst(operand(call, i));
        if (!variable)
            continue;
        position_before(builder, call);
        Value copy = in_new_slot(builder, load_slot(builder, variable));
        LLVMSetOperand(call, i, copy);
        position_after(builder, call);
        LLVMBuildStore(builder, load_slot(builder, copy), variable);
    }
}

/* The fence keeps such a task from being deferred, so it can update the variable itself. */
static void use_reduced_variable(Session *session, Value call) {
    LLVMBuildFence(session->unit->builder, LLVMAtomicOrderingAcquireRelease, false, "");
    LLVMReplaceAllUsesWith(call, last_operand(call));
}

typedef struct {
    const char *names;
    void (*lower)(Session *session, Value call); /* or null */
    enum { GOES, STAYS } fate;
} Lowering;

#define LOOP_BOUNDS "__kmpc_for_static_init* __kmpc_dispatch_next*"

static const Lowering lowerings[] = {
    {"__kmpc_fork_call* __kmpc_serialized_parallel __kmpc_end_serialized_parallel "
     "__kmpc_omp_task_alloc",
     NULL, STAYS},
    {LOOP_BOUNDS, isolate_bounds, STAYS},
    {"__kmpc_reduce*", start_reduction, GOES},
    {"__kmpc_end_reduce*", end_reduction, GOES},
    {"__kmpc_omp_task_begin_if0 __kmpc_omp_taskwait_deps* __kmpc_omp_wait_deps "
     "__kmpc_omp_reg_task_with_affinity __kmpc_taskred_init",
     NULL, GOES},
    {"__kmpc_omp_task_complete_if0", complete_task, GOES},
    {"__kmpc_omp_task_with_deps", run_task_now, GOES},
    {"__kmpc_omp_task", start_task, GOES},
    {"__kmpc_taskloop*", start_task_loop, GOES},
    {"__kmpc_task_reduction_get_th_data", use_reduced_variable, GOES},
};

static const Lowering *lowering_of(Value call) {
    for (unsigned i = 0; calls_function(call, "__kmpc_*") && i < COUNT_OF(lowerings); i++)
        if (calls_function(call, lowerings[i].names))
            return &lowerings[i];
    return NULL;
}

static const char *construct_of(Value call) {
    static const struct {
        const char *names, *construct;
    } known[] = {
        {"__kmpc_alloc* __kmpc_aligned_alloc*", "allocate"},
        {"__kmpc_cancel*", "cancel"},
        {"__kmpc_copyprivate*", "copyprivate"},
        {"__kmpc_doacross*", "ordered(n)"},
        {"__kmpc_fork_teams* __kmpc_push_num_teams*", "teams"},
        {"__kmpc_task_allow_completion_event*", "detach"},
        {"__kmpc_taskred_modifier*", "reduction(task)"},
        {"__kmpc_threadprivate*", "threadprivate"},
        {"__tgt_*", "target"},
    };
    for (unsigned i = 0; i < COUNT_OF(known); i++)
        if (calls_function(call, known[i].names))
            return known[i].construct;
    return name_of(callee_of(call));
}

Problem directive_problem(Copy *copy, Value call) {
    Arena *arena = copy->unit->arena;
    Callee callee = called_by(call);
    if (!(callee.traits & TRAIT_DIRECTIVE) || callee.library || lowering_of(call))
        return (Problem){0};
    return (Problem){
        call, arena_format(arena, "OpenMP's '%s' cannot be differentiated", construct_of(call)),
        "use 'parallel' with 'for', 'sections', 'single' or 'task', or keep active data out of it"};
}

static bool demands_vectors(Value loop, unsigned count) {
    static const char prefix[] = "llvm.loop.vectorize.";
    Value properties[count];
    LLVMGetMDNodeOperands(loop, properties);
    for (unsigned i = 1; i < count; i++) {
        Value pair[2];
        if (!LLVMIsAMDNode(properties[i]) || LLVMGetMDNodeNumOperands(properties[i]) != 2)
            continue;
        LLVMGetMDNodeOperands(properties[i], pair);
        unsigned length = 0;
        const char *name = pair[0] ? LLVMGetMDString(pair[0], &length) : NULL;
        if (name && length > strlen(prefix) && strncmp(name, prefix, strlen(prefix)) == 0)
            return true;
    }
    return false;
}

/* `simd` speaks of the primal's loop. LLVM would warn of each derivative that cannot follow it. */
static void drop_simd(Value branch) {
    Value loop = metadata_of(branch, "llvm.loop");
    if (loop && demands_vectors(loop, LLVMGetMDNodeNumOperands(loop)))
        set_metadata(branch, "llvm.loop", NULL);
}

void lower_directives(Copy *copy, UNUSED Value original, Value function) {
    Session *session = copy->session;
    Builder builder = session->unit->builder;
    each_instruction (instruction, function) {
        const Lowering *lowering = lowering_of(instruction);
        if (LLVMIsABranchInst(instruction))
            drop_simd(instruction);
        /* LLVM counts clang's `i <= last` only if it knows that the loop ends. */
        if (calls_function(instruction, LOOP_BOUNDS))
            add_attribute(function, LLVMAttributeFunctionIndex, "mustprogress");
        if (!lowering)
            continue;
        position_before(builder, instruction);
        if (lowering->lower)
            lowering->lower(session, instruction);
        Type type = LLVMTypeOf(instruction);
        if (lowering->fate == GOES)
            replace_instruction(instruction, is_void(type) ? NULL : LLVMConstNull(type));
    }
    allocate_tasks(builder, function);
}
