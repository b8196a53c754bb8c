ad_add_family(solve family.c)
