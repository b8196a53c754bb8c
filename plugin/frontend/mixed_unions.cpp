#include "plugin/frontend/mixed_unions.h"

#include <clang/AST/ASTContext.h>

namespace ad {
namespace {

using namespace clang;

bool holds(const RecordDecl *record, bool (Type::*isWanted)() const) {
    return llvm::any_of(record->fields(), [&](const FieldDecl *field) {
        const Type *type = field->getType()->getBaseElementTypeUnsafe();
        const RecordDecl *inner = type->getAsRecordDecl();
        return inner ? holds(inner, isWanted) : (type->*isWanted)();
    });
}

} // namespace

bool isMixedUnion(const TagDecl *tag) {
    const auto *record = dyn_cast<RecordDecl>(tag);
    return record && record->isUnion() && !record->isInvalidDecl() && !record->isDependentType() &&
           holds(record, &Type::isPointerType) && holds(record, &Type::isFloatingType);
}

std::string nameInIR(const TagDecl *tag) {
    const NamedDecl *named = tag;
    if (!tag->getIdentifier())
        named = tag->getTypedefNameForAnonDecl();
    return named ? named->getName().str() : "anon";
}

} // namespace ad
