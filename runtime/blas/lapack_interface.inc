/* How LAPACK's two interfaces pass arguments. `size` and `letter` read what a caller passes, SIZE and
 * CHARACTER make it, and a model ends in RETURN_STATUS.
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
#define LAPACK_SYMBOL(name) JOIN(JOIN(JOIN(LAPACKE_, LETTER), name), SUFFIX)
#define LAPACK_LAYOUT int layout,
#define LAYOUT_OF(m) (m).form &TRANSPOSED ? ROW_MAJOR : COLUMN_MAJOR,
#define size(value) (value)
#define letter(value) (&(value))
#define SIZE(value) (value)
#define CHARACTER(option) (*(option))
#define RETURN_STATUS(value) return value

#define LAPACK_ROUTINE(name, ...)                                                                  \
    Status LAPACK_SYMBOL(name)(LAPACK_LAYOUT __VA_ARGS__);                                         \
    static Status model_##name(LAPACK_LAYOUT __VA_ARGS__);                                         \
    AD_MODEL(LAPACK_SYMBOL(name), model_##name);                                                   \
    static Status model_##name(LAPACK_LAYOUT __VA_ARGS__)
#define WORK_ROUTINE(name, ...) LAPACK_ROUTINE(name##_work, __VA_ARGS__)

/* Models a routine without a workspace, by an expression that gives its status. */
#define BOTH_FORMS(name, parameters, ...)                                                          \
    LAPACK_ROUTINE(name, OPENED parameters) { return __VA_ARGS__; }                                \
    WORK_ROUTINE(name, OPENED parameters) {                                                        \
        enum { notes = UNCHECKED };                                                                \
        return __VA_ARGS__;                                                                        \
    }

/* Each calls a routine in the layout of the matrix `m`. A status fits 32 bits, as a dense size does. */
#define LAPACK_WORK(name, m, ...) (int32_t)LAPACK_SYMBOL(name##_work)(LAYOUT_OF(m) __VA_ARGS__)
#define LAPACK(name, m, ...)                                                                       \
    ((m).form & UNCHECKED ? LAPACK_WORK(name, m, __VA_ARGS__)                                      \
                          : (int32_t)LAPACK_SYMBOL(name)(LAYOUT_OF(m) __VA_ARGS__))

#else

typedef Integer Size;
typedef Option Letter;
#define size(value) integer(value)
#define letter(value) (value)
#define SIZE(value) INTEGER(value)
#define CHARACTER(option) (option)
#define RETURN_STATUS(value) return set_integer(info, value)

#define WORK_ROUTINE(name, ...) ROUTINE(void, name, __VA_ARGS__, void *info)
#define BOTH_FORMS(name, parameters, ...)                                                          \
    WORK_ROUTINE(name, OPENED parameters) { RETURN_STATUS((__VA_ARGS__)); }

#define LAPACK_WORK LAPACK
#define LAPACK(name, m, ...)                                                                       \
    ({                                                                                             \
        Int info = 0;                                                                              \
        BLAS(name, __VA_ARGS__, &info);                                                            \
        (int32_t)info;                                                                             \
    })

static void set_integer(void *place, Int value) {
    if (integer_bytes() == sizeof(int64_t))
        *(int64_t *)place = value;
    else
        *(int32_t *)place = (int32_t)value;
}

static size_t extent_of_place(int index, void *place, Int value) {
    (void)value;
    return extent_of_integer(index, place);
}
WITHOUT_DERIVATIVE(set_integer, "writes:int value", extent_of_place);

#endif

#define LAPACK_MATRIX(m) (m).at, SIZE((m).lead)
#define LAPACK_HALF(m) CHARACTER((m).form &LOWER ? LOWER_HALF : UPPER_HALF)
