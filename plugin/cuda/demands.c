/* Writes the formulas of runtime/cuda/demands.h for a kernel that the host launches.
 *
 * A value's term follows its operands back to the kernel's arguments and the thread's indices, and is
 * narrowed by each comparison that guards the place where it is used. A loop's phi is bounded by its start
 * and by the guards of its back edge. That bounds the loop's iterations, which bound its other phis and its
 * part of the tape. What is loaded from memory may be anything. */
#include "plugin/cuda/device.h"
#include "plugin/cuda/kernels.h"

#include "runtime/cuda/demands.h"

enum { MOST_WORK = 200000, ADDRESS_BITS = 64 };

typedef unsigned Formula; /* the index of its last term */

struct Demands {
    Derivation *derivation;
    const Program *program;
    Term terms[MOST_TERMS];
    unsigned count, work;
    Map *known;          /* for each block, by value */
    Formula *iterations; /* for each loop, or 0 until it is known */
};

/* Where a value is used: in a block, or on its edge to another. */
typedef struct {
    const BlockInfo *block, *next;
} Site;

/* Terms. */

static bool has_given_up(const Demands *demands) {
    return demands->count == MOST_TERMS || demands->work > MOST_WORK;
}

static Formula add_term(Demands *demands, TermKind kind, unsigned bits, bool flag, unsigned a,
                        unsigned b) {
    Term term = {(uint8_t)kind, (uint8_t)bits, flag, (uint16_t)a, (uint16_t)b};
    for (Formula i = 0; kind != TERM_TAPES && i < demands->count; i++)
        if (memcmp(&demands->terms[i], &term, sizeof term) == 0)
            return i;
    if (has_given_up(demands))
        return 0;
    demands->terms[demands->count] = term;
    return demands->count++;
}

static Formula combined(Demands *demands, TermKind kind, Formula a, Formula b) {
    return add_term(demands, kind, ADDRESS_BITS, false, a, b);
}

/* A sum or a product of counts, which stops at the largest integer. */
static Formula saturated(Demands *demands, TermKind kind, Formula a, Formula b) {
    return add_term(demands, kind, ADDRESS_BITS, true, a, b);
}

static Formula anything(Demands *demands, unsigned bits) {
    return add_term(demands, TERM_ANY, bits, false, 0, 0);
}

static Formula constant(Demands *demands, int64_t value) {
    if (value != (int32_t)value)
        return anything(demands, ADDRESS_BITS);
    return combined(demands, TERM_CONSTANT, (uint32_t)value & UINT16_MAX, (uint32_t)value >> 16);
}

/* 0 for a type that has no formulas. */
static unsigned bits_of(Value value) {
    Type type = LLVMTypeOf(value);
    unsigned bits = is_pointer(type)   ? ADDRESS_BITS
                    : is_integer(type) ? LLVMGetIntTypeWidth(type)
                                       : 0;
    return bits <= ADDRESS_BITS ? bits : 0;
}

static Formula formula_of(Demands *demands, Value value, Site place);

/* Guards. */

static bool varies_in(const Demands *demands, const Loop *loop, Value value) {
    return loop && LLVMIsAInstruction(value) &&
           loop_contains(loop, loop_of(demands->program, value));
}

static LLVMIntPredicate predicate_for(Value comparison, bool holds, bool is_swapped) {
    static const LLVMIntPredicate negated[] = {LLVMIntNE,  LLVMIntEQ,  LLVMIntULE, LLVMIntULT,
                                               LLVMIntUGE, LLVMIntUGT, LLVMIntSLE, LLVMIntSLT,
                                               LLVMIntSGE, LLVMIntSGT},
                                  swapped[] = {LLVMIntEQ,  LLVMIntNE,  LLVMIntULT, LLVMIntULE,
                                               LLVMIntUGT, LLVMIntUGE, LLVMIntSLT, LLVMIntSLE,
                                               LLVMIntSGT, LLVMIntSGE};
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    predicate = holds ? predicate : negated[predicate - LLVMIntEQ];
    return is_swapped ? swapped[predicate - LLVMIntEQ] : predicate;
}

typedef struct {
    Value phi, next;
    Formula start, step;
    bool is_affine, never_wraps;
    int64_t constant_step; /* or 0 */
} Recurrence;

/* A value that is being narrowed. A loop's counter is narrowed only by what stays the same in that loop. */
typedef struct {
    Value value;
    const Loop *loop;
    const Recurrence *counter;
} Subject;

/* The comparison that each iteration makes, and that alone can end the loop; or null. */
static Value only_exit_test(const Loop *loop) {
    if (loop->exits.count != 1 || !dominates(loop->exits.at[0].from, loop->latch))
        return NULL;
    Value branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(loop->exits.at[0].from->block));
    return branch ? LLVMIsAICmpInst(LLVMGetCondition(branch)) : NULL;
}

/* A counter stays on one side of a bound that it must meet, or that it could not pass without meeting. */
static LLVMIntPredicate meaning_of_unequal(Subject subject, Value comparison) {
    const Recurrence *own = subject.counter;
    if (!own || !own->constant_step)
        return LLVMIntNE;
    if (comparison == only_exit_test(subject.loop) &&
        (own->never_wraps || bits_of(own->phi) == ADDRESS_BITS))
        return own->constant_step > 0 ? LLVMIntSLT : LLVMIntSGT;
    Value start = incoming_from(own->phi, subject.loop->preheader->block);
    return own->constant_step == 1 && LLVMIsNull(start) ? LLVMIntULT : LLVMIntNE;
}

static Formula compared(Demands *demands, Formula own, LLVMIntPredicate predicate, Formula other) {
    if (predicate == LLVMIntEQ)
        return combined(demands, TERM_ABOVE, combined(demands, TERM_BELOW, own, other), other);
    static const TermKind kinds[] = {TERM_ABOVE_UNSIGNED, TERM_BELOW_UNSIGNED, TERM_ABOVE,
                                     TERM_BELOW};
    unsigned rank = predicate - LLVMIntUGT; /* each strict one comes before its other form */
    return add_term(demands, kinds[rank / 2], ADDRESS_BITS, rank % 2 == 0, own, other);
}

static bool is_truth(Value value, bool truth) {
    return LLVMIsAConstantInt(value) && LLVMIsNull(value) != truth;
}

static Formula narrowed_by(Demands *demands, Formula own, Subject subject, Value condition,
                           bool holds, Site place) {
    LLVMOpcode opcode = opcode_of(condition);
    demands->work++;
    if (opcode == (holds ? LLVMAnd : LLVMOr) ||
        (opcode == LLVMSelect && is_truth(operand(condition, holds ? 2 : 1), !holds))) {
        own = narrowed_by(demands, own, subject, operand(condition, 0), holds, place);
        Value second = operand(condition, opcode == LLVMSelect && !holds ? 2 : 1);
        return has_given_up(demands) ? 0 : narrowed_by(demands, own, subject, second, holds, place);
    }
    for (unsigned side = 0; opcode == LLVMICmp && side < 2; side++) {
        LLVMIntPredicate predicate = predicate_for(condition, holds, side);
        bool is_unequal = predicate == LLVMIntNE;
        predicate = is_unequal ? meaning_of_unequal(subject, condition) : predicate;
        Value other = operand(condition, !side);
        if (operand(condition, side) != subject.value || predicate == LLVMIntNE ||
            varies_in(demands, subject.loop, other))
            continue;
        Site outside = subject.loop ? (Site){subject.loop->preheader, NULL} : place;
        Formula bound = formula_of(demands, other, outside);
        if (!is_unequal || predicate != LLVMIntULT || subject.value == subject.counter->phi)
            return compared(demands, own, predicate, bound);
        /* The next value starts at 1, so it meets a bound of 0 only after all others. */
        return compared(demands, own, LLVMIntULE,
                        combined(demands, TERM_DIFFERENCE, bound, constant(demands, 1)));
    }
    return own;
}

static Formula narrowed(Demands *demands, Formula own, Subject subject, Site place) {
    for (const BlockInfo *from = place.block, *to = place.next; from;
         to = from, from = from->dominator) {
        Value branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(from->block));
        bool is_edge =
            to && (to == place.next && from == place.block ? true : to->predecessors.count == 1);
        if (is_edge && branch && LLVMIsConditional(branch) &&
            LLVMGetSuccessor(branch, 0) != LLVMGetSuccessor(branch, 1))
            own = narrowed_by(demands, own, subject, LLVMGetCondition(branch),
                              LLVMGetSuccessor(branch, 0) == to->block, (Site){from, NULL});
    }
    return own;
}

/* Loops. */

static Formula offset_of(Demands *demands, Value address, Site place) {
    Formula sum = 0;
    for (unsigned i = 1; i < operand_count(address); i++) {
        AddressStep step = address_step(address, i);
        Formula bytes = constant(demands, step.bytes);
        if (step.index)
            bytes = combined(demands, TERM_PRODUCT, formula_of(demands, step.index, place), bytes);
        sum = i == 1 ? bytes : combined(demands, TERM_SUM, sum, bytes);
    }
    return sum;
}

static Recurrence recurrence_of(Demands *demands, const Loop *loop, Value phi) {
    Site entry = {loop->preheader, loop->header};
    Value next = incoming_from(phi, loop->latch->block);
    Recurrence own = {.phi = phi,
                      .next = next,
                      .start =
                          formula_of(demands, incoming_from(phi, loop->preheader->block), entry)};
    LLVMOpcode opcode = opcode_of(next);
    if ((opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMGetElementPtr) ||
        operand_count(next) != 2)
        return own;
    unsigned side = opcode == LLVMAdd && operand(next, 1) == phi;
    Value step = operand(next, !side);
    if (operand(next, side) != phi || varies_in(demands, loop, step))
        return own;
    own.is_affine = true;
    own.never_wraps = opcode == LLVMGetElementPtr ? LLVMIsInBounds(next) : LLVMGetNSW(next);
    own.step = opcode == LLVMGetElementPtr ? offset_of(demands, next, entry)
                                           : formula_of(demands, step, entry);
    if (opcode == LLVMSub)
        own.step = combined(demands, TERM_DIFFERENCE, constant(demands, 0), own.step);
    else
        constant_integer(step, &own.constant_step);
    return own;
}

static Formula guarded_range(Demands *demands, const Loop *loop, Recurrence own) {
    Site back = {loop->latch, loop->header};
    unsigned bits = bits_of(own.phi);
    Formula next = anything(demands, bits);
    if (own.is_affine)
        next = add_term(demands, TERM_SUM, bits, own.never_wraps,
                        narrowed(demands, next, (Subject){own.phi, loop, &own}, back), own.step);
    next = narrowed(demands, next, (Subject){own.next, loop, &own}, back);
    return combined(demands, TERM_UNION, own.start, next);
}

/* A number that is halved or doubled stays the same after as many steps as it has bits. */
static bool is_shifted(Recurrence own, bool *is_halved) {
    LLVMOpcode opcode = opcode_of(own.next);
    int64_t by = 0;
    bool divides = opcode == LLVMUDiv || opcode == LLVMSDiv;
    *is_halved = divides || opcode == LLVMLShr || opcode == LLVMAShr;
    return (*is_halved || opcode == LLVMShl || opcode == LLVMMul) &&
           operand(own.next, 0) == own.phi && constant_integer(operand(own.next, 1), &by) &&
           (opcode == LLVMMul ? by % 2 == 0 : by > divides);
}

static bool is_ended_by(const Demands *demands, const Loop *loop, Recurrence own) {
    Value test = only_exit_test(loop);
    return test && (operand(test, 0) == own.phi || operand(test, 0) == own.next) &&
           !varies_in(demands, loop, operand(test, 1));
}

static Formula steps_within(Demands *demands, Recurrence own, Formula range) {
    return add_term(demands, TERM_ITERATIONS, bits_of(own.phi), own.never_wraps, range, own.step);
}

/* A counter that cannot wrap within its guards only moves away from its start. */
static Formula own_range(Demands *demands, const Loop *loop, Recurrence own) {
    Formula range = guarded_range(demands, loop, own);
    if (!own.is_affine)
        return range;
    Formula way = saturated(demands, TERM_PRODUCT, own.step, steps_within(demands, own, range));
    return compared(demands, range, LLVMIntEQ, saturated(demands, TERM_SUM, own.start, way));
}

/* From 0 to the number of the last one. */
static Formula iterations_of(Demands *demands, const Loop *loop) {
    Formula *known = &demands->iterations[loop->index];
    if (*known)
        return *known;
    Formula zero = constant(demands, 0);
    Formula all = combined(demands, TERM_ABOVE, anything(demands, ADDRESS_BITS), zero);
    each_instruction_in (phi, loop->header->block) {
        if (!LLVMIsAPHINode(phi) || !bits_of(phi))
            continue;
        Recurrence own = recurrence_of(demands, loop, phi);
        bool is_halved = false;
        if (is_shifted(own, &is_halved) && is_ended_by(demands, loop, own))
            all = combined(demands, TERM_BELOW, all, constant(demands, bits_of(phi)));
        if (own.is_affine)
            all = combined(demands, TERM_BELOW, all,
                           steps_within(demands, own, own_range(demands, loop, own)));
    }
    return *known = all;
}

static Formula of_recurrence(Demands *demands, const Loop *loop, Value phi) {
    Recurrence own = recurrence_of(demands, loop, phi);
    unsigned bits = bits_of(phi);
    bool is_halved = false;
    if (is_shifted(own, &is_halved) && is_halved)
        return add_term(demands, TERM_AND, bits, false, own.start, anything(demands, bits));
    Formula range = own_range(demands, loop, own);
    if (!own.is_affine)
        return range;
    Formula way = add_term(demands, TERM_PRODUCT, ADDRESS_BITS, own.never_wraps, own.step,
                           iterations_of(demands, loop));
    return compared(demands, range, LLVMIntEQ,
                    add_term(demands, TERM_SUM, bits, own.never_wraps, own.start, way));
}

/* Values. */

static Formula of_phi(Demands *demands, Value phi) {
    const BlockInfo *own = info_of(demands->program, block_of(phi));
    if (own->loop && own->loop->header == own)
        return of_recurrence(demands, own->loop, phi);
    Formula all = 0;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        Site edge = {info_of(demands->program, LLVMGetIncomingBlock(phi, i)), own};
        Formula next = formula_of(demands, operand(phi, i), edge);
        all = i ? combined(demands, TERM_UNION, all, next) : next;
    }
    return all;
}

static Formula of_select(Demands *demands, Value select, Site place) {
    Formula ways[2];
    for (unsigned i = 0; i < 2; i++) {
        Value way = operand(select, 1 + i);
        ways[i] = narrowed_by(demands, formula_of(demands, way, place), (Subject){.value = way},
                              operand(select, 0), !i, place);
    }
    return combined(demands, TERM_UNION, ways[0], ways[1]);
}

static Formula of_call(Demands *demands, Value call, Site place) {
    static const char *const registers[] = {"nctaid.", "ntid.", "ctaid.", "tid."};
    static const char prefix[] = "llvm.nvvm.read.ptx.sreg.";
    const char *name = callee_of(call) ? name_of(callee_of(call)) : "";
    for (unsigned i = 0; has_prefix(name, prefix) && i < COUNT_OF(registers); i++) {
        unsigned axis = (unsigned)(name[strlen(name) - 1] - 'x');
        if (has_prefix(name + strlen(prefix), registers[i]) && axis < 3)
            return combined(demands, i < 2 ? TERM_SIZE : TERM_INDEX, 3 * (i % 2) + axis, 0);
    }
    if (!calls_function(call, "llvm.smin.* llvm.smax.* llvm.umin.* llvm.umax.*"))
        return anything(demands, bits_of(call));
    TermKind kind = has_prefix(name, "llvm.u")      ? TERM_UNION
                    : has_prefix(name, "llvm.smin") ? TERM_MINIMUM
                                                    : TERM_MAXIMUM;
    Formula first = formula_of(demands, operand(call, 0), place);
    return combined(demands, kind, first, formula_of(demands, operand(call, 1), place));
}

static Formula of_arithmetic(Demands *demands, Value value, Site place) {
    static const TermKind kinds[] = {
        [LLVMAdd] = TERM_SUM,        [LLVMSub] = TERM_DIFFERENCE, [LLVMMul] = TERM_PRODUCT,
        [LLVMShl] = TERM_PRODUCT,    [LLVMUDiv] = TERM_QUOTIENT,  [LLVMSDiv] = TERM_QUOTIENT,
        [LLVMLShr] = TERM_QUOTIENT,  [LLVMAShr] = TERM_QUOTIENT,  [LLVMURem] = TERM_REMAINDER,
        [LLVMSRem] = TERM_REMAINDER, [LLVMAnd] = TERM_AND,        [LLVMOr] = TERM_OR,
        [LLVMXor] = TERM_OR};
    LLVMOpcode opcode = opcode_of(value);
    bool shifts = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr;
    int64_t by = 0;
    if (shifts && (!constant_integer(operand(value, 1), &by) || by < 0 || by > 30))
        return anything(demands, bits_of(value));
    TermKind kind = kinds[opcode];
    Formula first = formula_of(demands, operand(value, 0), place);
    return add_term(demands, kind, bits_of(value),
                    kind <= TERM_PRODUCT ? LLVMGetNSW(value) : opcode == LLVMSDiv, first,
                    shifts ? constant(demands, 1 << by)
                           : formula_of(demands, operand(value, 1), place));
}

static Formula of_definition(Demands *demands, Value value, Site place) {
    unsigned bits = bits_of(value);
    if (LLVMIsAArgument(value))
        return add_term(demands, TERM_LEAF, bits, false, parameter_index(value), 0);
    if (!LLVMIsAInstruction(value))
        return anything(demands, bits);
    if (LLVMIsABinaryOperator(value))
        return of_arithmetic(demands, value, place);
    switch (opcode_of(value)) {
    case LLVMPHI:
        return of_phi(demands, value);
    case LLVMSelect:
        return of_select(demands, value, place);
    case LLVMCall:
        return of_call(demands, value, place);
    case LLVMGetElementPtr: {
        Formula base = formula_of(demands, operand(value, 0), place);
        return operand_count(value) > 1
                   ? combined(demands, TERM_SUM, base, offset_of(demands, value, place))
                   : base;
    }
    case LLVMSExt:
    case LLVMFreeze:
        return formula_of(demands, operand(value, 0), place);
    case LLVMZExt: {
        Formula narrow = formula_of(demands, operand(value, 0), place);
        return add_term(demands, TERM_UNSIGNED, bits_of(operand(value, 0)), false, narrow, narrow);
    }
    case LLVMTrunc: {
        Formula wide = formula_of(demands, operand(value, 0), place);
        return bits_of(operand(value, 0))
                   ? add_term(demands, TERM_SUM, bits, false, wide, constant(demands, 0))
                   : anything(demands, bits);
    }
    default:
        return anything(demands, bits);
    }
}

static Formula formula_of(Demands *demands, Value value, Site place) {
    Arena *arena = demands->derivation->arena;
    if (!bits_of(value) || !place.block || (demands->work++, has_given_up(demands)))
        return anything(demands, ADDRESS_BITS);
    if (LLVMIsAConstantInt(value))
        return constant(demands, LLVMConstIntGetSExtValue(value));
    Map *known = &demands->known[place.block->index];
    Formula *own = place.next ? NULL : map_get(known, value);
    if (own)
        return *own;
    own = arena_new(arena, Formula);
    *own = narrowed(demands, of_definition(demands, value, (Site){place.block, NULL}),
                    (Subject){.value = value}, place);
    if (!place.next)
        map_set(arena, known, value, own);
    return *own;
}

/* Accesses. */

static void add_access(Demands *demands, TermKind kind, unsigned leaf, Value access, Value pointer,
                       Value bytes) {
    Site place = {info_of(demands->program, block_of(access)), NULL};
    Formula first = formula_of(demands, pointer, place);
    Formula rest =
        combined(demands, TERM_DIFFERENCE, formula_of(demands, bytes, place), constant(demands, 1));
    rest = combined(demands, TERM_UNION, rest, constant(demands, 0));
    combined(demands, kind, combined(demands, TERM_SUM, first, rest), leaf);
}

/* False if the instruction does more with the pointer than to touch what it points to. */
static bool add_accesses(Demands *demands, unsigned leaf, Value user, Value pointer) {
    Derivation *derivation = demands->derivation;
    bool is_load = LLVMIsALoadInst(user), is_store = LLVMIsAStoreInst(user);
    if (LLVMIsAMemIntrinsic(user)) {
        for (unsigned i = 0; i < 2; i++)
            if (operand(user, i) == pointer)
                add_access(demands, i ? TERM_READS : TERM_WRITES, leaf, user, pointer,
                           operand(user, 2));
        return true;
    }
    if (!is_load && !is_store && !LLVMIsAAtomicRMWInst(user) &&
        !(called_by(user).traits & TRAIT_ADDS))
        return LLVMIsAICmpInst(user) && LLVMIsNull(operand(user, 1));
    Value moved = is_load ? user : operand(user, !is_store);
    if (moved == pointer)
        return false;
    Value bytes = build_i64(derivation, stored_bytes(derivation->unit->module, LLVMTypeOf(moved)));
    if (!is_store)
        add_access(demands, TERM_READS, leaf, user, pointer, bytes);
    if (!is_load)
        add_access(demands, TERM_WRITES, leaf, user, pointer, bytes);
    return true;
}

static bool follow_pointer(Demands *demands, unsigned leaf, Value pointer, Set *seen) {
    if (!set_add(demands->derivation->arena, seen, pointer))
        return true;
    each_use (use, pointer) {
        Value user = LLVMGetUser(use);
        bool is_derived =
            LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user);
        if (is_in_program(demands->program, user) &&
            !(is_derived ? follow_pointer(demands, leaf, user, seen)
                         : add_accesses(demands, leaf, user, pointer)))
            return false;
    }
    return true;
}

static void publish(const Demands *demands) {
    Term terms[MOST_TERMS] = {0};
    Value kernel = function_of(demands->derivation->request->call);
    if (!has_given_up(demands))
        memcpy(terms, demands->terms, demands->count * sizeof *terms);
    LLVMSetInitializer(
        demands_of(demands->derivation->unit, kernel),
        LLVMConstStringInContext(context_of(kernel), (const char *)terms, sizeof terms, true));
}

void find_demands(Derivation *derivation) {
    if (!is_derived_kernel(derivation->request))
        return;
    Arena *arena = derivation->arena;
    const Routine *root = program_root(derivation->program);
    Demands *demands = device_of(derivation)->demands = arena_new(arena, Demands);
    demands->derivation = derivation;
    demands->program = derivation->program;
    demands->known = arena_array(arena, Map, root->blocks.count);
    demands->iterations = arena_array(arena, Formula, root->loops.count);
    anything(demands, ADDRESS_BITS); /* which is then formula 0 */
    for (unsigned i = 0; i < LLVMCountParams(root->function); i++) {
        Value leaf = LLVMGetParam(root->function, i);
        if (is_pointer(LLVMTypeOf(leaf)) && !follow_pointer(demands, i, leaf, &(Set){0}))
            combined(demands, TERM_ESCAPES, 0, i);
    }
    for (unsigned i = 0; is_reverse(derivation) && i < root->loops.count; i++)
        iterations_of(demands, root->loops.at[i]);
    publish(demands);
}

/* The tape. */

static Formula count_of(Demands *demands, const Loop *loop) {
    return saturated(demands, TERM_SUM, demands->iterations[loop->index], constant(demands, 1));
}

static Formula taped_by(Demands *demands, const Sweep *sweep, Value call) {
    const BlockInfo *place = info_of(demands->program, block_of(call));
    int64_t count = 0, bytes = 0;
    if (!place || !calls_function(call, "__ad_tape_allocate") ||
        !constant_integer(operand(call, 2), &bytes))
        return 0;
    Formula all = constant_integer(operand(call, 1), &count) ? constant(demands, count) : 0;
    vec_each (loop, &sweep->routine->loops)
        if ((*loop)->preheader == place && opcode_of(operand(call, 1)) == LLVMAdd &&
            operand(operand(call, 1), 0) == counting_of(sweep, *loop)->last)
            all = count_of(demands, *loop);
    all = saturated(demands, TERM_PRODUCT, all, constant(demands, bytes));
    all = saturated(demands, TERM_SUM, all, constant(demands, modulo(-bytes, 8) ? 8 : 0));
    for (const Loop *around = place->loop; around && !is_eager(sweep, around);
         around = around->parent)
        all = saturated(demands, TERM_PRODUCT, all, count_of(demands, around));
    return all;
}

void add_tape_to_demands(Derivation *derivation) {
    Demands *demands = device_of(derivation)->demands;
    const Body *root = derivation->bodies.at[0];
    if (!demands)
        return;
    each_use (use, root->tape) {
        Value user = LLVMGetUser(use);
        if (!calls_function(user, "__ad_tape_mark __ad_tape_rewind"))
            combined(demands, TERM_TAPES, root->sweep ? taped_by(demands, root->sweep, user) : 0,
                     0);
    }
    publish(demands);
}
