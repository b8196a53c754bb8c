/* Rewrites operations on structs, arrays and vectors as operations on their scalars, the *leaves*.
 * What stays whole, as an opaque call or an inner derivative's directions do, gets its operands put
 * together again. LLVM's own vectorisers run after differentiation. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "ir/build.h"
#include "rules/operators.h"
#include "rules/scalar.h"

typedef struct {
    Unit *unit;
    Builder builder;
    Set directions;
    Map leaves_of;
    Values phis, replaced;
} Scalarizer;

static unsigned leaf_count(Type type) {
    if (!is_compound(type))
        return 1;
    unsigned count = 0;
    for (unsigned i = 0; i < member_count(type); i++)
        count += leaf_count(member_type(type, i));
    return count;
}

static unsigned bit_count(Module module, Type type) {
    return (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(module), type);
}

typedef struct {
    Type type;
    int64_t offset;
} Leaf;

static Leaf leaf_at(Module module, Type type, unsigned index) {
    int64_t offset = 0;
    while (is_compound(type)) {
        unsigned member = is_vector(type) ? index : 0;
        index -= member;
        for (; index >= leaf_count(member_type(type, member)); member++)
            index -= leaf_count(member_type(type, member));
        offset += member_offset(module, type, member);
        type = member_type(type, member);
    }
    return (Leaf){type, offset};
}

static Value *take_apart(Builder builder, Value whole, Value *leaves) {
    Type type = LLVMTypeOf(whole);
    if (!is_compound(type)) {
        *leaves = whole;
        return leaves + 1;
    }
    for (unsigned i = 0; i < member_count(type); i++)
        leaves = take_apart(builder,
                            is_vector(type) ? build_lane(builder, whole, i)
                                            : LLVMBuildExtractValue(builder, whole, i, ""),
                            leaves);
    return leaves;
}

static Value put_together(Builder builder, Type type, Value **leaves) {
    if (!is_compound(type))
        return *(*leaves)++;
    Value whole = LLVMGetPoison(type);
    for (unsigned i = 0; i < member_count(type); i++) {
        Value member = put_together(builder, member_type(type, i), leaves);
        whole = is_vector(type) ? build_with_lane(builder, whole, i, member)
                                : LLVMBuildInsertValue(builder, whole, member, i, "");
    }
    return whole;
}

static Value *new_leaves(Scalarizer *s, Value value) {
    Value *leaves = arena_array(s->unit->arena, Value, leaf_count(LLVMTypeOf(value)));
    map_set(s->unit->arena, &s->leaves_of, value, (void *)leaves);
    return leaves;
}

/* Constants, parameters and opaque results are taken apart where they are used. */
static Value *leaves_of(Scalarizer *s, Value value) {
    Value *leaves = (Value *)map_get(&s->leaves_of, value);
    if (!leaves) {
        leaves = arena_array(s->unit->arena, Value, leaf_count(LLVMTypeOf(value)));
        take_apart(s->builder, value, leaves);
    }
    return leaves;
}

/* A scalar operand of a vector operation serves every leaf. */
static Value leaf_of(Scalarizer *s, Value value, unsigned index) {
    return leaves_of(s, value)[is_compound(LLVMTypeOf(value)) ? index : 0];
}

static void split_elementwise(Scalarizer *s, Value whole, Value *leaves) {
    Value *operands = arena_array(s->unit->arena, Value, operand_count(whole));
    for (unsigned leaf = 0; leaf < leaf_count(LLVMTypeOf(whole)); leaf++) {
        for (unsigned i = 0; i < operand_count(whole); i++)
            operands[i] = leaf_of(s, operand(whole, i), leaf);
        Type type = leaf_at(s->unit->module, LLVMTypeOf(whole), leaf).type;
        leaves[leaf] = build_elementwise(s->builder, whole, type, operands);
        copy_fast_math(whole, leaves[leaf]);
    }
}

static Value build_shift(Builder builder, LLVMOpcode opcode, Value bits, unsigned distance) {
    Value amount = LLVMConstInt(LLVMTypeOf(bits), distance, false);
    return distance ? LLVMBuildBinOp(builder, opcode, bits, amount, "") : bits;
}

/* The bits from `first` on of a little-endian vector or scalar, as a value of `type`. */
static Value gather_bits(Scalarizer *s, Value source, unsigned first, Type type) {
    Builder builder = s->builder;
    unsigned width = bit_count(s->unit->module, scalar_type(LLVMTypeOf(source)));
    unsigned end = first + bit_count(s->unit->module, type);
    if (end - first == width && first % width == 0)
        return LLVMBuildBitCast(builder, leaf_of(s, source, first / width), type, "");
    Type wide = LLVMIntTypeInContext(s->unit->context, end - first);
    Value result = NULL;
    for (unsigned at = first; at < end; at += width - at % width) {
        Value piece = LLVMBuildBitCast(builder, leaf_of(s, source, at / width),
                                       LLVMIntTypeInContext(s->unit->context, width), "");
        piece = build_shift(builder, LLVMLShr, piece, at % width);
        piece = build_shift(builder, LLVMShl, LLVMBuildIntCast2(builder, piece, wide, false, ""),
                            at - first);
        result = result ? LLVMBuildOr(builder, result, piece, "") : piece;
    }
    return LLVMBuildBitCast(builder, result, type, "");
}

static void split_bitcast(Scalarizer *s, Value cast, Value *leaves) {
    Type type = scalar_type(LLVMTypeOf(cast));
    /* `__m128i` has wide lanes, which floats need not be packed into on their way to narrow ones. */
    Value source = operand(cast, 0);
    while (opcode_of(source) == LLVMBitCast && is_vector(LLVMTypeOf(source)))
        source = operand(source, 0);
    for (unsigned i = 0; i < leaf_count(LLVMTypeOf(cast)); i++)
        leaves[i] = gather_bits(s, source, i * bit_count(s->unit->module, type), type);
}

/* Lanes that share bytes, as truth values do, are loaded and stored as one integer. */
static void split_packed_access(Scalarizer *s, Value access, Type vector, Value *leaves) {
    Type lane = scalar_type(vector);
    Type bits = LLVMIntTypeInContext(s->unit->context, bit_count(s->unit->module, vector));
    Value address = accessed_pointer(access);
    Value whole =
        LLVMIsAStoreInst(access)
            ? LLVMBuildStore(s->builder, gather_bits(s, operand(access, 0), 0, bits), address)
            : LLVMBuildLoad2(s->builder, bits, address, "");
    LLVMSetAlignment(whole, LLVMGetAlignment(access));
    LLVMSetVolatile(whole, LLVMGetVolatile(access));
    for (unsigned i = 0; LLVMIsALoadInst(access) && i < member_count(vector); i++)
        leaves[i] = gather_bits(s, whole, i * bit_count(s->unit->module, lane), lane);
}

static void split_access(Scalarizer *s, Value access, Value *leaves) {
    bool is_store = LLVMIsAStoreInst(access);
    Type type = LLVMTypeOf(moved_value(access));
    if (is_vector(type) && bit_count(s->unit->module, scalar_type(type)) % 8) {
        split_packed_access(s, access, type, leaves);
        return;
    }
    for (unsigned i = 0; i < leaf_count(type); i++) {
        Leaf leaf = leaf_at(s->unit->module, type, i);
        Value address = build_offset(s->builder, accessed_pointer(access),
                                     constant_i64(s->unit->context, leaf.offset));
        Value part = is_store
                         ? LLVMBuildStore(s->builder, leaf_of(s, operand(access, 0), i), address)
                         : LLVMBuildLoad2(s->builder, leaf.type, address, "");
        LLVMSetAlignment(part, (unsigned)gcd(LLVMGetAlignment(access), leaf.offset));
        LLVMSetVolatile(part, LLVMGetVolatile(access));
        if (!is_store)
            leaves[i] = part;
    }
}

static unsigned first_leaf_of_member(Value insert_or_extract) {
    Type type = LLVMTypeOf(operand(insert_or_extract, 0));
    unsigned first = 0;
    for (unsigned depth = 0; depth < LLVMGetNumIndices(insert_or_extract); depth++) {
        unsigned member = LLVMGetIndices(insert_or_extract)[depth];
        for (unsigned i = 0; i < member; i++)
            first += leaf_count(member_type(type, i));
        type = member_type(type, member);
    }
    return first;
}

static void copy_leaves(Scalarizer *s, Value *to, Value from, unsigned first, Type type) {
    memcpy((void *)to, (void *)(leaves_of(s, from) + first), leaf_count(type) * sizeof *to);
}

static Value select_at(Builder builder, Value index, unsigned lane, Value chosen, Value otherwise) {
    Value is_lane =
        LLVMBuildICmp(builder, LLVMIntEQ, index, LLVMConstInt(LLVMTypeOf(index), lane, false), "");
    if (LLVMIsAConstantInt(is_lane))
        return LLVMIsNull(is_lane) ? otherwise : chosen;
    return LLVMBuildSelect(builder, is_lane, chosen, otherwise, "");
}

static void split_shuffle(Scalarizer *s, Value shuffle, Value *leaves) {
    int count = (int)leaf_count(LLVMTypeOf(operand(shuffle, 0)));
    for (unsigned i = 0; i < LLVMGetNumMaskElements(shuffle); i++) {
        int lane = LLVMGetMaskValue(shuffle, i);
        leaves[i] = lane < 0 ? LLVMGetPoison(scalar_type(LLVMTypeOf(shuffle)))
                             : leaf_of(s, operand(shuffle, lane >= count),
                                       (unsigned)(lane < count ? lane : lane - count));
    }
}

typedef struct {
    const char *name;
    LLVMOpcode opcode;
    const char *intrinsic;
} Reduction;

static const Reduction *reduction_of(Value call) {
    static const Reduction reductions[] = {
        {"llvm.vector.reduce.fadd", LLVMFAdd, NULL},
        {"llvm.vector.reduce.fmul", LLVMFMul, NULL},
        {"llvm.vector.reduce.add", LLVMAdd, NULL},
        {"llvm.vector.reduce.mul", LLVMMul, NULL},
        {"llvm.vector.reduce.and", LLVMAnd, NULL},
        {"llvm.vector.reduce.or", LLVMOr, NULL},
        {"llvm.vector.reduce.xor", LLVMXor, NULL},
        {"llvm.vector.reduce.fmax", LLVMCall, "llvm.maxnum"},
        {"llvm.vector.reduce.fmin", LLVMCall, "llvm.minnum"},
        {"llvm.vector.reduce.smax", LLVMCall, "llvm.smax"},
        {"llvm.vector.reduce.fmaximum", LLVMCall, "llvm.maximum"},
        {"llvm.vector.reduce.fminimum", LLVMCall, "llvm.minimum"},
        {"llvm.vector.reduce.smin", LLVMCall, "llvm.smin"},
        {"llvm.vector.reduce.umax", LLVMCall, "llvm.umax"},
        {"llvm.vector.reduce.umin", LLVMCall, "llvm.umin"}};
    for (unsigned i = 0; calls_function(call, "llvm.vector.reduce.*") && i < COUNT_OF(reductions);
         i++)
        if (calls_function(call, reductions[i].name))
            return &reductions[i];
    return NULL;
}

static Value split_reduction(Scalarizer *s, Value call, const Reduction *reduction) {
    bool has_start = operand_count(call) == 2;
    Value vector = operand(call, has_start);
    Value total = has_start ? operand(call, 0) : leaf_of(s, vector, 0);
    for (unsigned i = !has_start; i < leaf_count(LLVMTypeOf(vector)); i++) {
        Value pair[] = {total, leaf_of(s, vector, i)};
        const char *name = reduction->intrinsic;
        total = name ? build_intrinsic(s->builder, name, LLVMTypeOf(call), pair, 2)
                     : LLVMBuildBinOp(s->builder, reduction->opcode, pair[0], pair[1], "");
        copy_fast_math(call, total);
    }
    return total;
}

static bool is_elementwise(Value instruction) {
    Value callee = callee_of(instruction);
    if (callee)
        return is_vector(LLVMTypeOf(instruction)) &&
               (is_operator(callee) || calls_function(instruction, "llvm.arithmetic.fence") ||
                bridge_is_elementwise(LLVMGetIntrinsicID(callee)));
    return LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
           LLVMIsACmpInst(instruction) || LLVMIsACastInst(instruction) ||
           LLVMIsASelectInst(instruction) || LLVMIsAFreezeInst(instruction) ||
           LLVMIsAGetElementPtrInst(instruction);
}

/* Fills in the leaves of the result. False if the instruction has to stay whole. */
static bool split(Scalarizer *s, Value whole, Value *leaves) {
    Type type = LLVMTypeOf(whole);
    switch (opcode_of(whole)) {
    case LLVMPHI:
        for (unsigned i = 0; i < leaf_count(type); i++)
            leaves[i] = LLVMBuildPhi(s->builder, leaf_at(s->unit->module, type, i).type, "");
        vec_push(s->unit->arena, &s->phis, whole);
        return true;
    case LLVMLoad:
    case LLVMStore:
        split_access(s, whole, leaves);
        return true;
    case LLVMBitCast:
        split_bitcast(s, whole, leaves);
        return true;
    case LLVMExtractValue:
        copy_leaves(s, leaves, operand(whole, 0), first_leaf_of_member(whole), type);
        return true;
    case LLVMInsertValue:
        copy_leaves(s, leaves, operand(whole, 0), 0, type);
        copy_leaves(s, leaves + first_leaf_of_member(whole), operand(whole, 1), 0,
                    LLVMTypeOf(operand(whole, 1)));
        return true;
    case LLVMExtractElement:
        *leaves = leaf_of(s, operand(whole, 0), 0);
        for (unsigned i = 1; i < leaf_count(LLVMTypeOf(operand(whole, 0))); i++)
            *leaves = select_at(s->builder, operand(whole, 1), i, leaf_of(s, operand(whole, 0), i),
                                *leaves);
        return true;
    case LLVMInsertElement:
        for (unsigned i = 0; i < leaf_count(type); i++)
            leaves[i] = select_at(s->builder, operand(whole, 2), i, operand(whole, 1),
                                  leaf_of(s, operand(whole, 0), i));
        return true;
    case LLVMShuffleVector:
        split_shuffle(s, whole, leaves);
        return true;
    default:
        if (reduction_of(whole))
            *leaves = split_reduction(s, whole, reduction_of(whole));
        else if (is_elementwise(whole))
            split_elementwise(s, whole, leaves);
        else
            return false;
        return true;
    }
}

static bool involves_compounds(Value instruction) {
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (is_compound(LLVMTypeOf(operand(instruction, i))))
            return true;
    return is_compound(LLVMTypeOf(instruction));
}

static void keep_whole(Scalarizer *s, Value instruction) {
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        Value part = operand(instruction, i), *leaves = (Value *)map_get(&s->leaves_of, part);
        if (leaves)
            LLVMSetOperand(instruction, i, put_together(s->builder, LLVMTypeOf(part), &leaves));
    }
    if (!is_compound(LLVMTypeOf(instruction)))
        return;
    position_after(s->builder, instruction);
    take_apart(s->builder, instruction, new_leaves(s, instruction));
}

/* The planner must not compute a lane again, as a branch may hang on its last bit. */
static void offer_lanes(Scalarizer *s, Value vector) {
    Value *leaves = new_leaves(s, vector);
    position_after(s->builder, vector);
    for (unsigned i = 0; i < member_count(LLVMTypeOf(vector)); i++)
        leaves[i] = LLVMBuildFreeze(s->builder, build_lane(s->builder, vector, i), "");
}

/* A computed factor is frozen, so that the planner tapes that number and not its vector. */
static Value build_directions(Builder builder, Type type, Value *leaves) {
    for (unsigned i = 1; i < member_count(type); i++)
        if (leaves[i] != leaves[0])
            return put_together(builder, type, &leaves);
    bool is_computed = LLVMIsAInstruction(*leaves) && scalar_rule_for(*leaves);
    return build_broadcast(builder, type,
                           is_computed ? LLVMBuildFreeze(builder, *leaves, "") : *leaves);
}

/* It is put together where it was made, which may be outside the loops that use it. */
static void rejoin_for_directions(Scalarizer *s, Value split, Value *leaves) {
    Type type = LLVMTypeOf(split);
    Values users = users_of(s->unit->arena, split);
    Value whole = NULL;
    vec_each (user, &users)
        if (set_has(&s->directions, *user)) {
            position_after(s->builder, split);
            whole = whole ? whole : build_directions(s->builder, type, leaves);
            replace_operand(*user, split, whole);
        }
}

static void visit(Scalarizer *s, Value instruction) {
    Type type = LLVMTypeOf(instruction);
    if (set_has(&s->directions, instruction)) {
        if (is_vector(type))
            offer_lanes(s, instruction);
        return;
    }
    Value *leaves = arena_array(s->unit->arena, Value, leaf_count(type));
    position_before(s->builder, instruction);
    if (!split(s, instruction, leaves)) {
        keep_whole(s, instruction);
        return;
    }
    if (is_vector(type))
        rejoin_for_directions(s, instruction, leaves);
    if (is_compound(type))
        map_set(s->unit->arena, &s->leaves_of, instruction, (void *)leaves);
    else if (!is_void(type))
        LLVMReplaceAllUsesWith(instruction, *leaves);
    vec_push(s->unit->arena, &s->replaced, instruction);
}

static void connect_phi(Scalarizer *s, Value phi) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        Block from = LLVMGetIncomingBlock(phi, i);
        position_before(s->builder, LLVMGetBasicBlockTerminator(from));
        Value *incoming = leaves_of(s, LLVMGetIncomingValue(phi, i));
        for (unsigned leaf = 0; leaf < leaf_count(LLVMTypeOf(phi)); leaf++)
            LLVMAddIncoming(leaves_of(s, phi)[leaf], &incoming[leaf], &from, 1);
    }
}

/* GVN takes a lane out of a vector that was loaded earlier by shifting one wide integer. */
static void restore_extraction(Unit *unit, Value truncation) {
    Value bits = operand(truncation, 0);
    uint64_t shift = 0, width = bit_count(unit->module, LLVMTypeOf(truncation));
    if (opcode_of(bits) == LLVMLShr && LLVMIsAConstantInt(operand(bits, 1))) {
        shift = LLVMConstIntGetZExtValue(operand(bits, 1));
        bits = operand(bits, 0);
    }
    Type vector = opcode_of(bits) == LLVMBitCast ? LLVMTypeOf(operand(bits, 0)) : NULL;
    if (!vector || !is_vector(vector) || bit_count(unit->module, scalar_type(vector)) != width ||
        shift % width)
        return;
    position_before(unit->builder, truncation);
    Value lane = build_lane(unit->builder, operand(bits, 0), (unsigned)(shift / width));
    replace_instruction(truncation,
                        LLVMBuildBitCast(unit->builder, lane, LLVMTypeOf(truncation), ""));
}

bool scalarize(Unit *unit, Value function) {
    each_instruction (instruction, function)
        if (opcode_of(instruction) == LLVMTrunc && is_integer(LLVMTypeOf(instruction)))
            restore_extraction(unit, instruction);
    Scalarizer s = {.unit = unit,
                    .builder = unit->builder,
                    .directions = find_directions(unit->arena, function)};
    Values wholes = {0};
    Blocks order = reverse_post_order(unit->arena, function);
    vec_each (block, &order)
        each_instruction_in (instruction, *block)
            if (involves_compounds(instruction))
                vec_push(unit->arena, &wholes, instruction);
    vec_each (instruction, &wholes)
        visit(&s, *instruction);
    vec_each (phi, &s.phis)
        connect_phi(&s, *phi);
    vec_each_reversed (instruction, &s.replaced)
        replace_instruction(*instruction, is_void(LLVMTypeOf(*instruction))
                                              ? NULL
                                              : LLVMGetPoison(LLVMTypeOf(*instruction)));
    return wholes.count > 0;
}
