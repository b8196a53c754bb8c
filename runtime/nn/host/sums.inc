/* Long sums: dot products, and the columns of tables. */

/* A sum is taken in `real` over this many numbers for each lane, and in double from there on. */
enum { RUN = 64, LANES = 64 };

INLINE double sum_products(ptrdiff_t count, const real *a, ptrdiff_t a_step, const real *b,
                           ptrdiff_t b_step) {
    double total = 0;
    for (ptrdiff_t begin = 0; begin < count; begin += RUN * LANES) {
        ptrdiff_t end = least(begin + RUN * LANES, count);
        real sum = 0;
#pragma omp simd reduction(+ : sum)
        for (ptrdiff_t i = begin; i < end; i++)
            sum += a[i * a_step] * b[i * b_step];
        total += sum;
    }
    return total;
}

VECTORISED double dot_range(Range range, const real *x, const real *y) {
    return sum_products(range.end - range.begin, x + range.begin, 1, y + range.begin, 1);
}

/* Each thread has its own `count` sums, at this distance, so that their order is fixed. */
static ptrdiff_t sums_apart(ptrdiff_t count) { return (count + LANES - 1) & -LANES; }

static double *open_sums(int threads, ptrdiff_t count) {
    size_t bytes = threads * sums_apart(count) * sizeof(double);
    return memset(ad_nn_alloc(bytes), 0, bytes);
}

static void merge_sums(int threads, ptrdiff_t count, double *sums) {
    for (int thread = 1; thread < threads; thread++)
        for (ptrdiff_t i = 0; i < count; i++)
            sums[i] += sums[thread * sums_apart(count) + i];
}

static double dot(size_t count, const void *x, const void *y) {
    int threads = THREADS_FOR(count);
    if (threads == 1)
        return dot_range((Range){0, (ptrdiff_t)count}, x, y);
    double *sums = open_sums(threads, 1);
    IN_TEAM(threads, (ptrdiff_t)count, sums[thread * sums_apart(1)] = dot_range(share, x, y));
    merge_sums(threads, 1, sums);
    double sum = *sums;
    ad_nn_free(sums);
    return sum;
}

/* Sums over the rows of tables: of `a`, or else of `a` times `b`, each less its centre, if any. */
typedef struct {
    const real *a, *a_centre, *b, *b_centre;
} Terms;

INLINE void sum_tile(Range rows, ptrdiff_t columns, ptrdiff_t from, ptrdiff_t width, Terms terms,
                     double *sums) {
    real sum[LANES] = {0}, a_centre[LANES] = {0}, b_centre[LANES] = {0};
    if (terms.a_centre)
        memcpy(a_centre, terms.a_centre + from, width * sizeof(real));
    if (terms.b_centre)
        memcpy(b_centre, terms.b_centre + from, width * sizeof(real));
    for (ptrdiff_t at = rows.begin * columns + from; at < rows.end * columns; at += columns)
        if (terms.b) {
            for (ptrdiff_t j = 0; j < width; j++)
                sum[j] += (terms.a[at + j] - a_centre[j]) * (terms.b[at + j] - b_centre[j]);
        } else {
            for (ptrdiff_t j = 0; j < width; j++)
                sum[j] += terms.a[at + j];
        }
    for (ptrdiff_t j = 0; j < width; j++)
        sums[from + j] += sum[j];
}

/* A tile of a constant width stays in registers. */
VECTORISED void sum_rows(Range rows, ptrdiff_t columns, Terms terms, double *sums) {
    for (ptrdiff_t begin = rows.begin; begin < rows.end; begin += RUN) {
        Range run = {begin, least(begin + RUN, rows.end)};
        ptrdiff_t from = 0;
        for (; from + LANES <= columns; from += LANES)
            sum_tile(run, columns, from, LANES, terms, sums);
        for (; from + LANES / 4 <= columns; from += LANES / 4)
            sum_tile(run, columns, from, LANES / 4, terms, sums);
        if (from < columns)
            sum_tile(run, columns, from, columns - from, terms, sums);
    }
}

/* Returns a buffer of the sums. Narrow tables without centres are taken several rows at a time. */
static double *sum_columns(ptrdiff_t rows, ptrdiff_t columns, Terms terms) {
    int threads = THREADS_FOR(rows * columns);
    bool is_narrow = columns < LANES && columns % (LANES / 4) && !terms.a_centre && !terms.b_centre;
    ptrdiff_t folded = is_narrow ? LANES / 4 : 1, width = folded * columns;
    double *sums = open_sums(threads, width);
    IN_TEAM(threads, rows / folded,
            sum_rows(share, width, terms, sums + thread * sums_apart(width)));
    merge_sums(threads, width, sums);
    sum_rows((Range){rows - rows % folded, rows}, columns, terms, sums);
    for (ptrdiff_t from = columns; from < width; from += columns)
        for (ptrdiff_t j = 0; j < columns; j++)
            sums[j] += sums[from + j];
    return sums;
}
