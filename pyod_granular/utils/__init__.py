"""Plumbing with no knowledge of tables: compiling, threads and parameter checks."""
