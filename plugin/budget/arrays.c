/* Arrays of variable length that may outlive a step move to the heap. */
#include "plugin/budget/steps.h"

static void free_array(Unit *unit, Value variable) {
    Value array = load_slot(unit->builder, variable);
    build_named_call(unit->builder, "free", LLVMVoidTypeInContext(unit->context), &array, 1);
}

/* Each array lasts until it is declared again, or the function returns. */
static void move_to_heap(Copy *copy, const Routine *routine, Value alloca) {
    Unit *unit = copy->unit;
    Builder builder = unit->builder;
    Type pointer = pointer_type(unit->context), wide = LLVMInt64TypeInContext(unit->context);
    position_at_entry(builder, routine->function);
    Value variable = in_new_slot(builder, LLVMConstNull(pointer));
    position_before(builder, LLVMGetBasicBlockTerminator(routine->exit->block));
    free_array(unit, variable);

    position_before(builder, alloca);
    free_array(unit, variable);
    int64_t element = allocated_bytes(unit->module, LLVMGetAllocatedType(alloca));
    Value count = LLVMBuildIntCast2(builder, operand(alloca, 0), wide, false, "");
    Value arguments[] = {constant_i64(unit->context, LLVMGetAlignment(alloca)),
                         LLVMBuildMul(builder, count, constant_i64(unit->context, element), "")};
    Value array = build_named_call(builder, "memalign", pointer, arguments, 2);
    runtime_fail_if(&copy->session->runtime, builder, LLVMBuildIsNull(builder, array, ""),
                    describe_problem(unit,
                                     (Problem){alloca, "no memory for this array",
                                               "give the program more memory"},
                                     NULL));
    LLVMBuildStore(builder, array, variable);
    replace_instruction(alloca, array);
}

bool move_arrays_to_heap(Copy *copy) {
    const Program *program = program_build(copy->unit, copy->unit->arena, copy->root, is_private);
    const Routine *routine = program_root(program);
    Set time_loops = find_time_loops(program);
    Values arrays = {0};
    vec_each (entry, &routine->instructions) {
        const Loop *loop = loop_of(program, *entry);
        if (loop && !set_has(&time_loops, loop))
            continue;
        if (LLVMIsAAllocaInst(*entry) && !is_static_alloca(*entry))
            vec_push(copy->unit->arena, &arrays, *entry);
        else if (calls_function(*entry, "llvm.stackrestore"))
            LLVMInstructionEraseFromParent(*entry);
    }
    vec_each (array, &arrays)
        move_to_heap(copy, routine, *array);
    return arrays.count != 0;
}
