/* Each loop around `sum += left * right` is an axis, and so are terms at even distances, which rolls up
 * what the user has unrolled. An axis that leaves the sum in place is of the depth of a matrix product. One
 * that leaves a factor in place is of its rows or its columns. The others repeat the product.
 *
 * Only the depth carries an order. So the other axes may be turned and sorted as suits the memory, and
 * that too if the sums are free. */
#include "runtime/contraction/axes.h"

#include "runtime/contraction/product.h"

#include <stdbool.h>

/* Every module with a contraction compiles these, so they are kept small. */
#define SMALL __attribute__((noinline, minsize))

/* A dimension is named by the operand that it leaves in place. */
enum { REPEATS = OPERANDS, KINDS };

typedef struct {
    Term start;
    Dimension of[KINDS];
} Shape;

static const double impossible = -1e30;

static int64_t magnitude(int64_t number) { return number < 0 ? -number : number; }

static bool follows(const Axis *inner, const Axis *outer) {
    for (int i = 0; i < OPERANDS; i++)
        if (outer->strides[i] != inner->strides[i] * inner->count)
            return false;
    return true;
}

/* Sorts by the stride of the sum, or else of the right factor. */
SMALL static void add_axis(Shape *shape, Axis axis, int64_t flags) {
    if (axis.count == 1)
        return;
    int kind = flags & IS_COPY        ? REPEATS
               : !axis.strides[SUM]   ? SUM
               : !axis.strides[LEFT]  ? LEFT
               : !axis.strides[RIGHT] ? RIGHT
                                      : REPEATS;
    int key = kind == SUM ? RIGHT : SUM;
    Dimension *dimension = &shape->of[kind];
    Axis *place = &dimension->at[dimension->count++];
    dimension->size *= axis.count;
    if (kind != SUM || !(flags & IS_ORDERED)) {
        bool descends = axis.strides[key] < 0;
        for (int i = 0; descends && i < OPERANDS; i++) {
            shape->start.at[i] += (uintptr_t)(axis.strides[i] * (axis.count - 1));
            axis.strides[i] = -axis.strides[i];
        }
        for (; place > dimension->at && place[-1].strides[key] > axis.strides[key]; place--)
            place[0] = place[-1];
    }
    *place = axis;
}

SMALL static void join_axes(Dimension *dimension) {
    int64_t last = 0;
    for (int64_t i = 1; i < dimension->count; i++)
        if (follows(&dimension->at[last], &dimension->at[i]))
            dimension->at[last].count *= dimension->at[i].count;
        else
            dimension->at[++last] = dimension->at[i];
    if (!dimension->count)
        dimension->at[0] = (Axis){.count = 1};
    dimension->count = last + 1;
}

/* Whether `count` terms are the first ones again, moved by that axis some times. */
static bool repeat(const Term *terms, int64_t count, const Axis *axis) {
    const Term *again = terms + count * axis->count;
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < OPERANDS; k++)
            if ((int64_t)(again[i].at[k] - terms[i].at[k]) != axis->strides[k] * axis->count)
                return false;
    return true;
}

/* Takes as many terms as form a box, and returns their number. */
SMALL static int64_t find_shape(const Contraction *contraction, const Statement *statement,
                                int64_t first, Shape *shape) {
    const Term *terms = statement->terms + first;
    int64_t taken = 1, left = statement->term_count - first, last = contraction->loops - 1;
    for (int i = 0; i < KINDS; i++) {
        shape->of[i].size = 1;
        shape->of[i].count = 0;
    }
    for (int i = 0; i < OPERANDS; i++)
        shape->start.at[i] =
            terms->at[i] + (statement->flags & CELL_OPERAND << i
                                ? (uintptr_t)contraction->cells
                                : (uintptr_t)(contraction->done * statement->strides[last][i]));
    while (2 * taken <= left) {
        Axis axis = {.count = 1};
        for (int i = 0; i < OPERANDS; i++)
            axis.strides[i] = (int64_t)(terms[taken].at[i] - terms->at[i]);
        while ((axis.count + 1) * taken <= left && repeat(terms, taken, &axis))
            axis.count++;
        if (axis.count == 1)
            break;
        taken *= axis.count;
        add_axis(shape, axis, statement->flags);
    }
    for (int64_t i = 0; i <= last; i++) {
        const int64_t *strides = statement->strides[i];
        int64_t count = i == last ? contraction->strip : contraction->counts[i];
        bool is_core = i < contraction->loops - contraction->outer_loops;
        if (!(statement->flags & IS_COPY) || strides[SUM] || !is_core)
            add_axis(shape, (Axis){count, {strides[LEFT], strides[RIGHT], strides[SUM]}},
                     statement->flags);
    }
    for (int i = 0; i < KINDS; i++)
        join_axes(&shape->of[i]);
    return taken;
}

/* Whether no two steps of the axes, other than those of the depth, lead an operand to one place. That
 * holds if each axis strides beyond all those with shorter strides. */
SMALL static bool are_distinct(const Shape *shape, int operand, int64_t number_bytes) {
    const Axis *axes[MOST_AXES];
    int count = 0;
    for (int kind = 0; kind < KINDS; kind++)
        for (int64_t i = 0; kind != SUM && i < shape->of[kind].count; i++)
            if (shape->of[kind].at[i].count > 1)
                axes[count++] = &shape->of[kind].at[i];
    for (int i = 0; i < count; i++) {
        int64_t stride = magnitude(axes[i]->strides[operand]), covered = number_bytes;
        for (int k = 0; k < count; k++)
            if (k != i && magnitude(axes[k]->strides[operand]) <= stride)
                covered += magnitude(axes[k]->strides[operand]) * (axes[k]->count - 1);
        if (stride < covered)
            return false;
    }
    return true;
}

SMALL static double cycles_of(const Contraction *contraction, const Product *product) {
    enum { PER_PRODUCT = 150, PER_TILE = 20, PER_DOT = 8 };
    int64_t bytes = contraction->number_bytes, lanes = contraction->vector_bytes / bytes;
    int64_t rows = product->rows->size, columns = product->columns->size;
    double depth = (double)product->depth->size;
    if (is_dot_product(product, bytes))
        return PER_PRODUCT + (double)columns * (PER_DOT + depth / (double)lanes);
    int64_t height = TILE_ROWS(contraction->vector_bytes), width = TILE_VECTORS * lanes;
    int64_t tiles = (rows + height - 1) / height * ((columns + width - 1) / width);
    const Axis *run = product->columns->at;
    bool is_long = run->count >= lanes;
    double packing = is_long && run->strides[product->right] == bytes ? 0
                     : has_plain_depth(product, bytes)                ? 2 / (double)lanes
                                                                      : 1;
    return PER_PRODUCT + (double)tiles * (PER_TILE + depth * (double)(rows > 1 ? height : 2)) +
           (double)columns * depth * packing +
           (is_long && run->strides[SUM] == bytes ? 0 : 2 * (double)(columns * rows));
}

/* Either factor may be the one that is read in vectors. Returns the cycles of the better. */
SMALL static double orient(const Contraction *contraction, const Statement *statement,
                           const Shape *shape, Product *best) {
    double least = 0;
    int first = statement->flags & SCALES_LEFT ? RIGHT : LEFT;
    for (int left = first; left <= RIGHT; left++) {
        int right = LEFT + RIGHT - left;
        Product product = {shape->start,
                           statement->flags,
                           statement->scale,
                           &shape->of[right],
                           &shape->of[left],
                           &shape->of[SUM],
                           left,
                           right};
        double cycles = cycles_of(contraction, &product);
        if (left == first || cycles < least) {
            least = cycles;
            *best = product;
        }
    }
    return least;
}

/* LLVM vectorises the plain loop if nothing strides in it, and its sums are free or lie side by side. */
static double plain_cycles_per_term(const Contraction *contraction, const Statement *statement) {
    const int64_t *strides = statement->strides[contraction->counts[0] == 1];
    bool is_scalar = statement->flags & IS_ORDERED && !strides[SUM];
    for (int i = 0; i < OPERANDS; i++)
        is_scalar |= magnitude(strides[i]) > contraction->number_bytes;
    return is_scalar ? 1.5
                     : 2 * (double)contraction->number_bytes / (double)contraction->vector_bytes;
}

SMALL double __ad_statement_gain(const Contraction *contraction, const Statement *statement) {
    double gain = 0;
    int64_t flags = statement->flags;
    /* Cells are distinct by their layout, and so a sum in one lies in a single statement. */
    int written = flags & IS_IN_PLACE ? LEFT : SUM;
    for (int64_t first = 0, taken = 0; first < statement->term_count; first += taken) {
        Shape shape;
        Product product;
        taken = find_shape(contraction, statement, first, &shape);
        if (flags & (IS_ORDERED | IS_IN_PLACE) &&
            (taken < statement->term_count ||
             !are_distinct(&shape, written, contraction->number_bytes)))
            return impossible;
        double terms =
            (double)shape.of[LEFT].size * (double)shape.of[RIGHT].size * (double)shape.of[SUM].size;
        if (!(flags & IS_COPY))
            gain += (double)shape.of[REPEATS].size *
                    (terms * plain_cycles_per_term(contraction, statement) -
                     orient(contraction, statement, &shape, &product));
    }
    return gain;
}

static void copy_run(Term start, Axis run, int64_t number_bytes) {
    char *to = (char *)start.at[SUM];
    const char *from = (const char *)start.at[LEFT];
#pragma clang loop unroll(disable) vectorize(disable)
    for (int64_t i = 0; i < run.count; i++, to += run.strides[SUM], from += run.strides[LEFT])
        if (number_bytes == sizeof(float))
            __builtin_memcpy(to, from, sizeof(float));
        else
            __builtin_memcpy(to, from, sizeof(double));
}

SMALL void __ad_statement_run(const Contraction *contraction, const Statement *statement) {
    bool is_copy = statement->flags & IS_COPY;
    for (int64_t first = 0; first < statement->term_count;) {
        Shape shape;
        Product product;
        first += find_shape(contraction, statement, first, &shape);
        orient(contraction, statement, &shape, &product);
        const Dimension *repeats = &shape.of[REPEATS];
        for (int64_t i = 0; i < repeats->size; i += is_copy ? repeats->at[0].count : 1) {
            product.start = shape.start;
            for (int64_t k = 0, rest = i; rest; rest /= repeats->at[k++].count)
                for (int each = 0; each < OPERANDS; each++)
                    product.start.at[each] +=
                        (uintptr_t)(rest % repeats->at[k].count * repeats->at[k].strides[each]);
            if (is_copy)
                copy_run(product.start, repeats->at[0], contraction->number_bytes);
            else
                contraction->multiply(&product);
        }
    }
}
