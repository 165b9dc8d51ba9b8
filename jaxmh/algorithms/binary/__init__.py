"""Searching over bits: the spaces that let any algorithm do it, and the native algorithms."""
