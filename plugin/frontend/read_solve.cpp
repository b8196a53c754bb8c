/* The residual of `__ad_solve`, which takes a pointer for its result and then the solver's parameters. */
#include "plugin/frontend/reader.h"

#include "plugin/frontend/syntax.h"

namespace ad {
namespace {

bool isNumberOrNothing(QualType type) {
    return type->isVoidType() || type->isIntegerType() || type->isRealFloatingType();
}

/* Of a parameter: what its group has. */
QualType passedType(const ASTContext &context, QualType type) {
    return type->isReferenceType() ? context.getPointerType(type.getNonReferenceType())
                                   : type.getUnqualifiedType();
}

/* Whether a function may write through it, or find the unknowns behind it. */
bool isHandle(const ASTContext &context, QualType type) {
    if (!isDataPointer(type))
        return holdsDataPointers(type);
    QualType element = elementOf(context, type);
    return !element.isConstQualified() || tellsNothing(element) || holdsDataPointers(element);
}

} // namespace

bool Reader::readResidual() {
    if (entry.mode != Mode::Solve)
        return true;
    Expr *residual = hasOperand() ? take() : nullptr;
    DeclRefExpr *name = residual ? functionName(residual) : nullptr;
    entry.residual = name ? cast<FunctionDecl>(name->getDecl()) : nullptr;
    if (!entry.residual || entry.residual->isCXXInstanceMember() || !entry.function ||
        entry.method())
        return error(call,
                     "'__ad_solve' takes the names of two functions first, the solver and the "
                     "residual; wrap a pointer or a member in a function");
    auto *prototype = entry.residual->getType()->getAs<FunctionProtoType>();
    unsigned count = entry.prototype->getNumParams();
    if (!prototype || prototype->getNumParams() != count + 1 || prototype->isVariadic() ||
        entry.prototype->isVariadic())
        return error(residual,
                     "the residual must take a pointer for its result, and then the solver's %0 "
                     "parameter%s0, without '...'",
                     count);
    for (unsigned i = 0; i < count; i++)
        if (!isSameLayout(passedType(context, prototype->getParamType(i + 1)),
                          passedType(context, entry.prototype->getParamType(i))))
            return error(residual,
                         "parameter %0 of the residual has type %1, but the solver takes %2 there; "
                         "they may differ only in 'const'",
                         i + 2, prototype->getParamType(i + 1), entry.prototype->getParamType(i));
    return (isNumberOrNothing(entry.resultType()) &&
            isNumberOrNothing(prototype->getReturnType())) ||
           error(call, "the solver and the residual must return a number or nothing; store another "
                       "result through a pointer");
}

bool Reader::checkSolve() {
    const Group *unknowns = findGroup(marksInput);
    if (!unknowns)
        return error(call, "no argument is the unknowns; mark them as 'ad_inout, u, n'");
    QualType wanted = context.getPointerType(numberType(unknowns->value));
    QualType result = entry.residual->getParamDecl(0)->getType().getUnqualifiedType();
    if (!context.hasSameType(passedType(context, result), wanted))
        return error(call,
                     "the residual must take its result first, as %0 like the unknowns, not %1",
                     wanted, result);
    for (auto [group, parameter] :
         llvm::zip(entry.groups, entry.residual->parameters().drop_front()))
        if (group.marker == Marker::Const &&
            (isHandle(context, group.type) ||
             isHandle(context, passedType(context, parameter->getType()))))
            group.marker = Marker::Context;
    return true;
}

EntryCall residualCall(ASTContext &context, const EntryCall &solve) {
    EntryCall call{Mode::Jacobian, solve.location, solve.residual};
    call.prototype = solve.residual->getType()->castAs<FunctionProtoType>();
    for (QualType type : call.prototype->param_types())
        call.groups.push_back({Marker::Const, passedType(context, type)});
    return call;
}

} // namespace ad
