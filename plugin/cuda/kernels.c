/* A derivative kernel is nothing but a request for the plain one. Which pointers are constant is
 * known only on the host, so it is told at run time. */
#include "plugin/cuda/kernels.h"

#include "ir/bridge.h"
#include "plugin/cuda/lower.h"
#include "plugin/generate/shadows.h"
#include "plugin/prepare/copy.h"
#include "runtime/cuda/demands.h"

#include <stdlib.h>

/* Marks a derivative kernel with the threads of a block that its bounded form must fit. */
#define NEEDS_BOUND "ad-needs-bound"

static Value open_function(Unit *unit, Value kernel, const Types *parameters, const char *suffix) {
    Value function = function_like(kernel, LLVMVoidTypeInContext(unit->context), parameters);
    const char *name = arena_format(unit->arena, "%s%s", name_of(kernel), suffix);
    LLVMSetValueName2(function, name, strlen(name));
    open_block(unit->builder, function);
    return function;
}

static void pass_leaf(Builder builder, Value kernel, const Leaf *leaf, Value value,
                      Value *arguments) {
    Value *argument = &arguments[leaf->parameter];
    Type whole = by_value_type(kernel, leaf->parameter);
    if (!whole) {
        *argument = LLVMBuildTruncOrBitCast(builder, value,
                                            LLVMTypeOf(LLVMGetParam(kernel, leaf->parameter)), "");
        return;
    }
    if (!*argument)
        *argument = LLVMBuildAlloca(builder, whole, "");
    Value address = build_offset(builder, *argument, constant_i64(context_of(value), leaf->offset));
    LLVMSetAlignment(LLVMBuildStore(builder, value, address), 1);
}

/* Takes the leaves, and calls the kernel as a function. Only private copies of it are ever run. */
static Value build_body(Unit *unit, Value kernel, const Description *description) {
    Types types = {0};
    vec_each (leaf, &description->leaves)
        vec_push(unit->arena, &types, leaf->type);
    Value body = open_function(unit, kernel, &types, "__ad_body");
    Value *arguments = arena_array(unit->arena, Value, LLVMCountParams(kernel));
    for (unsigned i = 0; i < types.count; i++)
        pass_leaf(unit->builder, kernel, &description->leaves.at[i], LLVMGetParam(body, i),
                  arguments);
    build_call(unit->builder, kernel, arguments, LLVMCountParams(kernel));
    LLVMBuildRetVoid(unit->builder);
    return body;
}

Value demands_of(Unit *unit, Value derived) {
    enum { GLOBAL_SPACE = 1 };
    const char *name = arena_format(unit->arena, "%s" DEMANDS_SUFFIX, name_of(derived));
    Value variable = LLVMGetNamedGlobal(unit->module, name);
    if (variable)
        return variable;
    Type type = LLVMArrayType2(LLVMInt8TypeInContext(unit->context), MOST_TERMS * sizeof(Term));
    variable = LLVMAddGlobalInAddressSpace(unit->module, type, name, GLOBAL_SPACE);
    LLVMSetLinkage(variable, LLVMWeakODRLinkage);
    LLVMSetInitializer(variable, LLVMConstNull(type));
    return variable;
}

/* A derivative needs more registers than the plain kernel, whose bounds would make it spill. The host takes
 * a bounded form only for a block that the other does not fit. */
static void lift_bounds(Unit *unit, Value derived, unsigned threads) {
    unsigned promised = (unsigned)strtoul(mark_of(derived, "nvvm.maxntid"), NULL, 10);
    if (threads > ROOMY_THREADS)
        add_mark(
            derived, NEEDS_BOUND,
            arena_format(unit->arena, "%u", promised && promised < threads ? promised : threads));
    remove_mark(derived, "nvvm.maxntid");
    remove_mark(derived, "nvvm.minctasm");
    remove_mark(derived, "nvvm.maxnreg");
}

/* Unless it is told that one block is enough, ptxas spills to fit more. */
void add_bounded_kernels(Unit *unit) {
    each_function (derived, unit->module) {
        if (!has_mark(derived, NEEDS_BOUND) || LLVMIsDeclaration(derived))
            continue;
        Value bounded = bridge_clone_function(derived);
        const char *name = arena_format(unit->arena, "%s" BOUNDED_SUFFIX, name_of(derived));
        LLVMSetValueName2(bounded, name, strlen(name));
        LLVMSetLinkage(bounded, LLVMWeakODRLinkage);
        LLVMSetFunctionCallConv(bounded, LLVMPTXKernelCallConv);
        add_mark(bounded, "nvvm.maxntid", mark_of(derived, NEEDS_BOUND));
        add_mark(bounded, "nvvm.minctasm", "1");
        remove_mark(bounded, NEEDS_BOUND);
    }
}

static Value open_kernel(Unit *unit, Value kernel, const Description *description,
                         bool is_adjoint) {
    Types types = {0};
    vec_each (leaf, &description->leaves) {
        vec_push(unit->arena, &types, leaf->type);
        if (leaf->kind != LEAF_INTEGER)
            vec_push(unit->arena, &types, is_adjoint ? pointer_type(unit->context) : leaf->type);
    }
    for (unsigned i = 0; is_adjoint && i < TAPE_PARAMETERS; i++)
        vec_push(unit->arena, &types,
                 i == TAPE_MEMORY ? pointer_type(unit->context)
                                  : LLVMInt64TypeInContext(unit->context));
    Value derived =
        open_function(unit, kernel, &types, is_adjoint ? ADJOINT_SUFFIX : TANGENT_SUFFIX);
    LLVMSetLinkage(derived, LLVMWeakODRLinkage);
    LLVMSetFunctionCallConv(derived, LLVMPTXKernelCallConv);
    add_mark(derived, DERIVED_KERNEL, "");
    lift_bounds(unit, derived, description->most_threads);
    demands_of(unit, derived);
    return derived;
}

/* A thread's share of the adjoint of a number, and where the host wants the sum. */
typedef struct {
    Value share, sum;
} Sum;

static void add_share(Session *session, Sum sum) {
    Builder builder = session->unit->builder;
    Type type = LLVMGetAllocatedType(sum.share);
    Value to = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, sum.sum, ""),
                               build_entry_alloca(builder, type), sum.sum, "");
    build_atomic_addition(session, builder, to, LLVMBuildLoad2(builder, type, sum.share, ""));
}

static void build_request(Unit *unit, Values *operands, const char *words) {
    Type pointer = pointer_type(unit->context);
    Type type = LLVMFunctionType(LLVMDoubleTypeInContext(unit->context),
                                 (Type[]){pointer, pointer, pointer}, FIXED_OPERANDS, true);
    operands->at[WORDS_OPERAND] = LLVMBuildGlobalString(unit->builder, words, "ad.words");
    build_call(unit->builder, declare_function(unit->module, "__ad_request", type), operands->at,
               operands->count);
}

static void build_derivative(Session *session, Value call, const Description *description,
                             Value body, bool is_adjoint) {
    Unit *unit = session->unit;
    Arena *arena = unit->arena;
    Value derived = open_kernel(unit, operand(call, FUNCTION_OPERAND), description, is_adjoint);
    const char *words = is_adjoint ? "reverse runtime_activity" : "forward runtime_activity";
    Values operands = {(Value[]){body, NULL, operand(call, SHAPES_OPERAND)}, 3, 3};
    VEC(Sum) sums = {0};
    unsigned next = 0;
    vec_each (leaf, &description->leaves) {
        vec_push(arena, &operands, LLVMGetParam(derived, next++));
        Value companion = leaf->kind == LEAF_INTEGER ? NULL : LLVMGetParam(derived, next++);
        bool is_constant = !companion || strcmp(leaf->element, ":int") == 0;
        words = arena_format(arena, "%s %s%s", words, is_constant ? "const" : "dup", leaf->shape);
        if (is_adjoint && is_float(leaf->type)) {
            vec_push(arena, &sums, (Sum){build_entry_alloca(unit->builder, leaf->type), companion});
            companion = vec_last(&sums).share;
            LLVMBuildStore(unit->builder, LLVMConstNull(leaf->type), companion);
        }
        if (!is_constant)
            vec_push(arena, &operands, companion);
    }
    build_request(unit, &operands, words);
    vec_each (sum, &sums)
        add_share(session, *sum);
    LLVMBuildRetVoid(unit->builder);
}

void derive_kernel(Session *session, Value call, const Description *description) {
    Value body = build_body(session->unit, operand(call, FUNCTION_OPERAND), description);
    if (description->has_tangent)
        build_derivative(session, call, description, body, false);
    if (description->has_adjoint)
        build_derivative(session, call, description, body, true);
}
