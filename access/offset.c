/* An address without a loop to go by, as across the threads of a kernel, or in code that is not in normal
 * form. Scalar evolution has nothing to say there, so the indices are read from the getelementptrs. */
#include "access/footprint.h"

static void add_index(Offset *offset, Value index, int64_t scale) {
    int64_t constant = 0;
    index = origin_of(index);
    LLVMOpcode opcode = opcode_of(index);
    if (constant_integer(index, &constant)) {
        offset->constant += scale * constant;
    } else if (opcode == LLVMSExt || opcode == LLVMZExt) {
        add_index(offset, operand(index, 0), scale);
    } else if (opcode == LLVMAdd && constant_integer(operand(index, 1), &constant)) {
        offset->constant += scale * constant;
        add_index(offset, operand(index, 0), scale);
    } else if (opcode == LLVMMul && constant_integer(operand(index, 0), &constant)) {
        add_index(offset, operand(index, 1), scale * constant);
    } else if (opcode == LLVMMul && constant_integer(operand(index, 1), &constant)) {
        add_index(offset, operand(index, 0), scale * constant);
    } else {
        offset->is_irregular |= offset->index != NULL;
        offset->index = index;
        offset->scale = scale;
    }
}

void add_steps(Offset *offset, Value address) {
    for (unsigned i = 1; i < operand_count(address); i++) {
        AddressStep step = address_step(address, i);
        offset->constant += step.index ? 0 : step.bytes;
        if (step.index)
            add_index(offset, step.index, step.bytes);
        if (step.index && !LLVMIsAConstant(step.index))
            offset->stride = gcd(offset->stride, step.bytes * known_multiple(step.index));
    }
}
