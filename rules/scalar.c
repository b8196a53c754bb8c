/* Matches instructions with the lines of table.c. */
#include "rules/scalar.h"

#include "rules/device.h"
#include "rules/formula.h"
#include "rules/table.h"

static Type first_floating_operand_type(Value call) {
    for (unsigned i = 0, count = operand_count(call); i < count; i++) {
        Type type = LLVMTypeOf(operand(call, i));
        if (is_floating(type))
            return type;
    }
    return NULL;
}

static bool fits_letter(Value value, char letter, Type real) {
    Type type = LLVMTypeOf(value);
    return letter == 'w' ? is_float(type) : type == type_of_letter(letter, real);
}

static bool fits_prototype(Value call, const ScalarRule *rule, Type real) {
    if (operand_count(call) != parameter_count(rule))
        return false;
    for (unsigned i = 0; i < parameter_count(rule); i++)
        if (!fits_letter(operand(call, i), parameter_letter(rule, i), real))
            return false;
    return fits_letter(call, result_letter(rule), real);
}

static const ScalarRule *rule_of_c_function(Value call, Name name, Type real) {
    const ScalarRule *rule = drop_width_suffix(&name, real) ? rule_named(name) : NULL;
    return rule && fits_prototype(call, rule, real) ? rule : NULL;
}

/* For intrinsics and operators, whose names settle their prototypes. */
static const ScalarRule *rule_of_overloaded(Name name) {
    name = without_type_suffixes(name);
    const ScalarRule *rule = rule_named(name);
    return !rule && drop_prefix(&name, "llvm.") ? rule_named(name) : rule;
}

static const char borrowed_mark[] = "ad-same-as", namesake_mark[] = "ad-namesake";

void mark_namesake(Value function) { add_mark(function, namesake_mark, ""); }
bool is_namesake(Value function) { return has_mark(function, namesake_mark); }

static const ScalarRule *rule_of_name(Value call, const char *name) {
    Type real = first_floating_operand_type(call);
    return real ? rule_of_c_function(call, name_from(name), real) : NULL;
}

bool borrow_scalar_rule(Value call, Value function) {
    if (!lacks_own_body(function) || !rule_of_name(call, name_of(function)))
        return false;
    add_mark(call, borrowed_mark, name_of(function));
    mark_pure(call);
    return true;
}

static const ScalarRule *rule_of_device_function(Value call) {
    Type real = is_float(LLVMTypeOf(call)) ? LLVMTypeOf(call) : first_floating_operand_type(call);
    const ScalarRule *rule = real ? device_scalar_rule(callee_of(call), real) : NULL;
    return rule && fits_prototype(call, rule, real) ? rule : NULL;
}

static const ScalarRule *rule_of_call(Value call) {
    if (has_mark(call, borrowed_mark))
        return rule_of_name(call, mark_of(call, borrowed_mark));
    if (calls_function(call, "__nv_* llvm.nvvm.*"))
        return rule_of_device_function(call);
    Value callee = callee_of(call);
    Type real = callee && lacks_own_body(callee) ? first_floating_operand_type(call) : NULL;
    if (!real || is_namesake(callee))
        return NULL;
    const char *name = name_of(callee);
    return strchr(name, '.') ? rule_of_overloaded(name_from(name))
                             : rule_of_c_function(call, name_from(name), real);
}

const ScalarRule *scalar_rule_for(Value instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMCall)
        return rule_of_call(instruction);
    const ScalarRule *rule = rule_of_opcode(opcode);
    return rule && is_floating(LLVMTypeOf(instruction)) ? rule : NULL;
}

bool scalar_rule_depends_on(const ScalarRule *rule, unsigned operand) {
    return operand < MAX_PARAMETERS && rule->partials[operand];
}

Partial scalar_rule_partial(const ScalarRule *rule, Builder builder, Value instruction,
                            unsigned index) {
    Scope scope = {.real = LLVMTypeOf(instruction)};
    bind_letter(&scope, result_letter(rule), instruction);
    for (unsigned i = 0; i < parameter_count(rule); i++)
        bind_letter(&scope, parameter_letter(rule, i), operand(instruction, i));
    return build_formula(builder, rule->partials[index], &scope);
}

unsigned scalar_rule_cost(const ScalarRule *rule) { return rule->cost; }

bool scalar_rule_is_polynomial(const ScalarRule *rule, Value instruction) {
    enum { DEAREST_POLYNOMIAL = 3 };
    double exponent = strcmp(rule->name, "pow") == 0 ? constant_real(operand(instruction, 1)) : 0;
    return rule->cost <= DEAREST_POLYNOMIAL || exponent == 2 || exponent == 3 || exponent == 4;
}

/* Of a sum of squares and constants, as in a softened distance. Minus infinity for anything else. */
static double lower_bound(Value value, unsigned depth) {
    if (LLVMIsAConstantFP(value))
        return constant_real(value);
    if (depth && opcode_of(value) == LLVMFAdd)
        return lower_bound(operand(value, 0), depth - 1) +
               lower_bound(operand(value, 1), depth - 1);
    bool is_fused = calls_function(value, "llvm.fmuladd");
    if (!depth || (!is_fused && opcode_of(value) != LLVMFMul) ||
        operand(value, 0) != operand(value, 1))
        return -__builtin_inf();
    if (!is_fused)
        return 0;
    double factor = LLVMIsAConstantFP(operand(value, 0)) ? constant_real(operand(value, 0)) : 0;
    return factor * factor + lower_bound(operand(value, 2), depth - 1);
}

static bool is_positive(Value value) { return lower_bound(value, 8) > 0; }

bool scalar_rule_may_be_steep(const ScalarRule *rule, Value instruction) {
    Name name = name_from(rule->name);
    if (!name_is_in(name, "__ad_pow_below cbrt pow powr rootn sqrt")) /* steep at zero */
        return name_is_in(name, "acos acosh acospi asin asinpi");     /* at an end */
    if (strstr(rule->name, "pow")) {
        double exponent = constant_real(operand(instruction, 1)) - name_is(name, "__ad_pow_below");
        if (exponent <= 0 || exponent >= 1)
            return false;
    }
    return !is_positive(operand(instruction, 0));
}

bool scalar_rule_may_be_unbounded(const ScalarRule *rule, Value instruction) {
    Name name = name_from(rule->name);
    if (name_is(name, "fdiv"))
        return !is_positive(operand(instruction, 1));
    if (name_is(name, "sqrt"))
        return scalar_rule_may_be_steep(rule, instruction);
    return !scalar_rule_is_polynomial(rule, instruction) &&
           !name_is_in(name, "__ad_tanh_slope asinh atan cos erf erfc hypot sin tanh");
}

static bool is_extreme(const ScalarRule *rule) {
    const char *name = rule->name + (has_prefix(rule->name, "llvm.") ? strlen("llvm.") : 1);
    return has_prefix(name, "max") || has_prefix(name, "min");
}

void put_constants_second(Value function) {
    each_instruction (call, function) {
        const ScalarRule *rule = LLVMIsACallInst(call) ? scalar_rule_for(call) : NULL;
        if (!rule || !is_extreme(rule) || !LLVMIsAConstant(operand(call, 0)))
            continue;
        Value constant = operand(call, 0);
        LLVMSetOperand(call, 0, operand(call, 1));
        LLVMSetOperand(call, 1, constant);
    }
}

bool scalar_rule_rounds(const ScalarRule *rule) {
    Name name = name_from(rule->name);
    drop_prefix(&name, "llvm.");
    return name_is_in(
        name, "ceil floor llrint llround lrint lround nearbyint rint round roundeven trunc");
}
