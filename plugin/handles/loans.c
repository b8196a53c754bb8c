/* A handle from before the entry call may keep the addresses of the caller's arrays, as a plan of FFTW's or
 * a persistent request of MPI's does. Memory under `ad_dup` has its shadow only by its own name.
 *
 * So the entry code lists its *names*: the pointers among its arguments, the pointers in their first
 * elements, and the globals. runtime/contexts/loans.c finds the kept arrays in those. The root then passes
 * each name that may hold one to the family, whose code stores it in the handle, and is differentiated. */
#include "plugin/handles/handles.h"

#include "ir/bridge.h"
#include "plugin/generate/entry.h"
#include "runtime/contexts/loans.h"
#include "typeanalysis/shape.h"

#include <stdlib.h>

enum { MOST_POINTERS = 64, FEWEST_CONSTANTS = 3 };

/* An argument, or a pointer in it. */
typedef struct {
    unsigned parameter;
    int64_t offset;
    const Shape *shape; /* or null */
    unsigned flags;
} Lender;

typedef VEC(Lender) Lenders;

/* What is lent is collapsed, so a struct with fewer numbers in a row is spared that. */
static bool has_array(const Shape *shape, int64_t fewest) {
    bool is_all = shape->fields.count > 0, is_any = false;
    vec_each (field, &shape->fields) {
        is_all &= !(field->kind & ~(Kinds)KINDS_WHOLE_FLOATS);
        is_any |= field->kind & KINDS_WHOLE_FLOATS && field->extent.bytes >= fewest * field->unit;
    }
    return is_all || is_any;
}

static bool may_lead_to_floats(const Field *pointer) {
    if (pointer->pointee)
        vec_each (field, &pointer->pointee->fields)
            if (field->kind != KIND_INTEGER)
                return true;
    return !pointer->pointee || !pointer->pointee->fields.count;
}

static int64_t pointers_in(const Field *field) {
    int64_t count = field->extent.bytes / field->unit;
    return count < MOST_POINTERS ? count : MOST_POINTERS;
}

/* Only the first element of an argument is known to be there. */
static void add_lenders(Arena *arena, Lenders *lenders, unsigned parameter, const Input *input,
                        int64_t fewest) {
    const Shape *shape = input->shape && input->shape->bytes ? input->shape : NULL;
    bool is_shadowed = input->world == WORLD_SHADOWED, may_lend = input->world != WORLD_CONTEXT;
    fewest = is_shadowed ? fewest : FEWEST_CONSTANTS;
    bool lends = shape ? has_array(shape, fewest) : is_shadowed || input->world == WORLD_SCRATCH;
    unsigned whole = lenders->count;
    vec_push(arena, lenders, (Lender){parameter, 0, shape, may_lend && lends ? NAME_LENDS : 0});
    if (!shape)
        return;
    vec_each (field, &shape->fields) {
        if (!(field->kind & KIND_POINTER) || !may_lead_to_floats(field))
            continue;
        lenders->at[whole].flags |= NAME_LEADS_ON;
        lends = may_lend && field->pointee && has_array(field->pointee, fewest);
        for (int64_t i = 0; i < pointers_in(field); i++)
            vec_push(arena, lenders,
                     (Lender){parameter, field->extent.start.low + i * field->unit, field->pointee,
                              NAME_IS_MEMBER | (lends ? NAME_LENDS : 0)});
    }
}

/* The same for any `fewest`, but for NAME_LENDS. */
static Lenders lenders_of(Arena *arena, const Request *request, int64_t fewest) {
    Lenders lenders = {0};
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (is_pointer(LLVMTypeOf(LLVMGetParam(request->function, i))))
            add_lenders(arena, &lenders, i, &request->inputs[i], fewest);
    return lenders;
}

static Value address_in(Builder builder, Value pointer, int64_t offset) {
    if (!offset)
        return pointer;
    return LLVMBuildSelect(
        builder, LLVMBuildIsNull(builder, pointer, ""), pointer,
        build_offset(builder, pointer, constant_i64(context_of(pointer), offset)), "");
}

/* The root. */

static const char fewest_mark[] = "ad-lends-arrays-of";

/* 0 if it lends nothing. */
static int64_t fewest_of(Value root) {
    return has_mark(root, fewest_mark) ? strtoll(mark_of(root, fewest_mark), NULL, 10) : 0;
}

void lend_arguments(const Copy *copy, Value lend, Value lend_member, int64_t fewest) {
    Builder builder = copy->unit->builder;
    Lenders lenders = lenders_of(copy->unit->arena, copy->request, fewest);
    for (unsigned i = 0; i < lenders.count; i++) {
        const Lender *lender = &lenders.at[i];
        if (lender->flags & NAME_LENDS)
            build_call(builder, lender->flags & NAME_IS_MEMBER ? lend_member : lend,
                       (Value[]){address_in(builder, LLVMGetParam(copy->root, lender->parameter),
                                            lender->offset),
                                 constant_i64(copy->unit->context, i)},
                       2);
    }
    /* With two families, the entry code must not promise what only one of them does. */
    if (fewest_of(copy->root) < fewest)
        add_mark(copy->root, fewest_mark, arena_format(copy->unit->arena, "%d", (int)fewest));
    add_mark(copy->root, MAPS_GLOBALS, ""); /* a handle may keep one of those too */
}

/* The entry code. */

static void note_variable(Derivation *derivation, Value variable, Value call) {
    Builder builder = derivation->builder;
    position_before(builder, call);
    build_runtime_call(derivation, "__ad_loans_note",
                       (Value[]){variable, build_size(builder, variable)});
    position_before(builder, LLVMIsAInvokeInst(call) ? first_non_phi(LLVMGetNormalDest(call))
                                                     : LLVMGetNextInstruction(call));
    build_runtime_call(derivation, "__ad_loans_note",
                       (Value[]){variable, build_i64(derivation, 0)});
}

static Value object_behind(Value pointer) {
    while (origin_of(base_of(pointer)) != pointer)
        pointer = origin_of(base_of(pointer));
    return pointer;
}

static void note_pointees(Derivation *derivation, Value address, Value call) {
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
        Value user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user))
            note_pointees(derivation, user, call);
        else if (LLVMIsAStoreInst(user) && operand(user, 1) == address &&
                 is_static_alloca(object_behind(operand(user, 0))))
            note_variable(derivation, object_behind(operand(user, 0)), call);
    }
}

/* Tells run time of the local variables that the call is given, here or in the file's callers of this
 * function, and of those that they point to. */
static void note_variables(Derivation *derivation, Value pointer, Value call, Set *seen) {
    Value base = object_behind(pointer);
    if (is_static_alloca(base) ||
        (LLVMIsAAllocaInst(base) && base == base_of(pointer) && LLVMIsACallInst(call))) {
        note_pointees(derivation, base, call);
        note_variable(derivation, base, call);
    }
    if (!LLVMIsAArgument(base) || !set_add(derivation->arena, seen, base))
        return;
    for (LLVMUseRef use = LLVMGetFirstUse(function_of(base)); use; use = LLVMGetNextUse(use)) {
        Value caller = LLVMGetUser(use);
        if ((LLVMIsACallInst(caller) || LLVMIsAInvokeInst(caller)) &&
            LLVMGetCalledValue(caller) == function_of(base) &&
            parameter_index(base) < LLVMGetNumArgOperands(caller))
            note_variables(derivation, operand(caller, parameter_index(base)), caller, seen);
    }
}

static void add_name(Derivation *derivation, Value primal, Value shadow, Value first_bytes,
                     Value shadow_bytes, unsigned flags) {
    build_runtime_call(derivation, "__ad_loans_name",
                       (Value[]){primal, shadow ? shadow : LLVMConstNull(LLVMTypeOf(primal)),
                                 first_bytes,
                                 shadow_bytes ? shadow_bytes : build_i64(derivation, 0),
                                 build_i64(derivation, flags)});
}

static void name_argument(Derivation *derivation, const Lender *lender) {
    Value call = derivation->request->call;
    const Group *group = &derivation->request->groups[lender->parameter];
    Builder builder = derivation->builder;
    bool is_whole = !(lender->flags & NAME_IS_MEMBER);
    bool has_shadow = group->kind == GROUP_DUP || group->kind == GROUP_STRIDED;
    Value primal = operand(call, group->value);
    Value shadow = has_shadow ? operand(call, group->shadows) : NULL;
    if (is_whole) {
        note_variables(derivation, primal, call, &(Set){0});
        if (shadow)
            note_variables(derivation, shadow, call, &(Set){0});
        position_before(builder, call);
    }
    Value first_bytes =
        build_i64(derivation, lender->shape && lender->shape->bytes ? lender->shape->bytes : 1);
    Value given_bytes = is_whole && group->bytes
                            ? LLVMBuildIntCast2(builder, operand(call, group->bytes),
                                                LLVMTypeOf(first_bytes), false, "")
                            : NULL;
    add_name(derivation, address_in(builder, primal, lender->offset),
             shadow ? address_in(builder, shadow, lender->offset) : NULL,
             given_bytes && group->kind == GROUP_SCRATCH ? given_bytes : first_bytes,
             group->kind == GROUP_STRIDED ? given_bytes : NULL, lender->flags);
}

static void name_pointers_in(Derivation *derivation, Value global, const Shape *shape) {
    Builder builder = derivation->builder;
    vec_each (field, &shape->fields)
        for (int64_t i = 0; field->kind == KIND_POINTER && i < pointers_in(field); i++) {
            Value offset = build_i64(derivation, field->extent.start.low + i * field->unit);
            Value address = build_offset(builder, address_of_global(builder, global), offset);
            Value pointer = LLVMBuildLoad2(builder, LLVMTypeOf(global), address, "");
            LLVMSetAlignment(pointer, 1);
            add_name(derivation, pointer, NULL, build_i64(derivation, 1), NULL, 0);
        }
}

/* A handle can keep only a global whose address escapes, or memory that a pointer in one leads to. */
static void name_global(Derivation *derivation, Value global) {
    Module module = derivation->unit->module;
    Type type = LLVMGlobalGetValueType(global);
    bool is_used = object_of(derivation->types, global);
    if (LLVMIsGlobalConstant(global) || (LLVMIsDeclaration(global) && !is_used) ||
        !LLVMTypeIsSized(type) || has_prefix(name_of(global), "__ad_") ||
        has_prefix(name_of(global), "llvm."))
        return;
    const Shape *shape = shape_of_variable(derivation->arena, module, type);
    if (shape && has_array(shape, 1) && bridge_address_escapes(global))
        add_name(derivation, address_of_global(derivation->builder, global), NULL,
                 build_i64(derivation, allocated_bytes(module, type)), NULL,
                 NAME_IS_VARIABLE | (is_used ? 0 : NAME_IS_UNUSED));
    if (shape && is_used)
        name_pointers_in(derivation, global, shape);
}

void settle_loans(Derivation *derivation, UNUSED Builder builder, Part part) {
    Value root = program_root(derivation->program)->function;
    if (part == PART_SECOND || !fewest_of(root))
        return;
    Lenders lenders = lenders_of(derivation->arena, derivation->request, fewest_of(root));
    build_runtime_call(derivation, "__ad_loans_open", NULL);
    vec_each (lender, &lenders)
        name_argument(derivation, lender);
    for (Value global = LLVMGetFirstGlobal(derivation->unit->module); global;
         global = LLVMGetNextGlobal(global))
        name_global(derivation, global);
    build_runtime_call(derivation, "__ad_loans_settle", NULL);
}
