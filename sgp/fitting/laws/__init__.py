"""The search for exact laws: nested sums of power products, whose exponents are fitted and then rounded."""

LAW_FOUND = "law found"  # the reason for which it stops a run
