"""Results and descriptors as CSV, JSON, Parquet and data frames."""
