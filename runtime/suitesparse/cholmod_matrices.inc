/* Models of the calls that make and free CHOLMOD's matrices. No array of the library's is empty. */

static size_t at_least_one(size_t count) { return count ? count : 1; }
static Int *new_indices(size_t count) {
    return must_have(calloc(at_least_one(count), sizeof(Int)));
}

static double *new_numbers(size_t count, int xtype) {
    return xtype == CHOLMOD_PATTERN ? NULL : must_have(calloc(at_least_one(count), sizeof(double)));
}

#define FREED_WITH(kind, Type, ...)                                                                \
    MODEL(int, free_##kind, (Type * *handle, Common * common)) {                                   \
        Type *m = common && handle ? *handle : NULL;                                               \
        if (m) {                                                                                   \
            __VA_ARGS__;                                                                           \
            free(m->x);                                                                            \
            free(m->z);                                                                            \
            free(m);                                                                               \
            *handle = NULL;                                                                        \
        }                                                                                          \
        return common != NULL;                                                                     \
    }                                                                                              \
    _Static_assert(true, "")

FREED_WITH(dense, Dense, );
FREED_WITH(sparse, Sparse, free(m->p), free(m->i), free(m->nz));
FREED_WITH(triplet, Triplets, free(m->i), free(m->j));

/* Dense matrices. */

static Dense *new_dense(size_t rows, size_t columns, size_t lead) {
    Dense *m = must_have(malloc(sizeof *m));
    *m = dense_view(rows, columns, lead, new_numbers(lead * columns, CHOLMOD_REAL));
    return m;
}

static void copy_columns(Dense *to, const Dense *from) {
    for (size_t j = 0; j < from->ncol; j++)
        copy_numbers((double *)to->x + j * to->d, (double *)from->x + j * from->d, (Int)from->nrow);
}

MODEL(Dense *, allocate_dense,
      (size_t rows, size_t columns, size_t lead, int xtype, Common *common)) {
    __ad_once_find_real(xtype, CHOLMOD_DOUBLE, NULL);
    return is_valid(lead >= rows && xtype == CHOLMOD_REAL, common) ? new_dense(rows, columns, lead)
                                                                   : NULL;
}

MODEL(Dense *, zeros, (size_t rows, size_t columns, int xtype, Common *common)) {
    return model_allocate_dense(rows, columns, rows, xtype, common);
}

MODEL(Dense *, ones, (size_t rows, size_t columns, int xtype, Common *common)) {
    Dense *m = model_zeros(rows, columns, xtype, common);
    for (size_t i = 0; m && i < rows * columns; i++)
        ((double *)m->x)[i] = 1;
    return m;
}

MODEL(Dense *, copy_dense, (Dense * from, Common *common)) {
    Dense *m = is_valid(from, common)
                   ? model_allocate_dense(from->nrow, from->ncol, from->d, from->xtype, common)
                   : NULL;
    if (m)
        copy_columns(m, from);
    return m;
}

/* Sparse ones. */

MODEL(Sparse *, allocate_sparse,
      (size_t rows, size_t columns, size_t room, int is_sorted, int is_packed, int stype, int xtype,
       Common *common)) {
    __ad_once_find_real(xtype, CHOLMOD_DOUBLE, NULL);
    if (!is_valid(!stype || rows == columns, common))
        return NULL;
    Sparse *m = must_have(malloc(sizeof *m));
    *m = (Sparse){.nrow = rows,
                  .ncol = columns,
                  .nzmax = at_least_one(room),
                  .p = new_indices(columns + 1),
                  .i = new_indices(room),
                  .nz = is_packed ? NULL : new_indices(columns),
                  .x = new_numbers(room, xtype),
                  .stype = stype,
                  .itype = INDEX_TYPE,
                  .xtype = xtype,
                  .sorted = is_sorted || rows <= 1,
                  .packed = is_packed};
    return m;
}

MODEL(Triplets *, allocate_triplet,
      (size_t rows, size_t columns, size_t room, int stype, int xtype, Common *common)) {
    __ad_once_find_real(xtype, CHOLMOD_DOUBLE, NULL);
    common->status = CHOLMOD_OK;
    Triplets *m = must_have(malloc(sizeof *m));
    *m = (Triplets){.nrow = rows,
                    .ncol = columns,
                    .nzmax = at_least_one(room),
                    .i = new_indices(room),
                    .j = new_indices(room),
                    .x = new_numbers(room, xtype),
                    .stype = stype,
                    .itype = INDEX_TYPE,
                    .xtype = xtype};
    return m;
}

#define TRIPLETS size_t m, size_t n, size_t count, int stype, Int *i, Int *j

/* Has the library compress the pattern, and bisects for the entry that each triplet went to. */
static int compress(TRIPLETS, Int *starts, Int *rows, Int *places) {
    Common common;
    start_quietly(&common);
    Triplets pattern = {m, n, count, count, i, j, .stype = stype, .itype = INDEX_TYPE};
    Sparse *a = LIBRARY(triplet_to_sparse)(&pattern, 0, &common);
    int status = common.status;
    if (a) {
        copy_indices(starts, a->p, (Int)n + 1);
        copy_indices(rows, a->i, starts[n]);
    }
    for (size_t k = 0; a && k < count; k++) {
        bool is_mirrored = stype > 0 ? i[k] > j[k] : stype < 0 && i[k] < j[k];
        Int row = is_mirrored ? j[k] : i[k], column = is_mirrored ? i[k] : j[k];
        Int low = starts[column], high = starts[column + 1] - 1;
        while (low < high) {
            Int middle = low + (high - low) / 2;
            if (rows[middle] < row)
                low = middle + 1;
            else
                high = middle;
        }
        places[k] = low;
    }
    LIBRARY(free_sparse)(&a, &common);
    LIBRARY(finish)(&common);
    return status;
}

static size_t compress_extent(int index, TRIPLETS, Int *starts, Int *rows, Int *places) {
    enum { STARTS_INDEX = 6 };
    return (index == STARTS_INDEX ? n + 1 : count) * sizeof(Int);
}

AD_WITHOUT_DERIVATIVE(
    compress, "value value value value reads:int reads:int writes:int writes:int writes:int",
    compress_extent);

MODEL(Sparse *, triplet_to_sparse, (Triplets * t, size_t room, Common *common)) {
    Sparse *a = is_valid(t, common)
                    ? model_allocate_sparse(t->nrow, t->ncol, room > t->nnz ? room : t->nnz, true,
                                            true, t->stype, t->xtype, common)
                    : NULL;
    if (!a)
        return NULL;
    Int *places = new_indices(t->nnz), *starts = a->p;
    common->status = compress(t->nrow, t->ncol, t->nnz, t->stype, t->i, t->j, starts, a->i, places);
    size_t count = (size_t)starts[t->ncol];
    a->nzmax = at_least_one(room > count ? room : count);
    if (common->status != CHOLMOD_OK)
        model_free_sparse(&a, common);
    else if (t->xtype == CHOLMOD_REAL)
        assemble(a->x, (Int)count, t->x, places, (Int)t->nnz);
    free(places);
    return a;
}
