name: slp_f1
