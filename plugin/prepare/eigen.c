/* Eigen's routines become calls of their models, its allocator one that is like `malloc`, and its
 * substitutions lose their shortcuts. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "rules/eigen.h"
#include "rules/library.h"
#include "rules/symbol.h"

/* An unknown that is zero has a derivative all the same, which skipping it would lose. */
void drop_eigen_shortcuts(Value function, Value clone) {
    if (!name_is_in(name_from(name_of(function)),
                    EIGEN_SUBSTITUTE_DENSE " " EIGEN_SUBSTITUTE_SPARSE))
        return;
    each_instruction (test, clone) {
        bool is_unequal = LLVMIsAFCmpInst(test) ? LLVMGetFCmpPredicate(test) == LLVMRealUNE
                                                : calls_function(test, EIGEN_IS_UNEQUAL);
        if (is_unequal || calls_function(test, EIGEN_IS_EQUAL))
            replace_instruction(test, LLVMConstInt(LLVMTypeOf(test), is_unequal, false));
    }
}

/* At link time a call may name a pristine copy, which is never optimised. */
static Value optimised_version(Unit *unit, Value function) {
    const char *name = name_of(function);
    Value original = LLVMGetNamedFunction(
        unit->module, arena_format(unit->arena, "%.*s", (int)strcspn(name, "."), name));
    return original ? original : function;
}

/* It keeps a pointer before the numbers of each block. As code, that would collapse every matrix, and leave
 * the caller shadows that are not aligned. */
static Value use_allocator(Unit *unit, Value call) {
    Value allocate = LLVMGetNamedFunction(unit->module, EIGEN_ALLOCATE),
          release = LLVMGetNamedFunction(unit->module, EIGEN_RELEASE);
    if (!allocate || !release || !LLVMGetNamedFunction(unit->module, EIGEN_OWN_RELEASE))
        return call;
    mark_user_allocator(allocate, release);
    Value callee = optimised_version(unit, callee_of(call));
    if (callee == allocate || callee == release)
        bridge_set_callee(call, callee);
    if (strcmp(name_of(callee), EIGEN_RESIZE) != 0)
        return call;
    Builder builder = unit->builder;
    Value old = operand(call, 0), bytes = operand(call, 1), old_bytes = operand(call, 2);
    position_before(builder, call);
    Value new = build_call(builder, allocate, &bytes, 1);
    Value shrinks = LLVMBuildICmp(builder, LLVMIntULT, bytes, old_bytes, "");
    LLVMBuildMemCpy(builder, new, 1, old, 1,
                    LLVMBuildSelect(builder, shrinks, bytes, old_bytes, ""));
    build_call(builder, release, &old, 1);
    replace_instruction(call, new);
    return new;
}

/* One model serves all instances of a template. So it gets the runtime's matrix product, the instance and
 * its template's arguments before those of the call. */
Value adapt_eigen_call(Session *session, Value call) {
    Unit *unit = session->unit;
    if (!callee_of(call) || !has_prefix(name_of(callee_of(call)), EIGEN_PREFIX) ||
        unit->target->is_gpu)
        return call;
    EigenRoutine routine = find_eigen_routine(unit->arena, call);
    if (!routine.model)
        return use_allocator(unit, call);
    Values arguments = {0};
    vec_push(unit->arena, &arguments,
             runtime_multiply_for(&session->runtime, routine.real, function_of(call)));
    vec_push(unit->arena, &arguments, optimised_version(unit, callee_of(call)));
    vec_each (option, &routine.options)
        vec_push(unit->arena, &arguments,
                 LLVMConstInt(LLVMInt32TypeInContext(unit->context), (uint64_t)*option, true));
    for (unsigned i = 0; i < operand_count(call); i++)
        vec_push(unit->arena, &arguments, operand(call, i));
    Types types = {0};
    vec_each (argument, &arguments)
        vec_push(unit->arena, &types, LLVMTypeOf(*argument));
    Type type = LLVMFunctionType(LLVMTypeOf(call), types.at, types.count, false);
    position_before(unit->builder, call);
    Value bound =
        LLVMBuildCall2(unit->builder, type, routine.model, arguments.at, arguments.count, "");
    replace_instruction(call, NULL);
    return bound;
}
