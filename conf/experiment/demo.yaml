# Four islands evolve a formula for the diabetes table
islands:
  count: 4
engine:
  max_size: 20
