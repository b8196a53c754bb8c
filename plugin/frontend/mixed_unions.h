/* The unions of a file that may hold either a pointer or a floating number. */
#ifndef AD_PLUGIN_FRONTEND_MIXED_UNIONS_H
#define AD_PLUGIN_FRONTEND_MIXED_UNIONS_H

#include <clang/AST/Decl.h>

#include <string>

namespace ad {

bool isMixedUnion(const clang::TagDecl *tag);
/* What the name of its type in the IR ends with, before any number. A later typedef may give it one. */
std::string nameInIR(const clang::TagDecl *tag);

} // namespace ad

#endif
