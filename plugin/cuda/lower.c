/* Brings device code into the few forms that rules/device.h knows. */
#include "plugin/cuda/lower.h"

#include "ir/bridge.h"
#include "plugin/prepare/copy.h"
#include "rules/call.h"
#include "runtime/device/shuffle.h"

enum { WARP = 32 };

/* Clang's headers move a double as two integers, so their functions are taken as a whole. */
static const struct {
    const char *intrinsic, *for_double;
} shuffles[] = {
    [SHUFFLE_UP] = {"llvm.nvvm.shfl.sync.up.f32", "_Z14__shfl_up_syncjd*"},
    [SHUFFLE_DOWN] = {"llvm.nvvm.shfl.sync.down.f32", "_Z16__shfl_down_syncjd*"},
    [SHUFFLE_XOR] = {"llvm.nvvm.shfl.sync.bfly.f32", "_Z15__shfl_xor_syncjd*"},
    [SHUFFLE_INDEX] = {"llvm.nvvm.shfl.sync.idx.f32", "_Z11__shfl_syncjd*"},
};

static Value number(Value like, unsigned value) {
    return LLVMConstInt(LLVMTypeOf(like), value, false);
}

static Value clamp_for(Builder builder, ShuffleMode mode, Value width) {
    Value segments = LLVMBuildShl(builder, LLVMBuildSub(builder, number(width, WARP), width, ""),
                                  number(width, 8), "");
    return LLVMBuildOr(builder, segments, number(width, mode == SHUFFLE_UP ? 0 : WARP - 1), "");
}

static void lower_shuffle(Session *session, Value call, ShuffleMode mode, bool is_double) {
    Builder builder = session->unit->builder;
    position_before(builder, call);
    Value lane = operand(call, 2);
    Value clamp = is_double ? clamp_for(builder, mode, operand(call, 3)) : operand(call, 3);
    lane = LLVMBuildShl(builder, LLVMBuildAnd(builder, lane, number(lane, WARP - 1), ""),
                        number(lane, SHUFFLE_LANE_SHIFT), "");
    Value how = LLVMBuildOr(builder, LLVMBuildOr(builder, clamp, lane, ""),
                            number(lane, (unsigned)mode << SHUFFLE_MODE_SHIFT), "");
    replace_instruction(call, runtime_call(&session->runtime, builder,
                                           is_double ? "__ad_shuffle_double" : "__ad_shuffle_float",
                                           (Value[]){operand(call, 1), operand(call, 0), how}));
}

static void lower_sincos(Builder builder, Value call) {
    bool is_of_pi = strstr(name_of(callee_of(call)), "pi") != NULL;
    const char *names[] = {is_of_pi ? "sinpi" : "sin", is_of_pi ? "cospi" : "cos"};
    Value angle = operand(call, 0);
    position_before(builder, call);
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        LLVMBuildStore(builder,
                       build_known_call(builder, name_from(names[i]), LLVMTypeOf(angle), &angle),
                       operand(call, i + 1));
    LLVMInstructionEraseFromParent(call);
}

/* The halves of a double carry its derivative, which the analyses must see. They are joined by an
 * addition, which is refused unless their provenance is known: the halves of a derivative cannot be
 * joined exactly. Null for any other function. */
static Value spell_out_halves(Builder builder, Value call) {
    Context context = context_of(call);
    Type word = LLVMInt64TypeInContext(context);
    Value half = constant_i64(context, 32);
    position_before(builder, call);
    if (calls_function(call, "__nv_hiloint2double")) {
        Value high =
            LLVMBuildShl(builder, LLVMBuildZExt(builder, operand(call, 0), word, ""), half, "");
        Value low = LLVMBuildZExt(builder, operand(call, 1), word, "");
        return LLVMBuildBitCast(builder, LLVMBuildAdd(builder, high, low, ""), LLVMTypeOf(call),
                                "");
    }
    bool is_high = calls_function(call, "__nv_double2hiint");
    if (!is_high && !calls_function(call, "__nv_double2loint"))
        return NULL;
    Value bits = LLVMBuildBitCast(builder, operand(call, 0), word, "");
    return LLVMBuildTrunc(builder, is_high ? LLVMBuildLShr(builder, bits, half, "") : bits,
                          LLVMTypeOf(call), "");
}

static bool takes_pointer(Value call) {
    for (unsigned i = 0; i < operand_count(call); i++)
        if (is_pointer(LLVMTypeOf(operand(call, i))))
            return true;
    return false;
}

/* Those with a second result go by their C names, which have models. */
static void lower_maths(Unit *unit, Value call) {
    Value callee = callee_of(call), moved = spell_out_halves(unit->builder, call);
    if (moved) {
        replace_instruction(call, moved);
    } else if (strstr(name_of(callee), "sincos")) {
        lower_sincos(unit->builder, call);
    } else if (calls_function(call, "__nv_frexp* __nv_modf* __nv_remquo*")) {
        bridge_set_callee(call, declare_function(unit->module, name_of(callee) + strlen("__nv_"),
                                                 LLVMGlobalGetValueType(callee)));
    } else if (!takes_pointer(call)) {
        remove_attribute(callee, LLVMAttributeFunctionIndex, "convergent");
        remove_attribute(call, LLVMAttributeFunctionIndex, "convergent");
        mark_pure(call);
    }
}

static void lower_call(Session *session, Value call) {
    if (is_device_maths(callee_of(call))) {
        lower_maths(session->unit, call);
        return;
    }
    for (ShuffleMode mode = SHUFFLE_UP; mode <= SHUFFLE_INDEX; mode++) {
        bool is_double = calls_function(call, shuffles[mode].for_double);
        if (is_double || calls_function(call, shuffles[mode].intrinsic)) {
            lower_shuffle(session, call, mode, is_double);
            return;
        }
    }
}

/* `__ldg` casts its pointer to the global space. The generators know plain pointers only. */
static void load_through_plain_pointer(Value load) {
    Value cast = LLVMIsAAddrSpaceCastInst(operand(load, 0));
    if (cast && LLVMGetPointerAddressSpace(LLVMTypeOf(operand(cast, 0))) == 0)
        LLVMSetOperand(load, 0, operand(cast, 0));
}

void lower_device_calls(Copy *copy, UNUSED Value original, Value clone) {
    Session *session = copy->session;
    if (!copy->unit->target->is_gpu)
        return;
    LLVMSetFunctionCallConv(clone, LLVMCCallConv);
    each_instruction (instruction, clone)
        if (callee_of(instruction))
            lower_call(session, instruction);
        else if (LLVMIsALoadInst(instruction))
            load_through_plain_pointer(instruction);
    /* Otherwise LLVM could not count a loop that holds one. */
    each_instruction (call, clone)
        if (is_collective(call)) {
            add_attribute(call, LLVMAttributeFunctionIndex, "willreturn");
            add_attribute(call, LLVMAttributeFunctionIndex, "nounwind");
        }
}

/* All `extern __shared__` arrays start at one address, so the analyses must see one. */
static void merge_dynamic_arrays(Module module) {
    Value first = NULL;
    for (Value array = LLVMGetFirstGlobal(module); array; array = LLVMGetNextGlobal(array)) {
        if (!is_shared_variable(array) || !LLVMIsDeclaration(array))
            continue;
        if (first)
            LLVMReplaceAllUsesWith(array, first);
        first = first ? first : array;
        if (LLVMGetAlignment(first) < LLVMGetAlignment(array))
            LLVMSetAlignment(first, LLVMGetAlignment(array));
    }
}

/* A derivative kernel may run beside the plain one, which prints. */
static void silence(Value function) {
    each_instruction (call, function)
        if (calls_function(call, "vprintf"))
            replace_instruction(call, LLVMConstNull(LLVMTypeOf(call)));
}

void settle_device_code(Copy *copy, Value function) {
    Session *session = copy->session;
    if (!session->unit->target->is_gpu)
        return;
    if (is_derived_kernel(copy->request))
        silence(function);
    merge_dynamic_arrays(session->unit->module);
    /* Only now can it be seen whether the result of an atomicAdd is used. */
    expand_atomic_updates(session, function);
}
