/* Names in clang's AST, and errors at a place in it. */
#ifndef AD_PLUGIN_FRONTEND_AST_H
#define AD_PLUGIN_FRONTEND_AST_H

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/Diagnostic.h>

namespace ad {
using namespace clang;

/* Empty for null, and for an operator or whatever else has no plain name. */
inline StringRef identifierOf(const Decl *declaration) {
    auto *named = dyn_cast_or_null<NamedDecl>(declaration);
    return named && named->getIdentifier() ? named->getName() : "";
}

/* The name in `f`, `&f` or `*f`, under any casts, if it is a function's. */
inline DeclRefExpr *functionName(Expr *expression) {
    expression = expression->IgnoreParenCasts();
    if (auto *unary = dyn_cast<UnaryOperator>(expression))
        if (unary->getOpcode() == UO_AddrOf || unary->getOpcode() == UO_Deref)
            return functionName(unary->getSubExpr());
    auto *name = dyn_cast<DeclRefExpr>(expression);
    return name && isa<FunctionDecl>(name->getDecl()) ? name : nullptr;
}

inline FunctionDecl *namedFunction(Expr *expression) {
    DeclRefExpr *name = functionName(expression);
    return name ? cast<FunctionDecl>(name->getDecl()) : nullptr;
}

/* Both return false, so that a check can end with them. */
template <unsigned N, typename... Arguments>
bool reportError(ASTContext &context, SourceLocation at, const char (&format)[N],
                 const Arguments &...arguments) {
    DiagnosticsEngine &diagnostics = context.getDiagnostics();
    unsigned id = diagnostics.getCustomDiagID(DiagnosticsEngine::Error, format);
    (void)(diagnostics.Report(at, id) << ... << arguments);
    return false;
}

template <unsigned N, typename... Arguments>
bool reportError(ASTContext &context, const Expr *at, const char (&format)[N],
                 const Arguments &...arguments) {
    return reportError(context, at->getBeginLoc(), format, arguments..., at->getSourceRange());
}

} // namespace ad

#endif
