/* What the plugin tells loans.c of a name. */
#ifndef AD_RUNTIME_CONTEXTS_LOANS_H
#define AD_RUNTIME_CONTEXTS_LOANS_H

enum {
    NAME_IS_MEMBER = 1 << 0,   /* the addresses are those of pointers to it and to its shadow */
    NAME_LENDS = 1 << 1,       /* the root stores it in the handles that keep it */
    NAME_LEADS_ON = 1 << 2,    /* pointers in it may lead to numbers that no name stands for */
    NAME_IS_VARIABLE = 1 << 3, /* and all of it */
    NAME_IS_UNUSED = 1 << 4,   /* the function never mentions it */
};

#endif
