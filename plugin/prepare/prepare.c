/* The order of the steps from a request to its analysed private copy.
 *
 * InstCombine is left out on purpose. It keeps values but not derivatives (`x == 0 ? 0 : x` becomes
 * `x`), and it erases the struct types and typed moves that the type analysis learns from. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "ir/indices.h"
#include "rules/scalar.h"

#include <stdlib.h>

static const char promotion[] = "sroa,early-cse<memssa>,sccp,instsimplify,simplifycfg";
static const char loop_passes[] =
    "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm),simplifycfg,"
    "loop(indvars,loop-deletion,loop-unroll-full),"
    /* Short loops over local arrays, as in finite elements, keep those out of registers. */
    "loop-unroll<O3;no-partial;no-runtime;no-peeling;no-upperbound;full-unroll-max=6>";
/* Load PRE would carry the neighbours of a stencil in phis, which hides them. The phis of scalar PRE
 * hide indices, which are then taped. */
static const char numbering[] = "sroa,gvn<no-pre;no-load-pre>";
static const char cleanup[] = "sccp,instsimplify,adce,simplifycfg,loop-mssa(licm),adce";

/* An address computed from a global is then an instruction like any other. */
static void expand_constant_expressions(Unit *unit, Value user, Map *expanded) {
    for (unsigned i = 0; i < operand_count(user); i++) {
        Value constant = LLVMIsAConstantExpr(operand(user, i));
        if (!constant)
            continue;
        Value instruction = map_get(expanded, constant);
        if (!instruction) {
            instruction = bridge_constant_as_instruction(constant);
            expand_constant_expressions(unit, instruction, expanded);
            LLVMInsertIntoBuilder(unit->builder, instruction);
            map_set(unit->arena, expanded, constant, instruction);
        }
        LLVMSetOperand(user, i, instruction);
    }
}

/* The planner knows where a value is needed only to the block. */
static void split_at_barriers(Unit *unit, Value function) {
    Values barriers = {0};
    each_instruction (instruction, function)
        if (is_device_barrier(instruction))
            vec_push(unit->arena, &barriers, instruction);
    vec_each (barrier, &barriers)
        bridge_split_before(*barrier);
}

void normalise(Unit *unit, Value function) {
    /* Only now, as inlining into a strict function constrains the callee's arithmetic too. */
    expand_constrained_operations(unit, function);
    run_passes(function, "scalarize-masked-mem-intrin,simplifycfg");
    /* Splitting a stack slot can bring vectors back, once. */
    for (int round = 0; round < 2 && scalarize(unit, function); round++)
        run_passes(function, round ? "adce" : "sroa,early-cse,instsimplify,adce,simplifycfg");
    stop_magic_roundings(unit, function);
    expand_blends(unit, function);
    expand_bit_idioms(unit, function);
    put_constants_second(function);
    /* fix-irreducible miscompiles a branch whose two ways both enter the cycle, so none is left. */
    if (bridge_has_irreducible_loop(function))
        run_passes(function, "lower-switch,break-crit-edges,fix-irreducible");
    split_at_barriers(unit, function);
    run_passes(function, "mergereturn,loop-simplify,lcssa");

    Map expanded = {0};
    position_at_entry(unit->builder, function);
    each_instruction (instruction, function)
        expand_constant_expressions(unit, instruction, &expanded);
}

/* A callback that the entry call names is no longer an indirect call. */
static void substitute_callbacks(const Request *request, Value root) {
    for (unsigned i = 0; i < LLVMCountParams(root); i++) {
        Value argument = operand(request->call, request->groups[i].value);
        if (request->groups[i].kind == GROUP_CONST && LLVMIsAFunction(argument))
            LLVMReplaceAllUsesWith(LLVMGetParam(root, i), argument);
    }
}

/* The root is usually a wrapper of fn. What `restrict` promises holds for it too, if it does no more
 * than call fn. */
static void note_restricted_inputs(const Request *request, Value root) {
    Value call = first_instruction(root), callee = callee_of(call);
    if (!callee || !LLVMIsAReturnInst(LLVMGetNextInstruction(call)))
        return;
    for (unsigned i = 0; i < operand_count(call) && i < LLVMCountParams(callee); i++) {
        Value parameter = LLVMIsAArgument(operand(call, i));
        if (parameter && !LLVMGetNextUse(LLVMGetFirstUse(parameter)))
            request->inputs[parameter_index(parameter)].is_restricted =
                has_attribute(callee, i + 1, "noalias") && !has_attribute(callee, i + 1, "byval");
    }
}

/* Each of these marks holds a hash of the function after that step. Guesses and inlining change it, and
 * only then is the step repeated. */
static const char simplified_mark[] = "ad-simplified", normalised_mark[] = "ad-normalised";

static unsigned long hash_of(Value function) {
    unsigned long hash = 0;
    each_instruction (instruction, function)
        hash = (hash * 131 + opcode_of(instruction)) * 131 + operand_count(instruction);
    return hash;
}

static bool is_unchanged(Value function, const char *mark) {
    return strtoul(mark_of(function, mark), NULL, 10) == hash_of(function);
}

static void note_hash(Copy *copy, Value function, const char *mark) {
    add_mark(function, mark, arena_format(copy->unit->arena, "%lu", hash_of(function)));
}

static bool needs_simplifying(Value function) {
    return !is_unchanged(function, simplified_mark) && !is_unchanged(function, normalised_mark);
}

static bool tunes_loops(const Copy *copy, Value function) {
    return copy->unit->target->is_tuned && !copy->session->options.store_all &&
           has_loop(copy->unit->arena, function);
}

/* Indices are widened before `indvars`, which would forget that they cannot overflow. */
static void simplify_function(Copy *copy, Value function) {
    Unit *unit = copy->unit;
    run_passes(function, promotion);
    if (fix_arrays(unit, function))
        run_passes(function, promotion);
    if (tunes_loops(copy, function) && widen_indices(unit, function))
        run_passes(function, "early-cse,adce");
    run_passes(function, arena_format(unit->arena, "%s,%s,%s", loop_passes, numbering, cleanup));
}

/* No value numbering follows, which would carry what an edge has loaded through the interior. */
static void shape_loops(Copy *copy, Value function) {
    Unit *unit = copy->unit;
    if (!tunes_loops(copy, function))
        return;
    if (split_off_edges(unit, function)) {
        run_passes(function, promotion);
        widen_indices(unit, function);
        run_passes(function,
                   arena_format(unit->arena, "%s,%s,%s", loop_passes, promotion, cleanup));
    }
    return_sums_to_memory(unit, function);
}

/* Before inlining, a callee still has one caller. After it, a caller sees more. */
static void simplify_for_features(Copy *copy) {
    vec_each_reversed (function, &copy->functions)
        each_hook (hook, copy->session, simplify)
            hook(copy, *function);
}

/* Inlining can bring calls into sight whose callees are then imported again, and so on for ever. Once
 * it stops, no clone is dropped for having been inlined, so each function is imported once more at most. */
static void simplify(Copy *copy) {
    enum { MOST_INLINING_ROUNDS = 8 };
    unsigned round = 0;
    do {
        simplify_for_features(copy);
        if (++round <= MOST_INLINING_ROUNDS)
            inline_calls(copy);
        simplify_for_features(copy);
        vec_each (function, &copy->functions)
            if (needs_simplifying(*function)) {
                report_progress(copy->unit, "simplifying", *function);
                simplify_function(copy, *function);
                remove_mark(*function, normalised_mark);
                note_hash(copy, *function, simplified_mark);
            }
        drop_unused_functions(copy);
    } while (import_callees(copy));
}

/* The facts of the last analysis are gone afterwards. */
static TypeFacts *analyse(Copy *copy) {
    report_progress(copy->unit, "analysing", copy->root);
    arena_release(&copy->facts);
    Program *program = program_build(copy->unit, &copy->facts, copy->root, is_private);
    program->entry_call = copy->request->call;
    return analyse_types(program, copy->inputs, copy->precision);
}

/* Each callee that the analysis finds for an indirect call may bring more such calls. Where that goes
 * on for long, or the analysis has given up, C's types choose the callees at once. */
static TypeFacts *complete(Copy *copy) {
    enum { MOST_ROUNDS = 6 };
    for (unsigned round = 1;; round++) {
        import_callees(copy);
        simplify(copy);
        vec_each (function, &copy->functions)
            each_hook (settle, copy->session, settle)
                settle(copy, *function);
        flatten_signatures(copy);
        vec_each (function, &copy->functions)
            if (!is_unchanged(*function, normalised_mark) || copy->unit->target->is_gpu) {
                shape_loops(copy, *function);
                refresh_expected_values(copy->session, *function);
                choose_directions(copy, *function);
                normalise(copy->unit, *function);
                hoist_guards(copy->unit, *function);
                note_hash(copy, *function, normalised_mark);
            }
        detach_failing_paths(copy);
        TypeFacts *types = analyse(copy);
        if (!resolve_indirect_calls(copy, types))
            return types;
        copy->guesses_by_type |= types->has_given_up || round == MOST_ROUNDS;
    }
}

static void assess(Copy *copy, TypeFacts *types) {
    copy->activity = analyse_activity(types, copy->request->runtime_activity);
    copy->findings = find_problems(copy->activity, copy->is_reverse);
}

void analyse_again(Copy *copy) { assess(copy, analyse(copy)); }

/* Each round collapses more, and the last one all. */
void collapse_unproved(Copy *copy) {
    enum { MOST_ROUNDS = 8 };
    TypeFacts *types = (TypeFacts *)copy->activity->types;
    const Activity *before = copy->activity;
    for (unsigned round = 1;; round++) {
        Objects unproved = find_unproved(copy->activity, copy->is_reverse);
        if (!collapse_objects(types, unproved.count && round == MOST_ROUNDS ? &types->memory.objects
                                                                            : &unproved))
            break;
        copy->activity = analyse_activity(types, copy->request->runtime_activity);
    }
    if (copy->activity != before)
        copy->findings = find_problems(copy->activity, copy->is_reverse);
}

static void analyse_and_collapse(Copy *copy) {
    analyse_again(copy);
    collapse_unproved(copy);
}

/* Whether an error, a check or a collapse may be due to merging the calls of one function. */
static bool needs_context_sensitivity(const Copy *copy, const Activity *activity) {
    enum { SMALL_PROGRAM = 5000 }; /* in a larger one, a mere collapse costs less than the clones */
    if (activity->types->has_given_up)
        return false;
    vec_each (finding, &copy->findings)
        if (finding->failure == FAILS_ALWAYS || finding->failure == FAILS_IF_CONSTANT)
            return true;
    return activity->program->instructions.count <= SMALL_PROGRAM &&
           find_unproved(activity, copy->is_reverse).count > 0;
}

static unsigned count_refusals(const Copy *copy) {
    unsigned count = 0;
    vec_each (finding, &copy->findings)
        count += finding->failure == FAILS_ALWAYS;
    return count;
}

bool would_be_refused(const Copy *copy) { return count_refusals(copy) > 0; }

static void take_constants_for_contexts(Copy *copy) {
    unsigned count = LLVMCountParams(copy->root);
    Input *inputs =
        memcpy(arena_array(copy->unit->arena, Input, count), copy->inputs, count * sizeof *inputs);
    for (unsigned i = 0; i < count; i++)
        if (inputs[i].world == WORLD_CONSTANT) {
            inputs[i].world = WORLD_CONTEXT;
            inputs[i].is_constant = true;
        }
    copy->inputs = inputs;
    add_mark(copy->root, MAPS_GLOBALS, "");
}

/* Mapped memory may hold active numbers anywhere, which unseen code and some rules cannot be given. Then
 * the shadows stay as they were, and checks at run time look for overlaps. */
static void map_where_better(Copy *copy) {
    const Request *request = copy->request;
    const TypeFacts *types = copy->activity->types;
    if (!types->can_give_up || (would_be_refused(copy) && !types->has_given_up))
        return;
    unsigned refusals = count_refusals(copy);
    bool has_mapped_globals = has_mark(copy->root, MAPS_GLOBALS);
    if (may_read_back_constants(copy->activity)) {
        take_constants_for_contexts(copy);
        analyse_and_collapse(copy);
    }
    Objects variables = find_variables_to_map(copy->activity, copy->is_reverse,
                                              request->mode == MODE_AUGMENT, request->width);
    if (collapse_objects((TypeFacts *)copy->activity->types, &variables)) {
        assess(copy, (TypeFacts *)copy->activity->types);
        collapse_unproved(copy);
    }
    if (count_refusals(copy) <= refusals)
        return;
    copy->inputs = request->inputs;
    if (!has_mapped_globals)
        remove_mark(copy->root, MAPS_GLOBALS);
    analyse_and_collapse(copy);
}

/* A global that a pointer may lead to must have its shadow where that pointer finds it. */
static void analyse_fully(Copy *copy) {
    TypeFacts *types = complete(copy);
    assess(copy, add_twins(copy, types) ? analyse(copy) : types);
    if (has_mark(copy->root, MAPS_GLOBALS) || !global_pointers_may_meet_globals(copy->activity))
        return;
    add_mark(copy->root, MAPS_GLOBALS, "");
    analyse_fully(copy);
}

Pause pause_of(const Request *request) {
    if (request->mode != MODE_AUGMENT)
        return PAUSE_NONE;
    return request->unchanged ? PAUSE_UNCHANGED : PAUSE_FREE;
}

Copy open_copy(Session *session, const Request *request) {
    return (Copy){.session = session,
                  .unit = session->unit,
                  .request = request,
                  .inputs = request->inputs,
                  .is_reverse = request->mode != MODE_FORWARD,
                  .precision = session->options.collapse_all ? COLLAPSE_ALL : COLLAPSE_AS_NEEDED};
}

void build_copy_of(Copy *copy) {
    const Request *request = copy->request;
    copy->root = import_function(copy, request->function);
    if (!copy->root) {
        const Problem *refusal = map_get(&copy->refusal_of, request->function);
        report_problem(copy->unit, *refusal, &(Values){(Value[]){request->call}, 1, 1});
        copy->has_failed = true;
        return;
    }
    /* If the function calls itself, that is with other arguments. */
    forget_function(copy, copy->root);
    substitute_callbacks(request, copy->root);
    note_restricted_inputs(request, copy->root);
    for (unsigned i = 0; i < LLVMCountParams(copy->root); i++)
        request->inputs[i].given = operand(request->call, request->groups[i].value);
    if (request->wrts.count)
        add_mark(copy->root, HAS_WRT, "");
    if (has_contexts(request))
        add_mark(copy->root, MAPS_GLOBALS, "");
    analyse_fully(copy);
    /* Only if need be: a rounded address that a library gets, as of a page, is best left a number. */
    if (would_be_refused(copy) && round_by_remainders(copy))
        analyse_fully(copy);
    if (watch_files(copy, copy->activity))
        analyse_fully(copy);
    if (retype_punned_copies(copy->unit, copy->activity->types))
        analyse_again(copy);
    if (expand_converted_bits(copy->unit, copy->activity))
        analyse_again(copy);
    if (bypass_stale_caches(copy, copy->activity))
        analyse_again(copy);
}

Activity *refine_copy(Copy *copy) {
    if (needs_context_sensitivity(copy, copy->activity) &&
        clone_for_each_call(copy, copy->activity->program))
        analyse_again(copy);
    collapse_unproved(copy);
    if (copy->is_reverse && version_nests(copy, copy->activity, pause_of(copy->request)))
        analyse_and_collapse(copy);
    map_where_better(copy);
    vec_each (function, &copy->functions) {
        remove_mark(*function, simplified_mark);
        remove_mark(*function, normalised_mark);
    }
    return copy->activity;
}

void release_copy(Copy *copy) {
    erase_functions(&copy->functions);
    arena_release(&copy->facts);
}

void erase_functions(const Values *functions) {
    vec_each (function, functions)
        bridge_delete_body(*function);
    vec_each (function, functions)
        LLVMDeleteFunction(*function);
}
