/* Makes the generated code fit for the device, and links what it calls. */
#include "plugin/cuda/device.h"
#include "plugin/cuda/kernels.h"

#include "ir/bridge.h"
#include "ir/compat.h"

#include <llvm-c/BitReader.h>
#include <stdlib.h>

/* Additions and stores. */

static void sum_over_warp(Session *session, Value addition) {
    Arena *arena = session->unit->arena;
    if (depends_on(arena, operand(addition, 0), TRAIT_LANE_INDEX))
        return;
    const char *type = name_of(callee_of(addition)) + strlen("__ad_team_add_");
    Value summing =
        runtime_declare(&session->runtime, arena_format(arena, "__ad_warp_add_%s", type));
    if (summing)
        bridge_set_callee(addition, summing);
}

static bool has_one_use(Value value) {
    return LLVMGetFirstUse(value) && !LLVMGetNextUse(LLVMGetFirstUse(value));
}

/* The operand of a select that is a sink on the stack, or 0. */
static unsigned sink_in(Value address) {
    for (unsigned i = 1; LLVMIsASelectInst(address) && has_one_use(address) && i <= 2; i++)
        if (LLVMIsAAllocaInst(operand(address, i)) && has_one_use(operand(address, i)))
            return i;
    return 0;
}

/* A choice between address spaces would cost local memory, and a branch costs only a predicate. */
static void branch_around_sink(Builder builder, Value write) {
    unsigned index = LLVMIsAStoreInst(write) ? 1 : 0;
    Value choice = operand(write, index);
    unsigned sink = sink_in(choice);
    if (!sink)
        return;
    Block before = block_of(write), taken = bridge_split_before(write);
    Block after = bridge_split_before(LLVMGetNextInstruction(write));
    Value jump = LLVMGetBasicBlockTerminator(before);
    position_before(builder, jump);
    replace_instruction(jump,
                        LLVMBuildCondBr(builder, operand(choice, 0), sink == 1 ? after : taken,
                                        sink == 1 ? taken : after));
    LLVMSetOperand(write, index, operand(choice, 3 - sink));
    LLVMInstructionEraseFromParent(choice);
}

static void lower_writes(Session *session, Value function) {
    Values writes = {0};
    each_instruction (instruction, function)
        if (LLVMIsAStoreInst(instruction) || called_by(instruction).traits & TRAIT_ADDS)
            vec_push(session->unit->arena, &writes, instruction);
    vec_each (write, &writes) {
        branch_around_sink(session->unit->builder, *write);
        if (LLVMIsACallInst(*write))
            sum_over_warp(session, *write);
    }
}

/* Mathematics. */

static const char *libdevice_name(Arena *arena, Value function) {
    const char *name = name_of(function);
    LLVMTypeKind kind = LLVMGetTypeKind(result_type(function));
    if (!LLVMIsDeclaration(function) || (kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind))
        return NULL;
    if (!has_prefix(name, "llvm."))
        return arena_format(arena, "__nv_%s", name);
    name += strlen("llvm.");
    /* The back end has instructions for the other intrinsics. */
    bool needs_library =
        !has_prefix(name, "expe") &&
        name_is_in(name_from(name), "sin* cos* tan* asin* acos* atan* exp* log* pow* ldexp*");
    return needs_library ? arena_format(arena, "__nv_%.*s%s", (int)strcspn(name, "."), name,
                                        kind == LLVMFloatTypeKind ? "f" : "")
                         : NULL;
}

static void call_libdevice(Unit *unit, Module catalogue) {
    each_function (function, unit->module) {
        const char *name = libdevice_name(unit->arena, function);
        Value known = name ? LLVMGetNamedFunction(catalogue, name) : NULL;
        if (!known || LLVMGlobalGetValueType(known) != LLVMGlobalGetValueType(function))
            continue;
        LLVMReplaceAllUsesWith(function,
                               declare_function(unit->module, name, LLVMGlobalGetValueType(known)));
        LLVMDeleteFunction(function);
    }
}

static uint64_t module_flag(Module module, const char *name) {
    LLVMMetadataRef flag = LLVMGetModuleFlag(module, name, strlen(name));
    Value constant = NULL;
    if (flag)
        LLVMGetMDNodeOperands(LLVMMetadataAsValue(LLVMGetModuleContext(module), flag), &constant);
    return constant ? LLVMConstIntGetZExtValue(constant) : 0;
}

/* LLVM has answered libdevice's questions before this pass, and would again only after optimising. */
static void answer_reflection(Unit *unit, Value generated) {
    Value reflect = LLVMGetNamedFunction(unit->module, "__nvvm_reflect");
    const char *processor = strchr(mark_of(generated, "target-cpu"), '_');
    if (reflect && processor)
        each_use (use, reflect) {
            Value call = LLVMGetUser(use);
            const char *asked = constant_string(unit->arena, origin_of(operand(call, 0)));
            uint64_t answer = 0;
            if (asked && strcmp(asked, "__CUDA_FTZ") == 0)
                answer = module_flag(unit->module, "nvvm-reflect-ftz");
            if (asked && strcmp(asked, "__CUDA_PREC_SQRT") == 0)
                answer = module_flag(unit->module, "nvvm-reflect-prec-sqrt");
            if (asked && strcmp(asked, "__CUDA_ARCH") == 0)
                answer = 10 * strtoull(processor + 1, NULL, 10);
            replace_instruction(call, LLVMConstInt(LLVMTypeOf(call), answer, false));
        }
}

/* Clang has linked only those of its functions that the program itself calls. */
static void link_libdevice(Session *session) {
    Unit *unit = session->unit;
    const char *path = flag_value(session, "libdevice");
    LLVMMemoryBufferRef file = NULL;
    char *message = NULL;
    Module catalogue = NULL;
    if (!path || !session->generated.count)
        return;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &file, &message) ||
        LLVMGetBitcodeModuleInContext2(unit->context, file, &catalogue)) {
        report_module_error(unit, arena_format(unit->arena, "libad cannot read '%s'", path));
        LLVMDisposeMessage(message);
        return;
    }
    call_libdevice(unit, catalogue);
    bridge_link_library(unit->module, LLVMGetBufferStart(file), LLVMGetBufferSize(file), NULL);
    LLVMDisposeModule(catalogue);
}

/* What is left. */

static void report_host_calls(Session *session) {
    static const char provided[] = "__assertfail free malloc vprintf llvm.* __nv*";
    Unit *unit = session->unit;
    each_function (function, unit->module) {
        LLVMUseRef use = LLVMGetFirstUse(function);
        Value call = use ? LLVMIsACallInst(LLVMGetUser(use)) : NULL;
        if (call && LLVMIsDeclaration(function) &&
            !name_is_in(name_from(name_of(function)), provided) &&
            !has_mark(function, "target-cpu") && !unit->failed)
            report_problem(unit,
                           (Problem){call,
                                     arena_format(unit->arena,
                                                  "a derivative on the device needs '%s', which "
                                                  "only the host has",
                                                  name_of(function)),
                                     "use __ad_autodiff or __ad_fwddiff with plain groups here, or "
                                     "make the entry call on the host"},
                           NULL);
    }
}

static void run_module_passes(Module module, const char *pipeline) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMCantFail(LLVMRunPasses(module, pipeline, NULL, options));
    LLVMDisposePassBuilderOptions(options);
}

bool finish_device_module(Session *session) {
    Unit *unit = session->unit;
    if (!unit->target->is_gpu)
        return false;
    /* The address spaces of its pointers are known only in the kernel. */
    vec_each (function, &session->generated)
        if (!has_attribute(*function, LLVMAttributeFunctionIndex, "noinline"))
            add_attribute(*function, LLVMAttributeFunctionIndex, "alwaysinline");
    each_function (function, unit->module)
        lower_writes(session, function);
    add_bounded_kernels(unit);
    Value generated = session->generated.count ? session->generated.at[0] : NULL;
    runtime_link(&session->runtime);
    link_libdevice(session);
    if (generated)
        answer_reflection(unit, generated);
    run_module_passes(unit->module, "globaldce");
    report_host_calls(session);
    /* The back end runs even after an error, and would abort on the host's code. */
    if (unit->failed)
        each_function (function, unit->module)
            if (describe_function(function).traits & TRAIT_RUNTIME)
                bridge_delete_body(function);
    return true;
}
