/* An address is traced back through its getelementptrs, and from the root's parameter on into the
 * kernel. Its index is a thread's rather than a loop's. */
#include "plugin/cuda/addresses.h"

#include "plugin/cuda/device.h"
#include "plugin/prepare/copy.h"

enum { PRIMAL = -1 }; /* in the place of a lane */

static Space space_of(Value base) {
    if (LLVMIsAAllocaInst(base))
        return SPACE_LOCAL;
    if (LLVMIsAGlobalVariable(base))
        return is_shared_variable(base) ? SPACE_SHARED : SPACE_GLOBAL;
    if (!LLVMIsAArgument(base) || !is_kernel(function_of(base)))
        return SPACE_UNKNOWN;
    return by_value_type(function_of(base), parameter_index(base)) ? SPACE_LOCAL : SPACE_GLOBAL;
}

static Address address_in_lane(const Derivation *derivation, Value pointer, int lane) {
    const Request *request = derivation->request;
    Address address = {0};
    for (pointer = origin_of(pointer);; pointer = origin_of(pointer)) {
        if (opcode_of(pointer) == LLVMGetElementPtr) {
            add_steps(&address.offset, pointer);
            pointer = operand(pointer, 0);
            continue;
        }
        if (!LLVMIsAArgument(pointer) ||
            function_of(pointer) != program_root(derivation->program)->function)
            break;
        const Group *group = &request->groups[parameter_index(pointer)];
        if (lane != PRIMAL && group->kind != GROUP_DUP && group->kind != GROUP_STRIDED)
            return (Address){.space = group->kind == GROUP_SCRATCH ? SPACE_LOCAL : SPACE_UNKNOWN};
        pointer = operand(request->call, lane == PRIMAL             ? group->value
                                         : group->kind == GROUP_DUP ? group->shadows + lane
                                                                    : group->shadows);
        address.passed = address.offset.index ? NULL : pointer;
    }
    address.base = pointer;
    address.space = space_of(pointer);
    return address;
}

Address primal_address(const Derivation *derivation, Value pointer) {
    return address_in_lane(derivation, pointer, PRIMAL);
}

Address shadow_address(const Derivation *derivation, Value pointer) {
    Address first = address_in_lane(derivation, pointer, 0);
    for (int lane = 1; lane < (int)derivation->width; lane++) {
        Address other = address_in_lane(derivation, pointer, lane);
        if (other.space != first.space || other.offset.index != first.offset.index)
            return (Address){0};
        first.offset.is_irregular |= other.offset.is_irregular;
    }
    return first;
}

bool is_indexed_like(Address a, Address b) {
    return a.space && b.space && !a.offset.is_irregular && !b.offset.is_irregular &&
           a.offset.index && a.offset.index == b.offset.index;
}

bool is_same_address(Address a, Address b) {
    return is_indexed_like(a, b) && a.base == b.base && a.offset.scale == b.offset.scale &&
           a.offset.constant == b.offset.constant;
}

static bool is_restricted(Value base) {
    return LLVMIsAArgument(base) &&
           has_attribute(function_of(base), parameter_index(base) + 1, "noalias");
}

bool are_apart(Address a, Address b) {
    if (a.space == SPACE_LOCAL || b.space == SPACE_LOCAL)
        return true;
    if (!a.space || !b.space || a.base == b.base)
        return false;
    return a.space == SPACE_SHARED || b.space == SPACE_SHARED || is_restricted(a.base) ||
           is_restricted(b.base);
}
