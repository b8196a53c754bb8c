/* The reductions of one kind of real. They are summed in `double`, as flang's are. */
#pragma STDC CX_LIMITED_RANGE ON

#define NAMED(name, ...) EXPANDED(OF_KIND(name), __VA_ARGS__)
#define EXPANDED(name, ...) MODEL(name, __VA_ARGS__)

/* The mask's elements are counted from `first` in steps of `step`. */
PART double OF_KIND(fold)(double all, Column own, Reduction reduction, double scale,
                          const Descriptor *mask, int64_t first, int64_t step) {
    for (int64_t i = 0; i < own.length; i++) {
        if (mask && !integer_at(mask, first + i * step))
            continue;
        double number = *(const Real *)(own.start + i * own.stride);
        all = reduction == SUM       ? all + number
              : reduction == PRODUCT ? all * number
              : reduction == NORM    ? all + number * scale * (number * scale)
              : reduction == MAXIMUM ? (number > all ? number : all)
                                     : (number < all ? number : all);
    }
    return all;
}

PART _Complex double OF_KIND(fold_complex)(_Complex double all, Column own, Reduction reduction,
                                           const Descriptor *mask, int64_t first, int64_t step) {
    for (int64_t i = 0; i < own.length; i++) {
        const Real *parts = (const Real *)(own.start + i * own.stride);
        _Complex double number = __builtin_complex((double)parts[0], (double)parts[1]);
        if (!mask || integer_at(mask, first + i * step))
            all = reduction == SUM ? all + number : all * number;
    }
    return all;
}

PART double OF_KIND(start_of)(Reduction reduction) {
    double largest = sizeof(Real) < 8 ? __FLT_MAX__ : __DBL_MAX__;
    return reduction == MAXIMUM ? -largest : reduction == MINIMUM ? largest : reduction == PRODUCT;
}

/* A power of two that keeps the squares within range. It only compares, and so has no derivative. */
PART double OF_KIND(scale_for)(double scale, Column own) {
    for (int64_t i = 0; i < own.length; i++) {
        double size = __builtin_fabs(*(const Real *)(own.start + i * own.stride));
        double wanted = size > 0x1p400 ? 0x1p-600 : size > 0x1p-400 ? 1 : 0x1p600;
        scale = wanted < scale ? wanted : scale;
    }
    return scale;
}

PART void OF_KIND(reduce_line)(char *result, Column own, int type, Reduction reduction,
                               const Descriptor *mask, int64_t first, int64_t step) {
    double start = OF_KIND(start_of)(reduction);
    if (type == COMPLEX_CODE) {
        _Complex double all = OF_KIND(fold_complex)(start, own, reduction, mask, first, step);
        ((Real *)result)[0] = (Real) __real__ all, ((Real *)result)[1] = (Real) __imag__ all;
        return;
    }
    double scale = reduction == NORM ? OF_KIND(scale_for)(0x1p600, own) : 1;
    double all = OF_KIND(fold)(start, own, reduction, scale, mask, first, step);
    *(Real *)result = (Real)(reduction == NORM ? __builtin_sqrt(all) / scale : all);
}

PART Real OF_KIND(reduce)(const Descriptor *array, int rank, Reduction reduction, const Descriptor *mask) {
    rank = rank_of(array, rank);
    int64_t columns = count_from(array, 1, rank), length = array->dimensions[0].extent;
    double all = OF_KIND(start_of)(reduction), scale = 0x1p600;
    for (int64_t j = 0; reduction == NORM && j < columns; j++)
        scale = OF_KIND(scale_for)(scale, column_of(array, rank, j));
    for (int64_t j = 0; j < columns; j++)
        all = OF_KIND(fold)(all, column_of(array, rank, j), reduction, scale, mask, j * length, 1);
    return (Real)(reduction == NORM ? __builtin_sqrt(all) / scale : all);
}

PART void OF_KIND(reduce_complex)(Real *result, const Descriptor *array, int rank, Reduction reduction,
                                  const Descriptor *mask) {
    rank = rank_of(array, rank);
    _Complex double all = reduction == PRODUCT;
    for (int64_t j = 0, columns = count_from(array, 1, rank); j < columns; j++)
        all = OF_KIND(fold_complex)(all, column_of(array, rank, j), reduction, mask,
                                    j * array->dimensions[0].extent, 1);
    result[0] = (Real) __real__ all, result[1] = (Real) __imag__ all;
}

#define WHOLE const Descriptor *array, SOURCE, int dimension, const Descriptor *mask

INLINED Real NAMED(SumReal, WHOLE) { return OF_KIND(reduce)(array, rank, SUM, mask); }
INLINED Real NAMED(ProductReal, WHOLE) { return OF_KIND(reduce)(array, rank, PRODUCT, mask); }
INLINED Real NAMED(MaxvalReal, WHOLE) { return OF_KIND(reduce)(array, rank, MAXIMUM, mask); }
INLINED Real NAMED(MinvalReal, WHOLE) { return OF_KIND(reduce)(array, rank, MINIMUM, mask); }

INLINED Real NAMED(Norm2_, const Descriptor *array, SOURCE, int dimension) {
    return OF_KIND(reduce)(array, rank, NORM, NULL);
}

INLINED void NAMED(CppSumComplex, Real *result, WHOLE) {
    OF_KIND(reduce_complex)(result, array, rank, SUM, mask);
}

INLINED void NAMED(CppProductComplex, Real *result, WHOLE) {
    OF_KIND(reduce_complex)(result, array, rank, PRODUCT, mask);
}

/* The plugin adds the type of y. */
INLINED Real NAMED(DotProductReal, const Descriptor *x, const Descriptor *y, SOURCE, int y_type) {
    double sum = 0;
    for (int64_t i = 0; i < x->dimensions[0].extent; i++)
        sum += part_of(x, type, i, 0) * part_of(y, y_type, i, 0);
    return (Real)sum;
}

INLINED void NAMED(CppDotProductComplex, Real *result, const Descriptor *x, const Descriptor *y, SOURCE,
                   int y_type) {
    double real = 0, imaginary = 0;
    for (int64_t i = 0; i < x->dimensions[0].extent; i++) {
        double a = part_of(x, type, i, 0), b = part_of(x, type, i, 1);
        double c = part_of(y, y_type, i, 0), d = part_of(y, y_type, i, 1);
        real += a * c + b * d;
        imaginary += a * d - b * c;
    }
    result[0] = (Real)real, result[1] = (Real)imaginary;
}

#undef Real
#undef REAL_CODE
#undef COMPLEX_CODE
#undef OF_KIND
