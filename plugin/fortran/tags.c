/* flang's tags for alias analysis say that a procedure's dummy arguments never meet, which is false between two calls
 * once both are inlined. Only the difference between a descriptor and data stays; `noalias` says the rest. */
#include "plugin/fortran/fortran.h"

#include "ir/metadata.h"

static Value operand_of_node(Value node, unsigned index) {
    enum { MOST_OPERANDS = 4 };
    Value operands[MOST_OPERANDS];
    unsigned count = LLVMGetMDNodeNumOperands(node);
    if (index >= count || count > MOST_OPERANDS)
        return NULL;
    LLVMGetMDNodeOperands(node, operands);
    return operands[index];
}

static bool is_named(Value type, const char *prefix) {
    unsigned length = 0;
    const char *name =
        operand_of_node(type, 0) ? LLVMGetMDString(operand_of_node(type, 0), &length) : NULL;
    return name && length >= strlen(prefix) && memcmp(name, prefix, strlen(prefix)) == 0;
}

static LLVMMetadataRef common_tag(Context context, const char *name) {
    static const char root_name[] = "Fortran";
    LLVMMetadataRef zero = LLVMValueAsMetadata(constant_i64(context, 0));
    LLVMMetadataRef text = LLVMMDStringInContext2(context, root_name, strlen(root_name));
    LLVMMetadataRef parts[] = {LLVMMDStringInContext2(context, name, strlen(name)),
                               LLVMMDNodeInContext2(context, &text, 1), zero};
    LLVMMetadataRef type = LLVMMDNodeInContext2(context, parts, COUNT_OF(parts));
    return LLVMMDNodeInContext2(context, (LLVMMetadataRef[]){type, type, zero}, 3);
}

static void mend_tag(Value access) {
    static const char *const kept[] = {"descriptor member", "any data access"};
    Context context = context_of(access);
    Value tag = metadata_of(access, "tbaa");
    const char *name = NULL;
    for (Value type = tag ? operand_of_node(tag, 1) : NULL; type; type = operand_of_node(type, 1)) {
        for (unsigned i = 0; i < COUNT_OF(kept); i++)
            name = is_named(type, kept[i]) ? kept[i] : name;
        if (is_named(type, "Flang "))
            set_metadata(access, "tbaa", name ? common_tag(context, name) : NULL);
    }
}

void mend_tags(Value function) {
    each_instruction (instruction, function)
        mend_tag(instruction);
}
