/* Rewrites the inline assembly whose meaning is known: an empty barrier, and one arithmetic
 * instruction of SSE or AVX.
 *
 * The constraints become a list of operands, each with the value that it has on entry. The text
 * changes one of them or none, and then each output takes its operand's value. Such a statement is
 * mostly there to keep the optimiser from fusing, reassociating or moving floating arithmetic, so
 * what replaces it does the same. Any other assembly stays, and is an error on an active value. */
#include "plugin/prepare/copy.h"

#include "ir/build.h"
#include "rules/operators.h"
#include "rules/symbol.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_OPERANDS = 30, MAX_NAMED = 4, XMM_BYTES = 16 };

typedef struct Operand {
    Type type;
    Value value;          /* on entry; null if that is undefined, or only in memory */
    Value address;        /* of an operand that is passed by reference */
    struct Operand *tied; /* the output whose register an input shares */
    bool is_output;
} Operand;

typedef struct {
    Builder builder;
    Value call;
    Operand operands[MAX_OPERANDS];
    unsigned count;
    bool is_volatile, is_intel, clobbers_memory;
} Statement;

typedef enum { ADD, SUB, MUL, DIV, MIN, MAX, SQRT, FMA } Arithmetic;

typedef struct {
    const char *stem; /* between the `v` and the `ss`, `sd`, `ps` or `pd` */
    Arithmetic arithmetic;
    bool negates_product;
    bool subtracts[2]; /* the addend, in even and in odd lanes */
} Mnemonic;

/* The first that fits is taken. */
static const Mnemonic mnemonics[] = {
    {"add", .arithmetic = ADD},
    {"sub", .arithmetic = SUB},
    {"mul", .arithmetic = MUL},
    {"div", .arithmetic = DIV},
    {"min", .arithmetic = MIN},
    {"max", .arithmetic = MAX},
    {"sqrt", .arithmetic = SQRT},
    {"fmaddsub", FMA, .subtracts = {true, false}},
    {"fmsubadd", FMA, .subtracts = {false, true}},
    {"fmadd", FMA, .subtracts = {false, false}},
    {"fmsub", FMA, .subtracts = {true, true}},
    {"fnmadd", FMA, .negates_product = true},
    {"fnmsub", FMA, .negates_product = true, .subtracts = {true, true}},
};

typedef struct {
    const Mnemonic *mnemonic;
    Type element;
    bool is_scalar;
    Operand *destination, *sources[3];
    unsigned source_count;
    Operand *upper; /* where a scalar form takes its other lanes from; null for zeros */
} Instruction;

/* Constraints. */

/* LLVM lists the outputs, the inputs and the clobbers, as in "=x,=*m,0,~{memory}". Inputs and all
 * that has a star are the call's arguments, and the other outputs are its results. */
static bool read_constraints(Statement *s, char *constraints) {
    Type results = LLVMTypeOf(s->call);
    unsigned argument = 0, result = 0;
    char *rest = NULL;
    for (char *code = strtok_r(constraints, ",", &rest); code; code = strtok_r(NULL, ",", &rest)) {
        s->clobbers_memory |= strcmp(code, "~{memory}") == 0;
        if (*code == '~')
            continue;
        if (s->count == MAX_OPERANDS || strstr(code, "@cc"))
            return false;
        Operand *next = &s->operands[s->count++];
        next->is_output = *code == '=';
        if (code[next->is_output] == '*') {
            next->type =
                LLVMGetTypeAttributeValue(find_attribute(s->call, argument + 1, "elementtype"));
            next->address = operand(s->call, argument++);
        } else if (next->is_output) {
            next->type = is_struct(results) ? member_type(results, result++) : results;
        } else {
            next->value = operand(s->call, argument++);
            next->type = LLVMTypeOf(next->value);
        }
        if (!isdigit((unsigned char)*code))
            continue;
        next->tied = &s->operands[strtoul(code, NULL, 10)];
        next->tied->value = next->value;
        bool is_word = !is_floating(next->type) && !is_floating(next->tied->type) &&
                       !is_compound(next->type) && !is_compound(next->tied->type);
        if (!next->value || (next->type != next->tied->type && !is_word))
            return false;
    }
    return true;
}

/* The text. */

/* Picks the dialect's side of each `$(att$|intel$)`, and drops comments. */
static void select_dialect(char *text, bool is_intel) {
    char *end = text;
    int side = -1;
    for (const char *at = text; *at; at++) {
        if (at[0] == '$' && at[1] && strchr("(|)", at[1]))
            side = *++at == ')' ? -1 : side + 1;
        else if (side >= 0 && side != is_intel)
            continue;
        else if (*at == '#')
            at += strcspn(at, "\n") - 1;
        else
            *end++ = (char)tolower((unsigned char)*at);
    }
    *end = 0;
}

static const char *skip_blanks(const char *text) { return text + strspn(text, " \t"); }
static const char *skip_separators(const char *text) { return text + strspn(text, " \t\r\n;"); }

static bool accept(const char **text, const char *prefix) {
    if (!has_prefix(*text, prefix))
        return false;
    *text += strlen(prefix);
    return true;
}

/* `$1`, or `${1:x}` with a modifier that names the register at the operand's own width. */
static Operand *read_operand(Statement *s, const char **text) {
    bool has_braces = accept(text, "${");
    if (!(has_braces || accept(text, "$")) || !isdigit((unsigned char)**text))
        return NULL;
    char *end = NULL;
    unsigned long number = strtoul(*text, &end, 10);
    *text = end;
    if (number >= s->count)
        return NULL;
    Operand *named = &s->operands[number];
    int64_t bytes = stored_bytes(module_of(s->call), named->type);
    const char *modifier = bytes <= XMM_BYTES ? ":x}" : bytes == 32 ? ":t}" : ":g}";
    if (has_braces && !accept(text, "}") && !accept(text, modifier))
        return NULL;
    return named->tied ? named->tied : named;
}

/* The operands in Intel's order, with the destination first. Returns how many, or 0. */
static unsigned read_operands(Statement *s, const char *text, Operand *named[MAX_NAMED]) {
    Operand *listed[MAX_NAMED];
    unsigned count = 0;
    do {
        text = skip_blanks(text);
        Operand *next = count < MAX_NAMED ? read_operand(s, &text) : NULL;
        if (!next)
            return 0;
        listed[count++] = next;
        text = skip_blanks(text);
    } while (accept(&text, ","));
    for (unsigned i = 0; i < count; i++)
        named[i] = listed[s->is_intel ? i : count - 1 - i];
    return *skip_separators(text) ? 0 : count;
}

static bool read_instruction(Statement *s, const char *text, Instruction *in) {
    bool is_vex = accept(&text, "v");
    for (unsigned i = 0; i < COUNT_OF(mnemonics) && !in->mnemonic; i++)
        if (accept(&text, mnemonics[i].stem))
            in->mnemonic = &mnemonics[i];
    if (!in->mnemonic)
        return false;
    Arithmetic arithmetic = in->mnemonic->arithmetic;
    /* FMA3 numbers its two factors and its addend. FMA4 has them after the destination. */
    const char *order = text;
    bool is_fma3 = accept(&text, "132") || accept(&text, "213") || accept(&text, "231");
    in->is_scalar = accept(&text, "s");
    if (!(in->is_scalar || accept(&text, "p")) || is_fma3 > (arithmetic == FMA))
        return false;
    bool is_double = accept(&text, "d");
    if (!is_double && !accept(&text, "s"))
        return false;
    Context context = context_of(s->call);
    in->element = is_double ? LLVMDoubleTypeInContext(context) : LLVMFloatTypeInContext(context);

    Operand *named[MAX_NAMED];
    unsigned count = read_operands(s, text, named);
    unsigned expected = arithmetic == FMA                                 ? 4 - is_fma3
                        : is_vex && (in->is_scalar || arithmetic != SQRT) ? 3
                                                                          : 2;
    if (count != expected)
        return false;
    in->destination = named[0];
    in->source_count = arithmetic == FMA ? 3 : arithmetic == SQRT ? 1 : 2;
    for (unsigned i = 0; i < in->source_count; i++)
        in->sources[i] = named[is_fma3 ? (unsigned)(order[i] - '1') : count - in->source_count + i];
    in->upper = is_fma3 ? named[0] : arithmetic == FMA ? NULL : named[count - 2];
    return true;
}

/* Whether all that the instruction reads is defined, and has the type that it reads. */
static bool has_fitting_operands(const Statement *s, const Instruction *in) {
    Type type = in->destination->type;
    bool alternates = in->mnemonic->subtracts[0] != in->mnemonic->subtracts[1];
    if (!in->destination->is_output || scalar_type(type) != in->element ||
        (alternates && (in->is_scalar || !is_vector(type))))
        return false;
    for (unsigned i = 0; i < in->source_count; i++) {
        const Operand *source = in->sources[i];
        bool is_memory = source->address && !source->is_output;
        bool fits = in->is_scalar ? scalar_type(source->type) == in->element : source->type == type;
        if (!is_memory && !(source->value && fits))
            return false;
    }
    if (!in->is_scalar || !is_vector(type))
        return true;
    return stored_bytes(module_of(s->call), type) <= XMM_BYTES &&
           (!in->upper || (in->upper->value && in->upper->type == type));
}

/* The replacement. */

/* The same number, where the optimiser cannot see through. A volatile statement also keeps its
 * place among other side effects, such as a change of the rounding mode. */
static Value build_barrier(const Statement *s, Value value) {
    Builder builder = s->builder;
    Type type = LLVMTypeOf(value);
    if (!s->is_volatile)
        return build_intrinsic(builder, "llvm.arithmetic.fence", type, &value, 1);
    Value slot = build_entry_alloca(builder, type);
    LLVMSetVolatile(LLVMBuildStore(builder, build_stop(builder, value), slot), true);
    Value reloaded = load_slot(builder, slot);
    LLVMSetVolatile(reloaded, true);
    return build_with_value(builder, reloaded, value);
}

static Value build_read(const Statement *s, const Operand *from, Type type) {
    if (from->value)
        return from->value;
    Value load = LLVMBuildLoad2(s->builder, type, from->address, "");
    LLVMSetAlignment(load, 1);
    return load;
}

static Value build_addend(Builder builder, const Mnemonic *mnemonic, Value value) {
    if (mnemonic->subtracts[0] == mnemonic->subtracts[1])
        return mnemonic->subtracts[0] ? LLVMBuildFNeg(builder, value, "") : value;
    unsigned count = member_count(LLVMTypeOf(value));
    Value lanes[count];
    for (unsigned i = 0; i < count; i++)
        lanes[i] = LLVMConstInt(LLVMInt32TypeInContext(context_of(value)),
                                mnemonic->subtracts[i % 2] ? count + i : i, false);
    return LLVMBuildShuffleVector(builder, value, LLVMBuildFNeg(builder, value, ""),
                                  LLVMConstVector(lanes, count), "");
}

static Value build_arithmetic(Builder builder, const Mnemonic *mnemonic, Value *in) {
    switch (mnemonic->arithmetic) {
    case ADD:
        return LLVMBuildFAdd(builder, in[0], in[1], "");
    case SUB:
        return LLVMBuildFSub(builder, in[0], in[1], "");
    case MUL:
        return LLVMBuildFMul(builder, in[0], in[1], "");
    case DIV:
        return LLVMBuildFDiv(builder, in[0], in[1], "");
    case MIN:
        return build_x86_extreme(builder, LLVMRealOLT, in[0], in[1]);
    case MAX:
        return build_x86_extreme(builder, LLVMRealOGT, in[0], in[1]);
    case SQRT:
        return build_intrinsic(builder, "llvm.sqrt", LLVMTypeOf(in[0]), in, 1);
    default:
        if (mnemonic->negates_product)
            in[0] = LLVMBuildFNeg(builder, in[0], "");
        in[2] = build_addend(builder, mnemonic, in[2]);
        return build_intrinsic(builder, "llvm.fma", LLVMTypeOf(in[0]), in, 3);
    }
}

static Value build_instruction(const Statement *s, const Instruction *in) {
    Builder builder = s->builder;
    Type type = in->destination->type;
    /* Only these can be fused with a neighbour. The others are left free to be vectorised. */
    bool needs_barriers = s->is_volatile || in->mnemonic->arithmetic <= DIV;
    Value sources[3] = {0};
    for (unsigned i = 0; i < in->source_count; i++) {
        sources[i] = build_read(s, in->sources[i], in->is_scalar ? in->element : type);
        if (in->is_scalar)
            sources[i] = build_lane(builder, sources[i], 0);
        if (needs_barriers)
            sources[i] = build_barrier(s, sources[i]);
    }
    Value result = build_arithmetic(builder, in->mnemonic, sources);
    if (needs_barriers)
        result = build_barrier(s, result);
    if (!in->is_scalar || !is_vector(type))
        return result;
    return build_with_lane(builder, in->upper ? in->upper->value : LLVMConstNull(type), 0, result);
}

static void pass_barrier(Statement *s, Operand *passed) {
    if (!is_floating(passed->type))
        s->clobbers_memory |= passed->address && !passed->value;
    else if (passed->is_output || (passed->value && !passed->tied))
        passed->value = build_barrier(s, build_read(s, passed, passed->type));
}

/* An output may be tied to an integer or a pointer of another type. */
static Value build_word_cast(Builder builder, Value word, Type type) {
    if (LLVMTypeOf(word) == type)
        return word;
    if (is_pointer(type))
        return LLVMBuildIntToPtr(builder, word, type, "");
    return is_pointer(LLVMTypeOf(word)) ? LLVMBuildPtrToInt(builder, word, type, "")
                                        : LLVMBuildIntCast2(builder, word, type, false, "");
}

static Value build_outputs(const Statement *s) {
    Type type = LLVMTypeOf(s->call);
    Value results = is_struct(type) ? LLVMGetPoison(type) : NULL;
    unsigned count = 0;
    for (const Operand *output = s->operands; output < s->operands + s->count; output++) {
        if (!output->is_output || !output->value)
            continue;
        Value value = build_word_cast(s->builder, output->value, output->type);
        if (output->address)
            LLVMSetAlignment(LLVMBuildStore(s->builder, value, output->address), 1);
        else if (is_struct(type))
            results = LLVMBuildInsertValue(s->builder, results, value, count++, "");
        else
            results = value;
    }
    return results;
}

static void expand_statement(Unit *unit, Value call, Value assembly) {
    Statement s = {.builder = unit->builder,
                   .call = call,
                   .is_volatile = LLVMGetInlineAsmHasSideEffects(assembly),
                   .is_intel = LLVMGetInlineAsmDialect(assembly) == LLVMInlineAsmDialectIntel};
    size_t length = 0;
    const char *source = LLVMGetInlineAsmConstraintString(assembly, &length);
    if (!read_constraints(&s, arena_format(unit->arena, "%.*s", (int)length, source)))
        return;
    source = LLVMGetInlineAsmAsmString(assembly, &length);
    char *text = arena_format(unit->arena, "%.*s", (int)length, source);
    select_dialect(text, s.is_intel);
    const char *start = skip_separators(text);
    Instruction in = {0};
    if (*start && !(read_instruction(&s, start, &in) && has_fitting_operands(&s, &in)))
        return;
    for (const Operand *output = s.operands; output < s.operands + s.count; output++)
        if (!output->value && !output->address && output != in.destination)
            return;

    position_before(s.builder, call);
    Value result = *start ? build_instruction(&s, &in) : NULL;
    if (result)
        in.destination->value = result;
    for (unsigned i = 0; !result && i < s.count; i++)
        pass_barrier(&s, &s.operands[i]);
    if (s.clobbers_memory) /* as `atomic_signal_fence` */
        LLVMBuildFence(s.builder, LLVMAtomicOrderingSequentiallyConsistent, true, "");
    replace_instruction(call, build_outputs(&s));
}

void expand_assembly(Unit *unit, Value function) {
    if (!unit->target->has_cpu_assembly)
        return;
    each_instruction (call, function)
        if (LLVMIsACallInst(call) && LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
            expand_statement(unit, call, LLVMGetCalledValue(call));
}
