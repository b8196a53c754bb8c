/* What instructions that compute and pass on values contribute to the type analysis. */
#include "typeanalysis/solver.h"

void pass_value(Solver *solver, Value from, Value to) {
    const Content *source = value_content(solver, from);
    add_to_value(solver, to, source->held, &source->targets);
    Type type = LLVMTypeOf(to);
    expect_of_value(solver, from,
                    is_integer(type) ? value_content(solver, to)->expected : kind_of_type(type));
}

/* Arithmetic on a pointer into a member array stays in it, though `end[-1]` or a pointer past the
 * end would be anchored in a neighbour. */
static Position stepped_by_elements(const Shape *shape, Position from, Position to, Type element) {
    const Field *field = field_around(shape, from);
    if (!field || is_compound(element) || field->kind != kind_of_type(element) ||
        field->kind == KIND_INTEGER)
        return to;
    const Field *reached = field_at(shape, to.anchor);
    if (!roams(shape, to) && reached && reached->kind == field->kind)
        return to;
    return (Position){from.anchor, gcd(to.stride, field->unit), -UNBOUNDED, UNBOUNDED};
}

/* Unlike an index, `(char *)&s + k * size` may lead from one member to another. */
static Position stepped_by_bytes(const Shape *shape, Position to, Position step) {
    bool is_in_struct = to.anchor < shape->bytes || shape->is_declared;
    return step.stride > 1 && is_in_struct && roams(shape, to) ? position_unanchored(to) : to;
}

static Type byte_type(Value value) { return LLVMInt8TypeInContext(context_of(value)); }

/* `element` is what the step counts in. With null, the targets keep their anchors. */
static void pass_stepped(Solver *solver, Value from, Value to, Position step, Type element) {
    Targets moved = {0};
    vec_each (target, &value_content(solver, from)->targets) {
        const Shape *shape = target->object->shape;
        Position position = position_sum(target->position, step);
        if (shape && element)
            position = element == byte_type(to)
                           ? stepped_by_bytes(shape, position, step)
                           : stepped_by_elements(shape, target->position, position, element);
        vec_push(solver->arena, &moved, (Target){target->object, .position = position});
    }
    if (moved.count)
        add_to_value(solver, to, KIND_POINTER, &moved);
}

void pass_moved(Solver *solver, Value from, Value to, Position step) {
    pass_stepped(solver, from, to, step, byte_type(to));
}

Position index_position(Value index, int64_t step, int64_t first) {
    int64_t constant = 0, offset = 0;
    if (constant_integer(index, &constant))
        return __builtin_mul_overflow(constant, step, &offset) ? anywhere : position_exact(offset);
    int64_t multiple = known_multiple(index);
    if (multiple == 0 || __builtin_mul_overflow(multiple, step, &step))
        return multiple ? anywhere : position_exact(0);
    return position_steps(step, first, UNBOUNDED);
}

static Position address_offset(Value address) {
    Position offset = position_exact(0);
    for (unsigned i = 1; i < operand_count(address); i++) {
        AddressStep step = address_step(address, i);
        /* Old code writes flexible arrays with one element, and walks a matrix from its first row. */
        int64_t first = i == 1 ? -UNBOUNDED : 0;
        offset = position_sum(offset, step.index ? index_position(step.index, step.bytes, first)
                                                 : position_exact(step.bytes));
    }
    return offset;
}

static bool starts_with(Type outer, Type inner) {
    return outer == inner ||
           (is_compound(outer) && member_count(outer) && starts_with(member_type(outer, 0), inner));
}

static void adopt_struct(Solver *solver, Value address) {
    Type type = indexed_struct(address);
    if (!type)
        return;
    vec_each (target, &value_content(solver, operand(address, 0))->targets) {
        Object *object = target->object;
        if (!object->shape)
            adopt_shape(solver, *target, shape_of_type(solver->arena, solver->module, type));
        if (!object->shape || object->shape->is_declared || target->position.anchor != 0)
            continue;
        Type first = object->first_struct = object->first_struct ? object->first_struct : type;
        object->is_contradicted |= !starts_with(first, type) && !starts_with(type, first);
    }
}

void evaluate_address(Solver *solver, Value address) {
    adopt_struct(solver, address);
    pass_stepped(solver, operand(address, 0), address, address_offset(address),
                 LLVMGetGEPSourceElementType(address));
}

/* `p++` in a loop walks from where `p` starts, and keeps its anchor unless it counts in bytes. */
static bool evaluate_walk(Solver *solver, Value phi, Value next) {
    Position step = position_exact(0);
    Type bytes = NULL;
    for (; LLVMIsAGetElementPtrInst(next); next = operand(next, 0)) {
        step = position_sum(step, address_offset(next));
        bytes = LLVMGetGEPSourceElementType(next) == byte_type(phi) ? byte_type(phi) : bytes;
    }
    if (next != phi)
        return false;
    pass_stepped(solver, phi, phi,
                 position_steps(gcd(step.anchor, step.stride), -UNBOUNDED, UNBOUNDED), bytes);
    return true;
}

void evaluate_move(Solver *solver, Value move) {
    if (is_float(LLVMTypeOf(move)) && !LLVMIsABitCastInst(move))
        return;
    if (has_trait(solver->types->program, move, TRAIT_MASKS_ADDRESS)) {
        pass_moved(solver, operand(move, 0), move, anywhere);
        return;
    }
    for (unsigned i = 0; i < operand_count(move); i++)
        if (move_passes(move, i) &&
            !(LLVMIsAPHINode(move) && evaluate_walk(solver, move, operand(move, i))))
            pass_value(solver, operand(move, i), move);
}

/* An address in an integer stays in its object under sums and masks. A difference is a number. */
static void evaluate_address_bits(Solver *solver, Value bits) {
    LLVMOpcode opcode = opcode_of(bits);
    if (opcode == LLVMZExt || opcode == LLVMTrunc || opcode == LLVMShl || opcode == LLVMLShr)
        pass_moved(solver, operand(bits, 0), bits, anywhere);
    if (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMAnd && opcode != LLVMOr &&
        opcode != LLVMXor)
        return;
    if (opcode == LLVMSub && LLVMIsAPtrToIntInst(operand(bits, 1)))
        return;
    for (unsigned i = 0; i < (opcode == LLVMSub ? 1 : 2); i++) {
        Position step = anywhere;
        if (opcode == LLVMAdd || opcode == LLVMSub)
            step = index_position(operand(bits, 1 - i), opcode == LLVMAdd ? 1 : -1, -UNBOUNDED);
        pass_moved(solver, operand(bits, i), bits, step);
        if (value_content(solver, bits)->expected & KIND_POINTER && i == 0)
            expect_of_value(solver, operand(bits, i), KIND_POINTER);
    }
}

void evaluate_bits(Solver *solver, Value bits) {
    Kinds operands = 0;
    for (unsigned i = 0; i < operand_count(bits); i++)
        if (!LLVMIsAConstant(operand(bits, i)))
            operands |= value_content(solver, operand(bits, i))->held;
    Kinds floats = operands & KINDS_FLOATING;
    Kinds held = operands & (KIND_INTEGER | KIND_POINTER | KIND_UNKNOWN) ? KIND_INTEGER : 0;
    held |= operands & KIND_UNKNOWN;
    if (floats)
        held |= keeps_floats_whole(bits, floats) ? floats : KIND_FRAGMENT;
    add_to_value(solver, bits, held, NULL);
    pass_packed_chars(solver, bits);
    evaluate_address_bits(solver, bits);
    Kinds expected = value_content(solver, bits)->expected & KINDS_WHOLE_FLOATS;
    if (expected && keeps_floats_whole(bits, expected))
        for (unsigned i = 0; i < (bit_operation_of(bits) == BITS_MASK ? 2 : 1); i++)
            expect_of_value(solver, operand(bits, i), expected);
}
