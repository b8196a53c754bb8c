#include "plugin/session/user_rules.h"

#include "ir/bridge.h"
#include "ir/compat.h"
#include "ir/diagnostics.h"
#include "plugin/session/families.h"
#include "plugin/session/globals.h"
#include "plugin/session/registration.h"
#include "rules/call.h"
#include "rules/described.h"
#include "rules/library.h"
#include "rules/scalar.h"
#include "rules/symbol.h"
#include "typeanalysis/effects.h"

enum { LONGEST_RENAMING = 8 };

bool has_user_rules(Module module) {
    return first_global_named(module, REGISTRATION_PREFIX) != NULL;
}

/* At link time, a call may name the function's pristine copy. */
UserRules *rules_for(Session *session, Value function) {
    Arena *arena = session->unit->arena;
    UserRules *rules = map_get(&session->rules_of, function);
    if (rules)
        return rules;
    rules = arena_new(arena, UserRules);
    rules->function = function;
    map_set(arena, &session->rules_of, function, rules);
    map_set(arena, &session->rules_of, source_body(session, function), rules);
    return rules;
}

static bool has_rule(const UserRules *rules) {
    return rules->tangent_words || rules->adjoint_words || rules->inactive_words || rules->same_as;
}

/* The user's own rules come first. */
static void adopt_library_rule(Session *session, const Registration *entry, UserRules *rules) {
    session->has_library_rules = true;
    if (!has_rule(rules))
        *rules = (UserRules){.function = entry->function,
                             .is_library = true,
                             .before = entry->first,
                             .after = entry->second,
                             .augment = entry->third,
                             .reverse = entry->fourth,
                             .extent = entry->fifth,
                             .models = rules->models,
                             .tangent_words = entry->words,
                             .adjoint_words = entry->words};
}

static void adopt_model(Session *session, const Registration *entry, UserRules *rules) {
    session->has_library_rules = true;
    vec_push(session->unit->arena, &rules->models, entry->first);
    Value body = source_body(session, entry->first);
    add_mark(body, STANDS_FOR, name_of(entry->function));
    each_instruction (call, body)
        if (callee_of(call) == entry->function)
            add_mark(call, REAL_CALL, "");
}

static const char *word_from_body(Arena *arena, Value clone, unsigned index, Argument guess) {
    Value parameter = LLVMGetParam(clone, index);
    if (!is_pointer(LLVMTypeOf(parameter)))
        return "value";
    Reach reach = reach_in(arena, clone, parameter);
    /* Of a whole object, the body does not tell which numbers it writes. */
    if (reach.writes_floats && guess.element)
        return "writes";
    if (reach.writes_floats || (is_written(guess) && reach.is_lost))
        return "writes?";
    return is_written(guess) && reach.writes ? "writes:int" : "reads";
}

/* The words, with what the body does in the place of each guess. */
static const char *settle_guesses(Session *session, const Registration *entry) {
    Arena *arena = session->unit->arena;
    Value clone =
        strchr(entry->words, '?') ? flat_clone(arena, source_body(session, entry->function)) : NULL;
    if (!clone)
        return entry->words;
    const char *rest = entry->words, *word = rest, *settled = "";
    Argument argument = {0};
    for (unsigned i = 0; i < LLVMCountParams(clone); i++) {
        if (*rest) {
            word = arena_format(arena, "%.*s", (int)strcspn(rest, " "), rest);
            read_argument(session->unit->context, &rest, &argument);
        }
        settled = arena_format(arena, "%s%s%s", settled, i ? " " : "",
                               argument.is_guess && may_reach_floats(argument)
                                   ? word_from_body(arena, clone, i, argument)
                                   : word);
    }
    LLVMDeleteFunction(clone);
    return *rest ? arena_format(arena, "%s %s", settled, rest) : settled;
}

/* C lets a cast remove `const`. */
static void note_written_constants(Session *session, const Registration *entry) {
    Arena *arena = session->unit->arena;
    Value clone = NULL;
    const char *rest = entry->kind == REGISTERS_LIBRARY ? "" : entry->words;
    Argument argument = {0};
    for (unsigned i = 0; i < LLVMCountParams(entry->function) && *rest &&
                         read_argument(session->unit->context, &rest, &argument);
         i++) {
        if (argument.use != USE_READS || !argument.element || !is_float(argument.element) ||
            has_attribute(entry->function, i + 1, "byval"))
            continue;
        clone = clone ? clone : flat_clone(arena, source_body(session, entry->function));
        if (clone && reach_in(arena, clone, LLVMGetParam(clone, i)).writes_floats)
            add_mark(entry->function, WRITES_CONST, arena_format(arena, "%u", i + 1));
    }
    if (clone)
        LLVMDeleteFunction(clone);
}

static void adopt(Session *session, const Registration *entry) {
    UserRules *rules = rules_for(session, entry->function);
    if (rules->is_library && entry->kind != REGISTERS_LIBRARY && entry->kind != REGISTERS_MODEL)
        *rules = (UserRules){.function = entry->function};
    switch (entry->kind) {
    case REGISTERS_TANGENT:
        rules->tangent = entry->first;
        rules->tangent_words = entry->words;
        break;
    case REGISTERS_ADJOINT:
    case REGISTERS_ADJOINT_WITH_SHADOWS:
        rules->augment_takes_shadows = entry->kind == REGISTERS_ADJOINT_WITH_SHADOWS;
        rules->augment = entry->first;
        rules->reverse = entry->second;
        rules->adjoint_words = entry->words;
        break;
    case REGISTERS_INACTIVE:
        rules->inactive_words = *entry->words ? entry->words : "writes";
        break;
    case REGISTERS_ALLOCATOR:
        mark_user_allocator(entry->function, rules_for(session, entry->first)->function);
        break;
    case REGISTERS_RERUN:
        rules->is_rerun = true;
        break;
    case REGISTERS_UNREACHED:
        rules->is_unreached = true;
        break;
    case REGISTERS_UNROUNDED:
        rules->is_unrounded = true;
        break;
    case REGISTERS_SAME_AS:
        rules->same_as = entry->first;
        break;
    case REGISTERS_LIBRARY:
        adopt_library_rule(session, entry, rules);
        break;
    case REGISTERS_MODEL:
        adopt_model(session, entry, rules);
        break;
    }
}

void adopt_user_rules(Session *session) {
    Unit *unit = session->unit;
    Values globals = globals_named(unit->arena, unit->module, REGISTRATION_PREFIX), adopted = {0};
    vec_each (global, &globals) {
        Registration entry;
        if (registration_read(unit, *global, &entry)) {
            entry.words = settle_guesses(session, &entry);
            note_written_constants(session, &entry);
            adopt(session, &entry);
            vec_push(unit->arena, &adopted, *global);
        } else {
            report_module_error(
                unit, arena_format(unit->arena,
                                   "the rule '%s' is malformed, or does not fit its function",
                                   name_of(*global)));
        }
    }
    /* Left there, they would make each rule a candidate for indirect calls. */
    if (adopted.count)
        bridge_erase_kept(unit->module, adopted.at, adopted.count);
}

const UserRules *user_rules_of(const Session *session, Value function) {
    return map_get(&session->rules_of, function);
}

static bool describe_for_mode(const UserRules *rules, Value call, bool is_reverse) {
    const char *words = is_reverse ? rules->adjoint_words : rules->tangent_words;
    /* Without a body, the other mode's words tell whether the missing rule is needed. */
    if (!words && !has_final_body(rules->function))
        words = is_reverse ? rules->tangent_words : rules->adjoint_words;
    if (rules->inactive_words)
        describe_call(call, CALL_INACTIVE, rules->inactive_words);
    else
        describe_call(call, words ? CALL_RULED : CALL_PLAIN, words);
    if (rules->is_library)
        mark_library_call(call);
    return call_kind(call) != CALL_PLAIN;
}

bool apply_user_rules(const Session *session, Value call, bool is_reverse) {
    for (unsigned i = 0; i < LONGEST_RENAMING; i++) {
        Value callee = as_function(LLVMGetCalledValue(call));
        const UserRules *rules = callee ? user_rules_of(session, callee) : NULL;
        if (!rules || !call_fits(call, rules->function))
            return false;
        bridge_set_callee(call, rules->function);
        if (describe_for_mode(rules, call, is_reverse))
            return true;
        if (!rules->same_as)
            return false;
        if (borrow_scalar_rule(call, rules->same_as))
            return true;
        bridge_set_callee(call, rules->same_as);
    }
    return false;
}

static bool converts(Type from, Type to) {
    return from == to || (is_integer(from) && is_integer(to));
}

/* A library's integers depend on its build. And C declares Fortran's routines in many ways: with the
 * lengths of strings at the end, or with an integer result that means nothing. */
static bool fits_model(Value call, Value model) {
    unsigned count = LLVMCountParams(model);
    if (operand_count(call) < count)
        return false;
    for (unsigned i = 0; i < operand_count(call); i++) {
        Type type = LLVMTypeOf(operand(call, i));
        if (i < count ? !converts(type, LLVMTypeOf(LLVMGetParam(model, i))) : !is_integer(type))
            return false;
    }
    return converts(result_type(model), LLVMTypeOf(call)) ||
           (is_void(result_type(model)) && is_integer(LLVMTypeOf(call)));
}

static Value call_model(Unit *unit, Value call, Value model) {
    if (call_fits(call, model)) {
        bridge_set_callee(call, model);
        return call;
    }
    Builder builder = unit->builder;
    Values arguments = {0};
    position_before(builder, call);
    for (unsigned i = 0; i < LLVMCountParams(model); i++)
        vec_push(unit->arena, &arguments,
                 build_conversion(builder, operand(call, i), LLVMTypeOf(LLVMGetParam(model, i))));
    Value modelled = build_call(builder, model, arguments.at, arguments.count);
    Type type = LLVMTypeOf(call);
    replace_instruction(call, is_void(result_type(model)) && !is_void(type)
                                  ? LLVMConstNull(type)
                                  : build_conversion(builder, modelled, type));
    return modelled;
}

Value apply_shipped_rules(Session *session, Value call) {
    Value callee = callee_of(call);
    if (!callee || !(is_from_library(session, callee) || is_shipped(callee)) ||
        has_mark(call, REAL_CALL))
        return call;
    for (;; adopt_user_rules(session)) {
        const UserRules *rules = user_rules_of(session, callee);
        if (rules && has_rule(rules) && !(rules->is_library && rules->models.count))
            return call;
        if (rules)
            vec_each (model, &rules->models)
                if (fits_model(call, *model))
                    return call_model(session->unit, call, *model);
        if (!link_family_for(session, callee))
            return call;
    }
}

/* At -O0 nothing else would, and they call functions that the program need not have. */
void drop_unused_rules(Session *session) {
    if (!session->has_library_rules)
        return;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMCantFail(LLVMRunPasses(session->unit->module, "globaldce", NULL, options));
    LLVMDisposePassBuilderOptions(options);
}
