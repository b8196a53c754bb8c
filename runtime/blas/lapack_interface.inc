/* How LAPACK's two interfaces pass arguments. `size`, `letter` and `value_of` read what a caller
 * passes, SIZE, CHARACTER and VALUE make it, and a model ends in RETURN_STATUS.
 *
 * LAPACKE has each routine in two forms. The one whose name ends in `_work` takes its workspace from
 * the caller, as Fortran's does, and does not look for NaN in its operands. */

#define OPENED(...) __VA_ARGS__

/* What a model adds to the forms of its matrices, unless it declares its own. */
enum { notes = 0 };

#ifdef LAPACKE

typedef Int Size;
typedef char Letter;
typedef Int Status;
typedef Real Value;
#define LAPACK_SYMBOL(name) JOIN(JOIN(JOIN(LAPACKE_, LETTER), name), _ad_c)
#define LAPACK_LAYOUT int layout,
#define LAYOUT_OF(m) (m).form &TRANSPOSED ? ROW_MAJOR : COLUMN_MAJOR,
#define size(value) (value)
#define letter(value) (&(value))
#define value_of(value) (value)
#define SIZE(value) (value)
#define VALUE(value) (value)
#define CHARACTER(option) (*(option))
#define RETURN_STATUS(value) return value

#define LAPACK_FUNCTION(Result, name, ...)                                                         \
    Result LAPACK_SYMBOL(name)(LAPACK_LAYOUT __VA_ARGS__);                                         \
    static Result model_##name(LAPACK_LAYOUT __VA_ARGS__);                                         \
    AD_MODEL(LAPACK_SYMBOL(name), model_##name);                                                   \
    static Result model_##name(LAPACK_LAYOUT __VA_ARGS__)
#define LAPACK_ROUTINE(name, ...) LAPACK_FUNCTION(Status, name, __VA_ARGS__)
#define WORK_ROUTINE(name, ...) LAPACK_ROUTINE(name##_work, __VA_ARGS__)

/* Models a routine without a workspace, by an expression that gives its status. */
#define BOTH_FORMS(name, parameters, ...)                                                          \
    LAPACK_ROUTINE(name, OPENED parameters) { return __VA_ARGS__; }                                \
    WORK_ROUTINE(name, OPENED parameters) {                                                        \
        enum { notes = UNCHECKED };                                                                \
        return __VA_ARGS__;                                                                        \
    }

/* Models one that has no status in Fortran, likewise. */
#define AUXILIARY BOTH_FORMS

/* Models the form without a workspace, of a routine whose other form has one. */
#define CHECKED_FORM(name, parameters, ...)                                                        \
    LAPACK_ROUTINE(name, OPENED parameters) { return __VA_ARGS__; }

/* Each calls a routine in the layout of the matrix `m`. A status fits 32 bits, as a dense size does. */
#define LAPACK_WORK(name, m, ...) (int32_t)LAPACK_SYMBOL(name##_work)(LAYOUT_OF(m) __VA_ARGS__)
#define LAPACK_AUXILIARY LAPACK
#define LAPACK_EITHER(name, m, arguments, workspace, instead)                                      \
    ((m).form & UNCHECKED                                                                          \
         ? LAPACK_WORK(name, m, OPENED arguments OPENED workspace)                                 \
         : (int32_t)LAPACK_SYMBOL(name)(LAYOUT_OF(m) OPENED arguments OPENED instead))

#else

typedef Integer Size;
typedef Option Letter;
typedef const Real *Value;
#define size(value) integer(value)
#define letter(value) (value)
#define value_of(value) (*(value))
#define SIZE(value) INTEGER(value)
#define VALUE(value) (&(Real){value})
#define CHARACTER(option) (option)
#define RETURN_STATUS(value) return set_integer(info, value)

#define WORK_ROUTINE(name, ...) ROUTINE(void, name, __VA_ARGS__, void *info)
#define BOTH_FORMS(name, parameters, ...)                                                          \
    WORK_ROUTINE(name, OPENED parameters) { RETURN_STATUS((__VA_ARGS__)); }
#define AUXILIARY(name, parameters, ...)                                                           \
    ROUTINE(void, name, OPENED parameters) { __VA_ARGS__; }
#define CHECKED_FORM(name, parameters, ...)

#define LAPACK_AUXILIARY(name, m, ...) (BLAS(name, __VA_ARGS__), 0)
#define LAPACK_EITHER(name, m, arguments, workspace, instead)                                      \
    LAPACK_WORK(name, m, OPENED arguments OPENED workspace)
#define LAPACK_WORK(name, m, ...)                                                                  \
    ({                                                                                             \
        Int info = 0;                                                                              \
        BLAS(name, __VA_ARGS__, &info);                                                            \
        (int32_t)info;                                                                             \
    })

#endif

#define LAPACK_MATRIX(m) (m).at, SIZE((m).lead)
#define LAPACK_HALF(m) CHARACTER((m).form &LOWER ? LOWER_HALF : UPPER_HALF)

/* LAPACK_EITHER calls the form that the program called. Its last two lists start with a comma, and
 * end the arguments of the form with a workspace and of the other. */
#define LAPACK(name, m, ...) LAPACK_EITHER(name, m, (__VA_ARGS__), (), ())

static void set_integer(void *place, Int value) {
    if (integer_bytes() == sizeof(int64_t))
        *(int64_t *)place = value;
    else
        *(int32_t *)place = (int32_t)value;
}

static size_t extent_of_place(int index, void *place, Int value) {
    return extent_of_integer(index, place);
}
AD_WITHOUT_DERIVATIVE(set_integer, "writes:int value", extent_of_place);

static inline void *integer_at(const void *integers, Int index) {
    return (char *)integers + (size_t)index * integer_bytes();
}

/* Workspaces. A kernel allocates its own, so that the caller's may be any memory. A model only puts
 * there what the library would: the best size. */

enum { QUERY = -1 };

/* Defines `workspace_NAME`, which asks the library for that size. The arguments are in terms of its
 * parameters, of NOWHERE for a matrix, of `none` for any other array, and of ANSWER. */
#define WORKSPACE(name, ...)                                                                       \
    static Int workspace_##name(QUERY_PARAMETERS) {                                                \
        Scalar best = 1;                                                                           \
        void *none = (Int[2]){0};                                                                  \
        Int lead = larger(larger(m, n), larger(k, 1));                                             \
        LAPACK_WORK(name, absent, __VA_ARGS__);                                                    \
        return (Int)real_part(best);                                                               \
    }                                                                                              \
    AD_WITHOUT_DERIVATIVE(workspace_##name, "value value value value value", 0)
#define QUERY_PARAMETERS Int m, Int n, Int k, char first, char second
#define NOWHERE none, SIZE(lead)
#define ANSWER &best, SIZE(QUERY)

/* In float, the library may have rounded the size down. */
static inline Matrix workspace(Int best) { return temporary_vector(best + (best >> 20)); }
#define WORK(vector) (vector).at, SIZE((vector).rows)

static inline void *temporary_integers(Int count) {
    return or_fail(malloc((size_t)larger(count, 1) * sizeof(int64_t)));
}

/* The body of a model whose parameters include `work` and `lwork`. */
#define ANSWER_OR(is_query, best, ...)                                                             \
    enum { notes = UNCHECKED };                                                                    \
    Int answer = best, status = is_query ? 0 : __VA_ARGS__;                                        \
    work[0] = (Real)answer;                                                                        \
    RETURN_STATUS(status)

/* Models a routine whose parameters end in `work` and `lwork`, by expressions for the best size and
 * the status. */
#define WITH_WORKSPACE(name, parameters, best, ...)                                                \
    CHECKED_FORM(name, parameters, __VA_ARGS__)                                                    \
    WORK_ROUTINE(name, OPENED parameters, Scalar *work, Size lwork) {                              \
        ANSWER_OR(size(lwork) == QUERY, best, __VA_ARGS__);                                        \
    }
