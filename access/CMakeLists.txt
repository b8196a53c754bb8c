ad_add_to_core(.)
