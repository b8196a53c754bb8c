/* Makes well-typed expressions and declarations, all at one place in the source. */
#ifndef AD_PLUGIN_FRONTEND_SYNTAX_H
#define AD_PLUGIN_FRONTEND_SYNTAX_H

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>

namespace ad {
using namespace clang;

struct Syntax {
    ASTContext &context;
    SourceLocation at;

    Expr *cast(Expr *value, QualType type, CastKind kind) const {
        return ImplicitCastExpr::Create(context, type, kind, value, nullptr, VK_PRValue, {});
    }

    Expr *bitCast(Expr *pointer, QualType type) const { return cast(pointer, type, CK_BitCast); }

    Expr *load(Expr *object) const {
        return cast(object, object->getType().getUnqualifiedType(), CK_LValueToRValue);
    }

    Expr *object(VarDecl *variable) const {
        return new (context)
            DeclRefExpr(context, variable, false, variable->getType(), VK_LValue, at);
    }

    Expr *valueOf(ParmVarDecl *parameter) const { return load(object(parameter)); }

    Expr *addressOf(FunctionDecl *function, QualType type) const {
        Expr *name = new (context) DeclRefExpr(context, function, false, type, VK_PRValue, at);
        return cast(name, context.getPointerType(type), CK_FunctionToPointerDecay);
    }

    Expr *addressOf(FunctionDecl *function) const {
        return addressOf(function, function->getType());
    }

    Expr *unary(UnaryOperatorKind kind, Expr *operand, QualType type, ExprValueKind value) const {
        return UnaryOperator::Create(context, operand, kind, type, value, OK_Ordinary, at, false,
                                     {});
    }

    Expr *dereference(Expr *pointer) const {
        return unary(UO_Deref, pointer, pointer->getType()->getPointeeType(), VK_LValue);
    }

    Expr *address(Expr *object) const {
        return unary(UO_AddrOf, object, context.getPointerType(object->getType()), VK_PRValue);
    }

    Expr *binary(BinaryOperatorKind kind, Expr *left, Expr *right, QualType type) const {
        return BinaryOperator::Create(context, left, right, kind, type, VK_PRValue, OK_Ordinary, at,
                                      {});
    }

    Expr *assign(Expr *object, Expr *value) const {
        return binary(BO_Assign, object, value, object->getType());
    }

    /* (type *)((char *)pointer + offset) */
    Expr *pointerAt(Expr *pointer, int64_t offset, QualType type) const {
        QualType bytes = context.getPointerType(context.CharTy);
        return bitCast(binary(BO_Add, bitCast(pointer, bytes), integer(offset), bytes),
                       context.getPointerType(type));
    }

    /* (int)!!pointer */
    Expr *isSet(Expr *pointer) const {
        return cast(cast(pointer, context.BoolTy, CK_PointerToBoolean), context.IntTy,
                    CK_IntegralCast);
    }

    /* A value that is computed once, as a step of a `sequence`, for the steps after it. */
    Expr *once(Expr *value) const {
        return new (context) OpaqueValueExpr(at, value->getType(), VK_PRValue, OK_Ordinary, value);
    }

    /* Has the value of its last step. */
    Expr *sequence(ArrayRef<Expr *> steps) const {
        bool hasValue = !steps.back()->getType()->isVoidType();
        return PseudoObjectExpr::Create(context, integer(0), steps,
                                        hasValue ? steps.size() - 1
                                                 : unsigned{PseudoObjectExpr::NoResult});
    }

    /* &(type){value} */
    Expr *temporary(Expr *value, QualType type) const {
        return address(new (context) CompoundLiteralExpr(
            at, context.getTrivialTypeSourceInfo(type, at), type, VK_LValue, value, false));
    }

    Expr *zero(QualType type) const { return new (context) ImplicitValueInitExpr(type); }
    Expr *zeroed(QualType type) const { return temporary(zero(type), type); }

    Expr *integer(uint64_t value) const {
        QualType type = context.getPointerDiffType();
        return IntegerLiteral::Create(context, llvm::APInt(context.getIntWidth(type), value), type,
                                      at);
    }

    Expr *sizeOf(QualType type) const {
        return integer(context.getTypeSizeInChars(type).getQuantity());
    }

    Expr *characters(StringRef text) const {
        QualType array = context.getStringLiteralArrayType(context.CharTy, text.size());
        return StringLiteral::Create(context, text, StringLiteralKind::Ordinary, false, array, at);
    }

    Expr *string(StringRef text) const {
        Expr *array = characters(text);
        return cast(array, context.getArrayDecayedType(array->getType()), CK_ArrayToPointerDecay);
    }

    /* (void *)function */
    Expr *untyped(FunctionDecl *function) const {
        return bitCast(addressOf(function), context.VoidPtrTy);
    }

    Expr *call(Expr *callee, ArrayRef<Expr *> arguments, QualType result) const {
        return CallExpr::Create(context, callee, arguments, result, VK_PRValue, at, {});
    }

    FunctionDecl *function(StringRef name, StorageClass storage, QualType result,
                           ArrayRef<QualType> parameterTypes, bool variadic) const {
        FunctionProtoType::ExtProtoInfo details;
        details.Variadic = variadic;
        QualType type = context.getFunctionType(result, parameterTypes, details);
        auto *function = FunctionDecl::Create(context, context.getTranslationUnitDecl(), at, at,
                                              &context.Idents.get(name), type, nullptr, storage);
        SmallVector<ParmVarDecl *> parameters;
        for (QualType parameterType : parameterTypes) {
            parameters.push_back(ParmVarDecl::Create(context, function, at, at, nullptr,
                                                     parameterType, nullptr, SC_None, nullptr));
            parameters.back()->setScopeInfo(0, parameters.size() - 1);
        }
        function->setParams(parameters);
        if (context.getLangOpts().CPlusPlus) /* the passes know it by this name */
            function->addAttr(AsmLabelAttr::CreateImplicit(context, name));
        if (context.getLangOpts().CUDA) {
            function->addAttr(CUDAHostAttr::CreateImplicit(context));
            function->addAttr(CUDADeviceAttr::CreateImplicit(context));
        }
        return function;
    }

    /* Gives a function the body that evaluates `value`, and returns it if there is a result. */
    void define(FunctionDecl *function, Expr *value) const {
        Stmt *body = value;
        if (!function->getReturnType()->isVoidType())
            body = ReturnStmt::Create(context, at, value, nullptr);
        function->setBody(CompoundStmt::Create(context, body, {}, at, at));
    }

    /* (void *[]){pointers}, as an initialiser */
    Expr *list(ArrayRef<Expr *> pointers) const {
        auto *list = new (context) InitListExpr(context, at, pointers, at);
        list->setType(context.getConstantArrayType(
            context.VoidPtrTy, llvm::APInt(32, pointers.size()), nullptr, {}, 0));
        return list;
    }

    /* A static variable that reaches the passes under this name, though nothing uses it. */
    VarDecl *keptVariable(StringRef name, Expr *value) const {
        auto *variable =
            VarDecl::Create(context, context.getTranslationUnitDecl(), at, at,
                            &context.Idents.get(name), value->getType(), nullptr, SC_Static);
        variable->setInit(value);
        variable->addAttr(UsedAttr::CreateImplicit(context));
        variable->addAttr(AsmLabelAttr::CreateImplicit(context, name));
        return variable;
    }
};

} // namespace ad

#endif
