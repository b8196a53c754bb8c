/* What LAPACK's models and rules do with outputs: hand them to the caller, and give NaN to those that
 * have no derivative. */

/* A workspace has a shadow even if all that went into it turns out constant. So a plain copy from it to
 * the caller's constant memory would be refused. This one names the caller's inputs, which decide. */

#define GRID Int rows, Int columns, Int from_down, Int from_across, Int to_down, Int to_across
#define EACH_IN_GRID                                                                               \
    for (Int j = 0; j < columns; j++)                                                              \
        for (Int i = 0; i < rows; i++)
#define SOURCE(array) (array)[i * from_down + j * from_across]
#define TARGET(array) (array)[i * to_down + j * to_across]
#define RELAYED const void *input, const void *other, const Real *from, Real *to, GRID
#define RELAYED_PAIRS                                                                              \
    const void *input, void *dinput, const void *other, void *dother, const Real *from,            \
        Real *dfrom, Real *to, Real *dto, GRID

static void relay_reals(RELAYED) {
    EACH_IN_GRID TARGET(to) = SOURCE(from);
}

static void before_relay(RELAYED_PAIRS) {
    if (dto)
        EACH_IN_GRID TARGET(dto) = dfrom ? SOURCE(dfrom) : 0;
}

static void reverse_relay(const void *saved, RELAYED_PAIRS) {
    if (dto && dfrom)
        EACH_IN_GRID SOURCE(dfrom) += TARGET(dto);
    if (dto)
        EACH_IN_GRID TARGET(dto) = 0;
}

static size_t extent_of_relay(int index, RELAYED) {
    Int i = rows - 1, j = columns - 1;
    Int last = index == 2 ? i * from_down + j * from_across : i * to_down + j * to_across;
    return index < 2 || i < 0 || j < 0 ? 0 : (size_t)(last + 1) * sizeof(Real);
}

AD_LIBRARY_RULE(relay_reals,
                READS " " READS " relays" REAL_WORD " " FILLS
                      " value value value value value value",
                before_relay, 0, 0, reverse_relay, extent_of_relay);

/* The steps from an entry to the next in its column, and in its row. */
#define STEPS(m) (m).form &TRANSPOSED ? (m).lead : 1, (m).form &TRANSPOSED ? 1 : (m).lead

#if !IS_COMPLEX
static inline void relay(Matrix input, Matrix other, Matrix from, Matrix to) {
    relay_reals(input.at, other.at, from.at, to.at, to.rows, to.columns, STEPS(from), STEPS(to));
}
#endif

/* NaN. */

/* A derivative that is zero may still have one of its own, so under a further one the model says no. */
__attribute__((noinline)) static bool is_zero_for_good(VIEW(d, ALONE)) {
    return !d || turns_out_zero(with(OFTEN_ZERO, GATHER(d, d)));
}

static bool is_never_zero_for_good(VIEW(d, ALONE)) { return !GATHER(d, d).at; }
AD_MODEL(is_zero_for_good, is_never_zero_for_good);

static inline bool is_negligible(Matrix d) { return is_zero_for_good(SPREAD(d)); }

/* What a failure leaves has no derivative, so one that would pass becomes NaN. After a negative
 * status nothing has changed. */
static inline void spoil_after(Int status, Matrix d) {
    if (status > 0)
        spoil(with(OFTEN_ZERO, d));
}

/* The same for two operands, where what is left in one depends on the other. */
static inline void spoil_both_after(Int status, Matrix d, Matrix other) {
    if (status > 0 && !(is_negligible(d) && is_negligible(other)))
        spoil(d), spoil(other);
}

/* The tangent has gone ahead of a call that has then failed. */
static inline void after_failure(Call call, Call d, Int status) {
    if (status != 0)
        spoil(d.c);
}

/* Marks `count` entries at which an output jumps. A seed of zero does not show that they are unused: it
 * may be a factor that vanishes just there, and whose slope times the jump is a term of the derivative.
 * So their seeds become NaN if the program may read them at all. */

#define JUMPING Int first, Int count, Int step

static void note_jump(Scalar *at, uint64_t later, JUMPING) {}

static void before_jump(Scalar *at, Scalar *d, uint64_t later, JUMPING) {}

static void reverse_jump(const void *saved, Scalar *at, Scalar *d, uint64_t later, JUMPING) {
    enum { REALS = IS_COMPLEX ? 2 : 1, BITS = (1 << REALS) - 1 };
    for (Int i = first; d && i < first + count * step; i += step)
        if (later >> smaller(i * REALS, 63) & BITS)
            d[i] = __builtin_nanf("");
}

static size_t extent_of_jump(int index, Scalar *at, uint64_t later, JUMPING) {
    return (size_t)(first + (count - 1) * step + 1) * sizeof(Scalar);
}

/* It counts as a write, to be kept where the entries are used, and not as a read of them. */
AD_LIBRARY_RULE(note_jump, FILLS " later value value value", before_jump, 0, 0, reverse_jump,
                extent_of_jump);

static inline void note_jumping_column(Matrix m, Int column) {
    note_jump(m.at, 0, column * (m.form & TRANSPOSED ? 1 : m.lead), m.rows,
              column_of(m, column).lead);
}
