/* The function to differentiate, and the tape. */
#include "plugin/frontend/reader.h"

#include "plugin/frontend/enzyme.h"
#include "plugin/frontend/syntax.h"

#include <clang/Sema/Sema.h>

namespace ad {
namespace {

/* True of `void *` and `void (*)(void)`, to which people cast a function to pass it around. */
bool isGenericPointer(QualType type) {
    if (!type->isFunctionPointerType())
        return type->isVoidPointerType();
    auto *prototype = type->getPointeeType()->getAs<FunctionProtoType>();
    return prototype && prototype->getNumParams() == 0 && prototype->getReturnType()->isVoidType();
}

Expr *withoutGenericCasts(Expr *fn) {
    auto *cast = dyn_cast<CastExpr>(fn->IgnoreParens());
    if (cast && cast->getCastKind() == CK_BitCast && isGenericPointer(fn->getType()))
        return withoutGenericCasts(cast->getSubExpr());
    return fn;
}

QualType withObjectFirst(const ASTContext &context, const CXXMethodDecl *method) {
    auto *own = method->getType()->castAs<FunctionProtoType>();
    SmallVector<QualType> parameters = {method->getThisType()};
    llvm::append_range(parameters, own->param_types());
    FunctionProtoType::ExtProtoInfo details;
    details.Variadic = own->isVariadic();
    return context.getFunctionType(own->getReturnType(), parameters, details);
}

DeclContextLookupResult callOperators(QualType type) {
    const CXXRecordDecl *record = type->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition())
        return {};
    return record->getDefinition()->lookup(
        record->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call));
}

bool hasCallOperator(QualType type) { return !callOperators(type).empty(); }

bool isTape(QualType type) {
    const RecordDecl *record =
        type->isPointerType() ? type->getPointeeType()->getAsRecordDecl() : nullptr;
    return record ? record->getName() == "ad_tape" : type->isVoidPointerType();
}

} // namespace

/* Passing through `...` copies an object, but a plain call would change the original. */
Expr *copiedObject(Expr *argument) {
    auto *copy = dyn_cast<CXXConstructExpr>(argument->IgnoreImplicit());
    bool isCopy = copy && !isa<CXXTemporaryObjectExpr>(copy) &&
                  copy->getConstructor()->isCopyConstructor() && copy->getArg(0)->isLValue();
    return isCopy ? copy->getArg(0) : nullptr;
}

bool Reader::checkSupported() {
    for (Expr *argument : rest)
        if (markerOf(argument) == Marker::Unsupported)
            return refuseEnzymeName(context, argument, enzymeVariableIn(argument));
    return true;
}

bool Reader::readFunction() {
    if (!hasOperand())
        return error(call, "the first argument must be the function to differentiate");
    Expr *fn = withoutGenericCasts(take());
    QualType type =
        fn->getType()->isPointerType() ? fn->getType()->getPointeeType() : fn->getType();
    if (DeclRefExpr *name = functionName(fn)) {
        entry.function = cast<FunctionDecl>(name->getDecl());
        type = entry.method() ? withObjectFirst(context, entry.method()) : name->getType();
    } else if (fn->getType()->isFunctionPointerType()) {
        entry.callable = fn;
    } else if (hasCallOperator(type)) {
        if (!readCallOperator(fn, type))
            return false;
        type = entry.function->getType();
    } else {
        return error(fn, "the first argument must be a function or a pointer of its type, not %0",
                     fn->getType());
    }
    if (entry.function && !checkCallable(fn, entry.function))
        return false;
    entry.prototype = type->getAs<FunctionProtoType>();
    if (!entry.prototype)
        return error(fn, "the function has no prototype; declare the types of its parameters");
    return checkResult(fn) && llvm::all_of(entry.prototype->param_types(), [&](QualType parameter) {
               return checkComplete(fn, parameter);
           });
}

/* A lambda or another function object, or its address. */
bool Reader::readCallOperator(Expr *fn, QualType object) {
    DeclContextLookupResult found = callOperators(object);
    entry.function = found.isSingleResult() ? dyn_cast<CXXMethodDecl>(found.front()) : nullptr;
    if (!entry.function)
        return error(fn, "the object's operator() is a template or is overloaded; pass a lambda "
                         "whose parameters have types");
    if (entry.function->getReturnType()->isUndeducedType() &&
        sema.DeduceReturnType(entry.function, fn->getBeginLoc()))
        return false;
    sema.MarkFunctionReferenced(fn->getBeginLoc(), entry.function);
    Syntax make{context, fn->getBeginLoc()};
    if (!entry.method())
        return true;
    if (fn->getType()->isPointerType())
        entry.callable = fn;
    else if (Expr *original = copiedObject(fn))
        entry.callable = make.address(original);
    else
        entry.callable = make.temporary(fn, object);
    return true;
}

bool Reader::checkCallable(const Expr *fn, const FunctionDecl *function) {
    if (function->hasAttr<CUDAGlobalAttr>())
        return error(fn,
                     "%0 is a kernel; differentiate a host function that launches it, or a "
                     "__device__ function inside it",
                     function);
    return !function->hasCXXExplicitFunctionObjectParameter() ||
           error(fn, "%0 has an explicit object parameter; call it from a lambda", function);
}

bool Reader::checkComplete(const Expr *fn, QualType type) {
    return sema.isCompleteType(fn->getBeginLoc(), type) ||
           error(fn, "the function takes or returns the incomplete type %0; define it first", type);
}

bool Reader::checkResult(const Expr *fn) {
    QualType type = entry.resultType();
    if (type->isReferenceType())
        return error(fn, "the function returns a reference; return the value or a pointer");
    return type->isVoidType() ||
           (checkComplete(fn, type) &&
            (!needsConstructor(context, type) ||
             error(fn,
                   "the function returns %0, which is not trivially copyable; differentiate a "
                   "lambda that assigns the result to a parameter",
                   type)));
}

/* Enzyme has it last. */
bool Reader::readTape() {
    if (entry.mode != Mode::Adjoint)
        return true;
    if (entry.isEnzyme && EnzymeArguments(context, call).room)
        return true;
    if (entry.isEnzyme && !rest.empty()) {
        entry.tape = rest.back();
        rest = rest.drop_back();
    } else if (hasOperand()) {
        entry.tape = take();
    }
    if (entry.tape && isTape(entry.tape->getType()) && !isNull(entry.tape))
        return true;
    return error(entry.tape ? entry.tape : call,
                 "%select{'__ad_reverse' takes the tape from '__ad_augment' as its second|"
                 "'__enzyme_reverse' takes the tape from '__enzyme_augmentfwd' as its last}0 "
                 "argument",
                 entry.isEnzyme);
}

} // namespace ad
