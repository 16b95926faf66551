name: slp_f4
