/* A kernel that the host launches runs again for its adjoint, and for each tangent that does not
 * take its place. Atomic operations may then serve its threads in another order, and clocks differ.
 *
 * Call what an atomic operation returns a *ticket*. In a queue of work, the ticket picks both a number
 * and its place, so it does not matter who drew it. In a compaction, it meets the thread's own index,
 * and the rerun differentiates another function. So tickets are followed forwards, through values,
 * branches and memory, to the active writes. */
#include "plugin/cuda/device.h"

#include "ir/bridge.h"
#include "plugin/prepare/copy.h"

#define SPECIAL_REGISTER "llvm.nvvm.read.ptx.sreg."

/* How the order of threads shows in an instruction. Each includes those before it. */
typedef enum {
    SAME_IN_RERUN,
    TICKET_OF_BLOCK, /* one thread has passed it on through memory */
    TICKET_OF_THREAD,
    UNREPEATABLE,
} Variation;

typedef struct {
    Derivation *derivation;
    Map variation_of;
    Values pending;
} Slice;

static Variation variation_of(const Slice *slice, Value instruction) {
    const Variation *known = map_get(&slice->variation_of, instruction);
    return known ? *known : SAME_IN_RERUN;
}

static void vary(Slice *slice, Value instruction, Variation variation) {
    Arena *arena = slice->derivation->arena;
    if (variation <= variation_of(slice, instruction))
        return;
    Variation *known = arena_new(arena, Variation);
    *known = variation;
    map_set(arena, &slice->variation_of, instruction, known);
    vec_push(arena, &slice->pending, instruction);
}

static bool is_unrepeatable(const Slice *slice, Value write) {
    Arena *arena = slice->derivation->arena;
    Variation variation = variation_of(slice, write);
    return variation == UNREPEATABLE ||
           (variation && depends_on(arena, write, TRAIT_BLOCK_INDEX)) ||
           (variation == TICKET_OF_THREAD && depends_on(arena, write, TRAIT_THREAD_INDEX));
}

static void vary_readers(Slice *slice, Value write) {
    const Cells *cells = &access_of(slice->derivation->types, write)->written;
    if (!cells->count || (is_ghost_store(write) && !is_ghost_addition(write)))
        return;
    Variation passed_on = is_unrepeatable(slice, write) ? UNREPEATABLE : TICKET_OF_BLOCK;
    vec_each (cell, cells)
        vec_each (other, &(*cell)->overlaps)
            vec_each (reader, &(*other)->readers)
                vary(slice, *reader,
                     (*cell)->object->kind == OBJECT_STACK ? variation_of(slice, write)
                                                           : passed_on);
}

static bool can_return_without(Arena *arena, Block from, Set *avoided) {
    if (!set_add(arena, avoided, from))
        return false;
    Value end = LLVMGetBasicBlockTerminator(from);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
        if (can_return_without(arena, LLVMGetSuccessor(end, i), avoided))
            return true;
    return LLVMIsAReturnInst(end) != NULL;
}

static bool post_dominates(Arena *arena, Block later, Block earlier) {
    Set avoided = {0};
    set_add(arena, &avoided, later);
    return later != earlier && !can_return_without(arena, earlier, &avoided);
}

static bool compute_the_same(Value first, Value second) {
    if (first == second)
        return true;
    bool is_pure = LLVMIsACastInst(first) || LLVMIsABinaryOperator(first) ||
                   calls_function(first, SPECIAL_REGISTER "*");
    if (!is_pure || !LLVMIsAInstruction(second) || opcode_of(first) != opcode_of(second) ||
        LLVMTypeOf(first) != LLVMTypeOf(second) || callee_of(first) != callee_of(second))
        return false;
    for (unsigned i = 0; i < operand_count(first); i++)
        if (!compute_the_same(operand(first, i), operand(second, i)))
            return false;
    return true;
}

/* LLVM also makes a phi of an expression that each way computes for itself, such as `threadIdx.x`. */
static bool chooses(Value phi) {
    for (unsigned i = 1; i < LLVMCountIncoming(phi); i++)
        if (!compute_the_same(operand(phi, 0), operand(phi, i)))
            return true;
    return false;
}

static bool has_effect(Value instruction) {
    return LLVMIsAStoreInst(instruction) ||
           (LLVMIsACallInst(instruction) && !bridge_touches_no_memory(instruction));
}

/* The effects that are control dependent on a branch, and the phis that choose by it. */
static void vary_successors(Slice *slice, Value branch, Block block, Set *seen) {
    Arena *arena = slice->derivation->arena;
    Value end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
        Block next = LLVMGetSuccessor(end, i);
        if (!set_add(arena, seen, next))
            continue;
        bool is_join = post_dominates(arena, next, block_of(branch));
        each_instruction_in (instruction, next)
            if (LLVMIsAPHINode(instruction) ? chooses(instruction)
                                            : !is_join && has_effect(instruction))
                vary(slice, instruction, variation_of(slice, branch));
        if (!is_join)
            vary_successors(slice, branch, next, seen);
    }
}

static void vary_dependants(Slice *slice, Value instruction) {
    const Program *program = slice->derivation->program;
    Variation variation = variation_of(slice, instruction);
    if (!is_in_program(program, instruction))
        return;
    each_use (use, instruction)
        vary(slice, LLVMGetUser(use), variation);
    vary_readers(slice, instruction);
    if (called_routine(program, instruction))
        vec_each (inner, &called_routine(program, instruction)->instructions)
            vary(slice, *inner, variation);
    if (LLVMIsAReturnInst(instruction))
        vec_each (call, &routine_of(program, function_of(instruction))->call_sites)
            vary(slice, *call, variation);
    else if (LLVMIsATerminatorInst(instruction) && LLVMGetNumSuccessors(instruction) > 1)
        vary_successors(slice, instruction, block_of(instruction), &(Set){0});
}

static bool draws_ticket(Value value) {
    return (LLVMIsAAtomicRMWInst(value) || LLVMIsAAtomicCmpXchgInst(value) ||
            calls_function(value, "llvm.nvvm.atomic.*") || is_assembly_with(value, "atom.")) &&
           is_observed(value);
}

/* The time, and where on the device a thread has come to run. */
static bool reads_circumstances(Value value) {
    static const char *const registers[] = {"clock", "globaltimer", "smid", "warpid"};
    for (unsigned i = 0; i < COUNT_OF(registers); i++)
        if (is_assembly_with(value, registers[i]) ||
            (calls_function(value, SPECIAL_REGISTER "*") &&
             has_prefix(name_of(callee_of(value)) + strlen(SPECIAL_REGISTER), registers[i])))
            return true;
    return false;
}

static Slice find_slice(Derivation *derivation) {
    Slice slice = {.derivation = derivation};
    Values tickets = {0};
    bool has_one_counter = true; /* tickets of two may pair up otherwise */
    vec_each (instruction, &derivation->program->instructions) {
        if (reads_circumstances(*instruction))
            vary(&slice, *instruction, UNREPEATABLE);
        if (!draws_ticket(*instruction))
            continue;
        vec_push(derivation->arena, &tickets, *instruction);
        has_one_counter &= operand(*instruction, 0) == operand(tickets.at[0], 0);
    }
    vec_each (ticket, &tickets)
        vary(&slice, *ticket, has_one_counter ? TICKET_OF_THREAD : UNREPEATABLE);
    for (size_t i = 0; i < slice.pending.count; i++)
        vary_dependants(&slice, slice.pending.at[i]);
    return slice;
}

Problem rerun_problem(const Derivation *derivation, Value instruction) {
    if (!is_derived_kernel(derivation->request) || !is_reverse(derivation) ||
        !is_simple_update(instruction) || !is_observed(instruction))
        return (Problem){0};
    return (Problem){instruction,
                     "this kernel is run again for its adjoint, and the result of this atomic "
                     "operation may then differ",
                     "compute what depends on that result in a kernel of its own"};
}

static bool is_thread_local(const Cells *cells) {
    vec_each (cell, cells)
        if ((*cell)->object->kind != OBJECT_STACK)
            return false;
    return true;
}

/* At run time, since only the host knows whether a launch has active arguments, and whether a tangent
 * kernel runs in the place of the plain one or beside it. */
static void stop_at(Derivation *derivation, Value write) {
    bool is_adjoint = is_reverse(derivation);
    Builder builder = derivation->builder;
    position_before(builder, write);
    Value is_rerun =
        is_adjoint
            ? constant_true(derivation->unit->context)
            : LLVMBuildIsNotNull(
                  builder, build_runtime_call(derivation, "__ad_kernel_runs_apart", NULL), "");
    const char *cause = arena_format(derivation->arena,
                                     "this kernel is run again for its %s, and an atomic operation "
                                     "or a clock may then change what is written here",
                                     is_adjoint ? "adjoint" : "tangent");
    fail_if(derivation, builder, is_rerun,
            (Problem){write, cause,
                      "store the indices or the times in one kernel, and use them in the next"});
}

void stop_unrepeatable_writes(Derivation *derivation) {
    if (!is_derived_kernel(derivation->request))
        return;
    Slice slice = find_slice(derivation);
    vec_each (write, &derivation->program->instructions)
        if (variation_of(&slice, *write) && !called_routine(derivation->program, *write) &&
            !is_thread_local(&access_of(derivation->types, *write)->written) &&
            writes_derivatives(derivation->activity, *write) && is_unrepeatable(&slice, *write))
            stop_at(derivation, *write);
}
