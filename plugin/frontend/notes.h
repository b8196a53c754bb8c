/* What only the AST tells of a whole file. The passes get each as lines of text: see plugin/session/notes.h. */
#ifndef AD_PLUGIN_FRONTEND_NOTES_H
#define AD_PLUGIN_FRONTEND_NOTES_H

#include <clang/AST/ASTContext.h>

#include <string>

namespace ad {

/* callee_flow.cpp: where function pointers go, as plugin/session/callees.c reads it. Nothing for C++, whose
 * methods and closures do not follow its rules. */
std::string describeCalleeFlow(clang::ASTContext &context);
/* namesakes.cpp: the program's own functions that may have the name of one in libm. */
std::string listNamesakes(const clang::ASTContext &context);

} // namespace ad

#endif
