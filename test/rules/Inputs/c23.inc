/* Functions of C23 and of old glibc that a given libm may lack. With DEFINE, stand-ins for them. */
#ifdef DEFINE
#define FUNCTION(name, parameters, value)                                                          \
    REAL W(name) parameters { return (REAL)(value); }
#else
#pragma GCC system_header /* or they would be the test's own */
#define FUNCTION(name, parameters, value) REAL W(name) parameters;
#endif

FUNCTION(acospi, (REAL x), acosl(x) / M_PIl)
FUNCTION(asinpi, (REAL x), asinl(x) / M_PIl)
FUNCTION(atan2pi, (REAL y, REAL x), atan2l(y, x) / M_PIl)
FUNCTION(atanpi, (REAL x), atanl(x) / M_PIl)
FUNCTION(compoundn, (REAL x, long long n), powl(1.0L + x, n))
FUNCTION(cospi, (REAL x), cosl(M_PIl *x))
FUNCTION(exp10m1, (REAL x), expm1l(M_LN10l *x))
FUNCTION(exp2m1, (REAL x), expm1l(M_LN2l *x))
FUNCTION(log10p1, (REAL x), log1pl(x) / M_LN10l)
FUNCTION(log2p1, (REAL x), log1pl(x) / M_LN2l)
FUNCTION(logp1, (REAL x), log1pl(x))
FUNCTION(pow10, (REAL x), exp10l(x))
FUNCTION(pown, (REAL x, long long n), powl(x, n))
FUNCTION(powr, (REAL x, REAL y), powl(x, y))
FUNCTION(rootn, (REAL x, long long n), powl(x, 1.0L / n))
FUNCTION(rsqrt, (REAL x), 1 / sqrtl(x))
FUNCTION(sinpi, (REAL x), sinl(M_PIl *x))
FUNCTION(tanpi, (REAL x), tanl(M_PIl *x))

#undef FUNCTION
