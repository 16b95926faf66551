"""The parts of the geometric semantic engines, `gsgp` and `sshc`. Their operators are in `sgp.semantic`."""
