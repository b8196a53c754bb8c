/* For a family whose handles keep the program's arrays: how the root lends its own to those from before the
 * entry call. plugin/handles/loans.c has the calls. FAMILY is the variable that stands for the family. */

static const Loan *__ad_once_find_loan(const Loan *previous, size_t name) {
    return __ad_loans_next(previous, &FAMILY, name);
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_loan, "value value", 0);

static Record *__ad_once_find_borrower(const Loan *loan) { return loan->record; }
AD_WITHOUT_DERIVATIVE(__ad_once_find_borrower, "value", 0);

static size_t __ad_once_find_side(const Loan *loan) { return loan->side; }
AD_WITHOUT_DERIVATIVE(__ad_once_find_side, "value", 0);

static size_t __ad_once_find_offset(const Loan *loan) { return loan->offset; }
AD_WITHOUT_DERIVATIVE(__ad_once_find_offset, "value", 0);

/* It stores the address that the record has already, now with its shadow. */
static void store_loan(const Loan *loan, char *array) {
    __ad_kept_by(__ad_once_find_borrower(loan))[__ad_once_find_side(loan)] =
        array + __ad_once_find_offset(loan);
}

void NAMED(__ad_, lend)(char *array, size_t name) {
    for (const Loan *loan = NULL; (loan = __ad_once_find_loan(loan, name));)
        store_loan(loan, array);
}

/* The member may never have been set. */
void NAMED(__ad_, lend_member)(char **member, size_t name) {
    for (const Loan *loan = NULL; (loan = __ad_once_find_loan(loan, name));)
        store_loan(loan, *member);
}

/* It marks the programs that need those, and brings them along. A struct with a shadow is lent if it has
 * an array of `fewest` numbers. */
void NAMED(__ad_, borrows)(int fewest) {
    void *volatile needed[] = {NAMED(__ad_, lend), NAMED(__ad_, lend_member)};
    (void)needed, (void)fewest;
}
AD_WITHOUT_DERIVATIVE(NAMED(__ad_, borrows), "value", 0);
