/* The bodies of std::string's members. */
#ifndef AD_PLUGIN_FRONTEND_STRING_MEMBERS_H
#define AD_PLUGIN_FRONTEND_STRING_MEMBERS_H

namespace clang {
class Sema;
}

namespace ad {

/* At the end of a file, before the code generator finishes it. */
void instantiateStrings(clang::Sema &sema);

} // namespace ad

#endif
