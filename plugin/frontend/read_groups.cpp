/* One group for each of fn's parameters: a marker, a value and its shadows. */
#include "plugin/frontend/reader.h"

#include "plugin/frontend/syntax.h"

namespace ad {
namespace {

bool carriesNoDerivative(QualType type) {
    return type->isIntegralOrEnumerationType() || type->isFunctionPointerType() ||
           type->isNullPtrType();
}

/* Whether a pointer is the address of a `const` variable, or such an array. */
bool namesConstant(const Expr *pointer) {
    const Expr *object = pointer->IgnoreParenCasts();
    if (auto *unary = dyn_cast<UnaryOperator>(object); unary && unary->getOpcode() == UO_AddrOf)
        object = unary->getSubExpr()->IgnoreParens();
    else if (!object->getType()->isArrayType())
        return false;
    auto *name = dyn_cast<DeclRefExpr>(object);
    return name && name->getDecl()->getType().isConstant(name->getDecl()->getASTContext());
}

} // namespace

bool Reader::readGroups() {
    unsigned parameters = entry.prototype->getNumParams();
    while (!rest.empty()) {
        if (std::optional<Marker> option = nextOption())
            return error(rest[0], "'%0' is an option; put it before the function's arguments",
                         nameOf(*option));
        bool isComplete = entry.groups.size() == parameters && !entry.prototype->isVariadic();
        if (isComplete && entry.isEnzyme && entry.mode == Mode::Adjoint && entry.seeds.empty() &&
            entry.resultType()->isRealFloatingType()) {
            if (!readSeeds(rest[0]))
                return false;
            continue;
        }
        if (isComplete)
            return error(rest[0],
                         "too many arguments: the function has %0 parameter%s0, and "
                         "each has its group already",
                         parameters);
        if (!readGroup())
            return false;
    }
    if (entry.groups.size() < parameters)
        return error(call, "too few arguments: nothing is given for parameter %0, of type %1",
                     position(), entry.prototype->getParamType(entry.groups.size()));
    return true;
}

/* Of the parameter whose group is being read, counted from 1. */
unsigned Reader::position() const { return entry.groups.size() + 1; }

bool Reader::readGroup() {
    std::optional<Marker> marker = nextMarker();
    Expr *at = marker ? take() : rest[0];
    Group group{};
    if (marker == Marker::DupV && !readInteger(group.bytes, at, "a stride in bytes"))
        return false;
    if (!readOperand(group.value, at, "a value for the function's parameter"))
        return false;
    group.type = position() <= entry.prototype->getNumParams()
                     ? entry.prototype->getParamType(position() - 1).getUnqualifiedType()
                     : group.value->getType();
    group.isCopied =
        position() <= entry.prototype->getNumParams() && needsConstructor(context, group.type);
    if ((group.type->isReferenceType() || group.isCopied) && !readReference(group))
        return false;
    if (marker && entry.mode == Mode::Solve && !checkMarkerFitsCall(*marker, at))
        return false;
    if (!marker && !(marker = impliedMarker(group.type)))
        return error(at, "parameter %0, of type %1, needs a marker: 'ad_const' or 'ad_dup'",
                     position(), group.type);
    bool isNumber = entry.isEnzyme && !group.type->isPointerType();
    group.marker = isNumber && marker == Marker::DupNoNeed ? Marker::Dup : *marker;
    if (!checkMarker(group, at) || !convert(group.value, group.type) || !readShadows(group))
        return false;
    entry.groups.push_back(group);
    return true;
}

/* The group of a reference is that of a pointer. So is that of an object which a constructor copies. */
bool Reader::readReference(Group &group) {
    group.value = addressIfCopied(group.value, group);
    if (!group.value->getType()->isPointerType())
        return error(group.value,
                     "parameter %0, of type %1, is %select{a reference|not trivially copyable}2; "
                     "pass an address",
                     position(), group.type, group.isCopied);
    QualType object = group.type.getNonReferenceType();
    bool isConstant = group.isCopied && pointsToConst(group.value);
    group.type = context.getPointerType(isConstant ? object.withConst() : object);
    return true;
}

/* A template of Enzyme's can take such objects by value. */
Expr *Reader::addressIfCopied(Expr *argument, const Group &group) {
    Expr *original = group.isCopied ? copiedObject(argument) : nullptr;
    return original ? Syntax{context, argument->getBeginLoc()}.address(original->IgnoreImpCasts())
                    : argument;
}

std::optional<Marker> Reader::impliedMarker(QualType type) const {
    if (carriesNoDerivative(type) || entry.fillsArray())
        return Marker::Const;
    if (type->isPointerType() || (isForward() && type->hasFloatingRepresentation()))
        return Marker::Dup;
    if (type->isRealFloatingType() || isReturnedByEnzyme(type))
        return isForward() ? Marker::Dup : Marker::Out;
    return std::nullopt;
}

bool Reader::checkMarker(const Group &group, const Expr *at) {
    if (group.marker == Marker::Const)
        return true;
    if (!checkMarkerFitsCall(group.marker, at))
        return false;
    if (marksArray(group.marker) && !isDataPointer(group.type))
        return error(
            at,
            "'%0' is for pointers to numbers, but parameter %1 has type %2; differentiate a "
            "function that takes an array",
            nameOf(group.marker), position(), group.type);
    if (carriesNoDerivative(group.type))
        return error(at,
                     "parameter %0, of type %1, has no derivative; use 'ad_const' in place "
                     "of '%2'",
                     position(), group.type, nameOf(group.marker));
    if (group.marker == Marker::Out)
        return checkOut(group, at);
    if (group.marker != Marker::Dup && !group.type->isPointerType())
        return error(at, "'%0' is for pointers, but parameter %1 has type %2; use 'ad_dup'",
                     nameOf(group.marker), position(), group.type);
    return true;
}

bool Reader::checkMarkerFitsCall(Marker marker, const Expr *at) {
    if (entry.mode == Mode::Solve)
        return marker == Marker::InOut ||
               error(at, "'__ad_solve' takes no '%0'; mark only the unknowns, as 'ad_inout, u, n'",
                     nameOf(marker));
    if (!entry.fillsArray())
        return !marksArray(marker) ||
               error(at, "'%0' is not a marker of %1; write 'ad_dup, p, dp' with a shadow",
                     nameOf(marker), call->getDirectCallee());
    if (marker == Marker::Scratch || marker == Marker::Context || marker == Marker::Input)
        return true;
    if (!marksArray(marker))
        return error(at,
                     "%0 provides its own shadows and takes no '%1'; write 'ad_input, x, n', "
                     "or 'ad_scratch, p, bytes' for workspace",
                     call->getDirectCallee(), nameOf(marker));
    return entry.mode == Mode::Jacobian ||
           error(at,
                 "%0 differentiates the function's result and takes no '%1'; use "
                 "'__ad_jacobian' for an array of outputs",
                 call->getDirectCallee(), nameOf(marker));
}

bool Reader::isReturnedByEnzyme(QualType type) const {
    return entry.isEnzyme && holdsFloats(type) && !holdsDataPointers(type);
}

bool Reader::checkOut(const Group &group, const Expr *at) {
    if (isForward())
        return error(at, "'ad_out' is for reverse mode; write 'ad_dup, x, dx' with a tangent");
    if (group.type->isPointerType())
        return error(at, "'ad_out' is not for pointers; write 'ad_dup, p, dp' with a shadow");
    if (isReturnedByEnzyme(group.type))
        return entry.mode == Mode::Reverse || isScalar(context, group.type) ||
               error(at,
                     "in two halves, only numbers have their derivatives returned; pass %0 "
                     "by its address, with a shadow",
                     group.type);
    if (!group.type->isRealFloatingType())
        return error(at,
                     "the call cannot return a derivative of type %0; write "
                     "'ad_dup, x, &dx'",
                     group.type);
    if (entry.width > 1)
        return error(at,
                     "the call cannot return %0 derivatives by parameter %1; mark it "
                     "'ad_const', or 'ad_dup' with %0 pointers",
                     entry.width, position());
    if (llvm::any_of(entry.groups, [](const Group &g) { return g.marker == Marker::Out; }))
        return error(at,
                     "the call returns one derivative, and parameter %0 is a second "
                     "'ad_out'; mark it 'ad_const', or write 'ad_dup, x, &dx'",
                     position());
    return true;
}

bool Reader::readShadows(Group &group) {
    if (group.marker == Marker::Const || group.marker == Marker::Context ||
        group.marker == Marker::Out)
        return true;
    if (marksArray(group.marker))
        return checkArray(group) && readCount(group.count, group.value, "its number of elements");
    if (group.marker == Marker::Scratch)
        return checkScratch(group) && readInteger(group.bytes, group.value, "a size in bytes");
    group.shadows.resize(group.marker == Marker::DupV ? 1 : entry.width);
    for (Expr *&shadow : group.shadows) {
        if (!hasOperand())
            return error(group.value,
                         "parameter %0 needs %1 %select{shadow|tangent}2%s1 after "
                         "its value, or the marker 'ad_const'",
                         position(), unsigned(group.shadows.size()), takesTangents(group));
        shadow = addressIfCopied(take(), group);
        if (!(takesTangents(group) ? convert(shadow, group.type)
                                   : convertToBase(shadow, group) && checkShadow(group, shadow)))
            return false;
    }
    return true;
}

/* The shadow of an object follows it to its base class. */
bool Reader::convertToBase(Expr *&shadow, const Group &group) {
    const CXXRecordDecl *base = group.type->getPointeeCXXRecordDecl(),
                        *derived = shadow->getType()->getPointeeCXXRecordDecl();
    if (!base || !derived || !derived->hasDefinition() || !derived->isDerivedFrom(base))
        return true;
    return convert(shadow, context.getPointerType(context.getQualifiedType(
                               group.type->getPointeeType().getUnqualifiedType(),
                               shadow->getType()->getPointeeType().getQualifiers())));
}

bool Reader::takesTangents(const Group &group) const {
    return isForward() && !group.type->isPointerType();
}

bool Reader::checkScratch(const Group &group) {
    QualType element = declaredElementOf(context, group.value);
    return !holdsDataPointers(element) ||
           error(group.value,
                 "'ad_scratch' memory cannot hold pointers, as %0 does; use "
                 "'ad_context', or 'ad_dup' with a shadow",
                 element);
}

bool Reader::checkShadow(const Group &group, const Expr *shadow) {
    bool byValue = !group.type->isPointerType();
    if (byValue && !pointsTo(shadow, group.type))
        return error(shadow,
                     "reverse mode adds the derivative by parameter %0 through a %1, "
                     "not %2; write 'ad_dup, x, &dx'",
                     position(), context.getPointerType(group.type), shadow->getType());
    if (isNull(shadow))
        return (!byValue && isNull(group.value) && shadow->getType()->isPointerType()) ||
               error(shadow,
                     "the shadow of parameter %0 is null; give it memory, or mark the "
                     "argument 'ad_const'",
                     position());
    if (!isDataPointer(shadow->getType()))
        return error(shadow,
                     "parameter %0 is a pointer, so its shadow must follow, not %1; if "
                     "it has none, mark it 'ad_const'",
                     position(), shadow->getType());
    if (!byValue && !matchesPrimal(shadow, group.value))
        return error(shadow,
                     "the shadow of parameter %0 has type %1, but its primal holds %2; "
                     "give both the same type",
                     position(), shadow->getType(),
                     declaredElementOf(context, group.value).getUnqualifiedType());
    if (!isForward() && !mayWriteThrough(shadow, group))
        return error(shadow,
                     "reverse mode writes to the shadow of parameter %0, which has "
                     "type %1; remove the 'const'",
                     position(), shadow->getType());
    return true;
}

/* Enzyme writes through a pointer to `const`, which is sound unless the variable itself is constant. */
bool Reader::mayWriteThrough(const Expr *shadow, const Group &group) {
    if (!pointsToConst(shadow) ||
        (entry.runtimeActivity && group.type->isPointerType() && pointsToConst(group.value)))
        return true;
    return entry.isEnzyme && !namesConstant(shadow);
}

bool Reader::matchesPrimal(const Expr *shadow, const Expr *primal) {
    QualType declared = declaredElementOf(context, primal);
    QualType taken = elementOf(context, primal->getType());
    return pointsTo(shadow, declared) || pointsTo(shadow, taken) ||
           (isOpaque(declared) && !declared->isRecordType());
}

bool Reader::mayBeOutput(const Group &group) {
    if (group.shadows.empty())
        return false;
    if (!group.type->isPointerType())
        return holdsDataPointers(group.type);
    QualType element = declaredElementOf(context, group.value);
    return !pointsToConst(group.value) || isOpaque(element) || holdsDataPointers(element);
}

/* An aggregate result is neither seeded nor returned, so some other output must matter. */
bool Reader::checkDerivativeHasOutlet() {
    QualType result = entry.resultType();
    if (result->isRealFloatingType() || !holdsFloats(result) || entry.tangent ||
        !entry.reached.empty() ||
        (isForward() && entry.isEnzyme && !call->getType()->isVoidType()) ||
        llvm::any_of(entry.groups, [&](const Group &group) { return mayBeOutput(group); }))
        return true;
    if (isForward())
        return error(call,
                     "the call cannot return a tangent of type %0; receive it with "
                     "'ad_tangent, &t'",
                     result);
    return error(call,
                 "reverse mode cannot seed a result of type %0, so every derivative "
                 "would be zero; differentiate a function that returns one number, or "
                 "that stores the result through an 'ad_dup' pointer",
                 result);
}

} // namespace ad
