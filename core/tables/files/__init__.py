"""One module a file format, and what the formats typed by people share."""
