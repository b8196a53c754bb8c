/* A sparse Jacobian is a loop in which the runtime chooses the next step, seeds its shadows and collects its
 * results: see runtime/sparse/state.c. Each step that the function allows is one request. */
#include "plugin/expand/sweeps.h"

#include "ir/diagnostics.h"
#include "runtime/sparse/steps.h"

/* Most matrices that need both modes have only a few long rows. */
enum { FORWARD_WIDTH = 8, BACKWARD_WIDTH = 4 };

typedef struct {
    const Jacobian *jacobian;
    unsigned facts, width[2]; /* backward comes second */
    Value flags[2][2];        /* of the layouts, by mode and then by array */
    Value state, tape;        /* the second is a slot */
} Sparse;

static bool has_fact(const Sparse *sparse, unsigned fact) { return sparse->facts & fact; }

/* A mode that was not asked for is left out if it would be refused, and the other would not. */
static unsigned facts_of(const Jacobian *jacobian) {
    const Request *request = jacobian->request;
    Changes changes = jacobian->expansion->changes;
    bool forward = !changes.are_lasting && !request->backward &&
                   (request->forward || !changes.lacks_rule[false] || changes.lacks_rule[true]);
    bool traces = !changes.are_lasting && !changes.hides_dependencies;
    bool backward = !forward || (!request->forward && traces && !changes.lacks_rule[true]);
    bool in_place = is_in_place(jacobian), is_mapped = has_contexts(request);
    return (forward ? MAY_SWEEP_FORWARD : 0) | (backward ? MAY_SWEEP_BACKWARD : 0) |
           (traces ? MAY_TRACE : 0) | (request->is_symmetric ? IS_HESSIAN : 0) |
           (in_place ? IS_IN_PLACE : 0) |
           (changes.of_input || in_place || is_mapped ? CHANGES_SEEDS : 0) |
           (changes.reads_output || in_place || is_mapped ? READS_OUTPUT : 0) |
           (changes.of_state || changes.prints ? HAS_EFFECTS : 0);
}

static Value number_bytes(const Jacobian *jacobian, Array array) {
    return constant(jacobian, allocated_bytes(builder_module(jacobian->builder), array.element));
}

static Value open_state(Sparse *sparse) {
    const Jacobian *jacobian = sparse->jacobian;
    const Expansion *expansion = jacobian->expansion;
    Builder builder = jacobian->builder;
    Value layouts = constant(jacobian, 0);
    for (unsigned bit = 0; bit < 4; bit++) {
        Value *flag = &sparse->flags[bit / 2][bit % 2];
        *flag = bit % 2 && is_in_place(jacobian) ? flag[-1] : add_layout_flag(jacobian);
        Value mask = LLVMBuildSelect(builder, load_layout_flag(jacobian, *flag),
                                     constant(jacobian, 1 << bit), constant(jacobian, 0), "");
        layouts = LLVMBuildOr(builder, layouts, mask, "");
    }
    return call_helper(expansion, "__ad_sparse_open",
                       (Value[]){given(expansion, jacobian->request->into), build_site(expansion),
                                 constant(jacobian, sparse->facts), jacobian->x.count,
                                 number_bytes(jacobian, jacobian->x), jacobian->y.count,
                                 number_bytes(jacobian, jacobian->y),
                                 constant(jacobian, sparse->width[false]),
                                 constant(jacobian, sparse->width[true]), layouts});
}

static Shadow shadow_now(const Sparse *sparse, Step step, bool is_output) {
    const Jacobian *jacobian = sparse->jacobian;
    Value arguments[] = {sparse->state, constant(jacobian, is_output)};
    Array array = array_at(is_output ? jacobian->y : jacobian->x,
                           call_helper(jacobian->expansion, "__ad_sparse_shadow", arguments));
    array.spacing = call_helper(jacobian->expansion, "__ad_sparse_spacing", arguments);
    return (Shadow){.array = array,
                    .is_interleaved = step <= STEP_DETECT
                                          ? add_layout_flag(jacobian)
                                          : sparse->flags[step != STEP_FORWARD][is_output]};
}

static void build_sweep(const Sparse *sparse, Step step) {
    static const char *const modes[STEPS] = {[STEP_CHECK] = "forward quiet dependencies",
                                             [STEP_DETECT] = "forward quiet dependencies",
                                             [STEP_FORWARD] = "forward quiet",
                                             [STEP_AUGMENT] = "augment unchanged",
                                             [STEP_ADJOINT] = "adjoint unchanged keep"};
    const Jacobian *jacobian = sparse->jacobian;
    Expansion *expansion = jacobian->expansion;
    unsigned width = step <= STEP_DETECT ? 1 : sparse->width[step != STEP_FORWARD];
    Shadow dx = shadow_now(sparse, step, false);
    Shadow dy = is_in_place(jacobian) ? dx : shadow_now(sparse, step, true);
    Draft draft = draft_open(expansion, jacobian->request->function, modes[step]);
    draft_width(&draft, width);
    if (step == STEP_ADJOINT) {
        draft_operand(&draft, load_slot(jacobian->builder, sparse->tape));
        ignore_result(&draft, width);
    } else if (step > STEP_DETECT) {
        pass_primal(&draft);
    }
    if (step == STEP_DETECT) {
        draft_word(&draft, "graph", "");
        draft_operand(&draft,
                      call_helper(expansion, "__ad_sparse_graph", (Value[]){sparse->state}));
    }
    if (step <= STEP_FORWARD && expansion->changes.of_state) {
        draft_word(&draft, "undo", "");
        draft_operand(&draft, constant_true(expansion->context));
    }
    Value result = finish_sweep(jacobian, &draft, &dx, &dy, width);
    if (step == STEP_AUGMENT)
        LLVMBuildStore(jacobian->builder, result, sparse->tape);
}

static void build_plain_call(const Jacobian *jacobian) {
    const Expansion *expansion = jacobian->expansion;
    const Request *request = jacobian->request;
    Value result = call_with_operands(expansion, request->function,
                                      operands_of(expansion->arena, request->call), NULL);
    if (request->primal)
        LLVMBuildStore(jacobian->builder, result, given(expansion, request->primal));
}

static bool may_take(const Sparse *sparse, Step step) {
    return step <= STEP_DETECT    ? has_fact(sparse, MAY_TRACE)
           : step == STEP_FORWARD ? has_fact(sparse, MAY_SWEEP_FORWARD)
                                  : step == STEP_PLAIN || has_fact(sparse, MAY_SWEEP_BACKWARD);
}

static void build_steps(const Sparse *sparse) {
    const Jacobian *jacobian = sparse->jacobian;
    Builder builder = jacobian->builder;
    Block loop = new_block(jacobian), done = new_block(jacobian);
    LLVMBuildBr(builder, loop);
    LLVMPositionBuilderAtEnd(builder, loop);
    Value next = call_helper(jacobian->expansion, "__ad_sparse_next", (Value[]){sparse->state});
    Value choice = LLVMBuildSwitch(builder, next, done, STEPS);
    for (Step step = STEP_CHECK; step < STEPS; step++) {
        if (!may_take(sparse, step))
            continue;
        Block block = new_block(jacobian);
        LLVMAddCase(choice, LLVMConstInt(LLVMTypeOf(next), step, false), block);
        LLVMPositionBuilderAtEnd(builder, block);
        if (step == STEP_PLAIN)
            build_plain_call(jacobian);
        else
            build_sweep(sparse, step);
        LLVMBuildBr(builder, loop);
    }
    LLVMPositionBuilderAtEnd(builder, done);
}

void build_sparse_sweeps(const Jacobian *jacobian) {
    const Expansion *expansion = jacobian->expansion;
    const Request *request = jacobian->request;
    Sparse sparse = {jacobian, facts_of(jacobian), .width = {FORWARD_WIDTH, BACKWARD_WIDTH}};
    if (request->has_width)
        sparse.width[false] = sparse.width[true] = request->width;
    if (!has_fact(&sparse, MAY_TRACE))
        remark(expansion->session->unit, request->call,
               arena_format(expansion->arena,
                            "takes as many directions as a dense matrix, since the function %s",
                            expansion->changes.are_lasting
                                ? "has effects that must not be repeated"
                                : "hides from the compiler what depends on what"));
    sparse.state = open_state(&sparse);
    sparse.tape = in_new_slot(jacobian->builder, LLVMConstNull(pointer_type(expansion->context)));
    Arrays kept = arrays_to_restore(jacobian, has_fact(&sparse, READS_OUTPUT));
    vec_each (array, &kept)
        call_helper(expansion, "__ad_sparse_keep",
                    (Value[]){sparse.state, array->start, array_bytes(expansion, *array)});
    build_steps(&sparse);
    call_helper(expansion, "__ad_discard", (Value[]){load_slot(jacobian->builder, sparse.tape)});
}
