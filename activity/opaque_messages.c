/* What the user is told of each kind of unseen code. */
#include "activity/problems.h"

#include "activity/unseen.h"
#include "ir/compat.h"
#include "rules/cuda.h"
#include "rules/symbol.h"

#include <ctype.h>

#define STOP "wrap its arguments in __ad_stop if no derivative should pass"
#define RULE "a rule (AD_TANGENT_RULE, AD_ADJOINT_RULE, AD_SAME_AS, AD_INACTIVE)"
#define LINK "compile both files with the plugin and -flto"

static Problem callee_problem(const Program *program, Value call, bool by_global) {
    Arena *arena = program->arena;
    Value callee = LLVMGetCalledValue(call);
    const char *name = source_name(arena, callee);
    if (has_trait(program, call, TRAIT_STARTS_THREAD))
        return (Problem){call,
                         "no derivative can pass through a thread that the function starts itself",
                         "use OpenMP, or start the threads outside and make an entry call in each"};
    if (is_sparse_call(call))
        return (Problem){
            call, "a sparse Jacobian or Hessian cannot be differentiated again",
            "give ad_into a dense array, or make this call outside the differentiated function"};
    if (launch_problem(call).cause)
        return launch_problem(call);
    if (traits_of_name(name_of(callee)) & TRAIT_CXX_LIBRARY)
        return (Problem){
            call,
            arena_format(
                arena, "active memory reaches '%s', which is compiled into the C++ library", name),
            "make the call outside the differentiated function, or in one that AD_INACTIVE marks"};
    if (LLVMIsAFunction(callee) && LLVMGetIntrinsicID(callee))
        return (Problem){call,
                         arena_format(arena, "the intrinsic '%s' has no derivative rule", name),
                         "write it in plain C, move it to a function with " RULE ", or " STOP};
    if (has_final_body(callee_of(call)) && !call_fits(call, callee))
        return (Problem){call,
                         arena_format(arena, "this call of '%s' does not fit its definition", name),
                         "declare it with the parameters and the result that it is defined with"};
    return (Problem){
        call,
        arena_format(arena, "%s '%s', which has no body here and no derivative rule",
                     by_global ? "an active global may be read by" : "an active value goes into",
                     name),
        arena_format(arena,
                     "define it in this file, " LINK ", give it " RULE
                     ", or %s. If your run never enters the function that makes this call, mark "
                     "that one AD_UNREACHED",
                     by_global ? "keep active numbers in local variables" : STOP)};
}

Finding describe_unseen(const Activity *activity, Value instruction, bool by_global) {
    if (!LLVMIsACallInst(instruction) && !LLVMIsAtomic(instruction))
        return (Finding){{instruction, "this operation on an active value has no derivative",
                          "write it in plain C, move it to a function with " RULE ", or " STOP},
                         FAILS_ALWAYS};
    if (!LLVMIsACallInst(instruction))
        return (Finding){{instruction, "this atomic operation on active memory has no derivative",
                          "use a plain load and store, or keep active numbers out of it"},
                         FAILS_ALWAYS};
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
        return (Finding){{instruction, "inline assembly on an active value has no derivative",
                          "write it in C, move it to a function with " RULE ", or " STOP},
                         FAILS_ALWAYS};
    if (is_indirect_call(instruction))
        return (Finding){
            {instruction,
             "an active value goes into an indirect call of a function without a derivative",
             "define the function in this file, " LINK ", or give it " RULE},
            FAILS_IF_REACHED};
    return (Finding){callee_problem(activity->program, instruction, by_global), FAILS_ALWAYS};
}

/* These would send or complete a message whose other end expects derivatives, if only zeros. */
static bool bypasses_rules(Arena *arena, Name name) {
    drop_suffix(&name, "_c");
    return traits_of_name(arena_format(arena, "MPI_%.*s", (int)name.length, name.text)) &
           TRAIT_PAIRED;
}

static Problem fortran_binding_problem(Arena *arena, Value call, Name name,
                                       bool touches_derivatives) {
    const char *called = name_of(callee_of(call));
    if (!drop_suffix(&name, "_f08ts"))
        drop_suffix(&name, "_f08");
    Name in_c = name_from(
        arena_format(arena, "%c%.*s", toupper(*name.text), (int)name.length - 1, name.text + 1));
    if (has_prefix(name.text, "file_") || !(touches_derivatives || bypasses_rules(arena, in_c)))
        return (Problem){0};
    return (Problem){
        call, arena_format(arena, "MPI's Fortran binding '%s' has no derivative", called),
        "compile <ad/mpi_fortran.c> into the program with -flto, as docs/fortran.md shows, "
        "and use the calls that it lists, through mpif.h or the module mpi"};
}

Problem mpi_problem(const Activity *activity, Value call, bool touches_derivatives) {
    Value callee = callee_of(call);
    Name name = name_from(callee ? name_of(callee) : ""), binding = name;
    if (drop_prefix(&binding, "mpi_") && drop_suffix(&binding, "_"))
        return fortran_binding_problem(activity->arena, call, binding, touches_derivatives);
    if (!(drop_prefix(&name, "MPI_") || drop_prefix(&name, "PMPI_")) ||
        has_prefix(name.text, "File_") ||
        !(touches_derivatives || bypasses_rules(activity->arena, name)))
        return (Problem){0};
    if (!LLVMGetNamedFunction(module_of(call), "__ad_remote_enter") && *name_of(callee) == 'M')
        return (Problem){
            call,
            arena_format(activity->arena,
                         "'%s' has no derivative, as MPI's rules were not built for this file",
                         name_of(callee)),
            "compile the C source, not a preprocessed file, with the plugin and the <mpi.h> of a "
            "library for MPI 3 or later"};
    return (Problem){
        call, arena_format(activity->arena, "'%s' has no derivative rule", name_of(callee)),
        "use the sends, receives, waits and collectives that have one; or, if no "
        "derivative should pass, move all ends of the call to functions with AD_INACTIVE"};
}
