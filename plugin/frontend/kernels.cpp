/* From each entry call's function, follows the names in the code to kernels, and stops at functions with a rule
 * for that mode. A kernel gets the derivatives of the modes that reach it, for the largest block it is launched with. */
#include "plugin/frontend/kernels.h"

#include "plugin/frontend/kernel_uses.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

namespace ad {
namespace {

bool isNamed(const Decl *declaration, StringRef prefix) {
    return identifierOf(declaration).starts_with(prefix);
}

bool isKernel(const Decl *declaration) {
    return declaration->getMostRecentDecl()->hasAttr<CUDAGlobalAttr>();
}

unsigned threadsOf(const ASTContext &context, const CUDAKernelCallExpr *launch) {
    const CallExpr *configuration = launch->getConfig();
    Expr::EvalResult block;
    if (!configuration || configuration->getNumArgs() < 2 || configuration->isValueDependent() ||
        !configuration->getArg(1)->EvaluateAsRValue(block, context) || !block.Val.isStruct())
        return MOST_BLOCK_THREADS;
    uint64_t threads = 1;
    for (unsigned i = 0; i < block.Val.getStructNumFields(); i++)
        threads *= block.Val.getStructField(i).getInt().getLimitedValue(MOST_BLOCK_THREADS);
    return std::min<uint64_t>(threads, MOST_BLOCK_THREADS);
}

/* The largest block of each kernel. One that is named outside a launch may get any. */
void noteBlocks(const ASTContext &context, const Decl *code,
                llvm::DenseMap<const Decl *, unsigned> &threads) {
    llvm::DenseMap<const Stmt *, unsigned> launched;
    forEachNode(code, [&](const Stmt *node) {
        if (auto *launch = dyn_cast<CUDAKernelCallExpr>(node))
            launched[launch->getCallee()->IgnoreParenImpCasts()] = threadsOf(context, launch);
        if (Decl *named = namedBy(node); named && isKernel(named))
            threads[named] = std::max<unsigned>(threads[named], launched.contains(node)
                                                                    ? launched[node]
                                                                    : unsigned{MOST_BLOCK_THREADS});
    });
}

} // namespace

void Kernels::noteEntryCall(const EntryCall &entry) {
    Modes modes = entry.mode == Mode::Forward                          ? Tangent
                  : entry.fillsArray() && entry.mode != Mode::Gradient ? BothModes
                                                                       : Adjoint;
    auto add = [&](const Stmt *node) {
        if (Decl *named = namedBy(node); isa_and_nonnull<FunctionDecl>(named))
            roots[named] |= modes;
    };
    if (entry.function)
        roots[entry.function] |= modes;
    forEachNode(entry.callable, add);
    for (const Group &group : entry.groups)
        if (group.type->isFunctionPointerType())
            forEachNode(group.value, add);
}

void Kernels::noteDeclaration(Decl *declaration) {
    if (isNamed(declaration, "__ad_marked_kernel_"))
        roots[declaration] = BothModes;
    Modes modes = isNamed(declaration, "__ad_rule_tangent_")    ? Modes{Tangent}
                  : isNamed(declaration, "__ad_rule_adjoint_")  ? Modes{Adjoint}
                  : isNamed(declaration, "__ad_rule_inactive_") ? Modes{BothModes}
                                                                : Modes{};
    if (modes) /* the ruled function is the first that a rule names */
        forEachNode(declaration, [&](const Stmt *node) {
            if (Decl *named = namedBy(node))
                ruled[named] |= std::exchange(modes, 0);
        });
}

SmallVector<FunctionDecl *> Kernels::describe(ASTContext &context) const {
    llvm::MapVector<Decl *, Modes> launched;
    llvm::DenseMap<const Decl *, unsigned> threads;
    bool copies = false;
    for (Modes mode : {Tangent, Adjoint})
        for (auto [root, modes] : roots) {
            if (!(modes & mode))
                continue;
            auto isClosed = [&](const Decl *at) { return isKernel(at) || ruled.lookup(at) & mode; };
            for (Decl *reached : reachedFrom(root, isClosed)) {
                if (isKernel(reached))
                    launched[reached] |= ruled.lookup(reached) & mode ? 0 : mode;
                else if (!isClosed(reached))
                    noteBlocks(context, reached, threads);
                copies |= mode == Adjoint && isNamed(reached, "cudaMemcpy");
            }
        }
    SmallVector<FunctionDecl *> descriptions;
    for (auto [kernel, modes] : launched)
        if (FunctionDecl *definition = cast<FunctionDecl>(kernel)->getDefinition();
            definition && modes)
            descriptions.push_back(describeKernel(
                context, definition, modes,
                threads.contains(kernel) ? threads[kernel] : unsigned{MOST_BLOCK_THREADS}));
    if (copies)
        descriptions.push_back(describeCopyKernel(context));
    llvm::erase(descriptions, nullptr);
    return descriptions;
}

} // namespace ad
