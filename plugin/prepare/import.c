/* Clones functions into the private copy. A function's own entry calls are served first. Its clone is then
 * *lowered*: intrinsics, assembly, atomics and input become plain operations, before any of LLVM's passes sees it.
 * Each of its calls gets a rule or a model if there is one, or else a clone of the callee in turn. */
#include "plugin/prepare/copy.h"

#include "activity/problems.h"
#include "ir/bridge.h"
#include "plugin/session/callees.h"
#include "plugin/session/user_rules.h"
#include "rules/call.h"
#include "rules/described.h"
#include "rules/library.h"
#include "rules/operators.h"
#include "rules/scalar.h"

static const char private_mark[] = "ad-private";
static const char model_prefix[] = "__ad_model_";

bool is_private(Value function) { return has_mark(function, private_mark); }
void make_public(Value function) { remove_mark(function, private_mark); }

Value private_callee(Value instruction) {
    Value callee = callee_of(instruction);
    return callee && is_private(callee) ? callee : NULL;
}

static bool is_scalable(Type type) {
    if (is_struct(type) && member_count(type))
        return is_scalable(member_type(type, 0));
    return LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind;
}

/* Such a vector has no fixed number of scalars to be split into. */
static bool uses_scalable_vector(Value instruction) {
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (is_scalable(LLVMTypeOf(operand(instruction, i))))
            return true;
    return is_scalable(LLVMTypeOf(instruction));
}

static Problem find_refusal(Copy *copy, Value function) {
    each_instruction (instruction, function) {
        Value callee = callee_of(instruction);
        if (callee && has_attribute(callee, LLVMAttributeFunctionIndex, "returns_twice"))
            return (Problem){instruction, "a function that calls setjmp cannot be differentiated",
                             "call setjmp outside the differentiated function, or return a status"};
        if (LLVMIsAIndirectBrInst(instruction))
            return (Problem){instruction, "a computed goto cannot be differentiated at link time",
                             "use a switch, or keep it in the entry call's file, without -flto"};
        if (LLVMIsACallBrInst(instruction))
            return (Problem){instruction, "an assembly goto cannot be differentiated",
                             "use a switch"};
        if (uses_scalable_vector(instruction))
            return (Problem){instruction, "a function with SVE's types cannot be differentiated",
                             "write a plain loop, which clang vectorises for SVE; or use NEON"};
        each_hook (refuse, copy->session, refuse) {
            Problem problem = refuse(copy, instruction);
            if (problem.cause)
                return problem;
        }
        if (is_request(instruction))
            return (Problem){instruction, "this entry call is part of what it differentiates",
                             "write each order of derivative as a function of its own"};
    }
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) && !copy->unit->target->has_varargs)
        return (Problem){first_instruction(function),
                         "variadic functions cannot be differentiated on this target",
                         "pass the arguments in an array"};
    return handler_problem(copy->unit->arena, function);
}

/* None of these holds for a derivative, or should depend on the optimisation level. */
static void drop_attributes(Value function) {
    static const char *const names[] = {"optnone",      "noinline", "alwaysinline", "optsize",
                                        "minsize",      "memory",   "nofree",       "nosync",
                                        "speculatable", "cold"};
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        remove_attribute(function, LLVMAttributeFunctionIndex, names[i]);
}

/* LLVM moves a pure call past a change of rounding mode, and takes `sqrt` for its `pow(x, 0.5)`. */
static bool keeps_value_if_pure(Value call) {
    bool is_root = calls_function(call, "pow*") && operand_count(call) == 2 &&
                   operand(call, 1) == LLVMConstReal(LLVMTypeOf(call), 0.5);
    return !is_root && !has_attribute(call, LLVMAttributeFunctionIndex, "strictfp");
}

/* `errno` is unspecified after a derivative, unless the program itself looks at it. */
static void settle_calls(Value function, const char *modelled) {
    bool sets_errno = reads_errno(module_of(function));
    each_instruction (instruction, function) {
        if (!LLVMIsACallInst(instruction))
            continue;
        if (called_by(instruction).traits & TRAIT_HINT) {
            LLVMInstructionEraseFromParent(instruction);
            continue;
        }
        LLVMSetTailCallKind(instruction, LLVMTailCallKindNone);
        if (modelled && strcmp(name_of(LLVMGetCalledValue(instruction)), modelled) == 0)
            add_mark(instruction, REAL_CALL, "");
        if (!sets_errno && scalar_rule_for(instruction) && keeps_value_if_pure(instruction))
            mark_pure(instruction);
    }
}

static void fold_tracing(const Copy *copy, Value function) {
    each_instruction (call, function)
        if (calls_function(call, "__ad_is_tracing"))
            replace_instruction(call, LLVMConstInt(LLVMTypeOf(call), copy->request->traces, false));
}

static Value clone_privately(Copy *copy, Value function, Value body) {
    Unit *unit = copy->unit;
    Value clone = bridge_clone_function(body);
    drop_attributes(clone);
    drop_handlers(clone);
    note_callers(function, clone);
    add_mark(clone, private_mark, "");
    remove_mark(clone, PRISTINE_MARK);
    const UserRules *rules = user_rules_of(copy->session, function);
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(clone)))
        clone = expand_variadic_function(unit, clone);
    expand_list_copies(unit, clone);
    fold_fixed_pointers(unit->arena, clone);
    fold_tracing(copy, clone);
    drop_eigen_shortcuts(function, clone);
    expand_stops(copy->session, clone);
    expand_x86_intrinsics(unit->builder, clone);
    expand_neon_intrinsics(unit->builder, clone);
    expand_assembly(unit, clone);
    each_hook (lower, copy->session, lower)
        lower(copy, function, clone);
    if (unit->target->has_libc)
        expand_atomic_updates(copy->session, clone);
    expand_input(copy->session, clone);
    if (rules && rules->is_unrounded)
        mark_roundings(unit->builder, clone);
    expand_multiple_results(unit->builder, clone);
    hide_equality_tests(unit->builder, clone);
    const char *name = name_of(function);
    settle_calls(clone, has_prefix(name, model_prefix) ? name + strlen(model_prefix) : NULL);
    if (unit->target->has_shadow_map)
        keep_variables(copy->session, clone);
    run_passes(clone, "lower-expect,sroa");
    if (unit->target->has_shadow_map)
        keep_copied_bytes(copy->session, clone);
    note_allocated_structs(clone);
    rebase_pointers(unit->builder, clone);
    run_passes(clone, "early-cse,lower-constant-intrinsics,simplifycfg");
    return clone;
}

Value import_function(Copy *copy, Value function) {
    Session *session = copy->session;
    Arena *arena = copy->unit->arena;
    Value clone = map_get(&copy->clone_of, function);
    if (clone || map_get(&copy->refusal_of, function))
        return clone;
    Value body = source_body(session, function);
    session->serve_requests(session, body);
    expand_computed_gotos(copy->unit, body);
    Problem refusal = find_refusal(copy, body);
    if (refusal.cause) {
        map_set(arena, &copy->refusal_of, function,
                memcpy(arena_new(arena, Problem), &refusal, sizeof refusal));
        return NULL;
    }
    clone = clone_privately(copy, function, body);
    if (copy->root && has_mark(clone, GUARDS_CONSTANTS))
        add_mark(copy->root, GUARDS_CONSTANTS, "");
    map_set(arena, &copy->clone_of, function, clone);
    map_set(arena, &copy->clone_of, clone, function);
    vec_push(arena, &copy->functions, clone);
    return clone;
}

/* A model is C in the runtime that stands in for a library function or an intrinsic. The helpers
 * of generated code are their own models. */
static Value model_for(Copy *copy, Value callee) {
    Runtime *runtime = &copy->session->runtime;
    const char *name = name_of(callee);
    if (traits_of_name(name) & TRAIT_OWN_MODEL)
        return runtime_define(runtime, arena_format(copy->unit->arena, "%s", name));
    char *model = arena_format(copy->unit->arena, "%s%s", model_prefix, name);
    for (char *dot = strchr(model, '.'); dot; dot = strchr(dot, '.'))
        *dot = '_';
    return runtime_define(runtime, model);
}

/* The function whose body stands for a call, or null. */
static Value body_for(Copy *copy, Value call) {
    Value callee = LLVMGetCalledValue(call);
    if (LLVMIsAGlobalAlias(callee))
        callee = LLVMAliasGetAliasee(callee);
    if (!LLVMIsAFunction(callee) || is_private(callee) || has_mark(call, REAL_CALL) ||
        scalar_rule_for(call) || library_rule_for(callee) || is_device_maths(callee))
        return NULL;
    bool is_library =
        LLVMIsDeclaration(callee) || LLVMGetLinkage(callee) == LLVMAvailableExternallyLinkage;
    Value model = is_library && !is_namesake(callee) ? model_for(copy, callee) : NULL;
    Value body = model ? model : callee;
    return has_final_body(body) && call_fits(call, body) ? body : NULL;
}

/* The linker may give a weak alias another body. So its own is only a guess, as for a pointer. */
static void hide_weak_alias(Session *session, Value call) {
    Value alias = LLVMIsAGlobalAlias(LLVMGetCalledValue(call));
    if (!alias || !bridge_may_be_replaced(alias))
        return;
    Builder builder = session->unit->builder;
    position_before(builder, call);
    Value pointer = runtime_call(&session->runtime, builder, "__ad_stop_pointer", &alias);
    LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1, pointer);
}

/* Old C declares a function with another result than it has, or passes it too many arguments. That does no harm
 * where nothing uses them. */
static Value fit_to_definition(Unit *unit, Value call) {
    Value callee = callee_of(call);
    if (!has_final_body(callee) || call_fits(call, callee) ||
        LLVMIsFunctionVarArg(LLVMGlobalGetValueType(callee)) ||
        operand_count(call) < LLVMCountParams(callee) ||
        (LLVMGetFirstUse(call) && LLVMTypeOf(call) != result_type(callee)))
        return call;
    for (unsigned i = 0; i < LLVMCountParams(callee); i++)
        if (LLVMTypeOf(operand(call, i)) != LLVMTypeOf(LLVMGetParam(callee, i)))
            return call;
    position_before(unit->builder, call);
    Values arguments = {0};
    for (unsigned i = 0; i < LLVMCountParams(callee); i++)
        vec_push(unit->arena, &arguments, pass_argument(unit, call, i));
    Value fitting = build_call(unit->builder, callee, arguments.at, arguments.count);
    replace_instruction(call, LLVMGetFirstUse(call) ? fitting : NULL);
    return fitting;
}

static bool refuse_if_unreached(Copy *copy, Value call) {
    Unit *unit = copy->unit;
    const UserRules *rules = callee_of(call) ? user_rules_of(copy->session, callee_of(call)) : NULL;
    if (!rules || !rules->is_unreached)
        return false;
    Problem problem = {call,
                       arena_format(unit->arena,
                                    "a derivative has called '%s', which AD_UNREACHED marks",
                                    source_name(unit->arena, rules->function)),
                       "remove the mark, or keep the call from happening"};
    Value entry_call = copy->request->call;
    position_before(unit->builder, call);
    runtime_fail_if(&copy->session->runtime, unit->builder, constant_true(unit->context),
                    describe_problem(unit, problem, &(Values){&entry_call, 1, 1}));
    replace_instruction(call, is_void(LLVMTypeOf(call)) ? NULL : LLVMConstNull(LLVMTypeOf(call)));
    return true;
}

static bool mute(Copy *copy, Value call) {
    if (!copy->request->is_quiet || !(called_by(call).traits & TRAIT_OUTPUTS) ||
        LLVMGetFirstUse(call))
        return false;
    LLVMInstructionEraseFromParent(call);
    return copy->has_muted = true;
}

static bool import_mixer(Copy *copy, Value call) {
    if (!copy->request->traces || !needs_mixer(call))
        return false;
    Value mixer = mixer_for(copy->unit, source_body(copy->session, callee_of(call)));
    Value clone = mixer ? import_function(copy, mixer) : NULL;
    if (clone) {
        forget_function(copy, clone);
        describe_call(call, CALL_PLAIN, NULL);
        bridge_set_callee(call, clone);
    }
    if (mixer)
        LLVMDeleteFunction(mixer);
    copy->lacks_mixer |= !clone;
    return clone;
}

static bool import_callee(Copy *copy, Value call) {
    if (!LLVMIsACallInst(call))
        return false;
    if (refuse_if_unreached(copy, call) || mute(copy, call))
        return false;
    hide_weak_alias(copy->session, call);
    call = fit_to_definition(copy->unit, call);
    call = adapt_eigen_call(copy->session, pair_new_and_delete(copy->unit, call));
    call = apply_shipped_rules(copy->session, call);
    if (apply_user_rules(copy->session, call, copy->is_reverse))
        return import_mixer(copy, call);
    Value body = body_for(copy, call);
    Value clone = body ? import_function(copy, body) : NULL;
    if (!clone)
        return false;
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(body))) {
        pack_variadic_call(copy->unit, call, clone);
        return true;
    }
    bridge_set_callee(call, clone);
    remove_attribute(call, LLVMAttributeFunctionIndex, "noinline");
    return true;
}

bool import_callees(Copy *copy) {
    bool changed = false;
    for (unsigned i = 0; i < copy->functions.count; i++) {
        Value function = copy->functions.at[i];
        if (copy->guesses_by_type)
            changed |= guess_all_by_type(copy, function);
        Set returning = blocks_that_return(copy->unit->arena, function);
        each_hook (import, copy->session, import)
            changed |= import(copy, function, &returning);
        each_instruction (instruction, function)
            if (set_has(&returning, block_of(instruction)))
                changed |= import_callee(copy, instruction);
    }
    return changed;
}

void forget_function(Copy *copy, Value function) {
    Value original = map_get(&copy->clone_of, function);
    if (!original)
        return;
    if (map_get(&copy->clone_of, original) == function)
        map_set(copy->unit->arena, &copy->clone_of, original, NULL);
    map_set(copy->unit->arena, &copy->clone_of, function, NULL);
}

void drop_unused_functions(Copy *copy) {
    Arena *arena = copy->unit->arena;
    Values used = {0}, unused = {0};
    Set seen = {0};
    set_add(arena, &seen, copy->root);
    vec_push(arena, &used, copy->root);
    for (unsigned i = 0; i < used.count; i++)
        each_instruction (instruction, used.at[i]) {
            Value callee = private_callee(instruction);
            if (callee && set_add(arena, &seen, callee))
                vec_push(arena, &used, callee);
        }
    vec_each (function, &copy->functions)
        if (!set_has(&seen, *function)) {
            forget_function(copy, *function);
            vec_push(arena, &unused, *function);
        }
    erase_functions(&unused);
    copy->functions = used;
}

static void call_plain_version(Arena *arena, Map *plain_of, Value call) {
    Value callee = private_callee(call);
    if (!callee)
        return;
    Value plain = map_get(plain_of, callee);
    if (!plain) {
        plain = bridge_clone_function(callee);
        make_public(plain);
        map_set(arena, plain_of, callee, plain);
        each_instruction (instruction, plain)
            call_plain_version(arena, plain_of, instruction);
    }
    bridge_set_callee(call, plain);
}

void detach_failing_paths(Copy *copy) {
    Arena *arena = copy->unit->arena;
    Map plain_of = {0};
    vec_each (function, &copy->functions) {
        Set returning = blocks_that_return(arena, *function);
        each_instruction (instruction, *function)
            if (!set_has(&returning, block_of(instruction)))
                call_plain_version(arena, &plain_of, instruction);
    }
    drop_unused_functions(copy);
}
