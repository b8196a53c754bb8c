/* Rewrites operations that have two results as operations that have one each. */
#include "ir/build.h"
#include "rules/formula.h"
#include "rules/table.h"

typedef struct {
    const char *name;
    const char *results[2];
} Expansion;

/* Sorted by name. */
static const Expansion expansions[] = {
    {"llvm.frexp", {"ldexp(x, -__ad_exponent(x))", "__ad_exponent(x)"}},
    {"llvm.modf", {"with_value(copysign(fabs(x) == inf ? 0 : x - trunc(x), x), x)", "trunc(x)"}},
    {"llvm.sincos", {"sin(x)", "cos(x)"}},
    {"llvm.sincospi", {"sinpi(x)", "cospi(x)"}},
};

static Value evaluate_before(Builder builder, Value call, const char *formula) {
    Scope scope = {.real = LLVMTypeOf(operand(call, 0))};
    bind_letter(&scope, 'x', operand(call, 0));
    position_before(builder, call);
    return build_formula(builder, formula, &scope).factor;
}

static const Expansion *expansion_for(Value instruction) {
    if (!calls_function(instruction, "llvm.*"))
        return NULL;
    Name name = without_type_suffixes(name_from(name_of(callee_of(instruction))));
    return find_named(name, expansions, COUNT_OF(expansions), sizeof *expansions);
}

static void expand_intrinsic(Builder builder, Value call, const Expansion *expansion) {
    Value pair = LLVMGetPoison(LLVMTypeOf(call));
    for (unsigned i = 0; i < COUNT_OF(expansion->results); i++) {
        Value result = evaluate_before(builder, call, expansion->results[i]);
        pair = LLVMBuildInsertValue(builder, pair, result, i, "");
    }
    replace_instruction(call, pair);
}

static bool sets_signgam(Value instruction) {
    const ScalarRule *rule = scalar_rule_for(instruction);
    return rule && name_is_in(name_from(rule->name), "lgamma gamma");
}

static void expand_lgamma(Builder builder, Value call, Value signgam) {
    LLVMBuildStore(builder, evaluate_before(builder, call, "__ad_gamma_sign(x)"), signgam);
    replace_instruction(call, evaluate_before(builder, call, "__ad_polygamma(-1, x)"));
}

void expand_multiple_results(Builder builder, Value function) {
    /* The second result of `lgamma` matters only in a module that names it. */
    Value signgam = LLVMGetNamedGlobal(module_of(function), "signgam");
    each_instruction (instruction, function) {
        const Expansion *expansion = expansion_for(instruction);
        if (expansion && is_float(LLVMTypeOf(operand(instruction, 0))))
            expand_intrinsic(builder, instruction, expansion);
        else if (signgam && LLVMIsDeclaration(signgam) && sets_signgam(instruction))
            expand_lgamma(builder, instruction, signgam);
    }
}
