"""Data files: CSV, Excel and Parquet.

Reading takes three steps. `formats` fills a `Sheet` with a file's cells, as text unless the file
has types. `layout` finds the header and the data rows by position, and `totals_and_notes` finds the
rows among them that may be no data. Only then does a use give a column its meaning: `states` for
`read_data`, `measurements` for `read_table`.

No step guesses between two readings. It raises an `AmbiguousTableError` that names the setting
which decides, and it records in `Sheet.notes` whatever it leaves out or assumes.
"""
