/* Opens a derivation, and answers the small questions that all stages have. */
#include "plugin/generate/derivation.h"

Derivation *open_derivation(Session *session, const Request *request) {
    Arena *arena = session->unit->arena;
    Derivation *derivation = arena_new(arena, Derivation);
    *derivation = (Derivation){session,
                               session->unit,
                               arena,
                               session->unit->builder,
                               request,
                               request->width,
                               .copy = open_copy(session, request)};
    for (const Feature *const *feature = session->features; *feature; feature++)
        if ((*feature)->state_bytes)
            map_set(arena, &derivation->states, *feature,
                    arena_allocate(arena, (*feature)->state_bytes));
    return derivation;
}

void *state_of(const Derivation *derivation, const Feature *feature) {
    return map_get(&derivation->states, feature);
}

Body *body_of(const Derivation *derivation, Value original_function) {
    return map_get(&derivation->body_of, original_function);
}

Value tape_at(const Derivation *derivation, Value instruction) {
    return body_of(derivation, function_of(instruction))->tape;
}

bool is_reverse(const Derivation *derivation) { return derivation->request->mode != MODE_FORWARD; }

bool is_active_phi(const Derivation *derivation, Value value) {
    return LLVMIsAPHINode(value) && is_active(derivation->activity, value);
}

Value call_runtime(const Derivation *derivation, Builder builder, const char *name,
                   Value *arguments) {
    return runtime_call(&derivation->session->runtime, builder, name, arguments);
}

Value build_runtime_call(const Derivation *derivation, const char *name, Value *arguments) {
    return call_runtime(derivation, derivation->builder, name, arguments);
}

Value build_i64(const Derivation *derivation, int64_t number) {
    return constant_i64(derivation->unit->context, number);
}

void add_synchronising(Derivation *derivation, Value function) {
    if (set_add(derivation->arena, &derivation->synchronising, function))
        vec_each (call, &routine_of(derivation->program, function)->call_sites)
            add_synchronising(derivation, function_of(*call));
}

void add_ordered(Derivation *derivation, Value instruction) {
    set_add(derivation->arena, &derivation->ordered, instruction);
    add_synchronising(derivation, function_of(instruction));
}

bool synchronises(const Derivation *derivation, Value instruction) {
    return set_has(&derivation->ordered, instruction) || is_team_call(instruction) ||
           (callee_of(instruction) && set_has(&derivation->synchronising, callee_of(instruction)));
}
