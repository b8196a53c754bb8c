/* Sizes, zeros and memory from the tape, as every stage builds them. */
#include "plugin/generate/derivation.h"

#include "runtime/tape.h"

Value build_size(Builder builder, Value instruction) {
    Value factors[2], size = NULL;
    Type wide = LLVMInt64TypeInContext(context_of(instruction));
    for (unsigned i = 0, count = size_operands(instruction, factors); i < count; i++) {
        Value factor = LLVMBuildIntCast2(builder, factors[i], wide, false, "");
        size = size ? LLVMBuildMul(builder, size, factor, "") : factor;
    }
    return size;
}

void build_clear(Builder builder, Value start, Value bytes) {
    LLVMBuildMemSet(builder, start, LLVMConstNull(LLVMInt8TypeInContext(context_of(start))), bytes,
                    1);
}

Value build_tape_alloca(Builder builder) {
    return build_entry_alloca(builder, LLVMArrayType2(pointer_type(builder_context(builder)),
                                                      sizeof(Tape) / sizeof(void *)));
}

Value allocate_on_tape(Derivation *derivation, Builder builder, Value tape, Value count,
                       Value bytes) {
    return call_runtime(derivation, builder, "__ad_tape_allocate", (Value[]){tape, count, bytes});
}

void move_to_tape(Derivation *derivation, Body *body, Value alloca) {
    Builder builder = derivation->builder;
    int64_t alignment = LLVMGetAlignment(alloca);
    Value slack = build_i64(derivation, alignment > TAPE_ALIGNMENT ? alignment - 1 : 0);
    position_before(builder, alloca);
    Value memory = allocate_on_tape(derivation, builder, body->tape, build_i64(derivation, 1),
                                    LLVMBuildAdd(builder, build_size(builder, alloca), slack, ""));
    if (alignment > TAPE_ALIGNMENT) {
        Value address = LLVMBuildPtrToInt(builder, memory, LLVMTypeOf(slack), "");
        memory = build_offset(builder, memory,
                              LLVMBuildAnd(builder, LLVMBuildNeg(builder, address, ""), slack, ""));
    }
    LLVMReplaceAllUsesWith(alloca, memory);
}
