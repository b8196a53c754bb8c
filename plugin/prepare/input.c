/* Input turns the memory that it writes into constants, and must leave the rest as it was: after a
 * short read or a failed conversion, the old numbers still have their derivatives. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "rules/library.h"

/* Blocks of bytes: the call is followed by a fill of as many as its result says. */

static unsigned buffer_index(Value call) {
    return (unsigned)strcspn(called_by(call).library->arguments, "w");
}

/* A read from a stream ends in the size of an item, their count and the stream. */
static bool counts_items(Value call) { return called_by(call).traits & TRAIT_READS_STREAM; }

static void expand_block_read(Session *session, Value call) {
    Builder builder = session->unit->builder;
    position_after(builder, call);
    Value none = LLVMConstNull(LLVMTypeOf(call));
    Value failed = LLVMBuildICmp(builder, LLVMIntSLT, call, none, "");
    Value bytes = LLVMBuildSelect(builder, failed, none, call, "");
    if (counts_items(call)) {
        Value item = operand(call, operand_count(call) - 3);
        bytes = LLVMBuildMul(builder, bytes,
                             LLVMBuildIntCast2(builder, item, LLVMTypeOf(call), false, ""), "");
    }
    runtime_call(&session->runtime, builder, "__ad_overwritten",
                 (Value[]){operand(call, buffer_index(call)), bytes});
    add_mark(call, WRITES_SPELLED_OUT, "");
}

Value build_bytes_to_read(Builder builder, Value call) {
    if (!has_mark(call, WRITES_SPELLED_OUT))
        return NULL;
    unsigned count = operand_count(call);
    return counts_items(call)
               ? LLVMBuildMul(builder, operand(call, count - 3), operand(call, count - 2), "")
               : operand(call, buffer_index(call) + 1);
}

/* Formats: a numeric conversion goes to a variable of its own, and from there if it succeeded. */

static const char *constant_format(Arena *arena, Value pointer) {
    bool is_constant = LLVMIsAGlobalVariable(pointer) && LLVMIsGlobalConstant(pointer);
    return is_constant ? constant_string(arena, pointer) : NULL;
}

typedef struct {
    char letter; /* 0 where there is none left, or none that is understood */
    bool is_assigned;
    Type
        number; /* null for text and pointers, and for `long double`, which depends on the target */
} Conversion;

static Conversion next_conversion(Context context, const char **format) {
    const char *at = strchr(*format, '%');
    if (!at)
        return (Conversion){0};
    size_t flags = strspn(++at, "*'I0123456789m"), sizes = strspn(at + flags, "hlLqjzt");
    Conversion conversion = {at[flags + sizes], !memchr(at, '*', flags), NULL};
    at += flags;
    if (!conversion.letter || !strchr("%[aAcdeEfFgGinopsuxX", conversion.letter))
        return (Conversion){0};
    if (strchr("aAeEfFgG", conversion.letter) && (sizes == 0 || (sizes == 1 && *at == 'l')))
        conversion.number = (sizes ? LLVMDoubleTypeInContext : LLVMFloatTypeInContext)(context);
    if (strchr("diouxX", conversion.letter))
        conversion.number = LLVMIntTypeInContext(context, !sizes       ? 32
                                                          : *at == 'h' ? 32 >> sizes
                                                                       : 64);
    at += sizes;
    if (conversion.letter == '[') {
        at += at[1] == '^' ? 2 : 1;
        at = *at ? strchr(at + 1, ']') : NULL; /* the first character of a set may be `]` */
    }
    conversion.is_assigned &= conversion.letter != '%';
    *format = at ? at + 1 : "";
    return conversion;
}

static void redirect_conversion(Unit *unit, Value call, unsigned index, Type number,
                                unsigned earlier_conversions, Value sequel) {
    Builder builder = unit->builder;
    position_before(builder, call);
    Value destination = operand(call, index), variable = build_entry_alloca(builder, number);
    LLVMSetOperand(call, index, variable);

    Block before = block_of(sequel), after = bridge_split_before(sequel);
    Block assignment = LLVMInsertBasicBlockInContext(unit->context, after, "");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
    LLVMPositionBuilderAtEnd(builder, before);
    Value earlier = LLVMConstInt(LLVMTypeOf(call), earlier_conversions, false);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSGT, call, earlier, ""), assignment,
                    after);
    LLVMPositionBuilderAtEnd(builder, assignment);
    LLVMBuildStore(builder, LLVMBuildLoad2(builder, number, variable, ""), destination);
    LLVMBuildBr(builder, after);
}

static void expand_scan(Unit *unit, Value call, unsigned format_index) {
    const char *format = constant_format(unit->arena, operand(call, format_index));
    Value sequel = LLVMGetNextInstruction(call);
    bool is_text = format != NULL;
    for (unsigned index = format_index + 1, counted = 0; format && index < operand_count(call);) {
        Conversion conversion = next_conversion(unit->context, &format);
        if (!conversion.letter || !is_pointer(LLVMTypeOf(operand(call, index))))
            return;
        if (!conversion.is_assigned)
            continue;
        if (conversion.number)
            redirect_conversion(unit, call, index, conversion.number, counted, sequel);
        is_text &= conversion.number || strchr("cs[", conversion.letter);
        counted += conversion.letter != 'n';
        index++;
    }
    if (is_text)
        add_mark(call, SCANS_TEXT, "");
}

void expand_input(Session *session, Value function) {
    each_instruction (call, function) {
        Callee callee = called_by(call);
        const LibraryRule *rule = callee.library;
        if (!rule || !is_integer(LLVMTypeOf(call)) || has_mark(call, WRITES_SPELLED_OUT) ||
            operand_count(call) < strlen(rule->arguments))
            continue;
        if (callee.traits & TRAIT_SCANS)
            expand_scan(session->unit, call, (unsigned)strlen(rule->arguments) - 2);
        else if (callee.traits & TRAIT_READS_BLOCK)
            expand_block_read(session, call);
    }
}
