/* The function that a request differentiates. It takes and returns scalars only, and makes the plain
 * call of fn. So clang lowers fn's signature to the ABI, and the passes never need to know how. */
#include "plugin/frontend/compat.h"
#include "plugin/frontend/entry.h"
#include "plugin/frontend/syntax.h"
#include "plugin/frontend/types.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <clang/Sema/Initialization.h>
#include <clang/Sema/Sema.h>

namespace ad {
namespace {

class Wrapper {
public:
    Wrapper(Sema &sema, const EntryCall &entry)
        : sema(sema), context(sema.Context), entry(entry), make{context, entry.location} {}

    FunctionDecl *define() const {
        QualType result =
            returnsThroughPointer(context, entry) ? context.VoidTy : entry.resultType();
        /* A solve gives any number as a double, and only C's types tell its sign. */
        if (entry.mode == Mode::Solve && !result->isVoidType())
            result = context.DoubleTy;
        FunctionDecl *wrapper =
            make.function(newName(), SC_Static, result, parameterTypes(), false);
        /* The target's features decide how vectors are passed, and what can be inlined. */
        if (auto *target = entry.function ? entry.function->getAttr<TargetAttr>() : nullptr)
            wrapper->addAttr(target->clone(context));

        EnterExpressionEvaluationContext evaluated(
            sema, Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
        Expr *call = plainCall(wrapper->parameters());
        if (returnsThroughPointer(context, entry))
            call = make.assign(make.dereference(make.valueOf(wrapper->parameters().back())), call);
        else if (!context.hasSameType(result, entry.resultType()))
            call = make.cast(call, result,
                             call->getType()->isIntegerType() ? CK_IntegralToFloating
                                                              : CK_FloatingCast);
        make.define(wrapper, sema.MaybeCreateExprWithCleanups(call));
        return wrapper;
    }

private:
    Sema &sema;
    ASTContext &context;
    const EntryCall &entry;
    Syntax make;

    /* It ends in a number, and the halves of split mode compare the rest. */
    std::string newName() const {
        static unsigned serial;
        StringRef fn = entry.function && entry.function->getIdentifier() ? entry.function->getName()
                                                                         : "indirect";
        std::string name = ("__ad_entry_" + fn + "_" + Twine(serial++)).str();
        bool isPrecompiled = context.Idents.get(name).isFromAST();
        return isPrecompiled ? newName() : name;
    }

    SmallVector<QualType> parameterTypes() const {
        SmallVector<QualType> types;
        if (entry.callable)
            types.push_back(entry.callable->getType());
        for (const Group &group : entry.groups) {
            if (!isScalar(context, group.type))
                types.push_back(context.getPointerType(group.type));
            else /* the lengths in a variably modified type are not in the wrapper's scope */
                types.push_back(group.type->isVariablyModifiedType() ? context.VoidPtrTy
                                                                     : group.type);
        }
        if (returnsThroughPointer(context, entry))
            types.push_back(context.getPointerType(entry.resultType()));
        return types;
    }

    /* The default argument promotions, for what fn takes through `...`. */
    Expr *promoted(Expr *value) const {
        QualType type = value->getType();
        if (type->isSpecificBuiltinType(BuiltinType::Float) || type->isHalfType())
            return make.cast(value, context.DoubleTy, CK_FloatingCast);
        if (context.isPromotableIntegerType(type))
            return make.cast(value, context.getPromotedIntegerType(type), CK_IntegralCast);
        return value;
    }

    Expr *convertedLike(CastExpr *toBase, Expr *pointer) const {
        CXXCastPath path(toBase->path());
        return ImplicitCastExpr::Create(context, toBase->getType(), CK_UncheckedDerivedToBase,
                                        pointer, &path, VK_PRValue, {});
    }

    /* As in a plain call, with clang's own diagnostics. */
    Expr *copyOf(Expr *object, QualType type) const {
        auto parameter = InitializedEntity::InitializeParameter(context, type, false);
        Expr *copy = sema.PerformCopyInitialization(parameter, make.at, object).get();
        return copy ? copy : make.zero(type);
    }

    Expr *memberCall(CXXMethodDecl *method, Expr *object, ArrayRef<Expr *> arguments) const {
        Expr *callee = MemberExpr::CreateImplicit(context, object, /*IsArrow=*/true, method,
                                                  context.BoundMemberTy, VK_PRValue, OK_Ordinary);
        return CXXMemberCallExpr::Create(context, callee, arguments, entry.resultType(), VK_PRValue,
                                         make.at, {});
    }

    Expr *plainCall(ArrayRef<ParmVarDecl *> parameters) const {
        Expr *callable = entry.callable ? make.valueOf(takeFirst(parameters)) : nullptr;
        SmallVector<Expr *> arguments;
        for (auto [group, parameter] : llvm::zip(entry.groups, parameters)) {
            Expr *value = make.valueOf(parameter);
            if (!isScalar(context, group.type))
                value = make.load(make.dereference(value));
            else if (group.type->isVariablyModifiedType())
                value = make.bitCast(value, group.type);
            else if (group.toBase)
                value = convertedLike(group.toBase, value);
            bool isDeclared = arguments.size() < entry.prototype->getNumParams();
            if (isDeclared && entry.prototype->getParamType(arguments.size())->isReferenceType())
                value = make.dereference(value);
            else if (group.isCopied)
                value = copyOf(make.dereference(value),
                               entry.prototype->getParamType(arguments.size()));
            arguments.push_back(isDeclared ? value : promoted(value));
        }
        if (auto *method = entry.method())
            return callable ? memberCall(method, callable, arguments)
                            : memberCall(method, arguments[0], ArrayRef(arguments).drop_front());
        return make.call(entry.function
                             ? make.addressOf(entry.function, QualType(entry.prototype, 0))
                             : callable,
                         arguments, entry.resultType());
    }
};

} // namespace

/* A bool is one bit in IR but a byte in memory, so clang must be the one to store it. */
bool returnsThroughPointer(const ASTContext &context, const EntryCall &entry) {
    QualType result = entry.resultType();
    return !result->isVoidType() &&
           (!isScalar(context, result) || (result->isBooleanType() && entry.primal));
}

FunctionDecl *defineWrapper(Sema &sema, const EntryCall &entry) {
    return Wrapper(sema, entry).define();
}

} // namespace ad
