/* The gradient of a scalar function into a buffer, and second derivatives as forward derivatives of
 * a function that computes it. */
#include "plugin/expand/expansion.h"

static Array given_input(const Expansion *expansion) {
    return given_array(expansion, expansion->request->input, constant_i64(expansion->context, 1));
}

/* The caller's buffer of the input's size and type. */
static Array given_result(const Expansion *expansion, Array x, unsigned operand_index) {
    Array result = array_at(x, given(expansion, operand_index));
    check_apart(expansion, result, x, "the derivative would overwrite the input",
                "give it memory of its own");
    return result;
}

static Value finish_with_value(Draft *draft) {
    Builder builder = draft->expansion->builder;
    Type type = result_type(draft->expansion->request->function);
    Value slot = build_entry_alloca(builder, type);
    draft_word(draft, "primal", "");
    draft_operand(draft, slot);
    draft_finish(draft);
    return LLVMBuildLoad2(builder, type, slot, "");
}

static void draft_dup(Draft *draft, const char *suffixes, Value pointer, Value shadow) {
    draft_word(draft, "dup", suffixes);
    draft_operand(draft, pointer);
    draft_operand(draft, shadow);
}

/* Without a shadow, it is a Jacobian's input. */
static void draft_input(Draft *draft, const Value *operands, Value shadow) {
    const Request *request = draft->expansion->request;
    const Group *input = request->input;
    if (!shadow) {
        draft_plain_group(draft, input, operands);
        draft_operand(draft, operands[input->count]);
    } else if (has_contexts(request)) {
        draft_by_address(draft, input, operands[input->value], &shadow, 1, operands[input->count]);
    } else {
        draft_dup(draft, input->suffixes, operands[input->value], shadow);
    }
}

static void draft_groups(Draft *draft, const Value *operands, Value shadow) {
    const Request *request = draft->expansion->request;
    if (request->input->is_reached)
        draft_input(draft, operands, shadow);
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (&request->groups[i] == request->input)
            draft_input(draft, operands, shadow);
        else
            draft_plain_group(draft, &request->groups[i], operands);
}

static Value build_gradient(Expansion *expansion, const Value *operands, Array gradient) {
    clear_array(expansion, gradient, 1);
    Draft draft = draft_open(expansion, expansion->request->function, "reverse");
    if (expansion->request->budget) {
        draft_word(&draft, "budget", "");
        draft_operand(&draft, operands[expansion->request->budget]);
    }
    draft_groups(&draft, operands, gradient.start);
    return finish_with_value(&draft);
}

Value expand_gradient(Expansion *expansion) {
    const Request *request = expansion->request;
    return build_gradient(expansion, operands_of(expansion->arena, request->call),
                          given_result(expansion, given_input(expansion), request->into));
}

/* The gradient as an inner function, which takes the buffer. */
static Value define_gradient_function(const Expansion *expansion) {
    const Request *request = expansion->request;
    Inner inner = open_inner(expansion, result_type(request->function), true);
    Array gradient = {.start = LLVMGetLastParam(inner.function),
                      .batch = constant_i64(expansion->context, 1),
                      .count = inner.operands[request->input->count],
                      .element = request->input->element};
    return close_inner(&inner, build_gradient(&inner.expansion, inner.operands, gradient));
}

/* Starts a request on the gradient function, with all groups but the buffer's. */
static Draft open_second_order(Expansion *expansion, const char *mode, Value shadow) {
    const Request *request = expansion->request;
    Draft draft = draft_open(expansion, define_gradient_function(expansion), mode);
    if (request->has_width)
        draft_width(&draft, request->width);
    draft_groups(&draft, operands_of(expansion->arena, request->call), shadow);
    Indices further = further_operands(expansion);
    vec_each (index, &further) {
        draft_word(&draft, "const", "");
        draft_operand(&draft, given(expansion, *index));
    }
    return draft;
}

static Array open_gradient(const Expansion *expansion, Array x) {
    unsigned wanted = expansion->request->gradient;
    return wanted ? given_result(expansion, x, wanted) : reserve_array(expansion, x, 1);
}

static void close_gradient(const Expansion *expansion, Array gradient) {
    if (!expansion->request->gradient)
        release_array(expansion, gradient);
}

Value expand_hessian(Expansion *expansion) {
    const Request *request = expansion->request;
    Array gradient = open_gradient(expansion, given_input(expansion));
    Draft draft = open_second_order(expansion, "jacobian forward symmetric", NULL);
    draft_word(&draft, "output", type_suffix(gradient.element));
    draft_operand(&draft, gradient.start);
    draft_operand(&draft, gradient.count);
    draft_word(&draft, "into", is_sparse(request) ? "=sparse" : type_suffix(request->into_element));
    draft_operand(&draft, given(expansion, request->into));
    Value value = finish_with_value(&draft);
    close_gradient(expansion, gradient);
    return value;
}

Value expand_hessian_vector(Expansion *expansion) {
    const Request *request = expansion->request;
    Array x = given_input(expansion), product = given_result(expansion, x, request->into);
    Array gradient = open_gradient(expansion, x);
    if (request->gradient)
        check_apart(expansion, product, gradient, "the product and the gradient overlap",
                    "give each memory of its own");
    /* A tangent is overwritten wherever its primal is, and the direction is the caller's. */
    Array tangent = reserve_array(expansion, x, 1);
    copy_array(expansion, tangent.start, array_at(x, given(expansion, request->along)));
    clear_array(expansion, product, 1);
    Draft draft = open_second_order(expansion, "forward", tangent.start);
    draft_dup(&draft, "", gradient.start, product.start);
    Value value = finish_with_value(&draft);
    release_array(expansion, tangent);
    close_gradient(expansion, gradient);
    return value;
}
