/* An active number that leaves as text or through a file, and comes back within the call.
 *
 * Programs print results and read their input all the time, so this refuses only what the code itself
 * connects: one stream, or a chain of buffers that nothing else fills. Whether two streams are one file
 * is left to run time: see plugin/prepare/files.c. */
#include "activity/problems.h"

#include "rules/callee.h"
#include "rules/fortran.h"

/* Fortran passes an array by a descriptor, and a namelist by a table of those. */
static bool reaches_derivatives(const Activity *activity, const Targets *targets, unsigned depth) {
    vec_each (target, targets) {
        if (is_collapsed(target->object))
            continue;
        if (!depth && holds_derivatives(activity, target->object))
            return true;
        vec_each (cell, &target->object->cells)
            if (depth && reaches_derivatives(activity, &(*cell)->content.targets, depth - 1))
                return true;
    }
    return false;
}

static bool writes_active_item(const Activity *activity, Value call) {
    Transfer transfer = transfer_of(call);
    if (!transfer.statement || transfer.is_input || transfer.is_text)
        return false;
    if (!is_pointer(LLVMTypeOf(operand(call, 1))))
        return has_varied_operand(activity, call);
    return reaches_derivatives(activity, targets_of(activity->types, operand(call, 1)),
                               calls_function(call, "_FortranAioOutputNamelist") ? 3 : 1);
}

/* Buffers. */

/* As `strdup` and `strtok` do. */
static bool returns_text_of_argument(const Program *program, Value call) {
    const LibraryRule *rule = describe_callee(program, call)->library;
    return rule && rule->result == RESULT_FOREIGN && operand_count(call) &&
           is_pointer(LLVMTypeOf(operand(call, 0))) && !calls_function(call, "_FortranAioBegin*");
}

/* Those that put text there which may hold a number. */
static Values writers_into(const Activity *activity, Value buffer) {
    const Program *program = activity->program;
    while (returns_text_of_argument(program, base_of(buffer)))
        buffer = operand(base_of(buffer), 0);
    Values writers = {0};
    Set seen = {0};
    vec_each (target, targets_of(activity->types, buffer))
        vec_each (cell, &target->object->cells)
            vec_each (writer, &(*cell)->writers) {
                Operation operation = operation_of(program, *writer);
                if (operation != OPERATION_FILL && operation != OPERATION_ALLOCATE &&
                    !(operation == OPERATION_STORE && LLVMIsAConstant(operand(*writer, 0))) &&
                    !returns_text_of_argument(program, *writer) &&
                    set_add(activity->arena, &seen, *writer))
                    vec_push(activity->arena, &writers, *writer);
            }
    return writers;
}

/* Fortran's `trim`, `adjustl` and `adjustr` leave a copy in one descriptor of the text that another points to. */
static void add_originals(const Activity *activity, Value copy, Values *buffers) {
    Value load = calls_function(copy, "__ad_stop_pointer") ? operand(copy, 0) : copy;
    if (!LLVMIsALoadInst(load))
        return;
    each_use (use, base_of(operand(load, 0))) {
        Value call = LLVMGetUser(use);
        if (!calls_function(call, "_FortranAAdjust* _FortranATrim") ||
            operand(call, 0) != LLVMGetUsedValue(use))
            continue;
        Values writers = writers_into(activity, operand(call, 1));
        vec_each (writer, &writers)
            if (LLVMIsAStoreInst(*writer) && is_pointer(LLVMTypeOf(operand(*writer, 0))))
                vec_push(activity->arena, buffers, operand(*writer, 0));
    }
}

/* The buffers that a write takes its text from. */
static Values buffers_read_by(const Activity *activity, Value writer) {
    const LibraryRule *rule = describe_callee(activity->program, writer)->library;
    Values buffers = {0};
    if (LLVMIsAStoreInst(writer) && LLVMIsALoadInst(operand(writer, 0)))
        vec_push(activity->arena, &buffers, operand(operand(writer, 0), 0));
    for (unsigned i = 0; rule && i < operand_count(writer); i++)
        if (is_pointer(LLVMTypeOf(operand(writer, i))) &&
            library_argument(rule, i) != ARGUMENT_WRITTEN) {
            vec_push(activity->arena, &buffers, operand(writer, i));
            add_originals(activity, operand(writer, i), &buffers);
        }
    each_use (use, writer) {
        Transfer item = transfer_of(LLVMGetUser(use));
        if (item.statement == writer && item.is_text)
            vec_push(activity->arena, &buffers, operand(LLVMGetUser(use), 1));
    }
    return buffers;
}

/* A `va_list` points to the buffer that prepare/varargs.c has put the arguments in. */
static bool lists_varied_number(const Activity *activity, Value list) {
    vec_each (own, targets_of(activity->types, list))
        vec_each (member, &own->object->cells)
            vec_each (buffer, &(*member)->content.targets)
                vec_each (cell, &buffer->object->cells)
                    if (activity->written[(*cell)->id].varied)
                        return true;
    return false;
}

static bool prints_varied_number(const Activity *activity, Value call) {
    if (operation_of(activity->program, call) != OPERATION_INERT)
        return false;
    return has_trait(activity->program, call, TRAIT_FORMATS_LIST)
               ? lists_varied_number(activity, operand(call, operand_count(call) - 1))
               : has_varied_operand(activity, call);
}

enum { MOST_COPIES = 6 };

/* The writes that have been followed back so far. */
typedef struct {
    Value at[MOST_COPIES];
    unsigned count;
} Chain;

static bool is_in_chain(const Chain *chain, Value writer) {
    for (unsigned i = 0; i < chain->count; i++)
        if (chain->at[i] == writer)
            return true;
    return false;
}

static Value printer_behind(const Activity *activity, Value writer, Chain chain);

/* The call that has printed an active number into the buffer, if all that write there bring one. */
static Value printer_into(const Activity *activity, Value buffer, Value reader, Chain chain) {
    if (chain.count == MOST_COPIES || points_to_collapsed(activity->types, buffer))
        return NULL;
    Value found = NULL;
    Values writers = writers_into(activity, buffer);
    vec_each (writer, &writers) {
        if (is_in_chain(&chain, *writer)) /* the text has come back to its own buffer */
            continue;
        Value printer = printer_behind(activity, *writer, chain);
        if (!printer)
            return NULL;
        found = may_follow(activity->program, *writer, reader) ? printer : found;
    }
    return found;
}

static Value printer_behind(const Activity *activity, Value writer, Chain chain) {
    if (prints_varied_number(activity, writer))
        return writer;
    each_use (use, writer)
        if (writes_active_item(activity, LLVMGetUser(use)))
            return LLVMGetUser(use);
    Values buffers = buffers_read_by(activity, writer);
    Value printer = NULL;
    chain.at[chain.count++] = writer;
    vec_each (buffer, &buffers)
        printer = printer ? printer : printer_into(activity, *buffer, writer, chain);
    return printer;
}

/* Bytes from a file are of no kind, so the flow graph does not follow them through a copy. */
static bool writes_useful_bytes(const Activity *activity, Value writer, Set *seen) {
    vec_each (written, &access_of(activity->types, writer)->written)
        vec_each (cell, &(*written)->overlaps) {
            if (is_collapsed((*cell)->object))
                continue;
            if (activity->read[(*cell)->id].useful)
                return true;
            vec_each (copy, &(*cell)->readers)
                if (operation_of(activity->program, *copy) == OPERATION_COPY &&
                    set_add(activity->arena, seen, *copy) &&
                    writes_useful_bytes(activity, *copy, seen))
                    return true;
        }
    return false;
}

static bool gives_useful_number(const Activity *activity, Value call) {
    return is_useful(activity, call) || writes_useful_bytes(activity, call, &(Set){0});
}

/* The buffer that a call takes a useful number from, or null. */
static Value parsed_buffer(const Activity *activity, Value call) {
    const Callee *callee = describe_callee(activity->program, call);
    Transfer transfer = transfer_of(call);
    if (transfer.is_input)
        return !transfer.unit && gives_useful_number(activity, call)
                   ? operand(transfer.statement, 0)
                   : NULL;
    bool parses = callee->library && operand_count(call) &&
                  is_pointer(LLVMTypeOf(operand(call, 0))) &&
                  (callee->library->result == RESULT_FLOAT || callee->traits & TRAIT_SCANS) &&
                  !(callee->traits & TRAIT_READS_STREAM) && gives_useful_number(activity, call);
    return parses ? operand(call, 0) : NULL;
}

/* Streams. */

static bool is_formatted(Value call) {
    return LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call)) ||
           called_by(call).traits & TRAIT_FORMATS_LIST;
}

Value file_of(Value call) {
    return operand(call, is_formatted(call) ? 0 : operand_count(call) - 1);
}

static bool uses_stream(const Program *program, Value call, Traits trait) {
    return has_trait(program, call, trait) && describe_callee(program, call)->library &&
           is_pointer(LLVMTypeOf(file_of(call)));
}

static bool reads_file(const Program *program, Value call) {
    Transfer transfer = transfer_of(call);
    return transfer.unit ? transfer.is_input : uses_stream(program, call, TRAIT_READS_STREAM);
}

static bool lets_number_out(const Activity *activity, Value call) {
    Transfer transfer = transfer_of(call);
    if (transfer.unit && !transfer.is_input)
        return transfer.is_text ? printer_into(activity, operand(call, 1), call, (Chain){0}) != NULL
                                : writes_active_item(activity, call);
    if (!uses_stream(activity->program, call, TRAIT_PRINTS))
        return false;
    vec_each (target, targets_of(activity->types, operand(call, 0)))
        if (!is_formatted(call) && !is_collapsed(target->object) &&
            holds_derivatives(activity, target->object))
            return true;
    return printer_behind(activity, call, (Chain){0}) != NULL;
}

static void add_reads_into(const Activity *activity, Value buffer, Values *reads, Set *seen) {
    if (!set_add(activity->arena, seen, base_of(buffer)))
        return;
    Values writers = writers_into(activity, buffer);
    vec_each (writer, &writers) {
        if (reads_file(activity->program, *writer)) {
            add_once(activity->arena, reads, *writer);
        } else if (LLVMIsACallInst(*writer)) {
            Values buffers = buffers_read_by(activity, *writer);
            vec_each (source, &buffers)
                add_reads_into(activity, *source, reads, seen);
        }
    }
}

FileTraffic find_file_traffic(const Activity *activity) {
    const Program *program = activity->program;
    Values writes = {0}, reads = {0};
    Set seen = {0};
    vec_each (call, &program->instructions)
        if (lets_number_out(activity, *call))
            vec_push(activity->arena, &writes, *call);
    FileTraffic traffic = {0};
    if (!writes.count)
        return traffic;
    vec_each (call, &program->instructions)
        if (parsed_buffer(activity, *call))
            add_reads_into(activity, parsed_buffer(activity, *call), &reads, &seen);
        else if (reads_file(program, *call) && gives_useful_number(activity, *call))
            add_once(activity->arena, &reads, *call);
    vec_each (write, &writes)
        vec_each (read, &reads)
            if (may_follow(program, *write, *read)) {
                add_once(activity->arena, &traffic.writes, *write);
                add_once(activity->arena, &traffic.reads, *read);
            }
    return traffic;
}

Problem round_trip_problem(Arena *arena, Value reader, Value writer) {
    static const char cause[] =
        "an active number comes back from text or from a file, without its derivative";
    return (Problem){reader, writer ? with_place(arena, cause, "it leaves", writer) : cause,
                     "keep the number in memory, or wrap it in __ad_stop where it leaves"};
}

void find_text_problems(const Activity *activity, Findings *findings) {
    const Program *program = activity->program;
    FileTraffic traffic = find_file_traffic(activity);
    vec_each (call, &program->instructions) {
        Value buffer = parsed_buffer(activity, *call);
        Value source = buffer ? printer_into(activity, buffer, *call, (Chain){0}) : NULL;
        if (has_trait(program, *call, TRAIT_READS_STREAM) && has_value(&traffic.reads, *call))
            vec_each (write, &traffic.writes)
                if (file_of(*write) == file_of(*call) && may_follow(program, *write, *call))
                    source = *write;
        if (source)
            vec_push(activity->arena, findings,
                     (Finding){round_trip_problem(activity->arena, *call, source), FAILS_ALWAYS});
    }
}
