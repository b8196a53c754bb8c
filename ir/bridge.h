/* The parts of LLVM that its C interface does not reach. Nothing here knows of derivatives. */
#ifndef AD_IR_BRIDGE_H
#define AD_IR_BRIDGE_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Editing: bridge_edit.cpp. */

/* The copy keeps its source lines, and loses the descriptions of its variables. */
LLVMValueRef bridge_clone_function(LLVMValueRef function);
bool bridge_inline_call(LLVMValueRef call);
/* Moves the blocks and the debug information. The caller replaces the parameters. */
void bridge_move_body(LLVMValueRef from, LLVMValueRef to);
void bridge_set_callee(LLVMValueRef call, LLVMValueRef function);
/* Finds the overload from the types of the result and the operands. */
LLVMValueRef bridge_build_intrinsic(LLVMBuilderRef builder, unsigned id, LLVMTypeRef result,
                                    LLVMValueRef *operands, unsigned count);
void bridge_delete_body(LLVMValueRef function);
/* Returns a new block that starts at `instruction`; the old one ends in a jump to it. */
LLVMBasicBlockRef bridge_split_before(LLVMValueRef instruction);
/* Copies a loop in LCSSA form. The copy runs in its place unless `condition` holds, and the branch
 * that closes each loop in it is passed to `visit`. */
void bridge_add_fallback_loop(LLVMBasicBlockRef header, LLVMValueRef condition,
                              void (*visit)(LLVMValueRef latch));
/* Lets a copy of a loop that is left only at its latch run its first `count` iterations, which may be none but not
 * all. Replaces `values` with their copies, and returns the branch that closes the copy. */
LLVMValueRef bridge_add_loop_before(LLVMBasicBlockRef header, LLVMValueRef count,
                                    LLVMValueRef *values, unsigned value_count);
void bridge_move_before(LLVMValueRef instruction, LLVMValueRef place);
/* Returns an instruction that is in no block yet. */
LLVMValueRef bridge_constant_as_instruction(LLVMValueRef constant_expression);
/* Drops the attributes and metadata that promise something of the result or the arguments. */
void bridge_drop_promises(LLVMValueRef instruction);
/* Drops the source lines of a function, if they would not reach the object file anyway. */
void bridge_drop_unemitted_lines(LLVMValueRef function);
/* Gives a function whose instructions were moved from `origin` the debug scope that their lines need. */
void bridge_adopt_lines(LLVMValueRef function, LLVMValueRef origin);
void bridge_drop_metadata(LLVMValueRef instruction);
void bridge_new_alias_scopes(LLVMContextRef context, LLVMMetadataRef *scopes, unsigned count);
void bridge_add_alias_scopes(LLVMValueRef access, LLVMMetadataRef own, LLVMMetadataRef others);

/* Linking: bridge_link.cpp. */

void bridge_keep_until_link(LLVMValueRef global);
void bridge_erase_kept(LLVMModuleRef module, LLVMValueRef *globals, unsigned count);
void bridge_erase_named_metadata(LLVMModuleRef module, const char *name);
/* Adds what `module` declares and `bitcode` defines, so that unused copies can be dropped.
 * With a name in `only`, adds that function and the library's static ones alone. */
void bridge_link_library(LLVMModuleRef module, const char *bitcode, size_t bytes, const char *only);
/* Links a family of rules, and reads only the part of it that `module` can use. `endings` lists pairs,
 * up to a null: a declaration whose name ends in the first gets the second in its place. */
void bridge_link_family(LLVMModuleRef module, const char *bitcode, size_t bytes,
                        const char *const *endings);

/* Queries: bridge_query.cpp. */

/* Whether both are in one block, in this order. */
bool bridge_comes_before(LLVMValueRef first, LLVMValueRef second);
/* The predecessor that an operand of a phi comes from. */
LLVMBasicBlockRef bridge_incoming_block(LLVMUseRef use);
/* Whether the linker may choose another definition. */
bool bridge_may_be_replaced(LLVMValueRef global);
bool bridge_is_elementwise(unsigned intrinsic_id);
bool bridge_computes_the_same(LLVMValueRef first, LLVMValueRef second);
/* The same, but on any operands of the same types. */
bool bridge_is_same_operation(LLVMValueRef first, LLVMValueRef second);
/* Whether it may run where the program would not have run it. */
bool bridge_can_speculate(LLVMValueRef instruction);
bool bridge_have_same_body(LLVMValueRef first, LLVMValueRef second);
/* A constant with the bits that may be set in `integer`. */
LLVMValueRef bridge_possible_bits(LLVMModuleRef module, LLVMValueRef integer);
bool bridge_touches_no_memory(LLVMValueRef call);
/* Whether an instruction touches memory or may not return. */
bool bridge_has_effects(LLVMValueRef instruction);
bool bridge_has_irreducible_loop(LLVMValueRef function);
/* Whether the address of a global may get anywhere but into the loads and stores beside it. */
bool bridge_address_escapes(LLVMValueRef global);

/* Whether C's rules on types, as far as the front end recorded them, keep two accesses apart. */

typedef struct BridgeTypeRules BridgeTypeRules;

BridgeTypeRules *bridge_type_rules_create(LLVMModuleRef module);
void bridge_type_rules_dispose(BridgeTypeRules *rules);
bool bridge_types_cannot_alias(BridgeTypeRules *rules, LLVMValueRef first, LLVMValueRef second);

/* Messages to the compiler that hosts the plugin: bridge_report.cpp. A location may be null. */

void bridge_report(LLVMValueRef function, LLVMMetadataRef location, const char *message);
bool bridge_wants_remarks(LLVMContextRef context);
void bridge_remark(LLVMBasicBlockRef block, LLVMMetadataRef location, const char *text);
__attribute__((noreturn)) void bridge_give_up(const char *message);
void bridge_report_text(LLVMModuleRef module, const char *message);
/* Those that the compiler would remove at a signal, before the process is replaced. */
void bridge_remove_temporary_files(void);

/* Dominators, loops and scalar evolution of one function: bridge_flow.cpp. A loop is named by its
 * header. */

typedef struct FunctionAnalyses FunctionAnalyses;

FunctionAnalyses *analyses_create(LLVMValueRef function);
void analyses_dispose(FunctionAnalyses *flow);
LLVMBasicBlockRef bridge_dominator(FunctionAnalyses *flow, LLVMBasicBlockRef block);
bool bridge_dominates(FunctionAnalyses *flow, LLVMBasicBlockRef upper, LLVMBasicBlockRef lower);
LLVMBasicBlockRef bridge_loop_header(FunctionAnalyses *flow, LLVMBasicBlockRef block);
LLVMBasicBlockRef bridge_outer_header(FunctionAnalyses *flow,
                                      LLVMBasicBlockRef header);                      /* or null */
LLVMBasicBlockRef bridge_preheader(FunctionAnalyses *flow, LLVMBasicBlockRef header); /* or null */
bool bridge_loop_contains(FunctionAnalyses *flow, LLVMBasicBlockRef header,
                          LLVMBasicBlockRef block);
bool bridge_is_innermost(FunctionAnalyses *flow, LLVMBasicBlockRef header);
/* Whether every way from `upper` to the function's end passes `lower`. */
bool bridge_post_dominates(FunctionAnalyses *flow, LLVMBasicBlockRef lower,
                           LLVMBasicBlockRef upper);
LLVMBasicBlockRef bridge_latch(FunctionAnalyses *flow, LLVMBasicBlockRef header); /* or null */
/* Where a loop goes on, if it is left only from its latch, for a block of its own; or null. */
LLVMBasicBlockRef bridge_sole_exit(FunctionAnalyses *flow, LLVMBasicBlockRef header);
/* Returns how many blocks a loop has. Unless `blocks` is null, lists them in reverse post-order. */
unsigned bridge_loop_blocks(FunctionAnalyses *flow, LLVMBasicBlockRef header,
                            LLVMBasicBlockRef *blocks);
/* Whether two loads or stores may touch the same byte in one iteration. */
bool bridge_may_overlap(FunctionAnalyses *flow, LLVMValueRef first, LLVMValueRef second);
/* The same in any two iterations of a loop, for what any two instructions touch through those operands. */
bool bridge_may_ever_overlap(FunctionAnalyses *flow, LLVMBasicBlockRef header, LLVMValueRef first,
                             LLVMValueRef first_pointer, LLVMValueRef second,
                             LLVMValueRef second_pointer);
/* How often the back edge is taken before `exiting` leaves: an i64 in the preheader, or null. */
LLVMValueRef bridge_expand_exit_count(FunctionAnalyses *flow, LLVMBasicBlockRef exiting);
/* What each iteration adds to a phi of a header, as a value in the preheader, or null. */
LLVMValueRef bridge_expand_step(FunctionAnalyses *flow, LLVMValueRef phi);
/* The constant that each iteration of the loop around `access` adds to `pointer`, or 0. */
int64_t bridge_constant_stride(FunctionAnalyses *flow, LLVMValueRef access, LLVMValueRef pointer);

#ifdef __cplusplus
}
#endif

#endif
