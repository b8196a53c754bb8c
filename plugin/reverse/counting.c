/* What scalar evolution knows of each loop: how long it runs, and which values move in steps. */
#include "plugin/reverse/sweep.h"

/* How often a loop of unknown length is taken to run, when costs are weighed. */
enum { ASSUMED_TRIPS = 16, MOST_TRIPS = 1024 };

Counting *counting_of(const Sweep *sweep, const Loop *loop) { return &sweep->loops[loop->index]; }

double frequency_of(const Sweep *sweep, const Loop *loop) {
    return loop ? counting_of(sweep, loop)->frequency : 1;
}

static Value primal_phi(const Sweep *sweep, Value phi) {
    Value primal = map_get(&sweep->derivation->primal_phi_of, phi);
    return primal ? primal : phi;
}

Value induction_step(const Sweep *sweep, Value value) {
    return map_get(&sweep->step_of_phi, primal_phi(sweep, value));
}

Value induction_start(const Sweep *sweep, Value phi) {
    return incoming_from(phi, loop_of(sweep->program, phi)->preheader->block);
}

bool is_index(const Sweep *sweep, Value value) {
    const Loop *loop = loop_of(sweep->program, value);
    return loop && counting_of(sweep, loop)->index == value;
}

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

static void count_loop(Sweep *sweep, FunctionAnalyses *flow, Loop *loop) {
    Counting *counting = counting_of(sweep, loop);
    counting->loop = loop;
    /* Exits that end the program do not count. */
    if (loop->exits.count == 1 && loop->exits.at[0].from->loop == loop)
        counting->last = bridge_expand_exit_count(flow, loop->exits.at[0].from->block);
    int64_t last = ASSUMED_TRIPS - 1;
    if (counting->last && constant_integer(counting->last, &last) &&
        (last < 0 || last > MOST_TRIPS))
        last = MOST_TRIPS;
    counting->frequency = (double)(last + 1) * frequency_of(sweep, loop->parent);
}

/* Inner loops go first, since what is computed for them may add phis to the loops around. */
static void find_inductions(Sweep *sweep, FunctionAnalyses *flow) {
    vec_each_reversed (loop, &sweep->routine->loops)
        each_instruction_in (phi, (*loop)->header->block)
            if (LLVMIsAPHINode(phi) && phi != counting_of(sweep, *loop)->index)
                map_set(sweep->arena, &sweep->step_of_phi, phi, bridge_expand_step(flow, phi));
}

static void find_moving_accesses(Sweep *sweep, FunctionAnalyses *flow) {
    vec_each (entry, &sweep->routine->instructions) {
        Value store = LLVMIsAStoreInst(*entry);
        const Loop *loop = loop_of(sweep->program, *entry);
        if (!store || !loop || !loop->is_innermost)
            continue;
        int64_t stride = bridge_constant_stride(flow, store, operand(store, 1));
        if (gcd(stride, 0) >= accessed_bytes(store))
            set_add(sweep->arena, &sweep->moving, store);
    }
}

Sweep *sweep_open(Derivation *derivation, Body *body) {
    Routine *routine = body->routine;
    Sweep *sweep = arena_new(derivation->arena, Sweep);
    *sweep = (Sweep){.derivation = derivation,
                     .arena = derivation->arena,
                     .program = derivation->program,
                     .overwrites = derivation->overwrites,
                     .body = body,
                     .routine = routine,
                     .function = body->is_combined ? routine->function : body->reverse,
                     .builder = LLVMCreateBuilderInContext(derivation->unit->context),
                     .loops = arena_array(derivation->arena, Counting, routine->loops.count)};
    FunctionAnalyses *flow = analyses_create(routine->function);
    vec_each (loop, &routine->loops)
        count_loop(sweep, flow, *loop);
    find_moving_accesses(sweep, flow);
    choose_eager_loops(sweep, flow);
    vec_each (loop, &routine->loops)
        counting_of(sweep, *loop)->index = build_index(derivation->builder, *loop);
    offer_snapshots(sweep, flow);
    find_inductions(sweep, flow);
    analyses_dispose(flow);
    return sweep;
}
