/* A load can be repeated in the reverse sweep if its memory lasts until then and nothing writes there in between.
 * The writers under the same name come from the points-to graph, and do no harm if they are stores that can be
 * undone. Memory that the caller can reach may have other names too, so there every writer of such memory
 * counts, unless `restrict` or C's rules on types keep the two apart. */
#include "activity/overwritten.h"

#include "activity/activity.h"
#include "ir/metadata.h"
#include "rules/cuda.h"
#include "rules/described.h"
#include "typeanalysis/effects.h"
#include "typeanalysis/threads.h"

enum { MOST_UNDONE_STORES = 32 };

static bool has_hidden_writes(const Program *program, Value instruction) {
    return call_kind(instruction) == CALL_RULED &&
           call_touches(program, instruction) == TOUCHES_ANYTHING;
}

static bool is_shared_writer(const TypeFacts *types, Value instruction) {
    if (has_hidden_writes(types->program, instruction))
        return true;
    if (LLVMIsACallInst(instruction) &&
        operation_of(types->program, instruction) == OPERATION_OPAQUE)
        return call_touches(types->program, instruction) > TOUCHES_DESCRIBED &&
               !is_unreachable_call(types, instruction);
    vec_each (cell, &access_of(types, instruction)->written)
        if ((*cell)->object->worlds)
            return true;
    return false;
}

/* A pointer that is stored in the caller's memory may come back under another name. */
Set restricted_objects(const TypeFacts *types) {
    Arena *arena = types->memory.arena;
    Set published = {0}, restricted = {0};
    vec_each (cell, &types->memory.cells)
        if ((*cell)->object->worlds)
            vec_each (target, &(*cell)->content.targets)
                set_add(arena, &published, target->object);
    Value root = program_root(types->program)->function;
    for (unsigned i = 0; i < LLVMCountParams(root); i++) {
        const Object *object = object_of(types, LLVMGetParam(root, i));
        if (object && object->kind == OBJECT_OUTSIDE && types->inputs[i].is_restricted &&
            !set_has(&published, object) && !object->is_stored)
            set_add(arena, &restricted, object);
    }
    return restricted;
}

/* Whether the memory is still there, and still the program's, when the reverse sweep runs. */
static bool lasts(const Overwrites *overwrites, const Object *object) {
    const Program *program = overwrites->types->program;
    if (object_is_read_only(object))
        return true;
    if (object == overwrites->types->foreign || (object->worlds && overwrites->pause == PAUSE_FREE))
        return false;
    if (is_collapsed(object) && object->home & (WORLD_CONTEXT | WORLD_GLOBAL) &&
        object->kind == OBJECT_OUTSIDE)
        return !overwrites->context_may_vanish;
    if (object->kind == OBJECT_STACK)
        return overwrites->pause == PAUSE_NONE && is_static_alloca(object->origin) &&
               function_of(object->origin) == program_root(program)->function;
    if (object->kind == OBJECT_HEAP)
        return !has_trait(program, object->origin, TRAIT_TAPE);
    return !object->is_private || overwrites->pause == PAUSE_NONE;
}

Overwrites overwrites_open(const TypeFacts *types, Pause pause) {
    Overwrites overwrites = {.types = types,
                             .pause = pause,
                             .restricted = restricted_objects(types),
                             .type_rules = bridge_type_rules_create(types->program->unit->module)};
    vec_each (instruction, &types->program->instructions)
        if (is_shared_writer(types, *instruction))
            vec_push(types->memory.arena, &overwrites.shared_writers, *instruction);
    vec_each (object, &types->memory.objects)
        overwrites.context_may_vanish |= is_collapsed(*object) && !lasts(&overwrites, *object);
    return overwrites;
}

void overwrites_close(Overwrites *overwrites) { bridge_type_rules_dispose(overwrites->type_rules); }

void overwrites_add_eager_loop(Overwrites *overwrites, const Loop *loop, const Set *carried) {
    const Memory *memory = &overwrites->types->memory;
    set_add(memory->arena, &overwrites->eager_loops, loop);
    vec_each (object, &memory->objects)
        if (set_has(carried, *object))
            set_add(memory->arena, &overwrites->carried, *object);
}

static bool makes_calls(const Program *program, const Routine *routine) {
    vec_each (other, &program->routines)
        vec_each (call, &(*other)->call_sites)
            if (function_of(*call) == routine->function)
                return true;
    return false;
}

/* The caller must find its memory as a plain call leaves it, and a kept tape must serve again. */
static bool can_undo(const Overwrites *overwrites, Value writer, Value load) {
    const Program *program = overwrites->types->program;
    if (overwrites->pause != PAUSE_NONE || !LLVMIsAStoreInst(writer) || !is_plain_access(writer) ||
        function_of(writer) != function_of(load))
        return false;
    /* An outer derivative would take the old bytes for a number of the store's type. */
    if (scalar_type(LLVMTypeOf(operand(writer, 0))) != scalar_type(LLVMTypeOf(load)))
        return false;
    /* Another thread's reverse sweep may not have got that far. */
    if (is_contended(overwrites->types, writer, &access_of(overwrites->types, writer)->written))
        return false;
    vec_each (cell, &access_of(overwrites->types, writer)->written) {
        const Object *object = (*cell)->object;
        if (object->worlds || !lasts(overwrites, object) || set_has(&overwrites->carried, object))
            return false;
        /* The adjoint of a later launch is only queued, and may still be reading the new value. */
        if (object->kind == OBJECT_HEAP && is_cuda_memory_call(object->origin))
            return false;
    }
    const Routine *routine = routine_of(program, function_of(load));
    return routine->runs_once || !makes_calls(program, routine);
}

static bool runs_before_reverse_of(const Overwrites *overwrites, Value writer, Value load) {
    const Program *program = overwrites->types->program;
    const Loop *eager = loop_of(program, load);
    while (eager && !set_has(&overwrites->eager_loops, eager))
        eager = eager->parent;
    return eager && function_of(writer) == function_of(load)
               ? may_follow_within(program, eager, load, writer)
               : may_follow(program, load, writer);
}

static bool may_overwrite(const Overwrites *overwrites, Value writer, Value load) {
    if (has_value(&overwrites->withdrawn, writer))
        return may_follow(overwrites->types->program, overwrites->withdrawn.at[0], load);
    return runs_before_reverse_of(overwrites, writer, load);
}

bool may_share_memory(const Overwrites *overwrites, const Cells *read, const Cells *written) {
    const Set *restricted = &overwrites->restricted;
    vec_each (a, read)
        vec_each (b, written) {
            const Object *first = (*a)->object, *second = (*b)->object;
            bool are_apart = first != second && second != overwrites->types->foreign &&
                             (set_has(restricted, first) || set_has(restricted, second));
            if (!are_apart && cells_may_meet(&(Cells){a, 1, 1}, &(Cells){b, 1, 1}))
                return true;
        }
    return false;
}

/* A store may give memory a new type, as when one workspace serves for numbers and then for indices.
 * Members of structs are taken to keep theirs. The opposite order is checked at run time, since it
 * would put the indices of every sparse product on the tape. */
static bool are_apart_by_type(const Overwrites *overwrites, Value writer, Value load) {
    bool may_retype = is_float(LLVMTypeOf(load)) && access_type(load) == ACCESS_SCALAR &&
                      LLVMIsAStoreInst(writer) && access_type(writer) == ACCESS_SCALAR &&
                      !is_pointer(LLVMTypeOf(operand(writer, 0)));
    return !may_retype && bridge_types_cannot_alias(overwrites->type_rules, writer, load);
}

/* Types keep two names apart, but not two uses of one. */
static Value overwriter_by_alias(const Overwrites *overwrites, const Cells *cells, Value load) {
    const TypeFacts *types = overwrites->types;
    vec_each_reversed (writer, &overwrites->shared_writers) {
        const Cells *written = &access_of(types, *writer)->written;
        if ((!written->count || has_hidden_writes(overwrites->types->program, *writer) ||
             may_share_memory(overwrites, cells, written)) &&
            may_overwrite(overwrites, *writer, load) &&
            !are_apart_by_type(overwrites, *writer, load))
            return *writer;
    }
    return NULL;
}

static bool add_overwriters(const Overwrites *overwrites, const Cell *cell, Value load,
                            Clobber *clobber) {
    Arena *arena = overwrites->types->memory.arena;
    vec_each (other, &cell->overlaps)
        vec_each_reversed (writer, &(*other)->writers) {
            /* Memory that is allocated anew is not the memory that was read. */
            if (*writer == cell->object->origin || !may_overwrite(overwrites, *writer, load))
                continue;
            if (clobber->stores.count == MOST_UNDONE_STORES ||
                !can_undo(overwrites, *writer, load)) {
                clobber->overwriter = *writer;
                return false;
            }
            add_once(arena, &clobber->stores, *writer);
        }
    return true;
}

Clobber clobber_of_load(const Overwrites *overwrites, Value load) {
    const Cells *cells = &access_of(overwrites->types, load)->read;
    if (!is_plain_access(load) || !cells->count)
        return (Clobber){.is_lost = true};
    Clobber clobber = {0};
    bool is_shared = false;
    vec_each (cell, cells) {
        const Object *object = (*cell)->object;
        if (!lasts(overwrites, object) || !add_overwriters(overwrites, *cell, load, &clobber))
            return (Clobber){.is_lost = true, .overwriter = clobber.overwriter};
        is_shared |= object->worlds && !object_is_read_only(object);
    }
    Value overwriter = is_shared ? overwriter_by_alias(overwrites, cells, load) : NULL;
    return overwriter ? (Clobber){.is_lost = true, .overwriter = overwriter} : clobber;
}

/* False if something writes unseen. */
static bool add_may_alias_writes(const Overwrites *overwrites, const Cells *cells, Value call,
                                 Values *may_alias_writes) {
    vec_each (writer, &overwrites->shared_writers) {
        const Cells *written = &access_of(overwrites->types, *writer)->written;
        if (!may_overwrite(overwrites, *writer, call))
            continue;
        if (!written->count || has_hidden_writes(overwrites->types->program, *writer))
            return false;
        if (may_share_memory(overwrites, cells, written))
            vec_push(overwrites->types->memory.arena, may_alias_writes, *writer);
    }
    return true;
}

bool argument_lasts_except(const Overwrites *overwrites, Value call, unsigned index,
                           Values *may_alias_writes) {
    const Access *access = &access_of(overwrites->types, call)->of_argument[index];
    const Cells *cells = access->read.count ? &access->read : &access->written;
    Clobber clobber = {0};
    bool is_shared = false;
    vec_each (cell, cells) {
        const Object *object = (*cell)->object;
        if (!(object->kind == OBJECT_STACK || lasts(overwrites, object)) ||
            !add_overwriters(overwrites, *cell, call, &clobber) || clobber.stores.count)
            return false;
        is_shared |= object->worlds && !object_is_read_only(object);
    }
    return !is_shared || add_may_alias_writes(overwrites, cells, call, may_alias_writes);
}

bool is_argument_overwritten(const Overwrites *overwrites, Value call, unsigned index) {
    Values may_alias_writes = {0};
    return !argument_lasts_except(overwrites, call, index, &may_alias_writes) ||
           may_alias_writes.count;
}
