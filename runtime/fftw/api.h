/* The part of <fftw3.h> that the rules use, for one precision. A complex array is given as reals. */
#ifndef AD_RUNTIME_FFTW_API_H
#define AD_RUNTIME_FFTW_API_H

#include <stddef.h>

#ifdef SINGLE
typedef float Real;
#define PREFIX "fftwf_"
#define REAL_WORD ":f32"
#define NAMED(before, name) before##fftwf_##name
#else
typedef double Real;
#define PREFIX "fftw_"
#define REAL_WORD ":f64"
#define NAMED(before, name) before##fftw_##name
#endif

#define FFTW(name) NAMED(, name)

typedef void *Plan;

typedef struct {
    int n, is, os;
} Dimension;

typedef struct {
    ptrdiff_t n, is, os;
} Dimension64;

typedef enum {
    R2HC,
    HC2R,
    DHT,
    REDFT00,
    REDFT01,
    REDFT10,
    REDFT11,
    RODFT00,
    RODFT01,
    RODFT10,
    RODFT11
} Kind;

enum {
    DESTROY_INPUT = 1,
    UNALIGNED = 1 << 1,
    PRESERVE_INPUT = 1 << 4,
    ESTIMATE = 1 << 6,
    WISDOM_ONLY = 1 << 21,
};

#define GURU64 int rank, const Dimension64 *, int loop_rank, const Dimension64 *, Real *, Real *

Plan FFTW(plan_guru64_dft)(GURU64, int sign, unsigned flags);
Plan FFTW(plan_guru64_dft_r2c)(GURU64, unsigned flags);
Plan FFTW(plan_guru64_dft_c2r)(GURU64, unsigned flags);
Plan FFTW(plan_guru64_r2r)(GURU64, const Kind *, unsigned flags);
void FFTW(destroy_plan)(Plan);
void FFTW(cleanup)(void);
void FFTW(cleanup_threads)(void);
int FFTW(init_threads)(void);
void FFTW(plan_with_nthreads)(int);

void FFTW(execute)(Plan);
void FFTW(execute_dft)(Plan, Real *in, Real *out);
void FFTW(execute_dft_r2c)(Plan, Real *in, Real *out);
void FFTW(execute_dft_c2r)(Plan, Real *in, Real *out);
void FFTW(execute_r2r)(Plan, Real *in, Real *out);

void *FFTW(malloc)(size_t bytes);
Real *FFTW(alloc_real)(size_t count);
Real *FFTW(alloc_complex)(size_t count);
void FFTW(free)(void *);
int FFTW(alignment_of)(Real *);

#endif
