/* A recursive-descent parser that builds IR as it reads. Formulas are part of the plugin's source,
 * so a malformed one is a bug and not an error to report. */
#include "rules/formula.h"

#include "rules/call.h"
#include "rules/table.h"

typedef struct {
    Builder builder;
    Scope scope;
    const char *next;
    /* On the side of a choice that is not taken, letters and calls read as constants, so that the
     * builder folds everything away. */
    bool skipping;
} Parser;

static const struct {
    const char *name, *digits;
} constants[] = {
    {"inf", "inf"},
    {"ln10", "2.302585092994045684017991454684364207601"},
    {"ln2", "0.693147180559945309417232121458176568076"},
    {"pi", "3.141592653589793238462643383279502884197"},
    {"sqrtpi", "1.772453850905516027298167483341145182798"},
};

/* Tokens. */

static bool accept(Parser *parser, const char *token) {
    if (!has_prefix(parser->next, token))
        return false;
    parser->next += strlen(token);
    parser->next += strspn(parser->next, " ");
    return true;
}

static void expect(Parser *parser, const char *token) { ASSERT(accept(parser, token)); }

/* A name or a number. */
static Name read_word(Parser *parser) {
    Name word = {parser->next, strcspn(parser->next, " ()+-*/,;?:=!<>")};
    parser->next += word.length;
    parser->next += strspn(parser->next, " ");
    return word;
}

/* Values. */

static Value real_value(Parser *parser, Value value) {
    return build_conversion(parser->builder, value, parser->scope.real);
}

static Value number_or_constant(Parser *parser, Name word) {
    for (unsigned i = 0; i < COUNT_OF(constants); i++)
        if (name_is(word, constants[i].name))
            return LLVMConstRealOfString(parser->scope.real, constants[i].digits);
    return LLVMConstRealOfStringAndSize(parser->scope.real, word.text, (unsigned)word.length);
}

static Value letter_value(Parser *parser, char letter) {
    Value value = parser->scope.letters[letter - 'a'];
    ASSERT(value);
    return parser->skipping ? LLVMConstNull(LLVMTypeOf(value)) : value;
}

static Value arithmetic(Parser *parser, LLVMOpcode opcode, Value left, Value right) {
    left = real_value(parser, left);
    return LLVMBuildBinOp(parser->builder, opcode, left, real_value(parser, right), "");
}

static Value addition(Parser *parser, bool subtract, Value left, Value right) {
    if (!is_integer(LLVMTypeOf(left)) || !LLVMIsConstant(right))
        return arithmetic(parser, subtract ? LLVMFSub : LLVMFAdd, left, right);
    right = build_conversion(parser->builder, right, LLVMTypeOf(left));
    return LLVMBuildBinOp(parser->builder, subtract ? LLVMSub : LLVMAdd, left, right, "");
}

static Value negation(Parser *parser, Value value) {
    return is_integer(LLVMTypeOf(value)) ? LLVMBuildNeg(parser->builder, value, "")
                                         : LLVMBuildFNeg(parser->builder, value, "");
}

static Value is_same_constant(Parser *parser, Value value, Value number) {
    bool same = LLVMIsConstant(value) && real_value(parser, value) == number;
    return LLVMConstInt(LLVMInt1TypeInContext(context_of(value)), same, false);
}

/* The grammar. */

static Value parse_choice(Parser *parser);

static Value parse_call(Parser *parser, Name function) {
    Value arguments[MAX_PARAMETERS];
    unsigned count = 0;
    do
        arguments[count++] = parse_choice(parser);
    while (count < MAX_PARAMETERS && accept(parser, ","));
    expect(parser, ")");
    if (parser->skipping)
        return LLVMConstNull(parser->scope.real);
    return build_known_call(parser->builder, function, parser->scope.real, arguments);
}

static Value parse_factor(Parser *parser) {
    if (accept(parser, "-"))
        return negation(parser, parse_factor(parser));
    if (accept(parser, "!"))
        return LLVMBuildNot(parser->builder, parse_factor(parser), "");
    if (accept(parser, "(")) {
        Value inner = parse_choice(parser);
        expect(parser, ")");
        return inner;
    }
    Name word = read_word(parser);
    if (accept(parser, "("))
        return parse_call(parser, word);
    if (word.length == 1 && word.text[0] >= 'a')
        return letter_value(parser, word.text[0]);
    return number_or_constant(parser, word);
}

static Value parse_product(Parser *parser) {
    Value value = parse_factor(parser);
    for (bool divide; (divide = accept(parser, "/")) || accept(parser, "*");)
        value = arithmetic(parser, divide ? LLVMFDiv : LLVMFMul, value, parse_factor(parser));
    return value;
}

static Value parse_sum(Parser *parser) {
    Value value = parse_product(parser);
    for (bool subtract; (subtract = accept(parser, "-")) || accept(parser, "+");)
        value = addition(parser, subtract, value, parse_product(parser));
    return value;
}

static Value parse_relation(Parser *parser) {
    static const struct {
        const char *token;
        LLVMRealPredicate predicate;
    } relations[] = {
        {"==", LLVMRealOEQ}, {"!=", LLVMRealUNE}, {"<", LLVMRealOLT}, {">=", LLVMRealOGE}};

    Value left = parse_sum(parser);
    if (accept(parser, "is "))
        return is_same_constant(parser, left, parse_sum(parser));
    for (unsigned i = 0; i < COUNT_OF(relations); i++)
        if (accept(parser, relations[i].token))
            return LLVMBuildFCmp(parser->builder, relations[i].predicate, left, parse_sum(parser),
                                 "");
    return left;
}

static Value parse_side(Parser *parser, bool taken) {
    bool was_skipping = parser->skipping;
    parser->skipping |= !taken;
    Value value = parse_choice(parser);
    parser->skipping = was_skipping;
    return value;
}

static Value parse_choice(Parser *parser) {
    Value condition = parse_relation(parser);
    if (!accept(parser, "?"))
        return condition;
    int64_t holds = 0;
    bool decided = constant_integer(condition, &holds);
    Value yes = parse_side(parser, !decided || holds);
    expect(parser, ":");
    Value no = parse_side(parser, !decided || !holds);
    if (decided)
        return holds ? yes : no;
    return LLVMBuildSelect(parser->builder, condition, yes, no, "");
}

static void parse_definitions(Parser *parser) {
    while (has_prefix(parser->next + 1, " = ")) {
        char letter = read_word(parser).text[0];
        expect(parser, "=");
        bind_letter(&parser->scope, letter, parse_choice(parser));
        expect(parser, ";");
    }
}

Partial build_formula(Builder builder, const char *formula, const Scope *scope) {
    Parser parser = {builder, *scope, formula, false};
    parse_definitions(&parser);
    Partial partial = {.factor = parse_choice(&parser)};
    if (accept(&parser, "then "))
        partial.second_factor = parse_choice(&parser);
    if (accept(&parser, "if "))
        partial.mask = parse_choice(&parser);
    partial.absorbing = accept(&parser, "absorbing");
    ASSERT(!*parser.next);
    return partial;
}
