/* Dependencies follow the path and the addresses, and no other value. So a sweep over them needs only the numbers
 * that *steer*: those that reach anything but arithmetic, directly or through memory. Each store of another number
 * stores a zero, and LLVM then drops its computation. A later sweep gives the function's results. */
#include "plugin/generate/linear.h"

#include "typeanalysis/effects.h"

typedef struct {
    const Derivation *derivation;
    Set steering; /* numbers, cells and stores */
    Values waiting;
} Slice;

/* Whether it does nothing with numbers but to compute or move others. */
static bool only_computes(const Derivation *derivation, Value instruction) {
    switch (operation_of(derivation->program, instruction)) {
    case OPERATION_ARITHMETIC:
    case OPERATION_MOVE:
        return is_float(LLVMTypeOf(instruction));
    case OPERATION_LOAD:
        return is_float(LLVMTypeOf(instruction)) && is_plain_access(instruction);
    case OPERATION_STORE:
        return is_float(LLVMTypeOf(operand(instruction, 0))) && is_plain_access(instruction) &&
               !any_collapsed(&access_of(derivation->types, instruction)->written);
    case OPERATION_RETURN:
        return function_of(instruction) == program_root(derivation->program)->function &&
               !derivation->request->primal;
    default:
        return false;
    }
}

static void add(Slice *slice, Value instruction) {
    if (set_add(slice->derivation->arena, &slice->steering, instruction))
        vec_push(slice->derivation->arena, &slice->waiting, instruction);
}

static void add_sources(Slice *slice, Value instruction) {
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (LLVMIsAInstruction(operand(instruction, i)))
            add(slice, operand(instruction, i));
    vec_each (cell, &access_of(slice->derivation->types, instruction)->read)
        vec_each (other, &(*cell)->overlaps)
            if (set_add(slice->derivation->arena, &slice->steering, *other))
                vec_each (writer, &(*other)->writers)
                    add(slice, *writer);
}

void drop_idle_numbers(Derivation *derivation) {
    const Program *program = derivation->program;
    Slice slice = {.derivation = derivation};
    vec_each (each, &program->instructions) {
        if (!called_routine(program, *each) && call_touches(program, *each) == TOUCHES_ANYTHING)
            return;
        if (!only_computes(derivation, *each))
            add(&slice, *each);
    }
    for (unsigned i = 0; i < slice.waiting.count; i++)
        add_sources(&slice, slice.waiting.at[i]);
    vec_each (store, &program->instructions)
        if (LLVMIsAStoreInst(*store) && !set_has(&slice.steering, *store))
            LLVMSetOperand(*store, 0, LLVMConstNull(LLVMTypeOf(operand(*store, 0))));
}
