/* Applies a part of rules/ to the IR on stdin, without the rest of the plugin, and prints the IR.
 *
 *   partials   after each operation, calls @partial(operand, factor, mask)
 *   hide       hides tests of equality
 *   lower      lowers the operators
 *   expand     expands operations with two results
 *   unknown    prints only the names of the declarations that have no library rule
 *   runtime    prints only the names in `known_runtime` that the module lacks, or has with another prototype */
#include "ir/bridge.h"
#include "rules/known.h"
#include "rules/operators.h"
#include "rules/scalar.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <stdlib.h>

/* A failed `ASSERT` ends here, since the C++ bridge is not linked. */
void bridge_give_up(const char *message) {
    fputs(message, stderr);
    abort();
}

static void show_partials(Builder builder, Value instruction) {
    const ScalarRule *rule = scalar_rule_for(instruction);
    Context context = context_of(instruction);
    Type type = LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, true);
    position_after(builder, instruction);
    for (unsigned i = 0; rule && i < operand_count(instruction); i++) {
        if (!scalar_rule_depends_on(rule, i))
            continue;
        Partial partial = scalar_rule_partial(rule, builder, instruction, i);
        build_call(builder, declare_function(module_of(instruction), "partial", type),
                   (Value[]){constant_i64(context, i), partial.factor, partial.mask},
                   partial.mask ? 3 : 2);
    }
}

static void apply(const char *action, Builder builder, Value function) {
    if (strcmp(action, "hide") == 0)
        hide_equality_tests(builder, function);
    else if (strcmp(action, "expand") == 0)
        expand_multiple_results(builder, function);
    else if (strcmp(action, "unknown") == 0 && LLVMIsDeclaration(function) &&
             !library_rule_for(function))
        printf("no rule: %s\n", name_of(function));
    else if (strcmp(action, "partials") == 0)
        each_instruction (instruction, function)
            if (!LLVMIsATerminatorInst(instruction))
                show_partials(builder, instruction);
}

static void check_runtime(Module module) {
    for (const KnownFunctions *row = known_runtime; row->names; row++)
        for (const char *names = row->names; row->arguments && *names;) {
            Name name = next_word(&names);
            char text[64];
            snprintf(text, sizeof text, "%.*s", (int)name.length, name.text);
            Value function = LLVMGetNamedFunction(module, text);
            if (function)
                LLVMSetLinkage(function, LLVMAvailableExternallyLinkage);
            if (!library_rule_for(function))
                printf("%s: %s\n", function ? "does not fit" : "absent", text);
        }
}

int main(int argc, char **argv) {
    Context context = LLVMContextCreate();
    LLVMMemoryBufferRef input = NULL;
    Module module = NULL;
    char *message = NULL;
    if (argc != 2 || LLVMCreateMemoryBufferWithSTDIN(&input, &message) ||
        LLVMParseIRInContext2(context, input, &module, &message)) {
        fprintf(stderr, "%s\n", message ? message : "usage: show ACTION < IR");
        return 1;
    }
    if (strcmp(argv[1], "runtime") == 0) {
        check_runtime(module);
        return 0;
    }
    Builder builder = LLVMCreateBuilderInContext(context);
    each_function (function, module)
        apply(argv[1], builder, function);
    if (strcmp(argv[1], "lower") == 0)
        lower_operators(builder, module);
    if (strcmp(argv[1], "unknown") != 0)
        fputs(LLVMPrintModuleToString(module), stdout);
    return LLVMVerifyModule(module, LLVMPrintMessageAction, NULL);
}
