/* Finds the kernels that the functions of entry calls launch, and describes them to the passes. The
 * compilations for the host and for the device see the same source, and so find the same. */
#ifndef AD_PLUGIN_FRONTEND_KERNELS_H
#define AD_PLUGIN_FRONTEND_KERNELS_H

#include "plugin/frontend/entry.h"

#include <llvm/ADT/MapVector.h>

namespace ad {

/* A set of derivatives of a kernel. */
using Modes = unsigned;
enum : Modes { Tangent = 1, Adjoint = 2, BothModes = Tangent | Adjoint };

class Kernels {
public:
    void noteEntryCall(const EntryCall &entry);
    /* Looks out for AD_KERNEL, and for rules, which hide the launches of their functions. */
    void noteDeclaration(Decl *declaration);
    /* Once all templates are instantiated. Returns functions for the code generator. */
    SmallVector<FunctionDecl *> describe(ASTContext &context) const;

private:
    llvm::MapVector<Decl *, Modes> roots;
    llvm::DenseMap<const Decl *, Modes> ruled;
};

/* kernel_description.cpp. Each returns a function that holds a description, or null after an error. */
FunctionDecl *describeKernel(ASTContext &context, FunctionDecl *kernel, Modes modes,
                             unsigned threads);
/* Asks for the kernel that reverses a copy within the device. */
FunctionDecl *describeCopyKernel(ASTContext &context);

} // namespace ad

#endif
