#include "rules/described.h"

#include "rules/symbol.h"

static const char *const marks[] = {[CALL_RULED] = "ad-ruled", [CALL_INACTIVE] = "ad-inactive"};
static const char library_mark[] = "ad-library";

static Type element_named(Context context, Name name) {
    static const struct {
        const char *name;
        Type (*type)(Context);
    } elements[] = {{":int", LLVMInt8TypeInContext},    {":f16", LLVMHalfTypeInContext},
                    {":f32", LLVMFloatTypeInContext},   {":f64", LLVMDoubleTypeInContext},
                    {":f80", LLVMX86FP80TypeInContext}, {":f128", LLVMFP128TypeInContext},
                    {":any", LLVMVoidTypeInContext},    {":real", LLVMTokenTypeInContext}};
    for (unsigned i = 0; i < COUNT_OF(elements); i++)
        if (name_is(name, elements[i].name))
            return elements[i].type(context);
    return NULL;
}

bool read_argument(Context context, const char **words, Argument *argument) {
    Name word = next_word(words);
    *argument = (Argument){.use = USE_VALUE, .is_guess = drop_suffix(&word, "?")};
    argument->is_relayed = drop_prefix(&word, "relays");
    if (argument->is_relayed || drop_prefix(&word, "reads"))
        argument->use = USE_READS;
    else if (drop_prefix(&word, "writes"))
        argument->use = USE_WRITES;
    else if (drop_prefix(&word, "fills"))
        argument->use = USE_FILLS;
    else
        return name_is_in(word, "value part facts site room handle later");
    argument->element = element_named(context, word);
    return argument->element || (!word.length && argument->use != USE_FILLS);
}

void describe_call(Value call, CallKind kind, const char *words) {
    remove_mark(call, marks[CALL_RULED]);
    remove_mark(call, marks[CALL_INACTIVE]);
    if (kind != CALL_PLAIN)
        add_mark(call, marks[kind], words);
}

CallKind call_kind(Value instruction) {
    if (!callee_of(instruction))
        return CALL_PLAIN;
    if (has_mark(instruction, marks[CALL_RULED]))
        return CALL_RULED;
    return has_mark(instruction, marks[CALL_INACTIVE]) ? CALL_INACTIVE : CALL_PLAIN;
}

void mark_library_call(Value call) { add_mark(call, library_mark, ""); }

bool is_library_call(Value instruction) {
    return call_kind(instruction) == CALL_RULED && has_mark(instruction, library_mark);
}

int supplied_argument(Value call, const char *word) {
    const char *words = is_library_call(call) ? mark_of(call, marks[CALL_RULED]) : "";
    for (int index = 0; *words; index++)
        if (name_is(next_word(&words), word))
            return index;
    return -1;
}

bool is_remote_call(Value instruction) { return supplied_argument(instruction, "part") >= 0; }

Argument described_argument(Value call, unsigned index) {
    const char *words = mark_of(call, marks[call_kind(call)]);
    Argument argument = {.use = USE_VALUE};
    for (unsigned i = 0; i <= index && *words; i++)
        read_argument(context_of(call), &words, &argument);
    return argument;
}

bool may_reach_floats(Argument argument) {
    return argument.use != USE_VALUE && (!argument.element || !is_integer(argument.element));
}

bool holds_reals(Argument argument) {
    return argument.element && LLVMGetTypeKind(argument.element) == LLVMTokenTypeKind;
}

bool is_written(Argument argument) {
    return argument.use == USE_WRITES || argument.use == USE_FILLS;
}
