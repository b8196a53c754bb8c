/* The counts in libstdc++'s containers are mere integers, which the analyses cannot find out: a container's
 * header passes for one of its nodes, so a count seems to share its bytes with an element. They would then
 * take the count in the caller's shadow for a derivative. A key is the program's own, and only declared an integer. */
#include "plugin/prepare/copy.h"

#include "ir/metadata.h"
#include "rules/symbol.h"
#include "typeanalysis/shape.h"

/* As clang names them, before any serial number. */
static const char keepers[] =
    "class.std::_Hashtable class.std::__cxx11::basic_string struct.std::_Rb_tree_header "
    "struct.std::_Rb_tree_node_base struct.std::__detail::_Hash_node_code_cache "
    "struct.std::__detail::_List_node_header struct.std::__detail::_Prime_rehash_policy";

static bool is_integer_of(const char *structs, Value address, Type type) {
    Type keeper = indexed_struct(address);
    if (!keeper || !is_integer(type) || addressed_type(address) != type)
        return false;
    const char *name = LLVMGetStructName(keeper), *rest = name + strcspn(name, ".");
    size_t length = (size_t)(rest - name) + (*rest ? 1 + strcspn(rest + 1, ".") : 0);
    return name_is_in((Name){name, length}, structs);
}

void mark_counts(Unit *unit) {
    LLVMMetadataRef word = LLVMMDStringInContext2(unit->context, "count", strlen("count"));
    each_function (function, unit->module)
        each_instruction (access, function) {
            if (!is_load_or_store(access))
                continue;
            Value value = moved_value(access);
            if (is_integer_of(keepers, accessed_pointer(access), LLVMTypeOf(value)))
                set_metadata(access, MERE_INTEGER, LLVMMDNodeInContext2(unit->context, &word, 1));
            else if (is_integer_of("struct.std::pair", accessed_pointer(access), LLVMTypeOf(value)))
                set_metadata(access, INTEGER_MEMBER, LLVMMDNodeInContext2(unit->context, NULL, 0));
        }
}
