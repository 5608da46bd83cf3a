"""Where a table's gaps are, and making gaps on purpose."""
