"""Data files: CSV, Excel and Parquet."""
