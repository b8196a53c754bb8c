/* What code that the plugin cannot see into may touch. */
#ifndef AD_ACTIVITY_UNSEEN_H
#define AD_ACTIVITY_UNSEEN_H

#include "typeanalysis/effects.h"
#include "typeanalysis/types.h"

/* An opaque instruction that may run, and of which the program does not say that it is inactive. */
bool is_unseen(const TypeFacts *types, Value instruction);
/* A step of a sparse Jacobian or Hessian, or the release of its matrix. */
bool is_sparse_call(Value instruction);
/* All that its operands reach, but for memory without floats and pointers. */
Objects objects_given_to(const TypeFacts *types, Value unseen);

/* kept.c: what it may reach by a pointer that it was given before the entry call. */
bool is_given_handle(const TypeFacts *types, Value unseen);
bool may_be_kept(const TypeFacts *types, const Object *object, bool by_handle);

#endif
