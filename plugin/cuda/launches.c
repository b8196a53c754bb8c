/* A launch becomes a call with a library rule, whose arguments are the kernel's leaves and then the
 * configuration. The rule's functions pack them for those of runtime/cuda/launch.c. */
#include "plugin/cuda/kernels.h"

#include "plugin/prepare/copy.h"
#include "plugin/session/user_rules.h"

enum { DESCRIPTION_FIELD = 5 };
/* Of cudaLaunchKernel, where each dim3 is passed as two integers. */
enum { STUB_OPERAND = 0, ARGUMENTS_OPERAND = 5, LAUNCH_OPERANDS = 8 };

typedef struct {
    Session *session;
    Unit *unit;
    Value call, kernel;
    Description description;
    Values arguments;
} Launch;

/* What a function of the rule takes beside the arguments, and what it calls. */
typedef struct {
    const char *target;
    unsigned leading; /* pointers before the arguments, which go to the target's end */
    bool has_companions;
    Type companion; /* or null, for the argument's own type */
    Value last;     /* a further argument for the target, or null */
} Form;

/* Clang lists the arguments in an `alloca` with a count, which SROA leaves alone, and them with it. */
static void give_list_a_type(Builder builder, Value list) {
    int64_t count = 0;
    if (!LLVMIsAAllocaInst(list) || !constant_integer(operand(list, 0), &count) || count == 1)
        return;
    position_before(builder, list);
    replace_instruction(list, build_entry_alloca(builder, LLVMArrayType2(LLVMGetAllocatedType(list),
                                                                         (uint64_t)count)));
}

static void load_arguments(Launch *launch) {
    Unit *unit = launch->unit;
    Builder builder = unit->builder;
    Type pointer = pointer_type(unit->context);
    give_list_a_type(builder, operand(launch->call, ARGUMENTS_OPERAND));
    position_before(builder, launch->call);
    vec_each (leaf, &launch->description.leaves) {
        Value index = constant_i64(unit->context, leaf->parameter);
        Value slot = LLVMBuildGEP2(builder, pointer, operand(launch->call, ARGUMENTS_OPERAND),
                                   &index, 1, "");
        Value address = build_offset(builder, LLVMBuildLoad2(builder, pointer, slot, ""),
                                     constant_i64(unit->context, leaf->offset));
        vec_push(unit->arena, &launch->arguments, LLVMBuildLoad2(builder, leaf->type, address, ""));
        LLVMSetAlignment(vec_last(&launch->arguments), 1);
    }
    for (unsigned i = STUB_OPERAND + 1; i < LAUNCH_OPERANDS; i++)
        if (i != ARGUMENTS_OPERAND)
            vec_push(unit->arena, &launch->arguments, operand(launch->call, i));
}

static bool has_companion(const Launch *launch, Form form, unsigned index) {
    return form.has_companions && index < launch->description.leaves.count &&
           launch->description.leaves.at[index].kind != LEAF_INTEGER;
}

static Value open_function(const Launch *launch, Form form) {
    Unit *unit = launch->unit;
    Types types = {0};
    for (unsigned i = 0; i < form.leading; i++)
        vec_push(unit->arena, &types, pointer_type(unit->context));
    for (unsigned i = 0; i < launch->arguments.count; i++) {
        Type type = LLVMTypeOf(launch->arguments.at[i]);
        vec_push(unit->arena, &types, type);
        if (has_companion(launch, form, i))
            vec_push(unit->arena, &types, form.companion ? form.companion : type);
    }
    Type result = result_type(runtime_declare(&launch->session->runtime, form.target));
    Value function = LLVMAddFunction(
        unit->module, arena_format(unit->arena, "%s.launch", launch->description.name),
        LLVMFunctionType(result, types.at, types.count, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    open_block(unit->builder, function);
    return function;
}

static Value cell_at(Builder builder, Value cells, unsigned index) {
    return build_offset(builder, cells,
                        constant_i64(context_of(cells), (int64_t)(index * sizeof(uint64_t))));
}

static void fill_cell(Builder builder, Value cells, unsigned index, Value value) {
    LLVMBuildStore(builder, value, cell_at(builder, cells, index));
}

/* Puts the leaves together again, as an array of pointers to the arguments of the plain kernel. */
static Value assemble_arguments(const Launch *launch, Value cells) {
    enum { ARGUMENT_ALIGNMENT = 16 };
    Unit *unit = launch->unit;
    Builder builder = unit->builder;
    unsigned count = launch->description.leaves.count;
    int64_t *sizes = arena_array(unit->arena, int64_t, count + 1);
    vec_each (leaf, &launch->description.leaves)
        sizes[leaf->parameter] += stored_bytes(unit->module, leaf->type);
    Value list = LLVMBuildAlloca(builder, LLVMArrayType2(pointer_type(unit->context), count), "");
    Value *wholes = arena_array(unit->arena, Value, count);
    for (unsigned i = 0; sizes[i]; i++) {
        wholes[i] = LLVMBuildAlloca(
            builder, LLVMArrayType2(LLVMInt8TypeInContext(unit->context), (uint64_t)sizes[i]), "");
        LLVMSetAlignment(wholes[i], ARGUMENT_ALIGNMENT);
        fill_cell(builder, list, i, wholes[i]);
    }
    for (unsigned i = 0; i < count; i++) {
        const Leaf *leaf = &launch->description.leaves.at[i];
        Value value = LLVMBuildLoad2(builder, leaf->type, cell_at(builder, cells, i), "");
        Value offset = constant_i64(unit->context, leaf->offset);
        LLVMSetAlignment(
            LLVMBuildStore(builder, value, build_offset(builder, wholes[leaf->parameter], offset)),
            1);
    }
    return list;
}

static Value build_function(const Launch *launch, Form form) {
    Unit *unit = launch->unit;
    Builder builder = unit->builder;
    Value function = open_function(launch, form);
    Type array = LLVMArrayType2(LLVMInt64TypeInContext(unit->context), launch->arguments.count + 1);
    Value cells = LLVMBuildAlloca(builder, array, ""),
          companions = LLVMBuildAlloca(builder, array, "");
    for (unsigned i = 0, next = form.leading; i < launch->arguments.count; i++) {
        fill_cell(builder, cells, i, LLVMGetParam(function, next++));
        if (has_companion(launch, form, i))
            fill_cell(builder, companions, i, LLVMGetParam(function, next++));
    }
    fill_cell(builder, cells, launch->arguments.count, assemble_arguments(launch, cells));
    Value passed[] = {launch->kernel, cells, companions, NULL, form.last};
    for (unsigned i = 0; i < form.leading; i++)
        passed[3 + i] = LLVMGetParam(function, i);
    Value status = runtime_call(&launch->session->runtime, builder, form.target, passed);
    LLVMBuildRet(builder, is_void(LLVMTypeOf(status)) ? NULL : status);
    return function;
}

static const char *describe_arguments(const Launch *launch) {
    Arena *arena = launch->unit->arena;
    const char *words = "";
    vec_each (leaf, &launch->description.leaves)
        words = arena_format(arena, "%s%s%s ", words,
                             !is_pointer(leaf->type)   ? "value"
                             : leaf->kind == LEAF_READ ? "reads"
                                                       : "writes",
                             leaf->element);
    return arena_format(arena, "%svalue", words);
}

static void add_forward_rules(const Launch *launch, const Request *request, UserRules *rules) {
    rules->is_library = request->width > 1 || launch->description.prints;
    if (rules->is_library)
        rules->before = build_function(launch, (Form){"__ad_cuda_launch_before", 0, true,
                                                      pointer_type(launch->unit->context), NULL});
    else
        rules->tangent =
            build_function(launch, (Form){"__ad_cuda_launch_tangent", 0, true, NULL, NULL});
}

static void add_reverse_rules(const Launch *launch, const Request *request, UserRules *rules) {
    Context context = launch->unit->context;
    Value is_last_use = constant_i64(context, request->mode == MODE_REVERSE && request->width == 1);
    rules->augment = build_function(
        launch, (Form){"__ad_cuda_launch_augment", 2, true, LLVMInt32TypeInContext(context), NULL});
    rules->reverse = build_function(
        launch, (Form){"__ad_cuda_launch_reverse", 1, true, pointer_type(context), is_last_use});
}

static Value build_ruled_function(const Launch *launch, const Request *request) {
    Session *session = launch->session;
    bool is_reverse = request->mode != MODE_FORWARD;
    UserRules *rules = arena_new(launch->unit->arena, UserRules);
    *rules = (UserRules){.function = build_function(launch, (Form){.target = "__ad_cuda_launch"}),
                         .is_library = true};
    rules->tangent_words = rules->adjoint_words = describe_arguments(launch);
    if (is_reverse ? launch->description.has_adjoint : launch->description.has_tangent)
        (is_reverse ? add_reverse_rules : add_forward_rules)(launch, request, rules);
    map_set(launch->unit->arena, &session->rules_of, rules->function, rules);
    session->has_library_rules = true;
    return rules->function;
}

bool apply_launch_rules(Session *session, const Request *request, Value call) {
    Unit *unit = session->unit;
    if (!calls_function(call, "cudaLaunchKernel") || operand_count(call) != LAUNCH_OPERANDS ||
        !LLVMIsAFunction(operand(call, STUB_OPERAND)))
        return false;
    Launch launch = {.session = session,
                     .unit = unit,
                     .call = call,
                     .kernel = registered_kernel(operand(call, STUB_OPERAND))};
    if (!launch.kernel)
        return false;
    launch.description = read_description(
        unit, constant_string(unit->arena,
                              operand(LLVMGetInitializer(launch.kernel), DESCRIPTION_FIELD)));
    load_arguments(&launch);
    Value function = build_ruled_function(&launch, request);
    position_before(unit->builder, call);
    replace_instruction(
        call, build_call(unit->builder, function, launch.arguments.at, launch.arguments.count));
    return true;
}
