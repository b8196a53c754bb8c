/* Where the function pointers of a C file go, as far as its types tell. */
#ifndef AD_PLUGIN_FRONTEND_CALLEE_FLOW_H
#define AD_PLUGIN_FRONTEND_CALLEE_FLOW_H

#include <clang/AST/ASTContext.h>

#include <string>

namespace ad {

/* The edges, as plugin/session/callees.c reads them. None for C++, whose methods and closures do not
 * follow these rules. */
std::string describeCalleeFlow(clang::ASTContext &context);

} // namespace ad

#endif
