/* The reverse of what reads bytes of KIND_CHARS. All build in the reverse sweep. */
#ifndef AD_PLUGIN_GENERATE_CHAR_ARRAYS_H
#define AD_PLUGIN_GENERATE_CHAR_ARRAYS_H

#include "plugin/generate/untyped.h"

/* One run of a copy of `bytes` bytes between the shadows `from` and `to`. */
void return_copied_chars(Derivation *derivation, Builder builder, Value copy, const Run *run,
                         Value to, Value from, Value bytes);
void return_loaded_chars(Derivation *derivation, Builder builder, Value load, Value adjoint);
/* Of two adjoints of such a load. */
Value build_chars_sum(Derivation *derivation, Builder builder, Value a, Value b, Value load);

#endif
