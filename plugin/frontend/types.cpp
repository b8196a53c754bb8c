#include "plugin/frontend/types.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/StringExtras.h>

namespace ad {

bool isScalar(const ASTContext &context, QualType type) {
    if (type->isIntegralOrEnumerationType())
        return !type->isBitIntType() && context.getTypeSize(type) <= 64;
    return type->isPointerType() || type->isRealFloatingType();
}

std::string floatWord(const ASTContext &context, QualType type) {
    if (!type->isRealFloatingType() || type->isBFloat16Type())
        return "";
    return "f" + std::to_string(llvm::APFloat::getSizeInBits(context.getFloatTypeSemantics(type)));
}

QualType elementOf(const ASTContext &context, QualType pointer) {
    return context.getBaseElementType(pointer->getPointeeType());
}

bool tellsNothing(QualType element) {
    return element->isIncompleteType() || element->isFunctionType();
}

bool isOpaque(QualType element) { return tellsNothing(element) || element->isCharType(); }

/* A struct passed as its own header is still the whole struct. Any other cast to a type that says
 * something is taken at its word. */
static bool tellsMore(const ASTContext &context, QualType before, QualType after) {
    if (isOpaque(before))
        return tellsNothing(after) && !tellsNothing(before);
    return isOpaque(after) || (before->isRecordType() && after->isRecordType() &&
                               context.getTypeSize(before) > context.getTypeSize(after));
}

/* True of a cast between a class and a base that does not lie at its start. */
static bool movesPointer(const ASTContext &context, const CastExpr *cast) {
    if (cast->path_empty())
        return false;
    const Expr *derived = cast->getCastKind() == CK_BaseToDerived ? cast : cast->getSubExpr();
    const CXXRecordDecl *whole = derived->getType()->getPointeeCXXRecordDecl();
    for (const CXXBaseSpecifier *base : cast->path()) {
        const CXXRecordDecl *part = base->getType()->getAsCXXRecordDecl();
        if (!whole || base->isVirtual() ||
            !context.getASTRecordLayout(whole).getBaseClassOffset(part).isZero())
            return true;
        whole = part;
    }
    return false;
}

QualType declaredElementOf(const ASTContext &context, const Expr *pointer) {
    QualType best = elementOf(context, pointer->getType());
    while (auto *cast = dyn_cast<CastExpr>(pointer->IgnoreParens())) {
        pointer = cast->getSubExpr();
        if (!pointer->getType()->isPointerType() || movesPointer(context, cast))
            break;
        QualType before = elementOf(context, pointer->getType());
        if (tellsMore(context, before, best))
            best = before;
    }
    return best;
}

ArrayRef<CXXBaseSpecifier> basesOf(const RecordDecl *record) {
    auto *derived = dyn_cast_or_null<CXXRecordDecl>(record->getDefinition());
    return derived ? ArrayRef(derived->bases_begin(), derived->bases_end())
                   : ArrayRef<CXXBaseSpecifier>();
}

static bool holds(QualType type, bool (*isWanted)(QualType)) {
    type = QualType(type->getBaseElementTypeUnsafe(), 0).getAtomicUnqualifiedType();
    const RecordDecl *record = type->getAsRecordDecl();
    if (!record)
        return isWanted(type);
    return llvm::any_of(basesOf(record),
                        [&](const auto &base) { return holds(base.getType(), isWanted); }) ||
           llvm::any_of(record->fields(),
                        [&](const FieldDecl *field) { return holds(field->getType(), isWanted); });
}

bool holdsFloats(QualType type) {
    return holds(type, [](QualType scalar) { return scalar->hasFloatingRepresentation(); });
}

bool holdsDataPointers(QualType type) {
    return holds(
        type, [](QualType scalar) { return isDataPointer(scalar) || scalar->isReferenceType(); });
}

bool isMixedUnion(const TagDecl *tag) {
    if (!tag->isUnion() || tag->isInvalidDecl() || tag->isDependentType())
        return false;
    auto has = [&](auto isWanted) {
        return llvm::any_of(cast<RecordDecl>(tag)->fields(),
                            [&](const FieldDecl *field) { return isWanted(field->getType()); });
    };
    return has(holdsFloats) && has([](QualType type) {
               return holds(type, [](QualType scalar) { return scalar->isPointerType(); });
           });
}

using Scalars = SmallVector<std::pair<int64_t, QualType>>;

/* All pointers count as `void *`. */
static void listScalars(const ASTContext &context, QualType type, int64_t at, Scalars &scalars) {
    auto repeat = [&](uint64_t count, QualType element) {
        for (uint64_t i = 0; i < count;
             i++, at += context.getTypeSizeInChars(element).getQuantity())
            listScalars(context, element, at, scalars);
    };
    const RecordDecl *record = type->getAsRecordDecl();
    if (const ConstantArrayType *array = context.getAsConstantArrayType(type)) {
        repeat(array->getZExtSize(), array->getElementType());
    } else if (auto *complex = type->getAs<ComplexType>()) {
        repeat(2, complex->getElementType());
    } else if (record) {
        const ASTRecordLayout &layout = context.getASTRecordLayout(record);
        for (const CXXBaseSpecifier &base : basesOf(record))
            listScalars(
                context, base.getType(),
                at + layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity(),
                scalars);
        for (const FieldDecl *field : record->getDefinition()->fields())
            listScalars(context, field->getType(), at + int64_t(context.getFieldOffset(field) / 8),
                        scalars);
    } else if (!type->isVoidType()) {
        scalars.emplace_back(at, type->isPointerType()
                                     ? QualType(context.VoidPtrTy)
                                     : type.getCanonicalType().getUnqualifiedType());
    }
}

std::optional<SmallVector<int64_t>> offsetsWithin(const ASTContext &context, QualType whole,
                                                  ArrayRef<QualType> members) {
    if (!whole->isVoidType() && !whole.isTriviallyCopyableType(context))
        return std::nullopt;
    Scalars actual, expected;
    listScalars(context, whole, 0, actual);
    SmallVector<int64_t> offsets;
    CharUnits end;
    for (QualType member : members) {
        CharUnits start = end.alignTo(context.getTypeAlignInChars(member));
        offsets.push_back(start.getQuantity());
        listScalars(context, member, start.getQuantity(), expected);
        end = start + context.getTypeSizeInChars(member);
    }
    return actual == expected ? std::optional(offsets) : std::nullopt;
}

std::string spellTypes(const ASTContext &context, ArrayRef<QualType> types) {
    SmallVector<std::string> names;
    for (QualType type : types)
        if (!type->isVoidType())
            names.push_back(type.getAsString(context.getPrintingPolicy()));
    return names.empty() ? "void" : llvm::join(names, ", ");
}

std::string spellMembers(const ASTContext &context, ArrayRef<QualType> members) {
    std::string list = spellTypes(context, members);
    bool isSeveral = llvm::count_if(members, [](QualType type) { return !type->isVoidType(); }) > 1;
    return isSeveral ? "struct {" + list + "}" : list;
}

} // namespace ad
