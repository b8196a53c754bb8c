/* Rewrites the NEON intrinsics that clang leaves in the IR, one lane at a time. A form is a scalar
 * operation and a pattern that says which lanes it takes. Where plain IR would not give the same bits,
 * the instruction stays for the value, on stopped operands, and the plain form gives it a derivative. */
#include "plugin/prepare/copy.h"

#include "ir/build.h"
#include "rules/operators.h"
#include "rules/symbol.h"

typedef struct Expansion Expansion;

typedef struct {
    const char *name; /* after `llvm.aarch64.neon.` or `llvm.aarch64.sisd.`, without its types */
    /* The pattern; null where the result is piecewise constant. */
    Value (*lane)(const Expansion *e, unsigned lane);
    Value (*combine)(const Expansion *e, Value a, Value b);
    const char *intrinsic; /* for `apply` */
    unsigned variant;      /* quarter turns of a complex number, or the half of a vector */
    bool is_approximate;
} Form;

struct Expansion {
    Builder builder;
    Value call;
    const Form *form;
    Type element;
};

static unsigned lanes_of(Value value) { return lane_count(LLVMTypeOf(value)); }

/* Where a form takes or gives integers, they are the bits of halves. */
static Type real_type(Type type) {
    return is_floating(type) ? scalar_type(type) : LLVMHalfTypeInContext(LLVMGetTypeContext(type));
}

/* A lane of an operand, in the precision of the result. */
static Value at(const Expansion *e, unsigned index, unsigned lane) {
    Value value = build_lane(e->builder, operand(e->call, index), lane);
    value = LLVMBuildBitCast(e->builder, value, real_type(LLVMTypeOf(value)), "");
    return LLVMBuildFPCast(e->builder, value, e->element, "");
}

static Value number(const Expansion *e, double value) { return LLVMConstReal(e->element, value); }

/* Scalar operations. */

static Value apply(const Expansion *e, Value a, Value b) {
    return build_intrinsic(e->builder, e->form->intrinsic, e->element, (Value[]){a, b}, 2);
}

static Value add(const Expansion *e, Value a, Value b) {
    return LLVMBuildFAdd(e->builder, a, b, "");
}

static Value multiply(const Expansion *e, Value a, Value b) {
    return LLVMBuildFMul(e->builder, a, b, "");
}

static Value negate(const Expansion *e, Value a) { return LLVMBuildFNeg(e->builder, a, ""); }

static Value fuse(const Expansion *e, Value a, Value b, Value addend) {
    return build_intrinsic(e->builder, "llvm.fma", e->element, (Value[]){a, b, addend}, 3);
}

static Value distance(const Expansion *e, Value a, Value b) {
    Value difference = LLVMBuildFSub(e->builder, a, b, "");
    return build_intrinsic(e->builder, "llvm.fabs", e->element, &difference, 1);
}

/* The factors of Newton's steps towards 1 / x and 1 / sqrt(x). */

static Value reciprocal_step(const Expansion *e, Value a, Value b) {
    return fuse(e, negate(e, a), b, number(e, 2));
}

static Value root_step(const Expansion *e, Value a, Value b) {
    return multiply(e, fuse(e, negate(e, a), b, number(e, 3)), number(e, 0.5));
}

/* Patterns. */

static Value converted(const Expansion *e, unsigned lane) { return at(e, 0, lane); }

static Value reciprocal(const Expansion *e, unsigned lane) {
    return LLVMBuildFDiv(e->builder, number(e, 1), at(e, 0, lane), "");
}

static Value reciprocal_root(const Expansion *e, unsigned lane) {
    Value root = build_intrinsic(e->builder, "llvm.sqrt", e->element, (Value[]){at(e, 0, lane)}, 1);
    return LLVMBuildFDiv(e->builder, number(e, 1), root, "");
}

static Value lanewise(const Expansion *e, unsigned lane) {
    Value a = at(e, 0, lane), b = at(e, 1, lane);
    return e->form->combine(e, a, b);
}

/* The processor combines neighbours first. */
static Value tree(const Expansion *e, unsigned source, unsigned first, unsigned count) {
    if (count == 1)
        return at(e, source, first);
    Value low = tree(e, source, first, count / 2);
    return e->form->combine(e, low, tree(e, source, first + count / 2, count / 2));
}

static Value pairwise(const Expansion *e, unsigned lane) {
    return tree(e, 2 * lane / lanes_of(e->call), 2 * lane % lanes_of(e->call), 2);
}

static Value across(const Expansion *e, unsigned lane) {
    return tree(e, 0, lane, lanes_of(operand(e->call, 0)));
}

/* Pairs of lanes are complex numbers. Each quarter turn multiplies them by i. */
static Value turned(const Expansion *e, unsigned source, unsigned lane, unsigned turns) {
    if (!turns)
        return at(e, source, lane);
    Value other = turned(e, source, lane ^ 1, turns - 1);
    return lane % 2 ? other : negate(e, other);
}

static Value complex_sum(const Expansion *e, unsigned lane) {
    Value a = at(e, 0, lane);
    return add(e, a, turned(e, 1, lane, e->form->variant));
}

/* Half of a product: the first factor gives its real part, or after an odd turn its imaginary one. */
static Value complex_product(const Expansion *e, unsigned lane) {
    unsigned turns = e->form->variant;
    Value part = at(e, 1, lane - lane % 2 + turns % 2), other = turned(e, 2, lane, turns);
    return fuse(e, part, other, at(e, 0, lane));
}

/* Adds the product of two narrow lanes. The sign is the first factor's. */
static Value widening(const Expansion *e, unsigned lane, unsigned from, bool subtracts) {
    Value a = at(e, 1, from), b = at(e, 2, from);
    a = subtracts ? negate(e, a) : a;
    return fuse(e, a, b, at(e, 0, lane));
}

static Value plus_half(const Expansion *e, unsigned lane) {
    return widening(e, lane, e->form->variant * lanes_of(e->call) + lane, false);
}

static Value minus_half(const Expansion *e, unsigned lane) {
    return widening(e, lane, e->form->variant * lanes_of(e->call) + lane, true);
}

#define EXTREMES(stem, llvm)                                                                       \
    {stem, lanewise, apply, .intrinsic = (llvm)},                                                  \
        {stem "p", pairwise, apply, .intrinsic = (llvm)}, {                                        \
        stem "v", across, apply, .intrinsic = (llvm)                                               \
    }

static const Form forms[] = {
    {"faddp", pairwise, .combine = add},
    {"faddv", across, .combine = add},
    {"fabd", lanewise, .combine = distance},
    EXTREMES("fmax", "llvm.maximum"),
    EXTREMES("fmin", "llvm.minimum"),
    EXTREMES("fmaxnm", "llvm.maxnum"),
    EXTREMES("fminnm", "llvm.minnum"),

    /* These three have values of their own for zero times infinity. */
    {"fmulx", lanewise, multiply, .is_approximate = true},
    {"frecps", lanewise, reciprocal_step, .is_approximate = true},
    {"frsqrts", lanewise, root_step, .is_approximate = true},
    {"frecpe", reciprocal, .is_approximate = true},
    {"frsqrte", reciprocal_root, .is_approximate = true},
    {"vcvtfp2hf", .lane = converted},
    {"vcvthf2fp", .lane = converted},
    {"fcvtxn", converted, .is_approximate = true},

    {"vcadd.rot90", complex_sum, .variant = 1},
    {"vcadd.rot270", complex_sum, .variant = 3},
    {"vcmla.rot0", complex_product, .variant = 0},
    {"vcmla.rot90", complex_product, .variant = 1},
    {"vcmla.rot180", complex_product, .variant = 2},
    {"vcmla.rot270", complex_product, .variant = 3},
    {"fmlal", plus_half, .variant = 0},
    {"fmlal2", plus_half, .variant = 1},
    {"fmlsl", minus_half, .variant = 0},
    {"fmlsl2", minus_half, .variant = 1},
};

/* Comparisons, roundings, conversions to integers, and the reciprocal of an exponent. */
static const char *const steps[] = {"facg",  "frint", "fcvta",     "fcvtm", "fcvtn",
                                    "fcvtp", "fcvtz", "vcvtfp2fx", "frecpx"};

static const Form *form_named(const char *name) {
    static const Form step = {0};
    for (unsigned i = 0; i < COUNT_OF(forms); i++)
        if (has_prefix(name, forms[i].name) && strchr(".", name[strlen(forms[i].name)]))
            return &forms[i];
    for (unsigned i = 0; i < COUNT_OF(steps); i++)
        if (has_prefix(name, steps[i]))
            return &step;
    return NULL;
}

static Value expand_arithmetic(Builder builder, Value call, const Form *form) {
    Value stopped = !form->lane || form->is_approximate ? build_stopped_copy(builder, call) : NULL;
    if (!form->lane)
        return stopped;
    Type type = LLVMTypeOf(call);
    Expansion e = {builder, call, form, real_type(type)};
    Value result = LLVMGetPoison(type);
    for (unsigned lane = 0; lane < lanes_of(call); lane++) {
        Value value = form->lane(&e, lane);
        if (stopped)
            value = build_with_value(builder, build_lane(builder, stopped, lane), value);
        value = LLVMBuildBitCast(builder, value, scalar_type(type), "");
        result = build_with_lane(builder, result, lane, value);
    }
    return result;
}

/* Memory. `ld1xN` fills N vectors in turn, and `ldN` interleaves them. `ldNr` repeats one element in
 * each, and `ldNlane` replaces one. Stores are alike. The operands are the vectors that are not
 * overwritten in full, perhaps a lane, and the address. */

typedef struct {
    Builder builder;
    Value call;
    Type vector;
    unsigned count;
    bool is_interleaved, repeats, has_lane;
} Transfer;

/* Null for a lane that does not move. */
static Value address_of(const Transfer *t, unsigned vector, unsigned lane) {
    if (t->has_lane && lane != LLVMConstIntGetZExtValue(operand(t->call, t->count)))
        return NULL;
    int64_t index = t->repeats || t->has_lane ? vector
                    : t->is_interleaved       ? lane * t->count + vector
                                              : vector * member_count(t->vector) + lane;
    int64_t bytes = index * stored_bytes(module_of(t->call), scalar_type(t->vector));
    return build_offset(t->builder, operand(t->call, operand_count(t->call) - 1),
                        constant_i64(context_of(t->call), bytes));
}

static Value expand_load(const Transfer *t) {
    Value result = LLVMGetPoison(LLVMTypeOf(t->call));
    for (unsigned i = 0; i < t->count; i++) {
        Value vector = t->has_lane ? operand(t->call, i) : LLVMGetPoison(t->vector);
        for (unsigned lane = 0; lane < member_count(t->vector); lane++) {
            Value address = address_of(t, i, lane);
            if (!address)
                continue;
            Value element = LLVMBuildLoad2(t->builder, scalar_type(t->vector), address, "");
            LLVMSetAlignment(element, 1);
            vector = build_with_lane(t->builder, vector, lane, element);
        }
        result = LLVMBuildInsertValue(t->builder, result, vector, i, "");
    }
    return result;
}

static void expand_store(const Transfer *t) {
    for (unsigned i = 0; i < t->count; i++)
        for (unsigned lane = 0; lane < member_count(t->vector); lane++) {
            Value address = address_of(t, i, lane);
            if (!address)
                continue;
            Value element = build_lane(t->builder, operand(t->call, i), lane);
            LLVMSetAlignment(LLVMBuildStore(t->builder, element, address), 1);
        }
}

static Value expand_transfer(Builder builder, Value call, const char *name) {
    bool is_load = has_prefix(name, "ld"), is_interleaved = name[2] != '1';
    const char *count = name + strlen(is_interleaved ? "ld" : "ld1x");
    Transfer t = {builder,
                  call,
                  is_load ? member_type(LLVMTypeOf(call), 0) : LLVMTypeOf(operand(call, 0)),
                  (unsigned)(*count - '0'),
                  is_interleaved,
                  .repeats = has_prefix(count + 1, "r"),
                  .has_lane = has_prefix(count + 1, "lane")};
    if (is_load)
        return expand_load(&t);
    expand_store(&t);
    return NULL;
}

void expand_neon_intrinsics(Builder builder, Value function) {
    each_instruction (call, function) {
        if (!calls_function(call, "llvm.aarch64.neon.* llvm.aarch64.sisd.*") ||
            is_stopped_copy(call))
            continue;
        const char *name = name_of(callee_of(call)) + strlen("llvm.aarch64.neon.");
        const Form *form = form_named(name);
        position_before(builder, call);
        if (form)
            replace_instruction(call, expand_arithmetic(builder, call, form));
        else if (has_prefix(name, "ld") || has_prefix(name, "st"))
            replace_instruction(call, expand_transfer(builder, call, name));
    }
}
