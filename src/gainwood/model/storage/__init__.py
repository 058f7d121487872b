"""The model file and the pickle: their records, packing, checks and older versions."""
