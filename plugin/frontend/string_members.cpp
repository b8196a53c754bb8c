/* Before C++20, libstdc++ declares `extern template class basic_string<char>`, so that the members are only
 * in the compiled library. But a string points into itself or to the heap, and the shadow of an object
 * that holds one must follow. So the file gets the members that it uses, as it does from C++20 on. */
#include "plugin/frontend/string_members.h"

#include "plugin/frontend/ast.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Sema/Sema.h>

namespace ad {
namespace {

template <typename Found> Found *lookUp(const DeclContext *scope, StringRef name) {
    if (!scope)
        return nullptr;
    return scope->lookup(&scope->getParentASTContext().Idents.get(name)).find_first<Found>();
}

using Members = SmallVector<CXXMethodDecl *>;

void collectExternal(const DeclContext *record, Members &members) {
    for (Decl *declaration : record->decls()) {
        auto *member = dyn_cast<CXXMethodDecl>(declaration);
        if (member &&
            member->getTemplateSpecializationKind() == TSK_ExplicitInstantiationDeclaration)
            members.push_back(member);
        else if (auto *nested = dyn_cast<CXXRecordDecl>(declaration))
            collectExternal(nested, members);
    }
}

Members externalMembers(const NamespaceDecl *scope, ArrayRef<StringRef> templates) {
    Members members;
    for (StringRef name : templates)
        if (auto *pattern = lookUp<ClassTemplateDecl>(scope, name))
            for (const ClassTemplateSpecializationDecl *instance : pattern->specializations())
                collectExternal(instance, members);
    return members;
}

/* The rest of a stream stays in the library, and rules/libc.c describes it. */
bool makesString(const CXXMethodDecl *member) {
    static const StringRef names[] = {"str",   "get_allocator", "_M_high_mark",
                                      "pbase", "pptr",          "egptr"};
    return member->param_empty() && llvm::is_contained(names, identifierOf(member));
}

bool isUsed(const FunctionDecl *member) { return member->isUsed(/*CheckUsedAttr=*/false); }

} // namespace

void instantiateStrings(Sema &sema) {
    auto *library = lookUp<NamespaceDecl>(sema.Context.getTranslationUnitDecl(), "std");
    /* The strings of the old ABI share a variable in the library. */
    auto *newAbi = lookUp<NamespaceDecl>(library, "__cxx11");
    Members members = externalMembers(newAbi, {"basic_string"});
    members.append(externalMembers(library, {"allocator"}));
    llvm::copy_if(
        externalMembers(newAbi, {"basic_ostringstream", "basic_stringbuf", "basic_stringstream"}),
        std::back_inserter(members), makesString);
    llvm::copy_if(externalMembers(library, {"basic_streambuf"}), std::back_inserter(members),
                  makesString);
    for (FunctionDecl *member : members)
        member->getMemberSpecializationInfo()->setTemplateSpecializationKind(
            TSK_ImplicitInstantiation);
    /* A body may use further members, which clang takes for instantiated long ago. */
    for (CXXMethodDecl **next; (next = llvm::find_if(members, isUsed)) != members.end();) {
        FunctionDecl *member = *next;
        members.erase(next);
        sema.InstantiateFunctionDefinition(member->getPointOfInstantiation(), member,
                                           /*Recursive=*/true);
    }
}

} // namespace ad
