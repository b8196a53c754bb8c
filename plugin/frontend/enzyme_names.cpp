/* Recognises Enzyme's names, and knows our spelling of those that are refused. */
#include "plugin/frontend/enzyme.h"

#include <llvm/ADT/StringSwitch.h>

namespace ad {

/* The functions are declared once for each prototype, with any suffix. */
static const char *ourSpelling(StringRef name) {
    return llvm::StringSwitch<const char *>(name)
        .StartsWith("__enzyme_augmentfwd", "use '__ad_augment'")
        .StartsWith("__enzyme_augmentsize", "use '__ad_augment', which allocates its own tape")
        .StartsWith("__enzyme_reverse", "use '__ad_reverse'")
        .StartsWith("__enzyme_fwdsplit", "use '__ad_fwddiff'")
        .StartsWith("__enzyme_batch", "use a loop, or '__ad_jacobian' with 'ad_batch'")
        .StartsWith("__enzyme_virtualreverse", "pass the function itself, as it needs no shadow")
        .StartsWith("__enzyme_ignore_derivatives", "use '__ad_stop'")
        .StartsWith("__enzyme_inactive_global", "read the global through '__ad_stop'")
        .StartsWith("__enzyme_register_splitderivative", "use 'AD_TANGENT_RULE'")
        .Case("enzyme_primal_return", "write 'ad_primal, &y'")
        .Case("enzyme_const_return", "write 'ad_seed, 0'")
        .Case("enzyme_dup_return", "write 'ad_tangent, &t', or 'ad_seed, s'")
        .Case("enzyme_active_return", "remove it, or write 'ad_seed, s'")
        .Case("enzyme_noret", "remove it, and declare the result 'void'")
        .Case("enzyme_tape", "pass the tape of '__ad_augment' to '__ad_reverse'")
        .Case("enzyme_allocated", "use '__ad_augment', which allocates its own tape")
        .Case("enzyme_nofree", "write 'ad_keep'")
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
        .Default(std::nullopt);
}

std::optional<Marker> enzymeMarker(const Decl *declaration) {
    StringRef name = identifierOf(declaration);
    auto *variable = dyn_cast<VarDecl>(declaration);
    if (!name.starts_with("enzyme_") || !variable || !variable->hasGlobalStorage() ||
        !variable->getType()->isIntegerType())
        return std::nullopt;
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
        .Default(std::nullopt);
}

bool refuseEnzymeName(ASTContext &context, const Expr *at, const NamedDecl *name) {
    const char *spelling = ourSpelling(name->getName());
    return reportError(context, at, "Enzyme's %0 has no meaning in libad; %1", name,
                       spelling ? spelling : "remove it, or see <ad.h> for what there is");
}

} // namespace ad
