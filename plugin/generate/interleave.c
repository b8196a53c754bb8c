/* Above width 1, the shadows of an object are *interleaved* where they are ours to lay out: all
 * directions of one scalar lie side by side, so that an access is one vector load or store.
 *
 * The scalar at offset `o` then has its N derivatives from offset `N * o` on. One pointer serves all
 * directions. Whatever one pointer or one copy may reach must have the same layout. */
#include "plugin/generate/shadows.h"

#include "activity/ruled.h"

/* Accesses of different sizes to the same bytes would not find each other's derivatives. LLVM moves
 * the padding of a long double by itself. */
static bool has_one_size(const Cell *cell) {
    Kinds floats = cell->content.held & KINDS_FLOATING;
    if (floats & KIND_EXTENDED || (floats && sole_float_bytes(floats) != cell->unit) ||
        is_mixed(cell_held(cell)) || cell->content.held & KIND_CHARS)
        return false;
    vec_each (other, &cell->overlaps)
        if ((*other)->unit && (*other)->unit != cell->unit)
            return false;
    return true;
}

/* Whether the code may get its address other than from the root's parameters. */
static bool is_found_by_name(const Derivation *derivation, const Object *global) {
    vec_each (each, &derivation->program->instructions) {
        if (LLVMIsALoadInst(*each) && points_to(derivation->types, *each, global))
            return true;
        for (unsigned i = 0; i < operand_count(*each); i++)
            if (LLVMIsAConstant(operand(*each, i)) &&
                points_to(derivation->types, operand(*each, i), global))
                return true;
    }
    return false;
}

/* The caller's memory must come by one parameter alone, whose group leaves the layout open. */
static bool is_offered(const Derivation *derivation, const Object *object) {
    const Request *request = derivation->request;
    if (object->worlds != WORLD_SHADOWED)
        return false;
    if (object->kind == OBJECT_OUTSIDE)
        return LLVMIsAArgument(object->origin) &&
               request->groups[parameter_index(object->origin)].layout_flag;
    unsigned names = 0, offers = 0;
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (object->kind == OBJECT_GLOBAL && request->inputs[i].global == object->origin)
            names++, offers += request->groups[i].layout_flag != 0;
    return names == 1 && offers == 1 && !is_found_by_name(derivation, object);
}

static bool can_interleave(const Derivation *derivation, const Object *object) {
    if (((object->kind == OBJECT_GLOBAL || object->worlds) && !is_offered(derivation, object)) ||
        object_may_be_constant(derivation->activity, object))
        return false;
    vec_each (cell, &object->cells)
        if ((*cell)->unit && !has_one_size(*cell))
            return false;
    return true;
}

static bool is_separate(const Derivation *derivation, Value pointer) {
    vec_each (target, targets_of(derivation->types, pointer))
        if (!set_has(&derivation->shadows.interleaved, target->object))
            return true;
    return false;
}

bool is_interleaved(const Derivation *derivation, Value pointer) {
    return derivation->shadows.interleaved.count && needs_shadow(derivation->activity, pointer) &&
           !is_separate(derivation, pointer);
}

static bool separate(Derivation *derivation, Value pointer) {
    bool changed = false;
    if (needs_shadow(derivation->activity, pointer))
        vec_each (target, targets_of(derivation->types, pointer))
            changed |=
                set_remove(derivation->arena, &derivation->shadows.interleaved, target->object);
    return changed;
}

static bool moves_whole_floats(const Derivation *derivation, Value range) {
    const Activity *activity = derivation->activity;
    if (writes_shadow_pointers(activity, range) || needs_shadow(activity, range))
        return false;
    if (!writes_derivatives(activity, range))
        return true;
    Layout layout = layout_of(derivation->types, range);
    vec_each (run, &layout.runs)
        if (run->kinds == KIND_CHARS)
            return false;
    return layout.is_clear;
}

/* Whether the instruction can follow only shadows that are laid out as their primal is. */
static bool needs_primal_layout(const Derivation *derivation, Value instruction) {
    const Activity *activity = derivation->activity;
    switch (operation_of(derivation->program, instruction)) {
    case OPERATION_MOVE:
        return needs_shadow(activity, instruction) &&
               (LLVMIsACallInst(instruction) || !is_pointer(LLVMTypeOf(instruction)));
    case OPERATION_COPY:
    case OPERATION_FILL:
        return !moves_whole_floats(derivation, instruction);
    case OPERATION_INERT:
        return needs_shadow(activity, instruction) ||
               heap_operand(derivation->program, instruction);
    case OPERATION_BITS:
        return needs_shadow(activity, instruction);
    default:
        return uses_rule(activity, instruction);
    }
}

static void keep_primal_layout(Derivation *derivation, Value instruction) {
    for (unsigned i = 0; i < operand_count(instruction); i++)
        separate(derivation, operand(instruction, i));
    /* A rule follows the pointers in its arguments, too. */
    if (uses_rule(derivation->activity, instruction))
        vec_each (cell, &access_of(derivation->types, instruction)->read)
            set_remove(derivation->arena, &derivation->shadows.interleaved, (*cell)->object);
}

static bool spread_separation(Derivation *derivation, Value instruction) {
    bool changed = false;
    bool is_copy = operation_of(derivation->program, instruction) == OPERATION_COPY;
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        Value pointer = operand(instruction, i);
        if (!needs_shadow(derivation->activity, pointer) || !is_separate(derivation, pointer))
            continue;
        changed |= separate(derivation, pointer);
        if (is_copy && i < 2)
            changed |= separate(derivation, operand(instruction, 1 - i));
    }
    return changed;
}

void choose_shadow_layouts(Derivation *derivation) {
    if (derivation->width == 1)
        return;
    vec_each (object, &derivation->types->memory.objects)
        if (can_interleave(derivation, *object))
            set_add(derivation->arena, &derivation->shadows.interleaved, *object);
    vec_each (instruction, &derivation->program->instructions)
        if (needs_primal_layout(derivation, *instruction))
            keep_primal_layout(derivation, *instruction);
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (instruction, &derivation->program->instructions)
            changed |= spread_separation(derivation, *instruction);
    }
}

Value build_interleaved_address(const Derivation *derivation, Value address, Value shadow) {
    Builder builder = derivation->builder;
    Context context = derivation->unit->context;
    for (unsigned i = 1; i < operand_count(address); i++) {
        AddressStep step = address_step(address, i);
        Value index = step.index ? step.index : build_i64(derivation, step.bytes);
        Type element = LLVMArrayType2(LLVMInt8TypeInContext(context),
                                      (uint64_t)(step.index ? step.bytes : 1) * derivation->width);
        shadow = LLVMBuildGEP2(builder, element, shadow, &index, 1, "");
    }
    return shadow;
}

Layout interleaved_layout(const Derivation *derivation, const Layout *layout) {
    int64_t width = derivation->width;
    Layout wide = {.is_clear = layout->is_clear};
    vec_each (run, &layout->runs) {
        bool is_dense = run->step == run->unit;
        for (int64_t lane = 0; lane < (is_dense ? 1 : width); lane++)
            vec_push(derivation->arena, &wide.runs,
                     (Run){run->offset * width + lane * run->unit,
                           is_dense ? run->unit : run->step * width,
                           run->end < UNBOUNDED ? run->end * width : UNBOUNDED, run->unit,
                           run->kinds});
    }
    return wide;
}
