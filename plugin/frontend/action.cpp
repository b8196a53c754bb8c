/* The clang plugin: sets up the compiler, and turns the entry calls of each declaration into
 * requests before the code generator sees it. */
#include "plugin/driver.h"
#include "plugin/frontend/entry.h"
#include "plugin/frontend/enzyme.h"
#include "plugin/frontend/kernels.h"
#include "plugin/frontend/mpi_family.h"
#include "plugin/frontend/notes.h"
#include "plugin/frontend/source_lines.h"
#include "plugin/frontend/string_members.h"
#include "plugin/frontend/types.h"
#include "plugin/frontend/user_rules.h"
#include "plugin/passes.h"

#include <clang/AST/RecursiveASTVisitor.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Path.h>

#include <dlfcn.h>

namespace ad {
namespace {

/* Turns the call's own node into parentheses around its replacement. Updating its parent would not
 * do: initialiser lists and OpenMP directives keep further pointers to it. */
void replaceCall(CallExpr *call, Expr *replacement) {
    static_assert(sizeof(ParenExpr) <= sizeof(CallExpr) + sizeof(Stmt *), "a call has a callee");
    SourceRange range = call->getSourceRange();
    new (call) ParenExpr(range.getBegin(), range.getEnd(), replacement);
}

/* Rewrites entry calls, and refuses every other use of an entry point or a marker.
 * The dynamic visitor would cost every compilation a thousand symbol look-ups for its vtable. */
class Rewriter : public RecursiveASTVisitor<Rewriter> {
public:
    Rewriter(CompilerInstance &compiler, Kernels &kernels) : compiler(compiler), kernels(kernels) {}

    bool usesEnzyme = false; /* the file has declared one of its functions */

    /* OpenMP moves its clauses' expressions there. */
    bool shouldVisitImplicitCode() const { return true; }

    /* Returns the wrappers that the declaration's requests name. */
    SmallVector<FunctionDecl *> rewrite(Decl *declaration) {
        TraverseDecl(declaration);
        if (auto *instance = dyn_cast<VarTemplateSpecializationDecl>(declaration);
            instance && !instance->isTemplated())
            TraverseStmt(instance->getInit()); /* which the visitor skips */
        return std::exchange(wrappers, {});
    }

    /* Each instance of a template comes as a declaration of its own. */
    bool TraverseDecl(Decl *declaration) {
        return !declaration || declaration->isTemplated() ||
               RecursiveASTVisitor::TraverseDecl(declaration);
    }

    bool TraverseCallExpr(CallExpr *call) {
        if (Expr *value = foldEnzymeCall(compiler.getSema(), call)) {
            replaceCall(call, value);
            return TraverseStmt(value);
        }
        std::optional<Mode> mode = entryMode(call->getDirectCallee());
        if (!mode)
            return RecursiveASTVisitor::TraverseCallExpr(call);
        for (Expr *argument : call->arguments())
            if (!markerOf(argument))
                TraverseStmt(argument);
        replaceCall(call, requestFor(call, *mode));
        return true;
    }

    /* `(void)marker` only keeps a warning quiet. */
    bool TraverseCStyleCastExpr(CStyleCastExpr *cast) {
        return (cast->getType()->isVoidType() && markerOf(cast->getSubExpr())) ||
               RecursiveASTVisitor::TraverseCStyleCastExpr(cast);
    }

    /* A constructor that clang writes comes as no declaration, yet it initialises the members. */
    bool VisitCXXConstructExpr(CXXConstructExpr *construction) {
        CXXConstructorDecl *constructor = construction->getConstructor();
        if (!constructor->isUserProvided() && constructor->hasBody() &&
            visitedConstructors.insert(constructor).second)
            for (CXXCtorInitializer *initialiser : constructor->inits())
                TraverseStmt(initialiser->getInit());
        return true;
    }

    /* What clang could not make sense of may have been an entry call. */
    bool TraverseRecoveryExpr(RecoveryExpr *) { return true; }

    bool VisitDeclRefExpr(DeclRefExpr *name) {
        ASTContext &context = compiler.getASTContext();
        bool isMarker = isMarkerList(name->getDecl()->getDeclContext()) ||
                        (usesEnzyme && enzymeMarker(name->getDecl()));
        if (isMarker && refused.insert(name).second)
            reportError(context, name,
                        "the marker %0 has no value; write it directly as an "
                        "argument of an entry call",
                        name->getDecl());
        if (entryMode(name->getDecl()) && refused.insert(name).second)
            reportError(context, name,
                        "%0 has no address; call it directly, or wrap the call in a "
                        "function",
                        name->getDecl());
        auto *function = dyn_cast<FunctionDecl>(name->getDecl());
        if (function && hasEnzymeName(function) && !function->isDefined() &&
            refused.insert(name).second)
            refuseEnzymeName(context, name, function);
        return true;
    }

private:
    Expr *requestFor(CallExpr *call, Mode mode) {
        ASTContext &context = compiler.getASTContext();
        std::optional<EntryCall> entry;
        if (!call->containsErrors())
            entry = readEntryCall(compiler.getSema(), call, mode);
        std::optional<Request> request;
        if (entry)
            request = entry->isEnzyme ? buildEnzymeRequest(compiler.getSema(), *entry, call)
                                      : buildRequest(compiler.getSema(), *entry, call->getType());
        if (!entry || !request)
            return new (context) ImplicitValueInitExpr(call->getType());
        kernels.noteEntryCall(*entry);
        wrappers.push_back(request->wrapper);
        if (request->residual)
            wrappers.push_back(request->residual);
        return request->call;
    }

    CompilerInstance &compiler;
    Kernels &kernels;
    SmallVector<FunctionDecl *> wrappers;
    llvm::SmallPtrSet<Expr *, 4> refused; /* some nodes are reached twice */
    llvm::SmallPtrSet<Decl *, 4> visitedConstructors;
};

/* Known only at the end of the file, but before the passes run. See plugin/session/notes.h. */
struct Notes {
    std::string calleeFlow, mixedUnions, namesakes;
};

/* What the name of its type in the IR ends with, before any number. A later typedef may give it one. */
std::string nameInIR(const TagDecl *tag) {
    if (tag->getIdentifier())
        return tag->getName().str();
    const TypedefNameDecl *alias = tag->getTypedefNameForAnonDecl();
    return alias ? alias->getName().str() : "anon";
}

class Consumer : public ASTConsumer {
public:
    Consumer(CompilerInstance &compiler, const Options &options, std::shared_ptr<Notes> notes)
        : compiler(compiler), notes(std::move(notes)), lines(compiler, options.before_link),
          rewriter(compiler, kernels) {}

    bool HandleTopLevelDecl(DeclGroupRef declarations) override {
        for (Decl *declaration : declarations) {
            notice(declaration);
            rewrite(declaration);
        }
        lines.remember(declarations);
        return true;
    }

    /* Instances of variable templates come this way too. */
    void HandleCXXStaticMemberVarInstantiation(VarDecl *variable) override { rewrite(variable); }

    void HandleTagDeclDefinition(TagDecl *tag) override {
        if (isMixedUnion(tag))
            mixedUnions.push_back(tag);
    }

    void HandleTranslationUnit(ASTContext &context) override {
        for (const TagDecl *tag : mixedUnions)
            notes->mixedUnions += nameInIR(tag) + "\n";
        if (hasRequests || compiler.getCodeGenOpts().PrepareForLTO) {
            addMpiFamily(compiler);
            if (!context.getDiagnostics().hasErrorOccurred()) {
                instantiateStrings(compiler.getSema());
                notes->calleeFlow = describeCalleeFlow(context);
                notes->namesakes = listNamesakes(context);
            }
        }
        if (context.getLangOpts().CUDA && !context.getDiagnostics().hasErrorOccurred())
            for (FunctionDecl *description : kernels.describe(context))
                define(description);
    }

private:
    void rewrite(Decl *declaration) {
        if (mayUseHeaderNames(declaration))
            for (FunctionDecl *wrapper : rewriter.rewrite(declaration))
                define(wrapper);
    }

    void define(Decl *definition) {
        hasRequests = true;
        lines.require();
        compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(definition));
    }

    void notice(Decl *declaration) {
        completeUserRule(declaration);
        kernels.noteDeclaration(declaration);
        for (Decl *definition : translateEnzymeRule(declaration))
            define(definition);
        rewriter.usesEnzyme = rewriter.usesEnzyme || declaresEnzymeName(declaration);
        if (isa<LinkageSpecDecl, NamespaceDecl>(declaration))
            for (Decl *member : cast<DeclContext>(declaration)->decls())
                notice(member);
        else if (entryMode(declaration))
            headerNames.push_back(declaration);
        else if (auto *list = dyn_cast<EnumDecl>(declaration); list && isMarkerList(list))
            llvm::append_range(headerNames, list->enumerators());
    }

    static bool declaresEnzymeName(Decl *declaration) {
        const FunctionDecl *function = declaration->getAsFunction();
        return function &&
               (hasEnzymeName(function) || llvm::any_of(function->noload_decls(), hasEnzymeName));
    }

    /* Spares a file without entry calls the walk over its AST. */
    bool mayUseHeaderNames(const Decl *declaration) const {
        auto *function = dyn_cast<FunctionDecl>(declaration);
        if (declaration->isFromASTFile() || (function && !function->doesThisDeclarationHaveABody()))
            return false;
        return rewriter.usesEnzyme || compiler.getASTContext().getExternalSource() ||
               llvm::any_of(headerNames, std::mem_fn(&Decl::isThisDeclarationReferenced));
    }

    CompilerInstance &compiler;
    std::shared_ptr<Notes> notes;
    SmallVector<const TagDecl *> mixedUnions;
    SourceLines lines;
    Kernels kernels;
    Rewriter rewriter;
    SmallVector<const Decl *> headerNames;
    bool hasRequests = false;
};

/* <ad.h> is in the folder `include` beside this library. */
void supplyHeader(CompilerInstance &compiler) {
    Dl_info library;
    if (!dladdr(reinterpret_cast<void *>(&supplyHeader), &library))
        return;
    std::string path = (llvm::sys::path::parent_path(library.dli_fname) + "/include").str();
    if (auto folder = compiler.getFileManager().getOptionalDirectoryRef(path))
        compiler.getPreprocessor().getHeaderSearchInfo().AddSystemSearchPath(
            DirectoryLookup(*folder, SrcMgr::C_System, /*isFramework=*/false));
}

std::string systemFolders(const CompilerInstance &compiler) {
    std::string lines;
    const HeaderSearch &search = compiler.getPreprocessor().getHeaderSearchInfo();
    for (const DirectoryLookup &folder :
         llvm::make_range(search.system_dir_begin(), search.system_dir_end()))
        lines += (folder.getName().rtrim('/') + "/\n").str();
    return lines;
}

class Action : public PluginASTAction {
    ActionType getActionType() override { return AddBeforeMainAction; }

    bool ParseArgs(const CompilerInstance &compiler,
                   const std::vector<std::string> &words) override {
        DiagnosticsEngine &diagnostics = compiler.getDiagnostics();
        for (const std::string &word : words)
            if (!options_set(&options, word.c_str()))
                diagnostics.Report(diagnostics.getCustomDiagID(
                    DiagnosticsEngine::Error, "unknown option '-fplugin-arg-ad-%0'"))
                    << word;
        return true;
    }

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
        supplyHeader(compiler);
        CodeGenOptions &codegen = compiler.getCodeGenOpts();
        options.before_link = codegen.PrepareForLTO;
        options.owns_lines = codegen.getDebugInfo() == llvm::codegenoptions::NoDebugInfo &&
                             codegen.CoverageNotesFile.empty() && codegen.CoverageDataFile.empty();
        codegen.PrepareForThinLTO = false; /* a derivative needs all its callees in one module */
        for (const auto &library : codegen.LinkBitcodeFiles)
            if (StringRef(library.Filename).contains("libdevice"))
                options_set(&options, ("libdevice=" + library.Filename).c_str());
        /* -save-temps leaves the passes to a second compiler, which takes IR and runs no plugin. */
        bool savesTemps = codegen.DisableLLVMPasses && !codegen.SaveTempsFilePrefix.empty();
        auto *add = savesTemps ? addToEmptyPipeline : addCompilerPasses;
        options.is_in_compiler = true;
        auto notes = std::make_shared<Notes>();
        codegen.PassBuilderCallbacks.push_back(
            [add, notes, folders = systemFolders(compiler),
             options = options](llvm::PassBuilder &passes) mutable {
                options.callee_flow = notes->calleeFlow.c_str();
                options.mixed_unions = notes->mixedUnions.c_str();
                options.namesakes = notes->namesakes.c_str();
                options.system_folders = folders.c_str();
                add(passes, options);
            });
        return std::make_unique<Consumer>(compiler, options, notes);
    }

    Options options = {};
};

FrontendPluginRegistry::Add<Action> registration("ad", "automatic differentiation");

} // namespace
} // namespace ad
