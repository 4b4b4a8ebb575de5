"""Any container as labelled columns of cells."""
