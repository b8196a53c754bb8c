/* What activity means for a call with a rule. All that it writes may depend on all that it reads. */
#ifndef AD_ACTIVITY_RULED_H
#define AD_ACTIVITY_RULED_H

#include "activity/problems.h"

const Access *argument_access(const Activity *activity, Value call, unsigned index);
/* Whether `instruction` is such a call, and a derivative passes through it. If not, it stays plain. */
bool uses_rule(const Activity *activity, Value instruction);
bool rule_is_useful(const Activity *activity, Value call);
/* Whether that argument is a pointer through which a derivative may pass. */
bool rule_takes_shadow(const Activity *activity, Value call, unsigned index);
/* Whether what the call writes there is read back, though the pointer may turn out constant. */
bool rule_must_have_shadow(const Activity *activity, Value call, unsigned index);
/* The same for one cell that it writes. */
bool is_lost_if_constant(const Activity *activity, Value call, const Cell *cell);
/* A bit for each entry of that array whose derivative the program may use after the call. The last bit
 * stands for all further ones too. */
uint64_t entries_read_later(const Activity *activity, Value call, unsigned index);

/* A pointer in the shadow of a context is not fit for a rule if it is the primal's own, or has been
 * replaced by the time of the reverse sweep. */
typedef struct {
    VEC(int64_t) offsets; /* of such pointers, from the argument */
    bool is_complete;     /* false if there are others, at places that are not known */
} InnerPointers;

bool is_declared_without_floats(const Object *object);
InnerPointers unfit_inner_pointers(const Activity *activity, Value call, unsigned index,
                                   bool is_reverse);

/* rule_problems.c */

Problem constant_output_problem(const Activity *activity, Value call, unsigned index);
/* Looks at one call, whether ruled, inactive or neither. */
void find_rule_problems(const Activity *activity, Value call, bool is_reverse, Findings *findings);

#endif
