"""Programs, laws and draws in; typed findings out."""
