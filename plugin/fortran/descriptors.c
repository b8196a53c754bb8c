/* What a descriptor holds is read from the code that builds it. flang stores each descriptor whole, as a constant
 * with some members inserted, or copies it whole. The rank and the declared type of a variable never change. */
#include "plugin/fortran/fortran.h"

#include "ir/metadata.h"

static const char component_note[] = "ad.component";

enum { HEAD_MEMBERS = 7, LONGEST_SEARCH = 8 };

bool is_descriptor_type(Type type) {
    static const unsigned bits[HEAD_MEMBERS] = {0, 64, 32, 8, 8, 8, 8};
    if (!is_struct(type) || !LLVMIsLiteralStruct(type) || member_count(type) < HEAD_MEMBERS ||
        !is_pointer(member_type(type, 0)))
        return false;
    for (unsigned i = 1; i < HEAD_MEMBERS; i++)
        if (member_type(type, i) != LLVMIntTypeInContext(LLVMGetTypeContext(type), bits[i]))
            return false;
    return true;
}

Type descriptor_type(Context context, unsigned rank, bool with_addendum) {
    Type byte = LLVMInt8TypeInContext(context), word = LLVMInt64TypeInContext(context);
    Type members[HEAD_MEMBERS + 3] = {
        pointer_type(context), word, LLVMInt32TypeInContext(context), byte, byte, byte, byte};
    unsigned count = HEAD_MEMBERS;
    if (rank)
        members[count++] = LLVMArrayType2(LLVMArrayType2(word, 3), rank);
    if (with_addendum)
        members[count++] = members[0], members[count++] = LLVMArrayType2(word, 1);
    return LLVMStructTypeInContext(context, members, count, false);
}

int rank_in(Type layout) {
    Type next = member_count(layout) > HEAD_MEMBERS ? member_type(layout, HEAD_MEMBERS) : NULL;
    return next && !is_pointer(next) ? (int)member_count(next) : 0;
}

bool has_addendum(Type layout) {
    return member_count(layout) > HEAD_MEMBERS + (rank_in(layout) > 0);
}

Value member_in(Value built, const unsigned *indices, unsigned count) {
    for (; LLVMIsAInsertValueInst(built); built = operand(built, 0))
        if (LLVMGetNumIndices(built) == count &&
            memcmp(LLVMGetIndices(built), indices, count * sizeof *indices) == 0)
            return operand(built, 1);
    for (unsigned i = 0; built && i < count; i++)
        built = LLVMIsAConstant(built) ? LLVMGetAggregateElement(built, indices[i]) : NULL;
    return built && !LLVMIsUndef(built) ? built : NULL;
}

static Described of_layout(Type layout) {
    /* One of any rank has room for the most. */
    return (Described){layout, rank_in(layout) < MOST_RANK ? rank_in(layout) : -1, 0, NULL, NULL};
}

static Described of_value(Value built) {
    Described own = of_layout(LLVMTypeOf(built));
    Value type = member_in(built, (unsigned[]){MEMBER_TYPE}, 1);
    int64_t code = 0;
    own.type = type && constant_integer(type, &code) && code > 0 ? (TypeCode)code : TYPE_UNKNOWN;
    if (has_addendum(own.layout))
        own.derived = LLVMIsAGlobalVariable(
            member_in(built, (unsigned[]){HEAD_MEMBERS + (own.rank != 0)}, 1));
    own.built = built;
    return own;
}

static void learn(Described *own, Described other) {
    if (!own->layout)
        own->layout = other.layout, own->rank = other.rank;
    own->type = own->type ? own->type : other.type;
    own->derived = own->derived ? own->derived : other.derived;
}

static bool is_whole_copy(Value call) { return calls_function(call, "llvm.memcpy"); }

/* The type that an address computation arrives at. Of a derived type's component, it also tells what its table says. */
static Type target_of(Value address, Described *component) {
    Type type = LLVMGetGEPSourceElementType(address);
    for (unsigned i = 2; i < operand_count(address); i++) {
        int64_t member = 0;
        if (is_struct(type))
            constant_integer(operand(address, i), &member);
        if (component && is_struct(type) && i + 1 == operand_count(address))
            *component = describe_component(type, (unsigned)member, module_of(address));
        type = member_type(type, (unsigned)member);
    }
    return type;
}

/* The linker merges structs of one layout, after which their names no longer tell the type. */
void note_components(Module module) {
    Context context = LLVMGetModuleContext(module);
    each_function (function, module)
        each_instruction (address, function) {
            Described own = {0};
            if (!LLVMIsAGetElementPtrInst(address) || !is_descriptor_type(target_of(address, NULL)))
                continue;
            target_of(address, &own);
            Value table = own.derived ? own.derived : LLVMConstNull(LLVMTypeOf(address));
            LLVMMetadataRef pair[] = {LLVMValueAsMetadata(constant_i64(context, own.type)),
                                      LLVMValueAsMetadata(table)};
            set_metadata(address, component_note, LLVMMDNodeInContext2(context, pair, 2));
        }
}

static Described of_component(Value address) {
    Described own = of_layout(target_of(address, NULL));
    Value note = metadata_of(address, component_note), pair[2];
    if (!note)
        return own;
    LLVMGetMDNodeOperands(note, pair);
    own.type = (TypeCode)LLVMConstIntGetZExtValue(pair[0]);
    own.derived = LLVMIsAGlobalVariable(pair[1]);
    return own;
}

/* How the code around it uses a pointer that it has not made. */
static Type layout_in_uses(Value pointer) {
    each_use (use, pointer) {
        Value user = LLVMGetUser(use);
        Type type =
            LLVMIsAGetElementPtrInst(user) && operand(user, 0) == pointer
                ? LLVMGetGEPSourceElementType(user)
            : is_whole_copy(user) && LLVMIsAAllocaInst(operand(user, operand(user, 0) == pointer))
                ? LLVMGetAllocatedType(operand(user, operand(user, 0) == pointer))
                : NULL;
        if (type && is_descriptor_type(type))
            return type;
    }
    return NULL;
}

static Described describe(Value pointer, unsigned depth);

static Described of_variable(Value variable, unsigned depth) {
    Described own = of_layout(LLVMGetAllocatedType(variable));
    unsigned writers = 0;
    Value built = NULL;
    each_use (use, variable) {
        Value user = LLVMGetUser(use);
        bool is_store = LLVMIsAStoreInst(user) && operand(user, 1) == variable &&
                        is_descriptor_type(LLVMTypeOf(operand(user, 0)));
        if (!is_store && !(is_whole_copy(user) && operand(user, 0) == variable))
            continue;
        Described other =
            is_store ? of_value(operand(user, 0)) : describe(operand(user, 1), depth + 1);
        /* Of a polymorphic variable, each value may have another type. */
        if (has_addendum(own.layout) && writers && other.derived != own.derived)
            return of_layout(own.layout);
        learn(&own, other);
        built = other.built, writers++;
    }
    own.built = writers == 1 ? built : NULL;
    return own;
}

static Described describe(Value pointer, unsigned depth) {
    Described own = {.rank = -1};
    if (depth > LONGEST_SEARCH || LLVMIsNull(pointer))
        return own;
    if (LLVMIsAAllocaInst(pointer) && is_descriptor_type(LLVMGetAllocatedType(pointer)))
        return of_variable(pointer, depth);
    if (LLVMIsAGlobalVariable(pointer) && is_descriptor_type(LLVMGlobalGetValueType(pointer))) {
        own = LLVMGetInitializer(pointer) ? of_value(LLVMGetInitializer(pointer))
                                          : of_layout(LLVMGlobalGetValueType(pointer));
        own.built = NULL;
        return own;
    }
    if (LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer)) {
        unsigned ways = 0;
        for (unsigned i = LLVMIsASelectInst(pointer) != NULL; i < operand_count(pointer); i++)
            if (!LLVMIsNull(operand(pointer, i))) {
                Described other = describe(operand(pointer, i), depth + 1);
                learn(&own, other);
                own.built = ways++ ? NULL : other.built;
            }
        return own;
    }
    if (LLVMIsAGetElementPtrInst(pointer) && is_descriptor_type(target_of(pointer, NULL)))
        return of_component(pointer);
    Type layout = layout_in_uses(pointer);
    return layout ? of_layout(layout) : own;
}

Described describe_descriptor(Value pointer) { return describe(pointer, 0); }

Value descriptor_behind(Value base) {
    Value address = LLVMIsALoadInst(base) ? LLVMIsAGetElementPtrInst(operand(base, 0)) : NULL;
    return address && is_descriptor_type(LLVMGetGEPSourceElementType(address)) ? operand(address, 0)
                                                                               : NULL;
}

Value body_of_procedure(const Session *session, Value function) {
    Value pristine = map_get(&session->pristine_of, function);
    return pristine ? pristine : function;
}

/* A parameter that is only passed on is what the callee takes. flang's runtime takes arrays by descriptors. */
static bool find_descriptor(const Session *session, Value parameter, Set *seen, Type *layout) {
    if (!set_add(session->unit->arena, seen, parameter))
        return false;
    bool is_one = (*layout = layout_in_uses(parameter)) != NULL;
    each_use (use, parameter) {
        Value user = LLVMGetUser(use), callee = callee_of(user);
        if (!is_one && (LLVMIsAPHINode(user) || LLVMIsASelectInst(user)))
            is_one = find_descriptor(session, user, seen, layout);
        for (unsigned i = 0; callee && !is_one && i < operand_count(user); i++) {
            Value body = body_of_procedure(session, callee);
            if (operand(user, i) != parameter || i >= LLVMCountParams(body))
                continue;
            is_one = LLVMIsDeclaration(body)
                         ? calls_function(user, "_FortranA*") &&
                               (!calls_function(user, "_FortranAio* _FortranACharacter*") ||
                                calls_function(
                                    user, "_FortranAioInputDescriptor _FortranAioOutputDescriptor"))
                         : find_descriptor(session, LLVMGetParam(body, i), seen, layout);
        }
    }
    return is_one;
}

Type descriptor_taken_by(const Session *session, Value parameter) {
    Type layout = NULL;
    bool is_one = find_descriptor(session, parameter, &(Set){0}, &layout);
    return layout ? layout : is_one ? LLVMTypeOf(parameter) : NULL;
}

Type float_taken_by(Value parameter) {
    each_use (use, parameter) {
        Value user = LLVMGetUser(use);
        Type type = LLVMIsAGetElementPtrInst(user) ? LLVMGetGEPSourceElementType(user)
                    : LLVMIsALoadInst(user)        ? LLVMTypeOf(user)
                    : LLVMIsAStoreInst(user)       ? LLVMTypeOf(operand(user, 0))
                                                   : NULL;
        if (type && is_float(type))
            return type;
    }
    return NULL;
}
