/* The rules of the four operations that derivatives pass through. They call only each other, so
 * derivatives of any order exist. */
#include "runtime/mpi/message.h"

/* NOLINTBEGIN(misc-unused-parameters): a rule takes all the arguments of its call. */

static void bind_derivative_of_read(const void *buffer, void *shadow, size_t bytes,
                                    Message *message, Side side, ad_part part, ad_facts facts) {
    if (facts & AD_IN_REVERSE)
        __ad_mpi_writes(shadow, bytes, message, side, part, facts);
    else
        __ad_mpi_reads(shadow, bytes, message, side, part, facts);
}

static void bind_derivative_of_write(void *buffer, void *shadow, size_t bytes, Message *message,
                                     Side side, ad_part part, ad_facts facts) {
    __ad_mpi_writes(shadow, bytes, message, side, part, facts);
}

static void add_adjoints(const void *saved, const void *buffer, void *shadow, size_t bytes,
                         Message *message, Side side, ad_part part, ad_facts facts) {
    __ad_mpi_adds(shadow, bytes, message, side, part, facts);
}

static void add_derivatives(void *buffer, void *shadow, size_t bytes, Message *message, Side side,
                            ad_part part, ad_facts facts) {
    __ad_mpi_adds(shadow, bytes, message, side, part, facts);
}

static size_t extent_of_buffer(int index, const void *buffer, size_t bytes, Message *message,
                               Side side, ad_part part, ad_facts facts) {
    return bytes;
}

static void exchange_and_hold(ad_tape *tape, void **saved, Message *message, ad_part part,
                              Moment moment, int is_transposed) {
    __ad_mpi_hold(tape, message);
    __ad_mpi_exchange(message, part, moment, is_transposed);
}

static void exchange_adjoints(const void *saved, Message *message, ad_part part, Moment moment,
                              int is_transposed) {
    __ad_mpi_exchange(message, part, moment, !is_transposed);
}

/* NOLINTEND(misc-unused-parameters) */

AD_LIBRARY_RULE(__ad_mpi_reads, "reads:any value value value part facts", bind_derivative_of_read,
                0, 0, add_adjoints, extent_of_buffer);
AD_LIBRARY_RULE(__ad_mpi_writes, "writes:any value value value part facts",
                bind_derivative_of_write, 0, 0, add_adjoints, extent_of_buffer);
AD_LIBRARY_RULE(__ad_mpi_exchange, "value part value value", 0, __ad_mpi_exchange,
                exchange_and_hold, exchange_adjoints, 0);
AD_LIBRARY_RULE(__ad_mpi_adds, "writes:any value value value part facts", 0, add_derivatives, 0,
                add_adjoints, extent_of_buffer);
