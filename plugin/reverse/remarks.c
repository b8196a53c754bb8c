/* What `-Rpass=ad` says of a plan: at each source line, what goes on the tape and why. And the plan
 * itself, for `print=plan`. */
#include "plugin/reverse/sweep.h"

#include "ir/metadata.h"
#include "rules/scalar.h"

#include <stdio.h>

typedef struct {
    Value place;
    const Loop *loop;
    const char *reason;
    int64_t bytes;
} Expense;

typedef VEC(Expense) Expenses;

static const char *reason_for_load(const Sweep *sweep, Value load) {
    Value primal = map_get(&sweep->derivation->primal_load_of, load);
    load = primal ? primal : load;
    if (!is_in_program(sweep->program, load))
        return "the old value is put back, so that earlier loads can be repeated";
    Clobber clobber = clobber_of_load(sweep->overwrites, load);
    Value writer = clobber.stores.count ? clobber.stores.at[0] : clobber.overwriter;
    if (writer)
        return arena_format(sweep->arena, "what is read here may be overwritten at %s",
                            spell_place(sweep->arena, writer));
    if (clobber.is_lost)
        return sweep->overwrites->pause == PAUSE_FREE
                   ? "what is read here may change before __ad_reverse, unless you pass "
                     "ad_unchanged"
                   : "what is read here may be gone by the reverse sweep";
    return "that is cheaper than finding its address again";
}

static const char *reason_for(const Sweep *sweep, Value value) {
    if (sweep->derivation->session->options.store_all)
        return "store-all is on";
    if (!LLVMIsAInstruction(value))
        return "it is an argument of a call that was not inlined";
    if (LLVMIsALoadInst(value))
        return reason_for_load(sweep, value);
    const Loop *loop = loop_of(sweep->program, value);
    if (LLVMIsAPHINode(value))
        return loop && loop->header->block == block_of(value)
                   ? "it is carried over from the iteration before"
                   : "it comes out of a branch or an inner loop";
    if (hangs_on_rounding(value))
        return "computed again, it could round the other way";
    if (!scalar_rule_for(value) && (LLVMIsACallInst(value) || LLVMIsAExtractValueInst(value)))
        return "it comes from a call that cannot be repeated";
    return "that is cheaper than computing it again";
}

static bool is_same_line(Value a, Value b) {
    return function_of(a) == function_of(b) && line_near(a) == line_near(b);
}

static void add_expense(const Sweep *sweep, Expenses *expenses, Value value) {
    const Loop *loop = loop_of(sweep->program, value);
    Expense expense = {LLVMIsAInstruction(value) ? value : sweep->routine->instructions.at[0], loop,
                       reason_for(sweep, value),
                       stored_bytes(sweep->derivation->unit->module, LLVMTypeOf(value))};
    vec_each (earlier, expenses)
        if (earlier->loop == loop && is_same_line(earlier->place, expense.place) &&
            strcmp(earlier->reason, expense.reason) == 0) {
            earlier->bytes += expense.bytes;
            return;
        }
    vec_push(sweep->arena, expenses, expense);
}

static const char *spell_occasion(const Sweep *sweep, const Loop *loop) {
    if (!loop)
        return "call";
    return arena_format(sweep->arena, "iteration of the loop at line %u",
                        line_near(LLVMGetBasicBlockTerminator(loop->latch->block)));
}

static bool is_fallback(const Loop *loop) {
    return loop && is_kept_for_overlaps(LLVMGetBasicBlockTerminator(loop->latch->block));
}

void explain_plan(const Sweep *sweep) {
    Unit *unit = sweep->derivation->unit;
    if (!wants_remarks(unit))
        return;
    Expenses expenses = {0};
    vec_each (value, &sweep->stored) {
        const Snapshot *snapshot = snapshot_at(sweep, *value);
        const Loop *loop = loop_of(sweep->program, *value);
        if (snapshot)
            remark(
                unit, snapshot->tile.loads.at[0].access,
                arena_format(sweep->arena,
                             "copies the array that is read here, about %d bytes for each element, "
                             "once for each %s: it is overwritten later",
                             (int)accessed_bytes(snapshot->tile.loads.at[0].access),
                             spell_occasion(sweep, loop)));
        else if (!keeps_values(sweep, loop))
            add_expense(sweep, &expenses, *value);
    }
    vec_each (expense, &expenses)
        remark(unit, expense->place,
               arena_format(
                   sweep->arena, "stores %lld byte%s for each %s%s: %s", (long long)expense->bytes,
                   expense->bytes == 1 ? "" : "s", spell_occasion(sweep, expense->loop),
                   is_fallback(expense->loop) ? ", if the arrays overlap" : "", expense->reason));
}

static void print_choice(const Sweep *sweep, const char *choice, Value value) {
    const Loop *loop = loop_of(sweep->program, value);
    char *text = LLVMPrintValueToString(value);
    printf("  %s in %s: %s\n", choice,
           loop ? arena_format(sweep->arena, "loop %u", loop->index) : "the call",
           text + strspn(text, " "));
    LLVMDisposeMessage(text);
}

void print_plan(const Sweep *sweep) {
    printf("%s:\n", source_name(sweep->arena, sweep->routine->function));
    vec_each (loop, &sweep->routine->loops) {
        const Counting *counting = counting_of(sweep, *loop);
        printf("  loop %u: %s, %s\n", (*loop)->index, counting->last ? "counted" : "not counted",
               is_eager(sweep, *loop)     ? "eager"
               : !counting->entries.count ? "not reversed"
               : counting->runs_upwards   ? "reversed upwards"
                                          : "reversed downwards");
    }
    vec_each (value, &sweep->stored)
        if (snapshot_at(sweep, *value))
            print_choice(sweep, "snapshot", snapshot_at(sweep, *value)->tile.loads.at[0].access);
        else
            print_choice(sweep,
                         keeps_values(sweep, loop_of(sweep->program, *value)) ? "keep" : "tape",
                         *value);
    vec_each (store, &sweep->undone)
        print_choice(sweep, "undo", *store);
    vec_each (value, &sweep->recomputed)
        print_choice(sweep, "recompute", *value);
}
