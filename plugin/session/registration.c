#include "plugin/session/registration.h"

#include "plugin/session/request.h"
#include "rules/described.h"
#include "rules/symbol.h"

Value as_function(Value value) {
    return LLVMIsAFunction(LLVMIsAGlobalAlias(value) ? LLVMAliasGetAliasee(value) : value);
}

static Value function_at(Value fields, unsigned index) {
    return index < operand_count(fields) ? as_function(operand(fields, index)) : NULL;
}

/* The front end has checked the C types. These checks are for IR that came another way. */

static bool takes(Value rule, Type result, const Types *parameters) {
    return rule && LLVMGlobalGetValueType(rule) ==
                       LLVMFunctionType(result, parameters->at, parameters->count, false);
}

/* Adds the function's parameters. Each that may have a derivative is followed by a `companion`, or,
 * if that is null, by another of its own type. */
static bool add_pairs(Unit *unit, const Registration *entry, Type companion, Types *types) {
    const char *words = entry->words;
    for (unsigned i = 0; i < LLVMCountParams(entry->function); i++) {
        Type type = LLVMTypeOf(LLVMGetParam(entry->function, i));
        Argument argument;
        if (!read_argument(unit->context, &words, &argument) || is_compound(type) ||
            (argument.use != USE_VALUE && !is_pointer(type)))
            return false;
        vec_push(unit->arena, types, type);
        if (is_float(type) || argument.use != USE_VALUE)
            vec_push(unit->arena, types, companion ? companion : type);
    }
    Type result = result_type(entry->function);
    return !*words && !is_compound(result) &&
           (!is_pointer(result) || entry->kind == REGISTERS_LIBRARY);
}

static bool takes_parameters_after(Unit *unit, Value rule, Type result, Types leading,
                                   Value function) {
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        vec_push(unit->arena, &leading, LLVMTypeOf(LLVMGetParam(function, i)));
    return takes(rule, result, &leading);
}

static bool fits_tangent(Unit *unit, const Registration *entry) {
    Type result = result_type(entry->function);
    Types types = {0};
    bool is_described = add_pairs(unit, entry, NULL, &types);
    if (is_float(result))
        vec_push(unit->arena, &types, pointer_type(unit->context));
    return is_described && takes(entry->first, result, &types);
}

static bool fits_reverse(Unit *unit, const Registration *entry, Value rule) {
    Type pointer = pointer_type(unit->context), result = result_type(entry->function);
    Types types = {(Type[]){pointer}, 1, 1};
    bool is_described = add_pairs(unit, entry, pointer, &types);
    if (is_float(result))
        vec_push(unit->arena, &types, result);
    return is_described && takes(rule, LLVMVoidTypeInContext(unit->context), &types);
}

static bool fits_adjoint(Unit *unit, const Registration *entry) {
    Type pointer = pointer_type(unit->context);
    return fits_reverse(unit, entry, entry->second) &&
           takes_parameters_after(unit, entry->first, result_type(entry->function),
                                  (Types){(Type[]){pointer, pointer}, 2, 2}, entry->function);
}

static bool fits_adjoint_with_shadows(Unit *unit, const Registration *entry) {
    Type pointer = pointer_type(unit->context);
    Types types = {(Type[]){pointer, pointer}, 2, 2};
    const char *words = entry->words;
    Argument argument;
    for (unsigned i = 0; i < LLVMCountParams(entry->function); i++) {
        vec_push(unit->arena, &types, LLVMTypeOf(LLVMGetParam(entry->function, i)));
        if (read_argument(unit->context, &words, &argument) && argument.use != USE_VALUE)
            vec_push(unit->arena, &types, pointer);
    }
    return fits_reverse(unit, entry, entry->second) &&
           takes(entry->first, result_type(entry->function), &types);
}

static bool fits_library(Unit *unit, const Registration *entry) {
    Type pointer = pointer_type(unit->context), integer = LLVMInt32TypeInContext(unit->context);
    Type result = result_type(entry->function), nothing = LLVMVoidTypeInContext(unit->context);
    Types tangent = {0}, augment = {(Type[]){pointer, pointer}, 2, 2};
    if (!add_pairs(unit, entry, pointer, &tangent) || !add_pairs(unit, entry, integer, &augment) ||
        (entry->first && !takes(entry->first, nothing, &tangent)))
        return false;
    if (!is_void(result))
        vec_push(unit->arena, &tangent, result);
    if (is_float(result))
        vec_push(unit->arena, &tangent, pointer);
    return (!entry->second || takes(entry->second, nothing, &tangent)) &&
           (!entry->third || takes(entry->third, result, &augment)) &&
           (!entry->fourth || fits_reverse(unit, entry, entry->fourth)) &&
           (!entry->fifth ||
            takes_parameters_after(unit, entry->fifth, LLVMInt64TypeInContext(unit->context),
                                   (Types){&integer, 1, 1}, entry->function));
}

static bool fits_allocator(Unit *unit, const Registration *entry) {
    Type pointer = pointer_type(unit->context);
    return LLVMCountParams(entry->function) == 1 && result_type(entry->function) == pointer &&
           is_integer(LLVMTypeOf(LLVMGetParam(entry->function, 0))) &&
           takes(entry->first, LLVMVoidTypeInContext(unit->context), &(Types){&pointer, 1, 1});
}

static bool fits_same_as(Unit *unit, const Registration *entry) {
    (void)unit;
    return entry->first &&
           LLVMGlobalGetValueType(entry->first) == LLVMGlobalGetValueType(entry->function);
}

static bool fits_model(Unit *unit, const Registration *entry) {
    (void)unit;
    return entry->first != NULL;
}

static const struct {
    const char *word;
    bool (*fits)(Unit *unit, const Registration *entry); /* null if any function does */
} kinds[] = {
    [REGISTERS_TANGENT] = {"tangent", fits_tangent},
    [REGISTERS_ADJOINT] = {"adjoint", fits_adjoint},
    [REGISTERS_ADJOINT_WITH_SHADOWS] = {"adjoint_with_shadows", fits_adjoint_with_shadows},
    [REGISTERS_INACTIVE] = {"inactive", NULL},
    [REGISTERS_ALLOCATOR] = {"allocator", fits_allocator},
    [REGISTERS_RERUN] = {"rerun", NULL},
    [REGISTERS_UNREACHED] = {"unreached", NULL},
    [REGISTERS_UNROUNDED] = {"unrounded", NULL},
    [REGISTERS_SAME_AS] = {"same_as", fits_same_as},
    [REGISTERS_LIBRARY] = {"library", fits_library},
    [REGISTERS_MODEL] = {"model", fits_model},
};

bool registration_read(Unit *unit, Value global, Registration *entry) {
    Value fields = LLVMGetInitializer(global);
    if ((!LLVMIsAConstantStruct(fields) && !LLVMIsAConstantArray(fields)) ||
        operand_count(fields) < 3)
        return false;
    const char *text = constant_string(unit->arena, operand(fields, 0));
    if (!text)
        return false;
    Name word = next_word(&text);
    *entry = (Registration){.words = text,
                            .function = function_at(fields, 1),
                            .first = function_at(fields, 2),
                            .second = function_at(fields, 3),
                            .third = function_at(fields, 4),
                            .fourth = function_at(fields, 5),
                            .fifth = function_at(fields, 6)};
    for (; entry->function && entry->kind < COUNT_OF(kinds); entry->kind++)
        if (name_is(word, kinds[entry->kind].word))
            return !kinds[entry->kind].fits || kinds[entry->kind].fits(unit, entry);
    return false;
}
