#include "plugin/frontend/shapes.h"

#include "plugin/frontend/compat.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/StringExtras.h>

namespace ad {
using std::to_string;

/* A pointer to such a class is likely to point into a larger object, as do the links of libstdc++'s nodes. */
static bool isInterface(QualType element) {
    const CXXRecordDecl *record = element->getAsCXXRecordDecl();
    if (!record || record->isEffectivelyFinal())
        return false;
    StringRef name = record->getName();
    return record->isEmpty() || record->isPolymorphic() ||
           (name.starts_with("_") && name.ends_with("_node_base"));
}

std::string Shapes::number(QualType element) {
    if (tellsNothing(element) || isInterface(element))
        return "";
    element = element.getCanonicalType().getUnqualifiedType();
    size_t index = llvm::find(numbered, element) - numbered.begin();
    if (index == numbered.size())
        numbered.push_back(element);
    return to_string(index);
}

std::string Shapes::suffix(QualType element) {
    std::string digits = number(element);
    return digits.empty() ? "" : ":" + digits;
}

std::string Shapes::text() {
    SmallVector<std::string> shapes;
    while (shapes.size() < numbered.size()) { /* describing one may number others */
        QualType element = numbered[shapes.size()];
        shapes.push_back(element->isCharType() ? "?1" : describe(element));
    }
    return llvm::join(shapes, ";");
}

std::string Shapes::describe(QualType type) {
    type = type.getAtomicUnqualifiedType();
    if (const ArrayType *array = context.getAsArrayType(type)) {
        auto *sized = dyn_cast<ConstantArrayType>(array);
        return describeArray(sized ? sized->getZExtSize() : 0, array->getElementType());
    }
    if (auto *complex = type->getAs<ComplexType>())
        return describeArray(2, complex->getElementType());
    if (auto *vector = type->getAs<VectorType>(); vector && !type->isExtVectorBoolType())
        return describeArray(vector->getNumElements(), vector->getElementType());
    if (type->isPointerType() || type->isReferenceType())
        return "p" + number(elementOf(context, type));

    uint64_t size = context.getTypeSizeInChars(type).getQuantity();
    if (const RecordDecl *record = type->getAsRecordDecl())
        return describeRecord(record, size);
    if (type->isIntegralOrEnumerationType())
        return "i" + to_string(8 * size);
    std::string word = floatWord(context, type);
    return word.empty() ? "?" + to_string(size) : word;
}

std::string Shapes::describeArray(uint64_t count, QualType element) {
    if (element->isCharType())
        return count ? "?" + to_string(count) : "[0 ?1]";
    return "[" + to_string(count) + " " + describe(element) + "]";
}

std::string Shapes::describeRecord(const RecordDecl *record, uint64_t size) {
    std::string shape = "{" + to_string(size);
    if (isa<CXXRecordDecl>(record) && context.getASTRecordLayout(record).hasOwnVFPtr())
        shape += " 0:p";
    for (const CXXBaseSpecifier &base : basesOf(record)) {
        const ASTRecordLayout &layout = context.getASTRecordLayout(record);
        const CXXRecordDecl *part = base.getType()->getAsCXXRecordDecl();
        CharUnits offset =
            base.isVirtual() ? layout.getVBaseClassOffset(part) : layout.getBaseClassOffset(part);
        if (!part->isEmpty())
            shape += " " + to_string(offset.getQuantity()) + ":" + describe(base.getType());
    }
    uint64_t nextByte = 0; /* bit-fields share bytes, and each byte is listed once */
    for (const FieldDecl *field : record->getDefinition()->fields()) {
        uint64_t bit = context.getFieldOffset(field);
        if (!field->isBitField()) {
            shape += " " + to_string(bit / 8) + ":" + describe(field->getType());
            continue;
        }
        uint64_t endBit = bit + bitWidth(field);
        for (nextByte = std::max(nextByte, bit / 8); 8 * nextByte < endBit; nextByte++)
            shape += " " + to_string(nextByte) + ":i8";
    }
    return shape + "}";
}

} // namespace ad
