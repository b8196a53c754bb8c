#include "plugin/session/request.h"

#include "ir/diagnostics.h"

#include <stdlib.h>

typedef struct {
    Arena *arena;
    Request *request;
    Shapes shapes;
    unsigned next_operand, next_group;
    const char *mistake;
} Reader;

bool is_expanded(const Request *request) { return request->mode >= MODE_JACOBIAN; }

bool has_contexts(const Request *request) {
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (request->groups[i].kind == GROUP_CONTEXT)
            return true;
    return request->wrts.count || (request->input && request->input->is_reached) ||
           (request->output && request->output->is_reached);
}

bool is_request_function(Value function) { return has_prefix(name_of(function), "__ad_request"); }

bool is_request(Value instruction) {
    return callee_of(instruction) && is_request_function(callee_of(instruction));
}

static void require(Reader *reader, bool holds, const char *mistake) {
    if (!holds && !reader->mistake)
        reader->mistake = mistake;
}

char *constant_string(Arena *arena, Value pointer) {
    Value text = LLVMIsAGlobalVariable(pointer) ? LLVMGetInitializer(pointer) : pointer;
    if (!text || !LLVMIsAConstant(text))
        return NULL;
    /* AddressSanitizer pads globals before the link. */
    if (LLVMIsAConstantStruct(text))
        text = operand(text, 0);
    if (LLVMIsNull(text))
        return arena_format(arena, "%s", "");
    if (!LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text))
        return NULL;
    size_t length = 0;
    const char *bytes = LLVMGetAsString(text, &length);
    return arena_format(arena, "%.*s", (int)length, bytes);
}

typedef bool TypeTest(Type type);

/* Takes `count` operands and returns the index of the first. */
static unsigned take(Reader *reader, unsigned count, TypeTest *fits) {
    Value call = reader->request->call;
    unsigned first = reader->next_operand;
    reader->next_operand += count;
    require(reader, reader->next_operand <= operand_count(call), "it has too few operands");
    for (unsigned i = first; i < reader->next_operand && !reader->mistake; i++)
        require(reader, fits(LLVMTypeOf(operand(call, i))), "an operand has the wrong type");
    return first;
}

static bool take_word(const char **text, const char *word) {
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0 || ((*text)[length] >= 'a' && (*text)[length] <= 'z'))
        return false;
    *text += length;
    return true;
}

static bool read_option(Reader *reader, const char *word) {
    Request *request = reader->request;
    bool returns_float = is_float(result_type(request->function));
    if (has_prefix(word, "width=")) {
        unsigned long width = strtoul(word + strlen("width="), NULL, 10);
        require(reader, width >= 1 && width <= WIDEST, "its width is not from 1 to 1024");
        require(reader, !request->seeds && !reader->next_group && !request->wrts.count,
                "its width comes too late");
        request->width = reader->mistake ? 1 : (unsigned)width;
        request->has_width = true;
    } else if (strcmp(word, "runtime_activity") == 0) {
        request->runtime_activity = true;
    } else if (strcmp(word, "unchanged") == 0) {
        request->unchanged = true;
    } else if (strcmp(word, "keep") == 0) {
        request->keep = true;
    } else if (strcmp(word, "budget") == 0) {
        require(reader,
                request->mode != MODE_FORWARD &&
                    (!is_expanded(request) || request->mode == MODE_GRADIENT),
                "a budget does not fit its mode");
        request->budget = take(reader, 1, is_integer);
    } else if (strcmp(word, "primal") == 0) {
        require(reader, !is_void(result_type(request->function)), "the function has no result");
        request->primal = take(reader, 1, is_pointer);
    } else if (strcmp(word, "seed") == 0) {
        require(reader, returns_float, "a seed needs a floating result");
        request->seeds = take(reader, request->width, is_float);
    } else if (strcmp(word, "tangent") == 0) {
        require(reader, returns_float, "a tangent needs a floating result");
        request->tangent = take(reader, 1, is_pointer);
    } else {
        return false;
    }
    return true;
}

/* Reads `=f32` or `=f64`. */
static Type take_element(Reader *reader, const char **text) {
    Context context = context_of(reader->request->call);
    if (take_word(text, "=f32"))
        return LLVMFloatTypeInContext(context);
    require(reader, take_word(text, "=f64"), "an array is neither `=f32` nor `=f64`");
    return LLVMDoubleTypeInContext(context);
}

static bool read_expansion_option(Reader *reader, const char *word) {
    Request *request = reader->request;
    bool is_jacobian = request->mode == MODE_JACOBIAN;
    if (is_expanded(request) && take_word(&word, "into")) {
        request->into_element = take_word(&word, "=sparse") ? NULL : take_element(reader, &word);
        require(reader, !*word, "a word has an unknown suffix");
        request->into = take(reader, 1, is_pointer);
    } else if (is_jacobian && strcmp(word, "batch") == 0) {
        request->batch = take(reader, 1, is_integer);
    } else if (is_jacobian && strcmp(word, "strides") == 0) {
        request->strides = take(reader, 3, is_integer);
    } else if (is_jacobian && strcmp(word, "forward") == 0) {
        request->forward = true;
    } else if (is_jacobian && strcmp(word, "backward") == 0) {
        request->backward = true;
    } else if (is_jacobian && strcmp(word, "symmetric") == 0) {
        request->is_symmetric = true;
    } else if (request->mode == MODE_SOLVE && strcmp(word, "residual") == 0) {
        request->residual = take(reader, 1, is_pointer);
    } else if (request->mode == MODE_HESSIAN_VECTOR && strcmp(word, "along") == 0) {
        request->along = take(reader, 1, is_pointer);
    } else if (request->mode >= MODE_HESSIAN && strcmp(word, "gradient") == 0) {
        request->gradient = take(reader, 1, is_pointer);
    } else {
        return false;
    }
    return true;
}

static bool read_sparse_option(Reader *reader, const char *word) {
    Request *request = reader->request;
    if (request->mode != MODE_FORWARD)
        return false;
    if (strcmp(word, "quiet") == 0)
        request->is_quiet = true;
    else if (strcmp(word, "dependencies") == 0)
        request->traces = true;
    else if (request->traces && strcmp(word, "graph") == 0)
        request->graph = take(reader, 1, is_pointer);
    else
        return false;
    return true;
}

static bool has_zero_indices(Value offset) {
    for (unsigned i = 1; i < operand_count(offset); i++)
        if (!LLVMIsNull(operand(offset, i)))
            return false;
    return true;
}

/* What a C++ file calls for the address of a `thread_local` that may need initialising. */
static Value through_thread_wrapper(Value pointer) {
    if (called_by(pointer).traits & TRAIT_THREAD_WRAPPER)
        each_instruction (instruction, callee_of(pointer))
            if (LLVMIsAReturnInst(instruction))
                return operand(instruction, 0);
    return pointer;
}

/* The global that starts at a pointer, or null. A reference in C++ may name a part of one. */
static Value named_global(Value pointer) {
    while (opcode_of(pointer) == LLVMGetElementPtr && has_zero_indices(pointer))
        pointer = operand(pointer, 0);
    pointer = through_thread_wrapper(pointer);
    if (called_by(pointer).traits & TRAIT_THREAD_LOCAL)
        pointer = operand(pointer, 0);
    return LLVMIsAGlobalVariable(pointer);
}

static void read_suffixes(Reader *reader, const char *suffix, unsigned value, Input *input) {
    if (*suffix == ':') {
        char *end = NULL;
        unsigned long index = strtoul(suffix + 1, &end, 10);
        require(reader, index < reader->shapes.count, "it names a shape that is not in its table");
        input->shape = reader->mistake ? NULL : reader->shapes.at[index];
        suffix = end;
    }
    input->is_private = *suffix == '!';
    suffix += input->is_private;
    if (*suffix == '@' && !reader->mistake) {
        input->global = named_global(operand(reader->request->call, value));
        suffix++;
    }
    require(reader, !*suffix, "a word has an unknown suffix");
}

static bool read_array(Reader *reader, const char **word, Group *group) {
    Request *request = reader->request;
    bool is_both = take_word(word, "inout");
    bool is_input = is_both || take_word(word, "input");
    bool is_output = is_both || (!is_input && take_word(word, "output"));
    if (!is_input && !is_output)
        return false;
    require(reader, !(is_input && request->input) && !(is_output && request->output),
            "it has two inputs or two outputs");
    request->input = is_input ? group : request->input;
    request->output = is_output ? group : request->output;
    *group = (Group){.kind = GROUP_ARRAY, .value = take(reader, 1, is_pointer)};
    group->count = take(reader, 1, is_integer);
    group->element = take_element(reader, word);
    return true;
}

static void read_wrt(Reader *reader, const char *word) {
    Request *request = reader->request;
    Wrt wrt = {.value = take(reader, 1, is_pointer)};
    wrt.shadows = take(reader, request->width, is_pointer);
    wrt.count = take(reader, 1, is_integer);
    Input input = {0};
    if (*word == '=')
        input.shape =
            shape_of_type(reader->arena, module_of(request->call), take_element(reader, &word));
    read_suffixes(reader, word, wrt.value, &input);
    require(reader, input.shape && !input.shape->is_open_ended && !is_expanded(request),
            "`wrt` has no type of a fixed size, or does not fit its mode");
    wrt.shape = input.shape;
    wrt.has_constant_shadows = input.is_private;
    vec_push(reader->arena, &request->wrts, wrt);
}

static void read_reached_array(Reader *reader, const char *word) {
    Group *group = arena_new(reader->arena, Group);
    const char *whole_word = word;
    word += strlen("reached-");
    require(reader, is_expanded(reader->request) && read_array(reader, &word, group) && !*word,
            "it has an unknown word");
    group->is_reached = true;
    group->word = whole_word;
    group->suffixes = word;
}

static bool read_context_option(Reader *reader, const char *word) {
    if (take_word(&word, "wrt"))
        read_wrt(reader, word);
    else if (reader->request->mode == MODE_FORWARD && strcmp(word, "undo") == 0)
        reader->request->undo = take(reader, 1, is_integer);
    else if (has_prefix(word, "reached-"))
        read_reached_array(reader, word);
    else
        return false;
    return true;
}

static unsigned take_layout_flag(Reader *reader, const char **word) {
    if (**word != '?')
        return 0;
    ++*word;
    unsigned index = take(reader, 1, is_pointer);
    Value flag =
        reader->mistake ? NULL : LLVMIsAGlobalVariable(operand(reader->request->call, index));
    require(reader, flag && LLVMGlobalGetValueType(flag) == LLVMInt1TypeInContext(context_of(flag)),
            "a layout flag is not a global of type i1");
    return index;
}

/* The kinds of group that only a pointer can have. */
static void read_pointer_group(Reader *reader, const char **word, Group *group) {
    if (take_word(word, "context")) {
        *group = (Group){.kind = GROUP_CONTEXT, .value = take(reader, 1, is_pointer)};
    } else if (take_word(word, "dupv")) {
        *group = (Group){.kind = GROUP_STRIDED, .bytes = take(reader, 1, is_integer)};
        group->value = take(reader, 1, is_pointer);
        group->shadows = take(reader, 1, is_pointer);
        group->layout_flag = take_layout_flag(reader, word);
    } else if (take_word(word, "scratch")) {
        *group = (Group){.kind = GROUP_SCRATCH, .value = take(reader, 1, is_pointer)};
        group->bytes = take(reader, 1, is_integer);
    } else {
        require(reader, is_expanded(reader->request) && read_array(reader, word, group),
                "it has an unknown word");
    }
}

static void read_kind_and_operands(Reader *reader, const char **word, Type type, Group *group) {
    const Request *request = reader->request;
    TypeTest *same = is_pointer(type) ? is_pointer : is_float(type) ? is_float : is_integer;
    if (take_word(word, "const")) {
        *group = (Group){.kind = GROUP_CONST, .value = take(reader, 1, same)};
    } else if (take_word(word, "out")) {
        require(reader, is_float(type) && request->mode != MODE_FORWARD, "`out` does not fit here");
        *group = (Group){.kind = GROUP_OUT, .value = take(reader, 1, same)};
    } else if (take_word(word, "dup") || take_word(word, "dupnoneed")) {
        require(reader, !is_integer(type), "an integer has no shadow");
        *group = (Group){.kind = GROUP_DUP, .value = take(reader, 1, same)};
        group->shadows =
            take(reader, request->width, request->mode == MODE_FORWARD ? same : is_pointer);
    } else {
        require(reader, is_pointer(type), "it has an unknown word");
        read_pointer_group(reader, word, group);
    }
}

static Input input_of(GroupKind kind, Type type) {
    switch (kind) {
    case GROUP_CONST:
        return (Input){.world = WORLD_CONSTANT};
    case GROUP_CONTEXT:
        return (Input){.world = WORLD_CONTEXT};
    case GROUP_SCRATCH:
        return (Input){.world = WORLD_SCRATCH};
    default:
        return (Input){.world = WORLD_SHADOWED, .is_active = is_float(type)};
    }
}

static void read_group(Reader *reader, const char *word) {
    Request *request = reader->request;
    require(reader, reader->next_group < LLVMCountParams(request->function),
            "it has an unknown word, or more groups than the function has parameters");
    if (reader->mistake)
        return;
    Type type = LLVMTypeOf(LLVMGetParam(request->function, reader->next_group));
    Group *group = &request->groups[reader->next_group];
    Input *input = &request->inputs[reader->next_group++];
    require(reader, is_pointer(type) || is_float(type) || is_integer(type),
            "a parameter is not a scalar");
    const char *suffixes = word;
    read_kind_and_operands(reader, &suffixes, type, group);
    group->word = word;
    group->suffixes = suffixes;
    *input = input_of(group->kind, type);
    input->is_apart = group->layout_flag;
    read_suffixes(reader, suffixes, group->value, input);
    if (group->kind == GROUP_CONTEXT)
        input->global = NULL;
}

static void read_mode(Reader *reader, const char *word) {
    /* In the order of `Mode`. */
    static const char *const names[] = {"forward", "reverse",        "augment",
                                        "adjoint", "jacobian",       "gradient",
                                        "hessian", "hessian_vector", "solve"};
    Request *request = reader->request;
    while (request->mode + 1 < COUNT_OF(names) && strcmp(word, names[request->mode]) != 0)
        request->mode++;
    require(reader, strcmp(word, names[request->mode]) == 0, "its first word is not a mode");
    Type result = LLVMTypeOf(request->call);
    require(reader, request->mode == MODE_AUGMENT ? is_pointer(result) : is_float(result),
            "its result does not fit its mode");
    if (request->mode == MODE_ADJOINT)
        request->tape = take(reader, 1, is_pointer);
}

static bool is_residual(const Request *request, Value function) {
    return LLVMIsAFunction(function) &&
           LLVMCountParams(function) == LLVMCountParams(request->function) + 1;
}

static void check_expansion(Reader *reader) {
    const Request *request = reader->request;
    for (unsigned i = 0; i < reader->next_group; i++) {
        GroupKind kind = request->groups[i].kind;
        require(reader,
                kind == GROUP_CONST || kind == GROUP_SCRATCH || kind == GROUP_CONTEXT ||
                    kind == GROUP_ARRAY,
                "a group does not fit its mode");
    }
    require(reader,
            !request->seeds && !request->tangent && !request->runtime_activity &&
                !request->unchanged && !request->keep && !(request->forward && request->backward),
            "an option does not fit its mode");
    if (request->mode == MODE_SOLVE) {
        require(reader,
                request->residual && request->input && request->input == request->output &&
                    !request->into && !reader->mistake &&
                    is_residual(request, operand(request->call, request->residual)),
                "it lacks `inout`, or a residual with one more parameter");
        return;
    }
    require(reader, request->into && request->input, "it lacks `into` or an input");
    require(reader, !is_sparse(request) || (!request->batch && !request->strides),
            "a sparse matrix has no batch and no strides");
    if (request->mode == MODE_JACOBIAN) {
        require(reader, request->output, "it lacks an output");
        return;
    }
    require(reader,
            is_float(result_type(request->function)) && !request->output && !request->primal,
            "its function's result must be floating, and the only one");
    if (request->mode == MODE_HESSIAN || !request->input)
        return;
    require(reader, request->into_element == request->input->element && !request->has_width,
            "it must have no width, and `into` the input's type");
    require(reader, request->along || request->mode == MODE_GRADIENT, "it lacks `along`");
}

static void read_words(Reader *reader, char *words) {
    char *rest = NULL;
    const char *mode = strtok_r(words, " ", &rest);
    read_mode(reader, mode ? mode : "");
    for (const char *word = NULL; !reader->mistake && (word = strtok_r(NULL, " ", &rest));)
        if (!read_option(reader, word) && !read_expansion_option(reader, word) &&
            !read_context_option(reader, word) && !read_sparse_option(reader, word))
            read_group(reader, word);
    const Request *request = reader->request;
    require(reader, reader->next_group == LLVMCountParams(request->function),
            "it has fewer groups than the function has parameters");
    require(reader, reader->next_operand == operand_count(request->call),
            "it has too many operands");
    require(reader, !request->traces || request->width == 1, "dependencies have no width");
    if (is_expanded(request))
        check_expansion(reader);
}

static void read_call(Reader *reader) {
    Arena *arena = reader->arena;
    Request *request = reader->request;
    Value function = request->function = LLVMIsAFunction(operand(request->call, FUNCTION_OPERAND));
    char *words = constant_string(arena, operand(request->call, WORDS_OPERAND));
    char *shapes = constant_string(arena, operand(request->call, SHAPES_OPERAND));
    require(reader, function && !LLVMIsDeclaration(function), "its function has no body");
    require(reader, words && shapes, "its words and shapes are not constant strings");
    if (reader->mistake)
        return;
    require(reader,
            !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) &&
                !is_compound(result_type(function)),
            "its function is variadic, or does not return a scalar");
    require(reader, shapes_parse(arena, shapes, &reader->shapes), "its shapes cannot be read");
    request->groups = arena_array(arena, Group, LLVMCountParams(function));
    request->inputs = arena_array(arena, Input, LLVMCountParams(function));
    read_words(reader, words);
}

/* Returns what is wrong with it, or null. */
static const char *find_mistake(Unit *unit, Value call, Request *request) {
    *request = (Request){.call = call, .width = 1};
    Reader reader = {.arena = unit->arena, .request = request, .next_operand = FIXED_OPERANDS};
    require(&reader, operand_count(call) >= FIXED_OPERANDS, "it has too few operands");
    if (!reader.mistake)
        read_call(&reader);
    return reader.mistake;
}

bool request_parse(Unit *unit, Value call, Request *request) {
    return !find_mistake(unit, call, request);
}

bool request_read(Unit *unit, Value call, Request *request) {
    const char *mistake = find_mistake(unit, call, request);
    if (mistake)
        report_problem(unit,
                       (Problem){call, arena_format(unit->arena, "malformed request: %s", mistake),
                                 "write it as docs/ir-form.md describes"},
                       NULL);
    return !mistake;
}
