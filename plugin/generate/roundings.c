/* A rounding that a derivative would otherwise pass is the likeliest cause of a gradient that is right
 * for the code and wrong for the model. Remarks name them, and so does `ad_check_gradient`, in a program
 * that uses it, for those that have run. */
#include "plugin/generate/derivation.h"

#include "activity/roundings.h"

void point_out_roundings(Derivation *derivation) {
    Unit *unit = derivation->unit;
    bool is_checked =
        unit->target->checks_late && LLVMGetNamedFunction(unit->module, "__ad_check_begin");
    if (!is_checked && !wants_remarks(unit))
        return;
    Values roundings = find_roundings(derivation->activity);
    vec_each (rounding, &roundings) {
        remark(unit, *rounding,
               "rounds an active number that is used as a number again: no derivative passes, "
               "unless AD_UNROUNDED marks this function");
        if (!is_checked)
            continue;
        position_before(derivation->builder, *rounding);
        Value place = add_string(unit->module, spell_place(unit->arena, *rounding));
        build_runtime_call(derivation, "__ad_check_rounding", &place);
    }
}
