/* A model is a body in plain C for a library function. Code that is differentiated calls
 * `__ad_model_NAME` in the place of NAME, and the model is differentiated like the user's own code.
 *
 * Within its model, NAME is still the library's function, and must receive stopped values only. */
#ifndef AD_RUNTIME_MODELS_MODEL_H
#define AD_RUNTIME_MODELS_MODEL_H

#define PURE __attribute__((const, nothrow))

/* The operators of rules/operators.h. */
PURE float __ad_stoppedf(float value);
PURE double __ad_stopped(double value);
PURE long double __ad_stoppedl(long double value);
PURE float __ad_with_valuef(float value, float like);
PURE double __ad_with_value(double value, double like);
PURE long double __ad_with_valuel(long double value, long double like);

/* Whether this code is being differentiated for its dependencies, to find a sparse pattern. */
PURE int __ad_is_tracing(void);

#define BY_WIDTH(name, value) _Generic((value), float: name##f, double: name, long double: name##l)

/* `value`, without a derivative. */
#define stopped(value) BY_WIDTH(__ad_stopped, value)(value)

/* `value`, with the derivatives of `like` at every order. */
#define with_value(value, like) BY_WIDTH(__ad_with_value, value)(value, like)

#endif
