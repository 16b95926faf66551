name: slp
