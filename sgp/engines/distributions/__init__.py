"""Engines that learn a distribution of programs, and sample it instead of breeding."""
