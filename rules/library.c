/* Finds a function's rule among the tables of this folder. The two here are sorted by name.
 *
 * Integer intrinsics such as `llvm.bswap` are absent, as they may be applied to the bits of a float. */
#include "rules/library.h"

#include "rules/cuda.h"
#include "rules/cxx.h"
#include "rules/device.h"
#include "rules/libc.h"
#include "rules/symbol.h"
#include "rules/threads.h"

static const LibraryRule intrinsics[] = {
    {"llvm.allow.runtime.check", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.allow.ubsan.check", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.annotation", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.assume", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.clear_cache", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.codeview.annotation", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.debugtrap", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.donothing", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.expect", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.expect.with.probability", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.experimental.noalias.scope.decl", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.fake.use", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.frameaddress", ROLE_INERT, "-", RESULT_FOREIGN},
    {"llvm.get.rounding", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.instrprof.cover", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.instrprof.increment", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.instrprof.increment.step", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.invariant.end", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.invariant.start", ROLE_INERT, "-", RESULT_FOREIGN},
    {"llvm.is.constant", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.launder.invariant.group", ROLE_INERT, "-", RESULT_INSIDE},
    {"llvm.lifetime.end", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.lifetime.start", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.memcpy", ROLE_COPY, "w-n-", RESULT_PLAIN},
    {"llvm.memcpy.inline", ROLE_COPY, "w-n-", RESULT_PLAIN},
    {"llvm.memmove", ROLE_MOVE, "w-n-", RESULT_PLAIN},
    {"llvm.memset", ROLE_FILL, "w-n-", RESULT_PLAIN},
    {"llvm.memset.inline", ROLE_FILL, "w-n-", RESULT_PLAIN},
    {"llvm.objectsize", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.prefetch", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.pseudoprobe", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.ptr.annotation", ROLE_INERT, "-", RESULT_INSIDE},
    {"llvm.ptrmask", ROLE_INERT, "-", RESULT_INSIDE},
    {"llvm.readcyclecounter", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.readsteadycounter", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.returnaddress", ROLE_INERT, "-", RESULT_FOREIGN},
    {"llvm.set.rounding", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.sideeffect", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.stackrestore", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.stacksave", ROLE_INERT, "-", RESULT_FOREIGN},
    {"llvm.strip.invariant.group", ROLE_INERT, "-", RESULT_INSIDE},
    {"llvm.threadlocal.address", ROLE_INERT, "-", RESULT_INSIDE},
    {"llvm.trap", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.ubsantrap", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.va_end", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.var.annotation", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.x86.rdtsc", ROLE_INERT, "-", RESULT_PLAIN},
    {"llvm.x86.sse2.pause", ROLE_INERT, "-", RESULT_PLAIN},
};

static const LibraryRule runtime[] = {
    {"__ad_chars_are_text", ROLE_INERT, "-----", RESULT_PLAIN},
    {"__ad_chars_collide", ROLE_INERT, "---", RESULT_PLAIN},
    {"__ad_check_apart", ROLE_INERT, "-----", RESULT_PLAIN},
    {"__ad_check_null", ROLE_INERT, "---", RESULT_PLAIN},
    {"__ad_check_rounding", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_check_shadow", ROLE_INERT, "---", RESULT_PLAIN},
    {"__ad_fail_if", ROLE_INERT, "--", RESULT_PLAIN},
    {"__ad_keep_in_memory", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_map_claim", ROLE_INERT, "-------", RESULT_PLAIN},
    {"__ad_map_claim_scalar", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_map_claim_scalar_watched", ROLE_INERT, "--", RESULT_PLAIN},
    {"__ad_map_claim_watched", ROLE_INERT, "--------", RESULT_PLAIN},
    {"__ad_map_claim_zone", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_map_find", ROLE_INERT, "---", RESULT_MAPPED},
    {"__ad_map_forget_marks", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_map_forget_pointers", ROLE_INERT, "---", RESULT_PLAIN},
    {"__ad_map_holds", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_map_is_unclaimed", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_map_is_unclaimed_watched", ROLE_INERT, "--", RESULT_PLAIN},
    {"__ad_map_next_shadows", ROLE_INERT, "--", RESULT_MAPPED},
    {"__ad_map_open", ROLE_INERT, "--", RESULT_PLAIN},
    {"__ad_map_pieces", ROLE_INERT, "--", RESULT_MAPPED},
    {"__ad_map_pointers", ROLE_INERT, "--", RESULT_MAPPED},
    {"__ad_map_shadow_bytes", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_map_wipe", ROLE_FILL, "wn", RESULT_PLAIN},
    {"__ad_marks_check_pieces", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_marks_clear", ROLE_INERT, "----", RESULT_PLAIN},
    {"__ad_marks_give", ROLE_INERT, "------", RESULT_PLAIN},
    {"__ad_marks_have_pieces", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_marks_join", ROLE_INERT, "---", RESULT_PLAIN},
    {"__ad_marks_merge", ROLE_INERT, "w----", RESULT_PLAIN},
    {"__ad_marks_presume", ROLE_INERT, "----", RESULT_PLAIN},
    {"__ad_marks_set", ROLE_INERT, "-------", RESULT_PLAIN},
    {"__ad_marks_take", ROLE_INERT, "--w--", RESULT_PLAIN},
    {"__ad_marks_take_piece", ROLE_INERT, "--w-", RESULT_PLAIN},
    {"__ad_marks_usual_bytes", ROLE_INERT, "-----", RESULT_PLAIN},
    {"__ad_overlap_close", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_overlap_forget", ROLE_INERT, "---", RESULT_PLAIN},
    {"__ad_overlap_name", ROLE_INERT, "---", RESULT_PLAIN},
    {"__ad_overlap_note", ROLE_INERT, "-----", RESULT_PLAIN},
    {"__ad_overlap_note_nest", ROLE_INERT, "----------", RESULT_PLAIN},
    {"__ad_overlap_open", ROLE_INERT, "--", RESULT_PLAIN},
    {"__ad_overlap_watch", ROLE_INERT, "--", RESULT_PLAIN},
    {"__ad_overwritten", ROLE_FILL, "wn", RESULT_PLAIN},
    {"__ad_stop_pointer", ROLE_INERT, "-", RESULT_FOREIGN},
    {"__ad_stop_word", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_tape_allocate", ROLE_ALLOCATE, "-nn", RESULT_PLAIN},
    {"__ad_tape_free_later", ROLE_FREE, "-f", RESULT_PLAIN},
    {"__ad_tape_free_with", ROLE_FREE, "-f-", RESULT_PLAIN},
    {"__ad_tape_has_budget", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_tape_mark", ROLE_INERT, "--", RESULT_PLAIN},
    {"__ad_tape_open", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_tape_release", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_tape_rewind", ROLE_INERT, "--", RESULT_PLAIN},
    {"__ad_undo_allocated", ROLE_INERT, "--", RESULT_PLAIN},
    {"__ad_undo_is_on", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_undo_open", ROLE_INERT, "--", RESULT_PLAIN},
    {"__ad_undo_save", ROLE_INERT, "---", RESULT_PLAIN},
    {"__ad_usable_size", ROLE_INERT, "-", RESULT_PLAIN},
};

static bool fits_parameter(LibraryArgument argument, Type type, Type result) {
    switch (argument) {
    case ARGUMENT_PLAIN:
        return !is_float(type) || !is_float(result);
    case ARGUMENT_INTEGER:
    case ARGUMENT_SIZE:
        return is_integer(type);
    case ARGUMENT_REST:
        return !is_pointer(type);
    default:
        return is_pointer(type);
    }
}

static bool fits_result(const LibraryRule *rule, Type type) {
    switch (rule->result) {
    case RESULT_INTEGER:
        return is_integer(type);
    case RESULT_FLOAT:
        return is_float(type);
    case RESULT_PLAIN:
        return !is_float(scalar_type(type)) && is_pointer(type) == (rule->role == ROLE_ALLOCATE);
    default:
        return is_pointer(type);
    }
}

static bool fits_prototype(Value function, const LibraryRule *rule) {
    Type result = result_type(function);
    if (!fits_result(rule, result))
        return false;
    unsigned count = LLVMCountParams(function);
    bool variadic = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
    if (variadic && count == 0) /* declared without a prototype */
        return true;
    if (count + variadic != strlen(rule->arguments))
        return false;
    for (unsigned i = 0; i < count; i++)
        if (!fits_parameter(library_argument(rule, i), LLVMTypeOf(LLVMGetParam(function, i)),
                            result))
            return false;
    return true;
}

static const LibraryRule *rule_of_c_function(Value function) {
    static const LibraryRule report = {"__ubsan_handle_", ROLE_INERT, "-", RESULT_PLAIN};
    Name name = name_from(name_of(function));
    if (has_prefix(name.text, report.name))
        return &report;
    const LibraryRule *rule = find_named(name, runtime, COUNT_OF(runtime), sizeof *runtime);
    rule = rule ? rule : libc_function_named(name);
    rule = rule ? rule : cuda_function_named(name);
    return rule && fits_prototype(function, rule) ? rule : NULL;
}

static const LibraryRule *rule_of_intrinsic(Value function) {
    Name name = without_type_suffixes(name_from(name_of(function)));
    return find_named(name, intrinsics, COUNT_OF(intrinsics), sizeof *intrinsics);
}

static const char allocate_mark[] = "ad-allocates", release_mark[] = "ad-releases";

void mark_user_allocator(Value allocate, Value release) {
    if (!library_rule_for(allocate))
        add_mark(allocate, allocate_mark, name_of(release));
    if (!library_rule_for(release))
        add_mark(release, release_mark, "");
}

bool is_user_allocation(Value instruction) {
    return callee_of(instruction) && has_mark(callee_of(instruction), allocate_mark);
}

Value user_release_for(Value allocation) {
    return is_user_allocation(allocation)
               ? LLVMGetNamedFunction(module_of(allocation),
                                      mark_of(callee_of(allocation), allocate_mark))
               : NULL;
}

Value user_release_of(Value call) {
    if (calls_named(call, "__ad_tape_free_with"))
        return operand(call, 2);
    bool is_own = has_mark(callee_of(call), release_mark) || is_cuda_memory_call(call);
    return is_own ? callee_of(call) : NULL;
}

const LibraryRule *library_rule_for(Value function) {
    if (has_mark(function, allocate_mark))
        return libc_function_named(name_from("malloc"));
    if (has_mark(function, release_mark))
        return libc_function_named(name_from("free"));
    if (!lacks_own_body(function))
        return NULL;
    const LibraryRule *rule = device_library_rule(function);
    if (has_prefix(name_of(function), "llvm."))
        return rule ? rule : rule_of_intrinsic(function);
    rule = rule ? rule : cxx_rule_for(function);
    rule = rule ? rule : rule_of_c_function(function);
    return rule ? rule : thread_rule_for(function);
}

LibraryArgument library_argument(const LibraryRule *rule, unsigned index) {
    size_t count = strlen(rule->arguments);
    if (count == 0)
        return ARGUMENT_PLAIN;
    return (LibraryArgument)rule->arguments[index < count ? index : count - 1];
}
