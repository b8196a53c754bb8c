/* A forward data-flow analysis over the bits of integers, like LLVM's known bits with two more
 * values: a bit may be a copy of a float's, or a mixture of its fine bits.
 *
 * Bitcasts of floats start it. Shifts, masks and conversions move the bits, and adding a constant
 * or dividing by one leaves a run of them a run. Phis start from their first way in and only lose knowledge, so the
 * iteration ends. Where a mask that only run time knows has chosen among whole floats, the result is
 * a float of its own, since the generators follow such masks. */
#include "plugin/prepare/provenance.h"

#include "ir/bridge.h"
#include "ir/program.h"

static const Bit zero = {.kind = BIT_ZERO}, one = {.kind = BIT_ONE}, step = {.kind = BIT_STEP};

int float_width(Type type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMDoubleTypeKind ? 64 : kind == LLVMFloatTypeKind ? 32 : 0;
}

int integer_width(Value value) {
    Type type = LLVMTypeOf(value);
    unsigned width = is_integer(type) ? LLVMGetIntTypeWidth(type) : 0;
    return width <= WIDEST_INTEGER ? (int)width : 0;
}

/* What LLVM knows. */
static Bits unrelated_bits(const Provenance *provenance, Value integer) {
    Bits bits = {.width = integer_width(integer)};
    int64_t possible = 0;
    bool is_constant = constant_integer(integer, &possible);
    if (!is_constant && !LLVMIsUndef(integer))
        constant_integer(bridge_possible_bits(provenance->module, integer), &possible);
    for (int i = 0; i < bits.width; i++)
        bits.at[i] = !((uint64_t)possible >> i & 1) ? zero : is_constant ? one : step;
    return bits;
}

Bits bits_of(const Provenance *provenance, Value integer) {
    const Bits *found = map_get(&provenance->bits_of, integer);
    return found ? *found : unrelated_bits(provenance, integer);
}

/* Single bits. */

/* A bit that depends on both in some way. */
static Bit mix(Bit a, Bit b) {
    if (!is_fine(a) && !is_fine(b))
        return step;
    return (Bit){BIT_MIXED, .source = is_fine(a) ? a.source : b.source};
}

static bool is_same_bit(Bit a, Bit b) {
    return a.kind == b.kind && is_same_source(a.source, b.source) && a.place == b.place &&
           a.rate == b.rate && a.is_altered == b.is_altered;
}

static Bit apply_logic(LLVMOpcode opcode, Bit a, Bit b) {
    if (!is_known(b)) {
        if (!is_known(a))
            return mix(a, b);
        return apply_logic(opcode, b, a);
    }
    if (b.kind == (opcode == LLVMAnd ? BIT_ONE : BIT_ZERO))
        return a;
    if (opcode != LLVMXor)
        return b;
    return !is_known(a) ? mix(a, b) : a.kind == BIT_ONE ? zero : one;
}

/* Instructions. */

static void set_source(Bits *bits, Source source) {
    for (int place = 0; place < float_width(source.type); place++)
        bits->at[source.offset + place] = (Bit){BIT_COPIED, source, place, 1, false};
}

static Bits shifted(const Bits *from, int width, int to_left, bool keeps_sign) {
    Bits bits = {.width = width};
    Bit sign = from->at[from->width - 1];
    Bit fill = !keeps_sign ? zero : is_known(sign) ? sign : mix(sign, sign);
    for (int i = 0; i < width; i++)
        bits.at[i] = i < to_left ? zero : i - to_left < from->width ? from->at[i - to_left] : fill;
    return bits;
}

/* Below the first carry, one operand's bits pass. From there on a run of copied bits stays one if it
 * is not subtracted, and all that meets its fine bits is known. A carry out of coarse bits is a step. */
static Bits summed(const Bits *a, const Bits *b, bool subtracts) {
    Bits bits = {.width = a->width};
    int i = 0;
    for (; i < a->width && (b->at[i].kind == BIT_ZERO || (!subtracts && a->at[i].kind == BIT_ZERO));
         i++)
        bits.at[i] = b->at[i].kind == BIT_ZERO ? a->at[i] : b->at[i];
    for (Bit below = step; i < a->width; below = bits.at[i++]) {
        bool swaps = !subtracts && b->at[i].kind == BIT_COPIED &&
                     (a->at[i].kind != BIT_COPIED || lies_above(b->at[i], below, 1));
        Bit own = swaps ? b->at[i] : a->at[i], other = swaps ? a->at[i] : b->at[i];
        bool stays = own.kind == BIT_COPIED && (is_fine(own) ? is_known(other) : !is_fine(other)) &&
                     (!is_fine(below) || lies_above(own, below, 1));
        bits.at[i] = stays ? own : mix(mix(own, other), below);
        bits.at[i].is_altered = stays;
    }
    return bits;
}

static Bits mixed(const Provenance *provenance, Value instruction) {
    Bit all = step;
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        const Bits *from = map_get(&provenance->bits_of, operand(instruction, i));
        for (int j = 0; from && j < from->width; j++)
            all = mix(all, from->at[j]);
    }
    Bits bits = unrelated_bits(provenance, instruction);
    for (int i = 0; i < bits.width; i++)
        if (!is_known(bits.at[i]))
            bits.at[i] = all;
    return bits;
}

/* A run that holds all the fine bits is shifted by the divisor's logarithm, and the rest is its rate. */
static Bits divided(const Provenance *provenance, Value quotient) {
    Bits from = bits_of(provenance, operand(quotient, 0)), bits = mixed(provenance, quotient);
    int64_t divisor = 0;
    int length = 0;
    while (length < from.width && lies_above(from.at[length], from.at[0], length))
        length++;
    for (int i = length; i < from.width; i++)
        if (is_fine(from.at[i]))
            return bits;
    if (!constant_integer(operand(quotient, 1), &divisor) || divisor <= 0 || length == 0 ||
        is_fine(from.at[length - 1]))
        return bits;
    int shift = 63 - __builtin_clzll((uint64_t)divisor);
    for (int i = 0; i < bits.width; i++) {
        bool is_in_run = i + shift < length;
        if (!is_known(bits.at[i]))
            bits.at[i] = is_in_run ? from.at[i + shift] : step;
        bits.at[i].rate *= (double)((int64_t)1 << shift) / (double)divisor;
        bits.at[i].is_altered = bits.at[i].kind == BIT_COPIED;
    }
    return bits;
}

static Bits masked(const Provenance *provenance, Value mask) {
    Bits a = bits_of(provenance, operand(mask, 0)), b = bits_of(provenance, operand(mask, 1));
    Bits bits = {.width = a.width};
    for (int i = 0; i < bits.width; i++)
        bits.at[i] = apply_logic(opcode_of(mask), a.at[i], b.at[i]);
    for (int i = 0; i < bits.width; i++) {
        Bit lead = is_lead(a.at[i]) ? a.at[i] : b.at[i];
        if (!is_lead(lead) || bits.at[i].kind != BIT_MIXED)
            continue;
        int offset = i - lead.place, width = float_width(lead.source.type);
        if (offset % width == 0 && bits.width % width == 0)
            set_source(&bits, (Source){mask, lead.source.type, offset});
    }
    return bits;
}

/* A choice between the same places of two floats is a float itself. A known bit may stand in for one
 * of them, though only a whole constant leaves the sign and the exponent those of the float chosen. */
static Bit choose(Value choice, int position, Bit a, Bit b, bool is_constant) {
    if (is_same_bit(a, b))
        return a;
    if (a.kind != BIT_COPIED && b.kind == BIT_COPIED)
        return choose(choice, position, b, a, false);
    bool is_alike = b.kind == BIT_COPIED && a.place == b.place && a.rate == b.rate &&
                    a.source.type == b.source.type;
    if (a.kind != BIT_COPIED || !(is_alike || is_known(b)))
        return (Bit){.kind = mix(a, b).kind};
    bool is_altered = a.is_altered || b.is_altered || (!is_alike && !is_constant && !is_fine(a));
    return (Bit){
        BIT_COPIED, {choice, a.source.type, position - a.place}, a.place, a.rate, is_altered};
}

/* The constants come last. A phi also keeps what it has been, and skips the ways not yet reached. */
static Bits chosen(const Provenance *provenance, Value choice) {
    const Bits *earlier = map_get(&provenance->bits_of, choice);
    Bits bits = earlier ? *earlier : (Bits){0};
    for (int constants = 0; constants < 2; constants++)
        for (unsigned i = LLVMIsASelectInst(choice) != NULL; i < operand_count(choice); i++) {
            Value way = operand(choice, i);
            if ((LLVMIsAConstant(way) != NULL) != constants || LLVMIsUndef(way) ||
                (set_has(&provenance->derived, way) && !map_get(&provenance->bits_of, way)))
                continue;
            Bits next = bits_of(provenance, way);
            for (int j = 0; j < bits.width; j++)
                next.at[j] = choose(choice, j, bits.at[j], next.at[j], constants);
            bits = next;
        }
    return bits;
}

/* Whether `instruction` moves the bits of its first operand by a constant. */
static bool is_shift(Value instruction, int *to_left) {
    LLVMOpcode opcode = opcode_of(instruction);
    int64_t distance = 0;
    bool is_constant = (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr) &&
                       constant_integer(operand(instruction, 1), &distance) && distance >= 0 &&
                       distance < WIDEST_INTEGER;
    if (opcode == LLVMMul && constant_integer(operand(instruction, 1), &distance) &&
        __builtin_popcountll((uint64_t)distance) == 1) {
        *to_left = __builtin_ctzll((uint64_t)distance);
        return true;
    }
    *to_left = (int)(opcode == LLVMShl ? distance : -distance);
    return is_constant || opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt ||
           opcode == LLVMFreeze;
}

bool is_choice(Value value) { return LLVMIsAPHINode(value) || LLVMIsASelectInst(value); }

static bool is_sum(Value value) {
    return opcode_of(value) == LLVMAdd || opcode_of(value) == LLVMSub;
}

bool is_mask(Value value) {
    return opcode_of(value) == LLVMAnd || opcode_of(value) == LLVMOr || opcode_of(value) == LLVMXor;
}

static Bits evaluate(const Provenance *provenance, Value integer) {
    Type real = map_get(&provenance->float_type_of, integer);
    if (real) {
        Bits bits = {.width = integer_width(integer)};
        for (int offset = 0; offset < bits.width; offset += float_width(real))
            set_source(&bits, (Source){integer, real, offset});
        return bits;
    }
    if (is_choice(integer))
        return chosen(provenance, integer);
    if (is_mask(integer))
        return masked(provenance, integer);
    if (opcode_of(integer) == LLVMUDiv || opcode_of(integer) == LLVMSDiv)
        return divided(provenance, integer);
    int to_left = 0;
    if (!is_shift(integer, &to_left) && !is_sum(integer))
        return mixed(provenance, integer);
    LLVMOpcode opcode = opcode_of(integer);
    Bits first = bits_of(provenance, operand(integer, 0));
    if (!is_sum(integer))
        return shifted(&first, integer_width(integer), to_left,
                       opcode == LLVMAShr || opcode == LLVMSExt);
    Bits second = bits_of(provenance, operand(integer, 1));
    return summed(&first, &second, opcode == LLVMSub);
}

/* The sources. */

bool is_computed(Value value) {
    if (!LLVMIsAInstruction(value) || !integer_width(value))
        return false;
    if (LLVMIsACastInst(value))
        return integer_width(operand(value, 0));
    return LLVMIsABinaryOperator(value) || LLVMIsAFreezeInst(value) || is_choice(value) ||
           (callee_of(value) && LLVMGetIntrinsicID(callee_of(value)));
}

/* A float may have been an integer since before the function saw it, as after `memcpy` from an array.
 * That shows when its lead becomes the lead of a float, so this follows `position` back from there. */
static void find_outside_floats(Provenance *provenance, Set *seen, Value integer, int position,
                                Type real) {
    if (LLVMIsAConstant(integer) || position < 0 || position >= integer_width(integer) ||
        !set_add(provenance->arena, seen, integer))
        return;
    int to_left = 0, width = float_width(real);
    if (!is_computed(integer)) {
        if (!LLVMIsACastInst(integer) && width && integer_width(integer) % width == 0 &&
            position % width == lead_place(real))
            map_set(provenance->arena, &provenance->float_type_of, integer, real);
    } else if (is_shift(integer, &to_left)) {
        find_outside_floats(provenance, seen, operand(integer, 0), position - to_left, real);
    } else if ((is_mask(integer) || is_sum(integer) || is_choice(integer)) &&
               !is_known(unrelated_bits(provenance, integer).at[position])) {
        for (unsigned i = 0; i < operand_count(integer); i++)
            find_outside_floats(provenance, seen, operand(integer, i), position, real);
    }
}

static void find_sources(Provenance *provenance, Value function) {
    Set seen = {0};
    each_instruction (cast, function) {
        if (opcode_of(cast) != LLVMBitCast)
            continue;
        Type from = LLVMTypeOf(operand(cast, 0)), to = LLVMTypeOf(cast);
        if (float_width(from) && is_integer(to))
            map_set(provenance->arena, &provenance->float_type_of, cast, from);
        else if (float_width(to) && is_computed(operand(cast, 0)))
            find_outside_floats(provenance, &seen, operand(cast, 0), lead_place(to), to);
    }
}

static void find_derived(Provenance *provenance, Value source) {
    Values pending = {0};
    if (map_get(&provenance->float_type_of, source))
        vec_push(provenance->arena, &pending, source);
    while (pending.count) {
        Value integer = vec_pop(&pending);
        if (set_add(provenance->arena, &provenance->derived, integer))
            each_use (use, integer)
                if (is_computed(LLVMGetUser(use)) && integer_width(integer) > 1)
                    vec_push(provenance->arena, &pending, LLVMGetUser(use));
    }
}

/* Returns whether anything has changed. */
static bool update(Provenance *provenance, Value integer) {
    Bits bits = evaluate(provenance, integer), *kept = map_get(&provenance->bits_of, integer);
    bool has_changed = !kept;
    if (!bits.width)
        return false;
    if (!kept) {
        kept = arena_new(provenance->arena, Bits);
        map_set(provenance->arena, &provenance->bits_of, integer, kept);
    }
    for (int i = 0; i < bits.width; i++)
        has_changed |= !is_same_bit(bits.at[i], kept->at[i]);
    *kept = bits;
    return has_changed;
}

Provenance find_provenance(Arena *arena, Value function) {
    Provenance provenance = {.arena = arena, .module = module_of(function)};
    find_sources(&provenance, function);
    if (!provenance.float_type_of.count)
        return provenance;
    Values all = {0};
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        vec_push(arena, &all, LLVMGetParam(function, i));
    Blocks order = reverse_post_order(arena, function);
    vec_each (block, &order)
        each_instruction_in (instruction, *block)
            vec_push(arena, &all, instruction);
    vec_each (value, &all)
        find_derived(&provenance, *value);
    vec_each (value, &all)
        if (set_has(&provenance.derived, *value))
            vec_push(arena, &provenance.integers, *value);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        vec_each (integer, &provenance.integers)
            has_changed |= update(&provenance, *integer);
    }
    return provenance;
}
