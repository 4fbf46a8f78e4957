"""PEPit's interface, on top of the model."""
