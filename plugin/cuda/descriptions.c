/* Reads the descriptions of kernels that the front end leaves in a module. */
#include "plugin/cuda/kernels.h"

#include "ir/bridge.h"
#include "rules/device.h"

#include <stdlib.h>

static const char describe_name[] = "__ad_describe_kernel";

static Type type_of_leaf(Context context, LeafKind kind, unsigned bytes) {
    switch (kind) {
    case LEAF_INTEGER:
        return LLVMIntTypeInContext(context, 8 * bytes);
    case LEAF_FLOAT:
        return LLVMFloatTypeInContext(context);
    case LEAF_DOUBLE:
        return LLVMDoubleTypeInContext(context);
    default:
        return pointer_type(context);
    }
}

static char *next_field(char **rest, const char *separator) {
    char *field = *rest;
    *rest += strcspn(field, separator);
    if (**rest)
        *(*rest)++ = '\0';
    return field;
}

static unsigned next_number(char **rest) {
    return (unsigned)strtoul(next_field(rest, ","), NULL, 10);
}

static Leaf read_leaf(Context context, char *word) {
    Leaf leaf = {.kind = (LeafKind)*next_field(&word, ",")};
    leaf.parameter = next_number(&word);
    leaf.offset = next_number(&word);
    leaf.type = type_of_leaf(context, leaf.kind, next_number(&word));
    leaf.element = next_field(&word, ",");
    leaf.shape = word;
    return leaf;
}

Description read_description(Unit *unit, const char *text) {
    char *rest = arena_format(unit->arena, "%s", text);
    Description description = {.name = next_field(&rest, " ")};
    const char *modes = next_field(&rest, " ");
    description.has_tangent = strchr(modes, 't') != NULL;
    description.has_adjoint = strchr(modes, 'a') != NULL;
    description.prints = strchr(modes, 'p') != NULL;
    description.most_threads = (unsigned)strtoul(modes + strcspn(modes, "0123456789"), NULL, 10);
    while (*rest)
        vec_push(unit->arena, &description.leaves,
                 read_leaf(unit->context, next_field(&rest, " ")));
    return description;
}

bool has_kernel_descriptions(Module module) {
    return LLVMGetNamedFunction(module, describe_name) != NULL;
}

static void adopt(Session *session, Value call) {
    Unit *unit = session->unit;
    bool is_device = unit->target->is_gpu;
    if (LLVMIsAFunction(operand(call, FUNCTION_OPERAND))) {
        Description description =
            read_description(unit, constant_string(unit->arena, operand(call, WORDS_OPERAND)));
        (is_device ? derive_kernel : register_derivatives)(session, call, &description);
    } else if (is_device) {
        LLVMSetLinkage(runtime_define(&session->runtime, RETURNER), LLVMWeakODRLinkage);
    } else {
        register_returner(session);
    }
}

void adopt_kernel_descriptions(Session *session) {
    Unit *unit = session->unit;
    Values holders = {0};
    if (!has_kernel_descriptions(unit->module))
        return;
    each_use (use, LLVMGetNamedFunction(unit->module, describe_name)) {
        adopt(session, LLVMGetUser(use));
        vec_push(unit->arena, &holders, function_of(LLVMGetUser(use)));
    }
    bridge_erase_kept(unit->module, holders.at, holders.count);
    LLVMDeleteFunction(LLVMGetNamedFunction(unit->module, describe_name));
}
