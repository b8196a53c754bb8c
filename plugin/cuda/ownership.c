/* The adjoint of a read is an addition, which must be atomic unless no other thread adds there.
 *
 * The primal is taken to be free of races. So an address that a thread also stores to is its own
 * until the next barrier. So is an index at which it stores to an array that all threads share, and
 * with it the element of any other such array, provided that all reads of that one use this index
 * and come with a store to the same place. */
#include "plugin/cuda/addresses.h"
#include "plugin/cuda/device.h"
#include "plugin/generate/rule_calls.h"

#include "access/hull.h"
#include "activity/ruled.h"

static const char served_mark[] = "ad-has-derivative";

/* A store that comes with a read and has its index. No other thread can then make it. */
typedef struct {
    Value store;
    Address address;
} Claim;

typedef struct {
    Value load; /* or a copy, or a call */
    Address address;
    int64_t bytes;
    VEC(Claim) claims;
} Read;

typedef struct {
    Derivation *derivation;
    const Routine *root;
    VEC(Read) reads;
    bool trusts_indices; /* no other derivative of the kernel adds to the same arrays */
} Owners;

/* Stores that come with a load. */

/* Whether every way on from the load passes the store before a barrier, and with the same `anchor`. */
static bool always_follows(Arena *arena, Value load, Value store, Value anchor) {
    Set seen = {0};
    Values pending = {0};
    vec_push(arena, &pending, LLVMGetNextInstruction(load));
    while (pending.count) {
        Value at = vec_pop(&pending);
        for (; at != store && !LLVMIsATerminatorInst(at); at = LLVMGetNextInstruction(at))
            if (at == anchor || is_device_barrier(at))
                return false;
        if (LLVMIsAReturnInst(at))
            return false;
        for (unsigned i = 0; at != store && i < LLVMGetNumSuccessors(at); i++)
            if (set_add(arena, &seen, LLVMGetSuccessor(at, i)))
                vec_push(arena, &pending, LLVMGetFirstInstruction(LLVMGetSuccessor(at, i)));
    }
    return true;
}

static bool comes_with(const Owners *owners, Value load, Value store, Value anchor) {
    const Program *program = owners->derivation->program;
    if (block_of(store) == block_of(load) && step_of(program, store) < step_of(program, load))
        return !has_barrier_between(owners->root, step_of(program, store), step_of(program, load));
    return always_follows(owners->derivation->arena, load, store, anchor);
}

static bool is_plain_store(Value instruction) {
    return LLVMIsAStoreInst(instruction) && is_plain_access(instruction);
}

static bool is_stored_in_place(const Owners *owners, const Read *read) {
    Value pointer = operand(read->load, 0);
    if (!LLVMIsAConstant(pointer))
        each_use (use, pointer) {
            Value store = LLVMGetUser(use);
            if (is_plain_store(store) && is_in_program(owners->derivation->program, store) &&
                operand(store, 1) == pointer &&
                LLVMTypeOf(operand(store, 0)) == LLVMTypeOf(read->load) &&
                comes_with(owners, read->load, store, pointer))
                return true;
        }
    return false;
}

/* An index into shared memory is a thread's own within its block only. */
static void find_claims(const Owners *owners, Read *read) {
    vec_each (store, &owners->root->instructions) {
        if (!is_plain_store(*store))
            continue;
        Address stored = primal_address(owners->derivation, operand(*store, 1));
        if (is_indexed_like(stored, read->address) && stored.space >= read->address.space &&
            comes_with(owners, read->load, *store, stored.offset.index))
            vec_push(owners->derivation->arena, &read->claims, (Claim){*store, stored});
    }
}

/* Whether a thread that makes the read also makes a store that the other read claims. */
static bool takes_claim_of(const Owners *owners, const Read *read, const Read *other) {
    const Program *program = owners->derivation->program;
    vec_each (claim, &other->claims) {
        bool precedes = dominates(info_of(program, block_of(claim->store)),
                                  info_of(program, block_of(read->load)));
        vec_each (own, &read->claims)
            if (is_same_address(own->address, claim->address) ||
                (precedes && !has_any_barrier(owners->root)))
                return true;
    }
    return false;
}

/* Other reads. */

static bool stays_in_element(const Read *a, const Read *b) {
    int64_t scale = a->address.offset.scale;
    int64_t gap = a->address.offset.constant - b->address.offset.constant;
    return is_indexed_like(a->address, b->address) && scale == b->address.offset.scale &&
           a->bytes + gap <= scale && b->bytes - gap <= scale;
}

/* Whether the entry call itself adds to the array, for a number that it passes by value. */
static bool takes_adjoint_of_number(const Derivation *derivation, Address array) {
    const Request *request = derivation->request;
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++) {
        const Group *group = &request->groups[i];
        if (group->kind != GROUP_DUP ||
            is_pointer(LLVMTypeOf(operand(request->call, group->value))))
            continue;
        Address added = primal_address(derivation, operand(request->call, group->shadows));
        if (added.base == array.base)
            return true;
    }
    return false;
}

static bool is_alone_in_element(const Owners *owners, const Read *read) {
    if (takes_adjoint_of_number(owners->derivation, read->address))
        return false;
    const Activity *activity = owners->derivation->activity;
    vec_each (other, &owners->reads) {
        if (are_apart(read->address, other->address))
            continue;
        /* Two threads may have one index if each stores to an array of its own. */
        if (!stays_in_element(read, other) ||
            !(takes_claim_of(owners, read, other) || takes_claim_of(owners, other, read)))
            return false;
        /* Two arrays that the kernel was given may overlap. A constant has no shadow to tell by. */
        if (read->address.base != other->address.base &&
            (!LLVMIsAArgument(read->address.base) || !LLVMIsAArgument(other->address.base) ||
             may_be_constant(activity, operand(read->load, 0)) ||
             may_be_constant(activity, operand(other->load, 0))))
            return false;
    }
    return true;
}

static Value start_of(Derivation *derivation, const Read *read) {
    Value pointer = operand(read->load, 0);
    return read->address.passed
               ? read->address.base
               : first_shadow(derivation, derivation->builder, base_of(pointer), read->load);
}

/* The two overlap with a shift just if some thread reads one beyond the start of the other. */
static void check_overlap(Derivation *derivation, const Read *read, const Read *other) {
    Builder builder = derivation->builder;
    Value passed = read->address.passed;
    position_before(builder, passed ? derivation->request->call : read->load);
    Value end =
        passed ? passed : first_shadow(derivation, builder, operand(read->load, 0), read->load);
    Value start = start_of(derivation, read), other_start = start_of(derivation, other);
    Value gap = bytes_between(builder, start, other_start);
    Interval byte = {build_i64(derivation, 0), build_i64(derivation, 1)};
    Interval reached = sweep_interval(builder, byte, bytes_between(builder, start, end));
    Value is_apart = build_are_apart(builder, reached, shift_interval(builder, byte, gap));
    Value is_safe = LLVMBuildOr(builder, is_apart, LLVMBuildIsNull(builder, gap, ""), "");
    fail_if(derivation, builder, LLVMBuildNot(builder, is_safe, ""),
            (Problem){read->load,
                      "this array overlaps another argument, so threads would add to one adjoint",
                      "pass the array once and index it, or compile with "
                      "-fplugin-arg-ad-atomic-adjoints"});
}

/* The whole derivative. */

static unsigned count_derivatives(Arena *arena, Value function, Set *seen) {
    if (!set_add(arena, seen, function))
        return 0;
    unsigned count = has_mark(function, served_mark);
    each_instruction (call, function)
        if (is_request(call))
            count++;
        else if (callee_of(call))
            count += count_derivatives(arena, callee_of(call), seen);
    return count;
}

/* Whether it reads only the thread's own memory, or has a rule that takes only local shadows. */
static bool stays_local(const Derivation *derivation, Value read) {
    bool is_shared = false, takes_shared = !calls_rule(derivation, read);
    vec_each (cell, &access_of(derivation->types, read)->read)
        is_shared |= (*cell)->object->home || (*cell)->object->worlds;
    for (unsigned i = 0; !takes_shared && i < operand_count(read); i++)
        takes_shared = rule_takes_shadow(derivation->activity, read, i) &&
                       shadow_address(derivation, operand(read, i)).space != SPACE_LOCAL;
    return !is_shared || !takes_shared;
}

static Read read_of(const Owners *owners, Value load) {
    const Derivation *derivation = owners->derivation;
    Read read = {.load = load};
    if (stays_local(derivation, load)) {
        read.address.space = SPACE_LOCAL;
    } else if (LLVMIsALoadInst(load)) {
        read.address = shadow_address(derivation, operand(load, 0));
        read.bytes = stored_bytes(derivation->unit->module, LLVMTypeOf(load));
        if (owners->trusts_indices && function_of(load) == owners->root->function)
            find_claims(owners, &read);
    } else if (operation_of(derivation->program, load) == OPERATION_COPY) {
        read.address = shadow_address(derivation, operand(load, 1));
        read.address.offset.is_irregular = true;
    }
    return read;
}

static bool is_own(const Owners *owners, const Read *read) {
    if (read->address.space == SPACE_LOCAL)
        return true;
    if (!LLVMIsALoadInst(read->load) || function_of(read->load) != owners->root->function)
        return false;
    if (is_stored_in_place(owners, read))
        return true;
    if (!is_alone_in_element(owners, read))
        return false;
    Set seen = {0};
    set_add(owners->derivation->arena, &seen, read->address.base);
    vec_each (other, &owners->reads)
        if (!are_apart(read->address, other->address) &&
            set_add(owners->derivation->arena, &seen, other->address.base))
            check_overlap(owners->derivation, read, other);
    return true;
}

/* On the host, a lock would do. */
static void check_atomic_form(Derivation *derivation, Value read) {
    if (LLVMIsALoadInst(read) ? carried_float(derivation, read) != NULL
                              : !calls_rule(derivation, read))
        return;
    Values calls = call_chain(derivation->program, read);
    report_problem(derivation->unit,
                   (Problem){read,
                             "other threads may read this active memory too, and its adjoint "
                             "cannot be added atomically",
                             "copy the numbers to local variables first"},
                   &calls);
}

void find_own_reads(Derivation *derivation) {
    if (!is_on_device(derivation) || !is_reverse(derivation))
        return;
    Value caller = function_of(derivation->request->call);
    Owners owners = {.derivation = derivation, .root = program_root(derivation->program)};
    owners.trusts_indices = is_kernel(caller) && derivation->request->mode == MODE_REVERSE &&
                            !has_flag(derivation->session, "atomic-adjoints") &&
                            count_derivatives(derivation->arena, caller, &(Set){0}) == 1;
    add_mark(caller, served_mark, "");
    vec_each (load, &derivation->program->instructions)
        if (access_of(derivation->types, *load)->read.count && has_reverse_work(derivation, *load))
            vec_push(derivation->arena, &owners.reads, read_of(&owners, *load));
    vec_each (read, &owners.reads)
        if (is_own(&owners, read))
            set_add(derivation->arena, &device_of(derivation)->own_reads, read->load);
        else
            check_atomic_form(derivation, read->load);
}

bool is_read_by_others(const Derivation *derivation, Value read) {
    return is_on_device(derivation) && access_of(derivation->types, read)->read.count &&
           !set_has(&device_of(derivation)->own_reads, read);
}
