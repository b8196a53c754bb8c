/* Datatypes, flattened. A layout needs no MPI object, so the program may free its datatype before
 * the reverse sweep. */
#include "runtime/mpi/state.h"

static void append_numbers(Layout *layout, ptrdiff_t offset, size_t count, Contents kind) {
    Run *last = layout->run_count ? &layout->runs[layout->run_count - 1] : NULL;
    last = last && last->kind == kind ? last : NULL;
    layout->count += count;
    if (last && last->repeats == 1 &&
        offset == last->offset + (ptrdiff_t)(last->count * bytes_in(kind))) {
        last->count += count;
        return;
    }
    if (last && last->repeats == 1)
        last->stride = offset - last->offset;
    if (last && last->count == count &&
        offset == last->offset + (ptrdiff_t)last->repeats * last->stride) {
        last->repeats++;
        return;
    }
    layout->runs = with_room(layout->runs, layout->run_count, sizeof(Run));
    layout->runs[layout->run_count++] = (Run){offset, 0, count, 1, kind};
}

void __ad_mpi_append_copies(Layout *layout, const Layout *element, ptrdiff_t offset,
                            ptrdiff_t extent, size_t count) {
    const Run *first = element->runs;
    layout->contents |= element->contents;
    layout->is_unknown |= element->is_unknown;
    if (!element->count || !count)
        return;
    if (element->run_count == 1 && (ptrdiff_t)(first->count * bytes_in(first->kind)) == extent &&
        first->repeats == 1) {
        append_numbers(layout, offset + first->offset, count * first->count, first->kind);
        return;
    }
    for (; count; count--, offset += extent)
        for (const Run *run = first; run < first + element->run_count; run++)
            for (ptrdiff_t i = 0; i < (ptrdiff_t)run->repeats; i++)
                append_numbers(layout, offset + run->offset + i * run->stride, run->count,
                               run->kind);
}

static bool is_among(MPI_Datatype type, const MPI_Datatype *types, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (type == types[i])
            return true;
    return false;
}

#define IS_AMONG(type, ...)                                                                        \
    is_among(type, (MPI_Datatype[]){__VA_ARGS__},                                                  \
             sizeof((MPI_Datatype[]){__VA_ARGS__}) / sizeof(MPI_Datatype))

/* The widths of Fortran's types depend on the library's build. */
static Contents contents_of_named(MPI_Datatype type, size_t bytes) {
    if (IS_AMONG(type, MPI_DOUBLE, MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_INT))
        return DOUBLES;
    if (IS_AMONG(type, MPI_FLOAT, MPI_C_COMPLEX, MPI_C_FLOAT_COMPLEX, MPI_CXX_FLOAT_COMPLEX,
                 MPI_FLOAT_INT))
        return FLOATS;
    if (IS_AMONG(type, MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX,
                 MPI_LONG_DOUBLE_INT))
        return LONG_DOUBLES;
    size_t width = IS_AMONG(type, MPI_REAL, MPI_DOUBLE_PRECISION, MPI_REAL4, MPI_REAL8) ? bytes
                   : IS_AMONG(type, MPI_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX8, MPI_COMPLEX16)
                       ? bytes / 2
                       : 0;
    if (width)
        return width == sizeof(double) ? DOUBLES : width == sizeof(float) ? FLOATS : UNTYPED;
    /* Characters are left out, since programs use them for any bytes. */
    bool is_integer =
        IS_AMONG(type, MPI_INT, MPI_UNSIGNED, MPI_LONG, MPI_UNSIGNED_LONG, MPI_LONG_LONG,
                 MPI_UNSIGNED_LONG_LONG, MPI_SHORT, MPI_UNSIGNED_SHORT, MPI_INT16_T, MPI_UINT16_T,
                 MPI_INT32_T, MPI_UINT32_T, MPI_INT64_T, MPI_UINT64_T, MPI_C_BOOL, MPI_CXX_BOOL,
                 MPI_WCHAR, MPI_AINT, MPI_OFFSET, MPI_COUNT, MPI_2INT, MPI_SHORT_INT, MPI_LONG_INT,
                 MPI_INTEGER, MPI_INTEGER4, MPI_INTEGER8, MPI_2INTEGER, MPI_LOGICAL);
    return is_integer ? 0 : UNTYPED;
}

static Layout layout_of_named(MPI_Datatype type, bool as_bytes) {
    MPI_Aint lower = 0, bytes = 0;
    MPI_Type_get_true_extent(type, &lower, &bytes);
    Contents kind = as_bytes ? UNTYPED : contents_of_named(type, bytes);
    Layout layout = {.contents = kind};
    if (kind != UNTYPED && IS_AMONG(type, MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT))
        bytes -= sizeof(int);
    if (kind && bytes)
        append_numbers(&layout, 0, bytes / bytes_in(kind), kind);
    return layout;
}

/* The arguments of the call that made a datatype. */
typedef struct {
    int combiner, type_count;
    int *integers;
    MPI_Aint *addresses;
    MPI_Datatype *types;
} Recipe;

typedef struct {
    ptrdiff_t offset;
    size_t count;
} Block;

/* False if the combiner is none that lists blocks. */
static bool find_block(const Recipe *recipe, int index, ptrdiff_t extent, Block *block) {
    const int *integers = recipe->integers;
    switch (recipe->combiner) {
    case MPI_COMBINER_VECTOR:
        *block = (Block){extent * index * integers[2], integers[1]};
        return true;
    case MPI_COMBINER_HVECTOR:
        *block = (Block){recipe->addresses[0] * index, integers[1]};
        return true;
    case MPI_COMBINER_INDEXED:
        *block = (Block){extent * integers[1 + integers[0] + index], integers[1 + index]};
        return true;
    case MPI_COMBINER_INDEXED_BLOCK:
        *block = (Block){extent * integers[2 + index], integers[1]};
        return true;
    case MPI_COMBINER_HINDEXED_BLOCK:
        *block = (Block){recipe->addresses[index], integers[1]};
        return true;
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_STRUCT:
        *block = (Block){recipe->addresses[index], integers[1 + index]};
        return true;
    default:
        return false;
    }
}

static void append_subarray(Layout *layout, const int *integers, int dimensions,
                            const Layout *element, ptrdiff_t extent) {
    int rank = integers[0];
    const int *sizes = integers + 1, *counts = sizes + rank, *starts = counts + rank;
    int fastest = starts[rank] == MPI_ORDER_C ? dimensions - 1 : rank - dimensions;
    Layout row = {0};
    __ad_mpi_append_copies(dimensions == 1 ? layout : &row, element, extent * starts[fastest],
                           extent, counts[fastest]);
    if (dimensions > 1)
        append_subarray(layout, integers, dimensions - 1, &row, extent * sizes[fastest]);
    free(row.runs);
}

/* Adds the blocks that are made of the recipe's type number `index`. */
static void append_ingredient(Layout *layout, const Recipe *recipe, int index, bool as_bytes) {
    MPI_Aint lower = 0, extent = 0;
    MPI_Type_get_extent(recipe->types[index], &lower, &extent);
    Layout element = __ad_mpi_layout_of(recipe->types[index], as_bytes);
    int combiner = recipe->combiner;
    layout->contents |= element.contents;
    if (combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_RESIZED) {
        __ad_mpi_append_copies(layout, &element, 0, extent, 1);
    } else if (combiner == MPI_COMBINER_CONTIGUOUS) {
        __ad_mpi_append_copies(layout, &element, 0, extent, recipe->integers[0]);
    } else if (combiner == MPI_COMBINER_SUBARRAY) {
        append_subarray(layout, recipe->integers, recipe->integers[0], &element, extent);
    } else {
        int end = combiner == MPI_COMBINER_STRUCT ? index + 1 : recipe->integers[0];
        Block block = {0};
        for (int i = index; i < end; i++)
            if (find_block(recipe, i, extent, &block))
                __ad_mpi_append_copies(layout, &element, block.offset, extent, block.count);
            else
                layout->is_unknown = true;
    }
    free(element.runs);
}

static bool is_named(MPI_Datatype type) {
    int ignored = 0, combiner = 0;
    MPI_Type_get_envelope(type, &ignored, &ignored, &ignored, &combiner);
    return combiner == MPI_COMBINER_NAMED;
}

Layout __ad_mpi_layout_of(MPI_Datatype type, bool as_bytes) {
    Recipe recipe = {0};
    int integer_count = 0, address_count = 0;
    MPI_Type_get_envelope(type, &integer_count, &address_count, &recipe.type_count,
                          &recipe.combiner);
    if (!recipe.type_count)
        return layout_of_named(type, as_bytes);
    recipe.integers = resized(NULL, integer_count * sizeof(int));
    recipe.addresses = resized(NULL, address_count * sizeof(MPI_Aint));
    recipe.types = resized(NULL, recipe.type_count * sizeof(MPI_Datatype));
    MPI_Type_get_contents(type, integer_count, address_count, recipe.type_count, recipe.integers,
                          recipe.addresses, recipe.types);
    Layout layout = {0};
    for (int i = 0; i < recipe.type_count; i++) {
        append_ingredient(&layout, &recipe, i, as_bytes);
        if (!is_named(recipe.types[i]))
            MPI_Type_free(&recipe.types[i]);
    }
    free(recipe.integers);
    free(recipe.addresses);
    free(recipe.types);
    return layout;
}
