/* Many of LLVM's passes take quadratic time in the size of a block or a function. So each piece of a
 * huge function (see partition.c) becomes a function, and what is left of the huge one calls them:
 *
 *     for (label = first;;)
 *         switch (label >> 32) {
 *         case 1: label = piece1(frame, label); break;
 *         ...
 *
 * A label numbers a piece and one of its entries. A value that another piece uses, or that goes to a
 * phi there, passes through a slot of the frame, much as it would otherwise be spilled. A pinned piece
 * is a case of that switch itself.
 *
 * LLVM's CodeExtractor would not do: its regions have one entry, and each extraction takes time in
 * the size of the whole function. */
#include "plugin/tune/tune.h"

#include "ir/bridge.h"
#include "plugin/prepare/copy.h"
#include "plugin/tune/partition.h"

#include <llvm-c/DebugInfo.h>

enum { ENTRY_BITS = 32 };

/* A loop that is divided cannot be vectorised, which is worth a longer build. */
static const SizeLimits usual_limits = {.piece = 400, .scalar_loop = 3000, .vector_loop = 20000};
static const SizeLimits least_limits = {.piece = 7, .scalar_loop = 20, .vector_loop = 20};

/* What a piece has been given. */
typedef struct {
    Value function, frame;
    Value choice; /* the switch on the label, which ends its head */
    Map fetched;  /* the values that the head has loaded */
} Outline;

typedef struct {
    Value label;
    Map stub_from; /* by predecessor: the block that fills the slots of the phis */
    Set filled;    /* those slots */
} Entry;

typedef struct {
    Unit *unit;
    Arena *arena;
    Builder builder;
    Value function;
    Partition partition;
    Map outline_of; /* by piece */
    Map entry_of;   /* by block */
    Value label;    /* the dispatcher's phi */
    Value frame;
    int64_t frame_bytes;
    unsigned frame_alignment;
    Map leader_of; /* see coalesce.c */
    Map slot_of;   /* by leader: its offset, as a constant */
    Set is_saved;
    Map source_of; /* by fetched value: the one that it stands for */
} Outliner;

static Outline *outline_of(const Outliner *o, const Piece *piece) {
    return map_get(&o->outline_of, piece);
}

static Piece *home_of(const Outliner *o, Value value) {
    return LLVMIsAArgument(value) ? o->partition.pieces.at[0]
                                  : piece_of(&o->partition, block_of(value));
}

static Block open_block_in(Outliner *o, Piece *piece) {
    Block block = open_block(o->builder, outline_of(o, piece)->function);
    add_to_piece(o->arena, &o->partition, piece, block);
    return block;
}

/* The frame. */

static Value slot_of(Outliner *o, Value value) {
    Value shared = map_get(&o->leader_of, value), leader = shared ? shared : value;
    if (!map_get(&o->slot_of, leader)) {
        Module module = o->unit->module;
        unsigned alignment =
            LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(module), LLVMTypeOf(value));
        int64_t offset = (o->frame_bytes + alignment - 1) / alignment * alignment;
        o->frame_bytes = offset + allocated_bytes(module, LLVMTypeOf(value));
        o->frame_alignment = alignment > o->frame_alignment ? alignment : o->frame_alignment;
        map_set(o->arena, &o->slot_of, leader, constant_i64(o->unit->context, offset));
    }
    return map_get(&o->slot_of, leader);
}

static Value slot_address(const Outliner *o, Value slot) {
    const Outline *here = outline_of(o, piece_of(&o->partition, LLVMGetInsertBlock(o->builder)));
    return LLVMBuildInBoundsGEP2(o->builder, LLVMInt8TypeInContext(o->unit->context), here->frame,
                                 &slot, 1, "");
}

/* Sees to it that a value is in its slot from its definition on. */
static void save(Outliner *o, Value value) {
    if (is_entry_phi(&o->partition, value) || !set_add(o->arena, &o->is_saved, value))
        return;
    if (home_of(o, value) == o->partition.pieces.at[0])
        position_before(o->builder, LLVMGetBasicBlockTerminator(block_of(o->frame)));
    else
        position_after(o->builder, value);
    LLVMBuildStore(o->builder, value, slot_address(o, slot_of(o, value)));
}

static Value load_saved(Outliner *o, Value before, Value value) {
    save(o, value);
    position_before(o->builder, before);
    return LLVMBuildLoad2(o->builder, LLVMTypeOf(value), slot_address(o, slot_of(o, value)), "");
}

static bool is_foreign(const Outliner *o, const Piece *piece, Value value) {
    if (LLVMIsAArgument(value))
        return function_of(value) == o->function;
    return LLVMIsAInstruction(value) && value != o->frame && value != o->label &&
           home_of(o, value) != piece;
}

/* Addresses are computed again from their base, so that LLVM still sees which of them differ. */
static Value fetch(Outliner *o, Map *fetched, Value before, Value value) {
    if (!is_foreign(o, home_of(o, before), value))
        return value;
    Value source = map_get(&o->source_of, value);
    value = source ? source : value;
    Value local = map_get(fetched, value);
    if (local)
        return local;
    bool is_fixed_offset = LLVMIsAGetElementPtrInst(value);
    for (unsigned i = 1; is_fixed_offset && i < operand_count(value); i++)
        is_fixed_offset = LLVMIsAConstant(operand(value, i));
    if (is_fixed_offset) {
        local = LLVMInstructionClone(value);
        LLVMSetOperand(local, 0, fetch(o, fetched, before, operand(value, 0)));
        position_before(o->builder, before);
        LLVMInsertIntoBuilder(o->builder, local);
    } else {
        local = load_saved(o, before, value);
    }
    map_set(o->arena, fetched, value, local);
    map_set(o->arena, &o->source_of, local, value);
    return local;
}

/* A number is loaded where it is used, which keeps registers free. The head loads pointers and what
 * loops use, so that alias analysis and scalar evolution see one invariant value. */
static void fetch_operands(Outliner *o, Block block) {
    Outline *outline = outline_of(o, piece_of(&o->partition, block));
    bool is_in_loop = set_has(&o->partition.in_whole_loop, block);
    Map fetched = {0};
    each_instruction_in (user, block) {
        if (is_entry_phi(&o->partition, user))
            continue;
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++) {
            Value value = LLVMGetOperand(user, i);
            Value local =
                is_in_loop || is_pointer(scalar_type(LLVMTypeOf(value))) || LLVMIsAPHINode(user)
                    ? fetch(o, &outline->fetched, outline->choice, value)
                    : fetch(o, &fetched, user, value);
            if (local != value)
                LLVMSetOperand(user, i, local);
        }
    }
}

/* Functions. */

static void add_number_attribute(Value function, unsigned index, const char *name, uint64_t value) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, index,
                            LLVMCreateEnumAttribute(context_of(function), kind, value));
}

static void open_head(Outliner *o, unsigned index, Value label) {
    Piece *piece = o->partition.pieces.at[index];
    open_block_in(o, piece);
    Value choice = LLVMBuildSwitch(o->builder, label, piece->entries.at[0], piece->entries.count);
    outline_of(o, piece)->choice = choice;
    for (unsigned i = 0; i < piece->entries.count; i++) {
        Entry *entry = arena_new(o->arena, Entry);
        entry->label = constant_i64(o->unit->context, (int64_t)index << ENTRY_BITS | i);
        map_set(o->arena, &o->entry_of, piece->entries.at[i], entry);
        if (i > 0)
            LLVMAddCase(choice, entry->label, piece->entries.at[i]);
    }
}

/* Returns the dispatcher's case for the piece. */
static Block open_piece(Outliner *o, unsigned index) {
    Piece *piece = o->partition.pieces.at[index];
    Outline *outline = outline_of(o, piece);
    if (piece->is_pinned) {
        open_head(o, index, o->label);
        return block_of(outline->choice);
    }
    Type parameters[] = {pointer_type(o->unit->context), LLVMTypeOf(o->label)};
    outline->function =
        function_like(o->function, LLVMTypeOf(o->label), &(Types){parameters, 2, 2});
    remove_attribute(outline->function, LLVMAttributeFunctionIndex, "noreturn");
    add_attribute(outline->function, 1, "noalias");
    outline->frame = LLVMGetParam(outline->function, 0);
    Blocks moved = piece->blocks;
    open_head(o, index, LLVMGetParam(outline->function, 1));
    vec_each (block, &moved) {
        LLVMRemoveBasicBlockFromParent(*block);
        LLVMAppendExistingBasicBlock(outline->function, *block);
    }
    Block caller = open_block(o->builder, o->function);
    LLVMMetadataRef scope = LLVMGetSubprogram(o->function);
    if (scope)
        LLVMSetCurrentDebugLocation2(
            o->builder, LLVMDIBuilderCreateDebugLocation(o->unit->context, 0, 0, scope, NULL));
    Value next = build_call(o->builder, outline->function, (Value[]){o->frame, o->label}, 2);
    LLVMBuildBr(o->builder, block_of(o->label));
    LLVMAddIncoming(o->label, &next, &caller, 1);
    return caller;
}

static void build_dispatcher(Outliner *o) {
    Builder builder = o->builder;
    Context context = o->unit->context;
    position_at_entry(builder, o->function);
    o->frame = LLVMBuildAlloca(builder, LLVMInt8TypeInContext(context), "frame");
    Block nowhere = open_block(builder, o->function);
    LLVMBuildUnreachable(builder);
    open_block(builder, o->function);
    o->label = LLVMBuildPhi(builder, LLVMInt64TypeInContext(context), "label");
    Value dispatch = LLVMBuildSwitch(
        builder, LLVMBuildLShr(builder, o->label, constant_i64(context, ENTRY_BITS), ""), nowhere,
        o->partition.pieces.count);
    for (unsigned i = 0; i < o->partition.pieces.count; i++) {
        Outline *outline = arena_new(o->arena, Outline);
        *outline = (Outline){.function = o->function, .frame = o->frame};
        map_set(o->arena, &o->outline_of, o->partition.pieces.at[i], outline);
        if (i > 0)
            LLVMAddCase(dispatch, constant_i64(context, i), open_piece(o, i));
    }
}

/* Edges to entries. */

static Block edge_stub(Outliner *o, Block from, Block to) {
    Entry *entry = map_get(&o->entry_of, to);
    Block stub = map_get(&entry->stub_from, from);
    if (stub)
        return stub;
    Piece *piece = piece_of(&o->partition, from);
    stub = open_block_in(o, piece);
    map_set(o->arena, &entry->stub_from, from, stub);
    if (piece == piece_of(&o->partition, to)) {
        LLVMBuildBr(o->builder, to);
    } else if (piece->is_pinned) {
        LLVMBuildBr(o->builder, block_of(o->label));
        LLVMAddIncoming(o->label, &entry->label, &stub, 1);
    } else {
        LLVMBuildRet(o->builder, entry->label);
    }
    return stub;
}

/* The copies of an edge are parallel, so a slot that one of them fills is read before all. */
static void copy_on_edges(Outliner *o, Value phi) {
    const Entry *entry = map_get(&o->entry_of, block_of(phi));
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        Value value = LLVMGetIncomingValue(phi, i);
        Block stub = map_get(&entry->stub_from, LLVMGetIncomingBlock(phi, i));
        Value slot = map_get(&o->leader_of, value) ? slot_of(o, value) : NULL;
        if (slot == slot_of(o, phi)) {
            save(o, value);
            continue;
        }
        if (slot && set_has(&entry->filled, slot))
            value = fetch(o, &(Map){0}, LLVMGetFirstInstruction(stub), value);
        position_before(o->builder, LLVMGetBasicBlockTerminator(stub));
        LLVMBuildStore(o->builder, value, slot_address(o, slot_of(o, phi)));
    }
}

/* Comes last. The users that they have left are in their own piece. */
static void erase_entry_phis(Outliner *o) {
    vec_each (phi, &o->partition.entry_phis)
        for (unsigned i = 0; i < LLVMCountIncoming(*phi); i++)
            LLVMSetOperand(*phi, i, LLVMGetPoison(LLVMTypeOf(*phi)));
    Block block = NULL;
    Value place = NULL;
    vec_each (phi, &o->partition.entry_phis) {
        if (block_of(*phi) != block)
            place = first_non_phi(block = block_of(*phi));
        replace_instruction(*phi, LLVMGetFirstUse(*phi) ? load_saved(o, place, *phi) : NULL);
    }
}

/* Stack slots. */

/* Whether all that touches the memory at an address is a load or a store of one piece. */
static bool is_private_to(const Outliner *o, const Piece *piece, Value address) {
    each_use (use, address) {
        Value user = LLVMGetUser(use);
        bool moves = LLVMIsAGetElementPtrInst(user) || LLVMIsASelectInst(user);
        bool stays_inside = moves ? is_private_to(o, piece, user)
                                  : (LLVMIsALoadInst(user) && !piece->may_repeat) ||
                                        (LLVMIsAStoreInst(user) && operand(user, 0) != address) ||
                                        (LLVMIsAMemIntrinsic(user) && !piece->may_repeat);
        if (home_of(o, user) != piece || !stays_inside)
            return false;
    }
    return true;
}

/* In its only piece, an array can still be split into registers. */
static void sink_allocas(const Outliner *o) {
    each_instruction_in (slot, block_of(o->frame)) {
        if (!LLVMIsAAllocaInst(slot) || slot == o->frame || !LLVMGetFirstUse(slot))
            continue;
        const Piece *piece = home_of(o, LLVMGetUser(LLVMGetFirstUse(slot)));
        if (!piece->is_pinned && is_private_to(o, piece, slot))
            bridge_move_before(slot, outline_of(o, piece)->choice);
    }
}

static void outline_pieces(Session *session, Value function, SizeLimits limits) {
    Unit *unit = session->unit;
    Outliner o = {.unit = unit,
                  .arena = unit->arena,
                  .builder = unit->builder,
                  .function = function,
                  .partition = partition_function(unit, function, limits),
                  .frame_alignment = 1};
    o.leader_of = coalesce_phis(o.arena, &o.partition);
    Blocks blocks = {0};
    each_block (block, function)
        vec_push(o.arena, &blocks, block);
    build_dispatcher(&o);
    vec_each (from, &blocks) {
        Value jump = LLVMGetBasicBlockTerminator(*from);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++)
            if (set_has(&o.partition.entries, LLVMGetSuccessor(jump, i)))
                LLVMSetSuccessor(jump, i, edge_stub(&o, *from, LLVMGetSuccessor(jump, i)));
    }
    sink_allocas(&o);
    vec_each (phi, &o.partition.entry_phis) {
        Entry *entry = map_get(&o.entry_of, block_of(*phi));
        set_add(o.arena, &entry->filled, slot_of(&o, *phi));
    }
    vec_each (phi, &o.partition.entry_phis)
        copy_on_edges(&o, *phi);
    for (unsigned i = 1; i < o.partition.pieces.count; i++)
        vec_each (block, &o.partition.pieces.at[i]->blocks)
            fetch_operands(&o, *block);
    erase_entry_phis(&o);

    LLVMSetOperand(o.frame, 0, constant_i64(unit->context, o.frame_bytes));
    LLVMSetAlignment(o.frame, o.frame_alignment);
    vec_each (piece, &o.partition.pieces) {
        Value outlined = outline_of(&o, *piece)->function;
        if (outlined == function)
            continue;
        if (o.frame_bytes)
            add_number_attribute(outlined, 1, "dereferenceable", (uint64_t)o.frame_bytes);
        add_number_attribute(outlined, 1, "align", o.frame_alignment);
        bridge_adopt_lines(outlined, function);
        run_passes(outlined, "simplifycfg");
        vec_push(o.arena, &session->generated, outlined);
    }
}

static bool has_plain_control_flow(Value function) {
    each_block (block, function) {
        LLVMOpcode opcode = opcode_of(LLVMGetBasicBlockTerminator(block));
        if (opcode != LLVMBr && opcode != LLVMSwitch && opcode != LLVMRet &&
            opcode != LLVMUnreachable)
            return false;
    }
    return !bridge_has_irreducible_loop(function);
}

void outline_huge_functions(Session *session) {
    bool takes_all = session->options.outline_all;
    if (session->unit->failed || !session->unit->target->is_tuned)
        return;
    /* The pieces join the list, and are not divided again. */
    for (unsigned i = 0, count = session->generated.count; i < count; i++) {
        Value function = session->generated.at[i];
        if (instruction_count(function) <= (takes_all ? 0 : HUGE_FUNCTION) ||
            !has_plain_control_flow(function))
            continue;
        bridge_drop_unemitted_lines(function);
        add_attribute(function, LLVMAttributeFunctionIndex, "noinline");
        /* These must name the alloca itself. */
        each_instruction (marker, function)
            if (calls_function(marker, "llvm.lifetime.start llvm.lifetime.end"))
                LLVMInstructionEraseFromParent(marker);
        /* An array that is no longer read could not be dropped once the pieces share it. */
        run_passes(function, "sroa,adce,unreachableblockelim,loop-simplify,lcssa");
        outline_pieces(session, function, takes_all ? least_limits : usual_limits);
    }
}
