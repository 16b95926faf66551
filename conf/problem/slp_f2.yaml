name: slp_f2
