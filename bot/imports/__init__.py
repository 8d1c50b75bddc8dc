"""A metric's past, from a spreadsheet: read, previewed, stored and replayed."""
