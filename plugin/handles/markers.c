/* What a library's rules need done at the start of the root. A family asks by calling a marker.
 *
 * Where a program calls `__ad_NAME_borrows`, the root first lends its arrays to that family's handles, as
 * loans.c describes.
 *
 * A family may need to tell what this entry call did to a handle from what earlier ones did. Where a program
 * calls `__ad_NAME_enters`, the root starts with `__ad_once_enter_NAME_call`, and the entry code
 * ends with `__ad_once_leave_NAME_call`. */
#include "plugin/handles/handles.h"

#include "plugin/generate/derivation.h"

static Value named(const Copy *copy, const char *before, Name family, const char *after) {
    return LLVMGetNamedFunction(copy->unit->module,
                                arena_format(copy->unit->arena, "%s%.*s%s", before,
                                             (int)family.length, family.text, after));
}

static bool serve_marker(Copy *copy, Value call) {
    const char *marker = name_of(callee_of(call));
    Name family = name_from(marker);
    if (!drop_prefix(&family, "__ad_") || has_mark(copy->root, marker))
        return false;
    bool borrows = drop_suffix(&family, "_borrows");
    if (!borrows && !drop_suffix(&family, "_enters"))
        return false;
    Builder builder = copy->unit->builder;
    Value start = first_instruction(copy->root);
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    position_before(builder, start);
    add_mark(copy->root, marker, "");
    if (borrows)
        lend_arguments(copy, named(copy, "__ad_", family, "_lend"),
                       named(copy, "__ad_", family, "_lend_member"),
                       LLVMConstIntGetSExtValue(operand(call, 0)));
    else
        build_call(builder, named(copy, "__ad_once_enter_", family, "_call"), NULL, 0);
    return true;
}

static bool serve_markers(Copy *copy, Value function, UNUSED const Set *returning) {
    bool changed = false;
    each_instruction (call, function)
        changed |= callee_of(call) && serve_marker(copy, call);
    return changed;
}

/* Each is given the tape, if the caller may change things before its reverse sweep. */
static void leave_families(Derivation *derivation, Builder builder, Part part) {
    Value tape = derivation->kept.at[0];
    if (part != PART_FIRST || derivation->request->unchanged)
        tape = LLVMConstNull(LLVMTypeOf(tape));
    if (part == PART_SECOND)
        return;
    each_function (function, derivation->unit->module) {
        Name family = name_from(name_of(function));
        if (drop_prefix(&family, "__ad_once_leave_") && drop_suffix(&family, "_call") &&
            has_mark(program_root(derivation->program)->function,
                     arena_format(derivation->arena, "__ad_%.*s_enters", (int)family.length,
                                  family.text)))
            build_call(builder, function, &tape, 1);
    }
}

/* An inner entry call is part of the outer one. */
static void drop_inner_entries(UNUSED Copy *copy, UNUSED Value original, Value clone) {
    each_instruction (call, clone)
        if (calls_function(call, "__ad_once_enter_* __ad_once_leave_*"))
            LLVMInstructionEraseFromParent(call);
}

const Feature handles_feature = {.after = {[STAGE_SURVEY] = refuse_uses_of_sealed},
                                 .lower = drop_inner_entries,
                                 .import = serve_markers,
                                 .enter = settle_loans,
                                 .leave = leave_families};
