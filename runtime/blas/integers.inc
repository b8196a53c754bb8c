/* Integers in memory, whose width depends on how the library was built. */

#ifdef CBLAS
static size_t integer_bytes(void) { return 0; }
#else

/* Names and prototypes in IR are the same for both widths, so the library is asked, once. It copies
 * one number if it sees only the low half of this count, and none if it sees that it is negative. */
static size_t integer_bytes(void) {
    static _Atomic size_t known;
    if (!known) {
        Scalar from = 1, to = 0;
        BLAS(copy, INTEGER(INT64_MIN + 1), &from, INTEGER(1), &to, INTEGER(1));
        known = to == 0 ? sizeof(int64_t) : sizeof(int32_t);
    }
    return known;
}

static Int integer(Integer value) {
    return integer_bytes() == sizeof(int64_t) ? *(const int64_t *)value : *(const int32_t *)value;
}

static size_t extent_of_integer(int index, Integer value) {
    return integer_bytes();
}
AD_WITHOUT_DERIVATIVE(integer, "reads:int", extent_of_integer);

#endif
