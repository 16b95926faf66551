"""The built-in primitives. Every file here is loaded; `sgp.programs.definition` says what it can define."""
