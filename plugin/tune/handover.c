/* A matrix product is described to the runtime in structs on the stack, and planned there, when its sizes are
 * known. An interchange is a call for each term, which is inlined. */
#include "plugin/tune/handover.h"

#include <stddef.h>

static Value build_term(const Handover *handover, Scev term) {
    return scev_build(handover->flow, term, vec_last(&handover->nest->loops).header);
}

static Value build_memory(Builder builder, size_t bytes) {
    return build_entry_alloca(
        builder,
        LLVMArrayType2(LLVMInt64TypeInContext(builder_context(builder)), bytes / sizeof(int64_t)));
}

static Value at_offset(Builder builder, Value start, size_t offset) {
    return build_offset(builder, start, constant_i64(builder_context(builder), (int64_t)offset));
}

static void put(Builder builder, Value start, size_t offset, Value value) {
    LLVMBuildStore(builder, value, at_offset(builder, start, offset));
}

static void put_number(Builder builder, Value start, size_t offset, int64_t number) {
    put(builder, start, offset, constant_i64(builder_context(builder), number));
}

static Value if_met(Builder builder, const Operand *operand, Value met, Value otherwise) {
    Condition condition = operand->condition;
    return LLVMBuildSelect(builder, condition.test, condition.holds ? met : otherwise,
                           condition.holds ? otherwise : met, "");
}

/* Equal values share a slot, so that the runtime sees their terms as one axis. */
static Value build_start(const Handover *handover, const Operand *operand, Map *slot_of) {
    Builder builder = handover->unit->builder;
    Value value = operand->start ? operand->otherwise : operand->value;
    if (value && !map_get(slot_of, value))
        map_set(handover->unit->arena, slot_of, value, in_new_slot(builder, value));
    Value slot =
        value ? map_get(slot_of, value) : LLVMConstNull(pointer_type(handover->unit->context));
    if (!operand->start)
        return slot;
    Value start = build_term(handover, operand->start);
    return value ? if_met(builder, operand, start, slot) : start;
}

static Value build_stride(const Handover *handover, const Operand *operand, unsigned loop) {
    Value stride = build_term(handover, operand->strides[loop]);
    return loop && operand->otherwise
               ? if_met(handover->unit->builder, operand, stride, LLVMConstNull(LLVMTypeOf(stride)))
               : stride;
}

static Value build_scale(const Handover *handover, const Group *group) {
    Value scale =
        group->scale ? group->scale : LLVMConstReal(scalar_type(handover->nest->core.type), 1);
    return group->is_negated ? LLVMBuildFNeg(handover->unit->builder, scale, "") : scale;
}

static void describe_group(const Handover *handover, const Group *group, Value statement) {
    Builder builder = handover->unit->builder;
    Value terms = build_memory(builder, group->terms.count * sizeof(Term));
    Map slot_of = {0};
    put_number(builder, statement, offsetof(Statement, flags), group->flags);
    put(builder, statement, offsetof(Statement, scale),
        LLVMBuildFPCast(builder, build_scale(handover, group),
                        LLVMDoubleTypeInContext(handover->unit->context), ""));
    put_number(builder, statement, offsetof(Statement, term_count), group->terms.count);
    put(builder, statement, offsetof(Statement, terms), terms);
    for (size_t i = 0; i < OPERANDS; i++) {
        for (unsigned term = 0; term < group->terms.count; term++)
            put(builder, terms, term * sizeof(Term) + i * sizeof(uintptr_t),
                build_start(handover, &group->terms.at[term].of[i], &slot_of));
        const Operand *first = &group->terms.at[0].of[i];
        for (unsigned loop = 0; loop <= handover->nest->loops.count; loop++)
            put(builder, statement,
                offsetof(Statement, strides) + (loop * OPERANDS + i) * sizeof(int64_t),
                build_stride(handover, first, loop));
    }
}

static const char *number_name(const Nest *nest) {
    return LLVMGetTypeKind(scalar_type(nest->core.type)) == LLVMFloatTypeKind ? "float" : "double";
}

static void hand_over_product(Handover *handover, Value may_run) {
    const Nest *nest = handover->nest;
    Unit *unit = handover->unit;
    Builder builder = unit->builder;
    const CountedLoop *top = &vec_last(&nest->loops);
    Value function = LLVMGetBasicBlockParent(top->header);
    Type number = scalar_type(nest->core.type);
    Value contraction = build_memory(builder, sizeof(Contraction));
    Value statements = build_memory(builder, nest->groups.count * sizeof(Statement));
    put(builder, contraction, offsetof(Contraction, multiply),
        runtime_multiply_for(handover->runtime, number_name(nest), function));
    put_number(builder, contraction, offsetof(Contraction, number_bytes),
               stored_bytes(unit->module, number));
    put_number(builder, contraction, offsetof(Contraction, vector_bytes), vector_bytes(function));
    put_number(builder, contraction, offsetof(Contraction, loops), nest->loops.count + 1);
    put_number(builder, contraction, offsetof(Contraction, outer_loops),
               nest->loops.count - nest->core.loops.count);
    for (unsigned i = 0; i <= nest->loops.count; i++)
        put(builder, contraction, offsetof(Contraction, counts) + i * sizeof(int64_t),
            build_term(handover, nest->counts[i]));
    put(builder, contraction, offsetof(Contraction, row_bytes),
        build_term(handover, nest->row_bytes));
    put_number(builder, contraction, offsetof(Contraction, statement_count), nest->groups.count);
    put(builder, contraction, offsetof(Contraction, statements), statements);
    for (unsigned i = 0; i < nest->groups.count; i++)
        describe_group(handover, &nest->groups.at[i],
                       at_offset(builder, statements, i * sizeof(Statement)));
    handover->is_open = runtime_call(handover->runtime, builder, "__ad_contraction_open",
                                     (Value[]){contraction, may_run});
    position_before(builder, first_non_phi(top->exit));
    runtime_call(handover->runtime, builder, "__ad_contraction_close",
                 (Value[]){contraction, handover->is_open});
    position_before(builder, LLVMGetBasicBlockTerminator(loop_of_rows(nest)->preheader));
    handover->row = runtime_call(handover->runtime, builder, "__ad_contraction_row",
                                 (Value[]){contraction, handover->is_open});
}

static void interchange_term(const Handover *handover, const Group *group, const Operands *term) {
    int64_t flags = group->flags;
    const Nest *nest = handover->nest;
    Unit *unit = handover->unit;
    Builder builder = unit->builder;
    position_before(builder, LLVMGetBasicBlockTerminator(vec_last(&nest->loops).preheader));
    Value rows =
        flags & IS_COPY ? constant_i64(unit->context, 1) : build_term(handover, nest->counts[1]);
    Value arguments[4 + 3 * OPERANDS] = {
        constant_i64(unit->context, flags), build_scale(handover, group),
        LLVMBuildSelect(builder, handover->is_open, rows, constant_i64(unit->context, 0), ""),
        build_term(handover, nest->counts[2])};
    Value *next = arguments + 4;
    for (const Operand *each = term->of; each < term->of + OPERANDS; each++) {
        Value start = build_start(handover, each, &(Map){0});
        *next++ = each->cell ? build_offset(builder, handover->row, start) : start;
        *next++ = build_stride(handover, each, 1);
        *next++ = build_stride(handover, each, 2);
    }
    if (!term->of[SUM].cell)
        position_before(builder, first_non_phi(vec_last(&nest->loops).exit));
    runtime_call(handover->runtime, builder,
                 arena_format(unit->arena, "__ad_interchanged_%s", number_name(nest)), arguments);
}

static void hand_over_interchange(Handover *handover, Value may_run) {
    const Nest *nest = handover->nest;
    Builder builder = handover->unit->builder;
    Value small_cells = build_memory(builder, SMALL_CELLS);
    handover->row = runtime_call(handover->runtime, builder, "__ad_cells_take",
                                 (Value[]){small_cells, build_term(handover, nest->row_bytes),
                                           build_term(handover, nest->counts[2]), may_run});
    handover->is_open = LLVMBuildIsNotNull(builder, handover->row, "");
    position_before(builder, first_non_phi(vec_last(&nest->loops).exit));
    runtime_call(handover->runtime, builder, "__ad_cells_release",
                 (Value[]){small_cells, handover->row});
    vec_each (group, &nest->groups)
        vec_each (term, &group->terms)
            interchange_term(handover, group, term);
}

void hand_over(Handover *handover) {
    const Nest *nest = handover->nest;
    Builder builder = handover->unit->builder;
    Value are_apart = build_proviso(builder, &nest->proviso);
    position_before(builder, LLVMGetBasicBlockTerminator(vec_last(&nest->loops).preheader));
    Value is_reached = LLVMBuildFreeze(builder, build_all_hold(builder, &nest->guards), "");
    handover->cell_stride = build_term(handover, nest->cell_stride);
    (nest->is_interchanged ? hand_over_interchange : hand_over_product)(
        handover, LLVMBuildAnd(builder, are_apart, is_reached, ""));
}
