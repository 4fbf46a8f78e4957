"""From the solver's floats to exact proofs and witnesses. Nothing here is trusted."""
