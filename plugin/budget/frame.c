/* Finds what is alive at the back edges of the time loops. */
#include "plugin/budget/frame.h"

#include "plugin/budget/steps.h"

typedef struct {
    const Program *program;
    const TypeFacts *types;
    Arena *arena;
    Frame frame;
    Types members;
    Map live_of;
} Layout;

static unsigned add_member(Layout *layout, Type type) {
    vec_push(layout->arena, &layout->members, type);
    vec_push(layout->arena, &layout->frame.pointees, NULL);
    return layout->members.count - 1;
}

static unsigned add_member_for(Layout *layout, Value value) {
    Type type = LLVMTypeOf(value);
    if (!layout->types || !is_integer(type) || !carries_floats(layout->types, value))
        return add_member(layout, type);
    unsigned member = add_member(layout, pointer_type(context_of(value)));
    layout->frame.pointees.at[member] = type;
    return member;
}

Block block_of_use(Value user, unsigned index) {
    return LLVMIsAPHINode(user) ? LLVMGetIncomingBlock(user, index) : block_of(user);
}

/* The last block that uses a value, in the routine's order. One that aborts comes after all. */
static unsigned last_use(const Program *program, Value value) {
    unsigned last = 0;
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++) {
            const BlockInfo *info =
                operand(user, i) == value ? info_of(program, block_of_use(user, i)) : NULL;
            unsigned index = !info ? 0 : info->returns ? info->index : UINT32_MAX;
            last = index > last ? index : last;
        }
    }
    return last;
}

static Live *make_live(Layout *layout, Value value) {
    Live *live = map_get(&layout->live_of, value);
    if (live)
        return live;
    live = arena_new(layout->arena, Live);
    *live = (Live){.value = value,
                   .member = add_member_for(layout, value),
                   .comes_from_root = LLVMIsAArgument(value) || LLVMIsAAllocaInst(value)};
    map_set(layout->arena, &layout->live_of, value, live);
    vec_push(layout->arena, &layout->frame.lives, live);
    return live;
}

static void keep_if_crossing(Layout *layout, Value value, const BlockInfo *definition) {
    unsigned last = last_use(layout->program, value);
    vec_each (cut, &layout->frame.cuts) {
        const BlockInfo *header = cut->loop->header;
        if (definition != header && dominates(definition, header) && last >= header->index)
            make_live(layout, value);
    }
}

/* The parameters and the locals come from the root, whether or not they cross a cut. */
static void add_values(Layout *layout, const Routine *root) {
    for (unsigned i = 0; i < LLVMCountParams(root->function); i++)
        make_live(layout, LLVMGetParam(root->function, i));
    vec_each (value, &root->instructions) {
        if (is_static_alloca(*value))
            make_live(layout, *value);
        keep_if_crossing(layout, *value, info_of(layout->program, block_of(*value)));
    }
}

static void add_phis(Layout *layout, Cut *cut) {
    cut->first_member = layout->members.count;
    each_instruction_in (phi, cut->loop->header->block)
        if (LLVMIsAPHINode(phi)) {
            vec_push(layout->arena, &cut->phis, phi);
            add_member_for(layout, phi);
        }
}

Frame lay_out_frame(const Program *program, const TypeFacts *types) {
    const Routine *root = program_root(program);
    Context context = program->unit->context;
    Layout layout = {.program = program, .types = types, .arena = program->unit->arena};
    Frame *frame = &layout.frame;
    Set time_loops = find_time_loops(program);
    vec_each (loop, &root->loops)
        if (set_has(&time_loops, *loop))
            vec_push(layout.arena, &frame->cuts, (Cut){.loop = *loop});

    add_member(&layout, LLVMInt32TypeInContext(context)); /* PLACE_MEMBER */
    add_values(&layout, root);
    vec_each (cut, &frame->cuts)
        add_phis(&layout, cut);
    if (returned_value(root))
        frame->result_member = add_member(&layout, result_type(root->function));
    frame->type = LLVMStructTypeInContext(context, layout.members.at, layout.members.count, false);
    return *frame;
}
