"""Feature selection: scoring subsets of columns, and searching for the best one."""
