#include "ir/ir.h"

bool is_float(Type type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind:
    case LLVMBFloatTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
    case LLVMX86_FP80TypeKind:
    case LLVMFP128TypeKind:
        return true;
    default:
        return false;
    }
}

bool is_pointer(Type type) { return LLVMGetTypeKind(type) == LLVMPointerTypeKind; }
bool is_integer(Type type) { return LLVMGetTypeKind(type) == LLVMIntegerTypeKind; }
bool is_void(Type type) { return LLVMGetTypeKind(type) == LLVMVoidTypeKind; }
bool is_floating(Type type) { return is_float(scalar_type(type)); }
bool is_vector(Type type) { return LLVMGetTypeKind(type) == LLVMVectorTypeKind; }
bool is_struct(Type type) { return LLVMGetTypeKind(type) == LLVMStructTypeKind; }

bool is_union(Type type) {
    return is_struct(type) && LLVMGetStructName(type) &&
           has_prefix(LLVMGetStructName(type), "union.");
}

bool is_compound(Type type) {
    return is_struct(type) || is_vector(type) || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

Type scalar_type(Type type) { return is_vector(type) ? LLVMGetElementType(type) : type; }

int mantissa_bits(Type real) {
    static const int bits[] = {
        [LLVMHalfTypeKind] = 10,   [LLVMBFloatTypeKind] = 7,    [LLVMFloatTypeKind] = 23,
        [LLVMDoubleTypeKind] = 52, [LLVMX86_FP80TypeKind] = 63, [LLVMFP128TypeKind] = 112,
    };
    return bits[LLVMGetTypeKind(real)];
}

unsigned lane_count(Type type) { return is_vector(type) ? LLVMGetVectorSize(type) : 1; }

unsigned member_count(Type compound) {
    if (is_struct(compound))
        return LLVMCountStructElementTypes(compound);
    return is_vector(compound) ? LLVMGetVectorSize(compound)
                               : (unsigned)LLVMGetArrayLength2(compound);
}

Type member_type(Type compound, unsigned index) {
    return is_struct(compound) ? LLVMStructGetTypeAtIndex(compound, index)
                               : LLVMGetElementType(compound);
}

int64_t member_offset(Module module, Type compound, unsigned index) {
    if (is_struct(compound))
        return (int64_t)LLVMOffsetOfElement(LLVMGetModuleDataLayout(module), compound, index);
    /* The lanes of a vector have no padding between them, not even those of `long double`. */
    Type element = LLVMGetElementType(compound);
    return is_vector(compound)
               ? (int64_t)(index * LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(module), element) /
                           8)
               : index * allocated_bytes(module, element);
}

int64_t stored_bytes(Module module, Type type) {
    return (int64_t)LLVMStoreSizeOfType(LLVMGetModuleDataLayout(module), type);
}

int64_t allocated_bytes(Module module, Type type) {
    return (int64_t)LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type);
}

Type pointer_type(Context context) { return LLVMPointerTypeInContext(context, 0); }
