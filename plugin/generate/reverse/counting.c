/* What scalar evolution knows of each loop: how long it runs, and which values move in steps. */
#include "plugin/generate/reverse/sweep.h"

#include "plugin/generate/threads/threads.h"
#include "rules/described.h"

/* How often a loop of unknown length is taken to run, when costs are weighed. */
enum { ASSUMED_TRIPS = 16, MOST_TRIPS = 1024 };

Counting *counting_of(const Sweep *sweep, const Loop *loop) { return &sweep->loops[loop->index]; }

static Value build_index(Builder builder, const Loop *loop) {
    Block header = loop->header->block;
    Context context = context_of(LLVMGetFirstInstruction(header));
    position_before(builder, LLVMGetFirstInstruction(header));
    Value index = LLVMBuildPhi(builder, LLVMInt64TypeInContext(context), "index");
    position_before(builder, LLVMGetBasicBlockTerminator(loop->latch->block));
    Value next = LLVMBuildNSWAdd(builder, index, constant_i64(context, 1), "");
    add_loop_incoming(index, loop, constant_i64(context, 0), next);
    return index;
}

void add_loop_incoming(Value phi, const Loop *loop, Value first, Value next) {
    add_incoming(phi, first, loop->preheader->block);
    add_incoming(phi, next, loop->latch->block);
}

static void count_loop(Sweep *sweep, BridgeFlow *flow, Loop *loop) {
    Counting *counting = counting_of(sweep, loop);
    counting->loop = loop;
    /* Exits that end the program do not count. */
    if (loop->exits.count == 1 && loop->exits.at[0].from->loop == loop)
        counting->last = bridge_expand_exit_count(flow, loop->exits.at[0].from->block);
    int64_t last = ASSUMED_TRIPS - 1;
    if (counting->last && constant_integer(counting->last, &last) &&
        (last < 0 || last > MOST_TRIPS))
        last = MOST_TRIPS;
    counting->frequency =
        (double)(last + 1) * (loop->parent ? counting_of(sweep, loop->parent)->frequency : 1);
}

/* Inner loops go first, since what is computed for them may add phis to the loops around. */
static void find_inductions(Sweep *sweep, BridgeFlow *flow) {
    vec_each_reversed (loop, &sweep->routine->loops)
        each_instruction_in (phi, (*loop)->header->block)
            if (LLVMIsAPHINode(phi) && phi != counting_of(sweep, *loop)->index)
                map_set(sweep->arena, &sweep->step_of_phi, phi, bridge_expand_step(flow, phi));
}

static void find_moving_accesses(Sweep *sweep, BridgeFlow *flow) {
    vec_each (entry, &sweep->routine->instructions) {
        Value store = LLVMIsAStoreInst(*entry);
        const Loop *loop = loop_of(sweep->program, *entry);
        if (!store || !loop || !loop->is_innermost)
            continue;
        int64_t stride = bridge_constant_stride(flow, store, operand(store, 1));
        if (gcd(stride, 0) >= stored_bytes(module_of(store), LLVMTypeOf(operand(store, 0))))
            set_add(sweep->arena, &sweep->moving, store);
    }
}

Sweep *sweep_open(Derivation *derivation, Body *body, Overwrites *overwrites) {
    Routine *routine = body->routine;
    Sweep *sweep = arena_new(derivation->arena, Sweep);
    *sweep = (Sweep){.derivation = derivation,
                     .arena = derivation->arena,
                     .program = derivation->program,
                     .overwrites = overwrites,
                     .body = body,
                     .routine = routine,
                     .function = body->is_combined ? routine->function : body->reverse,
                     .builder = LLVMCreateBuilderInContext(derivation->unit->context),
                     .loops = arena_array(derivation->arena, Counting, routine->loops.count)};
    BridgeFlow *flow = bridge_flow_create(routine->function);
    vec_each (loop, &routine->loops)
        count_loop(sweep, flow, *loop);
    find_moving_accesses(sweep, flow);
    choose_eager_loops(sweep, flow);
    vec_each (loop, &routine->loops)
        counting_of(sweep, *loop)->index = build_index(derivation->builder, *loop);
    offer_snapshots(sweep, flow);
    find_inductions(sweep, flow);
    bridge_flow_dispose(flow);
    return sweep;
}

void sweep_close(Sweep *sweep) { LLVMDisposeBuilder(sweep->builder); }

static Value sole_user_in(const Sweep *sweep, const Loop *loop, Value value) {
    Value sole = NULL;
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        if (!is_in_program(sweep->program, user) || loop_of(sweep->program, user) != loop)
            continue;
        if (sole)
            return NULL;
        sole = user;
    }
    return sole;
}

static bool adds_to(Value user, Value sum) {
    for (unsigned i = 0; i < operand_count(user); i++)
        if (operand(user, i) == sum)
            return adds_operand(user, i);
    return false;
}

/* A phi that is only added to has the same adjoint in every iteration. */
static bool is_plain_sum(const Sweep *sweep, const Loop *loop, Value phi) {
    Value sum = phi;
    for (;;) {
        Value user = sole_user_in(sweep, loop, sum);
        if (user == phi)
            return true;
        if (!user || !adds_to(user, sum))
            return false;
        sum = user;
    }
}

static bool is_seen_outside(const Access *access) {
    vec_each (cell, &access->written)
        if ((*cell)->object->worlds)
            return true;
    return false;
}

static bool is_own_slot(const Sweep *sweep, const Loop *loop, Value store) {
    const TypeFacts *types = sweep->derivation->types;
    for (unsigned step = loop->first_step; step <= loop->last_step; step++) {
        Value other = sweep->routine->instructions.at[step];
        const Access *access = access_of(types, other);
        bool is_same = (LLVMIsALoadInst(other) || LLVMIsAStoreInst(other)) &&
                       accessed_pointer(other) == operand(store, 1);
        /* A constant has no shadow to meet, and the caller's memory is never put back. */
        bool matters =
            has_reverse_work(sweep->derivation, other) || !is_seen_outside(access_of(types, store));
        if (!is_same && matters &&
            (cells_may_meet(&access_of(types, store)->written, &access->read) ||
             cells_may_meet(&access_of(types, store)->written, &access->written)))
            return false;
    }
    return set_has(&sweep->moving, store);
}

/* The exit's adjoints reach the iteration that runs first, so only those of sums may be there. */
static bool leaves_only_sums(const Sweep *sweep, const Loop *loop) {
    each_instruction_in (phi, loop->exits.at[0].to->block) {
        if (!LLVMIsAPHINode(phi) || !is_active(sweep->derivation->activity, phi))
            continue;
        Value value = incoming_from(phi, loop->latch->block);
        if (loop_of(sweep->program, value) != loop)
            continue;
        Value user = sole_user_in(sweep, loop, value);
        if (!user || !LLVMIsAPHINode(user) || block_of(user) != loop->header->block ||
            !is_active(sweep->derivation->activity, user))
            return false;
    }
    return true;
}

enum { LONGEST_COMMUTING_LOOP = 400 };

bool iterations_commute(const Sweep *sweep, const Loop *loop) {
    if (!loop->is_innermost || !counting_of(sweep, loop)->last ||
        loop->exits.at[0].from != loop->latch ||
        loop->last_step - loop->first_step > LONGEST_COMMUTING_LOOP ||
        !leaves_only_sums(sweep, loop))
        return false;
    for (unsigned step = loop->first_step; step <= loop->last_step; step++) {
        Value instruction = sweep->routine->instructions.at[step];
        bool works = has_reverse_work(sweep->derivation, instruction);
        if (synchronises(sweep->derivation, instruction) || is_remote_call(instruction))
            return false;
        if (LLVMIsAStoreInst(instruction) && !is_own_slot(sweep, loop, instruction))
            return false;
        if (works && LLVMIsAPHINode(instruction) && block_of(instruction) == loop->header->block &&
            !is_plain_sum(sweep, loop, instruction))
            return false;
        if (works && (called_routine(sweep->program, instruction) ||
                      (LLVMIsACallInst(instruction) &&
                       access_of(sweep->derivation->types, instruction)->written.count)))
            return false;
    }
    return true;
}
