/* The arithmetic of one floating type: REAL, with the datatypes SINGLE and PAIR, under NAMED. */

static void NAMED(add)(void *sums, const void *terms, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((REAL *)sums)[i] += ((const REAL *)terms)[i];
}

static void NAMED(set)(void *number, double value) { *(REAL *)number = (REAL)value; }

static double NAMED(get)(const void *number) { return (double)*(const REAL *)number; }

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

static void NAMED(find_winners)(const Message *message, MPI_Op op, const void *numbers,
                                size_t count) {
    struct {
        REAL value;
        int rank;
    } *pairs = resized(NULL, count * sizeof *pairs);
    for (size_t i = 0; i < count; i++) {
        pairs[i].value = ((const REAL *)numbers)[i];
        pairs[i].rank = message->rank;
    }
    MPI_Allreduce(MPI_IN_PLACE, pairs, (int)count, PAIR, op, message->channel->comm);
    for (size_t i = 0; i < count; i++)
        message->wins[i] = pairs[i].rank == message->rank;
    free(pairs);
}

static MPI_Datatype NAMED(datatype)(void) { return SINGLE; }

static const Arithmetic NAMED(arithmetic) = {
    sizeof(REAL),      NAMED(add),      NAMED(set),          NAMED(get),     NAMED(poison),
    NAMED(has_poison), NAMED(are_zero), NAMED(find_winners), NAMED(datatype)};

#undef REAL
#undef SINGLE
#undef PAIR
#undef NAMED
