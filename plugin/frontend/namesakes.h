/* Functions of the program's own that may have the name of one in libm. */
#ifndef AD_PLUGIN_FRONTEND_NAMESAKES_H
#define AD_PLUGIN_FRONTEND_NAMESAKES_H

#include <clang/AST/ASTContext.h>

#include <string>

namespace ad {

/* Their names, one to a line. */
std::string listNamesakes(const clang::ASTContext &context);

} // namespace ad

#endif
