/* A call of flang's runtime becomes one of its model in runtime/fortran/, which is first told what the compiler
 * knows of the arrays. A call without a model or a row in rules/fortran.c is unseen code, like any other. */
#include "plugin/fortran/fortran.h"

#include "plugin/prepare/copy.h"

static const char prefix[] = "_FortranA";
static const char kept_mark[] = "ad-stays-fortran"; /* an outer derivative meets the call again */

/* These take a variable and then its value. */
static bool is_assignment(Value call) {
    return calls_function(
        call, "_FortranAAssign* _FortranAAllocatableAllocateSource _FortranAAllocatableApplyMold "
              "_FortranAPointerAllocateSource _FortranAPointerApplyMold");
}

/* These tell the type by their second argument, and the rank too. */
static bool has_source(Value call) {
    return calls_function(
        call, "_FortranACopy* _FortranACpp* _FortranACshift* _FortranAEoshift* _FortranAMaxvalDim "
              "_FortranAMinvalDim _FortranAMoveAlloc _FortranANorm2Dim _FortranAPack "
              "_FortranAPointerAssociate _FortranAPointerAssociateLowerBounds _FortranAProductDim "
              "_FortranAPushArrayConstructorValue _FortranAPushDescriptor _FortranAPushValue "
              "_FortranAReshape _FortranAShallowCopy* _FortranASpread "
              "_FortranASumDim _FortranATrans* _FortranAUnpack _FortranAioInputDe*");
}

/* The array that a constructor was started on, or one that a stack was given. */
static Value array_held_by(Value own) {
    each_use (use, own)
        if (calls_function(LLVMGetUser(use),
                           "_FortranAInitArrayConstructorVector _FortranAPushValue"))
            return operand(LLVMGetUser(use), 1);
    return own;
}

static Described describe_arrays(Value call) {
    if (calls_function(call,
                       "_FortranADestroyValueStack _FortranAPushArrayConstructorSimpleScalar"))
        return describe_descriptor(array_held_by(operand(call, 0)));
    if (calls_function(call, "_FortranADescriptorAt _FortranAValueAt"))
        return describe_descriptor(operand(call, 2));
    if (calls_function(call, "_FortranAioInputComplex* _FortranAioInputReal*"))
        return (Described){.type = TYPE_DOUBLE}; /* their models know better */
    if (calls_function(call, "_FortranACopyAndUpdateDescriptor"))
        return (Described){.rank = describe_descriptor(operand(call, 0)).rank};
    Described own = describe_descriptor(operand(call, has_source(call)));
    if (!is_assignment(call) && !calls_function(call, "_FortranACopyOutAssign _FortranAMoveAlloc"))
        return own;
    Described other = describe_descriptor(operand(call, !has_source(call)));
    /* A polymorphic left side may hold another type than the right. */
    if (calls_function(call, "_FortranAAssignPolymorphic _FortranAMoveAlloc") &&
        own.derived != other.derived) {
        own.derived = NULL, own.type = own.type == other.type ? own.type : TYPE_UNKNOWN;
        return own;
    }
    own.type = own.type ? own.type : other.type;
    own.derived = own.derived ? own.derived : other.derived;
    own.rank = own.rank < 0 && !is_assignment(call) ? other.rank : own.rank;
    return own;
}

/* flang computes most right sides into memory of their own. */
static bool is_temporary(Described from) {
    Value base = from.built ? member_in(from.built, (unsigned[]){MEMBER_BASE}, 1) : NULL;
    return base &&
           (from.rank == 0 ? LLVMIsAAllocaInst(base) != NULL : calls_function(base, "malloc"));
}

static bool fits_model(Arena *arena, Value call, Described known) {
    if (calls_function(call, "_FortranAioInputDerivedType"))
        return known.derived && is_read_plainly(arena, known.derived);
    return known.type == TYPE_FLOAT || known.type == TYPE_DOUBLE ||
           known.type == TYPE_FLOAT_COMPLEX || known.type == TYPE_DOUBLE_COMPLEX ||
           !calls_function(call, "_FortranAMaxvalDim _FortranAMinvalDim _FortranANorm2Dim "
                                 "_FortranAProductDim _FortranASumDim");
}

static bool apply_model(Session *session, Builder builder, Value call) {
    Unit *unit = session->unit;
    const char *name = name_of(callee_of(call)) + strlen(prefix);
    Value model =
        runtime_declare(&session->runtime, arena_format(unit->arena, "__ad_run_fortran_%s", name));
    if (!model)
        return false;
    Described known = describe_arrays(call);
    Value first[KNOWN_ARGUMENTS];
    Values arguments = {0};
    for (unsigned i = 0; i < operand_count(call); i++)
        vec_push(unit->arena, &arguments, operand(call, i));
    if (is_assignment(call)) {
        Described from = describe_descriptor(operand(call, 1));
        vec_push(unit->arena, &arguments, constant_i64(unit->context, from.rank));
        vec_push(unit->arena, &arguments, constant_i64(unit->context, is_temporary(from)));
    }
    if (calls_function(call, "_FortranAAssign _FortranAAssignPolymorphic"))
        vec_push(unit->arena, &arguments, assigner_of(session, known));
    if (calls_function(call, "_FortranACppDotProduct* _FortranADotProduct*"))
        vec_push(unit->arena, &arguments,
                 constant_i64(unit->context,
                              describe_descriptor(operand(call, has_source(call) + 1)).type));
    if (!fits_model(unit->arena, call, known) ||
        KNOWN_ARGUMENTS + arguments.count != LLVMCountParams(model) ||
        !describe_elements(session, known, first))
        return false;
    position_before(builder, call);
    Value result = call_model(session, builder, name, first, arguments.at, arguments.count);
    replace_instruction(call, is_void(LLVMTypeOf(call)) ? NULL : result);
    return true;
}

/* A reduction along a dimension has no model if its type is unknown, or is another kind of real. */
static void adopt_result(Session *session, Builder builder, Value call) {
    TypeCode type = describe_arrays(call).type;
    if (calls_function(
            call, "_FortranAMaxvalDim _FortranAMinvalDim _FortranAProductDim _FortranASumDim") &&
        (!type || is_number(type))) {
        position_before(builder, call);
        Problem problem = {call, "this reduction's array is not known to be of kind 4 or 8",
                           "assign the array to such a variable of this procedure first"};
        stop_if(session, builder, constant_true(session->unit->context), problem);
    }
    Context context = session->unit->context;
    Value result = operand(call, 0);
    position_after(builder, call);
    Value foreign = build_entry_alloca(builder, descriptor_type(context, MOST_RANK, true));
    LLVMSetOperand(call, 0, foreign);
    call_model(session, builder, "adopt", NULL,
               (Value[]){result, foreign, constant_i64(context, describe_descriptor(result).rank)},
               3);
}

/* Each call of a model needs its own copy of those parts, to fold its constants. */
static void inline_parts(Arena *arena, Value model) {
    for (bool has_parts = true; has_parts;) {
        Values calls = {0};
        each_instruction (call, model)
            if (callee_of(call) && LLVMGetLinkage(callee_of(call)) == LLVMInternalLinkage)
                vec_push(arena, &calls, call);
        has_parts = false;
        vec_each (call, &calls)
            has_parts |= bridge_inline_call(*call);
    }
}

void apply_models(Copy *copy, Value original, Value clone) {
    Session *session = copy->session;
    Values calls = {0};
    if (has_prefix(name_of(original), "__ad_run_fortran_"))
        inline_parts(copy->unit->arena, clone);
    each_instruction (call, clone)
        if (callee_of(call) && has_prefix(name_of(callee_of(call)), prefix) &&
            !has_mark(call, kept_mark))
            vec_push(copy->unit->arena, &calls, call);
    /* The last first, as a call is described by those before it. */
    vec_each_reversed (call, &calls)
        if (!apply_model(session, copy->unit->builder, *call)) {
            add_mark(*call, kept_mark, "");
            if (called_by(*call).traits & TRAIT_MAKES_ARRAY)
                adopt_result(session, copy->unit->builder, *call);
        }
}
