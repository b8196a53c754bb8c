/* Dependencies follow the path and the addresses, and no other value. So a sweep over them needs only the numbers
 * that *steer*: those that reach anything but arithmetic, directly or through memory. Each store of another number
 * stores a zero, and LLVM then drops its computation. A later sweep gives the function's results. */
#include "plugin/generate/linear.h"

#include "typeanalysis/effects.h"

typedef struct {
    const Derivation *derivation;
    Set steering; /* numbers, stores, cells and objects */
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

static void add_writers(Slice *slice, const Cells *cells) {
    vec_each (cell, cells)
        if (set_add(slice->derivation->arena, &slice->steering, *cell))
            vec_each (writer, &(*cell)->writers)
                add(slice, *writer);
}

/* The caller may know memory under several names. Only the input and the output are sure to lie apart. */
static void add_writers_of_aliases(Slice *slice, const Object *read) {
    if (read->worlds && set_add(slice->derivation->arena, &slice->steering, read))
        vec_each (other, &slice->derivation->types->memory.objects)
            if ((read->worlds | (*other)->worlds) != WORLD_SHADOWED &&
                objects_may_alias(read, *other))
                add_writers(slice, &(*other)->cells);
}

static void add_sources(Slice *slice, Value instruction) {
    const TypeFacts *types = slice->derivation->types;
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (LLVMIsAInstruction(operand(instruction, i)))
            add(slice, operand(instruction, i));
    vec_each (cell, &access_of(types, instruction)->read) {
        add_writers(slice, &(*cell)->overlaps);
        if (!LLVMIsALoadInst(instruction) || carries_floats(types, instruction))
            add_writers_of_aliases(slice, (*cell)->object);
    }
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
