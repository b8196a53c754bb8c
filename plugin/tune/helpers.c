/* The runtime's fast paths are inlined at each access, which in a whole simulator doubles the time to
 * compile it. Most of those places are cold, or as cheap with a call. So in a large derivative, only
 * innermost loops get them inline. */
#include "plugin/tune/tune.h"

#include "ir/bridge.h"
#include "rules/symbol.h"

enum { LARGE_DERIVATIVE = 10000, TINY_HELPER = 12 };

static const char large_mark[] = "ad-large";

/* Those for runs of numbers shrink once their counts are known. */
static bool calls_bulky_helper(Value call) {
    return calls_function(call, "__ad_*") && !calls_function(call, "__ad_run_*") &&
           !calls_function(call, "__ad_entry_*") && !LLVMIsDeclaration(callee_of(call)) &&
           instruction_count(callee_of(call)) > TINY_HELPER;
}

void mark_large_derivatives(const Values *derivatives) {
    unsigned size = 0;
    vec_each (function, derivatives)
        size += LLVMIsDeclaration(*function) ? 0 : instruction_count(*function);
    vec_each (function, derivatives)
        if (size > LARGE_DERIVATIVE && !LLVMIsDeclaration(*function))
            add_mark(*function, large_mark, "");
}

void keep_helpers_out_of_line(Module module) {
    each_function (function, module) {
        if (!has_mark(function, large_mark))
            continue;
        remove_mark(function, large_mark);
        FunctionAnalyses *flow = analyses_create(function);
        each_block (block, function) {
            Block header = bridge_loop_header(flow, block);
            if (!header || !bridge_is_innermost(flow, header))
                each_instruction_in (call, block)
                    if (calls_bulky_helper(call))
                        add_attribute(call, LLVMAttributeFunctionIndex, "noinline");
        }
        analyses_dispose(flow);
    }
}
