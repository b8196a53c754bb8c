/* Recognises Enzyme's names, and knows our spelling of those that are refused. */
#include "plugin/frontend/enzyme.h"

#include <llvm/ADT/StringSwitch.h>

namespace ad {

/* The functions are declared once for each prototype, with any suffix. */
static const char *ourSpelling(StringRef name) {
    return llvm::StringSwitch<const char *>(name)
        .StartsWith("__enzyme_fwdsplit", "use '__ad_fwddiff'")
        .StartsWith("__enzyme_batch", "use a loop, or '__ad_jacobian' with 'ad_batch'")
        .StartsWith("__enzyme_ignore_derivatives", "use '__ad_stop'")
        .StartsWith("__enzyme_register_splitderivative", "use 'AD_TANGENT_RULE'")
        .Case("enzyme_dup_return", "write 'ad_tangent, &t', or 'ad_seed, s'")
        .Case("enzyme_noret", "remove it, and declare the result 'void'")
        .Case("enzyme_byref", "pass the value itself")
        .Case("enzyme_interleave", "put each shadow right after its value")
        .Default(nullptr);
}

bool hasEnzymeName(const Decl *declaration) {
    return identifierOf(declaration).starts_with("__enzyme_");
}

std::optional<Mode> enzymeMode(StringRef function) {
    return llvm::StringSwitch<std::optional<Mode>>(function)
        .StartsWith("__enzyme_autodiff", Mode::Reverse)
        .StartsWith("__enzyme_fwddiff", Mode::Forward)
        .StartsWith("__enzyme_augmentfwd", Mode::Augment)
        .StartsWith("__enzyme_reverse", Mode::Adjoint)
        .Default(std::nullopt);
}

static const VarDecl *asEnzymeVariable(const Decl *declaration) {
    auto *variable = dyn_cast<VarDecl>(declaration);
    return variable && identifierOf(variable).starts_with("enzyme_") &&
                   variable->hasGlobalStorage() && variable->getType()->isIntegerType()
               ? variable
               : nullptr;
}

const VarDecl *enzymeVariableIn(const Expr *argument) {
    argument = argument->IgnoreParenCasts();
    if (auto *unary = dyn_cast<UnaryOperator>(argument); unary && unary->getOpcode() == UO_AddrOf)
        argument = unary->getSubExpr()->IgnoreParens();
    auto *name = dyn_cast<DeclRefExpr>(argument);
    return name ? asEnzymeVariable(name->getDecl()) : nullptr;
}

std::optional<Marker> enzymeMarker(const Decl *declaration) {
    if (!asEnzymeVariable(declaration))
        return std::nullopt;
    StringRef name = identifierOf(declaration);
    if (ourSpelling(name))
        return Marker::Unsupported;
    return llvm::StringSwitch<std::optional<Marker>>(name)
        .Case("enzyme_const", Marker::Const)
        .Case("enzyme_dup", Marker::Dup)
        .Case("enzyme_dupnoneed", Marker::DupNoNeed)
        .Case("enzyme_dupv", Marker::DupV)
        .Case("enzyme_dupnoneedv", Marker::DupV)
        .Case("enzyme_out", Marker::Out)
        .Case("enzyme_width", Marker::Width)
        .Case("enzyme_runtime_activity", Marker::RuntimeActivity)
        .Case("enzyme_nofree", Marker::Keep)
        .Default(std::nullopt);
}

bool refuseEnzymeName(ASTContext &context, const Expr *at, const NamedDecl *name) {
    const char *spelling = ourSpelling(name->getName());
    return reportError(context, at, "Enzyme's %0 has no meaning in libad; %1", name,
                       spelling ? spelling : "remove it, or see <ad.h> for what there is");
}

} // namespace ad
