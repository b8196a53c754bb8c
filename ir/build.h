/* Building what takes more than one call of LLVM's C interface. */
#ifndef AD_IR_BUILD_H
#define AD_IR_BUILD_H

#include "ir/ir.h"
#include "ir/map.h"

/* Places. Positioning at an instruction adopts its source location. */

void position_before(Builder builder, Value instruction);
/* After a phi means past all phis, and after a parameter at the entry. */
void position_after(Builder builder, Value instruction);
void position_at_entry(Builder builder, Value function);
/* Appends a block and moves the builder there, without a source line. */
Block open_block(Builder builder, Value function);
Module builder_module(Builder builder);
Context builder_context(Builder builder);

/* Calls. */

Value declare_function(Module module, const char *name, Type function_type);
Value build_call(Builder builder, Value function, Value *arguments, unsigned count);
/* If the module lacks the function, it is declared with the types of the arguments. */
Value build_named_call(Builder builder, const char *name, Type result, Value *arguments,
                       unsigned count);
Value build_intrinsic(Builder builder, const char *name, Type result, Value *operands,
                      unsigned count);
/* What a list of one alias scope promises holds from here until here is reached again. */
void declare_scope(Builder builder, LLVMMetadataRef list);

/* Stack slots, which lie in the entry block wherever the builder is. */

Value build_entry_alloca(Builder builder, Type type);
Value in_new_slot(Builder builder, Value value);
Value load_slot(Builder builder, Value slot);

/* Values. */

Value add_constant(Module module, Value value, const char *name); /* a private global */
Value add_string(Module module, const char *text);
Value add_thread_local(Module module, Type type,
                       const char *name);               /* internal, and zero at first */
Value address_of_global(Builder builder, Value global); /* the running thread's, if it has one */
Value build_offset(Builder builder, Value pointer, Value bytes);
Value unaligned(Value access); /* returns it */
/* The code generator will not turn it into a branch, which it does in quadratic time. */
Value build_branchless_select(Builder builder, Value condition, Value chosen, Value otherwise);
/* A scalar counts as a vector of one lane. */
Value build_lane(Builder builder, Value vector, unsigned lane);
Value build_with_lane(Builder builder, Value vector, unsigned lane, Value element);
Value build_broadcast(Builder builder, Type vector, Value scalar);
/* A floating sum that may be reordered, and so vectorised. */
Value build_free_sum(Builder builder, Value a, Value b);
Value build_sum_of_lanes(Builder builder, Value vector); /* likewise in any order */
/* Whether a truth value, or any in a vector of them, holds. */
Value build_any(Builder builder, Value truths);
/* A copy of an instruction, on the copies of those operands that have one. It joins the map. */
Value build_copy(Arena *arena, Builder builder, Value instruction, Map *copy_of);
Value copy_or_original(const Map *copy_of, Value value);

#endif
