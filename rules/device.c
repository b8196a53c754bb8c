#include "rules/device.h"

#include "rules/known.h"
#include "rules/table.h"

enum { SHARED_SPACE = 3 };

bool is_kernel(Value function) {
    return LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv;
}

bool is_shared_variable(Value value) {
    return LLVMIsAGlobalVariable(value) &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == SHARED_SPACE;
}

/* A lambda can name a variable of the kernel around it, and a function can hand out its own. */
static bool is_known_to(Value caller, Value constant) {
    each_use (use, constant) {
        Value user = LLVMGetUser(use),
              function = LLVMIsAInstruction(user) ? function_of(user) : NULL;
        if (function ? function == caller || is_pointer(result_type(function))
                     : is_known_to(caller, user))
            return true;
    }
    return false;
}

bool is_shared_workspace(Value variable, Value entry_call) {
    if (!is_shared_variable(variable) || !entry_call)
        return false;
    Value caller = function_of(entry_call);
    bool is_local = has_prefix(name_of(variable), "_ZZ"); /* as C++ mangles it */
    return has_mark(caller, DERIVED_KERNEL) || (is_local && !is_known_to(caller, variable));
}

const KnownFunctions known_device[] = {
    {"__ad_block_barrier __ad_block_gather __ad_block_leave llvm.nvvm.barrier.cta.red.* "
     "llvm.nvvm.barrier.cta.sync.* llvm.nvvm.barrier0*",
     "-", .device = DEVICE_BLOCK_BARRIER},
    {"llvm.nvvm.bar.warp.sync*", "-", .device = DEVICE_WARP_BARRIER},
    {"llvm.nvvm.bar* llvm.nvvm.fence* llvm.nvvm.mbarrier* llvm.nvvm.membar*", "-",
     .device = DEVICE_FENCE},
    {"llvm.nvvm.activemask* llvm.nvvm.match.any.* llvm.nvvm.vote.*", "-", .device = DEVICE_VOTE},
    {"llvm.nvvm.read.ptx.sreg.lane* llvm.nvvm.read.ptx.sreg.nctaid.* "
     "llvm.nvvm.read.ptx.sreg.ntid.* llvm.nvvm.read.ptx.sreg.warpsize*",
     "-", .device = DEVICE_REGISTER},
    {"llvm.nvvm.read.ptx.sreg.ctaid.*", "-", .traits = TRAIT_BLOCK_INDEX,
     .device = DEVICE_REGISTER},
    {"llvm.nvvm.read.ptx.sreg.tid.*", "-", .traits = TRAIT_THREAD_INDEX, .device = DEVICE_REGISTER},
    {"llvm.nvvm.read.ptx.sreg.laneid llvm.nvvm.read.ptx.sreg.tid.x", .traits = TRAIT_LANE_INDEX},
    {"llvm.nvvm.isspacep.* llvm.nvvm.read.ptx.sreg.*", "-", .device = DEVICE_INERT},
    /* These are not inert: even a shuffle of an integer may move the bits of a float. */
    {"__ad_shuffle_*", .device = DEVICE_SHUFFLE},
    {"llvm.nvvm.redux.* llvm.nvvm.shfl.*", .device = DEVICE_VOTE},
    {"llvm.nvvm.cp.async*", .device = DEVICE_FENCE},
    {0},
};

DeviceCall device_call_of(Value instruction) { return called_by(instruction).device; }

bool is_device_barrier(Value instruction) {
    DeviceCall call = device_call_of(instruction);
    return call == DEVICE_BLOCK_BARRIER || call == DEVICE_WARP_BARRIER;
}

bool is_collective(Value instruction) {
    DeviceCall call = device_call_of(instruction);
    return is_device_barrier(instruction) || call == DEVICE_VOTE || call == DEVICE_SHUFFLE;
}

/* What math.h lacks. Sorted by name. */
static const ScalarRule functions[] = {
    {"add", "r(x,y)", 1, {"1", "1"}},
    {"div", "r(x,y)", 4, {"1 / y", "1 / y then -r"}},
    {"double2float", "r(w)", 1, {"1"}},
    {"erfcinv", "r(x)", 40, {"-sqrtpi / 2 * exp(r * r)"}},
    {"erfcx", "r(x)", 40, {"2 * x * r - 2 / sqrtpi"}},
    {"erfinv", "r(x)", 40, {"sqrtpi / 2 * exp(r * r)"}},
    {"mul", "r(x,y)", 1, {"y", "x"}},
    {"norm3d", "r(x,y,z)", 15, {"x / r if r != 0", "y / r if r != 0", "z / r if r != 0"}},
    {"normcdf", "r(x)", 30, {"exp(-x * x / 2) / sqrt(2 * pi)"}},
    {"normcdfinv", "r(x)", 40, {"sqrt(2 * pi) * exp(r * r / 2)"}},
    {"rcbrt", "r(x)", 25, {"-r / (3 * x)"}},
    {"rcp", "r(x)", 4, {"r then -r"}},
    {"rhypot", "r(x,y)", 15, {"-x * r * r * r", "-y * r * r * r"}},
    {"rnorm3d", "r(x,y,z)", 15, {"-x * r * r * r", "-y * r * r * r", "-z * r * r * r"}},
    {"saturate", "r(x)", 1, {"x < 1 ? 1 : 0 if x >= 0"}},
    {"sub", "r(x,y)", 1, {"1", "-1"}},
};

/* Sorted by the first name. */
static const struct {
    const char *name, *same_as;
} aliases[] = {
    {"d2f", "double2float"}, {"dadd", "add"},          {"ddiv", "div"},
    {"dmul", "mul"},         {"drcp", "rcp"},          {"dsqrt", "sqrt"},
    {"dsub", "sub"},         {"ex2", "exp2"},          {"fadd", "add"},
    {"fdiv", "div"},         {"fdivide", "div"},       {"fmaf_ieee", "fma"},
    {"fmul", "mul"},         {"frcp", "rcp"},          {"frsqrt", "rsqrt"},
    {"fsqrt", "sqrt"},       {"fsub", "sub"},          {"isfinited", "finite"},
    {"isinfd", "isinf"},     {"isnand", "isnan"},      {"lg2", "log2"},
    {"powi", "llvm.powi"},   {"signbit", "__signbit"}, {"signbitd", "__signbit"},
};

static const ScalarRule *rule_for_stem(Name stem) {
    const __typeof__(*aliases) *alias =
        find_named(stem, aliases, COUNT_OF(aliases), sizeof *aliases);
    stem = alias ? name_from(alias->same_as) : stem;
    const ScalarRule *rule = find_named(stem, functions, COUNT_OF(functions), sizeof *functions);
    return rule ? rule : rule_named(stem);
}

/* Each has the derivative of the exact function, however it rounds or approximates. */
const ScalarRule *device_scalar_rule(Value function, Type real) {
    static const char *const roundings[] = {"_rn", "_rz", "_ru", "_rd"};
    Name name = name_from(name_of(function));
    if (drop_prefix(&name, "llvm.nvvm.")) {
        bool has_extras =
            strstr(name.text, ".sat.") || strstr(name.text, ".relu.") || strstr(name.text, ".abs.");
        return has_extras ? NULL : rule_for_stem((Name){name.text, strcspn(name.text, ".")});
    }
    if (!drop_prefix(&name, "__nv_"))
        return NULL;
    drop_prefix(&name, "fast_");
    for (unsigned i = 0; i < COUNT_OF(roundings); i++)
        drop_suffix(&name, roundings[i]);
    const ScalarRule *rule = rule_for_stem(name);
    return !rule && drop_width_suffix(&name, real) ? rule_for_stem(name) : rule;
}

bool is_device_maths(Value function) {
    const char *name = name_of(function);
    if (!has_prefix(name, "__nv_") || strstr(name, "_as_"))
        return false;
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (is_float(LLVMTypeOf(LLVMGetParam(function, i))))
            return true;
    return is_float(result_type(function));
}

bool has_barrier_between(const Routine *routine, unsigned first_step, unsigned last_step) {
    for (unsigned step = first_step; step <= last_step; step++)
        if (is_device_barrier(routine->instructions.at[step]))
            return true;
    return false;
}
