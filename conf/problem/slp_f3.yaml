name: slp_f3
