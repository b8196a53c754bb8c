/* Where the derivatives of memory are. A *shadow* is a pointer with a lane for each direction. An
 * interleaved one has no lanes. */
#ifndef AD_PLUGIN_GENERATE_SHADOWS_H
#define AD_PLUGIN_GENERATE_SHADOWS_H

#include "plugin/generate/derivation.h"

/* shadows.c */

void build_shadows(Derivation *derivation);
Value shadow_of(Derivation *derivation, Value value, Value user);
/* That of the first direction, where the builder is. */
Value first_shadow(Derivation *derivation, Builder builder, Value value, Value user);

/* interleave.c */

void choose_shadow_layouts(Derivation *derivation);
bool is_interleaved(const Derivation *derivation, Value pointer);
/* The counterpart of a getelementptr, from the shadow of its pointer. */
Value build_interleaved_address(const Derivation *derivation, Value address, Value shadow);
Layout interleaved_layout(const Derivation *derivation, const Layout *layout);

/* allocation.c: the shadows of objects. */

/* Has the object's shadow allocated and freed like itself, if it can be. Returns whether that is new. */
bool shadow_on_heap(Derivation *derivation, const Object *object);
void place_heap_shadows(Derivation *derivation);
Value allocate_shadow(Derivation *derivation, Body *body, Value allocation);
/* The same call once more, for `factor` times the size. */
Value allocate_alike(Derivation *derivation, Value allocation, unsigned factor);
/* Null unless a feature provides it. */
Value shadow_by_feature(Derivation *derivation, Builder builder, Value tape, const Object *object,
                        Value memory, Value bytes);
/* Ends the adjoints at the address of mapped memory, which an earlier object may have had. */
void reverse_mapped_allocation(Derivation *derivation, Builder builder, Value allocation);
bool is_mapped_allocation(const Derivation *derivation, Value instruction);
void mirror_heap_call(Derivation *derivation, Body *body, Value call);
void postpone_frees(Derivation *derivation, Body *body);

/* globals.c */

Value global_shadow(Derivation *derivation, Body *body, Value global);
Value size_of_global(Value global);
/* Whether `pointer` is inside a global, and at what offset. */
Value build_is_inside(Builder builder, Value pointer, Value global, Value *offset);
void bind_named_global(Derivation *derivation, Value global, Value shadow);
void reset_global_shadows(Derivation *derivation, Builder builder, bool with_pointers);

/* access.c: the one place that knows where the shadow of an access is. */

typedef struct {
    Value instruction, shadow;
    Value is_constant; /* null if it never is */
    bool is_interleaved;
    bool is_never_primal; /* though it may be constant */
} Place;

Place place_of(Derivation *derivation, Value instruction, Value pointer);
/* The same, whether or not the map has derivatives there. */
Place unclaimed_place_of(Derivation *derivation, Value instruction, Value pointer);
/* The value, or zero where the place turns out constant. */
Value unless_constant(Builder builder, Place place, Value value);
/* These two move a value that has lanes, and the next ones a derivative. */
Value load_lanes(Derivation *derivation, Builder builder, Place place, Type type);
void store_lanes(Derivation *derivation, Builder builder, Place place, Value value);
Value load_derivative(Derivation *derivation, Builder builder, Place place, Type primal);
void store_derivative(Derivation *derivation, Builder builder, Place place, Value derivative);
/* The transpose of a load. */
void add_adjoint(Derivation *derivation, Builder builder, Value load, Value adjoint);
void add_among_threads(Derivation *derivation, Builder builder, Place place, Value primal,
                       Value derivative);
void build_atomic_addition(Session *session, Builder builder, Value address, Value value);
/* Whether another thread may add to the shadow of what an instruction reads, at the same time. */
bool reads_with_others(const Derivation *derivation, Value instruction);
/* Between these, plain additions to what `reader` reads are safe. The first may return null. */
Value hold_shadows(Derivation *derivation, Builder builder, Value reader);
void release_shadows(Derivation *derivation, Builder builder, Value held);
/* Tells the features that shadow pointers are about to be read or written there. */
void touch_pointers(Derivation *derivation, Value instruction, Pieces shadow, bool is_written);
Pieces one_piece(Value start, Value bytes);

/* ranges.c: copies and fills. */

struct Range {
    Value instruction;
    Layout layout;
    Value to, from;    /* shadows; `from` is null if the source has none */
    Value source;      /* null for a fill */
    Value bytes;       /* that are written in the shadow */
    Value moved_bytes; /* that come from `from`: all of them, or none */
    bool may_overlap;
    bool to_collapsed, from_collapsed;
};

/* Those that do not come from `from`, or null. */
Value constant_bytes(Builder builder, const Range *range);
/* How many of a run's scalars lie within that many bytes. */
Value build_run_count(Builder builder, const Run *run, Value bytes);
void mirror_range(Derivation *derivation, Value instruction);
void reverse_range(Derivation *derivation, Builder builder, Value instruction);
void copy_pointer_runs(Derivation *derivation, Builder builder, const Layout *layout, Value to,
                       Value from, Value bytes);

/* overlaps.c */
void find_watched_sites(Derivation *derivation); /* before the claims are planned */
void report_suspects(Derivation *derivation);
/* What the functions of runtime/overlaps.c take first. */
Value overlaps_on(Builder builder, Value tape);

/* scopes.c: tells LLVM that primal memory, shadows and the tape are apart. */

typedef enum { SIDE_PRIMAL, SIDE_SHADOW, SIDE_TAPE } Side;

/* `access` touches that side of the memory that the original instruction `like` does. */
void classify_access(Derivation *derivation, Value access, Side side, Value like);
void classify_like(Derivation *derivation, Value access, Value classified);
void declare_scopes(Derivation *derivation, Value function);

#endif
