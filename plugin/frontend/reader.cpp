/* The order of reading, and single operands. */
#include "plugin/frontend/reader.h"

#include "plugin/frontend/compat.h"
#include "plugin/frontend/enzyme.h"

#include <clang/Sema/Initialization.h>
#include <clang/Sema/Sema.h>

namespace ad {
namespace {

/* Undoes what passing through the entry point's `...` did to a number. */
Expr *unpromoted(Expr *argument) {
    auto *cast = dyn_cast<ImplicitCastExpr>(argument);
    bool promotes =
        cast && (cast->getCastKind() == CK_FloatingCast || cast->getCastKind() == CK_IntegralCast);
    return promotes ? cast->getSubExpr() : argument;
}

} // namespace

Reader::Reader(Sema &sema, CallExpr *call, Mode mode)
    : sema(sema), context(sema.Context), call(call), entry{mode, call->getBeginLoc()},
      arguments(call->arguments()) {
    entry.isEnzyme = hasEnzymeName(call->getDirectCallee());
    if (entry.isEnzyme)
        arguments = EnzymeArguments(context, call).shared;
    rest = arguments;
}

std::optional<EntryCall> Reader::read() {
    if (checkSupported() && readFunction() && readTape() && readResidual() && findWidth() &&
        readOptions() && readGroups() &&
        (entry.fillsArray() ? checkArrays() : checkDerivativeHasOutlet()) && checkSizes())
        return entry;
    return std::nullopt;
}

bool Reader::isNull(const Expr *pointer) {
    if (pointer->getType()->isPointerType())
        pointer = pointer->IgnoreParenCasts();
    return pointer->isNullPointerConstant(context, Expr::NPC_NeverValueDependent);
}

bool Reader::isSameLayout(QualType a, QualType b) {
    return context.hasCvrSimilarType(a, b) ||
           context.typesAreCompatible(a.getUnqualifiedType(), b.getUnqualifiedType());
}

/* Whether `pointer` may be taken to point to `element`. `void *` is the user's say-so. */
bool Reader::pointsTo(const Expr *pointer, QualType element) {
    QualType type = pointer->getType();
    return type->isVoidPointerType() ||
           (isDataPointer(type) && isSameLayout(elementOf(context, type), element));
}

bool Reader::pointsToConst(const Expr *pointer) {
    return elementOf(context, pointer->getType()).isConstQualified();
}

std::optional<Marker> Reader::nextMarker() {
    return rest.empty() ? std::nullopt : markerOf(rest[0]);
}
std::optional<Marker> Reader::nextOption() {
    return nextMarker() >= Marker::Primal ? nextMarker() : std::nullopt;
}
bool Reader::hasOperand() { return !rest.empty() && !nextMarker(); }
Expr *Reader::take() { return unpromoted(takeFirst(rest)); }

/* Takes the operand that `what` describes, for the marker or value `after`. */
bool Reader::readOperand(Expr *&operand, const Expr *after, StringRef what) {
    if (!hasOperand())
        return error(after, "this argument must be followed by %0", what);
    operand = take();
    return true;
}

/* As in a plain call, with clang's own diagnostics. */
bool Reader::convert(Expr *&value, QualType type) {
    /* Enzyme matches pointers after C++ has lost their types. */
    if (entry.isEnzyme && value->getType()->isVoidPointerType() && type->isPointerType())
        value = sema.ImpCastExprToType(value, type, CK_BitCast).get();
    auto parameter = InitializedEntity::InitializeParameter(context, type, false);
    value = sema.PerformCopyInitialization(parameter, SourceLocation(), value).get();
    return value != nullptr;
}

bool Reader::readInteger(Expr *&value, const Expr *marker, StringRef what) {
    if (!readOperand(value, marker, what))
        return false;
    if (!value->getType()->isIntegerType())
        return error(value, "expected %0 here, not a value of type %1", what, value->getType());
    return convert(value, context.getPointerDiffType());
}

std::optional<EntryCall> readEntryCall(Sema &sema, CallExpr *call, Mode mode) {
    return Reader(sema, call, mode).read();
}

} // namespace ad
