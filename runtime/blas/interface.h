/* The precision, and how the interface spells names and passes arguments.
 *
 * Integers go to the library as 64 bits. One that expects 32 finds them in the low half, in a
 * register, on the stack or behind a pointer, so one family serves both kinds of build. Names end in
 * placeholders, for which plugin/session/families.c puts the endings that the program uses. */
#ifndef AD_RUNTIME_BLAS_INTERFACE_H
#define AD_RUNTIME_BLAS_INTERFACE_H

#include <ad/rules.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef LETTER
#define LETTER d
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low half must come first");

#define PASTED(a, b) a##b
#define JOIN(a, b) PASTED(a, b)
#define QUOTED(text) #text
#define STRING(text) QUOTED(text)

#define BYTES_OF_s 4
#define BYTES_OF_d 8
#define BYTES_OF_c 4
#define BYTES_OF_z 8
#define COMPLEX_c 1
#define COMPLEX_z 1

#if JOIN(BYTES_OF_, LETTER) == 4
#define IS_SINGLE 1
#define REAL_LETTER s
#define REAL_WORD ":f32"
typedef float Real;
#else
#define IS_SINGLE 0
#define REAL_LETTER d
#define REAL_WORD ":f64"
typedef double Real;
#endif

#if JOIN(COMPLEX_, LETTER)
#define IS_COMPLEX 1
typedef __typeof__(__builtin_complex((Real)0, (Real)0)) Scalar;
static inline Scalar conjugate(Scalar value) { return ~value; }
#else
#define IS_COMPLEX 0
typedef Real Scalar;
static inline Scalar conjugate(Scalar value) { return value; }
#endif

static inline Real real_part(Scalar value) { return __real__ value; }
static inline Real absolute(Real value) { return value < 0 ? -value : value; }

typedef int64_t Int;

enum { ROW_MAJOR = 101, COLUMN_MAJOR };

/* `integer`, `number` and `is` read what a caller passes. INTEGER and NUMBER make it. */
#ifdef CBLAS

#define SYMBOL(stem) JOIN(JOIN(cblas_, stem), _ad_c)
#define LAYOUT int layout,
#define BY_COLUMNS COLUMN_MAJOR,
#define LENGTHS(each)
#define OPTION(code, letter) code
#define INTEGER(value) (value)
typedef Int Integer;
typedef int Option;
typedef Real RealNumber;
static inline Int integer(Integer value) { return value; }
static inline Real real_number(RealNumber value) { return value; }
static inline bool is(Option given, Option known) { return given == known; }

#else

#define SYMBOL(stem) JOIN(stem, _ad_fortran)
#define LAYOUT
#define BY_COLUMNS
/* Of the options, which are strings. Four are the most that a routine has, and more do no harm. */
#define LENGTHS(each) , each, each, each, each
#define OPTION(code, letter) letter
#define INTEGER(value) (&(Int){value})
enum { layout = COLUMN_MAJOR };
typedef const void *Integer;
typedef const char *Option;
typedef const Real *RealNumber;
static Int integer(Integer value);
static inline Real real_number(RealNumber value) { return *value; }
static inline bool is(Option given, Option known) { return (*given & ~('a' - 'A')) == *known; }

#endif

#if defined CBLAS && !IS_COMPLEX
#define NUMBER(value) (value)
typedef Scalar Number;
static inline Scalar number(Number value) { return value; }
#else
#define NUMBER(value) ((const Scalar[]){value})
typedef const Scalar *Number;
static inline Scalar number(Number value) { return *value; }
#endif

#define AS_IT_IS OPTION(111, "N")
#define TRANSPOSE OPTION(112, "T")
#define CONJUGATE_TRANSPOSE OPTION(113, "C")
#define CONJUGATE OPTION(114, "R") /* in OpenBLAS */
#define UPPER_HALF OPTION(121, "U")
#define LOWER_HALF OPTION(122, "L")
#define STORED_DIAGONAL OPTION(131, "N")
#define UNIT_DIAGONAL OPTION(132, "U")
#define LEFT_SIDE OPTION(141, "L")
#define RIGHT_SIDE OPTION(142, "R")

static inline void check_option(bool is_valid) {
    __ad_fail_if(!is_valid, "libad: error: a BLAS or LAPACK call has an invalid option\n"
                            "  way out: check its layout, side, triangle and transposition");
}

/* Whether an option that has two values has the first. */
static inline bool is_rather(Option given, Option first, Option second) {
    check_option(is(given, first) || is(given, second));
    return is(given, first);
}

/* LAPACKE's rules call Fortran's BLAS, and leave its models to that family. */
#ifdef LAPACKE
#define BLAS_MODEL(f, model) __attribute__((unused)) static __typeof__(model) model
#else
#define BLAS_MODEL(f, model) AD_MODEL(f, model)
#endif

/* Declares a routine of the library, and starts the definition of its model. */
#define ROUTINE(Result, name, ...) NAMED_ROUTINE(Result, JOIN(LETTER, name), __VA_ARGS__)
#define NAMED_ROUTINE(Result, stem, ...)                                                           \
    Result SYMBOL(stem)(__VA_ARGS__ LENGTHS(size_t));                                              \
    static Result JOIN(model_, stem)(__VA_ARGS__);                                                 \
    BLAS_MODEL(SYMBOL(stem), JOIN(model_, stem));                                                  \
    static Result JOIN(model_, stem)(__VA_ARGS__)

/* Calls one. */
#define BLAS(name, ...) NAMED_BLAS(JOIN(LETTER, name), __VA_ARGS__)
#define NAMED_BLAS(stem, ...) SYMBOL(stem)(__VA_ARGS__ LENGTHS(1))

#endif
