/* Refuses memory that is seen to be too small: a shadow that is declared shorter than its primal, and
 * an array with fewer elements than the call's constant counts ask for. Sizes come from the
 * declarations that the arguments name, as for `__builtin_object_size`; an unknown one passes. */
#include "plugin/frontend/reader.h"

namespace ad {
namespace {

using Bytes = std::optional<uint64_t>;

/* Before C99, a flexible array member was declared with one element or none. */
Bytes declaredArrayBytes(ASTContext &context, const Expr *pointer) {
    const Expr *array = pointer->IgnoreParenCasts();
    if (!array->isLValue() || !context.getAsConstantArrayType(array->getType()) ||
        array->isFlexibleArrayMemberLike(
            context, LangOptions::StrictFlexArraysLevelKind::OneZeroOrIncomplete))
        return std::nullopt;
    return context.getTypeSizeInChars(array->getType()).getQuantity();
}

/* From the pointer to the end of the whole variable. */
Bytes roomAt(ASTContext &context, const Expr *pointer) {
    uint64_t bytes = 0;
    return pointer->tryEvaluateObjectSize(bytes, context, 0) ? Bytes(bytes) : std::nullopt;
}

/* Null factors are left out. */
Bytes product(const ASTContext &context, uint64_t unit, ArrayRef<const Expr *> factors) {
    for (const Expr *factor : factors) {
        Expr::EvalResult known;
        if (!factor)
            continue;
        if (!factor->EvaluateAsInt(known, context) || known.Val.getInt().isNegative())
            return std::nullopt;
        unit = llvm::SaturatingMultiply(unit, known.Val.getInt().getLimitedValue());
    }
    return unit;
}

uint64_t elementBytes(const ASTContext &context, const Expr *pointer) {
    QualType element = declaredElementOf(context, pointer);
    return tellsNothing(element) ? 0 : context.getTypeSizeInChars(element).getQuantity();
}

} // namespace

/* Only a whole array says how much the function may use: `&x[2]` may mean one element. */
bool Reader::checkShadowSize(const Expr *primal, const Expr *shadow) {
    Bytes wanted = declaredArrayBytes(context, primal), room = declaredArrayBytes(context, shadow);
    room = room ? room : roomAt(context, shadow);
    return !wanted || !room || *room >= *wanted ||
           error(shadow,
                 "this shadow has %0 bytes, but its primal is declared with %1; make it as long, "
                 "or pass the primal as '&x[0]' if the function uses only a part",
                 std::to_string(*room), std::to_string(*wanted));
}

bool Reader::checkRoom(const Expr *pointer, Marker marker, Bytes bytes) {
    Bytes room = pointer ? roomAt(context, pointer) : std::nullopt;
    return !bytes || !room || *room >= *bytes ||
           error(pointer, "'%0' needs %1 bytes here, but this memory has %2; make it larger",
                 nameOf(marker), std::to_string(*bytes), std::to_string(*room));
}

bool Reader::checkCount(const Expr *pointer, Marker marker, ArrayRef<const Expr *> factors) {
    return !pointer ||
           checkRoom(pointer, marker, product(context, elementBytes(context, pointer), factors));
}

bool Reader::checkSizes() {
    for (const Group &group : llvm::concat<const Group>(entry.reached, entry.groups)) {
        if (group.marker == Marker::Scratch &&
            !checkRoom(group.value, group.marker, product(context, 1, group.bytes)))
            return false;
        if (group.count && !checkCount(group.value, group.marker, {group.count, entry.batch}))
            return false;
        for (const Expr *shadow : group.shadows)
            if (group.type->isPointerType() &&
                !(group.count ? checkCount(shadow, group.marker, group.count)
                              : checkShadowSize(group.value, shadow)))
                return false;
    }
    if (!entry.fillsArray())
        return !entry.tangent ||
               checkRoom(entry.tangent, Marker::Tangent,
                         entry.width *
                             context.getTypeSizeInChars(entry.resultType()).getQuantity());
    const Expr *columns = findGroup(marksInput)->count;
    const Expr *rows = entry.mode == Mode::Jacobian  ? findGroup(marksOutput)->count
                       : entry.mode == Mode::Hessian ? columns
                                                     : nullptr;
    return checkCount(entry.along, Marker::Along, columns) &&
           checkCount(entry.gradient, Marker::Gradient, columns) &&
           (!entry.strides.empty() || entry.isSparse ||
            checkCount(entry.into, Marker::Into, {entry.batch, rows, columns}));
}

} // namespace ad
