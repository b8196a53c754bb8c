/* Gives derivatives to `frexp`, `ldexp` and their kin when they are done on a float's bits.
 *
 * Wherever an integer becomes a float, the provenance of its mantissa is looked at. If the fine bits of
 * a float x are still there in a run, it is x times a power of two plus a step function, whatever was
 * done to the sign, the exponent and the coarse bits. Otherwise it may be a step function alone.
 *
 * The float keeps its value, is stopped, and is given the derivative that it should have. So nothing
 * flows through the integers any more. What is neither is left to the generators, which
 * follow whole floats and report the rest. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "ir/build.h"
#include "plugin/prepare/provenance.h"
#include "rules/operators.h"

/* A guess at a root divides the bits. By a byte or more, they may only be on their way elsewhere. */
enum { LONGEST_SHIFT = 3 };

typedef struct {
    Source source;
    Value number;
} Choice;

typedef VEC(Choice) Choices;

typedef struct {
    Arena *arena;
    Builder builder;
    Provenance provenance;
    Map choices_of; /* the floats that stand beside a phi or a select of integers */
} Rewriter;

/* What the bits say. */

/* Whether the bit at `position` is a lead, in a run that ends with its float's last bit or is longer
 * than the coarse bits. */
static bool has_run_at(const Bits *bits, int position) {
    Bit lead = bits->at[position];
    if (!is_lead(lead))
        return false;
    int below = 0, above = 0;
    while (below < position && lies_above(lead, bits->at[position - below - 1], below + 1))
        below++;
    while (position + above + 1 < bits->width &&
           lies_above(bits->at[position + above + 1], lead, above + 1))
        above++;
    return below == lead.place || below + above >= COARSE_BITS;
}

/* How many bits from `offset` on are those of one float, from its last. */
static int unchanged_bits(const Bits *bits, int offset) {
    const Bit *last = &bits->at[offset];
    int count = 0;
    while (last->place == 0 && offset + count < bits->width && !last[count].is_altered &&
           lies_above(last[count], *last, count))
        count++;
    return count;
}

/* Where the lead is that gives the float at `offset` its slope, or -1. A mantissa without an exponent
 * is on its way to get one, and its derivative would underflow. */
static int find_lead(const Bits *bits, int offset, Type real) {
    bool has_exponent = false;
    for (int i = mantissa_bits(real); i < float_width(real) - 1; i++)
        has_exponent |= bits->at[offset + i].kind != BIT_ZERO;
    int home = offset + lead_place(real);
    for (int shift = 0; has_exponent && shift <= LONGEST_SHIFT && shift <= home; shift++)
        if (has_run_at(bits, home - shift) &&
            lies_above(bits->at[home], bits->at[home - shift], shift) &&
            (shift == 0 || bits->at[home].source.type == real))
            return home - shift;
    return -1;
}

/* Floats and their bits. */

static Type integer_type(Type real) {
    return LLVMIntTypeInContext(LLVMGetTypeContext(real), (unsigned)float_width(real));
}

static Value build_float_at(Builder builder, Value integer, int offset, Type real) {
    if (offset)
        integer = LLVMBuildLShr(builder, integer,
                                LLVMConstInt(LLVMTypeOf(integer), (uint64_t)offset, false), "");
    return LLVMBuildBitCast(builder, LLVMBuildTrunc(builder, integer, integer_type(real), ""), real,
                            "");
}

static Value build_source(Rewriter *r, Source source);

static Value build_way(Rewriter *r, Source choice, unsigned index) {
    Bits way = bits_of(&r->provenance, operand(choice.integer, index));
    int position = choice.offset + lead_place(choice.type);
    if (position < 0 || position >= way.width || !is_lead(way.at[position]))
        return LLVMConstReal(choice.type, 1);
    return build_source(r, way.at[position].source);
}

/* The same choice among the floats themselves. */
static Value build_choice(Rewriter *r, Source source) {
    Value choice = source.integer;
    Choices *made = map_get(&r->choices_of, choice);
    if (!made)
        map_set(r->arena, &r->choices_of, choice, made = arena_new(r->arena, Choices));
    vec_each (earlier, made)
        if (is_same_source(earlier->source, source))
            return earlier->number;
    Builder outer = r->builder, builder = LLVMCreateBuilderInContext(context_of(choice));
    r->builder = builder;
    position_before(builder, choice);
    Value number = NULL;
    if (LLVMIsASelectInst(choice)) {
        Value first = build_way(r, source, 1), second = build_way(r, source, 2);
        number = LLVMBuildSelect(builder, operand(choice, 0), first, second, "");
    } else {
        number = LLVMBuildPhi(builder, source.type, "");
    }
    vec_push(r->arena, made, (Choice){source, number});
    Set joined = {0};
    for (unsigned i = 0; LLVMIsAPHINode(choice) && i < LLVMCountIncoming(choice); i++) {
        Block from = LLVMGetIncomingBlock(choice, i);
        position_before(builder, LLVMGetBasicBlockTerminator(from));
        if (set_add(r->arena, &joined, from))
            add_incoming(number, build_way(r, source, i), from);
    }
    LLVMDisposeBuilder(builder);
    r->builder = outer;
    return number;
}

static Value build_source(Rewriter *r, Source source) {
    if (opcode_of(source.integer) == LLVMBitCast)
        return operand(source.integer, 0);
    if (is_choice(source.integer))
        return build_choice(r, source);
    return build_float_at(r->builder, source.integer, source.offset, source.type);
}

/* The signed power of two that a float's mantissa is a fraction of: finite, and normal. */
static Value build_unit(Builder builder, Value number) {
    Type real = LLVMTypeOf(number), integer = integer_type(real);
    uint64_t sign = (uint64_t)1 << (float_width(real) - 1),
             least = (uint64_t)1 << mantissa_bits(real), field = sign - least;
    Value bits = LLVMBuildBitCast(builder, number, integer, "");
    Value exponent = LLVMBuildAnd(builder, bits, LLVMConstInt(integer, field, false), "");
    exponent = build_intrinsic(builder, "llvm.umax", integer,
                               (Value[]){exponent, LLVMConstInt(integer, least, false)}, 2);
    exponent = build_intrinsic(builder, "llvm.umin", integer,
                               (Value[]){exponent, LLVMConstInt(integer, field - least, false)}, 2);
    bits = LLVMBuildAnd(builder, bits, LLVMConstInt(integer, sign, false), "");
    return build_stop(
        builder, LLVMBuildBitCast(builder, LLVMBuildOr(builder, bits, exponent, ""), real, ""));
}

static Value build_sign(Builder builder, Value number) {
    Value operands[] = {LLVMConstReal(LLVMTypeOf(number), 1), number};
    return build_intrinsic(builder, "llvm.copysign", LLVMTypeOf(number), operands, 2);
}

/* `result`, which changes by `rate` times `unit` for each unit of x. */
static Value build_scaled(Builder builder, Value result, Value x, Value unit, double rate) {
    Type wide = LLVMTypeOf(float_width(LLVMTypeOf(unit)) == 64 ? unit : x);
    Value scale = LLVMBuildFDiv(builder, LLVMBuildFPCast(builder, unit, wide, ""),
                                LLVMBuildFPCast(builder, build_unit(builder, x), wide, ""), "");
    if (rate != 1)
        scale = LLVMBuildFMul(builder, scale, LLVMConstReal(wide, rate), "");
    Value like = LLVMBuildFMul(builder, LLVMBuildFPCast(builder, x, wide, ""), scale, "");
    return build_with_value(builder, build_stop(builder, result),
                            LLVMBuildFPCast(builder, like, LLVMTypeOf(result), ""));
}

/* `result` with its derivative, where it is the float at `offset` and has a lead. */
static Value build_rescaled(Rewriter *r, Value result, const Bits *bits, int offset) {
    Builder builder = r->builder;
    Type real = LLVMTypeOf(result);
    int position = find_lead(bits, offset, real), shift = offset + lead_place(real) - position;
    Source source = bits->at[position].source;
    Value x = build_source(r, source);
    int unchanged = LLVMTypeOf(x) == real ? unchanged_bits(bits, offset) : 0;
    if (unchanged == float_width(real))
        return is_choice(source.integer) ? build_with_value(builder, build_stop(builder, result), x)
                                         : x;
    if (unchanged < float_width(real) - 1)
        return build_scaled(builder, result, x, build_unit(builder, result),
                            bits->at[position].rate / (1 << shift));
    Value stopped = build_stop(builder, result);
    Value sign = LLVMBuildFMul(builder, build_sign(builder, stopped), build_sign(builder, x), "");
    return build_with_value(builder, stopped, LLVMBuildFMul(builder, x, sign, ""));
}

/* The places where bits leave the analysis. Each function returns what replaces them, or null. */

static Value rewrite_bitcast(Rewriter *r, Value cast) {
    Type real = LLVMTypeOf(cast);
    Bits bits = bits_of(&r->provenance, operand(cast, 0));
    if (is_step_function(&r->provenance, cast))
        return build_stop(r->builder, cast);
    if (find_lead(&bits, 0, real) < 0)
        return NULL;
    /* Unpacking a float that has never been one here would only be written out again. */
    Value whole = bits.at[lead_place(real)].source.integer;
    bool is_unpacked = unchanged_bits(&bits, 0) == bits.width && opcode_of(whole) != LLVMBitCast &&
                       (whole == operand(cast, 0) || LLVMTypeOf(whole) != integer_type(real));
    return is_unpacked ? NULL : build_rescaled(r, cast, &bits, 0);
}

/* Whether the mantissa or the exponent of such a float is taken out. Otherwise the float may only be
 * the type of a union that holds an integer. */
static bool is_taken_apart(const Provenance *provenance, Type real) {
    int mantissa = mantissa_bits(real);
    vec_each (integer, &provenance->integers) {
        LLVMOpcode opcode = opcode_of(*integer);
        int64_t constant = 0;
        if ((opcode == LLVMAnd || opcode == LLVMLShr) &&
            constant_integer(operand(*integer, 1), &constant) &&
            constant == (opcode == LLVMAnd ? ((int64_t)1 << mantissa) - 1 : mantissa))
            return true;
    }
    return false;
}

/* A float's bits, converted as a number, are the start of a fast logarithm. A mixture of them has a
 * slope that is not known, so it is given the one of a bare mantissa, which the generators report. */
static Value rewrite_conversion(Rewriter *r, Value conversion) {
    Builder builder = r->builder;
    Bits bits = bits_of(&r->provenance, operand(conversion, 0));
    int top = 0, mixed = 0;
    for (int i = 0; i < bits.width; i++) {
        top = is_fine(bits.at[i]) ? i : top;
        mixed += bits.at[i].kind == BIT_MIXED;
    }
    if (has_run_at(&bits, top)) {
        Value unit = LLVMConstReal(LLVMDoubleTypeInContext(context_of(conversion)),
                                   (double)((uint64_t)1 << top) * (2 << COARSE_BITS));
        return build_scaled(builder, conversion, build_source(r, bits.at[top].source), unit,
                            bits.at[top].rate);
    }
    Source source = bits.at[top].source;
    if (mixed <= COARSE_BITS || !source.integer || !is_taken_apart(&r->provenance, source.type))
        return NULL;
    Type integer = integer_type(source.type);
    Value mask = LLVMConstInt(integer, ((uint64_t)1 << mantissa_bits(source.type)) - 1, false);
    Value whole = LLVMBuildBitCast(builder, build_source(r, source), integer, "");
    Value like = LLVMBuildBitCast(builder, LLVMBuildAnd(builder, whole, mask, ""), source.type, "");
    return build_with_value(builder, build_stop(builder, conversion),
                            LLVMBuildFPCast(builder, like, LLVMTypeOf(conversion), ""));
}

/* The type of the whole floats that fill an integer, if one of them has a new exponent; or null. */
static Type rescaled_type(const Bits *bits) {
    Type real = bits->at[0].kind == BIT_COPIED ? bits->at[0].source.type : NULL;
    if (!real || bits->width % float_width(real))
        return NULL;
    bool has_changed = false;
    for (int offset = 0; offset < bits->width; offset += float_width(real)) {
        Bit last = bits->at[offset], lead = bits->at[offset + lead_place(real)];
        if (find_lead(bits, offset, real) < 0 || lead.source.type != real || lead.is_altered ||
            last.kind != BIT_COPIED || last.place != 0)
            return NULL;
        has_changed |= unchanged_bits(bits, offset) < float_width(real) - 1;
    }
    return has_changed ? real : NULL;
}

/* Whether `user` passes floats of that type on to the generators: in memory, a call or a blend. */
static bool takes_whole_floats(const Rewriter *r, Value user, Type real) {
    if (is_mask(user) || is_choice(user)) {
        Bit lead = bits_of(&r->provenance, user).at[lead_place(real)];
        return lead.kind == BIT_MIXED || (is_mask(user) && lead.source.integer == user);
    }
    if (opcode_of(user) == LLVMBitCast)
        return LLVMTypeOf(user) != real;
    return LLVMIsAStoreInst(user) || LLVMIsAReturnInst(user) || LLVMIsAInsertValueInst(user) ||
           (LLVMIsACallInst(user) && !set_has(&r->provenance.derived, user));
}

static void rewrite_integer(Rewriter *r, Value integer) {
    Builder builder = r->builder;
    Bits bits = bits_of(&r->provenance, integer);
    Type real = rescaled_type(&bits), type = LLVMTypeOf(integer);
    Values users = real ? users_of(r->arena, integer) : (Values){0}, takers = {0};
    vec_each (user, &users)
        if (takes_whole_floats(r, *user, real))
            vec_push(r->arena, &takers, *user);
    if (!takers.count)
        return;
    position_after(builder, integer);
    Value result = NULL;
    for (int offset = 0; offset < bits.width; offset += float_width(real)) {
        Value lane =
            build_rescaled(r, build_float_at(builder, integer, offset, real), &bits, offset);
        lane = LLVMBuildZExt(builder, LLVMBuildBitCast(builder, lane, integer_type(real), ""), type,
                             "");
        if (offset)
            lane = LLVMBuildShl(builder, lane, LLVMConstInt(type, (uint64_t)offset, false), "");
        result = offset ? LLVMBuildOr(builder, result, lane, "") : lane;
    }
    map_set(r->arena, &r->provenance.bits_of, result, map_get(&r->provenance.bits_of, integer));
    vec_each (taker, &takers)
        replace_operand(*taker, integer, result);
}

/* Where the words or the bytes of a float go separate ways, as through memory, their adjoints come back
 * as pieces, which must be joined before anything is added to them. So all are cut from a copy that has
 * no other use. */
static void cut_pieces_together(Rewriter *r, Value whole) {
    Bits bits = bits_of(&r->provenance, whole);
    if (unchanged_bits(&bits, 0) != bits.width || LLVMIsAFreezeInst(whole) ||
        float_width(bits.at[0].source.type) != bits.width)
        return;
    Values users = users_of(r->arena, whole), cuts = {0};
    vec_each (user, &users)
        if (opcode_of(*user) == LLVMTrunc ||
            (opcode_of(*user) == LLVMLShr && LLVMIsAConstant(operand(*user, 1))))
            vec_push(r->arena, &cuts, *user);
    if (!cuts.count || cuts.count == users.count)
        return;
    position_after(r->builder, whole);
    Value copy = LLVMBuildFreeze(r->builder, whole, "");
    vec_each (cut, &cuts)
        LLVMSetOperand(*cut, 0, copy);
}

static bool is_only_stopped(Value value) {
    each_use (use, value)
        if (!is_stop(LLVMGetUser(use)))
            return false;
    return true;
}

static bool makes_float(const Provenance *provenance, Value cast) {
    if (!LLVMIsACastInst(cast) || !integer_width(operand(cast, 0)) || is_only_stopped(cast))
        return false;
    if (opcode_of(cast) == LLVMBitCast)
        return float_width(LLVMTypeOf(cast));
    return is_float(LLVMTypeOf(cast)) && set_has(&provenance->derived, operand(cast, 0));
}

void expand_bit_idioms(Unit *unit, Value function) {
    Arena arena = {0};
    Rewriter r = {&arena, unit->builder, find_provenance(&arena, function), {0}};
    Values casts = {0};
    each_instruction (cast, function)
        if (makes_float(&r.provenance, cast))
            vec_push(&arena, &casts, cast);
    vec_each (cast, &casts) {
        Values users = users_of(&arena, *cast);
        position_after(r.builder, *cast);
        Value result = opcode_of(*cast) == LLVMBitCast ? rewrite_bitcast(&r, *cast)
                                                       : rewrite_conversion(&r, *cast);
        for (unsigned i = 0; result && i < users.count; i++)
            replace_operand(users.at[i], *cast, result);
    }
    vec_each (integer, &r.provenance.integers)
        rewrite_integer(&r, *integer);
    vec_each (integer, &r.provenance.integers)
        cut_pieces_together(&r, *integer);
    arena_release(&arena);
}
