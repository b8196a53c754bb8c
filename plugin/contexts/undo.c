/* A forward sweep that puts contexts and globals back as it found them, for the next sweep of a
 * Jacobian. Each write saves the old bytes in the journal of runtime/contexts/undo.c, and the end of the
 * call replays that backwards. This is right only if every change is such a write, so the first half of
 * the file looks for the others. */
#include "plugin/contexts/undo.h"

#include "plugin/generate/keep.h"
#include "plugin/generate/rule_calls.h"
#include "rules/described.h"
#include "typeanalysis/threads.h"

static bool is_inner_map(const Object *object) {
    return object->kind == OBJECT_OUTSIDE && object->origin &&
           called_by(object->origin).traits & TRAIT_MAP;
}

static bool is_state(const Object *object) {
    return !is_inner_map(object) &&
           (object->worlds & (WORLD_CONTEXT | WORLD_GLOBAL) ||
            (object->home == WORLD_CONSTANT && object->origin)) &&
           object->home != WORLD_SHADOWED && object->kind != OBJECT_FUNCTION &&
           !object_is_read_only(object);
}

static bool holds_state(const Cells *cells) {
    vec_each (cell, cells)
        if (is_state((*cell)->object))
            return true;
    return false;
}

static bool stays_call(const Program *program, Value instruction) {
    Operation operation = operation_of(program, instruction);
    return callee_of(instruction) &&
           (operation == OPERATION_OPAQUE || operation == OPERATION_RULED) &&
           !is_library_call(instruction) && !is_repeatable_call(program, instruction);
}

/* A tangent rule does all that its function does. */
static Effects effects_in_sweep(const Session *session, const Program *program, Value call) {
    Value tangent = operation_of(program, call) == OPERATION_RULED
                        ? user_rules_of(session, callee_of(call))->tangent
                        : NULL;
    return effects_of(program, tangent ? tangent : callee_of(call));
}

/* Whether it writes memory that outlasts the call, other than its inputs, outputs and scratch. */
static bool changes_state(const Session *session, const Activity *activity) {
    const Program *program = activity->program;
    vec_each (instruction, &program->instructions)
        if (holds_state(&access_of(activity->types, *instruction)->written) ||
            (stays_call(program, *instruction) &&
             effects_in_sweep(session, program, *instruction).written.count))
            return true;
    return false;
}

/* Old bytes would break memory, a lock or a file, and nothing tells where a global pointer leads. A
 * counter that nobody here reads may count the sweeps. */
static bool can_put_back(const TypeFacts *types, Effects effects) {
    vec_each (global, &effects.read)
        if (effects.writes_through_pointers && holds_pointers(LLVMGlobalGetValueType(*global)))
            return false;
    if (!effects.keeps_resources && !effects.contact)
        return true;
    vec_each (global, &effects.written)
        if (effects.has_state || object_of(types, *global))
            return false;
    return true;
}

static bool changes_handle(Value call) {
    return calls_function(call, "__ad_once_*") &&
           !calls_function(call, "__ad_once_find_* __ad_once_enter_* __ad_once_solve_*");
}

/* Whether it does input or output, draws random numbers, or calls code that may. A function with a rule
 * is called for its derivative in each sweep, even if it prints. */
static bool has_lasting_effects(const Session *session, const Activity *activity) {
    const Program *program = activity->program;
    vec_each (call, &program->instructions) {
        Operation operation = operation_of(program, *call);
        if (operation == OPERATION_INERT && callee_of(*call) &&
            !is_repeatable_call(program, *call) &&
            (describe_callee(program, *call)->traits & (TRAIT_THREADS | TRAIT_CLOCK)) !=
                TRAIT_THREADS)
            return true;
        if (changes_handle(*call))
            return true;
        if (!stays_call(program, *call) || is_unreachable_call(activity->types, *call))
            continue;
        Effects effects = effects_in_sweep(session, program, *call);
        if (!can_put_back(activity->types, effects) ||
            (operation == OPERATION_OPAQUE && (effects.contact || effects.calls_unseen_code)))
            return true;
    }
    return false;
}

/* What cannot be undone. */

static bool points_to_callers_state(const TypeFacts *types, Value pointer) {
    vec_each (target, targets_of(types, pointer))
        if (target->object->kind == OBJECT_OUTSIDE && is_state(target->object))
            return true;
    return false;
}

/* A call through a pointer that is none of the known functions ends the program. */
static bool may_write_unlogged(const Session *session, const Program *program, Value call,
                               unsigned index) {
    Operation operation = operation_of(program, call);
    if (operation == OPERATION_RULED
            ? user_rules_of(session, callee_of(call))->extent != NULL
            : operation != OPERATION_INERT && operation != OPERATION_OPAQUE)
        return false;
    LibraryArgument use = argument_use(program, call, index);
    return callee_of(call) && !has_mark(call, WRITES_SPELLED_OUT) &&
           (use == ARGUMENT_WRITTEN || use == ARGUMENT_UNKNOWN);
}

static bool is_from_malloc(const Object *object) {
    return object->kind == OBJECT_HEAP && !(called_by(object->origin).traits & TRAIT_RUNTIME);
}

/* Whether a write that is logged may go to the heap: to the program's blocks, or to an inner tape. */
static bool logs_heap_writes(const TypeFacts *types, bool from_malloc) {
    vec_each (instruction, &types->program->instructions) {
        const Cells *written = &access_of(types, *instruction)->written;
        vec_each (cell, written)
            if ((*cell)->object->kind == OBJECT_HEAP &&
                is_from_malloc((*cell)->object) == from_malloc && holds_state(written))
                return true;
    }
    return false;
}

/* Then the blocks of a sweep are freed when it is undone, and none before. */
static bool keeps_state_on_heap(const TypeFacts *types) {
    vec_each (object, &types->memory.objects)
        if ((*object)->kind == OBJECT_HEAP && is_state(*object))
            return true;
    vec_each (instruction, &types->program->instructions)
        if (heap_operand(types->program, *instruction) &&
            points_to_collapsed(types, heap_operand(types->program, *instruction)))
            return true;
    return logs_heap_writes(types, true);
}

static bool can_free_blocks(const TypeFacts *types) {
    vec_each (object, &types->memory.objects)
        if (is_from_malloc(*object) && (is_user_allocation((*object)->origin) ||
                                        has_trait(types->program, (*object)->origin, TRAIT_CUDA) ||
                                        (*object)->worlds & (WORLD_SHADOWED | WORLD_CONSTANT)))
            return false;
    return true;
}

/* False if a context may be changed by code that does not say where. */
static bool can_undo_sweep(const Session *session, const Activity *activity) {
    const TypeFacts *types = activity->types;
    vec_each (instruction, &types->program->instructions)
        for (unsigned i = 0; LLVMIsACallInst(*instruction) && i < operand_count(*instruction); i++)
            if (points_to_callers_state(types, operand(*instruction, i)) &&
                may_write_unlogged(session, types->program, *instruction, i))
                return false;
    return !logs_heap_writes(types, false) &&
           (!keeps_state_on_heap(types) || (can_free_blocks(types) && !types->concurrent.count));
}

void judge_sweep(const Session *session, const Activity *activity, Changes *changes) {
    changes->of_state = changes->of_state || changes_state(session, activity);
    changes->are_lasting = changes->are_lasting || has_lasting_effects(session, activity) ||
                           (changes->of_state && !can_undo_sweep(session, activity));
}

/* The log. */

static bool writes_state(Derivation *derivation, const MemoryOperand *own) {
    Value pointer = operand(own->instruction, own->index);
    return own->is_written &&
           (is_simple_update(own->instruction) ? points_to_collapsed(derivation->types, pointer)
                                               : holds_state(own->cells));
}

static const Journal journal = {writes_state, .saves_written = "__ad_undo_save"};

static void log_heap_call(Derivation *derivation, Value tape, Value call) {
    Builder builder = derivation->builder;
    const Object *object = object_of(derivation->types, call);
    if (object && is_from_malloc(object)) {
        position_after(builder, call);
        build_runtime_call(derivation, "__ad_undo_allocated", (Value[]){tape, call});
    }
    if (operation_of(derivation->program, call) != OPERATION_FREE)
        return;
    Value freed = heap_operand(derivation->program, call);
    position_before(builder, call);
    Value is_undone =
        LLVMBuildIsNotNull(builder, build_runtime_call(derivation, "__ad_undo_is_on", &tape), "");
    Value spared = LLVMBuildSelect(builder, is_undone, LLVMConstNull(LLVMTypeOf(freed)), freed, "");
    for (unsigned i = 0; i < operand_count(call); i++)
        if (operand(call, i) == freed)
            LLVMSetOperand(call, i, spared);
}

static void add_callees_globals(Arena *arena, Values *globals, Effects effects) {
    if (!effects.keeps_resources && !effects.contact)
        vec_each (global, &effects.written)
            add_once(arena, globals, *global);
}

/* Adds the globals that a call writes, without saying where. */
static void add_globals(const Derivation *derivation, Values *globals, Value call) {
    Operation operation = operation_of(derivation->program, call);
    if (operation == OPERATION_RULED)
        add_callees_globals(derivation->arena, globals, effects_of_rule(derivation, call));
    if (operation == OPERATION_OPAQUE)
        add_callees_globals(derivation->arena, globals,
                            effects_of(derivation->program, callee_of(call)));
    for (unsigned i = 0; i < operand_count(call); i++)
        if (may_write_unlogged(derivation->session, derivation->program, call, i))
            vec_each (target, targets_of(derivation->types, operand(call, i)))
                if (target->object->kind == OBJECT_GLOBAL && is_state(target->object) &&
                    !holds_pointers(LLVMGlobalGetValueType(target->object->origin)))
                    add_once(derivation->arena, globals, target->object->origin);
}

/* Each is logged once, as a whole. */
static void log_globals_of_calls(Derivation *derivation) {
    Values globals = {0};
    vec_each (call, &derivation->program->instructions)
        if (LLVMIsACallInst(*call))
            add_globals(derivation, &globals, *call);
    const Body *root = derivation->bodies.at[0];
    Value start = first_instruction(root->routine->function);
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    position_before(derivation->builder, start);
    vec_each (global, &globals)
        save_pieces(derivation, root, journal.saves_written,
                    whole_global(derivation->builder, *global));
}

void log_changes(Derivation *derivation) {
    if (!derivation->request->undo)
        return;
    log_globals_of_calls(derivation);
    vec_each (body, &derivation->bodies)
        build_journal(derivation, *body, &journal);
    if (keeps_state_on_heap(derivation->types))
        vec_each (call, &derivation->program->instructions)
            log_heap_call(derivation, tape_at(derivation, *call), *call);
}
