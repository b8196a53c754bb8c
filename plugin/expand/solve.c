/* A solve is a call of its solver. A derivative runs a *model* in its place:
 *
 *     u = solver(), without a derivative
 *     r = residual(u)
 *     A = the residual's Jacobian by u, factored, and constant from here on
 *     once for each order of derivative: u -= inverse(A) r, in the derivatives alone; r = residual(u)
 *
 * At a solution those steps move no value. But each makes the derivatives of u exact to one more order, since its
 * error is that of the last times the distance from the point at which A was taken. One step is the implicit
 * function theorem. The order is a constant in the model, to which each derivative that imports it adds 1.
 *
 * The analyses do not see the residual's calls that find A. The first call, which they see, has written the same
 * memory, so its old bytes are kept by then. The last gives that memory the derivatives of the solution. */
#include "plugin/expand/expansion.h"

#include "plugin/session/user_rules.h"
#include "rules/described.h"
#include "runtime/solve/site.h"

#include <float.h>

static const char model_mark[] = "ad-solve-model", factoriser_name[] = "__ad_once_solve_factorise";

static Array unknowns_of(const Inner *inner) {
    const Group *group = inner->expansion.request->input;
    return (Array){.start = inner->operands[group->value],
                   .batch = constant_i64(inner->expansion.context, 1),
                   .count = inner->operands[group->count],
                   .element = group->element};
}

static void draft_unknowns(Draft *draft, const Inner *inner, const char *word) {
    const Group *group = inner->expansion.request->input;
    draft_word(
        draft, word,
        arena_format(inner->expansion.arena, "%s%s", type_suffix(group->element), group->suffixes));
    draft_operand(draft, inner->operands[group->value]);
    draft_operand(draft, inner->operands[group->count]);
}

static void build_jacobian(Inner *inner, const char *kind, Value into) {
    Expansion *expansion = &inner->expansion;
    const Request *request = expansion->request;
    Array residual = reserve_array(expansion, unknowns_of(inner), 1);
    clear_array(expansion, residual, 1);
    Draft draft = draft_open(expansion, given(expansion, request->residual), "jacobian");
    draft_word(&draft, "into", kind);
    draft_operand(&draft, into);
    if (request->input->is_reached)
        draft_unknowns(&draft, inner, "reached-input");
    draft_word(&draft, "output", type_suffix(residual.element));
    draft_operand(&draft, residual.start);
    draft_operand(&draft, residual.count);
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (&request->groups[i] == request->input)
            draft_unknowns(&draft, inner, "input");
        else
            draft_plain_group(&draft, &request->groups[i], inner->operands);
    draft_finish(&draft);
    release_array(expansion, residual);
}

/* It returns the size of the factors. Its request waits until a derivative calls it. */
static Value define_factoriser(const Expansion *outer) {
    Inner inner = open_inner(outer, LLVMInt64TypeInContext(outer->context), false);
    const Expansion *expansion = &inner.expansion;
    Builder builder = expansion->builder;
    Array unknowns = unknowns_of(&inner);
    Type real = LLVMDoubleTypeInContext(outer->context), word = LLVMTypeOf(unknowns.batch);
    Value rounding = LLVMConstReal(real, unknowns.element == real ? DBL_EPSILON : FLT_EPSILON);
    int64_t n = 0;
    add_mark(inner.function, ON_DEMAND, "");
    /* A rerun skips the solver, and so could not find the residual's memory as that left it. */
    LLVMSetValueName2(inner.function, factoriser_name, strlen(factoriser_name));
    if (constant_integer(unknowns.count, &n) && n >= 0 && n <= MOST_DENSE_UNKNOWNS) {
        Value matrix = build_entry_alloca(builder, LLVMArrayType2(real, (uint64_t)(n * n)));
        build_jacobian(&inner, "=f64", matrix);
        return close_inner(&inner, call_helper(expansion, "__ad_solve_factor_dense",
                                               (Value[]){matrix, unknowns.count, rounding,
                                                         build_site(expansion)}));
    }
    Type type = LLVMArrayType2(word, sizeof(SolveSite) / sizeof(int64_t));
    Value own =
        address_of_global(builder, add_thread_local(builder_module(builder), type, "ad.solve"));
    build_jacobian(&inner, "=sparse", call_helper(expansion, "__ad_solve_jacobian", &own));
    return close_inner(&inner, call_helper(expansion, "__ad_solve_factor_sparse",
                                           (Value[]){own, rounding, build_site(expansion)}));
}

/* The words of a rule for a function of the request's parameters, and perhaps further ones. The model has a call of
 * its own that stands for the writing of the unknowns, since that one knows their size. */
static const char *describe_parameters(const Expansion *expansion, Value function, bool writes) {
    const Request *request = expansion->request;
    const char *words = "";
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        const Group *group = &request->groups[i];
        bool is_written = writes && group->kind != GROUP_CONST && group != request->input;
        const char *word = !is_pointer(LLVMTypeOf(LLVMGetParam(function, i))) ? "value"
                           : is_written                                       ? "writes"
                                                                              : "reads";
        words = arena_format(expansion->arena, "%s%s%s", words, i ? " " : "", word);
    }
    return words;
}

static void call_on_unknowns(const Inner *inner, const char *step, Value *arguments) {
    const Expansion *expansion = &inner->expansion;
    call_helper(expansion,
                arena_format(expansion->arena, "__ad_run_%s_%s", step,
                             c_name_of(expansion->request->input->element)),
                arguments);
}

static void build_residual(const Inner *inner, Array residual) {
    const Expansion *expansion = &inner->expansion;
    clear_array(expansion, residual, 1);
    call_with_operands(expansion, given(expansion, expansion->request->residual), inner->operands,
                       residual.start);
}

static void build_newton_steps(const Inner *inner, Value factors, Array residual) {
    const Expansion *expansion = &inner->expansion;
    Builder builder = expansion->builder;
    Array unknowns = unknowns_of(inner);
    Value zero = constant_i64(expansion->context, 0);
    Value order = call_helper(expansion, "__ad_solve_order", (Value[]){zero});
    Block before = LLVMGetInsertBlock(builder);
    Block loop = LLVMAppendBasicBlockInContext(expansion->context, inner->function, "");
    Block again = LLVMAppendBasicBlockInContext(expansion->context, inner->function, "");
    Block done = LLVMAppendBasicBlockInContext(expansion->context, inner->function, "");
    LLVMBuildBr(builder, loop);
    LLVMPositionBuilderAtEnd(builder, loop);
    Value step = LLVMBuildPhi(builder, LLVMTypeOf(zero), "");
    call_on_unknowns(
        inner, "newton",
        (Value[]){factors, unknowns.start, residual.start, unknowns.count, build_site(expansion)});
    Value next = LLVMBuildNSWAdd(builder, step, unknowns.batch, "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSLT, next, order, ""), again, done);
    LLVMPositionBuilderAtEnd(builder, again);
    build_residual(inner, residual);
    LLVMBuildBr(builder, loop);
    LLVMAddIncoming(step, (Value[]){zero, next}, (Block[]){before, again}, 2);
    LLVMPositionBuilderAtEnd(builder, done);
}

static Value define_model(const Expansion *outer) {
    Value solver = outer->request->function, factoriser = define_factoriser(outer);
    UserRules *rules = rules_for(outer->session, solver);
    rules->inactive_words = describe_parameters(outer, solver, true);
    add_mark(solver, IS_SOLVER, "");
    rules = rules_for(outer->session, factoriser);
    rules->is_library = outer->session->has_library_rules = true;
    rules->tangent_words = rules->adjoint_words = describe_parameters(outer, factoriser, false);

    Inner inner = open_inner(outer, result_type(solver), false);
    const Expansion *expansion = &inner.expansion;
    Array unknowns = unknowns_of(&inner);
    remove_mark(inner.function, IS_SOLVER);
    add_mark(inner.function, model_mark, "");
    call_on_unknowns(&inner, "forget", (Value[]){unknowns.start, unknowns.count});
    Value result = call_with_operands(expansion, solver, inner.operands, NULL);
    call_on_unknowns(&inner, "solved", (Value[]){unknowns.start, unknowns.count});
    Array residual = reserve_array(expansion, unknowns, 1);
    build_residual(&inner, residual);
    Value bytes = call_with_operands(expansion, factoriser, inner.operands, NULL);
    Type pointer = pointer_type(expansion->context);
    Value factors = build_named_call(expansion->builder, "malloc", pointer, &bytes, 1);
    call_helper(expansion, "__ad_once_solve_take_factors", (Value[]){factors, bytes});
    build_newton_steps(&inner, factors, residual);
    LLVMBuildFree(expansion->builder, factors);
    release_array(expansion, residual);
    /* In memory of its own, the last residual needs no derivative. */
    residual = reserve_array(expansion, unknowns, 1);
    build_residual(&inner, residual);
    release_array(expansion, residual);
    return close_inner(&inner, result);
}

Value expand_solve(Expansion *expansion) {
    const Request *request = expansion->request;
    Value solver = request->function;
    given_count(expansion, request->input->count);
    Inner inner = open_inner(expansion, result_type(solver), false);
    Value solve =
        close_inner(&inner, call_with_operands(&inner.expansion, solver, inner.operands, NULL));
    rules_for(expansion->session, solve)->same_as = define_model(expansion);
    Value result =
        call_with_operands(expansion, solve, operands_of(expansion->arena, request->call), NULL);
    return is_float(LLVMTypeOf(result)) ? result : LLVMConstNull(LLVMTypeOf(request->call));
}

static void raise_orders(Copy *copy UNUSED, Value original UNUSED, Value clone) {
    Builder builder = LLVMCreateBuilderInContext(context_of(clone));
    each_instruction (call, clone)
        if (calls_function(call, "__ad_solve_order")) {
            position_before(builder, call);
            LLVMSetOperand(
                call, 0,
                LLVMBuildAdd(builder, operand(call, 0), constant_i64(context_of(call), 1), ""));
        }
    LLVMDisposeBuilder(builder);
}

/* A program that only solves needs no library for the derivative. */
static void drop_models(Session *session) {
    const char *const marks[] = {model_mark, ON_DEMAND};
    for (unsigned i = 0; i < COUNT_OF(marks); i++)
        each_function (function, session->unit->module)
            if (has_mark(function, marks[i]) && !LLVMGetFirstUse(function))
                LLVMDeleteFunction(function);
}

const Feature solve_feature = {.lower = raise_orders, .close_module = drop_models};
