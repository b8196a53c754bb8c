/* What LLVM's intrinsics and libad's own runtime do, and the allocators that the user names. */
#include "rules/known.h"

#include "rules/cuda.h"

/* Integer intrinsics such as `llvm.bswap` have no effects here: they may work on a float's bits. */
const KnownFunctions known_intrinsics[] = {
    {"llvm.*", .traits = TRAIT_INTRINSIC | TRAIT_KEEPS_NOTHING},
    {"llvm.abs", .traits = TRAIT_ABSOLUTE},
    {"llvm.fma llvm.fmuladd", .traits = TRAIT_MULTIPLY_ADD},
    {"llvm.instrprof* llvm.x86.rd*", .traits = TRAIT_CLOCK},
    {"llvm.memcpy llvm.memcpy.inline", "w-n-", .role = ROLE_COPY},
    {"llvm.memset llvm.memset.inline", "w-n-", .role = ROLE_FILL},
    {"llvm.memmove", "w-n-", .role = ROLE_MOVE},
    {"llvm.aarch64.dmb llvm.aarch64.dsb llvm.aarch64.hint llvm.aarch64.isb llvm.aarch64.prefetch",
     "-"},
    {"llvm.allow.runtime.check llvm.allow.ubsan.check llvm.annotation llvm.assume llvm.clear_cache "
     "llvm.codeview.annotation llvm.debugtrap llvm.donothing llvm.expect "
     "llvm.expect.with.probability llvm.experimental.noalias.scope.decl llvm.get.rounding "
     "llvm.instrprof.cover llvm.instrprof.increment llvm.instrprof.increment.step "
     "llvm.invariant.end llvm.is.constant llvm.objectsize llvm.prefetch llvm.pseudoprobe "
     "llvm.sideeffect llvm.stackrestore llvm.trap llvm.ubsantrap llvm.va_end llvm.var.annotation "
     "llvm.x86.rdtsc llvm.x86.sse2.pause",
     "-"},
    {"llvm.fake.use llvm.lifetime.end llvm.lifetime.start", "-", .traits = TRAIT_HINT},
    {"llvm.frameaddress llvm.invariant.start llvm.returnaddress llvm.stacksave", "-",
     RESULT_FOREIGN},
    {"llvm.launder.invariant.group llvm.ptr.annotation llvm.strip.invariant.group", "-",
     RESULT_INSIDE},
    {"llvm.readcyclecounter llvm.readsteadycounter", "-", .traits = TRAIT_CLOCK},
    {"llvm.ptrmask", "-", RESULT_INSIDE, .traits = TRAIT_MASKS_ADDRESS},
    {"llvm.set.rounding", "-", .traits = TRAIT_SETS_ROUNDING},
    {"llvm.threadlocal.address", "-", RESULT_INSIDE, .traits = TRAIT_THREAD_LOCAL},
    {0},
};

const KnownFunctions known_runtime[] = {
    {"__ad_*", .traits = TRAIT_RUNTIME},
    {"__ad_check_*", .traits = TRAIT_CHECKS | TRAIT_PUBLIC},
    {"__ad_shadows_add __ad_stop_object ad_set_error_handler ad_shadows_clear ad_shadows_free "
     "ad_sparse_free ad_tape_peak",
     .traits = TRAIT_PUBLIC},
    {"__ad_discard", .traits = TRAIT_PUBLIC | TRAIT_OWN_MODEL},
    {"__ad_run_* __ad_split_*", .traits = TRAIT_OWN_MODEL},
    {"__ad_map_*", .traits = TRAIT_MAP},
    {"__ad_mpi_* __ad_remote_*", .traits = TRAIT_MPI},
    {"__ad_mpi_close*", .traits = TRAIT_REPLAYS},
    {"__ad_nn_alloc_zeroed ad_nn_alloc", .traits = TRAIT_DEVICE_MEMORY},
    {"__ad_once_* __ad_overlap_*", .traits = TRAIT_FIRST_RUN},
    {"__ad_tape_*", .traits = TRAIT_TAPE},
    {"__ad_unrounded", .traits = TRAIT_UNROUNDED},
    {"__ad_tape_allocate", "-nn", .role = ROLE_ALLOCATE},
    {"__ad_workspace_take", "n", .role = ROLE_ALLOCATE},
    {"__ad_workspace_give", "f-", .role = ROLE_FREE},
    {"__ad_overwritten", "wn", .role = ROLE_FILL},
    {"__ad_map_wipe", "wn", .role = ROLE_FILL, .traits = TRAIT_WIPES},
    {"__ad_tape_free_later", "-f", .role = ROLE_FREE},
    {"__ad_tape_free_with", "-f-", .role = ROLE_FREE},
    {"__ad_check_rounding __ad_map_claim_scalar __ad_map_claim_zone __ad_map_forget_marks "
     "__ad_map_holds __ad_map_is_unclaimed __ad_map_shadow_bytes __ad_marks_check_pieces "
     "__ad_marks_have_pieces __ad_overlap_close __ad_pointers_lock __ad_pointers_unlock "
     "__ad_stop_word __ad_tape_has_budget "
     "__ad_tape_release __ad_undo_is_on",
     "-"},
    {"__ad_fail_if __ad_map_open "
     "__ad_overlap_open __ad_overlap_watch __ad_tape_mark __ad_tape_rewind __ad_undo_allocated "
     "__ad_undo_open",
     "--"},
    {"__ad_chars_collide __ad_check_null __ad_check_shadow __ad_map_forget_pointers "
     "__ad_marks_join __ad_overlap_forget __ad_overlap_name __ad_tape_use",
     "---"},
    {"__ad_map_claim_scalar_watched __ad_map_is_unclaimed_watched __ad_marks_clear "
     "__ad_marks_presume __ad_pointers_are_in_place __ad_pointers_meet",
     "----"},
    {"__ad_chars_are_text __ad_check_apart __ad_marks_usual_bytes __ad_overlap_note "
     "__ad_undo_save",
     "-----"},
    {"__ad_next_buckets", "-ii"},
    {"__ad_need_rehash", "-iiii"},
    {"__ad_marks_give", "------"},
    {"__ad_map_claim __ad_marks_set", "-------"},
    {"__ad_map_claim_watched __ad_overlap_note_nest", "----------"},
    {"__ad_loans_name", "-----"},
    {"__ad_loans_note", "--"},
    {"__ad_loans_open __ad_loans_settle", ""},
    {"__ad_marks_take_piece", "--w-"},
    {"__ad_marks_take", "--w--"},
    {"__ad_marks_merge", "w----"},
    {"__ad_map_for_caller __ad_map_home __ad_map_next_shadows __ad_map_pieces __ad_map_pointers",
     "--", RESULT_MAPPED},
    {"__ad_kept_by", "-", RESULT_MAPPED},
    {"__ad_fortran_seal", "--"},
    {"__ad_once_fortran_fill", "--w--", RESULT_INTEGER},
    {"__ad_solve_order", "i", RESULT_INTEGER},
    {"__ad_map_find __ad_map_next_home", "---", RESULT_MAPPED},
    {"__ad_keep_in_memory", "-", .traits = TRAIT_KEEPS},
    {"__ad_usable_size", "-", .traits = TRAIT_MEASURES},
    {"__ad_tape_open", "-", .traits = TRAIT_OPENS_TAPE},
    {"__ad_stop_pointer", "-", RESULT_FOREIGN, .traits = TRAIT_STOPS},
    {0},
};

void mark_user_allocator(Value allocate, Value release) {
    if (!library_rule_for(allocate))
        add_mark(allocate, USER_ALLOCATES, name_of(release));
    if (!library_rule_for(release))
        add_mark(release, USER_RELEASES, "");
}

bool is_user_allocation(Value instruction) {
    return callee_of(instruction) && has_mark(callee_of(instruction), USER_ALLOCATES);
}

Value user_release_for(Value allocation) {
    return is_user_allocation(allocation)
               ? LLVMGetNamedFunction(module_of(allocation),
                                      mark_of(callee_of(allocation), USER_ALLOCATES))
               : NULL;
}

Value user_release_of(Value call) {
    if (calls_function(call, "__ad_tape_free_with"))
        return operand(call, 2);
    bool is_own = has_mark(callee_of(call), USER_RELEASES) || is_cuda_memory_call(call);
    return is_own ? callee_of(call) : NULL;
}

LibraryArgument library_argument(const LibraryRule *rule, unsigned index) {
    size_t count = rule ? strlen(rule->arguments) : 0;
    if (count == 0)
        return rule ? ARGUMENT_PLAIN : ARGUMENT_UNKNOWN;
    return (LibraryArgument)rule->arguments[index < count ? index : count - 1];
}
