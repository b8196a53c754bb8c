/* CUDA knows a kernel by an address on the host, which clang's start-up code registers with the
 * kernel's name. The derivatives are registered in the same way. */
#include "plugin/cuda/kernels.h"

#include "ir/bridge.h"
#include "runtime/cuda/demands.h"

static const char record_prefix[] = "__ad_kernel";

enum { HANDLE_OPERAND = 1, NAME_OPERAND = 2, NAME_AGAIN_OPERAND = 3 };

/* For a null stub: that of any kernel. */
static Value registration_of(Module module, Value stub) {
    Value function = LLVMGetNamedFunction(module, "__cudaRegisterFunction");
    if (function)
        each_use (use, function)
            if (!stub || operand(LLVMGetUser(use), HANDLE_OPERAND) == stub)
                return LLVMGetUser(use);
    return NULL;
}

/* Without a registration, only the host's side is being compiled, and nothing can be launched. */
static Value add_handle(Unit *unit, Value like, const char *name) {
    Value handle =
        add_constant(unit->module, LLVMConstNull(LLVMInt8TypeInContext(unit->context)), name);
    LLVMSetGlobalConstant(handle, false);
    if (!like)
        return handle;
    Value registration = LLVMInstructionClone(like), text = add_string(unit->module, name);
    LLVMSetOperand(registration, HANDLE_OPERAND, handle);
    LLVMSetOperand(registration, NAME_OPERAND, text);
    LLVMSetOperand(registration, NAME_AGAIN_OPERAND, text);
    position_before(unit->builder, like);
    LLVMInsertIntoBuilder(unit->builder, registration);
    return handle;
}

static Value add_variable_handle(Unit *unit, Value like, const char *name) {
    Value handle = add_handle(unit, NULL, name);
    if (!like)
        return handle;
    Value text = add_string(unit->module, name);
    Value no = LLVMConstNull(LLVMInt32TypeInContext(unit->context));
    Value bytes = constant_i64(unit->context, MOST_TERMS * sizeof(Term));
    Value arguments[] = {operand(like, 0), handle, text, text, no, bytes, no, no};
    position_before(unit->builder, like);
    build_named_call(unit->builder, "__cudaRegisterVar", LLVMVoidTypeInContext(unit->context),
                     arguments, COUNT_OF(arguments));
    return handle;
}

/* The `Derivative` of runtime/cuda/launch.h. */
static Value add_derivative(Unit *unit, Value stub, const Description *description,
                            bool is_adjoint) {
    Arena *arena = unit->arena;
    Value null = LLVMConstNull(pointer_type(unit->context));
    if (!(is_adjoint ? description->has_adjoint : description->has_tangent))
        return null;
    Value like = registration_of(unit->module, stub);
    const char *name = arena_format(
        arena, "%s%s", like ? constant_string(arena, operand(like, NAME_OPERAND)) : "kernel",
        is_adjoint ? ADJOINT_SUFFIX : TANGENT_SUFFIX);
    Value fields[] = {
        add_handle(unit, like, name),
        description->most_threads > ROOMY_THREADS
            ? add_handle(unit, like, arena_format(arena, "%s" BOUNDED_SUFFIX, name))
            : null,
        add_variable_handle(unit, like, arena_format(arena, "%s" DEMANDS_SUFFIX, name)), null};
    Value derivative = add_constant(
        unit->module, LLVMConstStructInContext(unit->context, fields, COUNT_OF(fields), false),
        "ad.derivative");
    LLVMSetGlobalConstant(derivative, false);
    return derivative;
}

static Value list_variables(Unit *unit, Value call) {
    Values variables = {0};
    for (unsigned i = FIXED_OPERANDS; i < operand_count(call); i++)
        vec_push(unit->arena, &variables, operand(call, i));
    vec_push(unit->arena, &variables, LLVMConstNull(pointer_type(unit->context)));
    return add_constant(unit->module,
                        LLVMConstArray2(pointer_type(unit->context), variables.at, variables.count),
                        "ad.variables");
}

void register_derivatives(Session *session, Value call, const Description *description) {
    Unit *unit = session->unit;
    Value stub = operand(call, FUNCTION_OPERAND);
    char *kinds = arena_array(unit->arena, char, description->leaves.count + 1);
    for (unsigned i = 0; i < description->leaves.count; i++)
        kinds[i] = (char)description->leaves.at[i].kind;
    Value fields[] = {stub,
                      add_derivative(unit, stub, description, false),
                      add_derivative(unit, stub, description, true),
                      add_string(unit->module, kinds),
                      list_variables(unit, call),
                      operand(call, WORDS_OPERAND)};
    bridge_keep_until_link(add_constant(
        unit->module, LLVMConstStructInContext(unit->context, fields, COUNT_OF(fields), false),
        record_prefix));
}

/* Each file that has it registers it under one address, which the runtime names weakly. */
void register_returner(Session *session) {
    Value like = registration_of(session->unit->module, NULL);
    if (like)
        LLVMSetLinkage(add_handle(session->unit, like, RETURNER), LLVMWeakAnyLinkage);
}

Value registered_kernel(Value stub) {
    each_use (use, stub) {
        Value record = LLVMIsAConstantStruct(LLVMGetUser(use));
        Value global =
            record && LLVMGetFirstUse(record) ? LLVMGetUser(LLVMGetFirstUse(record)) : NULL;
        if (global && has_prefix(name_of(global), record_prefix))
            return global;
    }
    return NULL;
}
