/* One model serves all instances of a template of Eigen's. So a call of an instance becomes one of the
 * model's name, with the runtime's matrix product, the instance and its template's arguments in front. */
#include "plugin/prepare/copy.h"

#include "rules/eigen.h"

/* At link time a call may name a pristine copy, which is never optimised. */
static Value optimised_version(Unit *unit, Value function) {
    const char *name = name_of(function);
    Value original = LLVMGetNamedFunction(
        unit->module, arena_format(unit->arena, "%.*s", (int)strcspn(name, "."), name));
    return original ? original : function;
}

Value bind_eigen_routine(Session *session, Value call) {
    Unit *unit = session->unit;
    EigenRoutine routine = find_eigen_routine(unit->arena, call);
    if (!routine.model || unit->target->is_gpu)
        return call;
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
