/* The host cannot touch a device's memory, so its shadows are allocated, cleared and moved by the same
 * library as their primals. */
#include "plugin/cuda/device.h"

#include "rules/cuda.h"
#include "rules/library.h"
#include "runtime/cuda/memory.h"

enum { HOW_OPERAND = 4 }; /* of __ad_cuda_copy */

static void clear(Derivation *derivation, Builder builder, const char *how, Value call, Value to,
                  Value bytes) {
    Value stream = operand(call, operand_count(call) - 1);
    call_runtime(derivation, builder, how, (Value[]){to, bytes, stream});
}

static Value allocate_scratch(Derivation *derivation, Value tape, Value memory, Value bytes) {
    Value shadow = in_each_lane(
        derivation, build_runtime_call(derivation, "__ad_cuda_scratch",
                                       (Value[]){tape, memory, bytes,
                                                 build_i64(derivation, is_reverse(derivation))}));
    if (derivation->request->mode == MODE_AUGMENT)
        build_runtime_call(
            derivation, "__ad_split_add_scratch",
            (Value[]){tape, shadow, bytes,
                      runtime_declare(&derivation->session->runtime, "__ad_cuda_clear")});
    return shadow;
}

/* A buffer of <ad/nn.h> may be on a device, so its shadow is another buffer, which libadrt clears. */
static Value allocate_buffer(Derivation *derivation, Value allocation, Value bytes) {
    static const char name[] = "__ad_nn_alloc_zeroed";
    Value allocate = LLVMGetNamedFunction(module_of(allocation), name);
    if (!allocate) {
        allocate =
            LLVMAddFunction(module_of(allocation), name, LLVMGetCalledFunctionType(allocation));
        mark_user_allocator(allocate, user_release_for(allocation));
    }
    return build_call(derivation->builder, allocate, &bytes, 1);
}

Value allocate_cuda_shadow(Derivation *derivation, Builder builder, Value tape,
                           const Object *object, Value memory, Value bytes) {
    if (!bytes)
        return is_shared_variable(memory) ? shared_shadow(derivation, builder, memory) : NULL;
    if (!object || object->home)
        return uses_cuda(derivation->program) ? allocate_scratch(derivation, tape, memory, bytes)
                                              : NULL;
    bool is_cudas = is_cuda_memory_call(memory), is_one = is_interleaved(derivation, memory);
    if (!is_cudas && !has_trait(derivation->program, memory, TRAIT_DEVICE_MEMORY))
        return NULL;
    Value shadow = is_cudas ? allocate_alike(derivation, memory, is_one ? derivation->width : 1)
                            : allocate_buffer(derivation, memory, bytes);
    if (is_cudas)
        clear(derivation, builder, "__ad_cuda_clear_new", memory, shadow, bytes);
    /* Unless the program or the caller frees it, the tape will. */
    Value release = is_cudas ? runtime_declare(&derivation->session->runtime, "__ad_cuda_release")
                             : user_release_for(memory);
    if (!set_has(&derivation->heap_shadowed, object))
        call_runtime(derivation, builder, "__ad_tape_free_with", (Value[]){tape, shadow, release});
    return is_one ? shadow : in_each_lane(derivation, shadow);
}

static void return_run(Derivation *derivation, Builder builder, const Range *range,
                       const Run *run) {
    Value call = range->instruction, offset = build_i64(derivation, run->offset);
    call_runtime(derivation, builder, "__ad_cuda_return",
                 (Value[]){build_offset(builder, range->to, offset),
                           build_offset(builder, range->from, offset),
                           build_run_count(builder, run, range->moved_bytes),
                           build_i64(derivation, run->step), build_i64(derivation, run->unit),
                           operand(call, operand_count(call) - 1)});
}

bool move_cuda_range(Derivation *derivation, Builder builder, const Range *range,
                     bool is_transposed) {
    if (!is_cuda_memory_call(range->instruction))
        return false;
    if (range->from && !is_transposed) {
        Value copy = LLVMInstructionClone(range->instruction);
        LLVMSetOperand(copy, 0, range->to);
        LLVMSetOperand(copy, 1, range->from);
        Value how = operand(copy, HOW_OPERAND);
        how = LLVMBuildAnd(builder, how,
                           LLVMConstInt(LLVMTypeOf(how), ~(unsigned)MOVE_NOTHING, false), "");
        LLVMSetOperand(copy, 2, range->moved_bytes);
        LLVMSetOperand(copy, HOW_OPERAND, how);
        LLVMInsertIntoBuilder(builder, copy);
    }
    vec_each (run, &range->layout.runs)
        if (range->from && is_transposed && run->kinds & KINDS_FLOATING)
            return_run(derivation, builder, range, run);
    Value rest = constant_bytes(builder, range);
    if (rest)
        clear(derivation, builder, is_transposed ? "__ad_cuda_clear_adjoints" : "__ad_cuda_clear",
              range->instruction, range->to, rest);
    return true;
}
