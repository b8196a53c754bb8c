#include "ir/metadata.h"

#include <llvm-c/DebugInfo.h>

static LLVMMetadataRef text(Context context, const char *words) {
    return LLVMMDStringInContext2(context, words, strlen(words));
}

static LLVMMetadataRef number(Context context, unsigned value) {
    return LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), value, false));
}

static unsigned kind_id(Value instruction, const char *kind) {
    return LLVMGetMDKindIDInContext(context_of(instruction), kind, (unsigned)strlen(kind));
}

Value metadata_of(Value instruction, const char *kind) {
    return LLVMGetMetadata(instruction, kind_id(instruction, kind));
}

void set_metadata(Value instruction, const char *kind, LLVMMetadataRef node) {
    LLVMSetMetadata(instruction, kind_id(instruction, kind),
                    node ? LLVMMetadataAsValue(context_of(instruction), node) : NULL);
}

void weigh_branch(Value branch, unsigned taken, unsigned not_taken) {
    Context context = context_of(branch);
    LLVMMetadataRef weights[] = {text(context, "branch_weights"), number(context, taken),
                                 number(context, not_taken)};
    set_metadata(branch, "prof", LLVMMDNodeInContext2(context, weights, COUNT_OF(weights)));
}

static const char loop_kind[] = "llvm.loop", small_hint[] = "ad.loop.small",
                  overlap_hint[] = "ad.loop.overlaps";

static bool is_hint(Value part, const char *name) {
    Context context = context_of(part);
    return LLVMIsAMDNode(part) && LLVMGetNumOperands(part) &&
           LLVMGetOperand(part, 0) == LLVMMetadataAsValue(context, text(context, name));
}

static bool has_loop_hint(Value branch, const char *name) {
    Value node = metadata_of(branch, loop_kind);
    for (int i = 1; node && i < LLVMGetNumOperands(node); i++)
        if (LLVMGetOperand(node, (unsigned)i) && is_hint(LLVMGetOperand(node, (unsigned)i), name))
            return true;
    return false;
}

/* A loop's node names itself first, which makes it unique. `parts[0]` is left for that. */
static void attach_loop_node(Value branch, LLVMMetadataRef *parts, unsigned count) {
    parts[0] = LLVMTemporaryMDNode(context_of(branch), NULL, 0);
    LLVMMetadataRef node = LLVMMDNodeInContext2(context_of(branch), parts, count);
    LLVMMetadataReplaceAllUsesWith(parts[0], node);
    set_metadata(branch, loop_kind, node);
}

static LLVMMetadataRef hint(Context context, const char *name, unsigned value) {
    LLVMMetadataRef parts[] = {text(context, name), number(context, value)};
    return LLVMMDNodeInContext2(context, parts, COUNT_OF(parts));
}

enum { MOST_HINTS = 16 };

/* Keeps the loop's hints other than `name`, and adds `added` unless it is null. */
static void replace_hint(Value branch, const char *name, LLVMMetadataRef added) {
    LLVMMetadataRef parts[MOST_HINTS + 2] = {0};
    unsigned count = 1;
    Value node = metadata_of(branch, loop_kind);
    for (int i = 1; node && i < LLVMGetNumOperands(node) && count <= MOST_HINTS; i++) {
        Value part = LLVMGetOperand(node, (unsigned)i);
        if (part && !is_hint(part, name))
            parts[count++] = LLVMValueAsMetadata(part);
    }
    parts[count] = added;
    attach_loop_node(branch, parts, count + (added != NULL));
}

void set_loop_hint(Value branch, const char *name, unsigned value) {
    replace_hint(branch, name, hint(context_of(branch), name, value));
}

void drop_loop_hint(Value branch, const char *name) {
    if (has_loop_hint(branch, name))
        replace_hint(branch, name, NULL);
}

void keep_loop_small(Value branch) {
    Context context = context_of(branch);
    LLVMMetadataRef parts[] = {NULL, hint(context, small_hint, 1),
                               hint(context, "llvm.loop.unroll.disable", 1),
                               hint(context, "llvm.loop.isvectorized", 1)};
    attach_loop_node(branch, parts, COUNT_OF(parts));
}

bool is_kept_small(Value branch) { return has_loop_hint(branch, small_hint); }

void keep_for_overlaps(Value branch) {
    keep_loop_small(branch);
    set_loop_hint(branch, overlap_hint, 1);
}

bool is_kept_for_overlaps(Value branch) { return has_loop_hint(branch, overlap_hint); }

/* A tag is (outermost type, accessed type, offset), and a type starts with its name. */
AccessType access_type(Value access) {
    Value tag = metadata_of(access, "tbaa");
    if (!tag || LLVMGetMDNodeNumOperands(tag) < 3)
        return ACCESS_UNTAGGED;
    if (operand(tag, 0) != operand(tag, 1))
        return ACCESS_MEMBER;
    unsigned length = 0;
    const char *name = LLVMGetMDString(operand(operand(tag, 1), 0), &length);
    return name && !has_prefix(name, "omnipotent char") ? ACCESS_SCALAR : ACCESS_ANY_TYPE;
}
