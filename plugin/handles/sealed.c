/* A plan or a factorisation holds active numbers, or leads to them, in memory that the analyses take for
 * constant. Its model says so by passing it to `__ad_once_find_sealed`. Only rules can follow those
 * numbers, so the handle must not go to code without a body, nor may the program read its factors.
 *
 * A reverse rule uses the argument with the word `handle` again, so such code must not change that either. */
#include "plugin/handles/handles.h"

#include "activity/ruled.h"
#include "activity/unseen.h"
#include "plugin/generate/derivation.h"
#include "rules/described.h"
#include "typeanalysis/shape.h"

/* A model keeps all that goes into a handle in collapsed memory. */
static bool may_keep_active_numbers(const Activity *activity) {
    vec_each (object, &activity->types->memory.objects) {
        if (!is_collapsed(*object))
            continue;
        if (caller_sees_shadow(*object))
            return true;
        vec_each (cell, &(*object)->cells)
            if (activity->written[(*cell)->id].varied)
                return true;
    }
    return false;
}

static bool is_given_any(const Derivation *derivation, Value call, const Set *objects) {
    Closure given = {0};
    for (unsigned i = 0; i < operand_count(call); i++)
        if (!has_trait(derivation->program, operand(call, i), TRAIT_STOPS))
            closure_add_targets(derivation->arena, &given,
                                targets_of(derivation->types, operand(call, i)));
    vec_each (object, &given.objects)
        if (set_has(objects, *object))
            return true;
    return false;
}

/* By the numbers of the members that lead to floats, in the structs of SuiteSparse that are public. */
static bool is_address_of_factors(Value address) {
    static const struct {
        const char *name;
        uint32_t members;
    } structs[] = {{"struct.cholmod_factor_struct", 1U << 8},
                   {"struct.klu_numeric", 1U << 12 | 1U << 14 | 1U << 15 | 1U << 22},
                   {"struct.klu_l_numeric", 1U << 12 | 1U << 14 | 1U << 15 | 1U << 22}};
    Type type = opcode_of(address) == LLVMGetElementPtr ? indexed_struct(address) : NULL;
    if (!type || operand_count(address) < 3 || !LLVMIsAConstantInt(operand(address, 2)))
        return false;
    for (unsigned i = 0; i < COUNT_OF(structs); i++)
        if (has_prefix(LLVMGetStructName(type), structs[i].name))
            return (uint64_t)structs[i].members >> LLVMConstIntGetZExtValue(operand(address, 2)) &
                   1;
    return false;
}

static Problem problem_at(const Derivation *derivation, Value at, const Set *sealed,
                          bool has_active_factors) {
    if (has_active_factors && LLVMIsALoadInst(at) && is_address_of_factors(operand(at, 0)))
        return (Problem){at, "the factors of a sparse matrix have no derivative of their own",
                         "use them only through solves"};
    if (!callee_of(at) || !is_unseen(derivation->types, at) ||
        !is_given_any(derivation, at, sealed))
        return (Problem){0};
    return (Problem){
        at,
        arena_format(derivation->arena,
                     "'%s' has no body here and no derivative rule, and may be given a "
                     "plan or a factorisation that derivatives pass through",
                     source_name(derivation->arena, callee_of(at))),
        "compile it with the plugin and -flto; or, if no derivative should pass, mark "
        "it AD_INACTIVE or wrap the pointer in __ad_stop"};
}

/* Null unless the instruction seals one. */
static Value sealed_by(const Derivation *derivation, Value call, bool keeps_active) {
    if (calls_function(call, "__ad_once_find_sealed*"))
        return keeps_active ? operand(call, 0) : NULL;
    int index = is_reverse(derivation) ? supplied_argument(call, "handle") : -1;
    return index >= 0 && uses_rule(derivation->activity, call) ? operand(call, (unsigned)index)
                                                               : NULL;
}

void refuse_uses_of_sealed(Derivation *derivation) {
    bool keeps_active = may_keep_active_numbers(derivation->activity);
    bool has_any = false, has_active = false;
    Set sealed = {0};
    vec_each (call, &derivation->program->instructions) {
        Value handle = sealed_by(derivation, *call, keeps_active);
        if (!handle)
            continue;
        has_any = true;
        has_active |= supplied_argument(*call, "handle") < 0;
        vec_each (target, targets_of(derivation->types, handle))
            set_add(derivation->arena, &sealed, target->object);
    }
    if (has_any)
        vec_each (instruction, &derivation->program->instructions)
            refuse(derivation, problem_at(derivation, *instruction, &sealed, has_active));
}
