/* C++'s `new` and `delete` become pairs like `malloc` and `free`, with one argument each. */
#include "plugin/prepare/copy.h"

#include "rules/library.h"
#include "rules/symbol.h"

typedef struct {
    bool allocates, is_array, is_nothrow;
    int64_t alignment; /* 0 for the default */
} Operator;

/* Reads the mangled name. A size that is given to `delete` is only a hint. */
static bool read_operator(Value call, Operator *found) {
    Name name = name_from(name_of(callee_of(call)));
    *found = (Operator){.is_array = has_prefix(name.text, "_Zna") || has_prefix(name.text, "_Zda")};
    found->allocates = drop_prefix(&name, "_Znwm") || drop_prefix(&name, "_Znam");
    if (!found->allocates && !drop_prefix(&name, "_ZdlPv") && !drop_prefix(&name, "_ZdaPv"))
        return false;
    unsigned next = !found->allocates && drop_prefix(&name, "m") ? 2 : 1;
    if (drop_prefix(&name, "St11align_val_t") &&
        !constant_integer(operand(call, next), &found->alignment))
        return false;
    found->is_nothrow = drop_prefix(&name, "RKSt9nothrow_t");
    return name.length == 0;
}

/* The operator itself, or a function that supplies its further arguments. */
static Value function_for(Unit *unit, Operator wanted) {
    static const char *const stems[2][2] = {{"_ZdlPv", "_ZdaPv"}, {"_Znwm", "_Znam"}};
    Type pointer = pointer_type(unit->context), size = LLVMInt64TypeInContext(unit->context);
    Type result = wanted.allocates ? pointer : LLVMVoidTypeInContext(unit->context);
    Type types[3] = {wanted.allocates ? size : pointer};
    Value arguments[3] = {0};
    unsigned count = 1;
    if (wanted.alignment)
        arguments[count++] = constant_i64(unit->context, wanted.alignment);
    if (wanted.is_nothrow) /* a reference to an empty tag, which is never read */
        arguments[count++] = LLVMConstIntToPtr(constant_i64(unit->context, 1), pointer);
    for (unsigned i = 1; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    const char *name = arena_format(unit->arena, "%s%s%s", stems[wanted.allocates][wanted.is_array],
                                    wanted.alignment ? "St11align_val_t" : "",
                                    wanted.is_nothrow ? "RKSt9nothrow_t" : "");
    Value real =
        declare_function(unit->module, name, LLVMFunctionType(result, types, count, false));
    if (count == 1)
        return real;

    Value bound = declare_function(
        unit->module, arena_format(unit->arena, "%s.ad.%lld", name, (long long)wanted.alignment),
        LLVMFunctionType(result, types, 1, false));
    if (!LLVMIsDeclaration(bound))
        return bound;
    LLVMSetLinkage(bound, LLVMInternalLinkage);
    Builder builder = unit->builder;
    open_block(builder, bound);
    arguments[0] = LLVMGetParam(bound, 0);
    Value call = build_call(builder, real, arguments, count);
    LLVMBuildRet(builder, wanted.allocates ? call : NULL);
    return bound;
}

Value pair_new_and_delete(Unit *unit, Value call) {
    Operator found;
    if (!callee_of(call) || !read_operator(call, &found))
        return call;
    Value allocate =
        function_for(unit, (Operator){true, found.is_array, found.allocates && found.is_nothrow,
                                      found.alignment});
    Value release = function_for(unit, (Operator){false, found.is_array, false, found.alignment});
    mark_user_allocator(allocate, release);
    if (operand_count(call) == 1)
        return call;
    position_before(unit->builder, call);
    Value first = operand(call, 0);
    Value plain = build_call(unit->builder, found.allocates ? allocate : release, &first, 1);
    replace_instruction(call, plain);
    return plain;
}
