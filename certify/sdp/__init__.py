"""The semidefinite program of a statement, solved in floating point of any precision. Nothing here is trusted."""
