/* How much memory a call with a rule touches: what the rule says, or else all to the object's end. */
#include "plugin/budget/reruns.h"

int64_t rest_of_variable(const Derivation *derivation, Value pointer) {
    int64_t rest = 0;
    vec_each (target, targets_of(derivation->types, pointer)) {
        const Object *object = target->object;
        int64_t bytes =
            object->kind == OBJECT_STACK ? constant_size(object->origin)
            : object->kind == OBJECT_GLOBAL
                ? allocated_bytes(derivation->unit->module, LLVMGlobalGetValueType(object->origin))
                : UNBOUNDED;
        if (bytes == UNBOUNDED || target->position.stride ||
            (rest && rest != bytes - target->position.low))
            return 0;
        rest = bytes - target->position.low;
    }
    return rest > 0 ? rest : 0;
}

bool has_known_extent(const Reruns *reruns, Value call, unsigned index, const Cells *cells) {
    const Derivation *derivation = reruns->derivation;
    const Targets *targets = targets_of(derivation->types, operand(call, index));
    if (user_rules_of(derivation->session, callee_of(call))->extent)
        return true;
    vec_each (cell, cells) {
        bool is_target = false;
        vec_each (target, targets)
            is_target |= target->object == (*cell)->object;
        if (!is_target)
            return false;
    }
    bool is_all_on_heap = true;
    vec_each (target, targets)
        is_all_on_heap &= target->object->kind == OBJECT_HEAP;
    return rest_of_variable(derivation, operand(call, index)) || (reruns->step && is_all_on_heap);
}

Value build_extent(Derivation *derivation, const Body *body, Value call, unsigned index) {
    int64_t rest = rest_of_variable(derivation, operand(call, index));
    if (rest)
        return build_i64(derivation, rest);
    return build_runtime_call(derivation, "__ad_budget_rest_of_block",
                              (Value[]){body->tape, operand(call, index)});
}
