/* The arithmetic of one floating type: REAL, of KIND, with the datatypes SINGLE and PAIR, under NAMED. */

static void NAMED(add)(void *sums, const void *terms, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((REAL *)sums)[i] += ((const REAL *)terms)[i];
}

static void NAMED(set)(void *number, long double value) { *(REAL *)number = (REAL)value; }

static long double NAMED(get)(const void *number) { return *(const REAL *)number; }

static void NAMED(poison)(void *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((REAL *)numbers)[i] = POISON;
}

static bool NAMED(has_poison)(const void *numbers, size_t count) {
    bool has_any = false;
    for (size_t i = 0; i < count; i++)
        has_any |= is_poison((float)((const REAL *)numbers)[i]);
    return has_any;
}

static bool NAMED(are_zero)(const void *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (((const REAL *)numbers)[i] != 0)
            return false;
    return true;
}

static MPI_Datatype NAMED(datatype)(void) { return SINGLE; }

static MPI_Datatype NAMED(pair_datatype)(void) { return PAIR; }

static const Arithmetic NAMED(arithmetic) = {
    KIND, sizeof(REAL), 2 * sizeof(REAL), NAMED(add), NAMED(set), NAMED(get), NAMED(poison),
    NAMED(has_poison), NAMED(are_zero), NAMED(datatype), NAMED(pair_datatype)};

#undef KIND
#undef REAL
#undef SINGLE
#undef PAIR
#undef NAMED
