/* Rewrites the SSE, AVX and AVX-512 intrinsics that clang leaves in the IR, one lane at a time.
 * Where plain IR would not give the same bits, the instruction stays for the value, on stopped
 * operands, and the plain form gives it a derivative. */
#include "plugin/prepare/copy.h"

#include "ir/build.h"
#include "ir/compat.h"
#include "rules/operators.h"
#include "rules/symbol.h"

enum { GROUP_BYTES = 16, CURRENT_ROUNDING = 4 };

typedef struct Expansion Expansion;

typedef struct {
    const char *prefix; /* of what follows `llvm.x86.FAMILY.` */
    /* One of these, or neither where the result is piecewise constant. */
    Value (*lane)(const Expansion *e, unsigned lane);
    Value (*whole)(const Expansion *e);
    Value (*combine)(Builder builder, Value left, Value right, const char *name);
    unsigned mask; /* the operand whose clear bits choose the lanes of the one before it, or 0 */
    bool is_approximate;
} Form;

struct Expansion {
    Builder builder;
    Value call;
    const Form *form;
    Type element;
    unsigned lanes;
    unsigned group; /* the lanes in 128 bits, which most instructions do not mix with others */
    Value stopped;  /* the instruction itself, if it is needed */
};

/* Operands. */

static Value argument(const Expansion *e, unsigned index) { return operand(e->call, index); }

static unsigned lanes_of(Value value) { return lane_count(LLVMTypeOf(value)); }

static Value at(const Expansion *e, unsigned index, unsigned lane) {
    return build_lane(e->builder, argument(e, index), lane);
}

static unsigned immediate(const Expansion *e, unsigned index) {
    return (unsigned)LLVMConstIntGetZExtValue(argument(e, index));
}

static Value zero(const Expansion *e) { return LLVMConstNull(e->element); }

static Value integer_like(Value integer, uint64_t number) {
    return LLVMConstInt(LLVMTypeOf(integer), number, false);
}

static Value has_bit(const Expansion *e, Value integer, unsigned bit) {
    Value shifted = LLVMBuildLShr(e->builder, integer, integer_like(integer, bit), "");
    return LLVMBuildTrunc(e->builder, shifted, LLVMInt1TypeInContext(context_of(integer)), "");
}

static Value has_sign(const Expansion *e, Value scalar) {
    uint64_t width =
        LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(module_of(e->call)), LLVMTypeOf(scalar));
    Type bits = LLVMIntTypeInContext(context_of(scalar), (unsigned)width);
    return LLVMBuildICmp(e->builder, LLVMIntSLT, LLVMBuildBitCast(e->builder, scalar, bits, ""),
                         LLVMConstNull(bits), "");
}

/* Arithmetic. */

static Value binary(const Expansion *e, unsigned lane) {
    Value a = at(e, 0, lane), b = at(e, 1, lane);
    return e->form->combine(e->builder, a, b, "");
}

Value build_x86_extreme(Builder builder, LLVMRealPredicate predicate, Value a, Value b) {
    return LLVMBuildSelect(builder, LLVMBuildFCmp(builder, predicate, a, b, ""), a, b, "");
}

static Value first_if(const Expansion *e, unsigned lane, LLVMRealPredicate predicate) {
    Value a = at(e, 0, lane), b = at(e, 1, lane);
    return build_x86_extreme(e->builder, predicate, a, b);
}

static Value maximum(const Expansion *e, unsigned lane) { return first_if(e, lane, LLVMRealOGT); }
static Value minimum(const Expansion *e, unsigned lane) { return first_if(e, lane, LLVMRealOLT); }

static Value horizontal(const Expansion *e, unsigned lane) {
    unsigned place = 2 * (lane % e->group), source = place / e->group;
    unsigned first = lane - lane % e->group + place % e->group;
    Value a = at(e, source, first), b = at(e, source, first + 1);
    return e->form->combine(e->builder, a, b, "");
}

static Value alternating(const Expansion *e, unsigned lane) {
    Value a = at(e, 0, lane), b = at(e, 1, lane);
    return LLVMBuildBinOp(e->builder, lane % 2 ? LLVMFAdd : LLVMFSub, a, b, "");
}

static Value fused_with(const Expansion *e, unsigned lane, Value addend) {
    Value a = at(e, 0, lane), b = at(e, 1, lane);
    return build_intrinsic(e->builder, "llvm.fma", e->element, (Value[]){a, b, addend}, 3);
}

static Value fused(const Expansion *e, unsigned lane) {
    return fused_with(e, lane, at(e, 2, lane));
}

static Value fused_alternating(const Expansion *e, unsigned lane) {
    Value addend = at(e, 2, lane);
    return fused_with(e, lane, lane % 2 ? addend : LLVMBuildFNeg(e->builder, addend, ""));
}

/* The processor adds neighbours first. */
static Value sum_of_products(const Expansion *e, unsigned first, unsigned count) {
    if (count == 1)
        return immediate(e, 2) >> (4 + first % e->group) & 1 ? binary(e, first) : zero(e);
    Value low = sum_of_products(e, first, count / 2);
    return LLVMBuildFAdd(e->builder, low, sum_of_products(e, first + count / 2, count / 2), "");
}

static Value dot_product(const Expansion *e, unsigned lane) {
    unsigned place = lane % e->group;
    return immediate(e, 2) >> place & 1 ? sum_of_products(e, lane - place, e->group) : zero(e);
}

static Value root(const Expansion *e, unsigned lane) {
    return build_intrinsic(e->builder, "llvm.sqrt", e->element, (Value[]){at(e, 0, lane)}, 1);
}

static Value reciprocal(const Expansion *e, unsigned lane) {
    return LLVMBuildFDiv(e->builder, LLVMConstReal(e->element, 1), at(e, 0, lane), "");
}

static Value reciprocal_root(const Expansion *e, unsigned lane) {
    return LLVMBuildFDiv(e->builder, LLVMConstReal(e->element, 1), root(e, lane), "");
}

static Value converted(const Expansion *e, unsigned lane) {
    return lane < lanes_of(argument(e, 0))
               ? LLVMBuildFPCast(e->builder, at(e, 0, lane), e->element, "")
               : zero(e);
}

static Value second_converted(const Expansion *e, unsigned lane) {
    return LLVMBuildFPCast(e->builder, at(e, 1, lane), e->element, "");
}

/* Shifts, as of exponents. A distance of a lane's width or more clears it, or leaves its sign. */

static Value shifted(const Expansion *e) {
    Builder builder = e->builder;
    Type type = LLVMTypeOf(e->call);
    Value count = argument(e, 1), last = integer_like(count, LLVMGetIntTypeWidth(e->element) - 1);
    Value fits = LLVMBuildICmp(builder, LLVMIntULE, count, last, "");
    Value distance = LLVMBuildIntCast2(builder, LLVMBuildSelect(builder, fits, count, last, ""),
                                       e->element, false, "");
    Value distances = build_broadcast(builder, type, distance);
    Value result = e->form->combine(builder, argument(e, 0), distances, "");
    return e->form->combine == LLVMBuildAShr
               ? result
               : LLVMBuildSelect(builder, fits, result, LLVMConstNull(type), "");
}

/* Moves. */

static Value blended(const Expansion *e, unsigned lane) {
    Value a = at(e, 0, lane), b = at(e, 1, lane);
    return LLVMBuildSelect(e->builder, has_sign(e, at(e, 2, lane)), b, a, "");
}

static Value inserted(const Expansion *e, unsigned lane) {
    unsigned control = immediate(e, 2);
    if (control >> lane & 1)
        return zero(e);
    return lane == (control >> 4 & 3) ? at(e, 1, control >> 6 & 3) : at(e, 0, lane);
}

/* Each bit of `index`, from `bit` down, halves the `count` lanes from `first` on. */
static Value pick(const Expansion *e, unsigned source, unsigned first, unsigned count, Value index,
                  unsigned bit) {
    if (count == 1)
        return at(e, source, first);
    Value low = pick(e, source, first, count / 2, index, bit - 1);
    Value high = pick(e, source, first + count / 2, count / 2, index, bit - 1);
    return LLVMBuildSelect(e->builder, has_bit(e, index, bit), high, low, "");
}

/* Bit 1 is the highest that counts, for doubles as for floats. */
static Value permuted_in_group(const Expansion *e, unsigned lane) {
    return pick(e, 0, lane - lane % e->group, e->group, at(e, 1, lane), 1);
}

static unsigned index_bits(const Expansion *e) { return (unsigned)__builtin_ctz(e->lanes); }

static Value permuted(const Expansion *e, unsigned lane) {
    return pick(e, 0, 0, e->lanes, at(e, 1, lane), index_bits(e) - 1);
}

static Value permuted_from_two(const Expansion *e, unsigned lane) {
    Value index = at(e, 1, lane), second = pick(e, 2, 0, e->lanes, index, index_bits(e) - 1);
    Value first = permuted(e, lane);
    return LLVMBuildSelect(e->builder, has_bit(e, index, index_bits(e)), second, first, "");
}

/* Memory: LLVM's own masked accesses, which `normalise` turns into branches. */

static Value lanes_with_sign(const Expansion *e, Value mask, unsigned count) {
    Value signs = LLVMConstNull(LLVMVectorType(LLVMInt1TypeInContext(context_of(mask)), count));
    for (unsigned i = 0; i < count && i < lanes_of(mask); i++)
        signs = build_with_lane(e->builder, signs, i, has_sign(e, build_lane(e->builder, mask, i)));
    return signs;
}

/* Cuts a vector short, or pads it with zeros. */
static Value resized(const Expansion *e, Value vector, unsigned count) {
    Value result = LLVMConstNull(LLVMVectorType(scalar_type(LLVMTypeOf(vector)), count));
    for (unsigned i = 0; i < count && i < lanes_of(vector); i++)
        result = build_with_lane(e->builder, result, i, build_lane(e->builder, vector, i));
    return result;
}

/* Gathers and scatters both have their indices and their scale in operands 2 and 4. */
static unsigned indexed_lanes(const Expansion *e, Value data) {
    unsigned indices = lanes_of(argument(e, 2));
    return indices < lanes_of(data) ? indices : lanes_of(data);
}

static Value addresses(const Expansion *e, Value base, unsigned count) {
    Context context = context_of(base);
    Value result = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(base), count));
    for (unsigned i = 0; i < count; i++) {
        Value index =
            LLVMBuildIntCast2(e->builder, at(e, 2, i), LLVMInt64TypeInContext(context), true, "");
        Value offset = LLVMBuildMul(e->builder, index, constant_i64(context, immediate(e, 4)), "");
        result = build_with_lane(e->builder, result, i, build_offset(e->builder, base, offset));
    }
    return result;
}

/* A read takes (address, mask, other lanes), and a write takes (data, address, mask). */
static Value masked_access(const Expansion *e, const char *name, Type result,
                           const Value operands[3]) {
    Value all[4], *end = all;
    for (unsigned i = 0; i < 3; i++) {
        *end++ = operands[i];
        if (MASKED_ACCESS_TAKES_ALIGNMENT && i == (is_void(result) ? 1 : 0))
            *end++ = LLVMConstInt(LLVMInt32TypeInContext(context_of(e->call)), 1, false);
    }
    return build_intrinsic(e->builder, name, result, all, (unsigned)(end - all));
}

static Value masked_load(const Expansion *e) {
    Type type = LLVMTypeOf(e->call);
    Value operands[] = {argument(e, 0), lanes_with_sign(e, argument(e, 1), e->lanes),
                        LLVMConstNull(type)};
    return masked_access(e, "llvm.masked.load", type, operands);
}

static Value masked_store(const Expansion *e) {
    Value data = argument(e, 2);
    Value operands[] = {data, argument(e, 0), lanes_with_sign(e, argument(e, 1), lanes_of(data))};
    return masked_access(e, "llvm.masked.store", LLVMTypeOf(e->call), operands);
}

static Value gather(const Expansion *e) {
    unsigned count = indexed_lanes(e, e->call);
    Value others = resized(e, argument(e, 0), count), from = addresses(e, argument(e, 1), count);
    Value operands[] = {from, lanes_with_sign(e, argument(e, 3), count), others};
    return resized(e, masked_access(e, "llvm.masked.gather", LLVMTypeOf(others), operands),
                   e->lanes);
}

static Value scatter(const Expansion *e) {
    unsigned count = indexed_lanes(e, argument(e, 3));
    Value data = resized(e, argument(e, 3), count), to = addresses(e, argument(e, 0), count);
    Value operands[] = {data, to, lanes_with_sign(e, argument(e, 1), count)};
    return masked_access(e, "llvm.masked.scatter", LLVMTypeOf(e->call), operands);
}

/* The first that fits is taken. */
static const Form forms[] = {
    {"add.p", .lane = binary, .combine = LLVMBuildFAdd},
    {"sub.p", .lane = binary, .combine = LLVMBuildFSub},
    {"mul.p", .lane = binary, .combine = LLVMBuildFMul},
    {"div.p", .lane = binary, .combine = LLVMBuildFDiv},
    {"hadd.", .lane = horizontal, .combine = LLVMBuildFAdd},
    {"hsub.", .lane = horizontal, .combine = LLVMBuildFSub},
    {"dp", .lane = dot_product, .combine = LLVMBuildFMul},
    {"addsub.", .lane = alternating},
    {"vfmadd.", .lane = fused},
    {"vfmaddsub.", .lane = fused_alternating},
    {"max.", .lane = maximum},
    {"min.", .lane = minimum},
    {"sqrt.p", .lane = root},
    {"rcp.", .lane = reciprocal, .is_approximate = true},
    {"rsqrt.", .lane = reciprocal_root, .is_approximate = true},
    {"rcp14.p", .lane = reciprocal, .mask = 2, .is_approximate = true},
    {"rsqrt14.p", .lane = reciprocal_root, .mask = 2, .is_approximate = true},
    {"cvtpd2ps", .lane = converted},
    {"cvt.pd2.ps.", .lane = converted},
    {"cvtsd2ss", .lane = second_converted},
    {"mask.cvtpd2ps.512", .lane = converted, .mask = 2},
    {"mask.cvtps2pd.512", .lane = converted, .mask = 2},

    {"pslli.", .whole = shifted, .combine = LLVMBuildShl},
    {"psrli.", .whole = shifted, .combine = LLVMBuildLShr},
    {"psrai.", .whole = shifted, .combine = LLVMBuildAShr},

    {"blendv", .lane = blended},
    {"insertps", .lane = inserted},
    {"vpermilvar.", .lane = permuted_in_group},
    {"permps", .lane = permuted},
    {"permvar.df.", .lane = permuted},
    {"permvar.sf.", .lane = permuted},
    {"vpermi2var.p", .lane = permuted_from_two},

    {"maskload.", .whole = masked_load},
    {"maskstore.", .whole = masked_store},
    {"gather.d.", .whole = gather},
    {"gather.q.", .whole = gather},
    {"mask.gather", .whole = gather},
    {"mask.scatter", .whole = scatter},

    {"mask.rndscale.p", .mask = 3},
    {.prefix = "round."},
    {.prefix = "cmp."},
    {.prefix = "mask.cmp."},
    {.prefix = "comi"},
    {.prefix = "ucomi"},
    {.prefix = "vcomi."},
    {.prefix = "fpclass."},
    {.prefix = "movmsk."},
    {.prefix = "vtest"},
    {.prefix = "cvtt"},
    {.prefix = "cvtpd2dq"},
    {.prefix = "cvtps2dq"},
    {.prefix = "cvt.pd2dq."},
    {.prefix = "cvt.ps2dq."},
    {.prefix = "cvtsd2si"},
    {.prefix = "cvtss2si"},
};

static const Form *form_of(Value call) {
    static const char *const families[] = {"sse.", "sse2.", "sse3.", "sse41.",
                                           "avx.", "avx2.", "fma.",  "avx512."};
    if (!calls_function(call, "llvm.x86.*") || is_stopped_copy(call))
        return NULL;
    const char *name = name_of(callee_of(call)) + strlen("llvm.x86.");
    for (unsigned i = 0; i < COUNT_OF(families); i++)
        for (unsigned j = 0; has_prefix(name, families[i]) && j < COUNT_OF(forms); j++)
            if (has_prefix(name + strlen(families[i]), forms[j].prefix))
                return &forms[j];
    return NULL;
}

/* The other lanes are those of the first operand. */
static bool computes_one_lane(Value call) {
    Name name = name_from(name_of(callee_of(call)));
    return drop_suffix(&name, "ss") || drop_suffix(&name, "sd");
}

static bool has_own_rounding(Value call) {
    Value last = operand(call, operand_count(call) - 1);
    return calls_function(call, "llvm.x86.avx512.*") && LLVMIsAConstantInt(last) &&
           LLVMGetIntTypeWidth(LLVMTypeOf(last)) == 32 &&
           LLVMConstIntGetZExtValue(last) != CURRENT_ROUNDING;
}

static Value build_result_lane(const Expansion *e, unsigned lane) {
    const Form *form = e->form;
    if (lane > 0 && computes_one_lane(e->call))
        return at(e, 0, lane);
    Value result = form->lane ? form->lane(e, lane) : build_lane(e->builder, e->stopped, lane);
    if (form->lane && e->stopped)
        result = build_with_value(e->builder, build_lane(e->builder, e->stopped, lane), result);
    if (!form->mask)
        return result;
    Value is_computed = has_bit(e, argument(e, form->mask), lane);
    return LLVMBuildSelect(e->builder, is_computed, result, at(e, form->mask - 1, lane), "");
}

static Value expand(Builder builder, Value call, const Form *form) {
    Type type = LLVMTypeOf(call);
    Expansion e = {builder, call, form, scalar_type(type), .lanes = lanes_of(call)};
    if (form->whole)
        return form->whole(&e);
    if (!form->lane || form->is_approximate || has_own_rounding(call))
        e.stopped = build_stopped_copy(builder, call);
    if (!is_float(e.element))
        return e.stopped;
    e.group = GROUP_BYTES / (unsigned)stored_bytes(module_of(call), e.element);
    Value result = LLVMGetPoison(type);
    for (unsigned lane = 0; lane < e.lanes; lane++)
        result = build_with_lane(builder, result, lane, build_result_lane(&e, lane));
    return result;
}

void expand_x86_intrinsics(Builder builder, Value function) {
    each_instruction (call, function) {
        const Form *form = form_of(call);
        if (!form)
            continue;
        position_before(builder, call);
        replace_instruction(call, expand(builder, call, form));
    }
}
