/* Memory that code without a body may have kept a pointer to, from before the call.
 *
 * It cannot have one unless it was given the address. For a global, and for a variable that the entry
 * call names, the uses of the address tell. Of other memory nothing is known,
 * and it counts where such code is given a handle, which is what would hold the pointer. */
#include "activity/unseen.h"

#include "rules/described.h"

static bool is_handed_out(Arena *arena, Value address, Set *seen);

static bool is_kept_by_call(Arena *arena, Value call, Value address, Set *seen) {
    Value callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    if (!callee) /* a callback is the program's own */
        return false;
    Callee known = describe_function(callee);
    if (LLVMIsDeclaration(callee))
        return callee_touches(&known) == TOUCHES_ANYTHING && !(known.traits & TRAIT_RUNTIME) &&
               !(LLVMIsACallInst(call) && call_kind(call) == CALL_RULED);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && i < LLVMCountParams(callee); i++)
        if (operand(call, i) == address && is_handed_out(arena, LLVMGetParam(callee, i), seen))
            return true;
    return false;
}

/* Unoptimised code keeps each pointer in a variable. */
static bool is_kept_by_store(Arena *arena, Value variable, Set *seen) {
    if (!LLVMIsAAllocaInst(variable))
        return is_handed_out(arena, base_of(variable), seen);
    each_use (use, variable) {
        Value user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user) && is_handed_out(arena, user, seen))
            return true;
    }
    return is_handed_out(arena, variable, seen);
}

static bool is_kept_by_caller(Arena *arena, Value function, Set *seen) {
    each_use (use, function)
        if (callee_of(LLVMGetUser(use)) == function && is_handed_out(arena, LLVMGetUser(use), seen))
            return true;
    return false;
}

static bool is_handed_out(Arena *arena, Value address, Set *seen) {
    if (!set_add(arena, seen, address))
        return false;
    each_use (use, address) {
        Value user = LLVMGetUser(use);
        bool is_kept = false;
        if (LLVMIsACallInst(user) || LLVMIsAInvokeInst(user))
            is_kept = is_kept_by_call(arena, user, address, seen);
        else if (LLVMIsAStoreInst(user))
            is_kept =
                operand(user, 0) == address && is_kept_by_store(arena, operand(user, 1), seen);
        else if (LLVMIsAReturnInst(user))
            is_kept = is_kept_by_caller(arena, function_of(user), seen);
        else if (!LLVMIsALoadInst(user) && !LLVMIsAICmpInst(user))
            is_kept = is_handed_out(arena, user, seen);
        if (is_kept)
            return true;
    }
    return false;
}

bool is_given_handle(const TypeFacts *types, Value call) {
    for (unsigned i = 0; i < operand_count(call); i++)
        vec_each (target, targets_of(types, operand(call, i))) {
            const Object *object = target->object;
            if (object->kind == OBJECT_OUTSIDE &&
                !(object->home & (WORLD_SHADOWED | WORLD_SCRATCH)) &&
                is_pointer(LLVMTypeOf(operand(call, i))))
                return true;
        }
    return has_trait(types->program, call, TRAIT_MPI);
}

bool may_be_kept(const TypeFacts *types, const Object *object, bool by_handle) {
    Arena *arena = types->program->arena;
    if (object->kind == OBJECT_GLOBAL)
        return is_handed_out(arena, object->origin, &(Set){0});
    if (object->kind != OBJECT_OUTSIDE || !(object->home & (WORLD_SHADOWED | WORLD_SCRATCH)))
        return false;
    Value given = LLVMIsAArgument(object->origin)
                      ? types->inputs[parameter_index(object->origin)].given
                      : NULL;
    given = given ? base_of(given) : NULL;
    return given && (LLVMIsAAllocaInst(given) || LLVMIsAGlobalVariable(given))
               ? is_handed_out(arena, given, &(Set){0})
               : by_handle;
}
