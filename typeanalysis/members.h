/* Without optimisation, clang tags no access, and the address of a first member soon folds into its struct's. */
#ifndef AD_TYPEANALYSIS_MEMBERS_H
#define AD_TYPEANALYSIS_MEMBERS_H

/* Metadata of a load or a store of an integer that a struct declares. */
#define INTEGER_MEMBER "ad.member"

#endif
