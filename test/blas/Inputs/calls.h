/* Spells the calls of routines.def and lapack.def for one precision and one interface. */
#include <stdbool.h>
#include <stdint.h>

#ifdef OF_LAPACK
#define ROUTINES "lapack.def"
#else
#define ROUTINES "routines.def"
#endif

#define PASTED(a, b) a##b
#define JOIN(a, b) PASTED(a, b)

#ifndef LETTER
#define LETTER d
#endif
#ifndef ENDING
#define ENDING _
#endif
#define SINGLE_s 1
#define SINGLE_c 1
#define COMPLEX_c 1
#define COMPLEX_z 1
#define SINGLE JOIN(SINGLE_, LETTER)
#define COMPLEX JOIN(COMPLEX_, LETTER)

#if SINGLE
typedef float Real;
#define REAL_SCAL csscal
#else
typedef double Real;
#define REAL_SCAL zdscal
#endif

#if COMPLEX
typedef __typeof__(__builtin_complex((Real)0, (Real)0)) Scalar;
#define SCALAR(index) __builtin_complex(scalar(2 * (index)), scalar(2 * (index) + 1))
#else
typedef Real Scalar;
#define SCALAR(index) scalar(index)
#endif

#ifdef CONSTANT_SCALARS
#define scalar(index) p->scalars[index]
#else
#define scalar(index) s[index]
#endif

#ifdef WIDE
typedef int64_t Int;
#else
typedef int Int;
#endif

#define BLAS(name, ...) NAMED(JOIN(LETTER, name), void, __VA_ARGS__)
#define REAL(name, ...) NAMED(JOIN(LETTER, name), Real, __VA_ARGS__)
#define IAMAX JOIN(JOIN(i, LETTER), amax)

#ifdef CBLAS

#include <cblas.h>
#define NAMED(stem, Result, ...) JOIN(cblas_, stem)(__VA_ARGS__)
#define LAYOUT p->by_rows ? CblasRowMajor : CblasColMajor,
#define OPTION(first, letters, index) ((first) + (index))
#define INTEGER(value) (value)
#define REAL_NUMBER(value) (value)
#define COMPLEX_DOT(name, ...) BLAS(name##_sub, __VA_ARGS__, C)

#ifdef OF_LAPACK
#include <lapacke.h>
#define LAPACKE(name, ...) JOIN(JOIN(LAPACKE_, LETTER), name)(LAYOUT __VA_ARGS__)
#ifdef WORK_FORMS
#define LAPACK(name, ...) expect_success(LAPACKE(name##_work, __VA_ARGS__))
#define LANGE(...) LAPACKE(lange_work, __VA_ARGS__, (Real[LARGEST]){0})
#else
#define LAPACK(name, ...) expect_success(LAPACKE(name, __VA_ARGS__))
#define LANGE(...) LAPACKE(lange, __VA_ARGS__)
#pragma clang diagnostic ignored "-Wunused-variable" /* the further workspaces */
#define WORKING(name, more, ...) LAPACK(name, __VA_ARGS__)
#define GESVD(...) LAPACK(gesvd, __VA_ARGS__, superb)
#endif
#endif
#define AUXILIARY LAPACK
#define L_OPTION(letters, index) (letters)[index]

#else

/* Declared as old programs do, where they are used. */
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
#define NAMED(stem, Result, ...)                                                                   \
    ({                                                                                             \
        Result JOIN(stem, ENDING)();                                                               \
        JOIN(stem, ENDING)(__VA_ARGS__, 1L, 1L, 1L, 1L);                                           \
    })
#define LAYOUT
#define OPTION(first, letters, index) &(letters)[index]
#define INTEGER(value) &(Int){value}
#define REAL_NUMBER(value) &(Real){value}
#define COMPLEX_DOT(name, ...) *C = NAMED(JOIN(LETTER, name), Scalar, __VA_ARGS__)

#define LAPACK(name, ...)                                                                          \
    do {                                                                                           \
        Int info = -1;                                                                             \
        BLAS(name, __VA_ARGS__, &info);                                                            \
        expect_success(info);                                                                      \
    } while (0)
#define AUXILIARY BLAS
#define LANGE(...) REAL(lange, __VA_ARGS__, (Real[LARGEST]){0})
#define L_OPTION(letters, index) &(letters)[index]

#endif

/* Asks for the size of the workspace first. `more` lists the arguments after it. */
#ifndef WORKING
#define OPENED(...) __VA_ARGS__
#define WORKING(name, more, ...)                                                                   \
    Scalar best = 0;                                                                               \
    LAPACK(name, __VA_ARGS__, &best, INTEGER(-1) OPENED more);                                     \
    Int room = (Int) __real__ best + 1;                                                            \
    Scalar *work = malloc((size_t)room * sizeof *work);                                            \
    LAPACK(name, __VA_ARGS__, work, INTEGER(room) OPENED more);                                    \
    free(work)
#define GESVD(...) WORKING(gesvd, (), __VA_ARGS__), (void)superb
#endif

#if COMPLEX
#define NUMBER(value)                                                                              \
    (Scalar[]) { value }
#else
#define NUMBER(value) REAL_NUMBER(value)
#endif

#define TRANS OPTION(111, "NtC", p->trans)
#define TRANSB OPTION(111, "nTc", p->transb)
#define UPLO OPTION(121, "Ul", !p->upper)
#define DIAG OPTION(131, "nU", p->unit)
#define SIDE OPTION(141, "Lr", p->right)
#define L_TRANS L_OPTION("NT", p->trans % 2)
#define L_ANY_TRANS L_OPTION("NTC", p->trans)
#define JOB(letter) L_OPTION(letter, 0)
#define L_UPLO L_OPTION("UL", !p->upper)
#define L_DIAG L_OPTION("NU", p->unit)

#define M INTEGER(p->m)
#define N INTEGER(p->n)
#define K INTEGER(p->k)
#define SOME_K INTEGER(p->k ? p->k : 1)
#define KL INTEGER(p->kl)
#define KU INTEGER(p->ku)
#define LD INTEGER(p->lead)
#define INCX INTEGER(p->incx ? p->incx : 1)
#define INCY INTEGER(p->incy ? p->incy : 1)
#define ANY_INCX INTEGER(p->incx)
#define ANY_INCY INTEGER(p->incy)
#define POSITIVE_INC INTEGER(1 + p->right)

#define ALPHA NUMBER(SCALAR(0))
#define VALUE REAL_NUMBER
#define BETA NUMBER(SCALAR(1))
#define REAL_ALPHA REAL_NUMBER(scalar(0))
#define A ((Scalar *)a)
#define B ((Scalar *)b)
#define C ((Scalar *)c)

#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define PLACE(row, column) (p->by_rows ? (row) * p->lead + (column) : (column) * p->lead + (row))
#define EACH(count) for (Int i = 0; i < (count); i++)
#define SQUARE(array) EACH(p->size)(array)[i] *= (array)[i]
#define CLEAR(array) EACH(p->size)(array)[i] = 0

/* Keeps the squares of the vectors, and adds the singular values to the matrix. That is defined only
 * if it has got vectors, in its first rows and columns. */
#define TIDY_SVD(is_overwritten)                                                                   \
    SQUARE(b);                                                                                     \
    SQUARE(c);                                                                                     \
    EACH(p->size) {                                                                                \
        Int rank = MIN(p->m, p->n);                                                                \
        bool is_kept = (is_overwritten) && i % p->lead < rank && i / p->lead < rank;               \
        a[i] = (is_kept ? a[i] * a[i] : 0) + (i < rank ? values[i] : 0);                           \
    }
