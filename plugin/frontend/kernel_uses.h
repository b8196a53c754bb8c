/* What code reaches, and what it does with memory, as far as its syntax tells. */
#ifndef AD_PLUGIN_FRONTEND_KERNEL_USES_H
#define AD_PLUGIN_FRONTEND_KERNEL_USES_H

#include "runtime/cuda/launch.h"

#include <clang/AST/Expr.h>
#include <llvm/ADT/SetVector.h>

namespace ad {
using namespace clang;

/* Visits parents before their children. */
void forEachNode(const Stmt *node, llvm::function_ref<void(const Stmt *)> visit);
/* The same for the code of a function, or the initialiser of a variable. */
void forEachNode(const Decl *declaration, llvm::function_ref<void(const Stmt *)> visit);

/* The function or the global that a node names, or null. */
Decl *namedBy(const Stmt *node);
/* The root, and what it names at any depth. What `isClosed` is listed, but not looked into. */
llvm::SetVector<Decl *> reachedFrom(Decl *root, llvm::function_ref<bool(const Decl *)> isClosed);

/* Whether variables, and the memory behind pointer parameters, are read or written. Kernels often
 * lack `const`. */
class Uses {
public:
    void add(const Decl *code);
    LeafKind kindOf(const Decl *declaration) const;

private:
    enum : unsigned { Reads = 1, Writes = 2 };

    void classify(const Stmt *node);
    void claimConversion(const ImplicitCastExpr *conversion);
    void claimObject(const Expr *object, unsigned kind);
    void claimTarget(const Expr *pointer, unsigned kind);

    llvm::DenseMap<const DeclRefExpr *, unsigned> claimed;
    llvm::DenseMap<const Decl *, unsigned> kindsOf;
};

} // namespace ad

#endif
