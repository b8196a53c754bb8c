#include "plugin/generate/cuda/shadows.h"

#include "rules/cuda.h"
#include "rules/library.h"

static Value stream_of(Value call) { return operand(call, operand_count(call) - 1); }

void clear_cuda_range(Derivation *derivation, Builder builder, Value call, Value to, Value bytes) {
    runtime_call(&derivation->session->runtime, builder, "__ad_cuda_clear",
                 (Value[]){to, bytes, stream_of(call)});
}

static void leave_to_tape(Derivation *derivation, const Body *body, Value allocation, Value shadow,
                          Value release) {
    if (!set_has(&derivation->heap_shadowed, object_of(derivation->types, allocation)))
        runtime_call(&derivation->session->runtime, derivation->builder, "__ad_tape_free_with",
                     (Value[]){body->tape, shadow, release});
}

void adopt_cuda_shadow(Derivation *derivation, const Body *body, Value allocation, Value shadow,
                       Value bytes) {
    clear_cuda_range(derivation, derivation->builder, allocation, shadow, bytes);
    leave_to_tape(derivation, body, allocation, shadow,
                  runtime_declare(&derivation->session->runtime, "__ad_cuda_release"));
}

Value cuda_scratch_shadow(Derivation *derivation, Value tape, Value memory, Value bytes) {
    if (!uses_cuda(derivation->program))
        return NULL;
    Runtime *runtime = &derivation->session->runtime;
    Value shadow = runtime_call(runtime, derivation->builder, "__ad_cuda_scratch",
                                (Value[]){tape, memory, bytes});
    if (derivation->request->mode == MODE_AUGMENT)
        runtime_call(runtime, derivation->builder, "__ad_split_add_scratch",
                     (Value[]){tape, shadow, bytes, runtime_declare(runtime, "__ad_cuda_clear")});
    return shadow;
}

void mirror_cuda_range(Derivation *derivation, Value call, Value to, Value from, Value moved_bytes,
                       Value cleared_bytes) {
    if (from) {
        Value copy = LLVMInstructionClone(call);
        LLVMInsertIntoBuilder(derivation->builder, copy);
        LLVMSetOperand(copy, 0, to);
        LLVMSetOperand(copy, 1, from);
        LLVMSetOperand(copy, 2, moved_bytes);
    }
    if (cleared_bytes)
        clear_cuda_range(derivation, derivation->builder, call, to, cleared_bytes);
}

void return_cuda_run(Derivation *derivation, Builder builder, Value call, const Run *run, Value to,
                     Value from, Value count) {
    Context context = derivation->unit->context;
    Value offset = constant_i64(context, run->offset);
    runtime_call(&derivation->session->runtime, builder, "__ad_cuda_return",
                 (Value[]){build_offset(builder, to, offset), build_offset(builder, from, offset),
                           count, constant_i64(context, run->step),
                           constant_i64(context, run->unit), stream_of(call)});
}

static const char nn_shadow_allocator[] = "__ad_nn_alloc_zeroed";

Value allocate_nn_shadow(Derivation *derivation, const Body *body, Value allocation, Value bytes) {
    Value release = user_release_for(allocation);
    Value allocate = LLVMGetNamedFunction(module_of(allocation), nn_shadow_allocator);
    if (!allocate) {
        allocate = LLVMAddFunction(module_of(allocation), nn_shadow_allocator,
                                   LLVMGetCalledFunctionType(allocation));
        mark_user_allocator(allocate, release);
    }
    Value shadow = build_call(derivation->builder, allocate, &bytes, 1);
    leave_to_tape(derivation, body, allocation, shadow, release);
    return shadow;
}
