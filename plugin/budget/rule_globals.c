/* A rule of the user's may reach memory through pointers in globals, which no checkpoint holds. */
#include "plugin/budget/reruns.h"

#include "ir/bridge.h"
#include "rules/described.h"

enum { MOST_WATCHED_POINTERS = 256 };

static void add_pointer_slots(Derivation *derivation, Value address, Type type, Values *slots) {
    if (is_pointer(type))
        vec_push(derivation->arena, slots, address);
    if (!is_compound(type) || !holds_pointers(type))
        return;
    for (unsigned i = 0; i < member_count(type) && slots->count < MOST_WATCHED_POINTERS; i++) {
        Value offset = build_i64(derivation, member_offset(derivation->unit->module, type, i));
        add_pointer_slots(derivation, build_offset(derivation->builder, address, offset),
                          member_type(type, i), slots);
    }
}

/* New memory may have the address of the old. Then a size that changes only with it tells. */
static Value find_size_store(Arena *arena, Value release) {
    Value clone = function_of(release), found = NULL;
    FunctionAnalyses *flow = analyses_create(clone);
    Set elsewhere = {0};
    each_instruction (store, clone)
        if (LLVMIsAStoreInst(store) && !bridge_dominates(flow, block_of(release), block_of(store)))
            set_add(arena, &elsewhere, operand(store, 1));
    each_instruction (store, clone)
        if (LLVMIsAStoreInst(store) && is_integer(LLVMTypeOf(operand(store, 0))) &&
            LLVMIsAConstant(operand(store, 1)) && !set_has(&elsewhere, operand(store, 1)) && !found)
            found = store;
    analyses_dispose(flow);
    return found;
}

/* Leaves the builder behind the call. */
static Value build_has_changed(Builder builder, Value call, Value address, Type type) {
    position_before(builder, call);
    Value old = LLVMBuildLoad2(builder, type, address, "");
    position_after(builder, call);
    return LLVMBuildICmp(builder, LLVMIntNE, old, LLVMBuildLoad2(builder, type, address, ""), "");
}

static void watch_release(Derivation *derivation, const Body *body, Value call, Value global,
                          Value release) {
    Builder builder = derivation->builder;
    Values slots = {0};
    position_before(builder, call);
    Value load = LLVMIsALoadInst(base_of(operand(release, 0)));
    if (load && LLVMIsAConstant(operand(load, 0)))
        vec_push(derivation->arena, &slots, operand(load, 0));
    else
        add_pointer_slots(derivation, address_of_global(builder, global),
                          LLVMGlobalGetValueType(global), &slots);
    Problem problem = {call,
                       "ad_budget cannot rerun this: its rule has freed memory that a global "
                       "pointed to at a checkpoint",
                       "give that workspace its full size before the entry call"};
    Value message = build_problem_text(derivation, problem);
    Value size = slots.count == 1 ? find_size_store(derivation->arena, release) : NULL;
    vec_each (slot, &slots) {
        position_before(builder, call);
        Value old = LLVMBuildLoad2(builder, pointer_type(derivation->unit->context), *slot, "");
        position_after(builder, call);
        Value is_resized =
            size ? build_has_changed(builder, call, operand(size, 1), LLVMTypeOf(operand(size, 0)))
                 : build_i64(derivation, 0);
        build_runtime_call(derivation, "__ad_budget_watch",
                           (Value[]){body->tape, *slot, old, is_resized, message});
    }
}

void watch_workspaces(Derivation *derivation, const Body *body, Value call, const Values *written) {
    Value clone = flat_clone(derivation->arena, function_called_for(derivation, call));
    vec_each (global, written) {
        Reach reach = reach_in(derivation->arena, clone, *global);
        vec_each (release, &reach.releases)
            watch_release(derivation, body, call, *global, *release);
    }
    LLVMDeleteFunction(clone);
}

static bool is_written_after(const Program *program, const Object *object, Value call) {
    vec_each (cell, &object->cells)
        vec_each (writer, &(*cell)->writers)
            if (may_follow(program, call, *writer))
                return true;
    return false;
}

static bool reads_unsaved(const Derivation *derivation, Value call) {
    Effects effects = effects_of_rule(derivation, call);
    vec_each (global, &effects.read) {
        Object *own = object_of(derivation->types, *global);
        Closure reached = {0};
        if (own)
            closure_add(derivation->arena, &reached, own);
        vec_each (object, &reached.objects)
            if ((*object != own || effects.keeps_resources) &&
                is_written_after(derivation->program, *object, call))
                return true;
    }
    return false;
}

static bool any_reads_unsaved(const Derivation *derivation, const Routine *routine, Set *seen) {
    if (!set_add(derivation->arena, seen, routine))
        return false;
    vec_each (call, &routine->instructions) {
        const Routine *callee = called_routine(derivation->program, *call);
        if (callee ? any_reads_unsaved(derivation, callee, seen)
                   : call_kind(*call) == CALL_RULED && reads_unsaved(derivation, *call))
            return true;
    }
    return false;
}

bool rules_read_unsaved(const Derivation *derivation, const Routine *routine) {
    return any_reads_unsaved(derivation, routine, &(Set){0});
}
