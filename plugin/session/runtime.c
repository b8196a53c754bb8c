#include "plugin/session/runtime.h"

#include "ir/bridge.h"
#include "plugin/session/embedded.h"
#include "rules/callee.h"

#include <llvm-c/BitReader.h>

#define BITCODE(machine, name, stem) EMBED(name, stem ".bc")
#include "runtime.def"
#undef BITCODE
EMBED(device, AD_DEVICE_BITCODE)

static const Embedded runtimes[MACHINES] = {
#define BITCODE(machine, name, stem) [machine] = EMBEDDED(name),
#include "runtime.def"
#undef BITCODE
};

bool has_runtime(const TargetInfo *target) {
    return !target->is_unsupported && runtimes[target->machine].start;
}

/* A file without entry calls or checks compiles for any target, and what it takes, as for `__ad_stop`, is portable. */
static Embedded bitcode_of(const Runtime *runtime, RuntimePart part) {
    const TargetInfo *target = runtime->unit->target;
    if (part == RUNTIME_FOR_DEVICE)
        return (Embedded)EMBEDDED(device);
    return runtimes[has_runtime(target) ? target->machine : HOST_MACHINE];
}

static Module catalogue_of(Runtime *runtime, RuntimePart part) {
    Embedded bitcode = bitcode_of(runtime, part);
    if (!runtime->catalogues[part])
        LLVMGetBitcodeModuleInContext2(runtime->unit->context,
                                       LLVMCreateMemoryBufferWithMemoryRange(
                                           bitcode.start, embedded_bytes(bitcode), "libad", false),
                                       &runtime->catalogues[part]);
    return runtime->catalogues[part];
}

static void link_part(Runtime *runtime, RuntimePart part, const char *only) {
    Embedded bitcode = bitcode_of(runtime, part);
    bridge_link_library(runtime->unit->module, bitcode.start, embedded_bytes(bitcode), only);
}

static RuntimePart part_with(Runtime *runtime, const char *name) {
    Value own = runtime->unit->target->is_gpu
                    ? LLVMGetNamedFunction(catalogue_of(runtime, RUNTIME_FOR_DEVICE), name)
                    : NULL;
    return own && !LLVMIsDeclaration(own) ? RUNTIME_FOR_DEVICE : RUNTIME_FOR_ALL;
}

/* The last two are for rules: `ad_allocate`, and the adapters of Enzyme's. */
bool uses_runtime(Module module) {
    each_function (function, module)
        if (describe_function(function).traits & TRAIT_PUBLIC)
            return true;
    return LLVMGetNamedFunction(module, "__ad_tape_allocate") ||
           LLVMGetNamedFunction(module, "__ad_fail_if");
}

Value runtime_declare(Runtime *runtime, const char *name) {
    Value known = LLVMGetNamedFunction(catalogue_of(runtime, part_with(runtime, name)), name);
    if (!known)
        return NULL;
    Value declared = declare_function(runtime->unit->module, name, LLVMGlobalGetValueType(known));
    if (has_attribute(known, LLVMAttributeFunctionIndex, "convergent"))
        add_attribute(declared, LLVMAttributeFunctionIndex, "convergent");
    return declared;
}

Value runtime_define(Runtime *runtime, const char *name) {
    Value declared = runtime_declare(runtime, name);
    if (declared && LLVMIsDeclaration(declared))
        link_part(runtime, part_with(runtime, name), name);
    return declared ? LLVMGetNamedFunction(runtime->unit->module, name) : NULL;
}

/* A copy for each set of features, so that it fuses and vectorises as the derivative does. */
Value runtime_multiply_for(Runtime *runtime, const char *real, Value function) {
    static const char *const marks[] = {"target-cpu", "target-features", "tune-cpu"};
    Unit *unit = runtime->unit;
    const char *name =
        arena_format(unit->arena, "__ad_multiply_%s_%u", real, vector_bytes(function));
    const char *features = mark_of(function, "target-features");
    each_function (copy, unit->module)
        if (has_prefix(name_of(copy), name) && has_mark(copy, marks[1]) &&
            strcmp(mark_of(copy, marks[1]), features) == 0)
            return copy;
    Value copy = bridge_clone_function(runtime_define(runtime, name));
    for (unsigned i = 0; i < COUNT_OF(marks); i++)
        add_mark(copy, marks[i], mark_of(function, marks[i]));
    remove_mark(copy, "min-legal-vector-width"); /* which would split the widest vectors */
    return copy;
}

/* The first definition stays, so all of the device's go in before the host's can. */
static void link_device_part(Runtime *runtime) {
    each_function (own, catalogue_of(runtime, RUNTIME_FOR_DEVICE))
        if (!LLVMIsDeclaration(own) && LLVMGetLinkage(own) == LLVMExternalLinkage)
            runtime_declare(runtime, name_of(own));
    link_part(runtime, RUNTIME_FOR_DEVICE, NULL);
}

/* Under AArch64's -mbranch-protection, a call through a pointer traps unless its callee has a landing
 * pad. The module promises those, but only the functions that clang has made ask for one. */
static void add_landing_pads(Module module) {
    static const char name[] = "branch-target-enforcement";
    LLVMMetadataRef flag = LLVMGetModuleFlag(module, name, strlen(name));
    if (!flag || LLVMIsNull(operand(LLVMMetadataAsValue(LLVMGetModuleContext(module), flag), 0)))
        return;
    each_function (function, module)
        if (!LLVMIsDeclaration(function))
            add_mark(function, name, "");
}

void runtime_link(Runtime *runtime) {
    if (runtime->unit->target->is_gpu)
        link_device_part(runtime);
    link_part(runtime, RUNTIME_FOR_ALL, NULL);
    /* runtime/thread_end.h has it weak for other C libraries, and a static link would leave it out. */
    Value hook = LLVMGetNamedFunction(runtime->unit->module, "__cxa_thread_atexit_impl");
    if (hook && LLVMIsDeclaration(hook) && has_glibc(runtime->unit->module))
        LLVMSetLinkage(hook, LLVMExternalLinkage);
    add_landing_pads(runtime->unit->module);
}

void runtime_close(Runtime *runtime) {
    for (unsigned i = 0; i < RUNTIME_PARTS; i++)
        if (runtime->catalogues[i])
            LLVMDisposeModule(runtime->catalogues[i]);
}

Value runtime_call(Runtime *runtime, Builder builder, const char *name, Value *arguments) {
    Value function = runtime_declare(runtime, name);
    unsigned count = LLVMCountParams(function);
    for (unsigned i = 0; i < count; i++) {
        Type type = LLVMTypeOf(LLVMGetParam(function, i));
        if (is_integer(type))
            arguments[i] = LLVMBuildIntCast2(builder, arguments[i], type, false, "");
    }
    return build_call(builder, function, arguments, count);
}

void runtime_fail_if(Runtime *runtime, Builder builder, Value condition, const char *message) {
    if (LLVMIsAConstant(condition) && LLVMIsNull(condition))
        return;
    Value text = add_string(runtime->unit->module, message);
    runtime_call(runtime, builder, "__ad_fail_if", (Value[]){condition, text});
}
