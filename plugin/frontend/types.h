/* What C's types say about memory. */
#ifndef AD_PLUGIN_FRONTEND_TYPES_H
#define AD_PLUGIN_FRONTEND_TYPES_H

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <string>

namespace ad {
using namespace clang;

inline bool isDataPointer(QualType type) {
    return type->isPointerType() && !type->isFunctionPointerType();
}

/* Whether an object of this type cannot be copied by its bytes. */
inline bool needsConstructor(const ASTContext &context, QualType type) {
    return type->isRecordType() && !type.isTriviallyCopyableType(context);
}

/* Whether every ABI passes the type as one IR value of its own kind. */
bool isScalar(const ASTContext &context, QualType type);

/* The word of docs/ir-form.md for a real floating type, such as `f64`. Empty if there is none. */
std::string floatWord(const ASTContext &context, QualType type);

/* What a pointer points to an array of. Arrays of arrays count as flat. */
QualType elementOf(const ASTContext &context, QualType pointer);

/* The best guess at `elementOf` among the types that a pointer had before its casts. */
QualType declaredElementOf(const ASTContext &context, const Expr *pointer);

/* True of void, functions and incomplete types. */
bool tellsNothing(QualType element);
/* True of those and of characters: the memory may hold anything. */
bool isOpaque(QualType element);

ArrayRef<CXXBaseSpecifier> basesOf(const RecordDecl *record);

/* Whether an object of this type has such a scalar in it. */
bool holdsFloats(QualType type);
bool holdsDataPointers(QualType type);
/* Whether it is a union that may hold either a pointer or a floating number. */
bool isMixedUnion(const TagDecl *tag);

/* The offsets of a struct with these members, if `whole` has the same scalars at the same places. */
std::optional<SmallVector<int64_t>> offsetsWithin(const ASTContext &context, QualType whole,
                                                  ArrayRef<QualType> members);
/* For messages: a list, and such a struct. Both leave out `void`. */
std::string spellTypes(const ASTContext &context, ArrayRef<QualType> types);
std::string spellMembers(const ASTContext &context, ArrayRef<QualType> members);

} // namespace ad

#endif
