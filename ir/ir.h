/* Short names and small helpers over LLVM-C. */
#ifndef AD_IR_IR_H
#define AD_IR_IR_H

#include "ir/vec.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <stdbool.h>
#include <stdint.h>

typedef LLVMValueRef Value;
typedef LLVMTypeRef Type;
typedef LLVMBasicBlockRef Block;
typedef LLVMBuilderRef Builder;
typedef LLVMModuleRef Module;
typedef LLVMContextRef Context;
typedef VEC(Value) Values;
typedef VEC(Type) Types;
typedef VEC(Block) Blocks;

/* Each loop reads the successor first, so its body may erase the current element, and does not
 * visit what the body inserts right after it. */
#define EACH_LINKED(Element, name, first, next)                                                    \
    for (Element name = (first), name##_next = name ? next(name) : NULL; name;                     \
         name = name##_next, name##_next = name ? next(name) : NULL)

#define each_function(name, module)                                                                \
    EACH_LINKED(Value, name, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define each_block(name, function)                                                                 \
    EACH_LINKED(Block, name, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define each_instruction_in(name, block)                                                           \
    EACH_LINKED(Value, name, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define each_instruction(name, function)                                                           \
    EACH_LINKED(Value, name, first_instruction(function), next_instruction)
#define each_use(name, value) EACH_LINKED(LLVMUseRef, name, LLVMGetFirstUse(value), LLVMGetNextUse)

/* An invariant of the plugin's own. It is checked in every build, and a failure is an internal error. */
#define ASSERT(holds) ((holds) ? (void)0 : fail_assertion(#holds, __FILE_NAME__, __LINE__))
_Noreturn void fail_assertion(const char *text, const char *file, int line);

/* Types. */

bool is_float(Type type);    /* a scalar of any floating type */
bool is_floating(Type type); /* that, or a vector of it */
bool is_pointer(Type type);
bool is_integer(Type type);
bool is_void(Type type);
bool is_vector(Type type);
bool is_struct(Type type);
bool is_union(Type type);       /* LLVM describes one by one of its members */
bool is_compound(Type type);    /* a struct, an array or a vector */
Type scalar_type(Type type);    /* the element of a vector, or else the type itself */
int mantissa_bits(Type real);   /* those after the leading 1 */
unsigned lane_count(Type type); /* of a vector, or else 1 */
unsigned member_count(Type compound);
Type member_type(Type compound, unsigned index);
int64_t member_offset(Module module, Type compound, unsigned index);
int64_t stored_bytes(Module module, Type type);
int64_t allocated_bytes(Module module, Type type); /* the stride in an array */
Type pointer_type(Context context);

/* Values. */

Context context_of(Value value);
const char *name_of(Value value);
bool has_prefix(const char *text, const char *prefix);
LLVMOpcode opcode_of(Value value); /* of an instruction or a constant expression; else 0 */
Value operand(Value user, unsigned index);
unsigned operand_count(Value user); /* of a call: its arguments alone */
bool constant_integer(Value value, int64_t *result);
double constant_real(Value value); /* rounded to `double`; NaN unless it is a floating constant */
Value constant_i64(Context context, int64_t value);
Value constant_true(Context context);
Value constant_splat(Type type, Value scalar); /* `type` is the scalar's own, or a vector of it */
bool has_value(const Values *values, Value wanted);
void add_once(Arena *arena, Values *values, Value value);
Values users_of(Arena *arena, Value value); /* one for each use */

/* Instructions and functions. */

unsigned parameter_index(Value parameter);
Value base_of(Value pointer); /* before its getelementptrs */

/* Looks through casts of pointers, and through variables in memory that are assigned once. */
Value origin_of(Value value);

/* Each operand of a getelementptr after the first adds `bytes` times an index. */
typedef struct {
    Value index; /* null for the member of a struct, which adds `bytes` once */
    int64_t bytes;
} AddressStep;

AddressStep address_step(Value address, unsigned operand_index);
Type addressed_type(Value address); /* that a getelementptr ends at */

bool is_load_or_store(Value value);
Value moved_value(Value load_or_store); /* what it loads or stores */
bool is_atomic_update(Value value);     /* an `atomicrmw` or a `cmpxchg` */
bool is_static_alloca(Value value);
bool is_plain_access(Value load_or_store); /* neither volatile nor atomic */
Block block_of(Value instruction);
Value function_of(Value instruction_or_argument);
Module module_of(Value instruction_argument_or_global);
Value first_instruction(Value function);
Value next_instruction(Value instruction); /* across blocks */
Value first_non_phi(Block block);
Blocks predecessors_of(Arena *arena, Block block); /* one for each edge */
Value callee_of(Value value); /* the function that `value` calls directly, or null */
/* Whether the program may hold a pointer to it. Being differentiated does not count. */
bool has_address_taken(Value function);
/* Whether it is defined here, and the linker cannot choose another definition. False of null. */
bool has_final_body(Value function);
bool is_indirect_call(Value value);
/* Whether the arguments and the result of a call have the types that `function` declares. */
bool call_fits(Value call, Value function);
Type result_type(Value function);
unsigned instruction_count(Value function);
Value incoming_from(Value phi, Block predecessor);
/* Adds the value once for each edge from that block. */
void add_incoming(Value phi, Value value, Block predecessor);
void replace_operand(Value user, Value old, Value replacement);
void replace_instruction(Value instruction, Value replacement);

/* Null if it is absent. */
LLVMAttributeRef find_attribute(Value function_or_call, LLVMAttributeIndex index, const char *name);
bool has_attribute(Value function_or_call, LLVMAttributeIndex index, const char *name);
void add_attribute(Value function_or_call, LLVMAttributeIndex index, const char *name);
void remove_attribute(Value function_or_call, LLVMAttributeIndex index, const char *name);
/* Marks are string attributes of a whole function or call. They survive cloning and inlining. */
bool has_mark(Value function_or_call, const char *name);
const char *mark_of(Value function_or_call, const char *name); /* "" if absent */
void add_mark(Value function_or_call, const char *name, const char *text);
void remove_mark(Value function_or_call, const char *name);
void copy_fast_math(Value from, Value to);
/* The function or call touches no memory and may be moved, merged or dropped. */
void mark_pure(Value function_or_call);

#endif
