/* A union may be copied through its pointer member while it holds a float. A pointer carries no
 * derivative, but an integer may carry either kind. So such a copy is made to move an integer. */
#include "plugin/prepare/copy.h"

#include "ir/metadata.h"

/* A collapsed cell is taken to hold everything, which would turn all pointers into integers. */
static bool any_floats(const Cells *cells, Kinds (*kinds)(const Cell *)) {
    vec_each (cell, cells)
        if (!is_collapsed((*cell)->object) && kinds(*cell) & KINDS_FLOATING)
            return true;
    return false;
}

bool retype_punned_copies(Unit *unit, const TypeFacts *types) {
    bool is_changed = false;
    vec_each (store, &types->program->instructions) {
        Value load = LLVMIsAStoreInst(*store) ? LLVMIsALoadInst(operand(*store, 0)) : NULL;
        if (!load || !is_pointer(LLVMTypeOf(load)) || !is_plain_access(load) ||
            !any_floats(&access_of(types, load)->read, cell_held) ||
            !any_floats(&access_of(types, *store)->written, cell_expected))
            continue;
        position_before(unit->builder, load);
        Value bits = LLVMBuildLoad2(unit->builder, LLVMInt64TypeInContext(unit->context),
                                    operand(load, 0), "");
        LLVMSetAlignment(bits, LLVMGetAlignment(load));
        LLVMSetOperand(*store, 0, bits);
        /* Its tag says that it moves a pointer. */
        set_metadata(*store, "tbaa", NULL);
        is_changed = true;
    }
    return is_changed;
}
