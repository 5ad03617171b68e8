"""Index notation on top of SymPy. Nothing here knows of PyMC or of any distribution."""
