#include "rules/call.h"

#include "ir/target.h"
#include "rules/operators.h"
#include "rules/table.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_NAME = 64 };

Value build_conversion(Builder builder, Value value, Type type) {
    if (LLVMTypeOf(value) == type)
        return value;
    return LLVMBuildCast(builder, LLVMGetCastOpcode(value, true, type, true), value, type, "");
}

bool reads_errno(Module module) { return LLVMGetNamedFunction(module, "__errno_location") != NULL; }

/* The cheaper intrinsics are instructions, and the others end as calls of libm. */
void mark_extra_call(Value instruction) {
    enum { CHEAPEST_LIBRARY_CALL = 8 };
    Value callee = callee_of(instruction);
    if (!callee || !reads_errno(module_of(callee)) || is_operator(callee))
        return;
    const ScalarRule *rule = scalar_rule_for(instruction);
    if (rule && (!LLVMGetIntrinsicID(callee) || rule->cost >= CHEAPEST_LIBRARY_CALL))
        add_mark(instruction, EXTRA_CALL, "");
}

static Value call_converting(Builder builder, Value function, const Value *arguments) {
    Value converted[MAX_PARAMETERS];
    unsigned count = LLVMCountParams(function);
    for (unsigned i = 0; i < count; i++)
        converted[i] =
            build_conversion(builder, arguments[i], LLVMTypeOf(LLVMGetParam(function, i)));
    Value call = build_call(builder, function, converted, count);
    mark_pure(call);
    mark_extra_call(call);
    return call;
}

/* Returns null if LLVM has none of that name. */
static Value declare_intrinsic(Module module, Name name, Type real) {
    char text[MAX_NAME];
    int length = snprintf(text, sizeof text, "llvm.%.*s", (int)name.length, name.text);
    unsigned id = LLVMLookupIntrinsicID(text, (size_t)length);
    if (!id)
        return NULL;
    bool has_exponent = name_is(name, "powi") || name_is(name, "ldexp");
    Type overloads[] = {real, type_of_letter('n', real)};
    return LLVMGetIntrinsicDeclaration(module, id, overloads, has_exponent ? 2 : 1);
}

static Value declare_c_function(Module module, const ScalarRule *rule, Type real) {
    Type parameters[MAX_PARAMETERS];
    for (unsigned i = 0; i < parameter_count(rule); i++)
        parameters[i] = type_of_letter(parameter_letter(rule, i), real);
    Type result = type_of_letter(result_letter(rule), real);
    char name[MAX_NAME];
    bool is_long_double = LLVMGetTypeKind(real) == LLVMFP128TypeKind &&
                          target_info(module)->machine == MACHINE_AARCH64;
    snprintf(name, sizeof name, "%s%s", rule->name, is_long_double ? "l" : width_suffix(real));
    return declare_function(module, name,
                            LLVMFunctionType(result, parameters, parameter_count(rule), false));
}

static Value call_c_function(Builder builder, Name name, Type real, const Value *arguments) {
    const ScalarRule *rule = rule_named(name);
    ASSERT(rule); /* a formula calls only functions that have one */
    /* The 16-bit types have no functions of their own. */
    Type wide = width_suffix(real) ? real : LLVMFloatTypeInContext(LLVMGetTypeContext(real));
    Value function = declare_c_function(builder_module(builder), rule, wide);
    return build_conversion(builder, call_converting(builder, function, arguments),
                            type_of_letter(result_letter(rule), real));
}

static Value power_of_two(Type real, int64_t exponent) {
    char text[MAX_NAME];
    snprintf(text, sizeof text, "0x1p%" PRId64, exponent);
    return LLVMConstRealOfString(real, text);
}

Value build_known_call(Builder builder, Name name, Type real, const Value *arguments) {
    if (name_is(name, "scale"))
        return build_scale(builder, build_conversion(builder, arguments[0], real), arguments[1]);
    if (name_is(name, "stop"))
        return build_stop(builder, arguments[0]);
    if (name_is(name, "with_value"))
        return build_with_value(builder, arguments[0], arguments[1]);

    int64_t exponent = 0;
    if (name_is(name, "ldexp") && arguments[0] == LLVMConstReal(real, 1) &&
        constant_integer(arguments[1], &exponent))
        return power_of_two(real, exponent);

    Value intrinsic = declare_intrinsic(builder_module(builder), name, real);
    return intrinsic ? call_converting(builder, intrinsic, arguments)
                     : call_c_function(builder, name, real, arguments);
}
