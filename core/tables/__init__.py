"""Tables as people keep them, turned into checked numbers and labels."""
