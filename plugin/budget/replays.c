/* Puts each contact under `if (!rerun)`, and passes its result through the log. This changes the
 * control flow, and so comes after all else. */
#include "plugin/budget/reruns.h"

#include "access/hull.h"
#include "ir/bridge.h"
#include "rules/library.h"

/* Returns the result, which is zero in a rerun. Leaves the builder behind it. */
static Value skip_in_reruns(Derivation *derivation, const Contact *contact) {
    Builder builder = derivation->builder;
    Value instruction = contact->instruction, sequel = LLVMGetNextInstruction(instruction);
    Block before = block_of(instruction), once = bridge_split_before(instruction);
    Block after = bridge_split_before(sequel);
    Value jump = LLVMGetBasicBlockTerminator(before);
    position_before(builder, jump);
    Value is_rerun =
        build_runtime_call(derivation, "__ad_is_rerun", (Value[]){contact->body->tape});
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, is_rerun, ""), after, once);
    LLVMInstructionEraseFromParent(jump);
    position_before(builder, sequel);
    if (!LLVMGetFirstUse(instruction))
        return NULL;
    Value result = LLVMBuildPhi(builder, LLVMTypeOf(instruction), "");
    LLVMReplaceAllUsesWith(instruction, result);
    /* A copy gives its destination. */
    Value skipped = contact->is_copy ? operand(instruction, 0) : LLVMConstNull(LLVMTypeOf(result));
    LLVMAddIncoming(result, (Value[]){instruction, skipped}, (Block[]){once, before}, 2);
    return result;
}

/* `site` counts the words that have a guess of their own. */
static Value build_logged(Derivation *derivation, Value tape, Value value, unsigned *site) {
    Builder builder = derivation->builder;
    int64_t bytes = stored_bytes(derivation->unit->module, LLVMTypeOf(value));
    Value slot = in_new_slot(builder, value);
    build_runtime_call(
        derivation, "__ad_replay_value",
        (Value[]){tape, slot, build_i64(derivation, bytes), build_i64(derivation, *site)});
    *site += (unsigned)(bytes + 7) / 8;
    return load_slot(builder, slot);
}

/* The argument may be at another address in a rerun. */
static Value build_logged_offset(Derivation *derivation, const Contact *contact, Value pointer,
                                 unsigned *site) {
    Builder builder = derivation->builder;
    Value start = operand(contact->instruction, 0);
    Value none = build_i64(derivation, -1);
    Value offset = bytes_between(builder, start, LLVMBuildFreeze(builder, pointer, ""));
    offset = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, pointer, ""), none, offset, "");
    offset = build_logged(derivation, contact->body->tape, offset, site);
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, offset, none, ""),
                           LLVMConstNull(LLVMTypeOf(pointer)), build_offset(builder, start, offset),
                           "");
}

/* Null unless the runtime has a generator that guesses the result. */
static Value build_guessed(Derivation *derivation, const Contact *contact, Value drawn) {
    const LibraryRule *rule = describe_callee(derivation->program, contact->instruction)->library;
    Name name = name_from(rule ? rule->name : "");
    Value arguments[] = {contact->body->tape, drawn};
    if (name_is(name, "drand48"))
        return build_runtime_call(derivation, "__ad_replay_drand48", arguments);
    if (!name_is_in(name, "rand random"))
        return NULL;
    return LLVMBuildIntCast2(derivation->builder,
                             build_runtime_call(derivation, "__ad_replay_random", arguments),
                             LLVMTypeOf(drawn), false, "");
}

static void replay_result(Derivation *derivation, const Contact *contact, Value result,
                          unsigned *site) {
    Builder builder = derivation->builder;
    position_after(builder, result);
    Value stand_in = LLVMBuildFreeze(builder, LLVMGetPoison(LLVMTypeOf(result)), "");
    LLVMReplaceAllUsesWith(result, stand_in);
    /* A generator is followed by swapping its state, which no other thread may be using. */
    Value replayed = contact->is_concurrent ? NULL : build_guessed(derivation, contact, result);
    if (!replayed)
        replayed = returns_inside(derivation->program, contact->instruction)
                       ? build_logged_offset(derivation, contact, result, site)
                       : build_logged(derivation, contact->body->tape, result, site);
    replace_instruction(stand_in, replayed);
}

static void replay_output(Derivation *derivation, const Contact *contact, const Output *output,
                          unsigned *site) {
    Builder builder = derivation->builder;
    Value memory = operand(contact->instruction, output->argument), tape = contact->body->tape;
    if (output->bytes) {
        build_runtime_call(derivation, "__ad_replay_bytes", (Value[]){tape, memory, output->bytes});
        return;
    }
    Value unused = in_new_slot(builder, LLVMConstNull(LLVMTypeOf(memory)));
    memory = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, memory, ""), unused, memory, "");
    Value end = LLVMBuildLoad2(builder, LLVMTypeOf(memory), memory, "");
    LLVMBuildStore(builder, build_logged_offset(derivation, contact, end, site), memory);
}

bool is_logged(const Contact *contact) {
    return contact->is_copy || contact->outputs.count || LLVMGetFirstUse(contact->instruction);
}

static void replay(Reruns *reruns, const Contact *contact, unsigned *site) {
    Derivation *derivation = reruns->derivation;
    Value instruction = contact->instruction, sequel = LLVMGetNextInstruction(instruction);
    bool ends_in_turn =
        contact->is_concurrent && (is_logged(contact) || contact->sync & SYNC_ACQUIRES);
    if (contact->sync & SYNC_RELEASES)
        build_turn(reruns, contact->body, instruction, instruction);
    Value result = contact->is_skipped ? skip_in_reruns(derivation, contact) : instruction;
    vec_each (output, &contact->outputs)
        replay_output(derivation, contact, output, site);
    if (contact->is_copy)
        build_runtime_call(derivation, "__ad_replay_bytes",
                           (Value[]){contact->body->tape, operand(instruction, 0),
                                     build_size(derivation->builder, instruction)});
    else if (result && LLVMGetFirstUse(result))
        replay_result(derivation, contact, result, site);
    if (ends_in_turn)
        build_turn(reruns, contact->body,
                   contact->is_skipped ? first_non_phi(block_of(sequel))
                                       : LLVMGetNextInstruction(instruction),
                   sequel);
}

void build_replays(Reruns *reruns) {
    unsigned site = 0;
    vec_each (contact, &reruns->contacts)
        replay(reruns, contact, &site);
    build_remaining_turns(reruns);
}
