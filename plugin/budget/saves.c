/* What the journal of a rerun holds: all that is written and outlives its step, and what is read and may
 * change before the rerun. */
#include "plugin/budget/reruns.h"

#include "rules/cuda.h"
#include "rules/described.h"
#include "typeanalysis/threads.h"

enum { LARGEST_SAVED_GLOBAL = 4096 };

bool outlives_step(const Reruns *reruns, const Cells *cells) {
    vec_each (cell, cells)
        if (!is_transient(reruns, (*cell)->object))
            return true;
    return false;
}

static bool is_callers_between_halves(const Derivation *derivation, const Cells *cells) {
    vec_each (cell, cells)
        if ((*cell)->object->worlds && !object_is_read_only((*cell)->object) &&
            (*cell)->object != derivation->types->foreign)
            return derivation->request->mode == MODE_AUGMENT;
    return false;
}

bool may_change_before_rerun(const Reruns *reruns, const Cells *cells) {
    const Derivation *derivation = reruns->derivation;
    return reruns->step
               ? !derivation->request->unchanged && is_callers_between_halves(derivation, cells)
               : outlives_step(reruns, cells);
}

/* The runtime is told of these, so that it can forget them again. */
static void note_transients(Reruns *reruns, const Cells *cells) {
    vec_each (cell, cells)
        if (is_transient(reruns, (*cell)->object))
            set_add(reruns->derivation->arena, &reruns->transients, (*cell)->object);
}

static bool needs_saving(Reruns *reruns, const Cells *cells, bool is_written) {
    bool is_needed = (is_written ? outlives_step : may_change_before_rerun)(reruns, cells);
    if (is_needed)
        note_transients(reruns, cells);
    return is_needed;
}

static bool updates_lasting_memory(Reruns *reruns, Value update) {
    const Targets *targets = targets_of(reruns->derivation->types, operand(update, 0));
    bool outlives = false;
    vec_each (target, targets)
        outlives |= !is_transient(reruns, target->object);
    vec_each (target, targets)
        if (outlives && is_transient(reruns, target->object))
            set_add(reruns->derivation->arena, &reruns->transients, target->object);
    return outlives;
}

static bool runs_in_rerun(const Reruns *reruns, Value instruction) {
    return !set_has(&reruns->skipped, instruction) &&
           !replays_itself(reruns->derivation->program, instruction);
}

static bool is_wanted(Derivation *derivation, const MemoryOperand *own) {
    Reruns *reruns = reruns_of(derivation);
    Value at = own->instruction;
    if (!runs_in_rerun(reruns, at))
        return false;
    /* The store that stands for an atomic update may come too late. Under `AD_RERUN`, nothing else
     * saves what a mere addition adds to. */
    if (is_simple_update(at))
        return (own->is_written || !reruns->step) && updates_lasting_memory(reruns, at);
    if (!needs_saving(reruns, own->cells, own->is_written))
        return false;
    if (call_kind(at) == CALL_RULED)
        return access_of(derivation->types, at)->of_argument[own->index].written.count ||
               is_argument_overwritten(derivation->overwrites, at, own->index);
    if (!LLVMIsALoadInst(at))
        return true;
    /* What reaches a rerun through the log needs no saving either. */
    Clobber clobber = clobber_of_load(derivation->overwrites, at);
    return LLVMGetVolatile(at) ? !set_has(&reruns->replayed, at)
                               : clobber.is_lost || clobber.stores.count;
}

/* Only run time tells where such memory lies. */
static bool may_be_on_device(const Derivation *derivation, Value instruction) {
    return is_cuda_memory_call(instruction) || is_ruled_on_device(instruction) ||
           (reruns_of(derivation)->has_device && is_remote_call(instruction));
}

static bool wants(Derivation *derivation, const MemoryOperand *own) {
    return !may_be_on_device(derivation, own->instruction) && is_wanted(derivation, own);
}

/* A launch saves its own, as it knows the extents. */
static bool wants_for_cuda(Derivation *derivation, const MemoryOperand *own) {
    return may_be_on_device(derivation, own->instruction) && is_wanted(derivation, own) &&
           !is_ruled_launch(own->instruction);
}

static const Journal journal = {wants, build_extent, "__ad_budget_reads", "__ad_budget_writes",
                                "__ad_budget_writes_scalar"};
static const Journal cuda_journal = {wants_for_cuda, build_extent, "__ad_cuda_budget_reads",
                                     "__ad_cuda_budget_writes", NULL};

static bool writes_callers_memory(const TypeFacts *types) {
    vec_each (object, &types->memory.objects)
        if ((*object)->kind == OBJECT_OUTSIDE && !(*object)->is_private &&
            object_is_written(*object))
            return true;
    return false;
}

/* Nothing tells how much of it a rule reads, so a large one is taken for a table that stays. */
static bool global_may_change(const Reruns *reruns, const Effects *of_calls, Value global) {
    const Derivation *derivation = reruns->derivation;
    bool is_small = holds_few_numbers(global, LARGEST_SAVED_GLOBAL);
    if (is_small && derivation->overwrites->pause == PAUSE_FREE)
        return true;
    if (reruns->step)
        return false;
    const Object *object = object_of(derivation->types, global);
    bool by_address = of_calls->calls_unseen_code || writes_callers_memory(derivation->types);
    bool is_exposed =
        (by_address && !LLVMIsGlobalConstant(global) && bridge_address_escapes(global)) ||
        has_value(&of_calls->written, global);
    return (is_small && is_exposed) || (object && object_is_written(object));
}

static void save_globals_of_rule(Reruns *reruns, const Body *body, const Effects *of_calls,
                                 Value call) {
    Derivation *derivation = reruns->derivation;
    Builder builder = derivation->builder;
    Effects effects = effects_of_rule(derivation, call);
    Values read = effects.keeps_resources ? (Values){0} : effects.read;
    position_before(builder, call);
    vec_each (global, &read)
        if (set_has(&reruns->logged_globals, *global) && !is_concurrent(derivation->types, call)) {
            Pieces whole = whole_global(builder, *global);
            save_pieces(derivation, body, journal.saves_written, whole);
            build_runtime_call(derivation, "__ad_replay_bytes",
                               (Value[]){body->tape, whole.start, whole.bytes});
        } else if (global_may_change(reruns, of_calls, *global)) {
            save_pieces(derivation, body, journal.saves_read, whole_global(builder, *global));
        }
    vec_each (global, &effects.written)
        save_pieces(derivation, body, journal.saves_written, whole_global(builder, *global));
    if (reruns->step && effects.keeps_resources)
        watch_workspaces(derivation, body, call, &effects.written);
}

void save_before_writes(Reruns *reruns) {
    Derivation *derivation = reruns->derivation;
    Effects of_calls = effects_of_all_calls(derivation);
    reruns->has_device = uses_cuda(derivation->program);
    vec_each (body, &reruns->bodies) {
        build_journal(derivation, *body, &journal);
        if (reruns->has_device)
            build_journal(derivation, *body, &cuda_journal);
        vec_each (call, &(*body)->routine->instructions)
            if (call_kind(*call) == CALL_RULED && runs_in_rerun(reruns, *call))
                save_globals_of_rule(reruns, *body, &of_calls, *call);
    }
    vec_each (contact, &reruns->contacts) {
        Value call = contact->instruction, pointer_bytes = build_i64(derivation, sizeof(void *));
        position_before(derivation->builder, call);
        if (needs_saving(reruns, &access_of(derivation->types, call)->written, true))
            vec_each (output, &contact->outputs)
                save_pieces(derivation, contact->body, journal.saves_written,
                            one_piece(operand(call, output->argument),
                                      output->bytes ? output->bytes : pointer_bytes));
    }
}

/* Shadows may be cleared between the halves, even under `ad_unchanged`. */
void save_shadow_pointers(Derivation *derivation, Value instruction, Pieces shadow,
                          bool is_written) {
    Reruns *reruns = reruns_of(derivation);
    const Body *body = body_of(derivation, function_of(instruction));
    const Access *access = access_of(derivation->types, instruction);
    const Cells *cells = is_written ? &access->written : &access->read;
    if (!body->runs_again ||
        !(needs_saving(reruns, cells, is_written) || is_callers_between_halves(derivation, cells)))
        return;
    note_transients(reruns, cells);
    save_pieces(derivation, body, is_written ? journal.saves_written : journal.saves_read, shadow);
}
