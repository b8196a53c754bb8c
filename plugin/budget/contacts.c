/* Finds the *contacts*: the instructions with an effect or an input that a rerun must not repeat, such as output,
 * a clock or a call without a body. A rerun skips such a call, and so misses what it wrote. That is logged with
 * the result if its size is known. If not, each load that may read it is a contact too, and has its value logged.
 *
 * Text is read only by the loads that C's types do not keep from it, here or wherever it is copied to.
 * So a message in a handle costs its neighbours nothing. */
#include "plugin/budget/reruns.h"

#include "ir/bridge.h"
#include "rules/described.h"
#include "rules/library.h"
#include "typeanalysis/threads.h"

enum { LARGEST_LOGGED_VARIABLE = 256 };

/* What the skipped calls write. */
typedef struct {
    Reruns *reruns;
    const TypeFacts *types;
    Set unread;        /* objects, under any name */
    Cells cells, text; /* that are not collapsed */
    Set has_text;
    bool collapsed_text, collapsed_numbers;
    Set named;            /* globals */
    Closure given;        /* as arguments */
    bool anything_shared; /* that is not active, which the program would be refused for */
    bool even_static_globals;
} Outside;

static void log_for_rules(Reruns *reruns, Value global) {
    if (holds_few_numbers(global, LARGEST_LOGGED_VARIABLE))
        set_add(reruns->derivation->arena, &reruns->logged_globals, global);
}

static void add_opaque_writes(Outside *outside, Value call) {
    Arena *arena = outside->types->memory.arena;
    Value callee = callee_of(call);
    Effects effects = effects_of(outside->types->program, callee);
    vec_each (global, &effects.written) {
        log_for_rules(outside->reruns, *global);
        if (object_of(outside->types, *global))
            set_add(arena, &outside->named, object_of(outside->types, *global));
    }
    if (!effects.writes_through_pointers && !effects.calls_unseen_code)
        return;
    outside->anything_shared = true;
    outside->even_static_globals |= !callee || !LLVMIsDeclaration(callee);
    for (unsigned i = 0; i < operand_count(call); i++)
        if (argument_use(outside->types->program, call, i) != ARGUMENT_PLAIN)
            closure_add_targets(arena, &outside->given,
                                targets_of(outside->types, operand(call, i)));
}

static bool may_be_written_unseen(const Outside *outside, const Object *object) {
    bool is_hidden = object->kind == OBJECT_GLOBAL && !bridge_address_escapes(object->origin) &&
                     !outside->even_static_globals;
    return outside->anything_shared && object->worlds && !is_hidden && !object->is_private &&
           !object_is_active(outside->reruns->derivation->activity, object);
}

static bool any_overlap(const Cells *cells, const Cells *others) {
    vec_each (cell, cells)
        vec_each (other, others)
            if ((*cell)->object == (*other)->object &&
                extents_overlap((*cell)->extent, (*other)->extent))
                return true;
    return false;
}

static bool may_read_text(const Outside *outside, const Cells *cells) {
    return any_collapsed(cells) ? outside->collapsed_text : any_overlap(cells, &outside->text);
}

/* Returns whether any is new. */
static bool add_text(Outside *outside, const Cells *cells) {
    Arena *arena = outside->types->memory.arena;
    bool is_new = any_collapsed(cells) && !outside->collapsed_text;
    outside->collapsed_text |= is_new;
    vec_each (cell, cells)
        if (!is_collapsed((*cell)->object) && set_add(arena, &outside->has_text, *cell)) {
            vec_push(arena, &outside->text, *cell);
            is_new = true;
        }
    return is_new;
}

static void spread_text(Outside *outside) {
    const Program *program = outside->types->program;
    Values copies = {0};
    vec_each (copy, &program->instructions)
        if (operation_of(program, *copy) == OPERATION_COPY)
            vec_push(program->arena, &copies, *copy);
    outside->collapsed_text |= outside->types->foreign->is_stored;
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (copy, &copies)
            if (may_read_text(outside, &access_of(outside->types, *copy)->read))
                changed |= add_text(outside, &access_of(outside->types, *copy)->written);
    }
}

static bool may_alias_text(const Outside *outside, const Cells *cells) {
    vec_each (cell, cells)
        vec_each (text, &outside->text)
            if ((*cell)->object != (*text)->object &&
                objects_may_alias((*cell)->object, (*text)->object) &&
                !set_has(&outside->unread, (*text)->object))
                return true;
    return false;
}

/* Threads that read collapsed memory are taken to read something else. */
static bool loads_text(const Outside *outside, Value load) {
    const Access *access = access_of(outside->types, load);
    if (!LLVMIsALoadInst(load) || !is_integer(LLVMTypeOf(load)))
        return false;
    if (!any_collapsed(&access->read))
        return may_read_text(outside, &access->read) ||
               (accessed_bytes(load) == 1 && !is_concurrent(outside->types, load) &&
                may_alias_text(outside, &access->read));
    if (is_concurrent(outside->types, load))
        return false;
    return outside->collapsed_numbers || (outside->collapsed_text && !access->is_integral &&
                                          (accessed_bytes(load) < 8 || LLVMGetAlignment(load) < 8));
}

/* Where it is one of the collapsed objects that a pointer may lead to, it is treated as those are. */
static bool touches_foreign(const TypeFacts *types, const Cells *cells) {
    bool is_any = false, is_all = true;
    vec_each (cell, cells) {
        is_any |= (*cell)->object == types->foreign;
        is_all &= (*cell)->object == types->foreign;
    }
    return is_any && (is_all || !types->foreign->is_mapped);
}

static bool reads_outside(const Outside *outside, const Cells *cells) {
    vec_each (cell, cells) {
        const Object *object = (*cell)->object;
        if (!object_is_read_only(object) && object != outside->types->foreign &&
            (set_has(&outside->named, object) || set_has(&outside->given.members, object) ||
             may_be_written_unseen(outside, object)))
            return true;
    }
    return touches_foreign(outside->types, cells) || any_overlap(cells, &outside->cells);
}

/* A rerun allocates it at another address, so a logged pointer would not find it. */
static bool may_move(const Reruns *reruns, const Targets *targets) {
    vec_each (target, targets)
        if ((reruns->step && target->object->kind == OBJECT_HEAP) ||
            is_transient(reruns, target->object) ||
            (is_collapsed(target->object) &&
             target->object->home & (WORLD_CONTEXT | WORLD_GLOBAL) &&
             target->object->kind == OBJECT_OUTSIDE))
            return true;
    return false;
}

static bool holds_moving_pointers(const Reruns *reruns, const Cells *cells) {
    vec_each (cell, cells)
        if (is_collapsed((*cell)->object) && may_hold((*cell)->object, KIND_POINTER))
            return true;
    vec_each (cell, cells)
        vec_each (other, &(*cell)->overlaps)
            if (may_move(reruns, &(*other)->content.targets))
                return true;
    return false;
}

static void add_contact(Reruns *reruns, Contact contact) {
    const TypeFacts *types = reruns->derivation->types;
    contact.is_concurrent = is_concurrent(types, contact.instruction);
    contact.sync = contact.is_skipped ? sync_of(types, contact.instruction) & SYNC_ORDERS : 0;
    if (contact.is_concurrent && is_mpi_call(types->program, contact.instruction) &&
        is_logged(&contact))
        refuse_rerun(reruns, contact.instruction, "threads make this call of MPI",
                     "communicate outside the parallel region");
    vec_push(reruns->derivation->arena, &reruns->contacts, contact);
    set_add(reruns->derivation->arena, &reruns->replayed, contact.instruction);
    if (contact.is_skipped && !contact.is_copy)
        set_add(reruns->derivation->arena, &reruns->skipped, contact.instruction);
}

static const char *with_setter(const Outside *outside, const Cells *cells, const char *cause) {
    vec_each (contact, &outside->reruns->contacts)
        if (contact->is_skipped &&
            any_overlap(cells, &access_of(outside->types, contact->instruction)->written))
            return with_place(outside->types->memory.arena, cause, "it is set",
                              contact->instruction);
    return cause;
}

static void examine_read(const Outside *outside, Body *body, Value read) {
    Reruns *reruns = outside->reruns;
    const Cells *cells = &access_of(outside->types, read)->read;
    bool is_load = LLVMIsALoadInst(read), is_foreign = touches_foreign(outside->types, cells);
    bool is_signal = is_load && !is_plain_access(read) && outlives_step(reruns, cells) &&
                     !is_concurrent(outside->types, read);
    bool is_text = loads_text(outside, read);
    if (!reads_outside(outside, cells) && !is_signal && !is_text)
        return;
    /* A byte that is only moved seems to be a piece of any pointer nearby. */
    bool may_be_pointer = !is_text || accessed_bytes(read) >= 8;
    if (is_load ? may_be_pointer && may_move(reruns, targets_of(outside->types, read))
                : !is_foreign && holds_moving_pointers(reruns, cells)) {
        /* Such a pointer is the program's own, unless a library is known to have set it. */
        if (is_foreign ? !any_collapsed(cells) : any_overlap(cells, &outside->cells))
            refuse_rerun(
                reruns, read,
                with_setter(
                    outside, cells,
                    "a library has set this pointer into memory that the function allocates"),
                "do that before the entry call, or keep an offset in place of the pointer");
        return;
    }
    /* The planner then neither repeats the load, nor copies the memory in its place. */
    if (is_load)
        LLVMSetVolatile(read, true);
    add_contact(reruns, (Contact){read, body, is_foreign || !is_load, .is_copy = !is_load});
}

static void examine(const Outside *outside, Body *body, Value instruction) {
    Reruns *reruns = outside->reruns;
    const Access *access = access_of(outside->types, instruction);
    Operation operation = operation_of(outside->types->program, instruction);
    if (set_has(&reruns->skipped, instruction))
        return;
    /* MPI's constants for "nowhere" and "in place" look like such memory. */
    if (touches_foreign(outside->types, &access->written) && !is_remote_call(instruction))
        refuse_rerun(reruns, instruction,
                     "it may write memory that a library owns, which may be gone by then",
                     "allocate the memory with malloc, or with an AD_ALLOCATOR");
    else if (operation == OPERATION_LOAD || operation == OPERATION_COPY)
        examine_read(outside, body, instruction);
    else if (operation == OPERATION_RULED && !is_remote_call(instruction) &&
             !replays_itself(outside->types->program, instruction) &&
             reads_outside(outside, &access->read))
        refuse_rerun(reruns, instruction,
                     "it reads memory that a call without a derivative may have written",
                     "copy the numbers into an array of the function's own with a loop");
}

static bool is_read(const Cells *cells) {
    vec_each (cell, cells)
        vec_each (other, &(*cell)->overlaps)
            if ((*other)->readers.count)
                return true;
    return any_collapsed(cells);
}

static bool is_read_by_alias(const Outside *outside, const Cells *cells) {
    vec_each (cell, cells)
        if ((*cell)->object->worlds && !set_has(&outside->unread, (*cell)->object))
            return true;
    return false;
}

static bool has_exact_outputs(const Derivation *derivation, Value call) {
    return is_library_call(call) && has_trait(derivation->program, call, TRAIT_FIRST_RUN);
}

/* The most that a library call writes through an argument, or null. */
static Value output_bytes(const Reruns *reruns, Value call, unsigned index) {
    Derivation *derivation = reruns->derivation;
    position_before(derivation->builder, call);
    if (has_exact_outputs(derivation, call))
        return build_operand_bytes(derivation, call, index);
    Value asked = build_bytes_to_read(derivation->builder, call);
    int64_t rest = describe_callee(derivation->program, call)->written_bytes;
    rest = rest ? rest : rest_of_variable(derivation, operand(call, index));
    if (asked || !rest || rest > LARGEST_LOGGED_VARIABLE)
        return asked;
    return build_i64(derivation, rest);
}

/* False if that of some argument is not known. A call of the C library writes no pointer of the
 * program's, but for one into its first argument. */
static bool find_outputs(const Reruns *reruns, Contact *contact) {
    const Derivation *derivation = reruns->derivation;
    const Program *program = derivation->program;
    Value call = contact->instruction;
    const Cells *written = &access_of(derivation->types, call)->written;
    Operation operation = operation_of(program, call);
    if ((operation != OPERATION_INERT && operation != OPERATION_RULED) || !callee_of(call) ||
        is_contended(derivation->types, call, written) ||
        touches_foreign(derivation->types, written))
        return false;
    for (unsigned i = 0; i < operand_count(call); i++) {
        if (!writes_through(program, call, i) || LLVMIsNull(operand(call, i)))
            continue;
        Output output = {i, NULL};
        if (argument_use(program, call, i) != ARGUMENT_END || LLVMIsNull(operand(call, 0))) {
            bool is_exact = has_mark(call, WRITES_SPELLED_OUT) ||
                            has_exact_outputs(derivation, call) ||
                            describe_callee(program, call)->written_bytes;
            output.bytes = output_bytes(reruns, call, i);
            if (!output.bytes || (!is_exact && holds_moving_pointers(reruns, written)))
                return false;
        }
        vec_push(derivation->arena, &contact->outputs, output);
    }
    return true;
}

static void add_skipped(Outside *outside, Body *body, Value instruction) {
    const TypeFacts *types = outside->types;
    Contact contact = {instruction, body, .is_skipped = true};
    const Cells *written = &access_of(types, instruction)->written;
    bool is_call = LLVMIsACallInst(instruction);
    bool is_text = is_call && (has_trait(types->program, instruction, TRAIT_WRITES_TEXT) ||
                               has_mark(instruction, SCANS_TEXT));
    bool is_needed = is_read(written) || (!is_text && is_read_by_alias(outside, written));
    if (!is_needed || !find_outputs(outside->reruns, &contact)) {
        contact.outputs.count = 0;
        if (is_text && !has_mark(instruction, SCANS_TEXT))
            add_text(outside, written);
        vec_each (cell, written) {
            if (is_collapsed((*cell)->object))
                *(is_text ? &outside->collapsed_text : &outside->collapsed_numbers) |= is_call;
            else if (!is_text || has_mark(instruction, SCANS_TEXT))
                vec_push(types->memory.arena, &outside->cells, *cell);
            if ((*cell)->object->kind == OBJECT_GLOBAL)
                log_for_rules(outside->reruns, (*cell)->object->origin);
        }
    }
    add_contact(outside->reruns, contact);
    if (operation_of(types->program, instruction) == OPERATION_OPAQUE)
        add_opaque_writes(outside, instruction);
}

void find_contacts(Reruns *reruns) {
    Outside outside = {.reruns = reruns, .types = reruns->derivation->types};
    outside.unread = find_unread_objects(reruns);
    vec_each (body, &reruns->bodies)
        vec_each (instruction, &(*body)->routine->instructions)
            if (is_skipped(outside.types, &outside.unread, *instruction))
                add_skipped(&outside, *body, *instruction);
    spread_text(&outside);
    vec_each (body, &reruns->bodies)
        vec_each (instruction, &(*body)->routine->instructions)
            examine(&outside, *body, *instruction);
}
