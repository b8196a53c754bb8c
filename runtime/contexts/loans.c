/* A handle from before the entry call keeps bare addresses, and memory under `ad_dup` has its shadow only
 * by its own name. This finds out which of the entry call's *names* each kept array lies in.
 *
 * Nobody says how long an argument is. So an array counts as part of one if it starts in its first
 * element, or if the objects of the argument and its shadow end at the same distance, beyond the array.
 * The plugin knows the ends of variables, and glibc's headers tell those of heap blocks. An array that may
 * lie in memory with a shadow, and is not proved to, is *in doubt*: using its handle is an error. */
#include "runtime/contexts/loans.h"

#include "runtime/contexts/zones.h"
#include "runtime/failure.h"
#include "runtime/handles.h"

#include <stdlib.h>
#include <unistd.h>

/* The bytes from an address to the end of its object, or 0 if those are unknown. An allocator may have
 * added `slack`. */
typedef struct {
    size_t bytes, slack;
    bool is_final;
} Room;

typedef struct {
    uintptr_t start;
    Room room;
} Place;

typedef struct {
    Place primal, shadow; /* that starts at 0 if there is none */
    size_t first_bytes;
    size_t flags;
} Name;

_Thread_local struct {
    Name *names;
    Loan *loans;
    Place *locals;
    size_t name_count, loan_count, local_count, name_capacity, loan_capacity, local_capacity;
} __ad_lending;

#define STATE __ad_lending
#define each_name(name)                                                                            \
    for (Name *name = STATE.names; name < STATE.names + STATE.name_count; name++)

static void *with_room(void *array, size_t count, size_t *capacity, size_t bytes_each) {
    if (count < *capacity)
        return array;
    *capacity = 2 * count + 8;
    void *moved = realloc(array, *capacity * bytes_each);
    if (!moved)
        __ad_fail(NO_MEMORY);
    return moved;
}

/* Ends of objects. */

static size_t word_at(uintptr_t address) {
    return __ad_is_readable(address) ? *(size_t *)address : 0; // NOLINT(performance-no-int-to-ptr)
}

/* Unknown unless a block of glibc's starts there. The word before one has its size and three flags, and so
 * has the word after it. As numbers in an array, both would be below 1e-308. */
static Room room_by_header(uintptr_t start) {
    enum { WORD = sizeof(size_t), FOLLOWS_USED = 1, IS_MAPPED = 2, IS_THREADS = 4, SLACK = 64 };
    const size_t arena = (size_t)64 << 20, largest = (size_t)1 << ADDRESS_BITS,
                 page = getpagesize();
    const Room unknown = {.is_final = true};
    size_t header = start % (2 * WORD) ? 0 : word_at(start - WORD);
    size_t bytes = header & -(size_t)WORD, end = start - 2 * WORD + bytes;
    if (bytes < 4 * WORD || bytes % (2 * WORD) || bytes >= largest)
        return unknown;
    if (header & IS_MAPPED) {
        bool fills_pages =
            end % page == 0 && (start - 2 * WORD - word_at(start - 2 * WORD)) % page == 0;
        return fills_pages ? (Room){end - start, page + SLACK, true} : unknown;
    }
    uintptr_t heap = start & -arena;
    size_t limit = header & IS_THREADS ? heap + word_at(heap + 2 * WORD) : (uintptr_t)sbrk(0);
    size_t next = end < limit ? word_at(end + WORD) : 0;
    bool is_block = next & FOLLOWS_USED && !(next & WORD) && next - next % WORD <= limit - end;
    return is_block ? (Room){bytes - WORD, SLACK, true} : unknown;
}

/* A sanitizer has its own heap, and can be asked. */
__attribute__((weak)) const char *__sanitizer_get_allocated_begin(uintptr_t address);
__attribute__((weak)) size_t __sanitizer_get_allocated_size(const char *block);

static Room room_in_heap(uintptr_t start) {
    if (!__sanitizer_get_allocated_begin)
        return room_by_header(start);
    const char *block = __sanitizer_get_allocated_begin(start);
    return (Room){block && (uintptr_t)block == start ? __sanitizer_get_allocated_size(block) : 0, 0,
                  true};
}

static bool is_inside(uintptr_t address, const Place *place) {
    return address - place->start < place->room.bytes;
}

static Room room_of(Place *place) {
    if (place->room.is_final)
        return place->room;
    each_name (name) {
        const Place *other = is_inside(place->start, &name->primal) ? &name->primal : &name->shadow;
        if (is_inside(place->start, other))
            return place->room = (Room){other->room.bytes - (place->start - other->start),
                                        other->room.slack, true};
    }
    return place->room = room_in_heap(place->start);
}

/* Where an array lies. */

static bool is_between(uintptr_t address, uintptr_t start, size_t offset) {
    return address - start - 1 < offset;
}

/* False if the name's array or its shadow would have to cross another, or a known end of its object. */
static bool may_reach(Name *name, size_t offset) {
    uintptr_t start = name->primal.start, shadow = name->shadow.start;
    each_name (other) {
        bool is_alike = other->shadow.start - other->primal.start == shadow - start;
        if (is_between(other->shadow.start, start, offset) ||
            is_between(other->primal.start, shadow, offset) ||
            (!is_alike && is_between(other->shadow.start, shadow, offset)))
            return false;
    }
    return offset <= room_of(&name->primal).bytes - 1 && offset <= room_of(&name->shadow).bytes - 1;
}

static bool holds(Name *name, uintptr_t array, size_t bytes) {
    size_t offset = array - name->primal.start;
    if (offset < name->first_bytes)
        return true;
    if (!name->shadow.start || array < name->primal.start || !may_reach(name, offset))
        return false;
    Room own = room_of(&name->primal), shadow = room_of(&name->shadow);
    size_t shorter = own.bytes < shadow.bytes ? own.bytes : shadow.bytes;
    return offset + bytes <= shorter &&
           own.bytes + shadow.bytes - 2 * shorter <= own.slack + shadow.slack;
}

/* Whether a name that starts nearer to the array is more than a pointer into the same memory. */
static bool takes_over(const Name *name, uintptr_t array) {
    return name->shadow.start || name->flags & (NAME_IS_VARIABLE | NAME_IS_UNUSED) ||
           array - name->primal.start < name->first_bytes || room_in_heap(name->primal.start).bytes;
}

static bool may_hold(Name *name, uintptr_t array) {
    size_t offset = array - name->primal.start;
    if (!name->shadow.start || array < name->primal.start)
        return false;
    if (offset < name->first_bytes)
        return true;
    each_name (other)
        if (is_between(other->primal.start, name->primal.start, offset) && takes_over(other, array))
            return false;
    return may_reach(name, offset) && !room_in_heap(array).bytes &&
           __ad_is_readable(array - offset / 2);
}

/* Whether the function can reach it by a name without a shadow of the caller's. */
static bool has_other_name(uintptr_t array) {
    each_name (name)
        if (!name->shadow.start && !(name->flags & NAME_IS_UNUSED) && array >= name->primal.start &&
            array - name->primal.start < name->first_bytes)
            return true;
    each_name (name)
        if (!name->shadow.start && !(name->flags & NAME_IS_UNUSED) && array >= name->primal.start &&
            array - name->primal.start < room_of(&name->primal).bytes)
            return true;
    return false;
}

/* Another thread's answer stands, since the handle may be that one's. */
static void answer(const void *_Atomic *thread, bool is_so) {
    if (is_so || *thread == &STATE)
        *thread = is_so ? &STATE : NULL;
}

static void place_array(Record *record, size_t side) {
    KeptArray *kept = &record->arrays[side];
    uintptr_t array = (uintptr_t)record->kept[side];
    Name *lender = NULL;
    bool may_be_held = false, may_be_hidden = false;
    each_name (name)
        if (name->flags & NAME_LENDS && (!lender || !lender->shadow.start || name->shadow.start) &&
            holds(name, array, kept->bytes))
            lender = name;
    if (lender) {
        STATE.loans = with_room(STATE.loans, STATE.loan_count, &STATE.loan_capacity, sizeof(Loan));
        STATE.loans[STATE.loan_count++] =
            (Loan){record, side, lender - STATE.names, array - lender->primal.start};
    } else {
        each_name (name) {
            may_be_held |= may_hold(name, array);
            may_be_hidden |= name->flags & NAME_LEADS_ON;
        }
    }
    bool is_found = lender || (!may_be_held && has_other_name(array));
    answer(&kept->finder, is_found);
    answer(&kept->doubter, !is_found && (may_be_held || may_be_hidden));
}

/* For the entry code. */

void __ad_loans_open(void) { STATE.name_count = STATE.loan_count = 0; }

static Place place_of(const void *pointer, size_t flags, size_t bytes) {
    uintptr_t start = (uintptr_t)pointer;
    if (pointer && flags & NAME_IS_MEMBER)
        __builtin_memcpy(&start, pointer, sizeof start);
    return (Place){start, {bytes, 0, bytes > 0}};
}

static void add_name(Name name) {
    STATE.names = with_room(STATE.names, STATE.name_count, &STATE.name_capacity, sizeof name);
    STATE.names[STATE.name_count++] = name;
}

/* `shadow_bytes` is 0 if they are unknown. */
void __ad_loans_name(const void *primal, const void *shadow, size_t first_bytes,
                     size_t shadow_bytes, size_t flags) {
    Name name = {place_of(primal, flags, flags & NAME_IS_VARIABLE ? first_bytes : 0),
                 place_of(shadow, flags, shadow_bytes), first_bytes, flags};
    if (name.shadow.start == name.primal.start || !name.primal.start || !name.shadow.start) {
        name.shadow = (Place){.room.is_final = true};
        name.flags &= ~NAME_LEADS_ON;
    }
    add_name(name);
}

/* A local variable is known from here until it is noted with no bytes. */
void __ad_loans_note(const void *variable, size_t bytes) {
    for (size_t i = 0; i < STATE.local_count; i++)
        if (STATE.locals[i].start == (uintptr_t)variable)
            STATE.locals[i--] = STATE.locals[--STATE.local_count];
    if (!bytes)
        return;
    STATE.locals = with_room(STATE.locals, STATE.local_count, &STATE.local_capacity, sizeof(Place));
    STATE.locals[STATE.local_count++] = place_of(variable, 0, bytes);
}

void __ad_loans_settle(void) {
    for (size_t i = 0; i < STATE.local_count; i++)
        add_name((Name){STATE.locals[i], {.room.is_final = true}, 0, NAME_IS_UNUSED});
    for (Record *record = __ad_record_newest(); record; record = record->older)
        for (size_t side = 0; side < 2; side++)
            if (record->arrays[side].bytes && record->kept[side])
                place_array(record, side);
}

/* For families. */

const Loan *__ad_loans_next(const Loan *previous, const void *family, size_t name) {
    for (size_t i = previous ? previous - STATE.loans + 1 : 0; i < STATE.loan_count; i++)
        if (STATE.loans[i].name == name && STATE.loans[i].record->family == family)
            return &STATE.loans[i];
    return NULL;
}

void __ad_loans_check(const Record *record, const char *site) {
    for (const KeptArray *kept = record->arrays; kept < record->arrays + 2; kept++)
        if (kept->doubter && !kept->finder)
            __ad_fail_at(site,
                         "this plan or request keeps an array that may lie in memory under ad_dup, "
                         "where its shadow cannot be found",
                         "pass that array as an argument of its own; or use ad_context, with "
                         "ad_wrt for the numbers that matter");
}
