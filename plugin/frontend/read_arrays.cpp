/* Arrays with a count: those of ad_wrt, and of Jacobians, gradients and Hessians. */
#include "plugin/frontend/reader.h"

namespace ad {
namespace {

/* In a call that fills an array. */
int operandsBesideValue(Marker marker) {
    switch (marker) {
    case Marker::Const:
    case Marker::Context:
    case Marker::Out:
    case Marker::Forward:
    case Marker::Backward:
        return 0;
    case Marker::Strides:
        return 3;
    default:
        return 1;
    }
}

} // namespace

/* An array is no parameter if enough groups follow it. Each has one value, after any marker. */
bool Reader::isAtReachedArray() {
    std::optional<Marker> next = nextMarker();
    if (!entry.fillsArray() || !next || !marksArray(*next) || entry.prototype->isVariadic())
        return false;
    int groups = 0;
    for (Expr *argument : rest) {
        std::optional<Marker> marker = markerOf(argument);
        groups += marker ? -operandsBesideValue(*marker) : 1;
    }
    return groups > int(entry.prototype->getNumParams());
}

bool Reader::readReached(Marker marker, const Expr *at) {
    Group group{marker, {}};
    if (!readOperand(group.value, at, "a pointer to the numbers"))
        return false;
    group.type = group.value->getType();
    if (!(marker == Marker::Wrt ? readWrtShadows(group)
                                : checkMarkerFitsCall(marker, at) && checkArray(group)) ||
        !checkVariable(group.value, marker) ||
        !readCount(group.count, group.value, "its number of elements"))
        return false;
    entry.reached.push_back(group);
    return true;
}

bool Reader::readWrtShadows(Group &group) {
    QualType element =
        isDataPointer(group.type) ? declaredElementOf(context, group.value) : context.VoidTy;
    if (isOpaque(element) || !holdsFloats(element) ||
        (element->isRecordType() && element->getAsRecordDecl()->hasFlexibleArrayMember()))
        return error(group.value,
                     "'ad_wrt' needs a pointer to floating numbers, or to structs of a fixed "
                     "size with some, not %0",
                     group.type);
    group.shadows.resize(entry.width);
    for (Expr *&shadow : group.shadows) {
        if (!hasOperand() || !pointsTo(rest[0], element) || isNull(rest[0]))
            return error(hasOperand() ? rest[0] : group.value,
                         "'ad_wrt' needs %0 shadow%s0 of type %1, and then a count", entry.width,
                         context.getPointerType(element.getUnqualifiedType()));
        shadow = take();
        if (!isForward() && !checkWritable(shadow, Marker::Wrt))
            return false;
    }
    return true;
}

/* Clang puts the value of a constant in the place of its uses. */
bool Reader::checkVariable(const Expr *numbers, Marker marker) {
    Expr::EvalResult address;
    if (!numbers->EvaluateAsRValue(address, context) || !address.Val.isLValue())
        return true;
    auto *variable =
        dyn_cast_or_null<VarDecl>(address.Val.getLValueBase().dyn_cast<const ValueDecl *>());
    return !variable || !variable->hasGlobalStorage() ||
           !context.getBaseElementType(variable->getType()).isConstQualified() ||
           error(numbers,
                 "'%0' names the constant %1, whose uses the compiler replaces by its value; "
                 "remove the 'const'",
                 nameOf(marker), variable);
}

bool Reader::readCount(Expr *&count, const Expr *after, StringRef what) {
    if (!readInteger(count, after, what))
        return false;
    Expr::EvalResult known;
    return !count->EvaluateAsInt(known, context) || !known.Val.getInt().isNegative() ||
           error(count, "%0 cannot be negative", what);
}

QualType Reader::numberType(const Expr *array) {
    return declaredElementOf(context, array).getCanonicalType().getUnqualifiedType();
}

bool Reader::checkNumbers(const Expr *array, Marker marker) {
    bool isPointer = isDataPointer(array->getType());
    if (isPointer &&
        (numberType(array) == context.FloatTy || numberType(array) == context.DoubleTy))
        return true;
    return error(array, "'%0' needs a pointer to 'float' or 'double', not %1", nameOf(marker),
                 array->getType());
}

bool Reader::checkWritable(const Expr *array, Marker marker) {
    return !pointsToConst(array) ||
           error(array, "the memory of '%0' is written, but has type %1; remove the 'const'",
                 nameOf(marker), array->getType());
}

bool Reader::readNumbers(Expr *&array, Marker option, const Expr *at) {
    if (!readOperand(array, at, "a pointer to 'float' or 'double'"))
        return false;
    if (isNull(array))
        return error(array, "the pointer of '%0' is null; give it memory", nameOf(option));
    return checkNumbers(array, option) && (option == Marker::Along || checkWritable(array, option));
}

bool Reader::readMatrix(const Expr *at) {
    QualType type = hasOperand() ? rest[0]->getType() : context.VoidTy;
    const RecordDecl *record =
        (type->isPointerType() ? type->getPointeeType() : type)->getAsRecordDecl();
    if (!record || record->getName() != "ad_sparse")
        return readNumbers(entry.into, Marker::Into, at);
    entry.into = take();
    entry.isSparse = true;
    if (entry.mode != Mode::Jacobian && entry.mode != Mode::Hessian)
        return error(entry.into, "%0 gives a vector, which is dense; pass an array",
                     call->getDirectCallee());
    return type->isPointerType()
               ? checkWritable(entry.into, Marker::Into)
               : error(entry.into, "'ad_into' needs the address of the 'ad_sparse'; add a '&'");
}

const Group *Reader::findGroup(bool (*marks)(Marker)) const {
    for (const Group &group : llvm::concat<const Group>(entry.reached, entry.groups))
        if (marks(group.marker))
            return &group;
    return nullptr;
}

bool Reader::checkArray(const Group &group) {
    for (auto *marks : {marksInput, marksOutput})
        if (marks(group.marker) && findGroup(marks))
            return error(group.value,
                         "parameter %0 is a second %select{output|input}1; put both in one "
                         "array, or make a call for each",
                         position(), marks == marksInput);
    if (marksOutput(group.marker) && pointsToConst(group.value))
        return error(group.value,
                     "parameter %0, of type %1, cannot be an output; mark the pointer that the "
                     "function writes through",
                     position(), group.type);
    return checkNumbers(group.value, group.marker);
}

bool Reader::checkLikeInput(const Expr *array, Marker option) {
    QualType wanted = numberType(findGroup(marksInput)->value);
    return !array || numberType(array) == wanted ||
           error(array, "'%0' needs a pointer to the input's type, %1, not %2", nameOf(option),
                 context.getPointerType(wanted), array->getType());
}

bool Reader::checkArrays() {
    if (entry.mode == Mode::Solve)
        return checkSolve();
    if (entry.isSparse && (entry.batch || !entry.strides.empty()))
        return error(entry.into,
                     "an 'ad_sparse' takes no 'ad_batch' and no 'ad_strides'; count all "
                     "samples in the input and the output, or set 'by_columns'");
    if (!entry.into)
        return error(call, "the derivative has nowhere to go; add 'ad_into' and a pointer "
                           "after the function");
    if (!findGroup(marksInput))
        return error(call, "no argument is the input; mark one as 'ad_input, x, n'");
    if (entry.mode == Mode::Jacobian)
        return findGroup(marksOutput) ||
               error(call, "no argument is the output; mark one as 'ad_output, y, m', or use "
                           "'__ad_gradient' for the function's result");
    if (!entry.resultType()->isRealFloatingType())
        return error(call,
                     "%0 needs a function with a real floating result, not %1; use "
                     "'__ad_jacobian' for an array of outputs",
                     call->getDirectCallee(), entry.resultType());
    if (entry.mode == Mode::HessianVector && !entry.along)
        return error(call, "the product has no vector; add 'ad_along, v' after the function");
    return (entry.mode == Mode::Hessian || checkLikeInput(entry.into, Marker::Into)) &&
           checkLikeInput(entry.along, Marker::Along) &&
           checkLikeInput(entry.gradient, Marker::Gradient);
}

} // namespace ad
