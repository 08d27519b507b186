"""Data files: CSV, Excel and Parquet.

Reading takes three steps. `formats` gives a file's cells, as text unless the file has types.
`layout` and `strays` find the header and the data rows, by position and arithmetic. Only then does
a use give a column its meaning: `states` for `read_data`, `measurements` for `read_table`.

No step guesses between two readings. It raises an `AmbiguousTableError` that names the setting
which decides, and it records in `Sheet.notes` whatever it leaves out or assumes.
"""
