/* A compiler of its own keeps the rules apart from the program's names, macros and language. */
#include "plugin/frontend/mpi_family.h"

#include "plugin/frontend/compat.h"
#include "plugin/frontend/syntax.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

extern "C" const char mpi_sources[];

namespace ad {
namespace {

const NamedDecl *declarationOf(ASTContext &context, const IdentifierInfo *name) {
    DeclContextLookupResult found = context.getTranslationUnitDecl()->lookup(name);
    return found.empty() ? nullptr : found.front();
}

bool callsMpi(ASTContext &context) {
    SmallVector<const IdentifierInfo *> names; /* a look-up may add to the table */
    for (const auto &entry : context.Idents)
        if (entry.getKey().starts_with("MPI_"))
            names.push_back(entry.getValue());
    return llvm::any_of(names, [&](const IdentifierInfo *name) {
        auto *function = dyn_cast_or_null<FunctionDecl>(declarationOf(context, name));
        return function && function->isReferenced();
    });
}

void mountSources(PreprocessorOptions &preprocessor) {
    for (const char *at = mpi_sources; *at;) {
        StringRef name = at, text = name.end() + 1;
        preprocessor.addRemappedFile(("/libad/" + name).str(),
                                     llvm::MemoryBuffer::getMemBuffer(text, name).release());
        at = text.end() + 1;
    }
}

void configure(CompilerInstance &own, CompilerInstance &program, StringRef mpiFolder) {
    const char *const arguments[] = {"-std=gnu11",
                                     "-fgnuc-version=4.2.1",
                                     "-O2",
                                     "-disable-llvm-passes",
                                     "-pic-level",
                                     "2",
                                     "-funwind-tables=2",
                                     "-fno-caret-diagnostics",
                                     "-triple",
                                     program.getTargetOpts().Triple.c_str(),
                                     "/libad/runtime/mpi/family.c"};
    CompilerInvocation::CreateFromArgs(own.getInvocation(), arguments, program.getDiagnostics());
    own.getTargetOpts() = program.getTargetOpts();
    HeaderSearchOptions &search = own.getHeaderSearchOpts() = program.getHeaderSearchOpts();
    llvm::erase_if(search.UserEntries,
                   [](const auto &entry) { return entry.Group == frontend::Quoted; });
    for (StringRef folder : {StringRef("/libad"), StringRef("/libad/runtime/include"), mpiFolder})
        search.UserEntries.emplace(search.UserEntries.begin(), folder, frontend::Angled, false,
                                   true);
    /* Some libraries choose between interfaces by a macro. */
    for (const auto &macro : program.getPreprocessorOpts().Macros)
        if (StringRef(macro.first).split('=').first.contains("MPI"))
            own.getPreprocessorOpts().Macros.push_back(macro);
    mountSources(own.getPreprocessorOpts());
}

/* Empty for a header that lacks part of MPI, as a stub for serial builds does. */
std::string compileRules(CompilerInstance &program, StringRef mpiFolder) {
    llvm::LLVMContext context;
    CompilerInstance own;
    configure(own, program, mpiFolder);
    useRealFiles(own);
    own.createDiagnostics(new DiagnosticConsumer);
    EmitLLVMOnlyAction action(&context);
    std::unique_ptr<llvm::Module> rules = own.ExecuteAction(action) ? action.takeModule() : nullptr;
    std::string bitcode;
    llvm::raw_string_ostream stream(bitcode);
    if (rules)
        llvm::WriteBitcodeToFile(*rules, stream);
    return bitcode;
}

VarDecl *carrierOf(ASTContext &context, StringRef bitcode, SourceLocation location) {
    Syntax make{context, location};
    VarDecl *variable = make.keptVariable("__ad_mpi_family", make.characters(bitcode));
    variable->addAttr(NoDebugAttr::CreateImplicit(context));
    /* Sanitizers leave this section alone, and it reaches no object file. */
    variable->addAttr(SectionAttr::CreateImplicit(context, "llvm.metadata"));
    return variable;
}

} // namespace

void addMpiFamily(CompilerInstance &compiler) {
    ASTContext &context = compiler.getASTContext();
    const NamedDecl *handle = declarationOf(context, &context.Idents.get("MPI_Comm"));
    if (!handle || compiler.getDiagnostics().hasErrorOccurred() ||
        compiler.getLangOpts().CUDAIsDevice || !callsMpi(context))
        return;
    StringRef header =
        context.getSourceManager().getPresumedLoc(handle->getLocation()).getFilename();
    StringRef folder = llvm::sys::path::parent_path(header);
    std::string bitcode = compileRules(compiler, folder.empty() ? "." : folder);
    if (!bitcode.empty())
        compiler.getASTConsumer().HandleTopLevelDecl(
            DeclGroupRef(carrierOf(context, bitcode, handle->getLocation())));
}

} // namespace ad
