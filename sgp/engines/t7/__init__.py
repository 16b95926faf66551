"""The T7 of Langdon and Poli: a machine of seven instructions whose programs may never halt."""
