/* Errors at compile time, and checks at run time for what only run time can tell. */
#include "plugin/generate/shadows.h"

Value build_problem_text(const Derivation *derivation, Problem problem) {
    Values calls = call_chain(derivation->program, problem.instruction);
    return problem_string(derivation->unit, problem, &calls);
}

void fail_if(Derivation *derivation, Builder builder, Value condition, Problem problem) {
    Values calls = call_chain(derivation->program, problem.instruction);
    runtime_fail_if(&derivation->session->runtime, builder, condition,
                    describe_problem(derivation->unit, problem, &calls));
}

static void fail_at(Derivation *derivation, Problem problem) {
    position_before(derivation->builder, problem.instruction);
    fail_if(derivation, derivation->builder, constant_true(derivation->unit->context), problem);
}

static bool is_guessed(const Derivation *derivation, Value instruction) {
    return is_guess(instruction) || body_of(derivation, function_of(instruction))->is_guessed;
}

/* A call that runs a function which could not be copied is blamed on what is wrong in there. */
static Occurrence occurrence_of(Derivation *derivation, Problem problem) {
    Value call = LLVMIsACallInst(problem.instruction);
    Values calls = call_chain(derivation->program, problem.instruction);
    const Problem *refusal = NULL;
    for (unsigned i = call ? operand_count(call) + 1 : 0; i > 0 && !refusal; i--)
        refusal = map_get(&derivation->copy.refusal_of, operand(call, i - 1));
    if (!refusal)
        return (Occurrence){problem, calls};
    Values longer = {0};
    vec_push(derivation->arena, &longer, problem.instruction);
    vec_each (call, &calls)
        vec_push(derivation->arena, &longer, *call);
    return (Occurrence){*refusal, longer};
}

/* What comes of lost precision is left to run time, unless every run gets there. */
static bool is_certain(const Derivation *derivation, const Finding *finding) {
    Value instruction = finding->problem.instruction;
    return finding->failure == FAILS_ALWAYS && !is_guessed(derivation, instruction) &&
           (!derivation->types->has_given_up || always_runs(derivation->program, instruction));
}

void refuse(Derivation *derivation, Problem problem) {
    if (problem.cause)
        vec_push(derivation->arena, &derivation->copy.findings, (Finding){problem, FAILS_ALWAYS});
}

void retire_failing_calls(Derivation *derivation) {
    vec_each (finding, &derivation->copy.findings)
        if ((finding->failure == FAILS_ALWAYS || finding->failure == FAILS_IF_REACHED) &&
            LLVMIsACallInst(finding->problem.instruction) &&
            operation_of(derivation->program, finding->problem.instruction) == OPERATION_OPAQUE)
            add_mark(finding->problem.instruction, FAILS_WHEN_REACHED, "");
}

bool report_findings(Derivation *derivation) {
    Arena *arena = derivation->arena;
    VEC(Occurrences *) causes = {0};
    Map with_cause = {0};
    vec_each (finding, &derivation->copy.findings) {
        if (!is_certain(derivation, finding))
            continue;
        Occurrence occurrence = occurrence_of(derivation, finding->problem);
        const char *cause = occurrence.problem.cause;
        const void *key =
            LLVMMDStringInContext2(derivation->unit->context, cause, strcspn(cause, "\n"));
        if (!map_get(&with_cause, key)) {
            vec_push(arena, &causes, arena_new(arena, Occurrences));
            map_set(arena, &with_cause, key, vec_last(&causes));
        }
        vec_push(arena, (Occurrences *)map_get(&with_cause, key), occurrence);
    }
    vec_each (cause, &causes)
        report_cause(derivation->unit, *cause);
    return !causes.count;
}

static void check_destination(Derivation *derivation, Map *known, Problem problem) {
    Value write = problem.instruction;
    Value is_varied = build_write_is_varied(derivation, known, write);
    Value is_constant = place_of(derivation, write, accessed_pointer(write)).is_constant;
    position_before(derivation->builder, write);
    fail_if(derivation, derivation->builder,
            LLVMBuildAnd(derivation->builder, is_constant, is_varied, ""), problem);
}

static void check_length(Derivation *derivation, Problem problem) {
    Builder builder = derivation->builder;
    Value copy = problem.instruction;
    Value room =
        build_i64(derivation, room_of_copy(derivation->activity, copy, is_reverse(derivation)));
    position_before(builder, copy);
    fail_if(derivation, builder,
            LLVMBuildICmp(builder, LLVMIntUGT, build_size(builder, copy), room, ""), problem);
}

void build_checks(Derivation *derivation) {
    Map variedness = {0};
    vec_each (finding, &derivation->copy.findings)
        if (finding->failure == FAILS_IF_CONSTANT)
            check_destination(derivation, &variedness, finding->problem);
        else if (finding->failure == FAILS_IF_LONGER)
            check_length(derivation, finding->problem);
        else
            fail_at(derivation, finding->problem);
    vec_each (call, &derivation->program->instructions)
        if (is_unreachable_call(derivation->types, *call) && !has_mark(*call, FAILS_WHEN_REACHED))
            fail_at(derivation,
                    (Problem){*call,
                              "this indirect call has no derivative: its callee is null "
                              "or of another type",
                              "call the function through a pointer of its own type"});
    report_suspects(derivation);
    point_out_roundings(derivation);
}
