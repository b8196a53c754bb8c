/* Only run time can tell whether two streams are one file. So each write of an active number notes its
 * file, and each later read of a useful number ends the program if it finds its own among those. */
#include "plugin/prepare/copy.h"

#include "rules/fortran.h"
#include "runtime/files.h"

/* Leaves the builder before the call, or where its statement of Fortran has begun, which may open the file. */
static Value identify_file(Copy *copy, Value call) {
    Transfer transfer = transfer_of(call);
    position_before(copy->unit->builder,
                    transfer.unit ? LLVMGetNextInstruction(transfer.statement) : call);
    return runtime_call(&copy->session->runtime, copy->unit->builder,
                        transfer.unit ? "__ad_run_identify_unit" : "__ad_run_identify_stream",
                        (Value[]){transfer.unit ? transfer.unit : file_of(call)});
}

bool watch_files(Copy *copy, const Activity *activity) {
    FileTraffic traffic = find_file_traffic(activity);
    Unit *unit = copy->unit;
    if (!traffic.reads.count || !unit->target->has_libc)
        return false;
    Builder builder = unit->builder;
    Runtime *runtime = &copy->session->runtime;
    Type word = LLVMInt64TypeInContext(unit->context);
    Value files = add_thread_local(
        unit->module, LLVMArrayType2(word, sizeof(WrittenFiles) / sizeof(uint64_t)), "ad.files");
    position_at_entry(builder, copy->root);
    LLVMBuildStore(builder, LLVMConstNull(word), address_of_global(builder, files));
    vec_each (write, &traffic.writes) {
        Value file = identify_file(copy, *write);
        runtime_call(runtime, builder, "__ad_run_note_file",
                     (Value[]){address_of_global(builder, files), file});
    }
    vec_each (read, &traffic.reads) {
        Problem problem = round_trip_problem(unit->arena, *read, NULL);
        Value file = identify_file(copy, *read);
        Value message = problem_string(unit, problem, NULL);
        runtime_call(runtime, builder, "__ad_run_check_file",
                     (Value[]){address_of_global(builder, files), file, message});
    }
    return true;
}
