/* Device code whose derivative could not be right. */
#include "plugin/cuda/device.h"

#include "plugin/prepare/copy.h"

bool is_assembly_with(Value instruction, const char *word) {
    Value assembly =
        LLVMIsACallInst(instruction) ? LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) : NULL;
    size_t length = 0, wanted = strlen(word);
    const char *text = assembly ? LLVMGetInlineAsmAsmString(assembly, &length) : "";
    for (size_t at = 0; at + wanted <= length; at++)
        if (strncmp(text + at, word, wanted) == 0)
            return true;
    return false;
}

static bool is_fence(Value instruction) {
    return LLVMIsAFenceInst(instruction) || device_call_of(instruction) == DEVICE_FENCE ||
           is_assembly_with(instruction, "bar") || is_assembly_with(instruction, "fence") ||
           is_assembly_with(instruction, "cp.async");
}

static bool is_unordered_exchange(const Derivation *derivation, Value access) {
    bool is_load = LLVMIsALoadInst(access) != NULL;
    if (!(is_load || LLVMIsAStoreInst(access)) || is_plain_access(access) ||
        is_ghost_addition(access))
        return false;
    const Access *touched = access_of(derivation->types, access);
    bool is_seen = false;
    vec_each (cell, is_load ? &touched->read : &touched->written)
        is_seen |= (*cell)->object->home != 0;
    return is_seen && (is_load ? is_active(derivation->activity, access)
                               : writes_derivatives(derivation->activity, access));
}

static bool reads_texture(Value instruction) {
    return is_assembly_with(instruction, "tex.") || is_assembly_with(instruction, "tld4") ||
           is_assembly_with(instruction, "suld.") ||
           calls_function(instruction, "llvm.nvvm.tex.* llvm.nvvm.tld4.* llvm.nvvm.suld.*");
}

/* A fetch gives a struct, whose members are what has an activity. */
static bool gives_useful(const Derivation *derivation, Value value) {
    each_use (use, value)
        if (LLVMIsAExtractValueInst(LLVMGetUser(use)) && gives_useful(derivation, LLVMGetUser(use)))
            return true;
    return is_useful(derivation->activity, value);
}

static Problem instruction_problem(const Derivation *derivation, Value instruction) {
    if (reads_texture(instruction) && gives_useful(derivation, instruction))
        return (Problem){
            instruction, "a texture or a surface may hold active numbers, and has no shadow",
            "read the memory through a pointer, as with __ldg; or, if it holds constants "
            "that stay the same, fetch them in a function with AD_INACTIVE"};
    if (is_reverse(derivation) && is_fence(instruction))
        return (Problem){instruction,
                         "reverse mode cannot follow threads that are ordered by a fence, or by a "
                         "barrier other than __syncthreads and __syncwarp",
                         "split the kernel there, or use forward mode"};
    if (is_unordered_exchange(derivation, instruction))
        return (Problem){
            instruction,
            "an active number passes between threads through a volatile access, or "
            "through an atomic operation other than an addition whose result is unused",
            "use atomicAdd, a shuffle, or plain accesses with a barrier between"};
    if (is_device_barrier(instruction) && is_reverse(derivation) &&
        derivation->program->routines.count > 1)
        return (Problem){
            instruction,
            "reverse mode cannot follow a barrier beside recursion or an indirect call",
            "make the calls direct and not recursive, or use forward mode"};
    if (is_collective(instruction) && derivation->request->mode == MODE_AUGMENT)
        return (Problem){instruction,
                         "split mode cannot follow a barrier, a vote or a shuffle on the device",
                         "use __ad_autodiff, or split the host function that launches the kernel"};
    return rerun_problem(derivation, instruction);
}

/* Variables. */

static bool is_passed_by_name(const Request *request, Value variable) {
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (request->groups[i].shadows &&
            is_pointer(LLVMTypeOf(LLVMGetParam(request->function, i))) &&
            origin_of(operand(request->call, request->groups[i].value)) == variable)
            return true;
    return false;
}

static const char *variable_obstacle(const Derivation *derivation, const Object *object) {
    Value variable = object->origin;
    if (is_passed_by_name(derivation->request, variable))
        return "is both an argument with a shadow and used by name";
    if (!has_shadow(derivation->activity, object))
        return NULL;
    if (!is_shared_variable(variable))
        return "would need a shadow that all blocks share";
    vec_each (cell, &object->cells)
        if ((*cell)->content.held & KIND_POINTER)
            return "holds pointers beside active numbers";
    if (is_derived_kernel(derivation->request))
        return NULL;
    if (LLVMIsDeclaration(variable))
        return "is dynamic shared memory, which has no room for a shadow";
    return has_block_barrier(derivation->program)
               ? NULL
               : "is active, but the function has no __syncthreads at which to clear its shadow";
}

static Value first_access(const Derivation *derivation, const Object *object) {
    vec_each (cell, &object->cells)
        if ((*cell)->writers.count || (*cell)->readers.count)
            return ((*cell)->writers.count ? &(*cell)->writers : &(*cell)->readers)->at[0];
    return first_instruction(program_root(derivation->program)->function);
}

static Problem variable_problem(const Derivation *derivation, const Object *object) {
    const char *obstacle =
        object->kind == OBJECT_GLOBAL ? variable_obstacle(derivation, object) : NULL;
    if (!obstacle)
        return (Problem){0};
    return (Problem){first_access(derivation, object),
                     arena_format(derivation->arena, "this variable of the device %s", obstacle),
                     "pass it as an argument with a shadow, and use it only through that"};
}

/* Threads that leave early. */

static bool can_reach_barrier(Arena *arena, Block block, Set *seen) {
    if (!set_add(arena, seen, block))
        return false;
    each_instruction_in (instruction, block)
        if (device_call_of(instruction) == DEVICE_BLOCK_BARRIER)
            return true;
    Value end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
        if (can_reach_barrier(arena, LLVMGetSuccessor(end, i), seen))
            return true;
    return false;
}

static bool parts_threads(const Derivation *derivation, Value branch) {
    Arena *arena = derivation->arena;
    unsigned ways[2] = {0, 0};
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
        const BlockInfo *next = info_of(derivation->program, LLVMGetSuccessor(branch, i));
        if (next && next->returns)
            ways[can_reach_barrier(arena, next->block, &(Set){0})]++;
    }
    return ways[false] && ways[true] &&
           depends_on(arena,
                      LLVMIsABranchInst(branch) ? LLVMGetCondition(branch) : operand(branch, 0),
                      TRAIT_THREAD_INDEX);
}

/* Such a thread would be in its reverse sweep while the others are still going forward. */
static Problem early_return_problem(const Derivation *derivation) {
    const Program *program = derivation->program;
    Value first_exchange = NULL;
    vec_each (entry, &program_root(program)->instructions)
        if (!first_exchange &&
            (is_device_barrier(*entry) || (access_of(derivation->types, *entry)->written.count &&
                                           has_reverse_work(derivation, *entry))))
            first_exchange = *entry;
    vec_each (branch, &program_root(program)->instructions)
        if (LLVMIsATerminatorInst(*branch) && may_follow(program, first_exchange, *branch) &&
            parts_threads(derivation, *branch))
            return (Problem){*branch, "some threads may leave here while others go on to a barrier",
                             "let all threads of the block reach each __syncthreads, and guard "
                             "only the work between them"};
    return (Problem){0};
}

static Problem scratch_problem(const Derivation *derivation) {
    vec_each (object, &derivation->types->memory.objects)
        if ((*object)->home == WORLD_SCRATCH)
            return (Problem){first_access(derivation, *object),
                             "each thread would have its own shadow of this ad_scratch memory, "
                             "which the barriers let them share",
                             "pass it under ad_dup, with a zeroed shadow"};
    return (Problem){0};
}

static Problem option_problem(const Derivation *derivation) {
    if (!uses_map(derivation->activity) && !derivation->request->budget)
        return (Problem){0};
    return (Problem){first_instruction(program_root(derivation->program)->function),
                     "ad_budget, contexts, and active memory behind a global pointer are not "
                     "available in device code",
                     "pass the memory as an argument with a shadow, and leave out the budget"};
}

void find_device_limits(Derivation *derivation) {
    if (!is_on_device(derivation))
        return;
    const Routine *root = program_root(derivation->program);
    refuse(derivation, option_problem(derivation));
    vec_each (instruction, &derivation->program->instructions)
        refuse(derivation, instruction_problem(derivation, *instruction));
    vec_each (object, &derivation->types->memory.objects)
        refuse(derivation, variable_problem(derivation, *object));
    if (!root->exit || !has_any_barrier(root))
        return;
    refuse(derivation, scratch_problem(derivation));
    if (is_reverse(derivation))
        refuse(derivation, early_return_problem(derivation));
}
