"""Plumbing with no knowledge of tables: compiling, threads, saving, parameter checks."""
