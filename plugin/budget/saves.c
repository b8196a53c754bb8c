/* Tells the runtime what is about to be written: once for a loop where the range is known before
 * it, and otherwise at each store. The same goes for reads of what may change before the rerun. */
#include "plugin/budget/reruns.h"

#include "access/hull.h"
#include "rules/described.h"
#include "typeanalysis/threads.h"

enum { LARGEST_SAVED_GLOBAL = 4096 };

typedef struct {
    Reruns *reruns;
    Derivation *derivation;
    Body *body;
    FunctionAnalyses *flow;
    const Effects *of_calls; /* the writes of all the program's calls that stay calls */
} Saver;

static void build_save(Derivation *derivation, Value tape, Pieces pieces, bool is_written) {
    build_runtime_call(derivation, is_written ? "__ad_budget_writes" : "__ad_budget_reads",
                       (Value[]){tape, pieces.start, pieces.count, pieces.stride, pieces.bytes});
}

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

static void save_scalar(Saver *saver, Value access, Type type, bool is_written) {
    Derivation *derivation = saver->derivation;
    Value tape = saver->body->tape, pointer = accessed_pointer(access), pair[2];
    Value bytes = build_i64(derivation, stored_bytes(derivation->unit->module, type));
    const Loop *loop = loop_of(derivation->program, access);
    Footprint all;
    position_before(derivation->builder, access);
    if (loop &&
        find_footprint_in_nest(&(Survey){derivation->program, saver->flow, loop->parent, loop},
                               access, &all) &&
        !all.conditions.count && build_repetitions(saver->flow, loop, &all, pair, 1)) {
        Value start = scev_build(saver->flow, all.start, loop->header->block);
        position_before(derivation->builder, LLVMGetBasicBlockTerminator(loop->preheader->block));
        build_save(derivation, tape, (Pieces){start, pair[1], pair[0], bytes}, is_written);
    } else if (is_written) {
        build_runtime_call(derivation, "__ad_budget_writes_scalar",
                           (Value[]){tape, pointer, bytes});
    } else {
        build_save(derivation, tape, one_piece(pointer, bytes), false);
    }
}

/* An atomic update has no cells, and the store that stands for it may come too late. Under
 * `AD_RERUN`, nothing else saves what a mere addition adds to. */
static void save_for_update(Saver *saver, Value update) {
    Reruns *reruns = saver->reruns;
    const Targets *targets = targets_of(saver->derivation->types, operand(update, 0));
    bool outlives = false;
    vec_each (target, targets)
        outlives |= !is_transient(reruns, target->object);
    if (!outlives)
        return;
    vec_each (target, targets)
        if (is_transient(reruns, target->object))
            set_add(saver->derivation->arena, &reruns->transients, target->object);
    Type type = LLVMTypeOf(operand(update, 1));
    if (!reruns->step)
        save_scalar(saver, update, type, false);
    save_scalar(saver, update, type, true);
}

static void save_argument(Saver *saver, Value call, unsigned index, bool is_written) {
    Derivation *derivation = saver->derivation;
    const Cells *cells = argument_cells(derivation->types, call, index, is_written);
    if (!needs_saving(saver->reruns, cells, is_written))
        return;
    if (argument_cells(derivation->types, call, index, true)->count ||
        is_argument_overwritten(derivation->overwrites, call, index)) {
        Value bytes = build_extent(derivation, saver->body, call, index);
        build_save(derivation, saver->body->tape, one_piece(operand(call, index), bytes),
                   is_written);
    }
}

static Pieces whole_global(Builder builder, Value global) {
    return one_piece(address_of_global(builder, global), size_of_global(global));
}

/* Nothing tells how much of it a rule reads, so a large one is taken for a table that stays. */
static bool global_may_change(const Saver *saver, Value global) {
    const Derivation *derivation = saver->derivation;
    bool is_small = holds_few_numbers(global, LARGEST_SAVED_GLOBAL);
    if (is_small && derivation->overwrites->pause == PAUSE_FREE)
        return true;
    if (saver->reruns->step)
        return false;
    const Object *object = object_of(derivation->types, global);
    bool by_calls = (saver->of_calls->calls_unseen_code && bridge_address_escapes(global)) ||
                    has_value(&saver->of_calls->written, global);
    return (is_small && by_calls) || (object && object_is_written(object));
}

static void save_global_for_rule(Saver *saver, Value call, Value global) {
    Derivation *derivation = saver->derivation;
    Value tape = saver->body->tape;
    if (set_has(&saver->reruns->logged_globals, global) &&
        !is_concurrent(derivation->types, call)) {
        Pieces whole = whole_global(derivation->builder, global);
        build_save(derivation, tape, whole, true);
        build_runtime_call(derivation, "__ad_replay_bytes",
                           (Value[]){tape, whole.start, whole.bytes});
    } else if (global_may_change(saver, global)) {
        build_save(derivation, tape, whole_global(derivation->builder, global), false);
    }
}

static void save_for_rule(Saver *saver, Value call) {
    Derivation *derivation = saver->derivation;
    position_before(derivation->builder, call);
    for (unsigned i = 0; i < operand_count(call); i++) {
        save_argument(saver, call, i, false);
        save_argument(saver, call, i, true);
    }
    Effects effects = effects_of_rule(derivation, call);
    if (!effects.keeps_resources)
        vec_each (global, &effects.read)
            save_global_for_rule(saver, call, *global);
    vec_each (global, &effects.written)
        build_save(derivation, saver->body->tape, whole_global(derivation->builder, *global), true);
    if (saver->reruns->step && effects.keeps_resources)
        watch_workspaces(derivation, saver->body, call, &effects.written);
}

/* The analyses see only that it writes its state, which it reads too. */
static void save_generator(Saver *saver, Value call) {
    Derivation *derivation = saver->derivation;
    const Cells *cells = &access_of(derivation->types, call)->written;
    Pieces state = one_piece(operand(call, 0),
                             build_i64(derivation, state_bytes_of(derivation->program, call)));
    position_before(derivation->builder, call);
    if (needs_saving(saver->reruns, cells, false))
        build_save(derivation, saver->body->tape, state, false);
    if (needs_saving(saver->reruns, cells, true))
        build_save(derivation, saver->body->tape, state, true);
}

static void save_for(Saver *saver, Value instruction, bool is_written) {
    Derivation *derivation = saver->derivation;
    const Access *access = access_of(derivation->types, instruction);
    Operation operation = operation_of(derivation->program, instruction);
    if (operation == OPERATION_ALLOCATE ||
        !needs_saving(saver->reruns, is_written ? &access->written : &access->read, is_written))
        return;
    position_before(derivation->builder, instruction);
    if (operation == OPERATION_COPY || operation == OPERATION_FILL) {
        Value start = operand(instruction, is_written ? 0 : 1);
        build_save(derivation, saver->body->tape,
                   one_piece(start, build_size(derivation->builder, instruction)), is_written);
    } else if (operation == OPERATION_LOAD) {
        /* What reaches a rerun through the log needs no saving either. */
        Clobber clobber = clobber_of_load(derivation->overwrites, instruction);
        if (LLVMGetVolatile(instruction) ? !set_has(&saver->reruns->replayed, instruction)
                                         : clobber.is_lost || clobber.stores.count)
            save_scalar(saver, instruction, LLVMTypeOf(instruction), false);
    } else if (operation == OPERATION_STORE) {
        save_scalar(saver, instruction, LLVMTypeOf(operand(instruction, 0)), true);
    }
}

static void save_in(Reruns *reruns, Body *body, const Effects *of_calls) {
    Saver saver = {reruns, reruns->derivation, body, analyses_create(body->routine->function),
                   of_calls};
    vec_each (entry, &body->routine->instructions) {
        Value instruction = *entry;
        /* `__ad_map_wipe` clears only shadows written in this time step, so it needs no checkpoint. */
        if (set_has(&reruns->skipped, instruction) ||
            replays_itself(reruns->derivation->program, instruction) ||
            has_trait(reruns->derivation->program, instruction, TRAIT_WIPES))
            continue;
        if (call_kind(instruction) == CALL_RULED) {
            save_for_rule(&saver, instruction);
        } else if (is_simple_update(instruction)) {
            save_for_update(&saver, instruction);
        } else if (state_bytes_of(reruns->derivation->program, instruction)) {
            save_generator(&saver, instruction);
        } else {
            save_for(&saver, instruction, false);
            save_for(&saver, instruction, true);
        }
    }
    analyses_dispose(saver.flow);
}

void save_before_writes(Reruns *reruns) {
    Derivation *derivation = reruns->derivation;
    Effects of_calls = effects_of_all_calls(derivation);
    vec_each (body, &reruns->bodies)
        save_in(reruns, *body, &of_calls);
    vec_each (contact, &reruns->contacts) {
        Value call = contact->instruction, pointer_bytes = build_i64(derivation, sizeof(void *));
        position_before(derivation->builder, call);
        if (needs_saving(reruns, &access_of(derivation->types, call)->written, true))
            vec_each (output, &contact->outputs)
                build_save(derivation, contact->body->tape,
                           one_piece(operand(call, output->argument),
                                     output->bytes ? output->bytes : pointer_bytes),
                           true);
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
    build_save(derivation, body->tape, shadow, is_written);
}
