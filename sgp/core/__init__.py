"""What every other layer stands on: compiling, SIMD, settings and the registry of parts."""
