/* The shadow of shared memory is shared memory, which the block clears together. The reverse of a
 * barrier is a barrier, and that of a shuffle is its transpose. */
#include "plugin/cuda/device.h"

#include "ir/bridge.h"
#include "runtime/device/shuffle.h"

enum { SHADOW_ALIGNMENT = 16 };

bool has_block_barrier(const Program *program) {
    vec_each (instruction, &program->instructions)
        if (device_call_of(*instruction) == DEVICE_BLOCK_BARRIER)
            return true;
    return false;
}

bool has_any_barrier(const Routine *routine) {
    return routine->instructions.count &&
           has_barrier_between(routine, 0, routine->instructions.count - 1);
}

void order_barriers(Derivation *derivation) {
    vec_each (instruction, &derivation->program->instructions)
        if (is_device_barrier(*instruction))
            add_ordered(derivation, *instruction);
}

static unsigned padded_bytes(Value variable) {
    int64_t bytes = allocated_bytes(module_of(variable), LLVMGlobalGetValueType(variable));
    return (unsigned)(bytes + modulo(-bytes, 4));
}

static Value *static_shadows(Derivation *derivation, Value variable) {
    Value *shadows = (Value *)map_get(&device_of(derivation)->shadows_of, variable);
    if (shadows)
        return shadows;
    shadows = arena_array(derivation->arena, Value, derivation->width);
    map_set(derivation->arena, &device_of(derivation)->shadows_of, variable, (void *)shadows);
    Type type =
        LLVMArrayType2(LLVMInt8TypeInContext(derivation->unit->context), padded_bytes(variable));
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        shadows[lane] = LLVMAddGlobalInAddressSpace(
            derivation->unit->module, type,
            arena_format(derivation->arena, "%s.shadow", name_of(variable)),
            LLVMGetPointerAddressSpace(LLVMTypeOf(variable)));
        LLVMSetLinkage(shadows[lane], LLVMInternalLinkage);
        LLVMSetInitializer(shadows[lane], LLVMGetUndef(type));
        LLVMSetAlignment(shadows[lane], SHADOW_ALIGNMENT);
    }
    return shadows;
}

static Value dynamic_bytes(Derivation *derivation, Builder builder) {
    return call_runtime(derivation, builder, "__ad_block_dynamic_bytes", NULL);
}

Value shared_shadow(Derivation *derivation, Builder builder, Value variable) {
    if (!LLVMIsDeclaration(variable))
        return bundle(derivation, builder, static_shadows(derivation, variable));
    return build_offset(builder, variable, dynamic_bytes(derivation, builder));
}

static void clear_shadows(Derivation *derivation, Value variable, Value is_whole) {
    Builder builder = derivation->builder;
    Context context = derivation->unit->context;
    Value shadow = shared_shadow(derivation, builder, variable);
    Value bytes = LLVMIsDeclaration(variable) ? dynamic_bytes(derivation, builder)
                                              : constant_i64(context, padded_bytes(variable));
    build_runtime_call(derivation, "__ad_block_clear",
                       (Value[]){LLVMBuildAddrSpaceCast(builder, shadow, pointer_type(context), ""),
                                 bytes, is_whole});
}

static void clear_shared_shadows(Derivation *derivation) {
    Value is_whole = NULL;
    vec_each (object, &derivation->types->memory.objects) {
        if (!(*object)->origin || !is_shared_variable((*object)->origin) ||
            !has_shadow(derivation->activity, *object))
            continue;
        if (!is_whole)
            is_whole = is_derived_kernel(derivation->request)
                           ? constant_true(derivation->unit->context)
                           : build_runtime_call(derivation, "__ad_block_gather", NULL);
        clear_shadows(derivation, (*object)->origin, is_whole);
    }
    if (is_whole)
        build_runtime_call(derivation, "__ad_block_barrier", NULL);
}

void enter_device_derivative(Derivation *derivation, UNUSED Builder builder, Part part) {
    if (part == PART_SECOND)
        return;
    clear_shared_shadows(derivation);
    lend_local_tape(derivation, derivation->kept.at[0]);
}

static bool ends_kernel(Value call) {
    enum { MOST_STEPS = 64 };
    Value at = call;
    for (unsigned i = 0; i < MOST_STEPS && is_kernel(function_of(call)); i++) {
        at = LLVMIsABranchInst(at) ? LLVMGetFirstInstruction(LLVMGetSuccessor(at, 0))
                                   : LLVMGetNextInstruction(at);
        if (!(called_by(at).traits & TRAIT_HINT) &&
            (!LLVMIsABranchInst(at) || LLVMIsConditional(at)))
            return LLVMIsAReturnInst(at) != NULL;
    }
    return false;
}

static void repeat_barrier(Builder builder, Value barrier) {
    Value arguments[2] = {0};
    for (unsigned i = 0; i < operand_count(barrier); i++)
        arguments[i] = operand(barrier, i);
    build_call(builder, callee_of(barrier), arguments, operand_count(barrier));
}

static Value whole_warp_barrier(const Program *program) {
    int64_t mask = 0;
    vec_each (barrier, &program->instructions)
        if (device_call_of(*barrier) == DEVICE_WARP_BARRIER &&
            constant_integer(operand(*barrier, 0), &mask) && mask == -1)
            return *barrier;
    return NULL;
}

/* The reverse sweep ends where the function began. The caller counts on the barriers since. */
void leave_device_derivative(Derivation *derivation, Builder builder, Part part) {
    const Request *request = derivation->request;
    return_tape_slot(derivation);
    if (part == PART_SECOND || !is_reverse(derivation) || is_derived_kernel(request) ||
        ends_kernel(request->call))
        return;
    if (has_block_barrier(derivation->program))
        build_runtime_call(derivation, "__ad_block_leave", NULL);
    else if (whole_warp_barrier(derivation->program))
        repeat_barrier(builder, whole_warp_barrier(derivation->program));
}

bool reverse_barrier(Sweep *sweep, Value barrier) {
    if (!is_device_barrier(barrier))
        return false;
    if (is_void(LLVMTypeOf(barrier)))
        repeat_barrier(sweep->builder, barrier);
    else
        call_runtime(sweep->derivation, sweep->builder, "__ad_block_barrier", NULL);
    return true;
}

Value shuffle_derivative(Derivation *derivation, Builder builder, Value shuffle, Value derivative,
                         bool is_transposed) {
    if (device_call_of(shuffle) != DEVICE_SHUFFLE)
        return NULL;
    Value how = operand(shuffle, 2);
    if (is_transposed)
        how = LLVMBuildXor(builder, how, LLVMConstInt(LLVMTypeOf(how), SHUFFLE_TRANSPOSED, false),
                           "");
    Value arguments[] = {to_lanes(derivation, builder, derivative), operand(shuffle, 1), how};
    return to_derivative(derivation, builder,
                         build_call(builder, callee_of(shuffle), arguments, 3));
}
